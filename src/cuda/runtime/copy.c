/* Copies and memsets. */
#include "cuda/runtime/runtime.h"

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

/* With an array at either end, widths count its elements. */
cudaError_t copy_for_driver(const struct cudaMemcpy3DParms *p, CUDA_MEMCPY3D *to)
{
    TRY(enter_runtime());
    REQUIRE(p && !(p->srcArray && p->srcPtr.ptr) && !(p->dstArray && p->dstPtr.ptr));
    TRY((unsigned)p->kind > cudaMemcpyDefault ? cudaErrorInvalidMemcpyDirection : cudaSuccess);
    size_t src_unit, dst_unit;
    TRY(element_bytes(p->srcArray, &src_unit));
    TRY(element_bytes(p->dstArray, &dst_unit));
    REQUIRE(!p->srcArray || !p->dstArray || src_unit == dst_unit);
#define SIDE(end, device_kind)                                                                     \
    .end##XInBytes = p->end##Pos.x * end##_unit, .end##Y = p->end##Pos.y, .end##Z = p->end##Pos.z, \
    .end##Device = address_of(p->end##Ptr.ptr), .end##Pitch = p->end##Ptr.pitch,                   \
    .end##Height = p->end##Ptr.ysize, .end##Array = (CUarray)p->end##Array,                        \
    .end##MemoryType = p->end##Array ? CU_MEMORYTYPE_ARRAY                                         \
                       : p->kind == (device_kind) || p->kind == cudaMemcpyDeviceToDevice           \
                           ? CU_MEMORYTYPE_DEVICE                                                  \
                           : CU_MEMORYTYPE_UNIFIED
    *to = (CUDA_MEMCPY3D){SIDE(src, cudaMemcpyDeviceToHost), SIDE(dst, cudaMemcpyHostToDevice),
                          .WidthInBytes = p->extent.width * MAX(src_unit, dst_unit),
                          .Height = p->extent.height, .Depth = p->extent.depth};
#undef SIDE
    return cudaSuccess;
}

