// What the hardware microbenchmarks share: choosing measurements, printing them, and timing.
// A program prints lines `section.key = value ; unit`. Its arguments, if any, are the prefixes
// of the names to measure.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t status = (call);                                                               \
        if (status != cudaSuccess) {                                                               \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(status));        \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

constexpr unsigned KB = 1 << 10, MB = 1 << 20, GB = 1 << 30;
constexpr int WARP = 32, SECTOR = 32, LINE = 128, PARTITIONS = 4, MAX_SMS = 256;

inline std::vector<std::string> prefixes;
inline int sm_count;

inline void start(int argc, char **argv)
{
    prefixes.assign(argv + 1, argv + argc);
    setvbuf(stdout, nullptr, _IOLBF, 0);
    CHECK(cudaDeviceGetAttribute(&sm_count, cudaDevAttrMultiProcessorCount, 0));
}

__attribute__((format(printf, 1, 2))) inline std::string text(const char *format, ...)
{
    char buffer[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    return buffer;
}

// `name` may stand for a group of lines, so a longer prefix selects it too.
inline bool wanted(const std::string &name)
{
    for (const std::string &prefix : prefixes)
        if (name.rfind(prefix, 0) == 0 || prefix.rfind(name + ".", 0) == 0)
            return true;
    return prefixes.empty();
}

inline void report(const std::string &name, double value, const std::string &unit)
{
    printf("%s = %.5g ; %s\n", name.c_str(), value, unit.c_str());
}

template <class Value> void measure(const std::string &name, const std::string &unit, Value value)
{
    if (wanted(name))
        report(name, value(), unit);
}

template <class T> double mean(const std::vector<T> &samples)
{
    return std::accumulate(samples.begin(), samples.end(), 0.0) / samples.size();
}

template <class T> double percentile(std::vector<T> samples, int percent)
{
    std::sort(samples.begin(), samples.end());
    return samples[(samples.size() - 1) * percent / 100];
}

template <class T>
void report_spread(const std::string &name, const std::vector<T> &samples, const char *unit)
{
    std::string comment = text("%s, mean; percentiles", unit);
    for (int percent : {0, 10, 25, 50, 75, 90, 99})
        comment += text(" %d:%.0f", percent, percentile(samples, percent));
    report(name, mean(samples), comment);
}

inline void finish()
{
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
}

template <class T = char> T *allocate(size_t count)
{
    T *memory;
    CHECK(cudaMalloc(&memory, count * sizeof(T)));
    CHECK(cudaMemset(memory, 0, count * sizeof(T)));
    return memory;
}

template <class T> std::vector<T> download(const T *memory, size_t count)
{
    std::vector<T> copy(count);
    finish();
    CHECK(cudaMemcpy(copy.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    return copy;
}

template <class T> T *upload(const std::vector<T> &values)
{
    T *memory = allocate<T>(values.size());
    CHECK(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

template <class Kernel> void allow_shared(Kernel kernel, int bytes)
{
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

// Shared memory is carved out of L1, where loads in flight hold their lines.
template <class Kernel> void carve_out(Kernel kernel, int percent)
{
    CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, percent));
}

template <class... Parameters, class... Arguments>
void launch_clusters(void (*kernel)(Parameters...), int blocks, int threads, int shared,
                     int cluster, Arguments... arguments)
{
    cudaLaunchAttribute size = {};
    size.id = cudaLaunchAttributeClusterDimension;
    size.val.clusterDim = {unsigned(cluster), 1, 1};
    cudaLaunchConfig_t config = {dim3(blocks), dim3(threads), size_t(shared), nullptr, &size, 1};
    CHECK(cudaLaunchKernelEx(&config, kernel, arguments...));
}

__device__ inline unsigned sm_id()
{
    unsigned id;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
    return id;
}

__device__ inline long long nanoseconds()
{
    long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

__device__ inline unsigned shared_address(const void *pointer)
{
    return __cvta_generic_to_shared(pointer);
}

__device__ inline void cluster_barrier()
{
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ inline void init_barrier(unsigned barrier)
{
    asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
}

__device__ inline void wait_for(unsigned barrier, unsigned phase)
{
    asm volatile("{.reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1;"
                 "@!done bra again;}" ::"r"(barrier),
                 "r"(phase % 2)
                 : "memory");
}

__host__ __device__ inline unsigned scramble(unsigned x)
{
    x = (x ^ x >> 16) * 0x7feb352d;
    x = (x ^ x >> 15) * 0x846ca68b;
    return x ^ x >> 16;
}

// Makes the compiler compute `value`, and the warp wait for it.
__device__ unsigned sink;
__device__ inline void keep(unsigned value)
{
    if (value == 0x9e3779b9)
        sink = value;
}

// How long a block's timed part took.
struct Span {
    long long cycles, nanoseconds;
};
__device__ Span spans[2 * MAX_SMS];

struct Stopwatch {
    Span begin;

    __device__ Stopwatch()
    {
        begin.nanoseconds = nanoseconds();
        __syncthreads();
        begin.cycles = clock64();
    }

    __device__ void stop()
    {
        __syncthreads();
        long long end = clock64();
        if (threadIdx.x == 0)
            spans[blockIdx.x] = {end - begin.cycles, nanoseconds() - begin.nanoseconds};
    }
};

// Runs `launch` once and returns the span of its slowest block.
template <class Launch> Span time_once(Launch launch)
{
    void *address;
    CHECK(cudaGetSymbolAddress(&address, spans));
    CHECK(cudaMemset(address, 0, sizeof spans));
    launch();
    std::vector<Span> all = download((Span *)address, 2 * MAX_SMS);
    return *std::max_element(all.begin(), all.end(),
                             [](Span a, Span b) { return a.cycles < b.cycles; });
}

// The same after a first run, which fills the instruction and data caches.
template <class Launch> Span time_warm(Launch launch)
{
    launch();
    return time_once(launch);
}

template <class Launch> double warm_cycles(Launch launch)
{
    return time_warm(launch).cycles;
}

inline double megahertz(Span span)
{
    return 1e3 * span.cycles / span.nanoseconds;
}

// The median time between two events around `work`.
template <class Work> double event_microseconds(Work work, int runs = 7)
{
    cudaEvent_t begin, end;
    CHECK(cudaEventCreate(&begin));
    CHECK(cudaEventCreate(&end));
    std::vector<float> milliseconds(runs);
    for (float &time : milliseconds) {
        CHECK(cudaEventRecord(begin));
        work();
        CHECK(cudaEventRecord(end));
        finish();
        CHECK(cudaEventElapsedTime(&time, begin, end));
    }
    CHECK(cudaEventDestroy(begin));
    CHECK(cudaEventDestroy(end));
    return 1e3 * percentile(milliseconds, 50);
}

__global__ void fill_random(unsigned *words, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        words[i] = scramble(i);
}

// Random contents, so that no rate profits from data that never toggles a wire.
inline char *allocate_random(size_t bytes)
{
    char *memory = allocate(bytes);
    fill_random<<<sm_count, 1024>>>((unsigned *)memory, bytes / 4);
    return memory;
}

__global__ void read_all(const uint4 *data, size_t count)
{
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
        keep(__ldcg(data + i).x);
}

// Leaves L2 full of clean lines that no measurement uses.
inline void evict_l2()
{
    static uint4 *other = (uint4 *)allocate(256 * MB);
    read_all<<<2 * sm_count, 1024>>>(other, 256 * MB / sizeof(uint4));
}

__global__ void record_sms(int *sms)
{
    if (threadIdx.x == 0)
        sms[blockIdx.x] = sm_id();
    __nanosleep(5000);
}

// The SMs of each GPC. No register names the GPC, but a cluster's blocks always share one.
// A TPC that takes no part in larger clusters comes out as a group of its own.
inline std::vector<std::vector<int>> find_gpcs()
{
    constexpr int BLOCKS = 4096;
    int *sms = allocate<int>(BLOCKS);
    std::vector<int> group(sm_count);
    std::iota(group.begin(), group.end(), 0);
    for (int size : {2, 4, 8}) {
        launch_clusters(record_sms, BLOCKS, 1024, 0, size, sms);
        std::vector<int> ran = download(sms, BLOCKS);
        for (int block = 0; block < BLOCKS; block++) {
            int a = group[ran[block]], b = group[ran[block - block % size]];
            std::replace(group.begin(), group.end(), std::max(a, b), std::min(a, b));
        }
    }
    std::vector<std::vector<int>> gpcs(sm_count);
    for (int sm = 0; sm < sm_count; sm++)
        gpcs[group[sm]].push_back(sm);
    gpcs.erase(std::remove(gpcs.begin(), gpcs.end(), std::vector<int>()), gpcs.end());
    CHECK(cudaFree(sms));
    return gpcs;
}
