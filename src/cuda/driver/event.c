/* Events. Under a profile their times are predicted; else they are the host's, and say nothing
 * about a card. */
#include "base/host.h"
#include "cuda/driver/streams.h"
#include "profile/profiler.h"

#include <stdlib.h>

struct stamp {
    CUevent event;
    uint64_t recording;
};

static struct pool events = {.size = sizeof(struct CUevent_st)};
static pthread_mutex_t marks_lock = PTHREAD_MUTEX_INITIALIZER;

CUresult check_event(CUevent event)
{
    TRY(check_context());
    return handle_check(&events, event);
}

static CUresult mark_of(CUevent event, struct mark *mark)
{
    TRY(check_event(event));
    TRY(check_event_not_captured(event));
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
    TRY(check_event(event));
    free(event->frontier.items);
    handle_destroy(&events, event);
    return CUDA_SUCCESS;
}

/* Runs under the device's lock. */
static void stamp_time(void *context, enum error_kind fault)
{
    static uint64_t latest;
    const struct stamp *stamp = context;
    uint64_t now = the_profiler ? profiler_record_event(the_profiler) : host_nanoseconds();
    (void)fault;
    latest = MAX(now, latest + 1);
    if (stamp->event->recording == stamp->recording)
        stamp->event->time = latest;
}

CUresult queue_record(CUevent event, struct stream *stream)
{
    static _Atomic uint64_t recordings;
    TRY(check_event(event));
    event->capture = 0;
    struct stamp stamp = {event, atomic_fetch_add(&recordings, 1) + 1};
    event->recording = stamp.recording;
    struct mark mark;
    TRY(submit(stream, &(struct work){WORK_NOTE, stamp_time, &stamp, sizeof stamp, {0}}, &mark));
    pthread_mutex_lock(&marks_lock);
    event->mark = mark;
    pthread_mutex_unlock(&marks_lock);
    /* Other processes cannot see our streams, so for them a recorded event has always happened. */
    if (event->flags & CU_EVENT_INTERPROCESS)
        mark_wait(&the_device, mark);
    return CUDA_SUCCESS;
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    TRY(find_capturable(&stream));
    TRY(check_event(event));
    REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL);
    if (!stream->capture)
        return flags ? CUDA_ERROR_ILLEGAL_STATE : queue_record(event, stream->stream);
    return flags ? capture_node(stream,
                                &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
                                                     .eventRecord = {event}},
                                NULL)
                 : capture_record(stream, event);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    return cuEventRecordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT);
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

CUresult queue_wait(CUevent event, struct stream *stream)
{
    struct work wait = {.kind = WORK_NOTE};
    TRY(mark_of(event, &wait.after));
    return submit(stream, &wait, NULL);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    TRY(find_capturable(&stream));
    TRY(check_event(event));
    REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL);
    if (flags)
        return stream->capture
                   ? capture_node(stream,
                                  &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
                                                       .eventWait = {event}},
                                  NULL)
                   : CUDA_ERROR_ILLEGAL_STATE;
    return stream->capture || event->capture ? capture_wait(stream, event)
                                             : queue_wait(event, stream->stream);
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
    if (!the_profiler && !atomic_flag_test_and_set(&warned))
        notice("event times are this machine's, and say nothing about a real GPU; 'softgpu "
               "profile' predicts them");
    *milliseconds = (float)((double)(int64_t)(to - from) / 1e6);
    return CUDA_SUCCESS;
}
