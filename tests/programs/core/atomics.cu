// nvcc: -arch=sm_90
// atom and red on global, shared and generic addresses: every operation and width, float corner
// cases, contention, fences.
#include "../common.h"
#include <cuda_bf16.h>
#include <cuda_fp16.h>
const int N = 512;

// Every thread owns one cell, so old and new values are defined. space: 0 global, 1 shared, 2
// generic (mixed).
template <class T, class Op>
__global__ void own_cell(T *cells, const T *arg, T *old, int space, Op op)
{
    __shared__ T s[128];
    int t = blockIdx.x * 128 + threadIdx.x;
    s[threadIdx.x] = cells[t];
    if (space == 0) {
        old[t] = op(cells + t, arg[t]);
        return;
    }
    if (space == 1) {
        old[t] = op(s + threadIdx.x, arg[t]);
        cells[t] = s[threadIdx.x];
        return;
    }
    old[t] = op(t % 3 ? cells + t : s + threadIdx.x, arg[t]);
    if (t % 3 == 0)
        cells[t] = s[threadIdx.x];
}
template <class T, class Op> void one(const char *label, Op op, u64 mask)
{
    Rng r(fnv(label, strlen(label)));
    for (int space = 0; space < 3; space++) {
        std::vector<T> a(N), b(N);
        for (int i = 0; i < N; i++) {
            u64 m = i & 1 ? mask : mask & 0x8080808080808f07ull; // the second mask gives subnormals
                                                                 // and equal operands
            u64 x = r.next() & m, y = i % 8 == 3 ? x : r.next() & m;
            memcpy((void *)&a[i], &x, sizeof(T));
            memcpy((void *)&b[i], &y, sizeof(T));
        }
        Dev<T> cells(a), arg(b), old(N);
        own_cell<<<N / 128, 128>>>(cells.p, arg.p, old.p, space, op);
        printf("%s %s: old=%016llx new=%016llx\n", label,
               space == 0   ? "global"
               : space == 1 ? "shared"
                            : "generic",
               fnv(old.get().data(), N * sizeof(T)), fnv(cells.get().data(), N * sizeof(T)));
    }
}
#define OP(NAME, T, EXPR)                                                                          \
    struct NAME {                                                                                  \
        typedef T type;                                                                            \
        __device__ T operator()(T *p, T v) const                                                   \
        {                                                                                          \
            return EXPR;                                                                           \
        }                                                                                          \
    };
