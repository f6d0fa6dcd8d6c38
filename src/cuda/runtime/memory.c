/* Allocation, copies, memsets and symbols. */
#include "cuda/runtime/runtime.h"

#define AS_ADDRESS(pointer) ((CUdeviceptr *)(pointer))

/* Unlike the driver, the runtime answers a request for no bytes with a null pointer. */
static CUresult nothing(void **pointer)
{
    if (pointer)
        *pointer = NULL;
    return pointer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUmemLocation location_of(struct cudaMemLocation location)
{
    return (CUmemLocation){(CUmemLocationType)location.type, location.id};
}

// clang-format off
FORWARD(cudaMalloc, size ? cuMemAlloc(AS_ADDRESS(pointer), size) : nothing(pointer), void **pointer, size_t size)
FORWARD(cudaMallocManaged, size ? cuMemAllocManaged(AS_ADDRESS(pointer), size, flags) : nothing(pointer), void **pointer, size_t size, unsigned flags)
FORWARD(cudaMallocAsync, cuMemAllocAsync(AS_ADDRESS(pointer), size, stream), void **pointer, size_t size, cudaStream_t stream)
FORWARD(cudaMallocHost, cuMemAllocHost(pointer, size), void **pointer, size_t size)
FORWARD(cudaHostAlloc, cuMemHostAlloc(pointer, size, flags), void **pointer, size_t size, unsigned flags)
FORWARD(cudaFree, cuMemFree(address_of(pointer)), void *pointer)
FORWARD(cudaFreeAsync, cuMemFreeAsync(address_of(pointer), stream), void *pointer, cudaStream_t stream)
FORWARD(cudaFreeHost, cuMemFreeHost(pointer), void *pointer)
FORWARD(cudaHostRegister, cuMemHostRegister(pointer, size, flags), void *pointer, size_t size, unsigned flags)
FORWARD(cudaHostUnregister, cuMemHostUnregister(pointer), void *pointer)
FORWARD(cudaHostGetDevicePointer, cuMemHostGetDevicePointer(AS_ADDRESS(device), host, flags), void **device, void *host, unsigned flags)
FORWARD(cudaHostGetFlags, cuMemHostGetFlags(flags, pointer), unsigned *flags, void *pointer)
FORWARD(cudaMemGetInfo, cuMemGetInfo(available, total), size_t *available, size_t *total)
FORWARD(cudaMemAdvise, cuMemAdvise(address_of(pointer), size, (CUmem_advise)advice, location_of(location)),
        const void *pointer, size_t size, enum cudaMemoryAdvise advice, struct cudaMemLocation location)
FORWARD(cudaMemPrefetchAsync, cuMemPrefetchAsync(address_of(pointer), size, location_of(location), flags, stream),
        const void *pointer, size_t size, struct cudaMemLocation location, unsigned flags, cudaStream_t stream)
FORWARD(cudaStreamAttachMemAsync, cuStreamAttachMemAsync(stream, address_of(pointer), size, flags), cudaStream_t stream, void *pointer, size_t size, unsigned flags)
// clang-format on

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
    TRY(enter_runtime());
    REQUIRE(pitch);
    *pitch = 0;
    return remember(width && height ? cuMemAllocPitch(AS_ADDRESS(pointer), pitch, width, height, 4)
                                    : nothing(pointer));
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *box, struct cudaExtent extent)
{
    size_t rows;
    REQUIRE(box && !__builtin_mul_overflow(extent.height, extent.depth, &rows));
    box->xsize = extent.width;
    box->ysize = extent.height;
    return cudaMallocPitch(&box->ptr, &box->pitch, extent.width, rows);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *answer, const void *pointer)
{
    TRY(enter_runtime());
    REQUIRE(answer);
    unsigned type = 0, is_managed = 0;
    *answer = (struct cudaPointerAttributes){.type = cudaMemoryTypeUnregistered,
                                             .device = cudaInvalidDeviceId,
                                             .hostPointer = (void *)pointer};
    if (cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address_of(pointer)))
        return cudaSuccess;
    cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address_of(pointer));
    answer->type = is_managed                   ? cudaMemoryTypeManaged
                   : type == CU_MEMORYTYPE_HOST ? cudaMemoryTypeHost
                                                : cudaMemoryTypeDevice;
    answer->device = 0;
    answer->devicePointer = (void *)pointer;
    answer->hostPointer = answer->type == cudaMemoryTypeDevice ? NULL : (void *)pointer;
    return cudaSuccess;
}

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

/* Defines a call and its asynchronous twin from an expression that takes a `queue`. */
struct queue {
    cudaStream_t stream;
    bool is_async;
};
#define BOTH(name, call, ...)                                                                      \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        const struct queue queue = {NULL, false};                                                  \
        return call;                                                                               \
    }                                                                                              \
    cudaError_t name##Async(__VA_ARGS__, cudaStream_t stream)                                      \
    {                                                                                              \
        const struct queue queue = {stream, true};                                                 \
        return call;                                                                               \
    }

