/* softgpu compare */
#include "report/compare.h"
#include "cli/cli.h"

#include <math.h>

/* A CI job must not pass because there was nothing to hold to the threshold. */
static bool can_judge(const struct saved *saved, struct error *err)
{
    if (saved->lacks_times || !saved->kernels.count)
        return error_set(err, ERROR_BAD_INPUT, "--fail-above cannot judge: %s has no %s",
                         saved->path, saved->lacks_times ? "times" : "launches");
    return true;
}

static int compare(const struct saved *before, const struct saved *after, double fail_above,
                   struct error *err)
{
    compare_print(stdout, before, after);
    if (isnan(fail_above))
        return 0;
    if (!can_judge(before, err) || !can_judge(after, err))
        return STATUS_USAGE;
    return compare_slow_downs(stdout, before, after, fail_above) ? STATUS_SLOWER : 0;
}

int command_compare(const struct options *options, struct error *err)
{
    struct saved before = {0}, after = {0};
    bool read = saved_read(&before, options->operands[0], err) &&
                saved_read(&after, options->operands[1], err);
    int status = read ? compare(&before, &after, options->fail_above, err) : STATUS_USAGE;
    saved_free(&before);
    saved_free(&after);
    return status;
}
