/* Running ptxas and nvdisasm. */
#pragma once

#include "gpu/module.h"

#include <limits.h>

struct toolchain {
    unsigned architecture;
    char ptxas[PATH_MAX], nvdisasm[PATH_MAX]; /* empty if not found */
    /* The latest outputs, since a module's kernels tend to be launched together. */
    uint64_t digest;
    char *listing, *messages;
};

void toolchain_find(struct toolchain *tools, unsigned architecture);
