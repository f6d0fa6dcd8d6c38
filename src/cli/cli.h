/* The parts of the softgpu command. */
#pragma once

#include "base/error.h"

/* Exit statuses of our own. Otherwise it is the program's. */
enum {
    STATUS_USAGE = 2,
    STATUS_REFUSED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL = 128,
};

struct options {
    const char *tool; /* run or profile */
    const char *gpu, *threads, *json;
    char **program;
};

/* Returns -1 to go on, or the status to exit with. */
int parse_options(int count, char **words, struct options *options);

/* Sets up the environment in which a program, and all that it starts, uses the software GPU. */
bool prepare_environment(const struct options *options, const char *session_folder,
                         struct error *err);

/* Runs the program to its end, passing on signals that are sent to us, and returns its status. */
int run_program(char **program, bool *started);
