// nvcc: -O2 -arch=sm_90
// Convolution, attention and GEMM through mma.sync, WMMA and dp4a. The GEMMs compute C = A x B^T.
#include "../attention.h"
#include "../gemm.h"
#include <mma.h>

// A 3 x 3 convolution and ReLU on 28 x 28 images of 128 channels.
using Conv = BlockGemm<float, mma_f16, 128, 64, 64, 32, 64, 3>;
KERNEL __launch_bounds__(Conv::THREADS)
    conv_implicit_f16(half *y, const half *x, const half *w, int filters)
{
    Conv::run(9 * 256, Patches<28, 256>{x}, Rows{w, 9 * 256},
              [&](int row, int col, float u, float v) {
                  *(uint32_t *)(y + row * filters + col) = pack_f16(fmaxf(u, 0), fmaxf(v, 0));
              });
}

// int8 operands, dequantised with a scale for each row and each column.
using Int8 = BlockGemm<int, mma_s8, 128, 128, 64, 32, 64, 4>;
KERNEL __launch_bounds__(Int8::THREADS)
    gemm_s8_scaled(half *c, const int8_t *a, const int8_t *b, const float *__restrict__ scale,
                   int n, int k)
{
    Int8::run(k, Rows{a, k}, Rows{b, k}, [&](int row, int col, int u, int v) {
        *(uint32_t *)(c + row * n + col) =
            pack_f16(u * scale[row] * scale[col], v * scale[row] * scale[col + 1]);
    });
}

// Causal attention: 64 queries per block, double-buffered tiles of 64 keys.
KERNEL __launch_bounds__(128)
    flash_attention_mma(half *out, const half *q, const half *k, const half *v, int length)
{
    __shared__ __align__(16) half qs[64][72], ks[2][64][72], vs[2][64][72];
    int t = threadIdx.x, lane = t % 32, warp = t / 32, last = gridDim.x - 1 - blockIdx.x,
        head = blockIdx.y * length;
    auto fetch = [&](half(*dst)[72], const half *src, int tile) {
#pragma unroll
        for (int r = 0; r < 64; r += 16)
            cp16(saddr(&dst[r + t / 8][t % 8 * 8]),
                 src + (head + tile * 64 + r + t / 8) * 64 + t % 8 * 8);
        cp_commit();
    };
    fetch(qs, q, last), fetch(ks[0], k, 0), fetch(vs[0], v, 0);
    cp_wait<2>();
    __syncthreads();
    uint32_t fq[4][4];
#pragma unroll
    for (int i = 0; i < 4; i++)
        ldm4(fq[i], saddr(&qs[warp * 16 + lane % 16][16 * i + lane / 16 * 8]));
    OnlineSoftmax softmax;
    float o[32] = {};
    for (int tile = 0; tile <= last; tile++) {
        cp_wait<0>();
        __syncthreads();
        if (tile < last)
            fetch(ks[~tile & 1], k, tile + 1), fetch(vs[~tile & 1], v, tile + 1);
        float s[32] = {};
        uint32_t p[16], f[4];
#pragma unroll
        for (int i = 0; i < 16; i++) {
            ldm4(f, saddr(&ks[tile & 1][i % 4 * 16 + lane % 8 + lane / 16 * 8]
                             [i / 4 * 16 + lane / 8 % 2 * 8]));
            mma_f16(s + i % 4 * 8, fq[i / 4], f), mma_f16(s + i % 4 * 8 + 4, fq[i / 4], f + 2);
        }
        if (tile == last) {
#pragma unroll
            for (int i = 0; i < 32; i++)
                if (i / 4 * 8 + lane % 4 * 2 + i % 2 > warp * 16 + lane / 4 + i / 2 % 2 * 8)
                    s[i] = -INFINITY;
        }
        softmax.step(p, s, o);
#pragma unroll
        for (int i = 0; i < 16; i++) {
            ldm4_trans(f, saddr(&vs[tile & 1][i / 4 * 16 + lane % 16][i % 4 * 16 + lane / 16 * 8]));
            mma_f16(o + i % 4 * 8, p + i / 4 * 4, f),
                mma_f16(o + i % 4 * 8 + 4, p + i / 4 * 4, f + 2);
        }
    }
    softmax.store(out + (head + last * 64 + warp * 16) * 64, o);
}

