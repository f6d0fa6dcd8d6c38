// nvcc: -O2 -gencode arch=compute_90a,code=compute_90a
// A warp-specialised bf16 GEMM, C = A x B^T: bulk copies, mbarriers and wgmma on 128 x 256 x 64
// tiles. The host packs both operands tile by tile in the 128-byte swizzle, so no tensor map is
// needed.
#include "../host.h"
#include "../wgmma.h"

constexpr int STAGES = 4, A_BYTES = 128 * 128, B_BYTES = 256 * 128, STAGE = A_BYTES + B_BYTES;

KERNEL __launch_bounds__(288, 1)
    wgmma_gemm_bulk(bf16 *c, const char *a, const char *b, int n, int tiles)
{
    extern __shared__ char smem[];
    __shared__ uint64_t bars[2 * STAGES];
    uint32_t base = (saddr(smem) + 1023) & ~1023u, full = saddr(bars), vacant = full + 8 * STAGES;
    int t = threadIdx.x;
    if (t == 0) {
        for (int s = 0; s < STAGES; s++) {
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(full + 8 * s) : "memory");
            asm volatile("mbarrier.init.shared::cta.b64 [%0], 8;" ::"r"(vacant + 8 * s) : "memory");
        }
        fence_async();
    }
    __syncthreads();
    if (t >= 256) {
        if (t == 256)
            for (int i = 0; i < tiles; i++) {
                int s = i % STAGES;
                if (i >= STAGES)
                    bar_wait(vacant + 8 * s, (i / STAGES - 1) & 1);
                asm volatile(
                    "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full + 8 * s),
                    "r"(STAGE)
                    : "memory");
                bulk(base + s * STAGE, a + (size_t)(blockIdx.y * tiles + i) * A_BYTES, A_BYTES,
                     full + 8 * s);
                bulk(base + s * STAGE + A_BYTES, b + (size_t)(blockIdx.x * tiles + i) * B_BYTES,
                     B_BYTES, full + 8 * s);
            }
        return;
    }
    float d[128] = {};
    for (int i = 0; i < tiles; i++) {
        int s = i % STAGES;
        bar_wait(full + 8 * s, i / STAGES & 1);
        uint64_t da = descriptor(base + s * STAGE + t / 128 * 64 * 128),
                 db = descriptor(base + s * STAGE + A_BYTES);
        wgmma_fence();
#pragma unroll
        for (int kk = 0; kk < 4; kk++)
            wgmma_bf16(d, da + 2 * kk, db + 2 * kk);
        wgmma_commit();
        wgmma_wait<0>();
        if (t % 32 == 0)
            asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(vacant + 8 * s)
                         : "memory");
    }
    c += (blockIdx.y * 128 + t / 32 * 16 + t % 32 / 4) * n + blockIdx.x * 256 + t % 4 * 2;
#pragma unroll
    for (int i = 0; i < 64; i++) {
        asm volatile("" : "+f"(d[2 * i]), "+f"(d[2 * i + 1])::"memory");
        *(__nv_bfloat162 *)(c + i % 2 * 8 * n + i / 2 * 8) =
            __floats2bfloat162_rn(d[2 * i], d[2 * i + 1]);
    }
}

static void pack(Buf<bf16> &dst, const Buf<bf16> &src, int rows, int k, int tile_rows)
{
    for (int r = 0; r < rows; r++)
        for (int x = 0; x < k; x++) {
            size_t tile = (size_t)(r / tile_rows) * (k / 64) + x / 64;
            dst.h[(tile * tile_rows + r % tile_rows) * 64 + (x % 64 ^ r % 8 * 8)] =
                src.h[(size_t)r * k + x];
        }
    dst.up();
}

int main()
{
    seed = 0x2d004a5bu;
    const int m = 1536, n = 2816, k = 3072, shared = STAGES * STAGE + 1024;
    Buf<bf16> a(m * k, sym_as<bf16>), b(n * k, sym_as<bf16>), pa(m * k), pb(n * k), c(m * n);
    pack(pa, a, m, k, 128);
    pack(pb, b, n, k, 256);
    CK(cudaFuncSetAttribute(wgmma_gemm_bulk, cudaFuncAttributeMaxDynamicSharedMemorySize, shared));
    wgmma_gemm_bulk<<<dim3(n / 256, m / 128), 288, shared>>>(c.d, (char *)pa.d, (char *)pb.d, n,
                                                             k / 64);
    c.done("wgmma_gemm_bulk");
    spot(
        m, n, 1e-2, [&](int i, int j) { return (float)c.h[i * n + j]; },
        [&](int i, int j) { return dot_nt(a, b, i, j, k); });
}