// clang-format off
OP(add_u32, u32, atomicAdd(p, v)) OP(sub_s32, int, atomicSub(p, v)) OP(add_u64, u64, atomicAdd(p, v))
OP(min_s32, int, atomicMin(p, v)) OP(max_u32, u32, atomicMax(p, v)) OP(min_u64, u64, atomicMin(p, v)) OP(max_s64, s64, atomicMax(p, v))
OP(inc_u32, u32, atomicInc(p, v)) OP(dec_u32, u32, atomicDec(p, v))
OP(and_b32, u32, atomicAnd(p, v)) OP(or_b64, u64, atomicOr(p, v)) OP(xor_b32, u32, atomicXor_block(p, v))
OP(exch_b32, u32, atomicExch_system(p, v)) OP(exch_b64, u64, atomicExch(p, v))
OP(cas_b16, u16, atomicCAS(p, v, (u16)~v)) OP(cas_b32, u32, atomicCAS(p, v, ~v)) OP(cas_b64, u64, atomicCAS(p, v, ~v))
OP(add_f32, float, atomicAdd(p, v)) OP(add_f64, double, atomicAdd(p, v))
OP(add_f16, __half, atomicAdd(p, v)) OP(add_f16x2, __half2, atomicAdd(p, v))
OP(add_bf16, __nv_bfloat16, atomicAdd(p, v)) OP(add_bf16x2, __nv_bfloat162, atomicAdd(p, v))
// clang-format on
#define ONE(NAME, MASK) one<NAME::type>("atom " #NAME, NAME(), MASK)

                                                __global__
    void histogram(const u32 *in, int n, u32 *bins)
{
    __shared__ u32 s[61];
    if (threadIdx.x < 61)
        s[threadIdx.x] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&s[in[i] % 61], 1);
    __syncthreads();
    if (threadIdx.x < 61)
        atomicAdd(bins + threadIdx.x, s[threadIdx.x]);
}
__global__ void reds(const u32 *in, u32 *w, float *f, double *d)
{
    u32 v = in[blockIdx.x * blockDim.x + threadIdx.x];
    asm volatile("red.relaxed.gpu.global.add.u32 [%0], %1;" ::"l"(w), "r"(v) : "memory");
    asm volatile("red.release.sys.global.max.s32 [%0], %1;" ::"l"(w + 1), "r"(v) : "memory");
    asm volatile("red.global.inc.u32 [%0], 999;" ::"l"(w + 2) : "memory");
    atomicAdd((float4 *)f + v % 2,
              make_float4(v & 7, 0.25f, v >> 30, -1)); // small integers: exact in any order
    atomicAdd((float2 *)f + 4, make_float2(v % 5, 0.5f));
    atomicAdd(d + v % 3, (double)v);
}
__global__ void cas_product(const u32 *in, u64 *product)
{
    u64 seen = 0, want;
    do {
        want = seen;
        seen = atomicCAS(product, want, want * (in[blockIdx.x * 32 + threadIdx.x] | 1));
    } while (seen != want);
}
struct __align__(16) Pair
{
    u64 lo, hi;
};
__global__ void wide(Pair *p, Pair *old)
{
    int t = threadIdx.x;
    Pair a = atomicExch(p + t, Pair{(u64)t, (u64)t * 9});
    old[t] = atomicCAS(p + t, Pair{(u64)t, (u64)t * 9 + (t & 1)}, Pair{a.hi + 1, 77});
}
__global__ void claim_slots(u32 *next, u32 *hits)
{
    hits[atomicAdd(next, 1)] += 1;
}
__global__ void last_block_sums(const u32 *in, volatile u32 *partial, u32 *done, u32 *total)
{
    u32 v = __reduce_add_sync(~0u, in[blockIdx.x * 32 + threadIdx.x]);
    if (threadIdx.x)
        return;
    partial[blockIdx.x] = v;
    __threadfence();
    if (atomicInc(done, gridDim.x - 1) != gridDim.x - 1)
        return;
    __threadfence();
    for (int b = 0; b < gridDim.x; b++)
        *total = *total * 3 + partial[b];
}
__global__ void chain(const u32 *in, u32 *flag, u32 *value)
{ // a block waits for the one that drew the previous ticket
    u32 ticket = atomicAdd(flag, 1), seen;
    do
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(flag + 1) : "memory");
    while (seen != ticket);
    value[ticket + 1] = value[ticket] * 5 + in[ticket];
    asm volatile("st.release.gpu.u32 [%0], %1;" ::"l"(flag + 1), "r"(ticket + 1) : "memory");
}

int main()
{
    const u64 any = ~0ull;
    ONE(add_u32, any);
    ONE(sub_s32, any);
    ONE(add_u64, any);
    ONE(min_s32, any);
    ONE(max_u32, any);
    ONE(min_u64, any);
    ONE(max_s64, any);
    ONE(inc_u32, 15);
    ONE(dec_u32, 15);
    ONE(and_b32, any);
    ONE(or_b64, any);
    ONE(xor_b32, any);
    ONE(exch_b32, any);
    ONE(exch_b64, any);
    ONE(cas_b16, any);
    ONE(cas_b32, any);
    ONE(cas_b64, any);
    ONE(add_f32, 0x83ffffff);
    ONE(add_f64, 0x803fffffffffffffull);
    ONE(add_f16, 0xbfff);
    ONE(add_f16x2, 0xbfffbfff);
    ONE(add_bf16, 0x83ff);
    ONE(add_bf16x2, 0x83ff83ff);
    Rng r(202);
    Dev<u32> in(r.bits<u32>(20000)), bins(61), w(3), next(1), hits(3000), partial(200), done(1),
        total(1), flag(2), value(25);
    Dev<float> f(10);
    Dev<double> d(3);
    Dev<u64> product(std::vector<u64>{1});
    Dev<Pair> pairs(40), old(40);
    histogram<<<17, 192>>>(in, 20000, bins);
    show("contended histogram", bins);
    reds<<<40, 100>>>(in, w, f, d);
    show("red add, max, inc", w);
    show("vector f32 add", f);
    show("contended f64 add", d);
    cas_product<<<4, 32>>>(in, product);
    show("compare-and-swap loop", product);
    wide<<<1, 40>>>(pairs, old);
    show("128-bit exch and cas, new", pairs);
    show("128-bit exch and cas, old", old);
    claim_slots<<<20, 150>>>(next, hits);
    show("unique tickets", hits);
    last_block_sums<<<200, 32>>>(in, partial, done, total);
    show("fence and last block", total);
    chain<<<24, 1>>>(in, flag, value);
    show("acquire and release between blocks", value);
    return 0;
}
