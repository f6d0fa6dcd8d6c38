/* The runtime library's functions, sorted by name. */
#pragma once

#include <stddef.h>

struct export
{
    const char *name;
    void *function;
};

extern const struct export exports[];
extern const size_t export_count;

/* Refuses a call, and keeps the error for cudaGetLastError. */
int refuse_runtime_call(const char *name);
