/* Services of the host: time, threads, files and C++ names. */
#pragma once

#include "base/error.h"

uint64_t host_nanoseconds(void);

/* The processors that this process may run on. */
unsigned host_processors(void);

/* The threads of this process, or 0 if that cannot be told. */
unsigned host_thread_count(void);

/* Starts a detached thread that takes none of the program's signals and computes in the default
 * floating-point mode, whatever the program has set. */
bool host_start_thread(const char *name, void (*work)(void *), void *context);

/* A whole file with a NUL after it, to be freed; NULL if it cannot be read or is too large. */
char *host_read_file(const char *path, size_t limit, size_t *size, struct error *err);

/* A copy of a symbol's name as the source spells it, to be freed; NULL if memory is short. */
char *host_demangle(const char *symbol);
