// nvcc: -gencode arch=compute_90a,code=compute_90a
// wgmma, one warpgroup, four K steps: A from shared memory and registers, every swizzle,
// transposes, many N, every type, scale-d, negation.
#include "hopper.h"

const int STEPS = 4, K_BYTES = 32 * STEPS, B_BASE = 64 * K_BYTES, IMAGE = B_BASE + 256 * K_BYTES;

// An operand tile is a grid of atoms of 8 lines by `width` bytes. K-major: a line is one row (of M
// or N) and the atoms of one K slice are adjacent. Transposed: a line is one k and the atoms of one
// M or N slice are adjacent.
struct Layout {
    int rows, width, transposed;
    __host__ __device__ int slice() const
    {
        return (transposed ? K_BYTES / 2 : rows) * width;
    }
    __host__ __device__ int offset(int row, int k_byte) const
    {
        int line = transposed ? k_byte / 2 : row,
            along = transposed ? 2 * row + k_byte % 2 : k_byte;
        return along / width * slice() + line * width + along % width;
    }
    __device__ u64 step(u32 base, int s) const
    {
        u32 start = base + offset(0, 32 * s);
        if (transposed && width == 16)
            return descriptor(start, 128, slice(), width);
        return descriptor(start, transposed || width == 16 ? slice() : 16, 8 * width, width);
    }
};

template <class F>
__global__ void __launch_bounds__(128)
    product(const uint4 *image, const u32 *A, u32 *CD, Layout la, Layout lb, int scale_d)
{
    __shared__ u8 space[IMAGE + 1024];
    u8 *tiles = align_1024(space);
    for (int i = threadIdx.x; i < IMAGE / 16; i += 128)
        ((uint4 *)tiles)[i] = image[i];
    fence_async();
    __syncthreads();
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    auto slot = [&](int r) {
        return F::HALF ? (row + r % 2 * 8) * (F::N / 2) + r / 2 * 4 + t
                       : (row + r / 2 % 2 * 8) * F::N + r / 4 * 8 + 2 * t + r % 2;
    };
    u32 d[F::REGS], a[STEPS][4];
#pragma unroll
    for (int r = 0; r < F::REGS; r++)
        d[r] = CD[slot(r)];
    u64 da[STEPS], db[STEPS];
#pragma unroll
    for (int s = 0; s < STEPS; s++) {
        da[s] = la.step(smem_addr(tiles), s);
        db[s] = lb.step(smem_addr(tiles) + B_BASE, s);
        for (int r = 0; r < 4; r++)
            a[s][r] =
                F::FROM_REGS ? A[(row + r % 2 * 8) * (K_BYTES / 4) + 8 * s + r / 2 * 4 + t] : 0;
        if (F::FROM_REGS)
            pin(a[s]);
    }
    pin(d);
    wg_fence();
#pragma unroll
    for (int s = 0; s < STEPS; s++)
        F::mma(d, a[s], da[s], db[s], s ? 1 : scale_d);
    wg_commit();
    wg_wait<0>();
    pin(d);
#pragma unroll
    for (int r = 0; r < F::REGS; r++)
        CD[slot(r)] = d[r];
}

struct Form {
    const void *kernel;
    const char *name;
    int n;
    Ty ta, tb, td;
    int sign, trans_a, trans_b;
};

static void run(const Form &f, int width_a, int width_b, int scale_d)
{ // width_a is 0 when A comes from registers
    char label[160];
    snprintf(label, sizeof label, "%s swizzle_a=%d swizzle_b=%d scale_d=%d", f.name, width_a & ~16,
             width_b & ~16, scale_d);
    Layout la = {64, width_a ? width_a : 16, f.trans_a}, lb = {f.n, width_b, f.trans_b};
    for (int wide = 0; wide < 2; wide++) {
        seed(label, wide);
        int k = K_BYTES / size_of(f.ta), span = span_for(f.td);
        Mat A(f.ta, 64, k, wide, span), B(f.tb, f.n, k, wide, span),
            C(f.td, 64, f.n, wide, 2 * span), D = C;
        std::vector<u8> image(IMAGE, 0x3c);
        for (int i = 0; width_a && i < 64 * K_BYTES; i++)
            image[swizzled(la.offset(i / K_BYTES, i % K_BYTES), la.width)] = A.raw[i];
        for (int i = 0; i < f.n * K_BYTES; i++)
            image[B_BASE + swizzled(lb.offset(i / K_BYTES, i % K_BYTES), lb.width)] = B.raw[i];
        Buf<u8> im(image), a(A.raw), cd(C.raw);
        void *args[] = {&im.p, &a.p, &cd.p, &la, &lb, &scale_d};
        CK(cudaLaunchKernel(f.kernel, 1, 128, args, 0, 0));
        D.raw = cd.read();
        report(label, KIND[wide], D.raw,
               wide ? -1 : product_ok(A, B, scale_d ? &C : nullptr, D, f.sign));
    }
}