cudaError_t copy_for_runtime(const CUDA_MEMCPY3D *p, struct cudaMemcpy3DParms *to)
{
    size_t src_unit, dst_unit;
#define ARRAY(end) (p->end##MemoryType == CU_MEMORYTYPE_ARRAY ? (cudaArray_t)p->end##Array : NULL)
#define POINTER(end)                                                                               \
    (p->end##MemoryType == CU_MEMORYTYPE_HOST ? (void *)p->end##Host : *(void **)&p->end##Device)
#define SIDE(end)                                                                                  \
    ARRAY(end), {p->end##XInBytes / end##_unit, p->end##Y, p->end##Z},                             \
        {POINTER(end), p->end##Pitch, p->WidthInBytes, p->end##Height}
    TRY(element_bytes(ARRAY(src), &src_unit));
    TRY(element_bytes(ARRAY(dst), &dst_unit));
    *to =
        (struct cudaMemcpy3DParms){SIDE(src),
                                   SIDE(dst),
                                   {p->WidthInBytes / MAX(src_unit, dst_unit), p->Height, p->Depth},
                                   cudaMemcpyDefault};
#undef SIDE
#undef POINTER
#undef ARRAY
    return cudaSuccess;
}

static cudaError_t run_copy(const CUDA_MEMCPY3D *copy, struct queue queue)
{
    bool has_rows = copy->Height > 1 || copy->Depth > 1;
    if (has_rows && ((!copy->srcArray && copy->WidthInBytes > copy->srcPitch) ||
                     (!copy->dstArray && copy->WidthInBytes > copy->dstPitch)))
        return remember(cudaErrorInvalidPitchValue);
    return remember(queue.is_async ? cuMemcpy3DAsync(copy, queue.stream) : cuMemcpy3D(copy));
}

static cudaError_t copy_3d(const struct cudaMemcpy3DParms *parameters, struct queue queue)
{
    CUDA_MEMCPY3D copy;
    TRY(copy_for_driver(parameters, &copy));
    return run_copy(&copy, queue);
}

/* One end of a copy that has an array in it. Here x counts bytes. */
struct end {
    cudaArray_const_t array;
    size_t x, y;
    const void *pointer;
    size_t pitch;
};

static cudaError_t copy_ends(struct end to, struct end from, size_t width, size_t height,
                             enum cudaMemcpyKind kind, struct queue queue)
{
    CUDA_MEMCPY3D copy;
    TRY(copy_for_driver(&(struct cudaMemcpy3DParms){(cudaArray_t)from.array,
                                                    {0, from.y, 0},
                                                    {(void *)from.pointer, from.pitch, 0, 0},
                                                    (cudaArray_t)to.array,
                                                    {0, to.y, 0},
                                                    {(void *)to.pointer, to.pitch, 0, 0},
                                                    {0, height, 1},
                                                    kind},
                        &copy));
    copy.srcXInBytes = from.x;
    copy.dstXInBytes = to.x;
    copy.WidthInBytes = width;
    return run_copy(&copy, queue);
}

/* The older calls run on from one row of the array into the next. */
static cudaError_t copy_run(struct end array, const char *other, size_t size,
                            enum cudaMemcpyKind kind, bool writes, struct queue queue)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    size_t unit;
    TRY(enter_runtime());
    TRY(cuArray3DGetDescriptor(&shape, (CUarray)array.array));
    TRY(element_bytes(array.array, &unit));
    size_t pitch = shape.Width * unit;
    REQUIRE(array.x < pitch);
    while (size) {
        size_t width = MIN(size, pitch - array.x), rows = array.x ? 1 : size / width;
        struct end linear = {.pointer = other, .pitch = width};
        TRY(copy_ends(writes ? array : linear, writes ? linear : array, width, rows, kind, queue));
        array = (struct end){array.array, 0, array.y + rows, NULL, 0};
        other += width * rows;
        size -= width * rows;
    }
    return cudaSuccess;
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

cudaError_t describe_symbol_copy(const void *symbol, size_t offset, const void *other, size_t size,
                                 enum cudaMemcpyKind kind, bool writes,
                                 struct cudaMemcpy3DParms *copy)
{
    char *variable;
    size_t variable_size;
    TRY(find_variable(symbol, AS_ADDRESS(&variable), &variable_size));
    REQUIRE(range_fits(offset, size, variable_size));
    TRY(kind == cudaMemcpyHostToHost ||
                kind == (writes ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice)
            ? cudaErrorInvalidMemcpyDirection
            : cudaSuccess);
    *copy = writes ? line_copy(variable + offset, other, size, kind)
                   : line_copy((void *)other, variable + offset, size, kind);
    return cudaSuccess;
}

static cudaError_t copy_symbol(const void *symbol, size_t offset, void *other, size_t size,
                               enum cudaMemcpyKind kind, bool writes, struct queue queue)
{
    struct cudaMemcpy3DParms copy;
    TRY(describe_symbol_copy(symbol, offset, other, size, kind, writes, &copy));
    return copy_3d(&copy, queue);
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
#define IN(array) ((struct end){array, x, y, NULL, 0})
#define AT(pointer) ((struct end){NULL, 0, 0, pointer, pitch})
BOTH(cudaMemcpy2DToArray, copy_ends(IN(to), AT(from), width, height, kind, queue), cudaArray_t to, size_t x, size_t y, const void *from, size_t pitch, size_t width, size_t height, enum cudaMemcpyKind kind)
BOTH(cudaMemcpy2DFromArray, copy_ends(AT(to), IN(from), width, height, kind, queue), void *to, size_t pitch, cudaArray_const_t from, size_t x, size_t y, size_t width, size_t height, enum cudaMemcpyKind kind)
BOTH(cudaMemcpyToArray, copy_run(IN(to), from, size, kind, true, queue), cudaArray_t to, size_t x, size_t y, const void *from, size_t size, enum cudaMemcpyKind kind)
BOTH(cudaMemcpyFromArray, copy_run(IN(from), to, size, kind, false, queue), void *to, cudaArray_const_t from, size_t x, size_t y, size_t size, enum cudaMemcpyKind kind)
FORWARD(cudaMemcpy2DArrayToArray, copy_ends(IN(to), (struct end){from, from_x, from_y, NULL, 0}, width, height, kind, (struct queue){0}), cudaArray_t to, size_t x, size_t y, cudaArray_const_t from, size_t from_x, size_t from_y, size_t width, size_t height, enum cudaMemcpyKind kind)
BOTH(cudaMemset, fill_2d(to, size, value, size, 1, queue), void *to, int value, size_t size)
BOTH(cudaMemset2D, fill_2d(to, pitch, value, width, height, queue), void *to, size_t pitch, int value, size_t width, size_t height)
BOTH(cudaMemset3D, fill_3d(box, value, extent, queue), struct cudaPitchedPtr box, int value, struct cudaExtent extent)
// clang-format on
