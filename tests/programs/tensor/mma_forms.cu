// nvcc: -arch=sm_90
// mma.sync and mma.sp, one instruction per warp: f16, bf16, tf32, e4m3, e5m2, s8, u8 and f64, dense
// and 2:4 sparse.
#include "tensor.h"

struct Form {
    const char *op;
    int m, k;
    Ty ta, tb, tc;
    int na, nb, nc, selector;
}; // selector < 0: dense
const int TILES =
    8; // one block each; every lane gets 8 A, 4 B and 4 C registers, packed by the host

static void run(const Form &f, const void *kernel)
{
    char label[128];
    snprintf(label, sizeof label, f.selector < 0 ? "%s" : "%s selector=%d", f.op, f.selector);
    int reg = f.ta == F64 ? 8 : 4, ka = f.selector < 0 ? f.k : f.k / 2, span = span_for(f.tc);
    for (int wide = 0; wide < 2; wide++) {
        seed(label, wide);
        Mat A(f.ta, TILES * f.m, ka, wide, span), B(f.tb, 8, f.k, wide, span),
            C(f.tc, TILES * f.m, 8, wide, 2 * span), D = C;
        std::vector<u32> meta(TILES * 32);
        for (u32 &m : meta)
            m = random_metadata(f.ta);
        auto c_offset = [&](int thread, int r) {
            int row = thread / 32 * f.m + thread % 32 / 4, t = thread % 4;
            return f.tc == F16 ? (row + 8 * r) * 16 + 4 * t
                               : ((row + 8 * (r / 2)) * 8 + 2 * t + r % 2) * reg;
        };
        std::vector<u8> packed(TILES * 32 * 16 * reg);
        for (int thread = 0; thread < TILES * 32; thread++) {
            int g = thread % 32 / 4, t = thread % 4;
            u8 *to = &packed[thread * 16 * reg];
            for (int r = 0; r < f.na; r++)
                memcpy(to + r * reg,
                       &A.raw[(thread / 32 * f.m + g + 8 * (r % 2)) * ka * size_of(f.ta) +
                              (r / 2 * 4 + t) * reg],
                       reg);
            for (int r = 0; r < f.nb; r++)
                memcpy(to + (8 + r) * reg, &B.raw[g * f.k * size_of(f.tb) + (r * 4 + t) * reg],
                       reg);
            for (int r = 0; r < f.nc; r++)
                memcpy(to + (12 + r) * reg, &C.raw[c_offset(thread, r)], reg);
        }
        Buf<u8> in(packed), out(TILES * 32 * f.nc * reg);
        Buf<u32> e(meta);
        void *args[] = {&in.p, &e.p, &out.p};
        CK(cudaLaunchKernel(kernel, TILES, 32, args, 0, 0));
        std::vector<u8> got = out.read();
        for (int i = 0; i < TILES * 32 * f.nc; i++)
            memcpy(&D.raw[c_offset(i / f.nc, i % f.nc)], &got[i * reg], reg);
        report(label, KIND[wide], D.raw,
               wide ? -1
                    : product_ok(
                          f.selector < 0 ? A : expand_sparse(A, meta, f.k, f.na == 4, f.selector),
                          B, &C, D));
    }
}

#define KERNEL(ID, Reg, X, OP, NA, NB, NC, TAIL)                                                   \
    __global__ void ID(const Reg *in, const u32 *metas, Reg *out)                                  \
    {                                                                                              \
        int thread = blockIdx.x * 32 + threadIdx.x;                                                \
        const Reg *a = in + 16 * thread, *b = a + 8, *c = a + 12;                                  \
        u32 meta = metas[thread];                                                                  \
        Reg d[4] = {};                                                                             \
        asm volatile(OP " " MMA_D##NC "," MMA_A##NA "," MMA_B##NB "," MMA_C##NC TAIL               \
                     ";" MMA_OPERANDS(X));                                                         \
        for (int r = 0; r < NC; r++)                                                               \
            out[thread * NC + r] = d[r];                                                           \
    }

