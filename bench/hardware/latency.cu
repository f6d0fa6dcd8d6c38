// nvcc: -O2 -std=c++17 -arch=sm_90
// Latencies of global memory by pointer chase, idle and under load, and the cost of fences.
#include "access.h"

constexpr int STEPS = 512;
using Pointer = unsigned long long;

// Step i of a chase visits slot `slots[i * WARP + lane]`, which holds the next step's address.
struct Chain {
    char *base;
    const unsigned *slots;

    __device__ Pointer *node(int step) const
    {
        return (Pointer *)(base + slots[step % STEPS * WARP + threadIdx.x]);
    }
};

__global__ void link_chain(Chain chain)
{
    *chain.node(blockIdx.x) = (Pointer)chain.node(blockIdx.x + 1);
}

// An atomic brings a line into its home half of L2, whichever SM issues it.
__global__ void bring_home(Chain chain)
{
    Pointer line = (Pointer)chain.node(blockIdx.x) / LINE * LINE;
    for (int at = 0; at < LINE; at += SECTOR)
        atomicOr((unsigned *)(line + at), 0);
}

#define HOP(Name, instruction)                                                                     \
    struct Name {                                                                                  \
        static __device__ Pointer from(Pointer p)                                                  \
        {                                                                                          \
            asm volatile(instruction : "+l"(p)::"memory");                                         \
            return p;                                                                              \
        }                                                                                          \
    }
HOP(Plain, "ld.global.u64 %0, [%0];");
HOP(PastL1, "ld.global.cg.u64 %0, [%0];");
HOP(Wide, "{.reg .u64 zero; ld.global.v2.u64 {%0, zero}, [%0]; or.b64 %0, %0, zero;}");
HOP(Atomic, "atom.global.or.b64 %0, [%0], 0;");

// A load issues when the one before it has returned, so the clock read that follows it
// measures the chain and adds nothing to it.
template <class Hop> __device__ void follow(Chain chain, int passes, unsigned *latencies)
{
    __shared__ unsigned times[STEPS + 1];
    Pointer p = Hop::from((Pointer)chain.node(0));
    for (int pass = 0; pass < passes; pass++) {
#pragma unroll 8
        for (int step = 0; step < STEPS; step++) {
            p = Hop::from(p);
            times[step] = clock();
        }
    }
    keep(p);
    for (int step = threadIdx.x; step < STEPS - 1; step += WARP)
        latencies[step] = times[step + 1] - times[step];
}

template <class Hop> __global__ void chase(Chain chain, int passes, int sm, unsigned *latencies)
{
    if (sm_id() == sm)
        follow<Hop>(chain, passes, latencies);
    else
        __nanosleep(20000);
}

// These latencies are too short to read the clock at each step. The one node points to itself.
constexpr int SHORT_STEPS = 16384;
template <bool SHARED> __global__ void chase_in_sm(Pointer *node)
{
    __shared__ unsigned word;
    unsigned offset = word = shared_address(&word);
    Pointer p = SHARED ? 0 : *node = (Pointer)node;
    Stopwatch watch;
#pragma unroll 64
    for (int step = 0; step < SHORT_STEPS; step++)
        if (SHARED)
            asm volatile("ld.shared.u32 %0, [%0];" : "+r"(offset)::"memory");
        else
            p = Plain::from(p);
    keep(p + offset);
    watch.stop();
}

// Block 0 chases while the others stream, each warp keeping 1 KB in flight.
constexpr int LOAD_ROUNDS = 2048;
__global__ void chase_under_load(Chain chain, char *stream, unsigned *latencies)
{
    if (blockIdx.x == 0) {
        __nanosleep(20000); // lets the queues fill
        if (threadIdx.x < WARP)
            follow<Plain>(chain, 1, latencies);
        return;
    }
    unsigned round = (gridDim.x - 1) * blockDim.x * 32, sum = 0;
    unsigned at = ((blockIdx.x - 1) * blockDim.x * 2 + threadIdx.x) * 16;
    Stopwatch watch;
#pragma unroll 1
    for (int i = 0; i < LOAD_ROUNDS; i++, at = (at + round) % GB) {
        uint4 first = LoadL2x16::at(stream + at, 0);
        sum ^= fold(LoadL2x16::at(stream + (at + blockDim.x * 16) % GB, 0)) ^ fold(first);
    }
    keep(sum);
    watch.stop();
}

template <class Fence> __global__ void fences(unsigned *data, bool store, Fence fence)
{
    Stopwatch watch;
#pragma unroll 1
    for (int step = 0; step < STEPS; step++) {
        if (store)
            data[step * 1056 + threadIdx.x] = step;
        fence();
    }
    watch.stop();
}

static char *buffer;
static unsigned *latencies;