#define SOURCE_SS(R, OP, TAIL) WGMMA_SS(R, "+r", OP, TAIL, d, da, db, scale_d)
#define SOURCE_RS(R, OP, TAIL) WGMMA_RS(R, "+r", OP, TAIL, d, a, db, scale_d)
// SS: A in shared memory; RS: A in registers. TAIL: scale-a, scale-b, then transpose-a (SS only)
// and transpose-b for 16-bit types.
#define FORM(ID, SRC, OP, TAIL, N_, R, TA, TB, TD, ...)                                            \
    struct ID##_t {                                                                                \
        static constexpr int N = N_, REGS = R, HALF = TD == F16, FROM_REGS = #SRC[0] == 'R';       \
        DEV void mma(u32 (&d)[R], u32 (&a)[4], u64 da, u64 db, int scale_d)                        \
        {                                                                                          \
            SOURCE_##SRC(R, OP, TAIL);                                                             \
        }                                                                                          \
    };                                                                                             \
    static const Form ID = {                                                                       \
        (void *)product<ID##_t>, "wgmma." OP " " #SRC TAIL, N_, TA, TB, TD, __VA_ARGS__};

FORM(form00, SS, "m64n64k16.f32.f16.f16", ",1,1,0,0", 64, 32, F16, F16, F32, 1, 0, 0)
FORM(form01, SS, "m64n32k16.f32.bf16.bf16", ",1,1,0,0", 32, 16, BF16, BF16, F32, 1, 0, 0)
FORM(form02, RS, "m64n64k16.f32.f16.f16", ",1,1,0", 64, 32, F16, F16, F32, 1, 0, 0)
FORM(form03, SS, "m64n32k16.f32.f16.f16", ",1,1,1,0", 32, 16, F16, F16, F32, 1, 1, 0)
FORM(form04, SS, "m64n128k16.f32.bf16.bf16", ",1,1,0,1", 128, 64, BF16, BF16, F32, 1, 0, 1)
FORM(form05, SS, "m64n64k16.f32.f16.f16", ",1,1,1,1", 64, 32, F16, F16, F32, 1, 1, 1)
FORM(form06, RS, "m64n128k16.f32.bf16.bf16", ",1,1,1", 128, 64, BF16, BF16, F32, 1, 0, 1)
FORM(form07, SS, "m64n8k16.f32.f16.f16", ",1,1,0,0", 8, 4, F16, F16, F32, 1, 0, 0)
FORM(form08, SS, "m64n16k16.f32.bf16.bf16", ",1,1,0,0", 16, 8, BF16, BF16, F32, 1, 0, 0)
FORM(form09, SS, "m64n24k16.f32.f16.f16", ",1,1,0,0", 24, 12, F16, F16, F32, 1, 0, 0)
FORM(form10, SS, "m64n96k16.f32.bf16.bf16", ",1,1,0,0", 96, 48, BF16, BF16, F32, 1, 0, 0)
FORM(form11, SS, "m64n256k16.f32.f16.f16", ",1,1,0,0", 256, 128, F16, F16, F32, 1, 0, 0)
FORM(form12, SS, "m64n64k16.f16.f16.f16", ",1,1,0,0", 64, 16, F16, F16, F16, 1, 0, 0)
FORM(form13, RS, "m64n16k16.f16.f16.f16", ",1,1,0", 16, 4, F16, F16, F16, 1, 0, 0)
FORM(form14, SS, "m64n16k16.f32.f16.f16", ",-1,1,0,0", 16, 8, F16, F16, F32, -1, 0, 0)
FORM(form15, SS, "m64n16k16.f32.bf16.bf16", ",1,-1,0,0", 16, 8, BF16, BF16, F32, -1, 0, 0)
FORM(form16, RS, "m64n24k16.f32.f16.f16", ",-1,-1,0", 24, 12, F16, F16, F32, 1, 0, 0)
FORM(form17, SS, "m64n32k8.f32.tf32.tf32", ",1,1", 32, 16, TF32, TF32, F32, 1, 0, 0)
FORM(form18, RS, "m64n64k8.f32.tf32.tf32", ",1,-1", 64, 32, TF32, TF32, F32, -1, 0, 0)
FORM(form19, SS, "m64n64k32.f32.e4m3.e4m3", ",1,1", 64, 32, E4M3, E4M3, F32, 1, 0, 0)
FORM(form20, SS, "m64n32k32.f32.e5m2.e5m2", ",1,1", 32, 16, E5M2, E5M2, F32, 1, 0, 0)
FORM(form21, RS, "m64n32k32.f32.e4m3.e5m2", ",1,1", 32, 16, E4M3, E5M2, F32, 1, 0, 0)
FORM(form22, SS, "m64n16k32.f32.e5m2.e4m3", ",-1,1", 16, 8, E5M2, E4M3, F32, -1, 0, 0)
FORM(form23, SS, "m64n32k32.f16.e4m3.e4m3", ",1,1", 32, 8, E4M3, E4M3, F16, 1, 0, 0)
FORM(form24, SS, "m64n64k32.s32.s8.s8", "", 64, 32, S8, S8, S32, 1, 0, 0)
FORM(form25, RS, "m64n32k32.s32.u8.u8", "", 32, 16, U8, U8, S32, 1, 0, 0)
FORM(form26, SS, "m64n24k32.satfinite.s32.s8.u8", "", 24, 12, S8, U8, S32, 1, 0, 0)
FORM(form27, RS, "m64n16k32.satfinite.s32.u8.s8", "", 16, 8, U8, S8, S32, 1, 0, 0)

int main()
{
    run(form00, 16, 16, 1);
    run(form00, 32, 32, 1);
    run(form00, 64, 64, 1);
    run(form00, 128, 128, 1);
    run(form01, 16, 32, 0);
    run(form01, 32, 64, 1);
    run(form01, 64, 128, 0);
    run(form01, 128, 16, 1);
    run(form02, 0, 16, 1);
    run(form02, 0, 32, 1);
    run(form02, 0, 64, 1);
    run(form02, 0, 128, 1);
    run(form03, 16, 16, 1);
    run(form03, 32, 32, 1);
    run(form03, 64, 64, 1);
    run(form03, 128, 128, 1);
    run(form04, 16, 16, 1);
    run(form04, 32, 32, 1);
    run(form04, 64, 64, 1);
    run(form04, 128, 128, 1);
    run(form05, 16, 32, 0);
    run(form05, 32, 64, 1);
    run(form05, 64, 128, 0);
    run(form05, 128, 16, 1);
    run(form06, 0, 16, 1);
    run(form06, 0, 32, 1);
    run(form06, 0, 64, 1);
    run(form06, 0, 128, 1);
    run(form07, 128, 128, 0);
    run(form08, 16, 16, 1);
    run(form09, 32, 32, 0);
    run(form10, 64, 64, 1);
    run(form11, 128, 128, 0);
    run(form12, 128, 128, 1);
    run(form12, 16, 16, 0);
    run(form13, 0, 64, 1);
    run(form14, 128, 128, 1);
    run(form15, 32, 32, 0);
    run(form16, 0, 64, 1);
    run(form17, 16, 16, 1);
    run(form17, 32, 32, 1);
    run(form17, 64, 64, 1);
    run(form17, 128, 128, 1);
    run(form18, 0, 128, 1);
    run(form18, 0, 16, 0);
    run(form19, 16, 16, 1);
    run(form19, 32, 32, 1);
    run(form19, 64, 64, 1);
    run(form19, 128, 128, 1);
    run(form20, 128, 128, 1);
    run(form20, 64, 64, 0);
    run(form21, 0, 32, 1);
    run(form22, 64, 64, 1);
    run(form23, 128, 128, 1);
    run(form24, 16, 32, 0);
    run(form24, 32, 64, 1);
    run(form24, 64, 128, 0);
    run(form24, 128, 16, 1);
    run(form25, 0, 128, 1);
    run(form26, 32, 32, 1);
    run(form27, 0, 64, 1);
}
