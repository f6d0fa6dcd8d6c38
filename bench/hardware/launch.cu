// nvcc: -O2 -std=c++17 -arch=sm_90
// What it costs to start a kernel, a block and code that has not run before.
// Under a profiler, the `launch.kernel`, `launch.grid` and `launch.code` kernels give the same
// costs in cycles and with cold caches.
#include "hardware.h"

__global__ void empty()
{
}

__global__ void store_word(int *data)
{
    data[0] = 1;
}

template <int LOADS> __global__ void load_then_store(int *data)
{
    int at = 0;
    for (int i = 1; i <= LOADS; i++)
        at = data[at + i * 4 * KB];
    data[0] = at;
}

template <int INSTRUCTIONS> __global__ void straight_line(float a)
{
    float x[8];
    for (int i = 0; i < 8; i++)
        x[i] = threadIdx.x + i;
    Stopwatch watch;
#pragma unroll
    for (int round = 0; round < INSTRUCTIONS / 8; round++)
#pragma unroll
        for (float &value : x)
            asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(value) : "f"(a));
    keep(x[0] + x[1] + x[2] + x[3] + x[4] + x[5] + x[6] + x[7]);
    watch.stop();
}

struct Stay {
    long long sm, begin, end;
};

__global__ void stay(Stay *stays)
{
    long long begin = clock64();
    if (threadIdx.x == 0) {
        Stay *mine = stays + blockIdx.x;
        mine->sm = sm_id();
        mine->begin = begin;
        __nanosleep(4000);
        mine->end = clock64();
    }
}

template <class Launch> static void between_events(const std::string &name, Launch launch)
{
    measure(name, "microseconds between two events", [&] { return event_microseconds(launch, 5); });
}

static void single_kernels()
{
    int *data = allocate<int>(MB);
    between_events("launch.kernel.none", [] {});
    between_events("launch.kernel.empty", [] { empty<<<1, WARP>>>(); });
    between_events("launch.kernel.store", [&] { store_word<<<1, 1>>>(data); });
    between_events("launch.kernel.load_store", [&] { load_then_store<1><<<1, 1>>>(data); });
    between_events("launch.kernel.two_loads_store", [&] { load_then_store<2><<<1, 1>>>(data); });
    between_events("launch.kernel.wave", [] { empty<<<sm_count, 256>>>(); });
    between_events("launch.kernel.full_wave", [] { empty<<<2 * sm_count, 1024>>>(); });
    between_events("launch.kernel.wave_200k_shared", [] { empty<<<sm_count, 256, 200 * KB>>>(); });
    for (int size : {2, 8})
        between_events(text("launch.kernel.clusters_of_%d", size),
                       [=] { launch_clusters(empty, 128, 256, 0, size); });
}

static void grids()
{
    constexpr int BLOCKS = 100000;
    auto run = [](const std::string &name, int threads, int shared, int cluster) {
        between_events("launch.grid." + name, [=] {
            if (cluster)
                launch_clusters(empty, BLOCKS, threads, shared, cluster);
            else
                empty<<<BLOCKS, threads, shared>>>();
        });
    };
    for (int threads : {32, 128, 256, 512, 1024})
        run(text("threads_%d", threads), threads, 0, 0);
    run("shared_48k", 128, 48 * KB, 0);
    run("shared_200k", 128, 200 * KB, 0);
    run("clusters_of_2", 128, 0, 2);
}

template <int INSTRUCTIONS> static void code()
{
    for (int blocks : {1, sm_count})
        for (const char *run : {"first", "again"})
            measure(text("launch.code.instructions_%d_blocks_%d.%s", INSTRUCTIONS, blocks, run),
                    "cycles per 128 bytes of code", [&] {
                        auto launch = [&] { straight_line<INSTRUCTIONS><<<blocks, WARP>>>(0.5f); };
                        return time_once(launch).cycles * 8.0 / INSTRUCTIONS;
                    });
}

static std::vector<Stay> stays_of(int blocks, int threads, int shared)
{
    Stay *stays = allocate<Stay>(blocks);
    for (int run = 0; run < 2; run++)
        stay<<<blocks, threads, shared>>>(stays);
    return download(stays, blocks);
}

// From each block's `from` to the start of the next block on its SM.
static std::vector<long long> intervals(std::vector<Stay> stays, long long Stay::*from)
{
    std::sort(stays.begin(), stays.end(),
              [](Stay a, Stay b) { return a.sm != b.sm ? a.sm < b.sm : a.begin < b.begin; });
    std::vector<long long> cycles;
    for (size_t i = 1; i < stays.size(); i++)
        if (stays[i].sm == stays[i - 1].sm)
            cycles.push_back(stays[i].begin - stays[i - 1].*from);
    return cycles;
}

static void scheduling()
{
    for (int threads : {32, 256, 1024}) {
        report_spread(text("launch.blocks.gap_%d_threads", threads),
                      intervals(stays_of(16 * sm_count, threads, 200 * KB), &Stay::end),
                      "cycles from a block's end to its successor's start");
        report_spread(
            text("launch.blocks.first_wave_%d_threads", threads),
            intervals(stays_of(std::min(8, 2048 / threads) * sm_count, threads, 0), &Stay::begin),
            "cycles between starts on one SM");
    }
    for (int threads : {128, 1024}) {
        printf("launch.blocks.order_%d_threads =", threads);
        for (Stay block : stays_of(2 * sm_count, threads, 0))
            printf(" %lld", block.sm);
        puts(" ; the SM of each block");
    }
    int index = 0;
    for (const std::vector<int> &gpc : find_gpcs()) {
        std::string members = "SMs:";
        for (int sm : gpc)
            members += text(" %d", sm);
        report(text("launch.blocks.gpc_%d", index++), gpc.size(), members);
    }
}

int main(int argc, char **argv)
{
    start(argc, argv);
    allow_shared(empty, 200 * KB);
    allow_shared(stay, 200 * KB);
    single_kernels();
    grids();
    code<1024>();
    code<2048>();
    code<4096>();
    code<8192>();
    code<16384>();
    if (wanted("launch.blocks"))
        scheduling();
    measure("launch.back_to_back", "microseconds per empty kernel", [] {
        constexpr int KERNELS = 1000;
        auto launch_all = [] {
            for (int i = 0; i < KERNELS; i++)
                empty<<<1, WARP>>>();
        };
        return event_microseconds(launch_all) / KERNELS;
    });
}
