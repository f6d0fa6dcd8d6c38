/* Every symbol of the runtime library. The build names the list, and the table, for each version.
 */
#include "cuda/runtime/exports.h"

#include "cuda/exports.h"

static int refuse_call(const char *name)
{
    return refuse_runtime_call(name);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
#include API_LIST
// NOLINTEND(bugprone-reserved-identifier)
#undef API
#undef PER_THREAD

#define API(name) {#name, (void *)(name)},
#define PER_THREAD(name, base) API(name)
static const struct export functions[] = {
#include API_LIST
};
const struct exports EXPORTS = {functions, COUNT_OF(functions)};