// 128 x 64 x 32 tiles in one padded buffer, 32 x 32 results per warp.
KERNEL __launch_bounds__(256) wmma_gemm_shared(float *c, const bf16 *a, const bf16 *b, int n, int k)
{
    using namespace nvcuda::wmma;
    __shared__ __align__(32) bf16 as[128][40], bs[64][40];
    int t = threadIdx.x, row = t / 64 * 32, col = t / 32 % 2 * 32;
    a += (blockIdx.y * 128 + t / 4) * k + t % 4 * 8, b += (blockIdx.x * 64 + t / 4) * k + t % 4 * 8;
    fragment<accumulator, 16, 16, 16, float> acc[4];
    for (auto &f : acc)
        fill_fragment(f, 0.f);
    for (int k0 = 0; k0 < k; k0 += 32) {
        for (int r = 0; r < 128; r += 64)
            *(uint4 *)&as[r + t / 4][t % 4 * 8] = *(const uint4 *)(a + r * k + k0);
        *(uint4 *)&bs[t / 4][t % 4 * 8] = *(const uint4 *)(b + k0);
        __syncthreads();
        for (int kk = 0; kk < 32; kk += 16) {
            fragment<matrix_a, 16, 16, 16, bf16, row_major> fa[2];
            fragment<matrix_b, 16, 16, 16, bf16, col_major> fb[2];
            for (int i = 0; i < 2; i++)
                load_matrix_sync(fa[i], &as[row + 16 * i][kk], 40),
                    load_matrix_sync(fb[i], &bs[col + 16 * i][kk], 40);
            for (int i = 0; i < 4; i++)
                mma_sync(acc[i], fa[i / 2], fb[i % 2], acc[i]);
        }
        __syncthreads();
    }
    c += (blockIdx.y * 128 + row) * n + blockIdx.x * 64 + col;
    for (int i = 0; i < 4; i++)
        store_matrix_sync(c + i / 2 * 16 * n + i % 2 * 16, acc[i], n, mem_row_major);
}

// 64 x 64 tiles, 4 x 4 results per thread, four int8 values in each word.
KERNEL gemm_dp4a(int *c, const int *a, const int *b, int n, int words)
{
    __shared__ int as[64][17], bs[64][17];
    int tx = threadIdx.x, ty = threadIdx.y, acc[4][4] = {};
    for (int k0 = 0; k0 < words; k0 += 16) {
        for (int r = 0; r < 64; r += 16) {
            as[r + ty][tx] = a[(blockIdx.y * 64 + r + ty) * words + k0 + tx];
            bs[r + ty][tx] = b[(blockIdx.x * 64 + r + ty) * words + k0 + tx];
        }
        __syncthreads();
#pragma unroll
        for (int w = 0; w < 16; w++)
#pragma unroll
            for (int i = 0; i < 16; i++)
                acc[i / 4][i % 4] =
                    __dp4a(as[ty + i / 4 * 16][w], bs[tx + i % 4 * 16][w], acc[i / 4][i % 4]);
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 16; i++)
        c[(blockIdx.y * 64 + ty + i / 4 * 16) * n + blockIdx.x * 64 + tx + i % 4 * 16] =
            acc[i / 4][i % 4];
}

int main()
{
    seed = 0x19c4e85du;
    {
        const int pixels = 24 * 28 * 28, filters = 128;
        Buf<half> x(pixels * 128, sym), w(filters * 9 * 128, sym), y(pixels * filters);
        conv_implicit_f16<<<Conv::grid(pixels, filters), Conv::THREADS, Conv::SHARED>>>(
            y.d, x.d, w.d, filters);
        verify("conv_implicit_f16", y, filters, 2e-3,
               [&](int i, int j) { return fmax(conv3x3(x, w, 28, 128, i, j), 0); });
    }
    {
        const int m = 1024, n = 2048, k = 2048;
        Buf<int8_t> a(m * k, rnd), b(n * k, rnd);
        Buf<float> scale(n, between(0.002f, 0.01f));
        Buf<half> c(m * n);
        allow_shared(gemm_s8_scaled, Int8::SHARED);
        gemm_s8_scaled<<<Int8::grid(m, n), Int8::THREADS, Int8::SHARED>>>(c.d, a.d, b.d, scale.d, n,
                                                                          k);
        verify("gemm_s8_scaled", c, n, 2e-3,
               [&](int i, int j) { return dot_nt(a, b, i, j, k) * scale.h[i] * scale.h[j]; });
    }
    {
        const int heads = 32, length = 1024, n = heads * length * 64;
        Buf<half> q(n, between(-4, 4)), k(n, sym), v(n, sym), out(n);
        flash_attention_mma<<<dim3(length / 64, heads), 128>>>(out.d, q.d, k.d, v.d, length);
        verify("flash_attention_mma", out, 64, 2e-3, [&](int i, int j) {
            return attend(q, k, v, 64, i, j, i % length + 1,
                          [&](int key) { return i - i % length + key; });
        });
    }
    {
        const int m = 2048, n = 1280, k = 1024;
        Buf<bf16> a(m * k, sym), b(n * k, sym);
        Buf<float> c(m * n);
        wmma_gemm_shared<<<dim3(n / 64, m / 128), 256>>>(c.d, a.d, b.d, n, k);
        verify("wmma_gemm_shared", c, n, 1e-3, [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
    {
        const int n = 1024, k = 1024;
        Buf<int8_t> a(n * k, rnd), b(n * k, rnd);
        Buf<int> c(n * n);
        gemm_dp4a<<<dim3(n / 64, n / 64), dim3(16, 16)>>>(c.d, (int *)a.d, (int *)b.d, n, k / 4);
        verify("gemm_dp4a", c, n, 0, [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
}
