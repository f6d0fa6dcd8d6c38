/* Stream capture: work that is given to a stream becomes a graph. */
#include "cuda/driver/graph.h"

#include <stdlib.h>

struct member {
    CUstream stream;
    struct member *next;
};

struct capture {
    uint64_t id;
    CUgraph graph;
    CUstream origin;
    struct member *members;
    struct nodes left; /* the last work of streams that have been destroyed */
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool ruined, owns_graph;
    struct capture *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct capture *_Atomic captures;
static _Thread_local CUstreamCaptureMode thread_mode;

#define LOCKED(expression)                                                                         \
    __extension__({                                                                                \
        pthread_mutex_lock(&lock);                                                                 \
        CUresult locked_result = (expression);                                                     \
        pthread_mutex_unlock(&lock);                                                               \
        locked_result;                                                                             \
    })

static CUresult ruin(struct capture *capture, CUresult reason)
{
    if (!capture)
        return CUDA_SUCCESS;
    bool already = capture->ruined;
    capture->ruined = true;
    return already && reason == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
               ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
               : reason;
}

static CUresult ruin_if(bool (*forbids)(const struct capture *), CUresult reason)
{
    CUresult result = CUDA_SUCCESS;
    for (struct capture *capture = captures; capture; capture = capture->next) {
        if (!forbids || forbids(capture)) {
            capture->ruined = true;
            result = reason;
        }
    }
    return result;
}

static bool has_blocking_stream(const struct capture *capture)
{
    for (const struct member *member = capture->members; member; member = member->next)
        if (member->stream->flags != CU_STREAM_NON_BLOCKING)
            return true;
    return false;
}

static bool forbids_unsafe_calls(const struct capture *capture)
{
    if (capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
        thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    return pthread_equal(capture->thread, pthread_self()) ||
           (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
            thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

static struct capture *capture_of(CUevent event)
{
    struct capture *capture = captures;
    while (capture && capture->id != event->capture)
        capture = capture->next;
    return capture;
}

CUresult check_not_captured(CUstream stream)
{
    return stream->capture ? LOCKED(ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED))
                           : CUDA_SUCCESS;
}

CUresult check_event_not_captured(CUevent event)
{
    if (!event->capture)
        return CUDA_SUCCESS;
    TRY(LOCKED(ruin(capture_of(event), CUDA_ERROR_CAPTURED_EVENT)));
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult check_legacy_stream_free(void)
{
    return captures ? LOCKED(ruin_if(has_blocking_stream, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT))
                    : CUDA_SUCCESS;
}

CUresult check_no_capture(void)
{
    return captures ? LOCKED(ruin_if(NULL, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)) : CUDA_SUCCESS;
}

CUresult check_safe_in_capture(void)
{
    return captures ? LOCKED(ruin_if(forbids_unsafe_calls, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED))
                    : CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}

static CUresult extend(struct nodes *frontier, const CUgraphNode *nodes, size_t count)
{
    REQUIRE(nodes || !count);
    for (size_t i = 0; i < count; i++)
        if (!nodes_has(frontier, nodes[i]))
            TRY(nodes_add(frontier, nodes[i]));
    return CUDA_SUCCESS;
}

static CUresult join(struct capture *capture, CUstream stream)
{
    struct member *member = malloc(sizeof *member);
    TRY(ALLOCATED(member));
    *member = (struct member){stream, capture->members};
    capture->members = member;
    stream->capture = capture;
    stream->frontier.count = 0;
    return CUDA_SUCCESS;
}

static CUresult check_active(CUstream stream)
{
    return !stream->capture          ? CUDA_ERROR_ILLEGAL_STATE
           : stream->capture->ruined ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                     : CUDA_SUCCESS;
}

static CUresult add_node(CUstream stream, CUgraphNodeParams *parameters,
                         const struct launch *launch)
{
    CUgraphNode node;
    TRY(check_active(stream));
    TRY(graph_add(&node, stream->capture->graph, stream->frontier.items, stream->frontier.count,
                  parameters, launch));
    stream->frontier.count = 0;
    return nodes_add(&stream->frontier, node);
}

CUresult capture_node(CUstream stream, CUgraphNodeParams *parameters, const struct launch *launch)
{
    return LOCKED(add_node(stream, parameters, launch));
}

static CUresult record(CUstream stream, CUevent event)
{
    TRY(check_active(stream));
    event->capture = stream->capture->id;
    event->frontier.count = 0;
    return extend(&event->frontier, stream->frontier.items, stream->frontier.count);
}

CUresult capture_record(CUstream stream, CUevent event)
{
    return LOCKED(record(stream, event));
}

static CUresult wait_for(CUstream stream, CUevent event)
{
    struct capture *capture = capture_of(event);
    if (!event->capture)
        return event->mark.stream ? ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION)
                                  : CUDA_SUCCESS;
    REQUIRE(capture);
    if (stream->capture && stream->capture != capture) {
        ruin(capture, CUDA_SUCCESS);
        return ruin(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
    }
    if (stream->stream == &the_device.legacy)
        return ruin(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    if (!stream->capture)
        TRY(join(capture, stream));
    TRY(check_active(stream));
    return extend(&stream->frontier, event->frontier.items, event->frontier.count);
}

CUresult capture_wait(CUstream stream, CUevent event)
{
    return LOCKED(wait_for(stream, event));
}

static CUresult begin(CUstream stream, CUgraph graph, CUstreamCaptureMode mode, bool owns_graph)
{
    static uint64_t last_id;
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
    if (stream->capture || stream->stream == &the_device.legacy)
        return stream->capture ? CUDA_ERROR_ILLEGAL_STATE : CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    struct capture *capture = malloc(sizeof *capture);
    TRY(ALLOCATED(capture));
    *capture = (struct capture){.id = ++last_id,
                                .graph = graph,
                                .origin = stream,
                                .mode = mode,
                                .thread = pthread_self(),
                                .owns_graph = owns_graph,
                                .next = captures};
    CUresult result = join(capture, stream);
    if (result)
        free(capture);
    else
        captures = capture;
    return result;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    CUgraph graph;
    TRY(resolve_stream(&stream));
    TRY(cuGraphCreate(&graph, 0));
    CUresult result = LOCKED(begin(stream, graph, mode, true));
    if (result)
        graph_destroy(graph);
    return result;
}

CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode *before,
                                     const CUgraphEdgeData *data, size_t count,
                                     CUstreamCaptureMode mode)
{
    TRY(resolve_stream(&stream));
    TRY(check_graph(graph));
    TRY(LOCKED(begin(stream, graph, mode, false)));
    return cuStreamUpdateCaptureDependencies(stream, (CUgraphNode *)before, data, count, 0);
}

static bool has_loose_end(const struct capture *capture, const struct nodes *frontier)
{
    for (size_t i = 0; i < frontier->count; i++)
        if (!check_node(frontier->items[i]) && !frontier->items[i]->after.count &&
            !nodes_has(&capture->origin->frontier, frontier->items[i]))
            return true;
    return false;
}

/* Another stream's last work must lead to the origin's. */
static bool is_joined(const struct capture *capture)
{
    for (const struct member *member = capture->members; member; member = member->next)
        if (has_loose_end(capture, &member->stream->frontier))
            return false;
    return !has_loose_end(capture, &capture->left);
}

static void dissolve(struct capture *capture)
{
    for (struct member *member; (member = capture->members); free(member)) {
        capture->members = member->next;
        member->stream->capture = NULL;
    }
    if (captures == capture)
        captures = capture->next;
    for (struct capture *other = captures; other; other = other->next)
        other->next = other->next == capture ? capture->next : other->next;
    free(capture->left.items);
    free(capture);
}

void capture_forget(CUstream stream)
{
    pthread_mutex_lock(&lock);
    struct capture *capture = stream->capture;
    if (capture && capture->origin == stream) {
        if (capture->owns_graph)
            graph_destroy(capture->graph);
        dissolve(capture);
    } else if (capture) {
        capture->ruined |=
            extend(&capture->left, stream->frontier.items, stream->frontier.count) != CUDA_SUCCESS;
        struct member **link = &capture->members;
        while ((*link)->stream != stream)
            link = &(*link)->next;
        struct member *member = *link;
        *link = member->next;
        free(member);
        stream->capture = NULL;
    }
    pthread_mutex_unlock(&lock);
}

static CUresult end(CUstream stream, CUgraph *graph)
{
    struct capture *capture = stream->capture;
    if (!capture)
        return CUDA_ERROR_ILLEGAL_STATE;
    if (stream != capture->origin)
        return ruin(capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    if (capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
        !pthread_equal(capture->thread, pthread_self()))
        return ruin(capture, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    CUresult result = capture->ruined      ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                      : is_joined(capture) ? CUDA_SUCCESS
                                           : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
    if (graph)
        *graph = result ? NULL : capture->graph;
    if (capture->owns_graph && (result || !graph))
        graph_destroy(capture->graph);
    dissolve(capture);
    return result;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    TRY(resolve_stream(&stream));
    return LOCKED(end(stream, graph));
}

static CUresult update(CUstream stream, const CUgraphNode *nodes, size_t count, unsigned flags)
{
    TRY(check_active(stream));
    REQUIRE(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES && (nodes || !count));
    for (size_t i = 0; i < count; i++) {
        TRY(check_node(nodes[i]));
        REQUIRE(nodes[i]->graph == stream->capture->graph);
    }
    stream->frontier.count = flags ? 0 : stream->frontier.count;
    return extend(&stream->frontier, nodes, count);
}

CUresult cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode *nodes,
                                           const CUgraphEdgeData *data, size_t count,
                                           unsigned flags)
{
    (void)data;
    TRY(resolve_stream(&stream));
    return LOCKED(update(stream, nodes, count, flags));
}

CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                CUgraph *graph, const CUgraphNode **frontier,
                                const CUgraphEdgeData **data, size_t *count)
{
    TRY(resolve_stream(&stream));
    REQUIRE(status);
    pthread_mutex_lock(&lock);
    const struct capture *capture = stream->capture;
    *status = !capture          ? CU_STREAM_CAPTURE_STATUS_NONE
              : capture->ruined ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id && capture)
        *id = capture->id;
    if (graph)
        *graph = capture ? capture->graph : NULL;
    if (frontier)
        *frontier = capture ? stream->frontier.items : NULL;
    if (data)
        *data = NULL;
    if (count)
        *count = capture ? stream->frontier.count : 0;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    return cuStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL, NULL);
}
