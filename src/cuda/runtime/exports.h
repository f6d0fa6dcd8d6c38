/* The runtime library's functions, sorted by name. */
#pragma once

#include <stddef.h>

struct export
{
    const char *name;
    void *function;
};

struct exports {
    const struct export *functions;
    size_t count;
};

/* One in each library. The command preloads both, and the newer one redirects for both. */
extern __attribute__((weak, visibility("default"))) const struct exports softgpu_private_cuda12,
    softgpu_private_cuda13;

/* Refuses a call, and keeps the error for cudaGetLastError. */
int refuse_runtime_call(const char *name);
