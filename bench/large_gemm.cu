// nvcc: -O2 -gencode arch=compute_90a,code=compute_90a
// An 8192-cubed GEMM, for `softgpu profile --estimate`. The argument is fp32, mma or wgmma.
#include "../tests/timing/gemm.h"
#include "../tests/timing/wgmma.h"

#include <string>

constexpr int N = 8192, STEP = 64, STAGES = 4, A_BYTES = 128 * 128, STAGE = 3 * A_BYTES;
using Mma = BlockGemm<float, mma_f16, 128, 128, 64, 64, 128, 3>;

__global__ void fp32(float *c, const float *a, const float *b)
{
    int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < N; k++)
        sum += a[row * N + k] * b[k * N + column];
    c[row * N + column] = sum;
}

__global__ void mma(float *c, const half *a, const half *b)
{
    Mma::run(2 * N, Rows{a, 2 * N}, Rows{b, 2 * N}, [&](int row, int column, float x, float y) {
        *(float2 *)(c + row * N + column) = {x, y};
    });
}

__global__ __launch_bounds__(288) void wgmma(float *c, MAP a, MAP b)
{
    __shared__ Ring<STAGES> ring;
    uint32_t base = saddr(aligned_shared());
    ring.init(8);
    __syncthreads();
    for (int i = 0; threadIdx.x == 256 && i < N / STEP; i++) {
        uint32_t barrier = ring.acquire(i, STAGE), stage = base + i % STAGES * STAGE;
        tma_load(stage, a, i * STEP, blockIdx.y * 128, barrier);
        tma_load(stage + A_BYTES, b, i * STEP, blockIdx.x * 256, barrier);
    }
    if (threadIdx.x >= 256)
        return;
    float sums[128] = {};
    for (int i = 0; i < N / STEP; i++) {
        uint32_t stage = base + i % STAGES * STAGE;
        ring.wait(i);
        wgmma_tile<wgmma_bf16>(sums, stage + threadIdx.x / 128 * (A_BYTES / 2), stage + A_BYTES);
        wgmma_wait<0>();
        ring.release(i);
    }
    c += blockIdx.y * 128 * N + blockIdx.x * 256;
    each_pair(sums, [&](int row, int column, float x, float y) {
        *(float2 *)(c + row * N + column) = {x, y};
    });
}

int main(int count, char **words)
{
    std::string which = count > 1 ? words[1] : "";
    Buf<bf16> a(N * N), b(N * N);
    float *c; // and behind it, the operands in fp32
    CK(cudaMalloc(&c, 3 * sizeof(float) * N * N));
    CK(cudaFuncSetAttribute(mma, cudaFuncAttributeMaxDynamicSharedMemorySize, Mma::SHARED));
    CK(cudaFuncSetAttribute(wgmma, cudaFuncAttributeMaxDynamicSharedMemorySize,
                            STAGES * STAGE + 1024));
    if (which == "fp32")
        fp32<<<dim3(N / 16, N / 16), dim3(16, 16)>>>(c, c + N * N, c + 2 * N * N);
    if (which == "mma")
        mma<<<Mma::grid(N, N), Mma::THREADS, Mma::SHARED>>>(c, (half *)a.d, (half *)b.d);
    if (which == "wgmma")
        wgmma<<<dim3(N / 256, N / 128), 288, STAGES * STAGE + 1024>>>(
            c, tensor_map(a, N, 128, STEP), tensor_map(b, N, 256, STEP));
    CK(cudaDeviceSynchronize());
}
