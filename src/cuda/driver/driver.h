/* The driver API's state: one device, shared by every context and by the runtime API. */
#pragma once

#include "cuda/private.h"
#include "gpu/device.h"

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

/* Returns from the calling function unless a call succeeds. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        CUresult failure = (call);                                                                 \
        if (failure != CUDA_SUCCESS)                                                               \
            return failure;                                                                        \
    } while (0)
#define REQUIRE(condition) TRY((condition) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

/* The head of every object that a handle points to. Objects are recycled and never freed, so a
 * stale handle can be recognised. */
struct handle {
    const struct pool *pool; /* NULL once it is destroyed */
    struct handle *next_spare, *next_made;
};

struct pool {
    size_t size;
    struct handle *spare, *made;
};

/* Zeroed beyond its head; NULL if memory is short. */
void *handle_create(struct pool *pool);
void handle_destroy(struct pool *pool, void *object);

static inline CUresult handle_check(const struct pool *pool, const void *object)
{
    return (uintptr_t)object >= 4096 && ((const struct handle *)object)->pool == pool
               ? CUDA_SUCCESS
               : CUDA_ERROR_INVALID_HANDLE;
}

extern struct device the_device;

/* What most calls start with: the driver is initialised; and a context is current and not ruined.
 */
CUresult check_initialised(void);
CUresult check_device(CUdevice device);
CUresult check_context(void);

CUresult result_of(enum error_kind kind);

/* Tells the user, and returns the error's code. */
CUresult refuse(const struct error *err);
CUresult refuse_feature(const char *what);

/* What a call that waited for the device ends with: passes on kernels' output, and any fault. */
CUresult after_waiting(void);

CUresult find_stream(CUstream handle, struct stream **stream);
CUresult submit(struct stream *stream, const struct work *work, struct mark *end);
CUresult wait_for_stream(struct stream *stream);

/* For a reset. */
void unload_all_modules(void);
void reset_limits(void);

struct CUfunc_st {
    struct handle handle;
    struct kernel *kernel;
    CUmodule module;
};

CUresult check_function(CUfunction function);

static inline void *pointer_of(CUdeviceptr address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}
