/* Older versions of calls, which programs built with CUDA 12 still use. */
#include "cuda/driver/driver.h"

static CUmemLocation location_of(CUdevice device)
{
    return device == CU_DEVICE_CPU ? (CUmemLocation){CU_MEM_LOCATION_TYPE_HOST, 0}
                                   : (CUmemLocation){CU_MEM_LOCATION_TYPE_DEVICE, device};
}

/* cuda.h renames these to their newest versions. */
#define OLDER(name, call, ...)                                                                     \
    EXPORT CUresult older_##name(__VA_ARGS__) __asm__(#name);                                      \
    CUresult older_##name(__VA_ARGS__)                                                             \
    {                                                                                              \
        return call;                                                                               \
    }

// clang-format off
OLDER(cuDeviceGetUuid, cuDeviceGetUuid(uuid, device), CUuuid *uuid, CUdevice device)
OLDER(cuEventElapsedTime, cuEventElapsedTime(milliseconds, start, end), float *milliseconds, CUevent start, CUevent end)
OLDER(cuMemAdvise, cuMemAdvise(address, size, advice, location_of(device)), CUdeviceptr address, size_t size, CUmem_advise advice, CUdevice device)
OLDER(cuMemPrefetchAsync, cuMemPrefetchAsync(address, size, location_of(device), 0, stream), CUdeviceptr address, size_t size, CUdevice device, CUstream stream)
OLDER(cuStreamGetCaptureInfo_v2, cuStreamGetCaptureInfo(stream, status, id, graph, nodes, NULL, count), CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id, CUgraph *graph, const CUgraphNode **nodes, size_t *count)
OLDER(cuStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies(stream, nodes, NULL, count, flags), CUstream stream, CUgraphNode *nodes, size_t count, unsigned flags)
OLDER(cuGraphGetEdges, cuGraphGetEdges(graph, from, to, NULL, count), CUgraph graph, CUgraphNode *from, CUgraphNode *to, size_t *count)
OLDER(cuGraphNodeGetDependencies, cuGraphNodeGetDependencies(node, nodes, NULL, count), CUgraphNode node, CUgraphNode *nodes, size_t *count)
OLDER(cuGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes(node, nodes, NULL, count), CUgraphNode node, CUgraphNode *nodes, size_t *count)
OLDER(cuGraphAddDependencies, cuGraphAddDependencies(graph, from, to, NULL, count), CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count)
OLDER(cuGraphRemoveDependencies, cuGraphRemoveDependencies(graph, from, to, NULL, count), CUgraph graph, const CUgraphNode *from, const CUgraphNode *to, size_t count)
OLDER(cuGraphAddNode, cuGraphAddNode(node, graph, before, NULL, count, parameters), CUgraphNode *node, CUgraph graph, const CUgraphNode *before, size_t count, CUgraphNodeParams *parameters)
// clang-format on
