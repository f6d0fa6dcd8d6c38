/* Virtual memory management. Physical memory is an anonymous file, which may be mapped many times
 * and passed to other processes. */
#include "cuda/driver/driver.h"

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct physical {
    struct handle handle;
    int file;
    uint64_t size, references; /* handles and mappings */
    CUmemAllocationProp properties;
};

struct mapping {
    struct extent extent; /* first, for the search tree */
    struct physical *physical;
    CUmemAccess_flags access;
};

static struct pool physicals = {.size = sizeof(struct physical)};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *mappings;

static CUresult find_physical(CUmemGenericAllocationHandle handle, struct physical **physical)
{
    TRY(check_initialised());
    *physical = pointer_of(handle);
    REQUIRE(!handle_check(&physicals, *physical));
    return CUDA_SUCCESS;
}

static void release(struct physical *physical)
{
    if (--physical->references)
        return;
    memory_charge(&the_device.memory, -(int64_t)physical->size);
    close(physical->file);
    handle_destroy(&physicals, physical);
}

static CUresult check_properties(const CUmemAllocationProp *properties)
{
    REQUIRE(properties && properties->type == CU_MEM_ALLOCATION_TYPE_PINNED);
    TRY(check_location(properties->location));
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return refuse_feature("mapping host memory into reserved addresses");
    /* Programs try fabric handles first, and expect this where the fabric is not set up. */
    return properties->requestedHandleTypes <= CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
               ? CUDA_SUCCESS
               : CUDA_ERROR_NOT_PERMITTED;
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    REQUIRE(granularity && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED);
    *granularity = PAGE_BYTES;
    return check_location(properties->location);
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr wish,
                             unsigned long long flags)
{
    TRY(check_initialised());
    REQUIRE(address && size && size % PAGE_BYTES == 0 && wish % PAGE_BYTES == 0 && !flags &&
            (!alignment || is_power_of_two(alignment)));
    return ALLOCATED(*address =
                         memory_allocate(&the_device.memory, MEMORY_RESERVED, size, alignment, 0));
}

static struct mapping *mapping_in(CUdeviceptr address, size_t size)
{
    struct mapping **found =
        tfind(&(struct extent){.start = address, .size = size}, &mappings, extents_compare);
    return found ? *found : NULL;
}

