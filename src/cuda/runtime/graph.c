/* Graphs. Only kernel and copy nodes are described differently from the driver's. */
#include "cuda/runtime/runtime.h"

_Static_assert(sizeof(struct cudaGraphNodeParams) == sizeof(CUgraphNodeParams),
               "the two APIs share most node parameters");

static cudaError_t kernel_node(const struct cudaKernelNodeParams *p, CUgraphNodeParams *to)
{
    REQUIRE(p);
    *to = (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_KERNEL,
                              .kernel = {NULL, p->gridDim.x, p->gridDim.y, p->gridDim.z,
                                         p->blockDim.x, p->blockDim.y, p->blockDim.z,
                                         p->sharedMemBytes, p->kernelParams, p->extra, NULL, NULL}};
    return find_function(p->func, &to->kernel.func);
}

static cudaError_t copy_node(const struct cudaMemcpy3DParms *p, CUgraphNodeParams *to)
{
    *to = (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_MEMCPY};
    return copy_for_driver(p, &to->memcpy.copyParams);
}

static cudaError_t line_node(struct cudaMemcpy3DParms copy, CUgraphNodeParams *to)
{
    return copy_node(&copy, to);
}

static cudaError_t symbol_node(const void *symbol, size_t offset, const void *other, size_t size,
                               enum cudaMemcpyKind kind, bool writes, CUgraphNodeParams *to)
{
    struct cudaMemcpy3DParms copy;
    TRY(describe_symbol_copy(symbol, offset, other, size, kind, writes, &copy));
    return copy_node(&copy, to);
}

static cudaError_t any_node(const struct cudaGraphNodeParams *p, CUgraphNodeParams *to)
{
    TRY(enter_runtime());
    REQUIRE(p);
    memcpy(to, p, sizeof *to);
    return p->type == cudaGraphNodeTypeKernel
               ? kernel_node((const struct cudaKernelNodeParams *)&p->kernel, to)
           : p->type == cudaGraphNodeTypeMemcpy ? copy_node(&p->memcpy.copyParams, to)
                                                : cudaSuccess;
}

cudaError_t add_node(cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before,
                     size_t count, struct cudaGraphNodeParams *parameters)
{
    CUgraphNodeParams all;
    TRY(any_node(parameters, &all));
    TRY(cuGraphAddNode(node, graph, before, NULL, count, &all));
    if (parameters->type == cudaGraphNodeTypeMemAlloc)
        *AS_ADDRESS(&parameters->alloc.dptr) = all.alloc.dptr;
    return cudaSuccess;
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, struct cudaKernelNodeParams *to)
{
    CUDA_KERNEL_NODE_PARAMS p;
    TRY(cuGraphKernelNodeGetParams(node, &p));
    REQUIRE(to);
    *to = (struct cudaKernelNodeParams){(void *)host_of(p.func),
                                        {p.gridDimX, p.gridDimY, p.gridDimZ},
                                        {p.blockDimX, p.blockDimY, p.blockDimZ},
                                        p.sharedMemBytes,
                                        p.kernelParams,
                                        p.extra};
    return cudaSuccess;
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, struct cudaMemcpy3DParms *to)
{
    CUDA_MEMCPY3D copy;
    TRY(cuGraphMemcpyNodeGetParams(node, &copy));
    REQUIRE(to);
    return copy_for_runtime(&copy, to);
}

#define PLACE cudaGraphNode_t *node, cudaGraph_t graph, const cudaGraphNode_t *before, size_t count
#define AT_PLACE node, graph, before, count

/* Defines a function by what fills `all`, and what then uses it. */
#define WITH_NODE(name, describe, call, ...)                                                       \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        CUgraphNodeParams all;                                                                     \
        TRY(describe);                                                                             \
        return remember(call);                                                                     \
    }
#define SET(set, set_in_exec, describe, ...)                                                       \
    WITH_NODE(set, describe, cuGraphNodeSetParams(node, &all), cudaGraphNode_t node, __VA_ARGS__)  \
    WITH_NODE(set_in_exec, describe, cuGraphExecNodeSetParams(exec, node, &all),                   \
              cudaGraphExec_t exec, cudaGraphNode_t node, __VA_ARGS__)
#define ADD_AND_SET(add, set, set_in_exec, describe, ...)                                          \
    WITH_NODE(add, describe, cuGraphAddNode(node, graph, before, NULL, count, &all), PLACE,        \
              __VA_ARGS__)                                                                         \
    SET(set, set_in_exec, describe, __VA_ARGS__)

