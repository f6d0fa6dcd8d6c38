// nvcc: -arch=sm_90
// A multi-stage f16 GEMM: cp.async (4, 8 and 16 bytes, zero fill past the end of K), commit and
// wait groups, ldmatrix, mma.sync.
#include "tensor.h"

const int TILE = 64, BK = 32, PITCH = BK + 8;

template <int BYTES> DEV void copy_async(void *dst, const void *src, int valid)
{
    if (BYTES == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(smem_addr(dst)),
                     "l"(src), "r"(valid)
                     : "memory");
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(smem_addr(dst)),
                     "l"(src), "n"(BYTES), "r"(valid)
                     : "memory");
}
DEV void load_x4(u32 *r, const u16 *p)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(smem_addr(p))
                 : "memory");
}

// D (M x N) = A (M x K) * B (N x K)^T, rows of A and B being ld apart. Four warps, 32 x 32 each.
template <int STAGES, int BYTES>
__global__ void __launch_bounds__(128)
    gemm(const u16 *A, const u16 *B, float *D, int N, int K, int ld)
{
    __shared__ __align__(16) u16 sa[STAGES][TILE][PITCH], sb[STAGES][TILE][PITCH];
    const int E = BYTES / 2, tiles = (K + BK - 1) / BK;
    int lane = threadIdx.x % 32, wm = threadIdx.x / 64 * 32, wn = threadIdx.x / 32 % 2 * 32;
    auto fetch = [&](int t) {
        if (t < tiles)
            for (int i = threadIdx.x * E; i < TILE * BK; i += 128 * E) {
                int row = i / BK, col = i % BK, k = t * BK + col, valid = 2 * max(0, min(E, K - k));
                if (!valid)
                    k = 0;
                copy_async<BYTES>(&sa[t % STAGES][row][col], A + (blockIdx.y * TILE + row) * ld + k,
                                  valid);
                copy_async<BYTES>(&sb[t % STAGES][row][col], B + (blockIdx.x * TILE + row) * ld + k,
                                  valid);
            }
        asm volatile("cp.async.commit_group;" ::: "memory");
    };
    float d[2][4][4] = {};
    for (int t = 0; t < STAGES - 1; t++)
        fetch(t);
    for (int t = 0; t < tiles; t++) {
        asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        __syncthreads();
        fetch(t + STAGES - 1);
#pragma unroll
        for (int k = 0; k < BK; k += 16) {
            u32 a[2][4], b[8];
            for (int i = 0; i < 2; i++) {
                load_x4(a[i], &sa[t % STAGES][wm + 16 * i + lane % 16][k + lane / 16 * 8]);
                load_x4(
                    b + 4 * i,
                    &sb[t % STAGES][wn + 16 * i + lane / 16 * 8 + lane % 8][k + lane / 8 % 2 * 8]);
            }
#pragma unroll
            for (int i = 0; i < 2; i++)
#pragma unroll
                for (int j = 0; j < 4; j++)
                    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, "
                                 "{%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                                 : "+f"(d[i][j][0]), "+f"(d[i][j][1]), "+f"(d[i][j][2]),
                                   "+f"(d[i][j][3])
                                 : "r"(a[i][0]), "r"(a[i][1]), "r"(a[i][2]), "r"(a[i][3]),
                                   "r"(b[2 * j]), "r"(b[2 * j + 1]));
        }
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
#pragma unroll
    for (int e = 0; e < 32; e++) {
        int i = e / 16, j = e / 4 % 4, r = e % 4;
        D[(blockIdx.y * TILE + wm + 16 * i + r / 2 * 8 + lane / 4) * N + blockIdx.x * TILE + wn +
          8 * j + lane % 4 * 2 + r % 2] = d[i][j][r];
    }
}

template <int STAGES, int BYTES> static void run(int M, int N, int K)
{
    char label[96];
    snprintf(label, sizeof label, "gemm.f16 %dx%dx%d stages=%d copy=%d", M, N, K, STAGES, BYTES);
    int ld = (K + 7) / 8 * 8;
    for (int wide = 0; wide < 2; wide++) {
        seed(label, wide);
        Mat A(F16, M, ld, wide, 10), B(F16, N, ld, wide, 10), D(F32, M, N);
        Buf<u8> a(A.raw), b(B.raw), d(D.raw.size());
        gemm<STAGES, BYTES>
            <<<dim3(N / TILE, M / TILE), 128>>>((u16 *)a.p, (u16 *)b.p, (float *)d.p, N, K, ld);
        D.raw = d.read();
        for (int m = 0; m < M; m++)
            for (int k = K; k < ld; k++)
                A.set(m, k, 0); // the padding must not count
        report(label, KIND[wide], D.raw, product_ok(A, B, nullptr, D, 1, wide ? 1e-5 : 0));
    }
}

int main()
{
    run<3, 16>(128, 128, 256);
    run<4, 16>(64, 192, 203);
    run<4, 16>(64, 64, 32);
    run<2, 8>(128, 64, 150);
    run<3, 4>(64, 64, 97);
}
