/* What nvcc's start-up code registers: fat binaries, and the host addresses that stand for their
 * kernels and variables. Nothing is read, and no thread started, until one of them is used. */
#include "cuda/runtime/runtime.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>

struct registered {
    const void *host;
    const char *name;
    struct binary *binary;
    struct registered *next;
    bool is_managed; /* then `host` is a pointer, which we point at the variable */
    CUfunction function;
    CUresult failure;
};

struct binary {
    const void *wrapper; /* first: the generated code sees a handle as a pointer to it */
    struct registered *entries;
    uint64_t generation; /* in which it was loaded, or failed to */
    CUmodule module;
    CUresult failure;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *by_host; /* a search tree of entries */

static int compare_entries(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct registered *)left)->host,
              b = (uintptr_t)((const struct registered *)right)->host;
    return (a > b) - (a < b);
}

static void add_entry(void **handle, const void *host, const char *name, bool is_managed)
{
    struct binary *binary = (struct binary *)handle;
    struct registered *entry = binary ? malloc(sizeof *entry) : NULL;
    if (!entry)
        return;
    pthread_mutex_lock(&lock);
    *entry =
        (struct registered){host, name, binary, binary->entries, is_managed, NULL, CUDA_SUCCESS};
    binary->entries = entry;
    tsearch(entry, &by_host, compare_entries); /* of a template's many copies, the first stays */
    pthread_mutex_unlock(&lock);
}

static CUresult load(struct binary *binary)
{
    uint64_t generation = softgpu_private_generation();
    if (binary->generation == generation)
        return binary->failure;
    binary->generation = generation;
    binary->failure = cuModuleLoadFatBinary(&binary->module, binary->wrapper);
    for (struct registered *entry = binary->entries; entry; entry = entry->next) {
        entry->function = NULL;
        entry->failure = CUDA_SUCCESS;
        if (entry->is_managed && !binary->failure)
            cuModuleGetGlobal((CUdeviceptr *)entry->host, NULL, binary->module, entry->name);
    }
    return binary->failure;
}

static struct registered *find_entry(const void *host)
{
    struct registered **found =
        tfind(&(struct registered){.host = host}, &by_host, compare_entries);
    return found ? *found : NULL;
}

/* Something that nvcc registered is missing only if its object came without PTX. */
static CUresult explain(CUresult result, const struct registered *entry)
{
    if (result != CUDA_ERROR_NOT_FOUND)
        return result;
    softgpu_private_refuse("the program has no PTX for %s, and softgpu runs only PTX.\n  Build "
                           "every object with -arch=sm_90, and without -dlto.",
                           entry->name);
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
}

static int function_of(struct registered *entry, CUfunction *function)
{
    CUresult result = load(entry->binary);
    if (!result && !entry->function && !entry->failure)
        entry->failure = explain(
            cuModuleGetFunction(&entry->function, entry->binary->module, entry->name), entry);
    *function = entry->function;
    return (int)(result ? result : entry->failure);
}

cudaError_t find_function(const void *host, CUfunction *function)
{
    TRY(enter_runtime());
    TRY(host ? cudaSuccess : cudaErrorInvalidDeviceFunction);
    pthread_mutex_lock(&lock);
    struct registered *entry = find_entry(host);
    int result =
        entry ? function_of(entry, function) : (int)cuFuncLoad(*function = (CUfunction)host);
    pthread_mutex_unlock(&lock);
    return remember(result);
}

struct search {
    CUfunction function;
    const void *host;
};

static void visit_entry(const void *node, VISIT visit, void *context)
{
    const struct registered *entry = *(struct registered *const *)node;
    struct search *search = context;
    (void)visit;
    if (entry->function == search->function &&
        entry->binary->generation == softgpu_private_generation())
        search->host = entry->host;
}

const void *host_of(CUfunction function)
{
    struct search search = {function, function};
    pthread_mutex_lock(&lock);
    twalk_r(by_host, visit_entry, &search);
    pthread_mutex_unlock(&lock);
    return search.host;
}

/* The program names a managed variable by its own address. */
static cudaError_t find_managed_variable(const void *host, CUdeviceptr *address, size_t *size)
{
    unsigned is_managed = 0;
    cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address_of(host));
    bool found = is_managed &&
                 cuMemGetAddressRange(address, size, address_of(host)) == CUDA_SUCCESS &&
                 *address == address_of(host);
    return remember(found ? cudaSuccess : cudaErrorInvalidSymbol);
}

cudaError_t find_variable(const void *host, CUdeviceptr *address, size_t *size)
{
    TRY(enter_runtime());
    pthread_mutex_lock(&lock);
    const struct registered *entry = find_entry(host);
    CUresult result = entry ? load(entry->binary) : CUDA_SUCCESS;
    if (entry && !result)
        result = cuModuleGetGlobal(address, size, entry->binary->module, entry->name);
    pthread_mutex_unlock(&lock);
    return !entry ? find_managed_variable(host, address, size)
                  : remember(result == CUDA_ERROR_NOT_FOUND ? cudaErrorInvalidSymbol : (int)result);
}

// NOLINTBEGIN(bugprone-reserved-identifier): these names are nvcc's

EXPORT void **__cudaRegisterFatBinary(void *wrapper)
{
    struct binary *binary = calloc(1, sizeof *binary);
    if (binary)
        binary->wrapper = wrapper;
    return (void **)binary;
}

EXPORT void __cudaRegisterFatBinaryEnd(void **handle)
{
    (void)handle;
}

/* More arguments follow in these three, and say nothing that the PTX does not. */
EXPORT void __cudaRegisterFunction(void **handle, const char *host, const char *device,
                                   const char *name)
{
    (void)device;
    add_entry(handle, host, name, false);
}

EXPORT void __cudaRegisterVar(void **handle, const char *host, const char *device, const char *name)
{
    (void)device;
    add_entry(handle, host, name, false);
}

EXPORT void __cudaRegisterManagedVar(void **handle, void **host, const char *device,
                                     const char *name)
{
    (void)device;
    add_entry(handle, host, name, true);
}

/* Called before the host first touches a managed variable. */
EXPORT char __cudaInitModule(void **handle)
{
    if (!handle || enter_runtime())
        return 0;
    pthread_mutex_lock(&lock);
    CUresult result = load((struct binary *)handle);
    pthread_mutex_unlock(&lock);
    return (char)(result == CUDA_SUCCESS);
}

/* At exit or dlclose. A program may end while its kernels run, so this never waits for them. */
EXPORT void __cudaUnregisterFatBinary(void **handle)
{
    struct binary *binary = (struct binary *)handle;
    if (!binary)
        return;
    pthread_mutex_lock(&lock);
    while (binary->entries) {
        struct registered *entry = binary->entries;
        binary->entries = entry->next;
        if (find_entry(entry->host) == entry)
            tdelete(entry, &by_host, compare_entries);
        free(entry);
    }
    pthread_mutex_unlock(&lock);
    if (binary->generation == softgpu_private_generation() && !binary->failure &&
        softgpu_private_is_idle())
        cuModuleUnload(binary->module);
    free(binary);
}

// NOLINTEND(bugprone-reserved-identifier)
