// nvcc: -O3 -gencode arch=compute_90a,code=compute_90a -lcuda
// More workloads of run.py: wgmma fed by TMA, and launches.
#include "bench.h"

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

const int TILE = 128, STEP = 64;

#define EIGHT(i)                                                                                   \
    "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3]), "+f"(d[i + 4]), "+f"(d[i + 5]),    \
        "+f"(d[i + 6]), "+f"(d[i + 7])
#define TEN(tens)                                                                                  \
    "%" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens        \
    "6, %" #tens "7, %" #tens "8, %" #tens "9, "
#define WGMMA(TYPE)                                                                                \
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32." TYPE "." TYPE " {" TEN() TEN(1)    \
                     TEN(2) TEN(3) TEN(4) TEN(5) "%60, %61, %62, %63}, %64, %65, 1, 1, 1, 0, 0;"   \
                 : EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48),      \
                   EIGHT(56)                                                                       \
                 : "l"(a), "l"(b))

// Rows of 128 bytes, swizzled.
__device__ uint64_t descriptor(unsigned address)
{
    return address >> 4 | 64ull << 32 | 1ull << 62;
}

// C = A B^T, where B's rows follow A's in the map. Two warpgroups share a tile of C.
template <class T>
__global__ void wgmma_gemm(const __grid_constant__ CUtensorMap map, float *c, int n)
{
    __shared__ __align__(1024) T tiles[2][TILE][STEP];
    __shared__ uint64_t object;
    unsigned start = __cvta_generic_to_shared(tiles), barrier = __cvta_generic_to_shared(&object);
    float d[64] = {};
    if (threadIdx.x == 0)
        asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier));
    for (int base = 0; base < n; base += STEP) {
        __syncthreads();
        if (threadIdx.x == 0) {
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                         "n"(sizeof tiles));
            for (int i = 0; i < 2; i++)
                asm volatile(
                    "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [%0], "
                    "[%1, {%2, %3}], [%4];" ::"r"(start + i * (int)sizeof tiles[0]),
                    "l"(&map), "r"(base), "r"(i ? n + blockIdx.x * TILE : blockIdx.y * TILE),
                    "r"(barrier));
        }
        asm volatile("{.reg .pred p; wait: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p "
                     "bra wait;} wgmma.fence.sync.aligned;" ::"r"(barrier),
                     "r"(base / STEP % 2));
#pragma unroll
        for (int k = 0; k < 4; k++) {
            uint64_t a = descriptor(start + threadIdx.x / 128 * 8192 + 32 * k),
                     b = descriptor(start + sizeof tiles[0] + 32 * k);
            if constexpr (std::is_same_v<T, half>)
                WGMMA("f16");
            else
                WGMMA("bf16");
        }
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
    }
    int row = blockIdx.y * TILE + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
    for (int i = 0; i < 64; i++)
        c[(row + i / 2 % 2 * 8) * n + blockIdx.x * TILE + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] =
            d[i];
}

// Prints GFLOP/s.
template <class T> static double wgmma()
{
    const int n = 2048;
    return time_gemm<T>(n, [](const T *a, const T *, float *c) {
        CUtensorMap map;
        cuuint64_t sizes[] = {n, 2 * n}, pitch = n * sizeof(T);
        cuuint32_t box[] = {STEP, TILE}, steps[] = {1, 1};
        EXPECT(!cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 2, (void *)a, sizes,
                                       &pitch, box, steps, {}, CU_TENSOR_MAP_SWIZZLE_128B, {}, {}));
        wgmma_gemm<T><<<dim3(n / TILE, n / TILE), 256>>>(map, c, n);
    });
}

__global__ void count_up(unsigned *counts)
{
    counts[threadIdx.x]++;
}

// Prints launches a second.
static double launches()
{
    const unsigned count = 200000;
    std::vector<unsigned> counts(128);
    unsigned *device = upload(counts);
    double taken = seconds([&] {
        for (unsigned i = 0; i < count; i++)
            count_up<<<1, 128>>>(device);
    });
    download(counts, device);
    EXPECT(counts[127] == count);
    return count / taken;
}

int main(int count, char **words)
{
    return run_named(
        count, words,
        {{"wgmma_f16", wgmma<half>}, {"wgmma_bf16", wgmma<nv_bfloat16>}, {"launches", launches}});
}
