/* The runtime API is a thin face over the driver API, as NVIDIA's is. The two share their error
 * numbers, their stream and event handles, and most of their enumerations. */
#pragma once

#include "cuda/private.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#include <cuda_runtime_api.h>
#pragma GCC visibility pop

/* Keeps a failure for cudaGetLastError, and returns it. */
cudaError_t remember(int result);

/* Initialises the driver, and makes the primary context current if the thread has none. */
CUresult enter_runtime(void);

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int failure = (int)(call);                                                                 \
        if (failure)                                                                               \
            return remember(failure);                                                              \
    } while (0)
#define REQUIRE(condition) TRY((condition) ? cudaSuccess : cudaErrorInvalidValue)

/* Defines a function that is one call to the driver. */
#define FORWARD(name, call, ...)                                                                   \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        TRY(enter_runtime());                                                                      \
        return remember((int)(call));                                                              \
    }

/* What nvcc registered under a host address, loaded if need be. Both enter the runtime. */
cudaError_t find_function(const void *host, CUfunction *function);
cudaError_t find_variable(const void *host, CUdeviceptr *address, size_t *size);

static inline CUdeviceptr address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}
