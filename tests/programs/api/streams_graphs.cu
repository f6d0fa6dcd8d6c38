// nvcc: -arch=sm_90
// Streams, events, host callbacks, memory pools, stream capture, explicit graphs and graph updates.
#include "../common.h"
#include <atomic>
#include <chrono>
#include <thread>
#define CODE(label, call)                                                                          \
    do {                                                                                           \
        printf("%s: %s\n", label, cudaGetErrorName(call));                                         \
        cudaGetLastError();                                                                        \
    } while (0)
const int N = 1024;

__global__ void affine(u32 *x, u32 mul, u32 add)
{
    int i = blockIdx.x * 256 + threadIdx.x;
    x[i] = x[i] * mul + add + i;
}
__global__ void combine(u32 *x, const u32 *y)
{
    int i = blockIdx.x * 256 + threadIdx.x;
    x[i] ^= y[N - 1 - i];
}
static void CUDART_CB add_one(void *p)
{
    for (int i = 0; i < N; i++)
        ((u32 *)p)[i]++;
}
static std::atomic<bool> open_gate;
static void CUDART_CB gate(void *)
{
    for (int i = 0; i < 3000 && !open_gate; i++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

int main()
{
    Rng r(505);
    Dev<u32> a(r.bits<u32>(N)), b(r.bits<u32>(N));
    cudaStream_t s1, s2, blocking;
    cudaEvent_t start, stop, fork, join;
    int low, high, priority;
    unsigned flags;
    u32 *host;
    CHECK(cudaMallocHost(&host, N * 4));
    CHECK(cudaDeviceGetStreamPriorityRange(&low, &high));
    CHECK(cudaStreamCreateWithFlags(&s1, cudaStreamNonBlocking));
    CHECK(cudaStreamCreateWithPriority(&s2, cudaStreamNonBlocking, -100));
    CHECK(cudaStreamCreate(&blocking));
    CHECK(cudaStreamGetPriority(s2, &priority));
    CHECK(cudaStreamGetFlags(s2, &flags));
    printf("stream priorities: range %d..%d clamped %d flags %u\n", low, high, priority, flags);
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(cudaEventCreateWithFlags(&fork, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&join, cudaEventDisableTiming));

    float ms;
    CODE("query of an unrecorded event", cudaEventQuery(start));
    CODE("elapsed time of unrecorded events", cudaEventElapsedTime(&ms, start, stop));
    CHECK(cudaEventRecord(start, s1));
    affine<<<4, 256, 0, s1>>>(a, 3, 1);
    affine<<<4, 256, 0, s2>>>(b, 5, 2);
    CHECK(cudaEventRecord(join, s2));
    CHECK(cudaStreamWaitEvent(s1, join));
    combine<<<4, 256, 0, s1>>>(a, b);
    CHECK(cudaEventRecord(stop, s1));
    CHECK(cudaEventSynchronize(stop));
    CHECK(cudaEventElapsedTime(&ms, start, stop));
    printf("elapsed time is not negative: %d\n", ms >= 0);
    CODE("elapsed time without timing", cudaEventElapsedTime(&ms, start, join));
    show("event orders two streams", a);
    affine<<<4, 256, 0, blocking>>>(a, 7, 3);
    affine<<<4, 256>>>(a, 9, 4);
    affine<<<4, 256, 0, blocking>>>(a, 11, 5);
    show("default stream orders blocking streams", a);

    CHECK(cudaMemcpyAsync(host, a, N * 4, cudaMemcpyDeviceToHost, s1));
    CHECK(cudaLaunchHostFunc(s1, add_one, host));
    CHECK(cudaStreamAddCallback(
        s1, [](cudaStream_t, cudaError_t e, void *p) { ((u32 *)p)[0] = 50 + e; }, host, 0));
    CHECK(cudaMemcpyAsync(b, host, N * 4, cudaMemcpyHostToDevice, s1));
    show("host functions run in stream order", b);
    CHECK(cudaLaunchHostFunc(s1, gate, nullptr));
    CHECK(cudaEventRecord(stop, s1));
    CODE("query of a busy stream", cudaStreamQuery(s1));
    CODE("query of a pending event", cudaEventQuery(stop));
    open_gate = true;
    CHECK(cudaStreamSynchronize(s1));
    CODE("query of an idle stream", cudaStreamQuery(s1));

    cudaMemPool_t pool;
    cudaMemPoolProps props = {};
    props.allocType = cudaMemAllocationTypePinned;
    props.location = {cudaMemLocationTypeDevice, 0};
    CHECK(cudaMemPoolCreate(&pool, &props));
    u32 *t1, *t2;
    u64 used, peak;
    CHECK(cudaMallocAsync(&t1, N * 4, s1));
    CHECK(cudaMallocFromPoolAsync(&t2, N * 4, pool, s1));
    CHECK(cudaMemsetAsync(t1, 3, N * 4, s1));
    CHECK(cudaMemcpyAsync(t2, a, N * 4, cudaMemcpyDeviceToDevice, s1));
    combine<<<4, 256, 0, s1>>>(t2, t1);
    combine<<<4, 256, 0, s1>>>(b, t2);
    CHECK(cudaFreeAsync(t1, s1));
    CHECK(cudaFreeAsync(t2, s1));
    show("stream-ordered allocations", b);
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &peak));
    printf("pool use: now %llu peak %llu\n", used, peak);
    CHECK(cudaMemPoolTrimTo(pool, 0));
    CHECK(cudaMemPoolDestroy(pool));

    cudaGraph_t graph;
    cudaGraphExec_t exec;
    auto capture = [&](u32 mul) {
        CHECK(cudaStreamBeginCapture(s1, cudaStreamCaptureModeGlobal));
        CHECK(cudaEventRecord(fork, s1));
        CHECK(cudaStreamWaitEvent(s2, fork));
        affine<<<4, 256, 0, s1>>>(a, mul, 1);
        affine<<<4, 256, 0, s2>>>(b, 13, mul);
        CHECK(cudaEventRecord(join, s2));
        CHECK(cudaStreamWaitEvent(s1, join));
        combine<<<4, 256, 0, s1>>>(a, b);
        CHECK(cudaMemcpyAsync(host, a, N * 4, cudaMemcpyDeviceToHost, s1));
        CHECK(cudaLaunchHostFunc(s1, add_one, host));
        cudaStreamCaptureStatus status;
        CHECK(cudaStreamIsCapturing(s2, &status));
        CHECK(cudaStreamEndCapture(s1, &graph));
        size_t nodes, roots, edges;
        CHECK(cudaGraphGetNodes(graph, nullptr, &nodes));
        CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
        CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
        printf("capture %u: status %d nodes %zu roots %zu edges %zu\n", mul, status, nodes, roots,
               edges);
    };
    capture(17);
    show("capture runs nothing", a);
    CHECK(cudaGraphInstantiate(&exec, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(exec, s2));
    SYNC();
    show("three replays", host, N);
    capture(19);
    cudaGraphExecUpdateResultInfo info;
    CODE("cudaGraphExecUpdate", cudaGraphExecUpdate(exec, graph, &info));
    CHECK(cudaGraphLaunch(exec, s1));
    SYNC();
    show("replay after update", host, N);

    cudaGraph_t built;
    cudaGraphNode_t set, kernel, child, copy;
    CHECK(cudaGraphCreate(&built, 0));
    cudaMemsetParams fill = {b.p, 0, 0xabcd, 2, N, 1};
    u32 mul = 21, add = 6;
    void *args[] = {&b.p, &mul, &add};
    cudaKernelNodeParams launch = {(void *)affine, dim3(4), dim3(256), 0, args, nullptr};
    CHECK(cudaGraphAddMemsetNode(&set, built, nullptr, 0, &fill));
    CHECK(cudaGraphAddKernelNode(&kernel, built, &set, 1, &launch));
    CHECK(cudaGraphAddChildGraphNode(&child, built, &kernel, 1, graph));
    CHECK(cudaGraphAddMemcpyNode1D(&copy, built, &child, 1, b.p, a.p + 10, 400,
                                   cudaMemcpyDeviceToDevice));
    mul = 23; // the node keeps the value it was given
    CHECK(cudaGraphExecDestroy(exec));
    CHECK(cudaGraphInstantiate(&exec, built, 0));
    CHECK(cudaGraphLaunch(exec, s1));
    show("explicit graph with a child", b);
    CHECK(cudaGraphExecKernelNodeSetParams(exec, kernel, &launch));
    CHECK(cudaGraphLaunch(exec, s1));
    show("kernel node with new parameters", b);

    CHECK(cudaStreamBeginCapture(s1, cudaStreamCaptureModeGlobal));
    CODE("synchronise during capture", cudaStreamSynchronize(s1));
    CODE("end of an invalidated capture", cudaStreamEndCapture(s1, &graph));
    CODE("capture of the legacy stream",
         cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
    CHECK(cudaStreamDestroy(s1));
    CHECK(cudaEventDestroy(start));
    CHECK(cudaFreeHost(host));
    return 0;
}
