// nvcc: -gencode arch=compute_90a,code=compute_90a -lcuda
// TMA through cuTensorMapEncodeTiled: 1D-5D loads and stores, swizzles, element strides,
// out-of-bounds fill, reductions, plain bulk copies.
#include "hopper.h"

enum Op { LOAD, STORE, ADD, MIN, MAX };
static const char *const OP_NAME[] = {"load", "store", "reduce.add", "reduce.min", "reduce.max"};
struct Corner {
    int at[5];
};
const int SHARED = 16384;

#define ISSUE(BEFORE, AFTER, COORDS)                                                               \
    asm volatile(BEFORE "[%1, {" COORDS "}]" AFTER ";" ::"r"(smem_addr(tile)), "l"(map),           \
                 "r"(smem_addr(&bar)), "r"(c.at[0]), "r"(c.at[1]), "r"(c.at[2]), "r"(c.at[3]),     \
                 "r"(c.at[4]), "l"(policy)                                                         \
                 : "memory")
#define BY_RANK(HEAD, MODS, AFTER)                                                                 \
    switch (rank) {                                                                                \
    case 1:                                                                                        \
        ISSUE(HEAD ".1d" MODS, AFTER, "%3");                                                       \
        break;                                                                                     \
    case 2:                                                                                        \
        ISSUE(HEAD ".2d" MODS, AFTER, "%3,%4");                                                    \
        break;                                                                                     \
    case 3:                                                                                        \
        ISSUE(HEAD ".3d" MODS, AFTER, "%3,%4,%5");                                                 \
        break;                                                                                     \
    case 4:                                                                                        \
        ISSUE(HEAD ".4d" MODS, AFTER, "%3,%4,%5,%6");                                              \
        break;                                                                                     \
    case 5:                                                                                        \
        ISSUE(HEAD ".5d" MODS, AFTER, "%3,%4,%5,%6,%7");                                           \
        break;                                                                                     \
    }

// Shared memory starts as a copy of image and is copied back at the end. With in_memory set, the
// map is read from global memory (and a load carries a cache hint); otherwise it is the kernel
// parameter.
__global__ void one_box(const __grid_constant__ CUtensorMap param, const CUtensorMap *in_memory,
                        Op op, int rank, Corner c, u8 *image, int bytes)
{
    __shared__ u8 space[SHARED + 1024];
    __shared__ u64 bar;
    u8 *tile = align_1024(space);
    const CUtensorMap *map = in_memory ? in_memory : &param;
    for (int i = threadIdx.x; i < SHARED; i += blockDim.x)
        tile[i] = image[i];
    if (threadIdx.x == 0)
        bar_init(&bar, 1);
    fence_async();
    __syncthreads();
    if (threadIdx.x == 0) {
        u64 policy;
        asm volatile("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
        if (in_memory)
            asm volatile("fence.proxy.tensormap::generic.acquire.sys [%0], 128;" ::"l"(map)
                         : "memory");
        else
            asm volatile("prefetch.tensormap [%0];" ::"l"(map) : "memory");
        if (op == LOAD) {
            bar_arrive_expect(&bar, bytes);
            if (in_memory)
                BY_RANK(
                    "cp.async.bulk.tensor",
                    ".shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], ",
                    ", [%2], %8")
            else
                BY_RANK("cp.async.bulk.tensor",
                        ".shared::cluster.global.tile.mbarrier::complete_tx::bytes [%0], ",
                        ", [%2]")
        } else {
            if (op == STORE)
                BY_RANK("cp.async.bulk.tensor", ".global.shared::cta.bulk_group ", ", [%0]")
            if (op == ADD)
                BY_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta.add.bulk_group ",
                        ", [%0]")
            if (op == MIN)
                BY_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta.min.bulk_group ",
                        ", [%0]")
            if (op == MAX)
                BY_RANK("cp.reduce.async.bulk.tensor", ".global.shared::cta.max.bulk_group ",
                        ", [%0]")
            bulk_finish();
        }
    }
    if (op == LOAD)
        bar_wait(&bar, 0);
    __syncthreads();
    for (int i = threadIdx.x; i < SHARED; i += blockDim.x)
        image[i] = tile[i];
}

