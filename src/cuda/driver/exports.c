/* Every symbol of the driver library, and finding them by name. */
#include "cuda/exports.h"

#include "cuda/driver/lookup.h"

enum { NOT_SUPPORTED = 801 };

static int refuse_call(const char *name)
{
    softgpu_private_refuse("%s is not supported", name);
    return NOT_SUPPORTED;
}

#define VERSION(...)
#include "driver_api.def"
#undef API
#undef PER_THREAD
#undef VERSION

#define API(...)
#define PER_THREAD(...)
#define VERSION(name, since, symbol, per_thread_symbol)                                            \
    {#name, since, {(void *)(symbol), (void *)(per_thread_symbol)}},
const struct entry_point entry_points[] = {
#include "driver_api.def"
    {0},
};
