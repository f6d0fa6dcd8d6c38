// nvcc: -arch=sm_90
// Graphs, capture and pools: editing, memory nodes, user objects, and what each mistake returns.
#include "../cases.h"
#include <thread>

#define CODE(label, ...)                                                                           \
    (printf("%s: %s\n", label, cudaGetErrorName(__VA_ARGS__)), cudaGetLastError())
const int N = 256;
__device__ u32 symbol[N];

__global__ void affine(u32 *x, u32 factor)
{
    x[threadIdx.x] = x[threadIdx.x] * factor + threadIdx.x;
}

static void capture_mistakes(u32 *x)
{
    cudaStream_t s, other, blocking;
    cudaEvent_t inside, outside;
    cudaGraph_t graph;
    void *p;
    CHECK(cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CHECK(cudaStreamCreate(&blocking));
    CHECK(cudaEventCreate(&inside));
    CHECK(cudaEventCreate(&outside));
    CHECK(cudaEventRecord(outside, other));
#define WHILE_CAPTURING(label, stream, mode, ...)                                                  \
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureMode##mode));                            \
    affine<<<1, N, 0, stream>>>(x, 3);                                                             \
    CHECK(cudaEventRecord(inside, stream));                                                        \
    CODE(label, (__VA_ARGS__));                                                                    \
    CODE("  then the end", cudaStreamEndCapture(stream, &graph))
    WHILE_CAPTURING("malloc", s, Global, cudaMalloc(&p, 4));
    WHILE_CAPTURING("malloc, relaxed", s, Relaxed, cudaMalloc(&p, 4));
    WHILE_CAPTURING("device synchronize", s, Relaxed, cudaDeviceSynchronize());
    WHILE_CAPTURING("query", s, Global, cudaStreamQuery(s));
    WHILE_CAPTURING("event query", s, Global, cudaEventQuery(inside));
    WHILE_CAPTURING("outside event", s, Global, cudaStreamWaitEvent(s, outside));
    WHILE_CAPTURING("second begin", s, Global,
                    cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
    WHILE_CAPTURING("legacy stream", s, Global, cudaMemsetAsync(x, 0, 4, 0));
    WHILE_CAPTURING("legacy stream, blocking", blocking, Global, cudaMemsetAsync(x, 0, 4, 0));
    WHILE_CAPTURING("unjoined", s, Global, cudaStreamWaitEvent(other, inside),
                    cudaMemsetAsync(x, 0, 4, other));
    WHILE_CAPTURING("forked and idle", s, Global, cudaStreamWaitEvent(other, inside));
    WHILE_CAPTURING("work after a mistake", s, Global, cudaStreamQuery(s),
                    cudaMemsetAsync(x, 0, 4, s));
    WHILE_CAPTURING("destroy a joined stream", s, Global, cudaStreamWaitEvent(other, inside),
                    cudaMemsetAsync(x, 0, 4, other), cudaEventRecord(inside, other),
                    cudaStreamWaitEvent(s, inside), cudaStreamDestroy(other));
    CHECK(cudaStreamCreate(&other));
    WHILE_CAPTURING("destroy an unjoined stream", s, Global, cudaStreamWaitEvent(other, inside),
                    cudaMemsetAsync(x, 0, 4, other), cudaStreamDestroy(other));
    CHECK(cudaStreamCreate(&other));
    CHECK(cudaStreamBeginCapture(other, cudaStreamCaptureModeGlobal));
    CODE("destroy the first stream", cudaStreamDestroy(other));
    CODE("  then synchronize", cudaDeviceSynchronize());
    CODE("end without a begin", cudaStreamEndCapture(s, &graph));
    CODE("event of a finished capture", cudaStreamWaitEvent(s, inside));
    CODE("its query", cudaEventQuery(inside));
}

static void editing(const Dev<u32> &x)
{
    cudaGraph_t graph, clone;
    cudaGraphExec_t exec;
    cudaGraphNode_t first, second, up, down, twin;
    cudaGraphExecUpdateResultInfo info;
    std::vector<u32> pageable(N);
    u32 factor = 5;
    size_t count = 0;
    void *arguments[] = {(void *)&x.p, &factor};
    cudaKernelNodeParams launch = {(void *)affine, 1, N, 0, arguments}, back;
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphAddKernelNode(&second, graph, nullptr, 0, &launch));
    factor = 7;
    CHECK(cudaGraphAddKernelNode(&first, graph, nullptr, 0, &launch));
    CHECK(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    CODE("the same edge again", cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
    CHECK(cudaGraphAddMemcpyNodeToSymbol(&up, graph, &second, 1, symbol, x.p, 400, 8,
                                         cudaMemcpyDeviceToDevice));
    CHECK(cudaGraphAddMemcpyNodeFromSymbol(&down, graph, &up, 1, pageable.data(), symbol, 4 * N, 0,
                                           cudaMemcpyDeviceToHost));
    CHECK(cudaGraphKernelNodeGetParams(second, &back));
    printf("parameters: %d %u %u\n", back.func == affine, back.blockDim.x,
           *(u32 *)back.kernelParams[1]);
    CODE("parameters of another type", cudaGraphKernelNodeGetParams(up, &back));
    CODE("a cycle", cudaGraphAddDependencies(graph, &down, &first, nullptr, 1));
    CODE("instantiating it", cudaGraphInstantiate(&exec, graph));
    CHECK(cudaGraphRemoveDependencies(graph, &down, &first, nullptr, 1));
    CHECK(cudaGraphInstantiate(&exec, graph));
    for (int enabled : {1, 0}) {
        CHECK(cudaGraphNodeSetEnabled(exec, first, enabled));
        CHECK(cudaGraphLaunch(exec, 0));
        SYNC();
        show("launch", pageable);
    }
    CHECK(cudaGraphClone(&clone, graph));
    CHECK(cudaGraphNodeFindInClone(&twin, up, clone));
    CODE("a node of another graph", cudaGraphNodeSetEnabled(exec, twin, 0));
    CHECK(cudaGraphDestroyNode(twin));
    CHECK(cudaGraphGetRootNodes(clone, nullptr, &count));
    CODE("update with fewer nodes", cudaGraphExecUpdate(exec, clone, &info));
    printf("roots %zu, result %d\n", count, info.result);
    launch.blockDim = 2000;
    CODE("a block that is too large", cudaGraphKernelNodeSetParams(first, &launch));
}

static void memory_nodes(const Dev<u32> &x)
{
    cudaStream_t s;
    cudaGraph_t graph;
    cudaGraphExec_t exec;
    u32 *p;
    CHECK(cudaStreamCreate(&s));
    for (int kind = 0; kind < 3; kind++) {
        CHECK(cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
        CHECK(cudaMallocAsync(&p, 4 * N, s));
        CHECK(cudaMemcpyAsync(p, x, 4 * N, cudaMemcpyDefault, s));
        affine<<<1, N, 0, s>>>(p, 9);
        CHECK(cudaMemcpyAsync(x, p, 4 * N, cudaMemcpyDefault, s));
        if (!kind)
            CHECK(cudaFreeAsync(p, s));
        CHECK(cudaStreamEndCapture(s, &graph));
        CHECK(cudaGraphInstantiate(&exec, graph,
                                   kind == 2 ? cudaGraphInstantiateFlagAutoFreeOnLaunch : 0));
        CHECK(cudaGraphLaunch(exec, s));
        CODE("second launch", cudaGraphLaunch(exec, s));
        CHECK(cudaGraphExecDestroy(exec));
        CHECK(cudaGraphDestroy(graph));
        show("through the graph's memory", x);
        CODE("freeing it", cudaFree(p));
    }
}

static void user_object(u32 *)
{
    static volatile int destroyed;
    cudaUserObject_t object;
    cudaGraph_t graph, clone;
    CHECK(cudaUserObjectCreate(
        &object, &graph, [](void *) { destroyed = 1; }, 1, cudaUserObjectNoDestructorSync));
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
    CHECK(cudaGraphClone(&clone, graph));
    for (cudaGraph_t each : {graph, clone}) {
        CHECK(cudaGraphDestroy(each));
        usleep(200000);
        printf("destroyed: %d\n", destroyed);
    }
}

static void threads(const Dev<u32> &)
{
    Dev<u32> all(8 * N);
    std::vector<std::thread> workers;
    for (int t = 0; t < 8; t++) {
        workers.emplace_back([&, t] {
            for (int round = 0; round < 40; round++) {
                u32 *own;
                CHECK(cudaMallocAsync(&own, 4 * N, cudaStreamPerThread));
                CHECK(cudaMemcpyAsync(own, all + t * N, 4 * N, cudaMemcpyDefault,
                                      cudaStreamPerThread));
                affine<<<1, N, 0, cudaStreamPerThread>>>(own, 3 + 2 * t);
                CHECK(cudaMemcpyAsync(all + t * N, own, 4 * N, cudaMemcpyDefault,
                                      cudaStreamPerThread));
                CHECK(cudaFreeAsync(own, cudaStreamPerThread));
            }
            CHECK(cudaStreamSynchronize(cudaStreamPerThread));
        });
    }
    for (std::thread &worker : workers)
        worker.join();
    show("eight host threads", all);
}

int main()
{
    run_cases(5, [](int number) {
        Dev<u32> x(Rng(number).bits<u32>(N));
        number == 0   ? capture_mistakes(x)
        : number == 1 ? editing(x)
        : number == 2 ? memory_nodes(x)
        : number == 3 ? user_object(x)
                      : threads(x);
    });
}