static cudaError_t copy_3d(const struct cudaMemcpy3DParms *p, struct queue queue)
{
    TRY(enter_runtime());
    REQUIRE(p);
    TRY((unsigned)p->kind > cudaMemcpyDefault ? cudaErrorInvalidMemcpyDirection : cudaSuccess);
    bool has_rows = p->extent.height > 1 || p->extent.depth > 1;
    TRY(has_rows && p->extent.width > MIN(p->srcPtr.pitch, p->dstPtr.pitch)
            ? cudaErrorInvalidPitchValue
            : cudaSuccess);
#define SIDE(end, device_kind)                                                                     \
    .end##XInBytes = p->end##Pos.x, .end##Y = p->end##Pos.y, .end##Z = p->end##Pos.z,              \
    .end##Device = address_of(p->end##Ptr.ptr), .end##Pitch = p->end##Ptr.pitch,                   \
    .end##Height = p->end##Ptr.ysize,                                                              \
    .end##MemoryType = p->end##Array ? CU_MEMORYTYPE_ARRAY                                         \
                       : p->kind == (device_kind) || p->kind == cudaMemcpyDeviceToDevice           \
                           ? CU_MEMORYTYPE_DEVICE                                                  \
                           : CU_MEMORYTYPE_UNIFIED
    CUDA_MEMCPY3D copy = {SIDE(src, cudaMemcpyDeviceToHost), SIDE(dst, cudaMemcpyHostToDevice),
                          .WidthInBytes = p->extent.width, .Height = p->extent.height,
                          .Depth = p->extent.depth};
#undef SIDE
    return remember(queue.is_async ? cuMemcpy3DAsync(&copy, queue.stream) : cuMemcpy3D(&copy));
}

static cudaError_t copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, enum cudaMemcpyKind kind,
                           struct queue queue)
{
    return copy_3d(&(struct cudaMemcpy3DParms){.srcPtr = {(void *)from, from_pitch, width, height},
                                               .dstPtr = {to, to_pitch, width, height},
                                               .extent = {width, height, 1},
                                               .kind = kind},
                   queue);
}

static cudaError_t copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                        struct queue queue)
{
    return copy_2d(to, size, from, size, size, 1, kind, queue);
}

static cudaError_t copy_symbol(const void *symbol, size_t offset, void *other, size_t size,
                               enum cudaMemcpyKind kind, bool writes, struct queue queue)
{
    char *variable;
    size_t variable_size;
    TRY(find_variable(symbol, AS_ADDRESS(&variable), &variable_size));
    REQUIRE(range_fits(offset, size, variable_size));
    TRY(kind == cudaMemcpyHostToHost ||
                kind == (writes ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice)
            ? cudaErrorInvalidMemcpyDirection
            : cudaSuccess);
    return writes ? copy(variable + offset, other, size, kind, queue)
                  : copy(other, variable + offset, size, kind, queue);
}

static cudaError_t fill_3d(struct cudaPitchedPtr box, int value, struct cudaExtent extent,
                           struct queue queue)
{
    TRY(enter_runtime());
    REQUIRE(extent.depth < 2 || extent.height <= box.ysize);
    for (size_t z = 0; z < extent.depth && extent.width && extent.height; z++) {
        CUdeviceptr plane = address_of(box.ptr) + z * box.ysize * box.pitch;
        TRY(queue.is_async
                ? cuMemsetD2D8Async(plane, box.pitch, (uint8_t)value, extent.width, extent.height,
                                    queue.stream)
                : cuMemsetD2D8(plane, box.pitch, (uint8_t)value, extent.width, extent.height));
    }
    return cudaSuccess;
}

static cudaError_t fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                           struct queue queue)
{
    return fill_3d((struct cudaPitchedPtr){to, pitch, width, height}, value,
                   (struct cudaExtent){width, height, 1}, queue);
}

// clang-format off
BOTH(cudaMemcpy, copy(to, from, size, kind, queue), void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
BOTH(cudaMemcpy2D, copy_2d(to, to_pitch, from, from_pitch, width, height, kind, queue),
     void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width, size_t height, enum cudaMemcpyKind kind)
BOTH(cudaMemcpy3D, copy_3d(parameters, queue), const struct cudaMemcpy3DParms *parameters)
BOTH(cudaMemcpyPeer, to_device || from_device ? remember(cudaErrorInvalidDevice) : copy(to, from, size, cudaMemcpyDeviceToDevice, queue),
     void *to, int to_device, const void *from, int from_device, size_t size)
BOTH(cudaMemcpyToSymbol, copy_symbol(symbol, offset, (void *)from, size, kind, true, queue),
     const void *symbol, const void *from, size_t size, size_t offset, enum cudaMemcpyKind kind)
BOTH(cudaMemcpyFromSymbol, copy_symbol(symbol, offset, to, size, kind, false, queue),
     void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind)
BOTH(cudaMemset, fill_2d(to, size, value, size, 1, queue), void *to, int value, size_t size)
BOTH(cudaMemset2D, fill_2d(to, pitch, value, width, height, queue), void *to, size_t pitch, int value, size_t width, size_t height)
BOTH(cudaMemset3D, fill_3d(box, value, extent, queue), struct cudaPitchedPtr box, int value, struct cudaExtent extent)
// clang-format on

cudaError_t cudaGetSymbolAddress(void **pointer, const void *symbol)
{
    size_t size;
    REQUIRE(pointer);
    return find_variable(symbol, AS_ADDRESS(pointer), &size);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    CUdeviceptr address;
    REQUIRE(size);
    return find_variable(symbol, &address, size);
}
