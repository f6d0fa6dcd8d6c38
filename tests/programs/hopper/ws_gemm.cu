// nvcc: -gencode arch=compute_90a,code=compute_90a -lcuda
// A warp-specialised GEMM: TMA producer, two wgmma consumers, setmaxnreg, an mbarrier ring and a
// TMA store, against a host reference.
#include "hopper.h"

const int TILE = 128, BK = 64, STAGES = 3, OPERAND = TILE * BK * 2;
const int SHARED = STAGES * 2 * OPERAND + TILE * TILE * 4 + 1024;

// D (M x N, f32) = A (M x K) * B (N x K)^T. The tensor maps clip every edge.
template <Ty IN>
__global__ void __launch_bounds__(384, 1)
    gemm(const __grid_constant__ CUtensorMap map_a, const __grid_constant__ CUtensorMap map_b,
         const __grid_constant__ CUtensorMap map_d, int k_tiles)
{
    extern __shared__ u8 dynamic[];
    __shared__ u64 full[STAGES], empty[STAGES];
    u8 *ring = align_1024(dynamic);
    int group = threadIdx.x / 128, t = threadIdx.x % 128, m0 = blockIdx.y * TILE,
        n0 = blockIdx.x * TILE;
    if (threadIdx.x == 0)
        for (int s = 0; s < STAGES; s++) {
            bar_init(&full[s], 1);
            bar_init(&empty[s], 8);
        }
    fence_async();
    __syncthreads();
    if (group == 0) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 40;");
        if (t == 0)
            for (int k = 0; k < k_tiles; k++) {
                int s = k % STAGES;
                bar_wait(&empty[s], k / STAGES % 2 ^ 1);
                bar_arrive_expect(&full[s], 2 * OPERAND);
                tma_load_2d(ring + 2 * s * OPERAND, &map_a, k * BK, m0, &full[s]);
                tma_load_2d(ring + (2 * s + 1) * OPERAND, &map_b, k * BK, n0, &full[s]);
            }
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
        int half = group - 1;
        float d[64] = {};
        for (int k = 0; k < k_tiles; k++) {
            int s = k % STAGES;
            u32 a = smem_addr(ring) + 2 * s * OPERAND + half * (OPERAND / 2),
                b = smem_addr(ring) + (2 * s + 1) * OPERAND;
            bar_wait(&full[s], k / STAGES % 2);
            __syncwarp();
            pin(d);
            wg_fence();
#pragma unroll
            for (int i = 0; i < BK / 16; i++) {
                u64 da = descriptor(a + 32 * i, 16, 1024, 128),
                    db = descriptor(b + 32 * i, 16, 1024, 128);
                if (IN == F16)
                    WGMMA_SS(64, "+f", "m64n128k16.f32.f16.f16", ",1,1,0,0", d, da, db, 1);
                else
                    WGMMA_SS(64, "+f", "m64n128k16.f32.bf16.bf16", ",1,1,0,0", d, da, db, 1);
            }
            wg_commit();
            wg_wait<0>();
            pin(d);
            if (t % 32 == 0)
                bar_arrive(&empty[s]);
        }
        // Four boxes of 64 rows by 32 columns, in the 128-byte swizzle.
        u8 *out = ring + STAGES * 2 * OPERAND + half * (64 * TILE * 4);
#pragma unroll
        for (int r = 0; r < 64; r += 2) {
            int row = t / 32 * 16 + r / 2 % 2 * 8 + t % 32 / 4, col = r / 4 * 8 + t % 4 * 2;
            *(float2 *)(out + swizzled(col / 32 * 8192 + row * 128 + col % 32 * 4, 128)) =
                make_float2(d[r], d[r + 1]);
        }
        fence_async();
        asm volatile("bar.sync %0, 128;" ::"r"(group) : "memory");
        if (t == 0) {
            for (int i = 0; i < 4; i++)
                asm volatile(
                    "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1,%2}], [%3];" ::
                        "l"(&map_d),
                    "r"(n0 + 32 * i), "r"(m0 + 64 * half), "r"(smem_addr(out + 8192 * i))
                    : "memory");
            bulk_finish();
        }
    }
}

template <Ty IN> static void run(int M, int N, int K)
{
    char label[96];
    snprintf(label, sizeof label, "gemm.%s %dx%dx%d", IN == F16 ? "f16" : "bf16", M, N, K);
    CK(cudaFuncSetAttribute(gemm<IN>, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED));
    for (int wide = 0; wide < 2; wide++) {
        seed(label, wide);
        Mat A(IN, M, K, wide, 10), B(IN, N, K, wide, 10), D(F32, M, N);
        Buf<u8> a(A.raw), b(B.raw), d(D.raw.size());
        gemm<IN><<<dim3((N + TILE - 1) / TILE, (M + TILE - 1) / TILE), 384, SHARED>>>(
            Tensor{IN, 2, {K, M}, {BK, TILE}, 128}.map(a.p, false),
            Tensor{IN, 2, {K, N}, {BK, TILE}, 128}.map(b.p, false),
            Tensor{F32, 2, {N, M}, {32, 64}, 128}.map(d.p, false), (K + BK - 1) / BK);
        D.raw = d.read();
        report(label, KIND[wide], D.raw, product_ok(A, B, nullptr, D, 1, wide ? 1e-5 : 0));
    }
}

int main()
{
    run<F16>(128, 128, 64);
    run<F16>(256, 256, 256);
    run<BF16>(256, 128, 256);
    run<BF16>(200, 148, 216);
}
