// Warpgroup matrix multiplication. Needs sm_90a.
#pragma once
#include "tma.h"

// An operand in the 128-byte swizzle, 1024 bytes between groups of 8 rows.
__device__ inline uint64_t descriptor(uint32_t addr)
{
    return (addr & 0x3ffff) >> 4 | 1ull << 16 | 64ull << 32 | 1ull << 62;
}
__device__ inline void wgmma_fence()
{
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}
__device__ inline void wgmma_commit()
{
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}
template <int N> __device__ inline void wgmma_wait()
{
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(N) : "memory");
}
// Keeps the compiler from moving uses of the accumulators across this point.
template <int N> __device__ inline void pin(float (&d)[N])
{
#pragma unroll
    for (int i = 0; i < N; i++)
        asm volatile("" : "+f"(d[i])::"memory");
}

#define D4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define D16(i) D4(i), D4(i + 4), D4(i + 8), D4(i + 12)
#define D64(i) D16(i), D16(i + 16), D16(i + 32), D16(i + 48)
#define R32                                                                                        \
    "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15"                                        \
    ",%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define R64                                                                                        \
    R32 ",%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47"                         \
        ",%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define R128                                                                                       \
    R64 ",%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79"                         \
        ",%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95"                         \
        ",%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,%109,%110,%111"             \
        ",%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
#define WGMMA(form, d, rest)                                                                       \
    "{ .reg .pred p; setp.eq.u32 p, 0, 0; wgmma.mma_async.sync.aligned." form " {" d "}, " rest    \
    "; }"

// Each adds A x B^T to d, over 32 bytes of K.
__device__ __forceinline__ void wgmma_bf16(float (&d)[128], uint64_t a, uint64_t b)
{
    asm volatile(WGMMA("m64n256k16.f32.bf16.bf16", R128, "%128, %129, p, 1, 1, 0, 0")
                 : D64(0), D64(64)
                 : "l"(a), "l"(b)
                 : "memory");
}
__device__ __forceinline__ void wgmma_f16(float (&d)[64], uint64_t a, uint64_t b)
{
    asm volatile(WGMMA("m64n128k16.f32.f16.f16", R64, "%64, %65, p, 1, 1, 0, 0")
                 : D64(0)
                 : "l"(a), "l"(b)
                 : "memory");
}
__device__ __forceinline__ void wgmma_tf32(float (&d)[64], uint64_t a, uint64_t b)
{
    asm volatile(WGMMA("m64n128k8.f32.tf32.tf32", R64, "%64, %65, p, 1, 1")
                 : D64(0)
                 : "l"(a), "l"(b)
                 : "memory");
}
__device__ __forceinline__ void wgmma_e4m3(float (&d)[64], uint64_t a, uint64_t b)
{
    asm volatile(WGMMA("m64n128k32.f32.e4m3.e4m3", R64, "%64, %65, p, 1, 1")
                 : D64(0)
                 : "l"(a), "l"(b)
                 : "memory");
}
// Adds A x B to d, with A in registers.
__device__ __forceinline__ void wgmma_f16_nn(float (&d)[32], const uint32_t *a, uint64_t b)
{
    asm volatile(WGMMA("m64n64k16.f32.f16.f16", R32, "{%32,%33,%34,%35}, %36, p, 1, 1, 1")
                 : D16(0), D16(16)
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b)
                 : "memory");
}

// Issues one group of four MMAs, over a tile with 128 bytes of K.
template <auto MMA, int N>
__device__ __forceinline__ void wgmma_tile(float (&d)[N], uint32_t a, uint32_t b)
{
    wgmma_fence();
#pragma unroll
    for (int kk = 0; kk < 4; kk++)
        MMA(d, descriptor(a) + 2 * kk, descriptor(b) + 2 * kk);
    wgmma_commit();
}

// Calls out(row, column, x, y) on each pair of accumulators; warpgroups hold consecutive rows.
template <int N, class F> __device__ __forceinline__ void each_pair(float (&d)[N], F out)
{
    int t = threadIdx.x;
    pin(d);
#pragma unroll
    for (int i = 0; i < N / 2; i++)
        out(t / 32 * 16 + t % 32 / 4 + i % 2 * 8, i / 2 * 8 + t % 4 * 2, d[2 * i], d[2 * i + 1]);
}
