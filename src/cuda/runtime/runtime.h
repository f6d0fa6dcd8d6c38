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

/* The host address that stands for a function; the function itself if there is none. */
const void *host_of(CUfunction function);

/* Between the two APIs' descriptions of a copy. These enter the runtime. */
cudaError_t copy_for_driver(const struct cudaMemcpy3DParms *from, CUDA_MEMCPY3D *to);
cudaError_t copy_for_runtime(const CUDA_MEMCPY3D *from, struct cudaMemcpy3DParms *to);
cudaError_t describe_symbol_copy(const void *symbol, size_t offset, const void *other, size_t size,
                                 enum cudaMemcpyKind kind, bool writes,
                                 struct cudaMemcpy3DParms *copy);
cudaError_t element_bytes(cudaArray_const_t array, size_t *bytes);

static inline struct cudaMemcpy3DParms line_copy(void *to, const void *from, size_t size,
                                                 enum cudaMemcpyKind kind)
{
    return (struct cudaMemcpy3DParms){.srcPtr = {(void *)from, size, size, 1},
                                      .dstPtr = {to, size, size, 1},
                                      .extent = {size, 1, 1},
                                      .kind = kind};
}

/* What cuda12.c and cuda13.c build on. A library has one of the two. */
extern const int runtime_version;

struct property {
    size_t offset, size;
    CUdevice_attribute attribute;
};
#define PROPERTY(field, attribute)                                                                 \
    {offsetof(device_properties, field), sizeof(((device_properties *)0)->field),                  \
     CU_DEVICE_ATTRIBUTE_##attribute},

cudaError_t get_properties(void *answer, size_t size, const struct property *properties,
                           size_t count, int device);
cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                     size_t count, struct cudaGraphNodeParams *parameters);

static inline CUmemLocation location_of(struct cudaMemLocation location)
{
    return (CUmemLocation){(CUmemLocationType)location.type, location.id};
}

#define AS_ADDRESS(pointer) ((CUdeviceptr *)(pointer))

static inline CUdeviceptr address_of(const void *pointer)
{
    return (uintptr_t)pointer;
}
