/* The last error, and the names and texts of errors. */
#include "cuda/runtime/exports.h"
#include "cuda/runtime/runtime.h"

#define ERROR(code, name, text) {code, name, text},
static const struct error_text {
    int code;
    const char *name, *text;
} errors[] = {
#include "runtime_errors.def"
};

static _Thread_local cudaError_t last_error;

cudaError_t remember(int result)
{
    if (result != cudaSuccess && result != cudaErrorNotReady)
        last_error = result;
    return result;
}

int refuse_runtime_call(const char *name)
{
    softgpu_private_refuse("%s is not supported", name);
    return (int)remember(cudaErrorNotSupported);
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

static const struct error_text *describe(cudaError_t code)
{
    static const struct error_text unknown = {0, "unrecognized error code",
                                              "unrecognized error code"};
    for (const struct error_text *error = errors; error < errors + COUNT_OF(errors); error++)
        if (error->code == (int)code)
            return error;
    return &unknown;
}

const char *cudaGetErrorName(cudaError_t code)
{
    return describe(code)->name;
}

const char *cudaGetErrorString(cudaError_t code)
{
    return describe(code)->text;
}
