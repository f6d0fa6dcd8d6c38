// nvcc: -O2 -arch=sm_90
// Tensor cores through WMMA and mma.sync. The GEMMs compute C = A x B^T, all row-major.
#include "../host.h"
#include "../mma_sync.h"
#include <mma.h>

// Fragments straight from global memory, 32 x 32 results per warp.
KERNEL wmma_gemm_global(float *c, const half *a, const half *b, int n, int k)
{
    using namespace nvcuda::wmma;
    int w = threadIdx.x / 32, row = blockIdx.y * 64 + w / 2 * 32,
        col = blockIdx.x * 64 + w % 2 * 32;
    fragment<accumulator, 16, 16, 16, float> acc[2][2];
    fragment<matrix_a, 16, 16, 16, half, row_major> fa[2];
    fragment<matrix_b, 16, 16, 16, half, col_major> fb[2];
    for (int i = 0; i < 4; i++)
        fill_fragment(acc[i / 2][i % 2], 0.f);
    for (int k0 = 0; k0 < k; k0 += 16) {
        for (int i = 0; i < 2; i++) {
            load_matrix_sync(fa[i], a + (row + 16 * i) * k + k0, k);
            load_matrix_sync(fb[i], b + (col + 16 * i) * k + k0, k);
        }
        for (int i = 0; i < 4; i++)
            mma_sync(acc[i / 2][i % 2], fa[i / 2], fb[i % 2], acc[i / 2][i % 2]);
    }
    for (int i = 0; i < 4; i++)
        store_matrix_sync(c + (row + i / 2 * 16) * n + col + i % 2 * 16, acc[i / 2][i % 2], n,
                          mem_row_major);
}

// 128 x 128 x 32 tiles, three cp.async stages, ldmatrix, 64 x 32 results per warp.
constexpr int PITCH = 80, STAGE = 256 * PITCH;
KERNEL __launch_bounds__(256, 2) mma_gemm_pipelined(__nv_bfloat16 *c, const __nv_bfloat16 *a,
                                                    const __nv_bfloat16 *b, int n, int k)
{
    extern __shared__ __align__(16) char smem[];
    int t = threadIdx.x, lane = t % 32, wm = t / 128 * 64, wn = t / 32 % 4 * 32, tiles = k / 32;
    uint32_t base = saddr(smem);
    auto fetch = [&](int tile) {
        if (tile < tiles)
            for (int r = t / 4; r < 128; r += 64) {
                uint32_t dst = base + tile % 3 * STAGE + r * PITCH + t % 4 * 16;
                cp16(dst, a + (blockIdx.y * 128 + r) * k + tile * 32 + t % 4 * 8);
                cp16(dst + 128 * PITCH, b + (blockIdx.x * 128 + r) * k + tile * 32 + t % 4 * 8);
            }
        cp_commit();
    };
    float acc[4][4][4] = {};
    fetch(0), fetch(1);
    for (int tile = 0; tile < tiles; tile++) {
        cp_wait<1>();
        __syncthreads();
        fetch(tile + 2);
        uint32_t s = base + tile % 3 * STAGE;
#pragma unroll
        for (int kk = 0; kk < 64; kk += 32) {
            uint32_t fa[4][4], fb[8];
#pragma unroll
            for (int i = 0; i < 4; i++)
                ldm4(fa[i], s + (wm + 16 * i + lane % 16) * PITCH + kk + lane / 16 * 16);
#pragma unroll
            for (int j = 0; j < 2; j++)
                ldm4(fb + 4 * j, s + (128 + wn + 16 * j + lane % 8 + lane / 16 * 8) * PITCH + kk +
                                     lane / 8 % 2 * 16);
#pragma unroll
            for (int i = 0; i < 16; i++)
                mma_bf16(acc[i / 4][i % 4], fa[i / 4], fb + i % 4 * 2);
        }
    }
#pragma unroll
    for (int i = 0; i < 32; i++) {
        float *v = acc[i / 8][i / 2 % 4] + i % 2 * 2;
        int row = blockIdx.y * 128 + wm + i / 8 * 16 + i % 2 * 8 + lane / 4,
            col = blockIdx.x * 128 + wn + i / 2 % 4 * 8 + lane % 4 * 2;
        *(__nv_bfloat162 *)(c + row * n + col) = __floats2bfloat162_rn(v[0], v[1]);
    }
}

