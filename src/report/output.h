/* A file that appears whole or not at all. */
#pragma once

#include "base/error.h"

#include <stdio.h>

struct output {
    FILE *file;
    char *path;
    char *partial; /* NULL for a stream, which is written directly */
};

/* Whether a path names a device, a pipe or an open descriptor. */
bool output_is_stream(const char *path);

bool output_open(struct output *output, const char *path, struct error *err);

/* Puts the file in place if `keep` is set, and otherwise leaves what was there. */
bool output_close(struct output *output, bool keep, struct error *err);
