#include "profile/filter.h"

#include <stdlib.h>

/* Leaves *number alone if there are no digits. One too large to hold means never. */
static const char *read_number(const char *text, uint64_t *number)
{
    size_t digits = strspn(text, "0123456789");
    if (digits)
        *number = strtoull(text, NULL, 10);
    return text + digits;
}

static bool read_range(struct filter *filter, const char *range)
{
    const char *rest = read_number(range, &filter->first);
    if (*rest == ':')
        rest = read_number(rest + 1, &filter->last);
    else
        filter->last = filter->first;
    return *range && !*rest && filter->first >= 1 && filter->first <= filter->last;
}

bool filter_init(struct filter *filter, const char *kernels, const char *range, struct error *err)
{
    *filter = (struct filter){.first = 1, .last = UINT64_MAX};
    if (range && !read_range(filter, range))
        return error_set(err, ERROR_BAD_INPUT,
                         "--launch takes N, N:M, N: or :M, counting from 1, not '%s'", range);
    int problem = kernels ? regcomp(&filter->pattern, kernels, REG_EXTENDED | REG_NOSUB) : 0;
    if (problem) {
        char reason[128];
        regerror(problem, &filter->pattern, reason, sizeof reason);
        return error_set(err, ERROR_BAD_INPUT, "--kernel takes a regular expression, not '%s': %s",
                         kernels, reason);
    }
    filter->has_pattern = kernels;
    return true;
}

void filter_free(struct filter *filter)
{
    if (filter->has_pattern)
        regfree(&filter->pattern);
    filter->has_pattern = false;
}

bool filter_selects(const struct filter *filter, const char *demangled_name, uint64_t nth_launch)
{
    return nth_launch >= filter->first && nth_launch <= filter->last &&
           (!filter->has_pattern || regexec(&filter->pattern, demangled_name, 0, NULL, 0) == 0);
}