// kernel, instruction, M, K, types of A, B and C, registers of A, B and C (, sparsity selector)
#define FORMS                                                                                      \
    DENSE(mma_00, "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32", 16, 8, F16, F16, F32, 2, 1,  \
          4)                                                                                       \
    DENSE(mma_01, "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16", 16, 8, F16, F16, F16, 2, 1,  \
          2)                                                                                       \
    DENSE(mma_02, "mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32", 16, 8, BF16, BF16, F32, 2, \
          1, 4)                                                                                    \
    DENSE(mma_03, "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32", 16, 4, TF32, TF32, F32, 2, \
          1, 4)                                                                                    \
    DENSE(mma_04, "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 16, 16, F16, F16, F32, 4,   \
          2, 4)                                                                                    \
    DENSE(mma_05, "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", 16, 16, F16, F16, F16, 4,   \
          2, 2)                                                                                    \
    DENSE(mma_06, "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", 16, 16, BF16, BF16, F32,  \
          4, 2, 4)                                                                                 \
    DENSE(mma_07, "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", 16, 8, TF32, TF32, F32, 4, \
          2, 4)                                                                                    \
    DENSE(mma_08, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", 16, 32, E4M3, E4M3, F32,  \
          4, 2, 4)                                                                                 \
    DENSE(mma_09, "mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32", 16, 32, E4M3, E5M2, F32,  \
          4, 2, 4)                                                                                 \
    DENSE(mma_10, "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e4m3.f32", 16, 32, E5M2, E4M3, F32,  \
          4, 2, 4)                                                                                 \
    DENSE(mma_11, "mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32", 16, 32, E5M2, E5M2, F32,  \
          4, 2, 4)                                                                                 \
    DENSE(mma_12, "mma.sync.aligned.m16n8k16.row.col.f32.e4m3.e4m3.f32", 16, 16, E4M3, E4M3, F32,  \
          2, 1, 4)                                                                                 \
    DENSE(mma_13, "mma.sync.aligned.m16n8k32.row.col.f16.e4m3.e5m2.f16", 16, 32, E4M3, E5M2, F16,  \
          4, 2, 2)                                                                                 \
    DENSE(mma_14, "mma.sync.aligned.m16n8k16.row.col.f16.e5m2.e5m2.f16", 16, 16, E5M2, E5M2, F16,  \
          2, 1, 2)                                                                                 \
    DENSE(mma_15, "mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32", 8, 16, S8, S8, S32, 1, 1, 2)   \
    DENSE(mma_16, "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32", 8, 16, S8, U8, S32,  \
          1, 1, 2)                                                                                 \
    DENSE(mma_17, "mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32", 8, 16, U8, S8, S32, 1, 1, 2)   \
    DENSE(mma_18, "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.u8.u8.s32", 8, 16, U8, U8, S32,  \
          1, 1, 2)                                                                                 \
    DENSE(mma_19, "mma.sync.aligned.m16n8k16.row.col.satfinite.s32.s8.s8.s32", 16, 16, S8, S8,     \
          S32, 2, 1, 4)                                                                            \
    DENSE(mma_20, "mma.sync.aligned.m16n8k16.row.col.s32.s8.u8.s32", 16, 16, S8, U8, S32, 2, 1, 4) \
    DENSE(mma_21, "mma.sync.aligned.m16n8k16.row.col.satfinite.s32.u8.s8.s32", 16, 16, U8, S8,     \
          S32, 2, 1, 4)                                                                            \
    DENSE(mma_22, "mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32", 16, 16, U8, U8, S32, 2, 1, 4) \
    DENSE(mma_23, "mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", 16, 32, S8, S8, S32, 4, 2, 4) \
    DENSE(mma_24, "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.s8.u8.s32", 16, 32, S8, U8,     \
          S32, 4, 2, 4)                                                                            \
    DENSE(mma_25, "mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32", 16, 32, U8, S8, S32, 4, 2, 4) \
    DENSE(mma_26, "mma.sync.aligned.m16n8k32.row.col.satfinite.s32.u8.u8.s32", 16, 32, U8, U8,     \
          S32, 4, 2, 4)                                                                            \
    DOUBLE(mma_27, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64", 8, 4, F64, F64, F64, 1, 1,   \
           2)                                                                                      \
    DOUBLE(mma_28, "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64", 16, 4, F64, F64, F64, 2, 1, \
           4)                                                                                      \
    DOUBLE(mma_29, "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64", 16, 8, F64, F64, F64, 4, 2, \
           4)                                                                                      \
    DOUBLE(mma_30, "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64", 16, 16, F64, F64, F64, 8,  \
           4, 4)                                                                                   \
    DOUBLE(mma_31, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64.rz", 8, 4, F64, F64, F64, 1,   \
           1, 2)                                                                                   \
    DOUBLE(mma_32, "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64.rm", 8, 4, F64, F64, F64, 1,   \
           1, 2)                                                                                   \
    DOUBLE(mma_33, "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64.rp", 16, 8, F64, F64, F64, 4, \
           2, 4)                                                                                   \
    SPARSE(mma_34, "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 16,   \
           16, F16, F16, F32, 2, 2, 4, 0)                                                          \
    SPARSE(mma_35, "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 16, 16, F16, F16, F32,  \
           2, 2, 4, 1)                                                                             \
    SPARSE(mma_36, "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 16,   \
           16, F16, F16, F32, 2, 2, 4, 2)                                                          \
    SPARSE(mma_37, "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32", 16, 16, F16, F16, F32,  \
           2, 2, 4, 3)                                                                             \
    SPARSE(mma_38, "mma.sp.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", 16, 32, F16, F16, F32,  \
           4, 4, 4, 0)                                                                             \
    SPARSE(mma_39, "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32", 16,   \
           32, F16, F16, F32, 4, 4, 4, 1)                                                          \
    SPARSE(mma_40, "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", 16,   \
           16, F16, F16, F16, 2, 2, 2, 1)                                                          \
    SPARSE(mma_41, "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f16.f16.f16.f16", 16,   \
           32, F16, F16, F16, 4, 4, 2, 0)                                                          \
    SPARSE(mma_42, "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32", 16, \
           16, BF16, BF16, F32, 2, 2, 4, 2)                                                        \
    SPARSE(mma_43, "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32", 16, \
           32, BF16, BF16, F32, 4, 4, 4, 1)                                                        \
    SPARSE(mma_44, "mma.sp::ordered_metadata.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", 16,  \
           8, TF32, TF32, F32, 2, 2, 4, 3)                                                         \
    SPARSE(mma_45, "mma.sp::ordered_metadata.sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", 16, \
           16, TF32, TF32, F32, 4, 4, 4, 1)                                                        \
    SPARSE(mma_46, "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32", 16, 32, \
           S8, S8, S32, 2, 2, 4, 0)                                                                \
    SPARSE(mma_47,                                                                                 \
           "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.satfinite.s32.u8.s8.s32", 16,   \
           32, U8, S8, S32, 2, 2, 4, 1)                                                            \
    SPARSE(mma_48, "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.s32.u8.u8.s32", 16, 64, \
           U8, U8, S32, 4, 4, 4, 0)                                                                \
    SPARSE(mma_49,                                                                                 \
           "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.satfinite.s32.s8.u8.s32", 16,   \
           64, S8, U8, S32, 4, 4, 4, 0)                                                            \
    SPARSE(mma_50, "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.f32.e4m3.e4m3.f32", 16, \
           64, E4M3, E4M3, F32, 4, 4, 4, 0)                                                        \
    SPARSE(mma_51, "mma.sp::ordered_metadata.sync.aligned.m16n8k64.row.col.f32.e5m2.e5m2.f32", 16, \
           64, E5M2, E5M2, F32, 4, 4, 4, 0)

#define DENSE(ID, OP, M, K, TA, TB, TC, NA, NB, NC) KERNEL(ID, u32, "r", OP, NA, NB, NC, "")
#define DOUBLE(ID, OP, M, K, TA, TB, TC, NA, NB, NC) KERNEL(ID, double, "d", OP, NA, NB, NC, "")
#define SPARSE(ID, OP, M, K, TA, TB, TC, NA, NB, NC, SEL)                                          \
    KERNEL(ID, u32, "r", OP, NA, NB, NC, ",%20," #SEL)
FORMS
#undef DENSE
#undef DOUBLE
#undef SPARSE

int main()
{
#define SPARSE(ID, ...) run({__VA_ARGS__}, (void *)ID);
#define DENSE(ID, ...) run({__VA_ARGS__, -1}, (void *)ID);
#define DOUBLE DENSE
    FORMS
}
