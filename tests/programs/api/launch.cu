// nvcc: -arch=sm_90 -rdc=true
// Relocatable device code; bad launches and sticky errors; function attributes, occupancy, large
// shared memory; cooperative launch.
#include "../common.h"
#include <cassert>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <sys/wait.h>
#include <unistd.h>
namespace cg = cooperative_groups;
#define NAME(call) cudaGetErrorName(call)
#define TRY(label, ...)                                                                            \
    do {                                                                                           \
        __VA_ARGS__;                                                                               \
        const char *peek = NAME(cudaPeekAtLastError()), *get = NAME(cudaGetLastError()),           \
                   *again = NAME(cudaGetLastError());                                              \
        printf("%s: peek %s get %s again %s sync %s\n", label, peek, get, again,                   \
               NAME(cudaDeviceSynchronize()));                                                     \
    } while (0)

extern __device__ u32 bias;
extern __device__ u32 twice(u32);
__global__ void nothing()
{
}
__global__ void __launch_bounds__(128) bounded(u32 *out)
{
    __shared__ u32 s[1000];
    s[threadIdx.x * 7] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = s[(127 - threadIdx.x) * 7];
}
__global__ void large(u32 *out, int words)
{
    extern __shared__ u32 dyn[];
    for (int i = threadIdx.x; i < words; i += 256)
        dyn[i] = i * 3;
    __syncthreads();
    out[threadIdx.x] = dyn[words - 1 - threadIdx.x * 100];
}
__global__ void linked(u32 *out)
{
    out[threadIdx.x] = twice(threadIdx.x) + bias;
}
__device__ u32 bias = 1000;
__device__ __noinline__ u32 twice(u32 x)
{
    return 2 * x + bias / 10;
}
__global__ void rotate(u32 *a, u32 *b)
{
    cg::grid_group grid = cg::this_grid();
    auto tile = cg::tiled_partition<8>(cg::this_thread_block());
    u32 n = grid.size(), t = grid.thread_rank();
    for (int step = 0; step < 4; step++) {
        b[t] = a[(t + 777) % n] * 3 + cg::reduce(tile, a[t], cg::plus<u32>());
        grid.sync();
        u32 *c = a;
        a = b;
        b = c;
    }
}
__global__ void fail(int how, u32 *p)
{
    if (how == 0)
        *(volatile u32 *)(p - p[0] * 0x10000000000ull) = 1;
    if (how == 1)
        *(volatile u32 *)((char *)p + p[0]) = 1;
    if (how == 2)
        __trap();
    if (how == 3)
        assert(p[0] == 0);
}

// An error inside a kernel ruins the context, so each one gets its own process, forked before CUDA
// starts.
static void sticky(const char *label, int how)
{
    fflush(stdout);
    if (pid_t child = fork()) {
        int status;
        waitpid(child, &status, 0);
        if (status)
            exit(1);
        return;
    }
    Dev<u32> word(std::vector<u32>{1, 0});
    void *p;
    fail<<<1, 1>>>(how, word);
    printf("%s: sync %s", label, NAME(cudaDeviceSynchronize()));
    printf(" get %s", NAME(cudaGetLastError()));
    printf(" malloc %s", NAME(cudaMalloc(&p, 4)));
    printf(" sync again %s\n", NAME(cudaDeviceSynchronize()));
    fflush(stdout);
    _exit(0);
}

int main()
{
    sticky("wild store", 0);
    sticky("misaligned store", 1);
    sticky("trap", 2);
    sticky("failed assert", 3);
    Dev<u32> out(256);
    TRY("good launch", nothing<<<1, 1024>>>());
    TRY("1025 threads", nothing<<<1, 1025>>>());
    TRY("block z of 65", nothing<<<1, dim3(1, 1, 65)>>>());
    TRY("empty grid", nothing<<<0, 1>>>());
    TRY("grid y of 65536", nothing<<<dim3(1, 65536), 1>>>());
    TRY("above the launch bounds", bounded<<<1, 129>>>(out));
    TRY("large shared memory without opting in", large<<<1, 256, 200000>>>(out, 50000));
    TRY("error survives a good call", cudaSetDevice(7); nothing<<<1, 1>>>());
    TRY("shared memory limit too high",
        cudaFuncSetAttribute(large, cudaFuncAttributeMaxDynamicSharedMemorySize, 232449));
    printf("error text: %s / %s\n", cudaGetErrorString(cudaErrorInvalidValue),
           cudaGetErrorString(cudaErrorIllegalAddress));
    CHECK(cudaFuncSetAttribute(large, cudaFuncAttributeMaxDynamicSharedMemorySize, 200000));
    large<<<1, 256, 200000>>>(out, 50000);
    show("200000 bytes of shared memory", out);
    linked<<<1, 256>>>(out);
    show("external function and variable", out);

    cudaFuncAttributes f;
    CHECK(cudaFuncGetAttributes(&f, bounded));
    printf("attributes of bounded: threads %d shared %zu dynamic %d ptx %d binary %d\n",
           f.maxThreadsPerBlock, f.sharedSizeBytes, f.maxDynamicSharedSizeBytes, f.ptxVersion,
           f.binaryVersion);
    CHECK(cudaFuncGetAttributes(&f, large));
    printf("attributes of large: threads %d shared %zu dynamic %d carveout %d\n",
           f.maxThreadsPerBlock, f.sharedSizeBytes, f.maxDynamicSharedSizeBytes,
           f.preferredShmemCarveout);
    const int shapes[][2] = {{32, 0},     {96, 0},      {1024, 0},    {200, 0},
                             {64, 10000}, {256, 57344}, {256, 57345}, {128, 200000}};
    int blocks, grid, block;
    for (auto &s : shapes) {
        CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, large, s[0], s[1]));
        printf("occupancy with %d threads and %d bytes: %d\n", s[0], s[1], blocks);
    }
    CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, nothing));
    printf("best block size: %d grid %d\n", block, grid);

    Rng r(707);
    Dev<u32> a(r.bits<u32>(264 * 64)), b(264 * 64);
    void *args[] = {&a.p, &b.p};
    CHECK(cudaLaunchCooperativeKernel(rotate, 264, 64, args));
    show("grid-wide synchronisation", a);
    TRY("cooperative grid too large", cudaLaunchCooperativeKernel(nothing, 265, 1024, nullptr));
    cudaLaunchConfig_t config = {dim3(1), dim3(128)};
    CHECK(cudaLaunchKernelEx(&config, bounded, out.p));
    show("cudaLaunchKernelEx", out);
    return 0;
}