static void run(Op op, const char *what, Tensor t, Corner c, bool map_in_memory = false)
{
    char label[128];
    snprintf(label, sizeof label, "tensor.%dd.%s %s", t.rank, OP_NAME[op], what);
    for (int wide = op < ADD; wide < 2; wide++) {
        seed(label, wide);
        Mat G(t.ty, t.rows(), t.pitch(), wide, 7), S(t.ty, 1, SHARED / size_of(t.ty), wide, 7),
            gotG = G, gotS = S;
        Buf<u8> g(G.raw), s(S.raw);
        CUtensorMap map = t.map(g.p);
        Buf<u8> copy(std::vector<u8>((u8 *)&map, (u8 *)(&map + 1)));
        one_box<<<1, 128>>>(map, map_in_memory ? (CUtensorMap *)copy.p : nullptr, op, t.rank, c,
                            s.p, t.box_elems() * size_of(t.ty));
        gotG.raw = g.read(), gotS.raw = s.read();
        for (int e = 0; e < t.box_elems(); e++) {
            int gi = t.in_global(e, c.at), si = t.in_shared(e);
            if (op == LOAD)
                S.set(0, si,
                      gi >= 0                         ? G.get(0, gi)
                      : !t.nan_fill                   ? 0
                      : is_nan(t.ty, gotS.get(0, si)) ? gotS.get(0, si)
                                                      : ~gotS.get(0, si));
            else if (gi >= 0 && op == STORE)
                G.set(0, gi, S.get(0, si));
            else if (gi >= 0 && !wide) {
                int x = G.at(0, gi), y = S.at(0, si);
                G.set(0, gi, encode(t.ty, op == ADD ? x + y : (op == MIN) == (x < y) ? x : y));
            }
        }
        report(label, op < ADD ? "bits" : KIND[wide], op == LOAD ? gotS.raw : gotG.raw,
               op >= ADD && wide ? -1 : gotG.raw == G.raw && gotS.raw == S.raw);
    }
}

// Global to shared to global without a tensor map. reduce: 0 stores, the others add.
__global__ void plain(const u8 *src, u8 *dst, int bytes, int reduce)
{
    __shared__ __align__(16) u8 s[SHARED];
    __shared__ u64 bar;
    bar_init(&bar, 1);
    fence_async();
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(src), "r"(bytes) : "memory");
    bar_arrive_expect(&bar, bytes);
    bulk_load(s + 48, src, bytes, &bar);
    bar_wait(&bar, 0);
    const u32 from = smem_addr(s + 48);
#define PUT(INSN) asm volatile(INSN " [%0], [%1], %2;" ::"l"(dst), "r"(from), "r"(bytes) : "memory")
    if (reduce == 0)
        PUT("cp.async.bulk.global.shared::cta.bulk_group");
    if (reduce == 1)
        PUT("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32");
    if (reduce == 2)
        PUT("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.f32");
    if (reduce == 3)
        PUT("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.noftz.f16");
    asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;" ::: "memory");
}

static void run_plain(const char *label, Ty ty, int bytes, int reduce)
{
    for (int wide = !reduce; wide < 2; wide++) {
        seed(label, wide);
        int e = size_of(ty);
        Mat A(ty, 1, (bytes + 64) / e, wide, 7), B(ty, 1, A.cols, wide, 7);
        Buf<u8> a(A.raw), b(B.raw);
        plain<<<1, 1>>>(a.p + 16, b.p + 32, bytes, reduce);
        for (int i = 0; i < bytes / e && !(reduce && wide); i++)
            B.set(0, 32 / e + i,
                  reduce ? encode(ty, (int)(A.at(0, 16 / e + i) + B.at(0, 32 / e + i)))
                         : A.get(0, 16 / e + i));
        report(label, reduce ? KIND[wide] : "bits", b.read(),
               reduce && wide ? -1 : b.read() == B.raw);
    }
}

