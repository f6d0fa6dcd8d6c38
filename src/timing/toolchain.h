/* Running ptxas and nvdisasm. */
#pragma once

#include "gpu/module.h"

#include <limits.h>

struct toolchain {
    unsigned architecture;
    char ptxas[PATH_MAX], nvdisasm[PATH_MAX]; /* empty if not found */
    /* The latest outputs, since a module's kernels tend to be launched together. */
    const struct ptx_module *module; /* only compared */
    unsigned kernels_listed;         /* of it, in a row */
    uint64_t digest;
    char *listing, *messages;
};

void toolchain_find(struct toolchain *tools, unsigned architecture);
