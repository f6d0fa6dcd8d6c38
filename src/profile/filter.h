/* Which launches a profile covers. */
#pragma once

#include "base/error.h"

#include <regex.h>

struct filter {
    bool has_pattern;
    regex_t pattern;
    uint64_t first, last;
};

/* `kernels` is an extended regular expression, to be found anywhere in a name. `range` is N, N:M,
 * N: or :M, counting from 1. Either may be NULL, for all. */
bool filter_init(struct filter *filter, const char *kernels, const char *range, struct error *err);
void filter_free(struct filter *filter);

/* `nth_launch` counts that kernel's launches in this process, from 1. */
bool filter_selects(const struct filter *filter, const char *demangled_name, uint64_t nth_launch);