int main()
{
    //                                      type, rank, dimensions, box, swizzle width, NaN fill,
    //                                      element strides
    run(LOAD, "f32 inside", {F32, 1, {500}, {64}, 16}, {128});
    run(LOAD, "u8 past the end", {U8, 1, {301}, {256}, 16}, {144});
    run(LOAD, "f16 inside", {F16, 2, {100, 50}, {24, 7}, 16}, {16, 9});
    run(LOAD, "f16 swizzle32", {F16, 2, {100, 50}, {16, 24}, 32}, {8, 3});
    run(LOAD, "f32 swizzle64", {F32, 2, {100, 50}, {16, 24}, 64}, {20, 5});
    run(LOAD, "bf16 swizzle128", {BF16, 2, {200, 70}, {64, 64}, 128}, {72, 1});
    run(LOAD, "u8 swizzle128 map in memory", {U8, 2, {400, 40}, {128, 13}, 128}, {32, 20}, true);
    run(LOAD, "s32 negative corner", {S32, 2, {30, 20}, {16, 8}, 16}, {-4, -3});
    run(LOAD, "f16 far corner swizzle64", {F16, 2, {75, 21}, {32, 16}, 64}, {56, 10});
    run(LOAD, "f32 wholly outside", {F32, 2, {32, 32}, {8, 8}, 16}, {64, -40});
    run(LOAD, "f16 NaN fill", {F16, 2, {45, 10}, {32, 8}, 16, 1}, {24, 6});
    run(LOAD, "bf16 NaN fill", {BF16, 2, {45, 10}, {16, 8}, 32, 1}, {-8, 6});
    run(LOAD, "f32 NaN fill", {F32, 2, {45, 10}, {32, 8}, 128, 1}, {24, -2});
    run(LOAD, "f64 NaN fill", {F64, 1, {21}, {16}, 16, 1}, {10});
    run(LOAD, "f32 every third row", {F32, 2, {40, 60}, {8, 24}, 16, 0, {1, 3}}, {4, 7});
    run(LOAD, "f64 inside", {F64, 3, {20, 9, 7}, {6, 4, 3}, 16}, {2, 5, 1});
    run(LOAD, "f16 swizzle128 edges", {F16, 3, {90, 6, 5}, {64, 4, 4}, 128}, {40, -1, 3});
    run(LOAD, "s32 strided edges", {S32, 4, {12, 9, 8, 3}, {8, 4, 6, 2}, 32, 0, {1, 2, 2, 1}},
        {8, 7, -1, 1});
    run(LOAD, "bf16 swizzle64 edges map in memory",
        {BF16, 5, {40, 5, 4, 3, 3}, {32, 2, 3, 2, 2}, 64}, {16, 3, 2, -1, 1}, true);
    run(STORE, "s32 clipped", {S32, 1, {100}, {48}, 16}, {72});
    run(STORE, "f16 inside", {F16, 2, {100, 50}, {40, 9}, 16}, {8, 30});
    run(STORE, "f32 swizzle32", {F32, 2, {64, 50}, {8, 32}, 32}, {12, 4});
    run(STORE, "bf16 swizzle128 clipped", {BF16, 2, {104, 37}, {64, 16}, 128}, {64, 30});
    run(STORE, "u8 swizzle64 map in memory", {U8, 3, {160, 7, 6}, {64, 4, 4}, 64}, {48, 5, 1},
        true);
    run(STORE, "f64 clipped", {F64, 4, {10, 5, 4, 3}, {4, 3, 2, 2}, 16}, {8, 1, 3, 0});
    run(STORE, "f32 swizzle64 clipped", {F32, 5, {24, 3, 4, 3, 2}, {16, 2, 2, 2, 2}, 64},
        {4, 1, 2, 2, 0});
    run(ADD, "s32", {S32, 1, {200}, {128}, 16}, {40});
    run(ADD, "f32 swizzle128 clipped", {F32, 2, {60, 30}, {32, 16}, 128}, {36, 20});
    run(ADD, "f16", {F16, 2, {80, 30}, {48, 20}, 16}, {8, 5});
    run(ADD, "bf16 swizzle64", {BF16, 3, {64, 8, 5}, {32, 8, 3}, 64}, {24, 0, 1});
    run(MIN, "s32", {S32, 2, {40, 12}, {16, 8}, 16}, {4, 2});
    run(MAX, "f16", {F16, 2, {40, 12}, {16, 8}, 32}, {16, 2});
    run_plain("bulk.copy 16 bytes", U8, 16, 0);
    run_plain("bulk.copy 12304 bytes", U8, 12304, 0);
    run_plain("bulk.reduce.add.s32", S32, 1040, 1);
    run_plain("bulk.reduce.add.f32", F32, 2064, 2);
    run_plain("bulk.reduce.add.f16", F16, 2064, 3);
}
