// nvcc: -O2 -std=c++17 -arch=sm_90
// How many accesses an SM's queues hold; the uniform pipe, textures, and reads of host memory.
#include "access.h"

constexpr int ROUNDS = 64, UNROLL = 128;

// Values that are the same in every lane, and end up in an address, stay in uniform registers.
__global__ void uniform_pipe(unsigned seed)
{
    __shared__ unsigned words[WARP];
    unsigned x[8];
    for (int i = 0; i < 8; i++)
        x[i] = seed * (i + 3) + blockIdx.x;
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++) {
#pragma unroll
        for (int i = 0; i < UNROLL; i++)
            x[i % 8] = (x[i % 8] & x[(i + 1) % 8]) ^ x[(i + 2) % 8];
        asm volatile("st.volatile.shared.b32 [%0], 0;" ::"r"(shared_address(words + x[7] % WARP)));
    }
    watch.stop();
}

// An instruction that may be switched off writes in place, so it waits for the store to read.
__global__ void overwrite_operand(unsigned seed)
{
    __shared__ unsigned words[WARP];
    unsigned x = threadIdx.x, y = seed + threadIdx.x, to = shared_address(words + threadIdx.x);
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
        for (int i = 0; i < UNROLL; i++)
            asm volatile("{.reg .pred p; setp.ne.u32 p, %1, 0; st.volatile.shared.b32 [%2], %0;"
                         "@p mad.lo.u32 %0, %0, %0, %1;}"
                         : "+r"(x)
                         : "r"(y), "r"(to));
    watch.stop();
}

// Each load has 32 bank conflicts. Those that have yet to end when the last issues are queued.
constexpr int SLOW_LOADS = 48;
__device__ unsigned issue_cycles;
template <bool SHARED> __global__ void fill_queue(char *data)
{
    __shared__ unsigned words[WARP * WARP + SLOW_LOADS];
    unsigned loaded[SLOW_LOADS], lane = threadIdx.x % WARP, sum = 0;
    unsigned from = shared_address(words + lane * WARP);
    data += lane * LINE;
#pragma unroll 1
    for (int pass = 0; pass < 3; pass++) {
        __syncthreads();
        unsigned begin = clock();
#pragma unroll
        for (int i = 0; i < SLOW_LOADS; i++)
            if (SHARED)
                asm volatile("ld.volatile.shared.b32 %0, [%1];" : "=r"(loaded[i]) : "r"(from));
            else
                loaded[i] = Load4::at(data + 4 * i, 0).x;
        unsigned taken = unsigned(clock()) - begin;
        __syncthreads();
        for (unsigned value : loaded)
            sum ^= value;
        keep(sum);
        if (pass == 2)
            atomicMax(&issue_cycles, taken);
    }
}

template <bool SHARED> static double queued_loads(char *data, int warps)
{
    unsigned cycles = 0;
    CHECK(cudaMemcpyToSymbol(issue_cycles, &cycles, sizeof cycles));
    fill_queue<SHARED><<<1, warps * WARP>>>(data);
    CHECK(cudaMemcpyFromSymbol(&cycles, issue_cycles, sizeof cycles));
    return SLOW_LOADS * warps - cycles / 32.0;
}

// Requests go to a place that serves them slowly. Those in flight when the last one issues are
// the time from then until it ends, divided by the time that each one takes.
enum Slow { REDS_OF_ONE_WORD, STORES, COPIES_OF_SECTORS, COPIES_OF_LINES };
constexpr unsigned TILE_BYTES = 192 * KB, BACKLOG_WARPS = 16;
__device__ unsigned end_cycles;

template <Slow KIND> __global__ void back_up(char *data, unsigned requests)
{
    extern __shared__ __align__(1024) char tile[];
    constexpr unsigned LANES = KIND == REDS_OF_ONE_WORD ? 1 : KIND == COPIES_OF_SECTORS ? 2 : 8;
    // An instruction makes four requests.
    unsigned lane = threadIdx.x % WARP, first = threadIdx.x / WARP * 4 + lane / LANES;
    char *at = data;
    data += (blockIdx.x * requests + first) * LINE + lane % LANES * 16;
    unsigned to = shared_address(tile) + (first * LANES + lane % LANES) * 16;
    __syncthreads();
    unsigned begin = clock();
    if (lane < 4 * LANES)
#pragma unroll 8
        for (unsigned i = 0; i < requests; i += 4 * BACKLOG_WARPS) {
            if (KIND == REDS_OF_ONE_WORD)
                RedF32::at(at, 0);
            else if (KIND == STORES)
                Store16::at(at = data + i * LINE, 0);
            else
                asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + i * LANES * 16 %
                                                                                        TILE_BYTES),
                             "l"(data + i * LINE));
        }
    __syncthreads();
    unsigned issued = unsigned(clock()) - begin;
    if (KIND >= COPIES_OF_SECTORS)
        asm volatile("cp.async.wait_all;");
    else if (lane == 0)
        keep(AtomU32::at(at, 0).x);
    __syncthreads();
    unsigned ended = unsigned(clock()) - begin;
    if (threadIdx.x == 0) {
        atomicAdd(&issue_cycles, issued);
        atomicAdd(&end_cycles, ended);
    }
}

