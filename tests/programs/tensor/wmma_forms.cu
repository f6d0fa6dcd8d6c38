// nvcc: -arch=sm_90
// The WMMA C++ API on one tile in global memory: half, bf16, tf32, s8, u8 and double, every shape
// and operand layout.
#include "tensor.h"
#include <cuda_bf16.h>
#include <mma.h>
#include <type_traits>
using namespace nvcuda::wmma;

const int LD = 64; // leading dimension of every operand, in elements

template <int M, int N, int K, class Frag, class In, class Acc, class LayA, class LayB, bool SAT>
__global__ void one_tile(const In *A, const In *B, const Acc *C, Acc *D, layout_t lay_c,
                         layout_t lay_d)
{
    fragment<matrix_a, M, N, K, Frag, LayA> a;
    fragment<matrix_b, M, N, K, Frag, LayB> b;
    fragment<accumulator, M, N, K, Acc> c, d;
    load_matrix_sync(a, A, LD);
    load_matrix_sync(b, B, LD);
    load_matrix_sync(c, C, LD, lay_c);
    if constexpr (std::is_same_v<Frag, precision::tf32>) {
        for (int i = 0; i < a.num_elements; i++)
            a.x[i] = __float_to_tf32(a.x[i]);
        for (int i = 0; i < b.num_elements; i++)
            b.x[i] = __float_to_tf32(b.x[i]);
    }
    if constexpr (SAT)
        mma_sync(d, a, b, c, true);
    else
        mma_sync(d, a, b, c);
    store_matrix_sync(D, d, LD, lay_d);
}

static std::vector<u8> padded(const Mat &m, bool flip)
{
    Mat out(m.ty, 32, LD);
    for (int r = 0; r < m.rows; r++)
        for (int c = 0; c < m.cols; c++)
            out.set(flip ? c : r, flip ? r : c, m.get(r, c));
    return out.raw;
}

static void run(const void *kernel, const char *types, int M, int N, int K, Ty in, Ty acc,
                bool a_col, bool b_col, bool sat)
{
    static int turn;
    bool c_col = turn % 2, d_col = turn / 3 % 2;
    turn++;
    const char *name[] = {"row", "col"};
    char label[96];
    snprintf(label, sizeof label, "wmma.m%dn%dk%d.%s%s a=%s b=%s c=%s d=%s", M, N, K, types,
             sat ? ".satfinite" : "", name[a_col], name[b_col], name[c_col], name[d_col]);
    for (int wide = 0; wide < 2; wide++) {
        seed(label, wide);
        Mat A(in, M, K, wide, span_for(acc)), B(in, N, K, wide, span_for(acc)),
            C(acc, M, N, wide, 2 * span_for(acc)), D(acc, M, N), all(acc, 32, LD);
        Buf<u8> a(padded(A, a_col)), b(padded(B, !b_col)), c(padded(C, c_col)), d(all.raw.size());
        layout_t lay_c = c_col ? mem_col_major : mem_row_major,
                 lay_d = d_col ? mem_col_major : mem_row_major;
        void *args[] = {&a.p, &b.p, &c.p, &d.p, &lay_c, &lay_d};
        CK(cudaLaunchKernel(kernel, 1, 32, args, 0, 0));
        all.raw = d.read();
        for (int m = 0; m < M; m++)
            for (int n = 0; n < N; n++)
                D.set(m, n, d_col ? all.get(n, m) : all.get(m, n));
        report(label, KIND[wide], all.raw, wide ? -1 : product_ok(A, B, &C, D));
    }
}

template <int M, int N, int K, class Frag, class In, class Acc>
static void layouts(const char *types, Ty in, Ty acc)
{
    constexpr bool SAT = std::is_same_v<Acc, int>;
    run((void *)one_tile<M, N, K, Frag, In, Acc, row_major, col_major, false>, types, M, N, K, in,
        acc, 0, 1, false);
    run((void *)one_tile<M, N, K, Frag, In, Acc, row_major, row_major, SAT>, types, M, N, K, in,
        acc, 0, 0, SAT);
    run((void *)one_tile<M, N, K, Frag, In, Acc, col_major, col_major, false>, types, M, N, K, in,
        acc, 1, 1, false);
    run((void *)one_tile<M, N, K, Frag, In, Acc, col_major, row_major, SAT>, types, M, N, K, in,
        acc, 1, 0, SAT);
}

template <class In, class Acc> static void shapes(const char *types, Ty in, Ty acc)
{
    layouts<16, 16, 16, In, In, Acc>(types, in, acc);
    layouts<32, 8, 16, In, In, Acc>(types, in, acc);
    layouts<8, 32, 16, In, In, Acc>(types, in, acc);
}

int main()
{
    shapes<half, float>("f32.f16", F16, F32);
    shapes<half, half>("f16.f16", F16, F16);
    shapes<__nv_bfloat16, float>("f32.bf16", BF16, F32);
    shapes<signed char, int>("s32.s8", S8, S32);
    shapes<unsigned char, int>("s32.u8", U8, S32);
    layouts<16, 16, 8, precision::tf32, float, float>("f32.tf32", TF32, F32);
    layouts<8, 8, 4, double, double, double>("f64.f64", F64, F64);
}
