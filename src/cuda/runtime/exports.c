/* Every symbol of the runtime library. */
#include "cuda/runtime/exports.h"

#include "cuda/exports.h"

static int refuse_call(const char *name)
{
    return refuse_runtime_call(name);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
#include "runtime_api.def"
// NOLINTEND(bugprone-reserved-identifier)
#undef API
#undef PER_THREAD

#define API(name) {#name, (void *)(name)},
#define PER_THREAD(name, base) API(name)
const struct export exports[] = {
#include "runtime_api.def"
};
const size_t export_count = COUNT_OF(exports);
