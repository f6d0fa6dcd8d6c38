// nvcc: -O3 -arch=sm_90
// The workloads of run.py. usage: kernels NAME. Each checks its result and prints one figure.
#include "bench.h"

#include <cuda_fp16.h>

__global__ void add(const float *a, const float *b, float *c, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        c[i] = a[i] + b[i];
}

// Prints the bytes that it touches.
static double vector_add()
{
    const int n = 50000;
    std::vector<float> a(n, 1), b(n, 2), c(n);
    float *sum = upload(c);
    add<<<(n + 255) / 256, 256>>>(upload(a), upload(b), sum, n);
    download(c, sum);
    EXPECT(c[0] == 3 && c[n - 1] == 3);
    return 6.0 * n * sizeof(float);
}

__global__ void count_blocks(unsigned *counts)
{
    if (threadIdx.x == 0)
        atomicAdd(counts + blockIdx.x / 10000, 1);
}

static double many_blocks()
{
    std::vector<unsigned> counts(1000);
    unsigned *device = upload(counts);
    count_blocks<<<10000000, 32>>>(device);
    download(counts, device);
    EXPECT(counts == std::vector<unsigned>(1000, 10000));
    return 2.0 * counts.size() * sizeof(unsigned);
}

__global__ void iterate(unsigned *out, int steps)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i;
    for (int k = 0; k < steps; k++)
        x = (x ^ x >> 7) * 1664525 + k;
    out[i] = x;
}

// Prints seconds.
static double compute_bound()
{
    const int steps = 20000;
    std::vector<unsigned> out(512 * 256);
    unsigned *device = upload(out), x = 5;
    double taken = seconds([&] { iterate<<<512, 256>>>(device, steps); });
    download(out, device);
    for (int k = 0; k < steps; k++)
        x = (x ^ x >> 7) * 1664525 + k;
    EXPECT(out[5] == x);
    return taken;
}

// C = A B^T. A block of four warps makes a tile of 64 by 64, with ldmatrix and mma.sync.
__global__ void mma_gemm(const half *a, const half *b, float *c, int n)
{
    __shared__ uint4 tiles[2][64][5];
    int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 32, left = threadIdx.x / 32 % 2 * 32;
    float sums[2][4][4] = {};
    for (int base = 0; base < n; base += 32) {
        for (int i = threadIdx.x; i < 256; i += 128) {
            tiles[0][i / 4][i % 4] =
                ((const uint4 *)(a + (blockIdx.y * 64 + i / 4) * n + base))[i % 4];
            tiles[1][i / 4][i % 4] =
                ((const uint4 *)(b + (blockIdx.x * 64 + i / 4) * n + base))[i % 4];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < 2; k++) {
            unsigned f[4][4];
#pragma unroll
            for (int i = 0; i < 4; i++)
                asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
                             : "=r"(f[i][0]), "=r"(f[i][1]), "=r"(f[i][2]), "=r"(f[i][3])
                             : "l"(&tiles[i / 2][(i / 2 ? left : top) + i % 2 * 16 +
                                                 lane % 16][2 * k + lane / 16]));
#pragma unroll
            for (int i = 0; i < 8; i++) {
                float *s = sums[i / 4][i % 4];
                const unsigned *x = f[i / 4], *y = f[2 + i % 4 / 2] + i % 2;
                asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
                    "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                    : "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
                    : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[2]));
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 32; i++)
        c[(blockIdx.y * 64 + top + i / 16 * 16 + i / 2 % 2 * 8 + lane / 4) * n + blockIdx.x * 64 +
          left + i / 4 % 4 * 8 + lane % 4 * 2 + i % 2] = sums[i / 16][i / 4 % 4][i % 4];
}

// Prints GFLOP/s.
static double mma()
{
    const int n = 1024;
    return time_gemm<half>(n, [](const half *a, const half *b, float *c) {
        mma_gemm<<<dim3(n / 64, n / 64), 128>>>(a, b, c, n);
    });
}

int main(int count, char **words)
{
    return run_named(count, words,
                     {{"vector_add", vector_add},
                      {"many_blocks", many_blocks},
                      {"compute_bound", compute_bound},
                      {"mma", mma}});
}
