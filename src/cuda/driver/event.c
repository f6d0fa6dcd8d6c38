/* Events. Their times are the host's, and say nothing about a card. */
#include "base/host.h"
#include "cuda/driver/driver.h"

struct CUevent_st {
    struct handle handle;
    unsigned flags;
    struct mark mark; /* of its latest recording */
    _Atomic uint64_t recording, time;
};

struct stamp {
    CUevent event;
    uint64_t recording;
};

static struct pool events = {.size = sizeof(struct CUevent_st)};
static pthread_mutex_t marks_lock = PTHREAD_MUTEX_INITIALIZER;

static CUresult mark_of(CUevent event, struct mark *mark)
{
    TRY(check_context());
    TRY(handle_check(&events, event));
    pthread_mutex_lock(&marks_lock);
    *mark = event->mark;
    pthread_mutex_unlock(&marks_lock);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    TRY(check_context());
    REQUIRE(event && flags < 2 * CU_EVENT_INTERPROCESS &&
            (!(flags & CU_EVENT_INTERPROCESS) || flags & CU_EVENT_DISABLE_TIMING));
    if (!(*event = handle_create(&events)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*event)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    TRY(check_context());
    TRY(handle_check(&events, event));
    handle_destroy(&events, event);
    return CUDA_SUCCESS;
}

/* Runs under the device's lock. */
static void stamp_time(void *context, enum error_kind fault)
{
    static uint64_t latest;
    const struct stamp *stamp = context;
    uint64_t now = host_nanoseconds();
    (void)fault;
    latest = MAX(now, latest + 1);
    if (stamp->event->recording == stamp->recording)
        stamp->event->time = latest;
}

CUresult cuEventRecord(CUevent event, CUstream handle)
{
    static _Atomic uint64_t recordings;
    struct stream *stream;
    TRY(find_stream(handle, &stream));
    TRY(handle_check(&events, event));
    struct stamp stamp = {event, atomic_fetch_add(&recordings, 1) + 1};
    event->recording = stamp.recording;
    struct mark mark;
    TRY(submit(stream, &(struct work){WORK_NOTE, stamp_time, &stamp, sizeof stamp, {0}}, &mark));
    pthread_mutex_lock(&marks_lock);
    event->mark = mark;
    pthread_mutex_unlock(&marks_lock);
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    REQUIRE(flags == CU_EVENT_RECORD_DEFAULT);
    return cuEventRecord(event, stream);
}

CUresult cuEventQuery(CUevent event)
{
    struct mark mark;
    TRY(mark_of(event, &mark));
    return mark_reached(&the_device, mark) ? after_waiting() : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    struct mark mark;
    TRY(mark_of(event, &mark));
    mark_wait(&the_device, mark);
    return after_waiting();
}

CUresult cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags)
{
    struct stream *stream;
    struct work wait = {.kind = WORK_NOTE};
    TRY(find_stream(handle, &stream));
    TRY(mark_of(event, &wait.after));
    REQUIRE(flags == CU_EVENT_WAIT_DEFAULT);
    return submit(stream, &wait, NULL);
}

static CUresult time_of(CUevent event, uint64_t *time)
{
    struct mark mark;
    TRY(mark_of(event, &mark));
    if (!mark.stream || event->flags & CU_EVENT_DISABLE_TIMING)
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(cuEventQuery(event));
    *time = event->time;
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    uint64_t from, to;
    REQUIRE(milliseconds);
    TRY(time_of(start, &from));
    TRY(time_of(end, &to));
    if (!atomic_flag_test_and_set(&warned))
        notice("event times are this machine's, and say nothing about a real GPU");
    *milliseconds = (float)((double)(int64_t)(to - from) / 1e6);
    return CUDA_SUCCESS;
}