// clang-format off
SET(cudaGraphNodeSetParams, cudaGraphExecNodeSetParams, any_node(p, &all), struct cudaGraphNodeParams *p)
ADD_AND_SET(cudaGraphAddKernelNode, cudaGraphKernelNodeSetParams, cudaGraphExecKernelNodeSetParams,
    kernel_node(p, &all), const struct cudaKernelNodeParams *p)
ADD_AND_SET(cudaGraphAddMemcpyNode, cudaGraphMemcpyNodeSetParams, cudaGraphExecMemcpyNodeSetParams,
    copy_node(p, &all), const struct cudaMemcpy3DParms *p)
ADD_AND_SET(cudaGraphAddMemcpyNode1D, cudaGraphMemcpyNodeSetParams1D, cudaGraphExecMemcpyNodeSetParams1D,
    line_node(line_copy(to, from, size, kind), &all), void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
ADD_AND_SET(cudaGraphAddMemcpyNodeToSymbol, cudaGraphMemcpyNodeSetParamsToSymbol, cudaGraphExecMemcpyNodeSetParamsToSymbol,
    symbol_node(symbol, offset, from, size, kind, true, &all), const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind)
ADD_AND_SET(cudaGraphAddMemcpyNodeFromSymbol, cudaGraphMemcpyNodeSetParamsFromSymbol, cudaGraphExecMemcpyNodeSetParamsFromSymbol,
    symbol_node(symbol, offset, to, size, kind, false, &all), void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind)

#define MEMSET(p) ((CUDA_MEMSET_NODE_PARAMS *)(p))
#define HOST(p) ((CUDA_HOST_NODE_PARAMS *)(p))
FORWARD(cudaGraphAddMemsetNode, cuGraphAddMemsetNode(AT_PLACE, MEMSET(p), NULL), PLACE, const struct cudaMemsetParams *p)
FORWARD(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams(node, MEMSET(p)), cudaGraphNode_t node, struct cudaMemsetParams *p)
FORWARD(cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams(node, MEMSET(p)), cudaGraphNode_t node, const struct cudaMemsetParams *p)
FORWARD(cudaGraphExecMemsetNodeSetParams, cuGraphExecMemsetNodeSetParams(exec, node, MEMSET(p), NULL), cudaGraphExec_t exec, cudaGraphNode_t node, const struct cudaMemsetParams *p)
FORWARD(cudaGraphAddHostNode, cuGraphAddHostNode(AT_PLACE, HOST(p)), PLACE, const struct cudaHostNodeParams *p)
FORWARD(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams(node, HOST(p)), cudaGraphNode_t node, struct cudaHostNodeParams *p)
FORWARD(cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams(node, HOST(p)), cudaGraphNode_t node, const struct cudaHostNodeParams *p)
FORWARD(cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams(exec, node, HOST(p)), cudaGraphExec_t exec, cudaGraphNode_t node, const struct cudaHostNodeParams *p)
FORWARD(cudaGraphAddEmptyNode, cuGraphAddEmptyNode(AT_PLACE), PLACE)
FORWARD(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode(AT_PLACE, child), PLACE, cudaGraph_t child)
FORWARD(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph(node, child), cudaGraphNode_t node, cudaGraph_t *child)
FORWARD(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams(exec, node, child), cudaGraphExec_t exec, cudaGraphNode_t node, cudaGraph_t child)
FORWARD(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode(AT_PLACE, event), PLACE, cudaEvent_t event)
FORWARD(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent(node, event), cudaGraphNode_t node, cudaEvent_t *event)
FORWARD(cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent(node, event), cudaGraphNode_t node, cudaEvent_t event)
FORWARD(cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent(exec, node, event), cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event)
FORWARD(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode(AT_PLACE, event), PLACE, cudaEvent_t event)
FORWARD(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent(node, event), cudaGraphNode_t node, cudaEvent_t *event)
FORWARD(cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent(node, event), cudaGraphNode_t node, cudaEvent_t event)
FORWARD(cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent(exec, node, event), cudaGraphExec_t exec, cudaGraphNode_t node, cudaEvent_t event)
FORWARD(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode(AT_PLACE, (CUDA_MEM_ALLOC_NODE_PARAMS *)p), PLACE, struct cudaMemAllocNodeParams *p)
FORWARD(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams(node, (CUDA_MEM_ALLOC_NODE_PARAMS *)p), cudaGraphNode_t node, struct cudaMemAllocNodeParams *p)
FORWARD(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode(AT_PLACE, address_of(pointer)), PLACE, void *pointer)
FORWARD(cudaGraphMemFreeNodeGetParams, cuGraphMemFreeNodeGetParams(node, pointer), cudaGraphNode_t node, void *pointer)
FORWARD(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute(node, (CUkernelNodeAttrID)attribute, (CUkernelNodeAttrValue *)value), cudaGraphNode_t node, cudaKernelNodeAttrID attribute, cudaKernelNodeAttrValue *value)
FORWARD(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute(node, (CUkernelNodeAttrID)attribute, (const CUkernelNodeAttrValue *)value), cudaGraphNode_t node, cudaKernelNodeAttrID attribute, const cudaKernelNodeAttrValue *value)

FORWARD(cudaGraphCreate, cuGraphCreate(graph, flags), cudaGraph_t *graph, unsigned flags)
FORWARD(cudaGraphDestroy, cuGraphDestroy(graph), cudaGraph_t graph)
FORWARD(cudaGraphClone, cuGraphClone(clone, graph), cudaGraph_t *clone, cudaGraph_t graph)
FORWARD(cudaGraphNodeFindInClone, cuGraphNodeFindInClone(found, node, clone), cudaGraphNode_t *found, cudaGraphNode_t node, cudaGraph_t clone)
FORWARD(cudaGraphNodeGetType, cuGraphNodeGetType(node, (CUgraphNodeType *)type), cudaGraphNode_t node, enum cudaGraphNodeType *type)
FORWARD(cudaGraphGetNodes, cuGraphGetNodes(graph, nodes, count), cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
FORWARD(cudaGraphGetRootNodes, cuGraphGetRootNodes(graph, nodes, count), cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count)
FORWARD(cudaGraphDestroyNode, cuGraphDestroyNode(node), cudaGraphNode_t node)
FORWARD(cudaGraphDebugDotPrint, cuGraphDebugDotPrint(graph, path, flags), cudaGraph_t graph, const char *path, unsigned flags)

FORWARD(cudaGraphInstantiate, cuGraphInstantiate(exec, graph, flags), cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
FORWARD(cudaGraphInstantiateWithFlags, cuGraphInstantiate(exec, graph, flags), cudaGraphExec_t *exec, cudaGraph_t graph, unsigned long long flags)
FORWARD(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams(exec, graph, (CUDA_GRAPH_INSTANTIATE_PARAMS *)p), cudaGraphExec_t *exec, cudaGraph_t graph, cudaGraphInstantiateParams *p)
FORWARD(cudaGraphExecGetFlags, cuGraphExecGetFlags(exec, (cuuint64_t *)flags), cudaGraphExec_t exec, unsigned long long *flags)
FORWARD(cudaGraphExecUpdate, cuGraphExecUpdate(exec, graph, (CUgraphExecUpdateResultInfo *)info), cudaGraphExec_t exec, cudaGraph_t graph, cudaGraphExecUpdateResultInfo *info)
FORWARD(cudaGraphExecDestroy, cuGraphExecDestroy(exec), cudaGraphExec_t exec)
FORWARD(cudaGraphUpload, cuGraphUpload(exec, stream), cudaGraphExec_t exec, cudaStream_t stream)
FORWARD(cudaGraphLaunch, cuGraphLaunch(exec, stream), cudaGraphExec_t exec, cudaStream_t stream)
FORWARD(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled(exec, node, enabled), cudaGraphExec_t exec, cudaGraphNode_t node, unsigned enabled)
FORWARD(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled(exec, node, enabled), cudaGraphExec_t exec, cudaGraphNode_t node, unsigned *enabled)

FORWARD(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim(device), int device)
FORWARD(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value), int device, enum cudaGraphMemAttributeType attribute, void *value)
FORWARD(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute(device, (CUgraphMem_attribute)attribute, value), int device, enum cudaGraphMemAttributeType attribute, void *value)
FORWARD(cudaUserObjectCreate, cuUserObjectCreate(object, data, destroy, count, flags), cudaUserObject_t *object, void *data, cudaHostFn_t destroy, unsigned count, unsigned flags)
FORWARD(cudaUserObjectRetain, cuUserObjectRetain(object, count), cudaUserObject_t object, unsigned count)
FORWARD(cudaUserObjectRelease, cuUserObjectRelease(object, count), cudaUserObject_t object, unsigned count)
FORWARD(cudaGraphRetainUserObject, cuGraphRetainUserObject(graph, object, count, flags), cudaGraph_t graph, cudaUserObject_t object, unsigned count, unsigned flags)
FORWARD(cudaGraphReleaseUserObject, cuGraphReleaseUserObject(graph, object, count), cudaGraph_t graph, cudaUserObject_t object, unsigned count)
// clang-format on
