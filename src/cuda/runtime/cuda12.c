/* The calls whose form is CUDA 12's own. We are compiled against CUDA 13's headers, so where the
 * two share a name, the symbol is given apart from the C name. */
#include "cuda/runtime/runtime.h"

#include <stddef.h>

const int runtime_version = 12090;

#define NEWER(name, suffix, ...) EXPORT FORWARD(name##suffix, __VA_ARGS__)
#include "cuda/runtime/newer.def"

#define OLDER(name, call, ...)                                                                     \
    EXPORT cudaError_t older_##name(__VA_ARGS__) __asm__(#name);                                   \
    FORWARD(older_##name, call, __VA_ARGS__)

static struct cudaMemLocation place_of(int device)
{
    return device == cudaCpuDeviceId ? (struct cudaMemLocation){cudaMemLocationTypeHost, 0}
                                     : (struct cudaMemLocation){cudaMemLocationTypeDevice, device};
}

#include "cuda12_properties.def"
_Static_assert(sizeof(device_properties) == 1032, "as in CUDA 12");

static const struct property properties[] = {
#include "cuda/runtime/properties.def"
    // clang-format off
    PROPERTY(clockRate, CLOCK_RATE)
    PROPERTY(deviceOverlap, GPU_OVERLAP)
    PROPERTY(kernelExecTimeoutEnabled, KERNEL_EXEC_TIMEOUT)
    PROPERTY(computeMode, COMPUTE_MODE)
    PROPERTY(maxTexture1DLinear, MAXIMUM_TEXTURE1D_LINEAR_WIDTH)
    PROPERTY(memoryClockRate, MEMORY_CLOCK_RATE)
    PROPERTY(singleToDoublePrecisionPerfRatio, SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)
    PROPERTY(cooperativeMultiDeviceLaunch, COOPERATIVE_MULTI_DEVICE_LAUNCH)
    // clang-format on
};

// clang-format off
OLDER(cudaGetDeviceProperties_v2, get_properties(answer, sizeof(device_properties), properties, COUNT_OF(properties), device), void *answer, int device)
OLDER(cudaMemAdvise, cudaMemAdvise_v2(pointer, size, advice, place_of(device)), const void *pointer, size_t size, enum cudaMemoryAdvise advice, int device)
OLDER(cudaMemPrefetchAsync, cudaMemPrefetchAsync_v2(pointer, size, place_of(device), 0, stream), const void *pointer, size_t size, int device, cudaStream_t stream)
OLDER(cudaEventElapsedTime_v2, cudaEventElapsedTime(milliseconds, start, end), float *milliseconds, cudaEvent_t start, cudaEvent_t end)
OLDER(cudaGraphAddNode, add_node(node, graph, before, count, p), cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before, size_t count, struct cudaGraphNodeParams *p)
OLDER(cudaGraphGetEdges, cuGraphGetEdges(graph, from, to, NULL, count), cudaGraph_t graph, cudaGraphNode_t *from, cudaGraphNode_t *to, size_t *count)
OLDER(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies(node, nodes, NULL, count), cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count)
OLDER(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes(node, nodes, NULL, count), cudaGraphNode_t node, cudaGraphNode_t *nodes, size_t *count)
OLDER(cudaGraphAddDependencies, cuGraphAddDependencies(graph, from, to, NULL, count), cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count)
OLDER(cudaGraphRemoveDependencies, cuGraphRemoveDependencies(graph, from, to, NULL, count), cudaGraph_t graph, const cudaGraphNode_t *from, const cudaGraphNode_t *to, size_t count)
OLDER(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies(stream, nodes, NULL, count, flags), cudaStream_t stream, cudaGraphNode_t *nodes, size_t count, unsigned flags)
OLDER(cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, NULL, count), cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id, cudaGraph_t *graph, const cudaGraphNode_t **nodes, size_t *count)
OLDER(cudaThreadSynchronize, cudaDeviceSynchronize(), void)
OLDER(cudaThreadExit, cudaDeviceReset(), void)
OLDER(cudaThreadGetLimit, cudaDeviceGetLimit(value, limit), size_t *value, enum cudaLimit limit)
OLDER(cudaThreadSetLimit, cudaDeviceSetLimit(limit, value), enum cudaLimit limit, size_t value)
OLDER(cudaThreadGetCacheConfig, cudaDeviceGetCacheConfig(preference), enum cudaFuncCache *preference)
OLDER(cudaThreadSetCacheConfig, cudaDeviceSetCacheConfig(preference), enum cudaFuncCache preference)
// clang-format on
