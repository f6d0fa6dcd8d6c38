/* Streams, and the host's functions that run in them. */
#include "cuda/driver/driver.h"

enum { HIGHEST_PRIORITY = -5 };

struct CUstream_st {
    struct handle handle;
    struct stream *stream;
    unsigned flags;
    /* Remembered, and otherwise without effect. */
    int priority;
    CUaccessPolicyWindow window;
    unsigned long long id;
};

static struct pool streams = {.size = sizeof(struct CUstream_st)};
static struct CUstream_st legacy = {.handle.pool = &streams, .stream = &the_device.legacy, .id = 1};
static _Atomic unsigned long long last_id = 1;

static _Thread_local bool default_is_per_thread;
static pthread_key_t own_stream;

void softgpu_private_per_thread(bool per_thread)
{
    default_is_per_thread = per_thread;
}

bool softgpu_private_is_idle(void)
{
    return check_initialised() == CUDA_SUCCESS && device_is_idle(&the_device);
}

static void destroy(void *handle)
{
    stream_release(&the_device, ((CUstream)handle)->stream);
    handle_destroy(&streams, handle);
}

static void make_key(void)
{
    pthread_key_create(&own_stream, destroy);
}

static CUresult resolve(CUstream *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    TRY(check_context());
    if (*handle != CU_STREAM_PER_THREAD && (*handle || !default_is_per_thread)) {
        *handle = !*handle || *handle == CU_STREAM_LEGACY ? &legacy : *handle;
        return handle_check(&streams, *handle);
    }
    pthread_once(&once, make_key);
    if (!(*handle = pthread_getspecific(own_stream))) {
        TRY(cuStreamCreate(handle, CU_STREAM_DEFAULT));
        pthread_setspecific(own_stream, *handle);
    }
    return CUDA_SUCCESS;
}

CUresult find_stream(CUstream handle, struct stream **stream)
{
    TRY(resolve(&handle));
    *stream = handle->stream;
    return CUDA_SUCCESS;
}

CUresult submit(struct stream *stream, const struct work *work, struct mark *end)
{
    return stream_submit(&the_device, stream, work, end) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult wait_for_stream(struct stream *stream)
{
    struct mark end;
    if (!stream_mark(&the_device, stream, &end))
        return CUDA_ERROR_OUT_OF_MEMORY;
    mark_wait(&the_device, end);
    return after_waiting();
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    TRY(check_context());
    if (least)
        *least = 0;
    if (greatest)
        *greatest = HIGHEST_PRIORITY;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreateWithPriority(CUstream *handle, unsigned flags, int priority)
{
    TRY(check_context());
    REQUIRE(handle && flags <= CU_STREAM_NON_BLOCKING);
    CUstream made = handle_create(&streams);
    if (!made)
        return CUDA_ERROR_OUT_OF_MEMORY;
    if (!(made->stream = stream_create(&the_device, flags == CU_STREAM_NON_BLOCKING))) {
        handle_destroy(&streams, made);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    made->flags = flags;
    made->priority = CLAMP(priority, HIGHEST_PRIORITY, 0);
    made->id = atomic_fetch_add(&last_id, 1) + 1;
    *handle = made;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *handle, unsigned flags)
{
    return cuStreamCreateWithPriority(handle, flags, 0);
}

CUresult cuStreamDestroy(CUstream handle)
{
    TRY(check_context());
    TRY(handle_check(&streams, handle));
    destroy(handle);
    return CUDA_SUCCESS;
}

#define GETTER(name, type, value)                                                                  \
    CUresult name(CUstream handle, type *answer) /* NOLINT(bugprone-macro-parentheses) */          \
    {                                                                                              \
        TRY(resolve(&handle));                                                                     \
        REQUIRE(answer);                                                                           \
        *answer = (value);                                                                         \
        return CUDA_SUCCESS;                                                                       \
    }
GETTER(cuStreamGetFlags, unsigned, handle->flags)
GETTER(cuStreamGetPriority, int, handle->priority)
GETTER(cuStreamGetId, unsigned long long, handle->id)
GETTER(cuStreamGetDevice, CUdevice, 0)
GETTER(cuStreamIsCapturing, CUstreamCaptureStatus, CU_STREAM_CAPTURE_STATUS_NONE)

static CUresult find_attribute(CUstream handle, CUstreamAttrID attribute, const void *value,
                               CUaccessPolicyWindow **window)
{
    TRY(resolve(&handle));
    REQUIRE(value);
    *window = &handle->window;
    return attribute == CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW
               ? CUDA_SUCCESS
               : refuse_feature("a stream attribute other than the access policy window");
}

CUresult cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute, CUstreamAttrValue *value)
{
    CUaccessPolicyWindow *window;
    TRY(find_attribute(handle, attribute, value, &window));
    value->accessPolicyWindow = *window;
    return CUDA_SUCCESS;
}

CUresult cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute,
                              const CUstreamAttrValue *value)
{
    CUaccessPolicyWindow *window;
    TRY(find_attribute(handle, attribute, value, &window));
    *window = value->accessPolicyWindow;
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream handle)
{
    CUresult found = resolve(&handle);
    /* What a kernel printed before its fault still comes out. */
    return found == CUDA_SUCCESS                  ? wait_for_stream(handle->stream)
           : found == result_of(the_device.fault) ? after_waiting()
                                                  : found;
}

CUresult cuStreamQuery(CUstream handle)
{
    TRY(resolve(&handle));
    return stream_is_done(&the_device, handle->stream) ? after_waiting() : CUDA_ERROR_NOT_READY;
}

struct host_call {
    CUhostFn function;
    CUstreamCallback callback;
    CUstream stream;
    void *data;
};

static void make_call(void *context, enum error_kind fault)
{
    const struct host_call *call = context;
    after_waiting();
    if (call->callback)
        call->callback(call->stream, result_of(fault), call->data);
    else if (!fault)
        call->function(call->data);
}

static CUresult submit_call(struct host_call call)
{
    struct stream *stream;
    TRY(find_stream(call.stream, &stream));
    REQUIRE(call.function || call.callback);
    return submit(stream, &(struct work){WORK_CALL, make_call, &call, sizeof call, {0}}, NULL);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    return submit_call((struct host_call){function, NULL, stream, data});
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data, unsigned flags)
{
    REQUIRE(!flags);
    return submit_call((struct host_call){NULL, callback, stream, data});
}