// X <- X x W^T again and again, 16 rows of 64 per warp; X and the 64 x 64 W stay in registers.
KERNEL __launch_bounds__(128) mma_power_iteration(uint32_t *x, const uint32_t *w, int steps)
{
    int lane = threadIdx.x % 32, g = lane / 4, q = lane % 4;
    x += (blockIdx.x * 4 + threadIdx.x / 32) * 16 * 32;
    uint32_t fa[16], fb[8][8];
#pragma unroll
    for (int i = 0; i < 64; i++)
        fb[i / 8][i % 8] = w[(i / 8 * 8 + g) * 32 + i % 8 * 4 + q];
#pragma unroll
    for (int i = 0; i < 16; i++)
        fa[i] = x[(g + i % 2 * 8) * 32 + i / 2 * 4 + q];
    for (int s = 0; s < steps; s++) {
        float acc[8][4] = {};
#pragma unroll
        for (int i = 0; i < 32; i++)
            mma_f16(acc[i % 8], fa + i / 8 * 4, fb[i % 8] + i / 8 * 2);
#pragma unroll
        for (int i = 0; i < 16; i++)
            fa[i] = pack_f16(acc[i / 2][i % 2 * 2], acc[i / 2][i % 2 * 2 + 1]);
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        x[(g + i % 2 * 8) * 32 + i / 2 * 4 + q] = fa[i];
}

int main()
{
    seed = 0x275405f9u;
    {
        const int m = 1536, n = 1536, k = 2048;
        Buf<half> a(m * k, sym_as<half>), b(n * k, sym_as<half>);
        Buf<float> c(m * n);
        wmma_gemm_global<<<dim3(n / 64, m / 64), 128>>>(c.d, a.d, b.d, n, k);
        c.done("wmma_gemm_global");
        spot(
            m, n, 1e-3, [&](int i, int j) { return c.h[i * n + j]; },
            [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
    {
        const int m = 2048, n = 2048, k = 1536;
        Buf<__nv_bfloat16> a(m * k, sym_as<bf16>), b(n * k, sym_as<bf16>), c(m * n);
        CK(cudaFuncSetAttribute(mma_gemm_pipelined, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                3 * STAGE));
        mma_gemm_pipelined<<<dim3(n / 128, m / 128), 256, 3 * STAGE>>>(c.d, a.d, b.d, n, k);
        c.done("mma_gemm_pipelined");
        spot(
            m, n, 1e-2, [&](int i, int j) { return (float)c.h[i * n + j]; },
            [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
    {
        const int rows = 396 * 64, steps = 96;
        Buf<half> x(rows * 64, sym_as<half>), w(64 * 64, [] {
            return __float2half(uni(0.001f, 0.03025f));
        }); // rows of W sum to about 1
        std::vector<half> x0 = x.h;
        mma_power_iteration<<<rows / 64, 128>>>((uint32_t *)x.d, (uint32_t *)w.d, steps);
        x.done("mma_power_iteration");
        spot(
            rows, 64, 1e-2, [&](int i, int j) { return (float)x.h[i * 64 + j]; },
            [&](int i, int j) {
                double v[2][64], wd[64 * 64];
                for (int e = 0; e < 64 * 64; e++)
                    wd[e] = (float)w.h[e];
                for (int e = 0; e < 64; e++)
                    v[0][e] = (float)x0[i * 64 + e];
                for (int s = 0; s < steps; s++)
                    for (int r = 0; r < 64; r++) {
                        double sum = 0;
                        for (int e = 0; e < 64; e++)
                            sum += v[s & 1][e] * wd[r * 64 + e];
                        v[~s & 1][r] = sum;
                    }
                return v[steps & 1][j];
            });
    }
}