static bool is_reserved(CUdeviceptr address, size_t size, struct allocation *found)
{
    return size && (address | size) % PAGE_BYTES == 0 &&
           memory_find(&the_device.memory, address, found) && found->kind == MEMORY_RESERVED &&
           range_fits(address - found->address, size, found->size);
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    struct allocation found;
    TRY(check_initialised());
    pthread_mutex_lock(&lock);
    bool freed = is_reserved(address, size, &found) && size == found.size &&
                 !mapping_in(address, size) && memory_free(&the_device.memory, address);
    pthread_mutex_unlock(&lock);
    return freed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Takes over the file, also after a failure. */
static CUresult adopt(CUmemGenericAllocationHandle *handle, int file, uint64_t size,
                      const CUmemAllocationProp *properties)
{
    struct physical *physical = file < 0 ? NULL : handle_create(&physicals);
    if (physical && size <= INT64_MAX && memory_charge(&the_device.memory, (int64_t)size)) {
        *physical = (struct physical){physical->handle, file, size, 1, *properties};
        *handle = (uintptr_t)physical;
        return CUDA_SUCCESS;
    }
    if (physical)
        handle_destroy(&physicals, physical);
    if (file >= 0)
        close(file);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    TRY(check_properties(properties));
    REQUIRE(handle && size && size % PAGE_BYTES == 0 && !flags);
    int file = memfd_create("softgpu", MFD_CLOEXEC);
    return adopt(handle, file, ftruncate(file, (off_t)size) ? UINT64_MAX : size, properties);
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    struct physical *physical;
    TRY(find_physical(handle, &physical));
    pthread_mutex_lock(&lock);
    release(physical);
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

static CUresult map(CUdeviceptr address, size_t size, size_t offset, struct physical *physical)
{
    struct allocation found;
    REQUIRE(is_reserved(address, size, &found) && !mapping_in(address, size));
    if (offset || size != physical->size)
        return CUDA_ERROR_NOT_SUPPORTED; /* as with a card */
    struct mapping *mapping = malloc(sizeof *mapping);
    TRY(ALLOCATED(mapping));
    *mapping =
        (struct mapping){{.start = address, .size = size}, physical, CU_MEM_ACCESS_FLAGS_PROT_NONE};
    if (!memory_map_file(&the_device.memory, address, size, physical->file, 0) ||
        !tsearch(mapping, &mappings, extents_compare)) {
        free(mapping);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    physical->references++;
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    struct physical *physical;
    TRY(find_physical(handle, &physical));
    REQUIRE(!flags);
    pthread_mutex_lock(&lock);
    CUresult result = map(address, size, offset, physical);
    pthread_mutex_unlock(&lock);
    return result;
}

/* Sets the access to a run of whole mappings, and perhaps takes them away. */
static CUresult change(CUdeviceptr address, size_t size, CUmemAccess_flags access, bool unmaps)
{
    struct mapping *mapping;
    CUdeviceptr at = address;
    pthread_mutex_lock(&lock);
    while (at - address < size && (mapping = mapping_in(at, 1)) && mapping->extent.start == at)
        at += mapping->extent.size;
    bool whole = size && at - address == size;
    while (whole && at > address && (mapping = mapping_in(at - 1, 1))) {
        at = mapping->extent.start;
        mapping->access = access;
        memory_grant(&the_device.memory, at, mapping->extent.size, access);
        if (unmaps) {
            memory_map_file(&the_device.memory, at, mapping->extent.size, -1, 0);
            tdelete(mapping, &mappings, extents_compare);
            release(mapping->physical);
            free(mapping);
        }
    }
    pthread_mutex_unlock(&lock);
    return whole ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    TRY(check_initialised());
    device_settle(&the_device);
    return change(address, size, CU_MEM_ACCESS_FLAGS_PROT_NONE, true);
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *grants,
                        size_t count)
{
    REQUIRE(grants && count);
    for (size_t i = 0; i < count; i++) {
        TRY(check_location(grants[i].location));
        REQUIRE(grants[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE &&
                grants[i].flags <= CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
    }
    return change(address, size, grants[count - 1].flags, false);
}

CUresult cuMemGetAccess(unsigned long long *flags, const CUmemLocation *location,
                        CUdeviceptr address)
{
    REQUIRE(flags && location);
    TRY(check_location(*location));
    pthread_mutex_lock(&lock);
    const struct mapping *mapping = mapping_in(address, 1);
    *flags = mapping ? mapping->access : 0;
    pthread_mutex_unlock(&lock);
    return mapping ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    REQUIRE(handle);
    pthread_mutex_lock(&lock);
    const struct mapping *mapping = mapping_in((uintptr_t)address, 1);
    if (mapping) {
        mapping->physical->references++;
        *handle = (uintptr_t)mapping->physical;
    }
    pthread_mutex_unlock(&lock);
    return mapping ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle)
{
    struct physical *physical;
    TRY(find_physical(handle, &physical));
    REQUIRE(properties);
    *properties = physical->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemExportToShareableHandle(void *file, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    struct physical *physical;
    TRY(find_physical(handle, &physical));
    REQUIRE(file && !flags && type && type == physical->properties.requestedHandleTypes);
    return ALLOCATED((*(int *)file = dup(physical->file)) >= 0);
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shared,
                                        CUmemAllocationHandleType type)
{
    int file = (int)(intptr_t)shared;
    struct stat status;
    TRY(check_initialised());
    REQUIRE(handle && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && !fstat(file, &status) &&
            status.st_size && status.st_size % PAGE_BYTES == 0);
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .requestedHandleTypes = type,
                                      .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    return adopt(handle, fcntl(file, F_DUPFD_CLOEXEC, 0), (uint64_t)status.st_size, &properties);
}