template <Slow KIND> static void measure_backlog(const std::string &name, char *data, int blocks)
{
    if (!wanted(name))
        return;
    constexpr unsigned REQUESTS = 4096;
    unsigned issued, ended[2], zero = 0;
    allow_shared(back_up<KIND>, TILE_BYTES);
    for (int doubled : {1, 0, 1}) {
        evict_l2();
        CHECK(cudaMemcpyToSymbol(issue_cycles, &zero, sizeof zero));
        CHECK(cudaMemcpyToSymbol(end_cycles, &zero, sizeof zero));
        back_up<KIND><<<blocks, BACKLOG_WARPS * WARP, TILE_BYTES>>>(data, REQUESTS << doubled);
        CHECK(cudaMemcpyFromSymbol(&issued, issue_cycles, sizeof issued));
        CHECK(cudaMemcpyFromSymbol(&ended[doubled], end_cycles, sizeof issued));
    }
    double interval = (double(ended[1]) - ended[0]) / blocks / REQUESTS;
    report(name, (double(ended[1]) - issued) / blocks / interval,
           text("requests of an SM, served every %.2f cycles", interval));
}

enum Fetch { LINEAR, FILTERED, FILTERED_X4 };

template <Fetch KIND> __device__ float fetch(cudaTextureObject_t texture, float x)
{
    if (KIND == LINEAR)
        return tex1Dfetch<float>(texture, __float_as_int(x));
    if (KIND == FILTERED)
        return tex2D<float>(texture, x, x);
    float4 texel = tex2D<float4>(texture, x, x);
    return texel.x + texel.y + texel.z + texel.w;
}

// The texture holds zeros, so each chain stays on one texel.
template <Fetch KIND, int CHAINS> __global__ void fetch_chains(cudaTextureObject_t texture)
{
    float x[CHAINS];
    for (int i = 0; i < CHAINS; i++)
        x[i] = __int_as_float(threadIdx.x % WARP + i);
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
        for (int i = 0; i < UNROLL; i++)
            x[i % CHAINS] = fetch<KIND>(texture, x[i % CHAINS]);
    for (float value : x)
        keep(__float_as_uint(value));
    watch.stop();
}

template <Fetch KIND> static void measure_texture(const std::string &name, char *zeros)
{
    cudaResourceDesc resource = {};
    cudaTextureDesc sampling = {};
    cudaChannelFormatDesc format =
        KIND == FILTERED_X4 ? cudaCreateChannelDesc<float4>() : cudaCreateChannelDesc<float>();
    if (KIND == LINEAR) {
        resource.resType = cudaResourceTypeLinear;
        resource.res.linear = {zeros, format, 4 * KB};
    } else {
        resource.resType = cudaResourceTypePitch2D;
        resource.res.pitch2D = {zeros, format, 32, 32, 512};
        sampling.filterMode = cudaFilterModeLinear;
    }
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
    measure(name + ".latency", "cycles", [&] {
        return warm_cycles([&] { fetch_chains<KIND, 1><<<1, WARP>>>(texture); }) /
               (ROUNDS * UNROLL);
    });
    measure(name + ".rate", "cycles per instruction in an SM", [&] {
        return warm_cycles([&] { fetch_chains<KIND, 4><<<1, 32 * WARP>>>(texture); }) /
               (ROUNDS * UNROLL * 32);
    });
    CHECK(cudaDestroyTextureObject(texture));
}

// The memory holds zeros. Each step reads a new line.
__global__ void chase_zeros(char *data)
{
    Stopwatch watch;
#pragma unroll 1
    for (int step = 0; step < 4 * UNROLL; step++)
        data += 2 * LINE + LoadL2x4::at(data, 0).x;
    keep((size_t)data);
    watch.stop();
}

int main(int argc, char **argv)
{
    start(argc, argv);
    char *data = allocate(256 * MB), *host;
    CHECK(cudaHostAlloc(&host, 2 * MB, cudaHostAllocMapped));
    std::fill(host, host + 2 * MB, 0);

    measure("uniform.rate", "cycles per instruction in a partition", [] {
        return warm_cycles([] { uniform_pipe<<<1, 4 * PARTITIONS * WARP>>>(1); }) /
               (ROUNDS * UNROLL * 4);
    });
    measure("operand.overwrite", "cycles for a store and an IMAD that overwrites its data", [] {
        return warm_cycles([] { overwrite_operand<<<1, WARP>>>(1); }) / (ROUNDS * UNROLL);
    });
    measure_texture<LINEAR>("texture.linear", data);
    measure_texture<FILTERED>("texture.filtered", data);
    measure_texture<FILTERED_X4>("texture.filtered_x4", data);
    measure("host.latency", "ns", [&] {
        chase_zeros<<<1, 1>>>(host);
        evict_l2();
        return time_once([&] { chase_zeros<<<1, 1>>>(host); }).nanoseconds / (4.0 * UNROLL);
    });

    for (int warps : {1, 2, 4, 8}) {
        measure(text("queue.shared_loads_warps_%d", warps), "instructions in an SM",
                [&] { return queued_loads<true>(data, warps); });
        measure(text("queue.global_loads_warps_%d", warps), "instructions in an SM",
                [&] { return queued_loads<false>(data, warps); });
    }
    measure_backlog<REDS_OF_ONE_WORD>("queue.reds.sm", data, 1);
    measure_backlog<STORES>("queue.stores.sm", data, 1);
    measure_backlog<STORES>("queue.stores.gpu", data, sm_count);
    measure_backlog<COPIES_OF_SECTORS>("queue.copies.host_sectors", host, 1);
    measure_backlog<COPIES_OF_LINES>("queue.copies.host_lines", host, 1);
    measure_backlog<COPIES_OF_SECTORS>("queue.copies.sm_sectors", data, 1);
    measure_backlog<COPIES_OF_LINES>("queue.copies.sm_lines", data, 1);
    measure_backlog<COPIES_OF_SECTORS>("queue.copies.gpu_sectors", data, sm_count);
    measure_backlog<COPIES_OF_LINES>("queue.copies.gpu_lines", data, sm_count);
}