// `offset(step, lane)` places the chain's nodes.
template <class Offset> static Chain make_chain(Offset offset)
{
    std::vector<unsigned> slots;
    for (int i = 0; i < STEPS * WARP; i++)
        slots.push_back(offset(i / WARP, i % WARP));
    Chain chain = {buffer, upload(slots)};
    CHECK(cudaMemset(buffer, 0, 16 * MB));
    link_chain<<<STEPS, WARP>>>(chain);
    return chain;
}

// The i-th of 16384 places of 512 bytes in 8 MB, in an order without locality.
static unsigned place(unsigned i)
{
    i = i * 6151 % 16384;
    return (i ^ i >> 7) * 9973 % 16384 * 512;
}

enum State { COLD, AT_HOME, READ_BEFORE, SECOND_PASS };

template <class Hop> static void measure_chase(const std::string &name, Chain chain, State state)
{
    if (!wanted(name))
        return;
    std::vector<unsigned> all;
    for (int sm = 0; sm < sm_count; sm += 19) {
        evict_l2();
        if (state == AT_HOME)
            bring_home<<<STEPS, WARP>>>(chain);
        for (int run = 0; run < 1 + (state == READ_BEFORE); run++)
            chase<Hop><<<sm_count, WARP>>>(chain, 1 + (state == SECOND_PASS), sm, latencies);
        std::vector<unsigned> some = download(latencies, STEPS - 2);
        all.insert(all.end(), some.begin(), some.end());
    }
    report_spread(name, all, "cycles");
}

template <class Hop> static void every_level(const std::string &name, Chain chain)
{
    measure_chase<Hop>(name + ".l2", chain, READ_BEFORE);
    measure_chase<Hop>(name + ".l2_home", chain, AT_HOME);
    measure_chase<Hop>(name + ".dram", chain, COLD);
}

static void under_load(Chain chain)
{
    char *stream = allocate_random(GB);
    for (int warps : {1, 2, 4, 6, 8, 10, 12, 16, 24, 32}) {
        evict_l2();
        Span span = time_once(
            [&] { chase_under_load<<<sm_count, warps * WARP>>>(chain, stream, latencies); });
        double rate = (sm_count - 1.0) * warps * KB * LOAD_ROUNDS / span.nanoseconds;
        report_spread(text("latency.loaded.%dk_per_sm", warps), download(latencies, STEPS - 2),
                      text("cycles at %.0f GB/s (a streaming round takes %lld)", rate,
                           span.cycles / LOAD_ROUNDS)
                          .c_str());
    }
}

struct BlockFence {
    __device__ void operator()()
    {
        __threadfence_block();
    }
};

struct DeviceFence {
    __device__ void operator()()
    {
        __threadfence();
    }
};

template <class Fence> static void measure_fence(const std::string &name)
{
    for (bool store : {false, true})
        measure(name + (store ? "_after_store" : ""), "cycles", [&] {
            return warm_cycles([&] { fences<<<1, WARP>>>((unsigned *)buffer, store, Fence()); }) /
                   STEPS;
        });
}

int main(int argc, char **argv)
{
    start(argc, argv);
    buffer = allocate(GB);
    latencies = allocate<unsigned>(STEPS);

    measure("latency.word.shared", "cycles",
            [] { return warm_cycles([] { chase_in_sm<true><<<1, 1>>>(nullptr); }) / SHORT_STEPS; });
    measure("latency.word.l1", "cycles", [] {
        return warm_cycles([] { chase_in_sm<false><<<1, 1>>>((Pointer *)buffer); }) / SHORT_STEPS;
    });

    Chain chain = make_chain([](int step, int) { return place(step); });
    every_level<Plain>("latency.word", chain);
    measure_chase<PastL1>("latency.word.l2_cg", chain, SECOND_PASS);
    if (wanted("latency.loaded"))
        under_load(chain);
    measure_chase<Atomic>("latency.atom_32_lanes_one_word", chain, READ_BEFORE);

    chain = make_chain([](int step, int lane) { return place(step) + lane / 2 * 8; });
    every_level<Plain>("latency.bytes_128", chain);
    chain = make_chain([](int step, int lane) { return place(step) + lane * 8; });
    measure_chase<Atomic>("latency.atom_coalesced", chain, READ_BEFORE);
    chain = make_chain([](int step, int lane) { return place(step) + lane * 16; });
    every_level<Wide>("latency.bytes_512", chain);
    for (int lines : {4, 32}) {
        chain = make_chain([=](int step, int lane) {
            return place(step * WARP + lane * lines / WARP) + scramble(step) % 16 * SECTOR;
        });
        every_level<Plain>(text("latency.lines_%d", lines), chain);
    }

    // Every step lands in a page of its own.
    chain = make_chain([](int step, int) { return step * 2 * MB + place(step) % MB; });
    every_level<PastL1>("latency.new_page", chain);
    measure_chase<PastL1>("latency.new_page.l2_second_pass", chain, SECOND_PASS);

    measure_fence<BlockFence>("latency.fence_block");
    measure_fence<DeviceFence>("latency.fence_device");
}
