/* Allocation, and questions about pointers. */
#include "cuda/runtime/runtime.h"

/* Unlike the driver, the runtime answers a request for no bytes with a null pointer. */
static CUresult nothing(void **pointer)
{
    if (pointer)
        *pointer = NULL;
    return pointer ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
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
FORWARD(cudaMallocFromPoolAsync, cuMemAllocFromPoolAsync(AS_ADDRESS(pointer), size, pool, stream), void **pointer, size_t size, cudaMemPool_t pool, cudaStream_t stream)
FORWARD(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool(pool, device), cudaMemPool_t *pool, int device)
FORWARD(cudaDeviceGetMemPool, cuDeviceGetMemPool(pool, device), cudaMemPool_t *pool, int device)
FORWARD(cudaDeviceSetMemPool, cuDeviceSetMemPool(device, pool), int device, cudaMemPool_t pool)
FORWARD(cudaMemGetDefaultMemPool, cuMemGetDefaultMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type), cudaMemPool_t *pool, struct cudaMemLocation *location, enum cudaMemAllocationType type)
FORWARD(cudaMemGetMemPool, cuMemGetMemPool(pool, (CUmemLocation *)location, (CUmemAllocationType)type), cudaMemPool_t *pool, struct cudaMemLocation *location, enum cudaMemAllocationType type)
FORWARD(cudaMemPoolCreate, cuMemPoolCreate(pool, (const CUmemPoolProps *)properties), cudaMemPool_t *pool, const struct cudaMemPoolProps *properties)
FORWARD(cudaMemPoolDestroy, cuMemPoolDestroy(pool), cudaMemPool_t pool)
FORWARD(cudaMemPoolTrimTo, cuMemPoolTrimTo(pool, kept), cudaMemPool_t pool, size_t kept)
FORWARD(cudaMemPoolGetAttribute, cuMemPoolGetAttribute(pool, (CUmemPool_attribute)attribute, value), cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
FORWARD(cudaMemPoolSetAttribute, cuMemPoolSetAttribute(pool, (CUmemPool_attribute)attribute, value), cudaMemPool_t pool, enum cudaMemPoolAttr attribute, void *value)
FORWARD(cudaMemPoolSetAccess, cuMemPoolSetAccess(pool, (const CUmemAccessDesc *)grants, count), cudaMemPool_t pool, const struct cudaMemAccessDesc *grants, size_t count)
FORWARD(cudaMemPoolGetAccess, cuMemPoolGetAccess((CUmemAccess_flags *)flags, pool, (CUmemLocation *)location), enum cudaMemAccessFlags *flags, cudaMemPool_t pool, struct cudaMemLocation *location)
FORWARD(cudaMemPoolExportToShareableHandle, cuMemPoolExportToShareableHandle(file, pool, (CUmemAllocationHandleType)type, flags), void *file, cudaMemPool_t pool, enum cudaMemAllocationHandleType type, unsigned flags)
FORWARD(cudaMemPoolImportFromShareableHandle, cuMemPoolImportFromShareableHandle(pool, file, (CUmemAllocationHandleType)type, flags), cudaMemPool_t *pool, void *file, enum cudaMemAllocationHandleType type, unsigned flags)
FORWARD(cudaMemPoolExportPointer, cuMemPoolExportPointer((CUmemPoolPtrExportData *)data, address_of(pointer)), struct cudaMemPoolPtrExportData *data, void *pointer)
FORWARD(cudaMemPoolImportPointer, cuMemPoolImportPointer(AS_ADDRESS(pointer), pool, (CUmemPoolPtrExportData *)data), void **pointer, cudaMemPool_t pool, struct cudaMemPoolPtrExportData *data)
FORWARD(cudaIpcGetMemHandle, cuIpcGetMemHandle((CUipcMemHandle *)handle, address_of(pointer)), cudaIpcMemHandle_t *handle, void *pointer)
FORWARD(cudaIpcOpenMemHandle, cuIpcOpenMemHandle(AS_ADDRESS(pointer), *(CUipcMemHandle *)&handle, flags), void **pointer, cudaIpcMemHandle_t handle, unsigned flags)
FORWARD(cudaIpcCloseMemHandle, cuIpcCloseMemHandle(address_of(pointer)), void *pointer)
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
    /* Under CUDA 12 the structure ends after these. */
    answer->type = cudaMemoryTypeUnregistered;
    answer->device = cudaInvalidDeviceId;
    answer->devicePointer = NULL;
    answer->hostPointer = (void *)pointer;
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
