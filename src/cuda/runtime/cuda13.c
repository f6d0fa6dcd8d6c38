/* The calls whose form is CUDA 13's own. cuda12.c has the others. */
#include "cuda/runtime/runtime.h"

const int runtime_version = CUDART_VERSION;

#define NEWER(name, suffix, ...) FORWARD(name, __VA_ARGS__)
#include "cuda/runtime/newer.def"

// clang-format off
FORWARD(cudaMemcpyBatchAsync, cuMemcpyBatchAsync(AS_ADDRESS(to), AS_ADDRESS(from), (size_t *)sizes, count, (CUmemcpyAttributes *)attributes, firsts, attribute_count, stream), void *const *to, const void *const *from, const size_t *sizes, size_t count, struct cudaMemcpyAttributes *attributes, size_t *firsts, size_t attribute_count, cudaStream_t stream)
// clang-format on

typedef struct cudaDeviceProp device_properties;
static const struct property properties[] = {
#include "cuda/runtime/properties.def"
};

cudaError_t cudaGetDeviceProperties(device_properties *answer, int device)
{
    return get_properties(answer, sizeof *answer, properties, COUNT_OF(properties), device);
}
