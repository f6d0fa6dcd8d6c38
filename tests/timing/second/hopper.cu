// nvcc: -O2 -gencode arch=compute_90a,code=compute_90a
// Tensor maps, wgmma and clusters. The GEMMs compute C = A x B^T.
#include "../wgmma.h"
#include <cooperative_groups.h>

// A 32 x 32 tile comes in and goes out by TMA; the swizzle spreads its columns over the banks.
KERNEL tma_transpose(MAP out, MAP in)
{
    __shared__ __align__(1024) float a[32][32], b[32][32];
    __shared__ Ring<1> ring;
    int t = threadIdx.x, x = t % 32;
    ring.init(1);
    __syncthreads();
    if (t == 0)
        tma_load(saddr(a), in, blockIdx.x * 32, blockIdx.y * 32, ring.acquire(0, sizeof a));
    ring.wait(0);
#pragma unroll
    for (int i = 0; i < 8; i++) {
        int y = t / 32 + 4 * i;
        b[x][y ^ x % 8 * 4] = a[y][x ^ y % 8 * 4];
    }
    fence_async();
    __syncthreads();
    if (t == 0)
        tma_store(out, blockIdx.y * 32, blockIdx.x * 32, saddr(b)), tma_store_wait();
}

// 128 x 256 x 64 tiles: a producer warp, two consumer warpgroups, and results stored by TMA.
constexpr int TILE = 128 * 128;
KERNEL __launch_bounds__(288, 1) wgmma_gemm_tma(MAP c, MAP a, MAP b, int tiles)
{
    __shared__ Ring<4> ring;
    char *shared = aligned_shared();
    uint32_t base = saddr(shared), t = threadIdx.x;
    ring.init(8);
    __syncthreads();
    if (t >= 256) {
        for (int i = 0; t == 256 && i < tiles; i++) {
            uint32_t bar = ring.acquire(i, 3 * TILE), s = base + i % 4 * 3 * TILE;
            tma_load(s, a, i * 64, blockIdx.y * 128, bar);
            tma_load(s + TILE, b, i * 64, blockIdx.x * 256, bar);
        }
        return;
    }
    float d[128] = {};
    for (int i = 0; i < tiles; i++) {
        uint32_t s = base + i % 4 * 3 * TILE;
        ring.wait(i);
        wgmma_tile<wgmma_bf16>(d, s + t / 128 * (TILE / 2), s + TILE);
        wgmma_wait<1>();
        if (i > 0)
            ring.release(i - 1);
    }
    wgmma_wait<0>();
    asm volatile("bar.sync 1, 256;" ::: "memory");
    each_pair(d, [&](int row, int col, float x, float y) {
        *(__nv_bfloat162 *)(shared + col / 64 * TILE + row * 128 + (col % 64 * 2 ^ row % 8 * 16)) =
            __floats2bfloat162_rn(x, y);
    });
    fence_async();
    asm volatile("bar.sync 1, 256;" ::: "memory");
    if (t == 0) {
        for (int j = 0; j < 4; j++)
            tma_store(c, blockIdx.x * 256 + j * 64, blockIdx.y * 128, base + j * TILE);
        tma_store_wait();
    }
}

// TF32 on 128 x 128 x 32 tiles. Two blocks share a tile of B: each multicasts half of it.
KERNEL __cluster_dims__(2, 1, 1) __launch_bounds__(288)
    wgmma_tf32_multicast(float *c, MAP a, MAP b, int n, int tiles)
{
    __shared__ Ring<5> ring;
    auto cluster = cooperative_groups::this_cluster();
    uint32_t base = saddr(aligned_shared()), t = threadIdx.x, rank = cluster.block_rank();
    ring.init(16);
    cluster.sync();
    if (t < 256) {
        float d[64] = {};
        for (int i = 0; i < tiles; i++) {
            uint32_t s = base + i % 5 * 2 * TILE;
            ring.wait(i);
            wgmma_tile<wgmma_tf32>(d, s + t / 128 * (TILE / 2), s + TILE);
            wgmma_wait<0>();
            ring.release_all(i, 2);
        }
        c += blockIdx.x * 128 * n + blockIdx.y * 128;
        each_pair(d, [&](int row, int col, float x, float y) {
            *(float2 *)(c + row * n + col) = {x, y};
        });
    } else if (t == 256) {
        for (int i = 0; i < tiles; i++) {
            uint32_t bar = ring.acquire(i, 2 * TILE), s = base + i % 5 * 2 * TILE;
            tma_load(s, a, i * 32, blockIdx.x * 128, bar);
            tma_multicast(s + TILE + rank * (TILE / 2), b, i * 32, blockIdx.y * 128 + rank * 64,
                          bar, 3);
        }
    }
    __syncwarp();
    cluster.sync();
}

// A histogram too large for one block, spread over the shared memory of four.
constexpr int BINS = 8192;
KERNEL __cluster_dims__(4, 1, 1) cluster_histogram(unsigned *total, const uint16_t *values, int n)
{
    __shared__ unsigned bins[BINS];
    auto cluster = cooperative_groups::this_cluster();
    for (int i = threadIdx.x; i < BINS; i += blockDim.x)
        bins[i] = 0;
    cluster.sync();
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
        unsigned v = values[i];
        atomicAdd(cluster.map_shared_rank(bins, v / BINS) + v % BINS, 1);
    }
    cluster.sync();
    for (int i = threadIdx.x; i < BINS; i += blockDim.x)
        atomicAdd(total + cluster.block_rank() * BINS + i, bins[i]);
}

int main()
{
    seed = 0xa83d5b11u;
    {
        const int rows = 3072, columns = 4096;
        Buf<float> in(rows * columns, sym), out(rows * columns);
        tma_transpose<<<dim3(columns / 32, rows / 32), 128>>>(tensor_map(out, rows, 32, 32),
                                                              tensor_map(in, columns, 32, 32));
        verify("tma_transpose", out, rows, 0, [&](int i, int j) { return in.h[j * columns + i]; });
    }
    {
        const int m = 2048, n = 2048, k = 1152, shared = 12 * TILE + 1024;
        Buf<bf16> a(m * k, sym), b(n * k, sym), c(m * n);
        allow_shared(wgmma_gemm_tma, shared);
        wgmma_gemm_tma<<<dim3(n / 256, m / 128), 288, shared>>>(tensor_map(c, n, 128, 64),
                                                                tensor_map(a, k, 128, 64),
                                                                tensor_map(b, k, 256, 64), k / 64);
        verify("wgmma_gemm_tma", c, n, 1e-2, [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
    {
        const int m = 1024, n = 2048, k = 2304, shared = 10 * TILE + 1024;
        Buf<float> a(m * k, sym), b(n * k, sym), c(m * n);
        allow_shared(wgmma_tf32_multicast, shared);
        wgmma_tf32_multicast<<<dim3(m / 128, n / 128), 288, shared>>>(
            c.d, tensor_map(a, k, 128, 32), tensor_map(b, k, 64, 32), n, k / 32);
        verify("wgmma_tf32_multicast", c, n, 3e-2,
               [&](int i, int j) { return dot_nt(a, b, i, j, k); });
    }
    {
        const int n = 4 << 20;
        Buf<uint16_t> values(n, below(4 * BINS));
        Buf<unsigned> total(4 * BINS, zero<unsigned>);
        cluster_histogram<<<128, 512>>>(total.d, values.d, n);
        std::vector<int> counts(4 * BINS);
        for (int v : values.h)
            counts[v]++;
        verify("cluster_histogram", total, 1, 0, [&](int i, int) { return counts[i]; });
    }
}
