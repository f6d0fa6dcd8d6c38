/* Memory and events that other processes use. Memory moves into a file, which they open through
 * /proc. Events need no sharing (see queue_record). */
#include "cuda/driver/streams.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct ticket {
    int process, file;
    uint64_t inode, size, offset;
};

static CUresult export_memory(void *opaque, CUdeviceptr address, enum memory_kind kind)
{
    struct allocation found;
    TRY(check_context());
    REQUIRE(opaque && memory_find(&the_device.memory, address, &found) && found.kind == kind);
    device_settle(&the_device);
    struct region region = memory_region(&the_device.memory, address);
    struct stat status;
    int file = memory_share(&the_device.memory, address);
    TRY(ALLOCATED(file >= 0 && !fstat(file, &status)));
    memset(opaque, 0, CU_IPC_HANDLE_SIZE);
    memcpy(
        opaque,
        &(struct ticket){getpid(), file, status.st_ino, region.size, found.address - region.start},
        sizeof(struct ticket));
    return CUDA_SUCCESS;
}

static CUresult import_memory(CUdeviceptr *address, const void *opaque)
{
    struct ticket ticket;
    TRY(check_context());
    REQUIRE(address && opaque);
    memcpy(&ticket, opaque, sizeof ticket);
    if (ticket.process == getpid())
        return CUDA_ERROR_INVALID_CONTEXT;
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", ticket.process, ticket.file);
    struct stat status;
    REQUIRE(!stat(path, &status) && status.st_ino == ticket.inode &&
            (uint64_t)status.st_size == ticket.size && ticket.offset < ticket.size);
    int file = open(path, O_RDWR | O_CLOEXEC);
    REQUIRE(file >= 0);
    CUdeviceptr start = memory_allocate(&the_device.memory, MEMORY_IMPORTED, ticket.size, 0, 0);
    bool mapped = start && memory_map_file(&the_device.memory, start, ticket.size, file, 0);
    close(file);
    if (!mapped)
        memory_free(&the_device.memory, start);
    *address = start + ticket.offset;
    return ALLOCATED(mapped);
}

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    struct allocation found;
    TRY(check_context());
    REQUIRE(memory_find(&the_device.memory, address, &found) && found.kind == MEMORY_IMPORTED);
    device_synchronize(&the_device);
    memory_free(&the_device.memory, found.address);
    return CUDA_SUCCESS;
}

CUresult cuIpcGetEventHandle(CUipcEventHandle *handle, CUevent event)
{
    TRY(check_event(event));
    REQUIRE(handle && event->flags & CU_EVENT_INTERPROCESS);
    *handle = (CUipcEventHandle){{0}};
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenEventHandle(CUevent *event, CUipcEventHandle handle)
{
    (void)handle;
    return cuEventCreate(event, CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
}

/* A pointer's ticket says everything, so the pool's own handle is an empty file. */
CUresult cuMemPoolExportToShareableHandle(void *file, CUmemoryPool pool,
                                          CUmemAllocationHandleType type, unsigned long long flags)
{
    TRY(cuMemPoolSetAccess(pool, NULL, 0));
    REQUIRE(file && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && !flags);
    return ALLOCATED((*(int *)file = memfd_create("softgpu", 0)) >= 0);
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *pool, void *file,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR && !flags &&
            fcntl((int)(intptr_t)file, F_GETFD) >= 0);
    return cuMemPoolCreate(pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                                   .location.type = CU_MEM_LOCATION_TYPE_DEVICE});
}

// clang-format off
SAME(cuIpcGetMemHandle, export_memory(handle, address, MEMORY_DEVICE), CUipcMemHandle *handle, CUdeviceptr address)
SAME(cuIpcOpenMemHandle, flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS ? import_memory(address, &handle) : CUDA_ERROR_INVALID_VALUE, CUdeviceptr *address, CUipcMemHandle handle, unsigned flags)
SAME(cuMemPoolExportPointer, export_memory(data, address, MEMORY_POOLED), CUmemPoolPtrExportData *data, CUdeviceptr address)
SAME(cuMemPoolImportPointer, pool ? import_memory(address, data) : CUDA_ERROR_INVALID_VALUE, CUdeviceptr *address, CUmemoryPool pool, CUmemPoolPtrExportData *data)
// clang-format on
