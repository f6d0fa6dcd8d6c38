/* What graphs keep alive: the memory of their allocation nodes, and the program's user objects. */
#include "cuda/driver/graph.h"

#include <search.h>
#include <stdlib.h>

struct graph_memory {
    struct extent extent; /* first, for the search tree */
    int references;
    bool live; /* between the launch that allocates it and what frees it */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *memories;
static uint64_t used, most_used, reserved, most_reserved;

void reset_graph_memory(void)
{
    pthread_mutex_lock(&lock);
    tdestroy(memories, free);
    memories = NULL;
    used = most_used = reserved = most_reserved = 0;
    pthread_mutex_unlock(&lock);
}

CUresult graph_memory_create(CUDA_MEM_ALLOC_NODE_PARAMS_v2 *request)
{
    TRY(check_location(request->poolProps.location));
    REQUIRE(request->bytesize && request->poolProps.allocType == CU_MEM_ALLOCATION_TYPE_PINNED);
    struct graph_memory *memory = calloc(1, sizeof *memory);
    TRY(ALLOCATED(memory));
    request->dptr = memory_allocate(&the_device.memory, MEMORY_GRAPH, request->bytesize, 0, 0);
    memory->extent = (struct extent){.start = request->dptr, .size = request->bytesize};
    pthread_mutex_lock(&lock);
    bool kept = request->dptr && tsearch(memory, &memories, extents_compare);
    pthread_mutex_unlock(&lock);
    if (!kept) {
        memory_free(&the_device.memory, request->dptr);
        free(memory);
    }
    return ALLOCATED(kept);
}

/* `live` is 1 or -1 to change that state. Says whether the memory is of no more use. */
static CUresult change(CUdeviceptr address, int references, int live, bool *unused)
{
    pthread_mutex_lock(&lock);
    struct graph_memory **found =
        tfind(&(struct extent){.start = address, .size = 1}, &memories, extents_compare);
    struct graph_memory *memory = found ? *found : NULL;
    bool valid = memory && memory->extent.start == address && (!live || memory->live == (live < 0));
    if (valid) {
        memory->references += references;
        memory->live ^= live != 0;
        used += (uint64_t)live * memory->extent.size;
        most_used = MAX(most_used, used);
        reserved = MAX(reserved, used);
        most_reserved = MAX(most_reserved, reserved);
    }
    if ((*unused = valid && !memory->references && !memory->live)) {
        tdelete(memory, &memories, extents_compare);
        free(memory);
    }
    pthread_mutex_unlock(&lock);
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult graph_memory_refer(CUdeviceptr address, int references)
{
    bool unused;
    TRY(change(address, references, 0, &unused));
    if (unused)
        memory_free(&the_device.memory, address);
    return CUDA_SUCCESS;
}

CUresult graph_memory_set_live(CUdeviceptr address, bool live)
{
    bool unused; /* never, since the node refers to it */
    return change(address, 0, live ? 1 : -1, &unused);
}

CUresult graph_memory_forget(CUdeviceptr address, bool *must_free)
{
    return change(address, 0, -1, must_free);
}

CUresult cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    TRY(check_device(device));
    REQUIRE(value && attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
    pthread_mutex_lock(&lock);
    *(cuuint64_t *)value = (uint64_t[]){used, most_used, reserved, most_reserved}[attribute];
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute, void *value)
{
    TRY(check_device(device));
    REQUIRE(value && !*(cuuint64_t *)value &&
            (attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
             attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH));
    pthread_mutex_lock(&lock);
    *(attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ? &most_used : &most_reserved) = 0;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGraphMemTrim(CUdevice device)
{
    TRY(check_device(device));
    pthread_mutex_lock(&lock);
    reserved = used;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

struct CUuserObject_st {
    struct handle handle;
    CUhostFn destroy;
    void *data;
    _Atomic uint64_t references;
};

struct kept_object {
    struct kept_object *next;
    CUuserObject object;
    unsigned count;
};

static struct pool objects = {.size = sizeof(struct CUuserObject_st)};

CUresult cuUserObjectCreate(CUuserObject *object, void *data, CUhostFn destroy, unsigned references,
                            unsigned flags)
{
    TRY(check_initialised());
    REQUIRE(object && destroy && references && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    TRY(ALLOCATED(*object = handle_create(&objects)));
    (*object)->destroy = destroy;
    (*object)->data = data;
    return cuUserObjectRetain(*object, references);
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count)
{
    REQUIRE(!handle_check(&objects, object) && count);
    atomic_fetch_add(&object->references, count);
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count)
{
    REQUIRE(!handle_check(&objects, object) && count && count <= object->references);
    if (atomic_fetch_sub(&object->references, count) == count) {
        object->destroy(object->data);
        handle_destroy(&objects, object);
    }
    return CUDA_SUCCESS;
}

static struct kept_object *find_kept(CUgraph graph, CUuserObject object)
{
    struct kept_object *kept = graph->objects;
    while (kept && kept->object != object)
        kept = kept->next;
    return kept;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    TRY(check_graph(graph));
    REQUIRE(!handle_check(&objects, object) && count && flags <= CU_GRAPH_USER_OBJECT_MOVE);
    struct kept_object *kept = find_kept(graph, object);
    if (!kept) {
        TRY(ALLOCATED(kept = malloc(sizeof *kept)));
        *kept = (struct kept_object){graph->objects, object, 0};
        graph->objects = kept;
    }
    kept->count += count;
    return flags ? CUDA_SUCCESS : cuUserObjectRetain(object, count);
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count)
{
    TRY(check_graph(graph));
    struct kept_object *kept = find_kept(graph, object);
    REQUIRE(kept && count <= kept->count);
    kept->count -= count;
    return cuUserObjectRelease(object, count);
}

CUresult copy_user_objects(CUgraph to, CUgraph from)
{
    for (const struct kept_object *kept = from->objects; kept; kept = kept->next)
        if (kept->count)
            TRY(cuGraphRetainUserObject(to, kept->object, kept->count, 0));
    return CUDA_SUCCESS;
}

void release_user_objects(CUgraph graph)
{
    for (struct kept_object *kept; (kept = graph->objects); free(kept)) {
        graph->objects = kept->next;
        if (kept->count)
            cuUserObjectRelease(kept->object, kept->count);
    }
}
