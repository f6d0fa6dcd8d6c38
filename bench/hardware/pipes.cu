// nvcc: -O2 -std=c++17 -arch=sm_90
// Rates and latencies of the arithmetic pipes, register banks, and branches.
#include "hardware.h"

constexpr int ROUNDS = 64, UNROLL = 256;

// Operands 1 and 2 are earlier results, which keeps the assembler from merging instructions.
#define OPERATION(Name, Type, R, instruction)                                                      \
    struct Op_##Name {                                                                             \
        using Word = Type;                                                                         \
        static __device__ Word of(Word a, Word b, Word c)                                          \
        {                                                                                          \
            Word result;                                                                           \
            asm volatile("{.reg .b32 lo, hi; .reg .pred p;" instruction ";}"                       \
                         : "=" R(result)                                                           \
                         : R(a), R(b), R(c));                                                      \
            return result;                                                                         \
        }                                                                                          \
    };                                                                                             \
    static Registration<Op_##Name> register_##Name(#Name)
#define NARROW(Name, instruction) OPERATION(Name, unsigned, "r", instruction)
#define WIDE(Name, instruction) OPERATION(Name, uint64_t, "l", instruction)

// With two values each instruction needs the one before; with eight, none of the last four.
template <class Op, int VALUES> __global__ void repeat(unsigned seed)
{
    typename Op::Word x[VALUES], c = seed * 0x100000001 + threadIdx.x;
    for (int i = 0; i < VALUES; i++)
        x[i] = c * (i + 3);
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
        for (int i = 0; i < UNROLL; i++)
            x[i % VALUES] = VALUES == 2 ? Op::of(x[(i + 1) % 2], x[i % 2], c)
                                        : Op::of(x[i % VALUES], x[(i + 3) % VALUES], c);
    for (uint64_t value : x)
        keep(value ^ value >> 32);
    watch.stop();
}

static double per_instruction(void (*kernel)(unsigned), int warps_per_partition)
{
    return warm_cycles([&] { kernel<<<1, warps_per_partition * PARTITIONS * WARP>>>(1); }) /
           (ROUNDS * UNROLL * warps_per_partition);
}

struct Entry {
    std::string name;
    void (*independent)(unsigned), (*dependent)(unsigned);
};
static std::vector<Entry> entries;

template <class Op> struct Registration {
    Registration(const char *name)
    {
        entries.push_back({std::string("pipe.") + name, repeat<Op, 8>, repeat<Op, 2>});
    }
};

NARROW(ffma, "fma.rn.f32 %0, %1, %3, %2");
NARROW(fadd, "add.rn.f32 %0, %1, %2");
NARROW(fmnmx, "min.f32 lo, %1, %2; neg.f32 lo, lo; mov.b32 %0, lo");
NARROW(imad, "mad.lo.u32 %0, %1, %2, %3");
NARROW(imad_hi, "mul.hi.u32 %0, %1, %2");
WIDE(imad_wide, "mov.b64 {lo, hi}, %1; mul.wide.u32 %0, lo, hi");
NARROW(iadd3, "add.u32 lo, %1, %2; add.u32 %0, lo, %3");
NARROW(lop3, "lop3.b32 %0, %1, %2, %3, 0x6a");
NARROW(shf, "shf.l.wrap.b32 %0, %1, %2, %3");
NARROW(prmt, "prmt.b32 %0, %1, %2, 0x5213");
NARROW(isetp_and_sel, "setp.lt.u32 p, %1, %3; selp.b32 %0, %2, %1, p");
NARROW(imad_and_lop3, "mad.lo.u32 lo, %1, %2, %3; xor.b32 %0, lo, %3");
NARROW(dp4a, "dp4a.u32.u32 %0, %1, %3, %2");
NARROW(hfma2, "fma.rn.f16x2 %0, %1, %3, %2");
NARROW(hfma2_bf16, "fma.rn.bf16x2 %0, %1, %3, %2");
WIDE(dfma, "fma.rn.f64 %0, %1, %3, %2");
WIDE(dadd, "add.rn.f64 %0, %1, %2");
NARROW(mufu_ex2, "ex2.approx.ftz.f32 %0, %1");
NARROW(mufu_rsq, "rsqrt.approx.ftz.f32 %0, %1");
NARROW(mufu_tanh, "tanh.approx.f32 %0, %1");
NARROW(popc, "popc.b32 %0, %1");
NARROW(flo, "bfind.u32 %0, %1");
NARROW(f2i, "cvt.rzi.ftz.s32.f32 %0, %1");
NARROW(i2fp, "cvt.rn.f32.s32 %0, %1");
NARROW(i2f, "cvt.rp.f32.s32 %0, %1");
NARROW(frnd, "cvt.rmi.ftz.f32.f32 %0, %1");
WIDE(f2f_to_f64, "mov.b64 {lo, hi}, %1; cvt.f64.f32 %0, hi");
WIDE(f2f_to_f32, "mov.b64 {lo, hi}, %1; cvt.rn.f32.f64 lo, %1; mov.b64 %0, {lo, hi}");
NARROW(f2fp, "cvt.rn.f16x2.f32 %0, %1, %2");
NARROW(isetp_and_vote, "setp.lt.u32 p, %1, %3; vote.sync.ballot.b32 %0, p, -1");
NARROW(redux, "redux.sync.add.u32 %0, %1, -1");
NARROW(shf_and_match_one_value, "shr.u32 lo, %1, 31; match.any.sync.b32 %0, lo, -1");
NARROW(match_32_values, "match.any.sync.b32 %0, %1, -1");
NARROW(s2ur_and_lop3, "mov.u32 lo, %%smid; lop3.b32 %0, %1, lo, %3, 0x6a");

// Vector loads put like components in registers of like parity, that is, in one bank.
// LOPSIDED frees half of them, and the assembler then reads the same bank twice in every FFMA.
__device__ float4 operands[12];
enum Banks { MIXED, ALTERNATING, LOPSIDED };
template <Banks BANKS> __global__ void register_banks(unsigned)
{
    float4 v[12];
    for (int i = 0; i < 12; i++)
        v[i] = operands[(i + threadIdx.x) % 12];
    Stopwatch watch;
#pragma unroll 1
    for (int round = 0; round < ROUNDS; round++)
#pragma unroll
        for (int i = 0; i < UNROLL; i++) {
            float *sum = &v[i / 4 % 4].x, *a = &v[4 + i / 4 % 4].x, *b = &v[8 + i / 4 % 4].x;
            int k = BANKS == LOPSIDED ? i % 2 * 2 : i % 4;
            sum[k] = fmaf(a[k], b[k ^ (BANKS == MIXED)], sum[k]);
        }
    watch.stop();
    for (int i = 0; i < 4; i++)
        operands[i] = v[i];
}

template <int COUNT> __device__ float dependent_ffmas(float x, float a)
{
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        asm volatile("fma.rn.f32 %0, %0, %1, %1;" : "+f"(x) : "f"(a));
    return x;
}

template <int FFMAS> __global__ void loop(unsigned seed)
{
    float x = threadIdx.x, a = seed;
    Stopwatch watch;
#pragma unroll 1
    for (int i = 0; i < ROUNDS * UNROLL; i++)
        x = dependent_ffmas<FFMAS>(x, a);
    keep(x);
    watch.stop();
}

// The arms are too long to be turned into predicated code.
template <bool DIVERGENT> __global__ void if_else(unsigned seed)
{
    float x = threadIdx.x, a = seed;
    unsigned choice = threadIdx.x >> (DIVERGENT ? seed : seed + 4);
    Stopwatch watch;
#pragma unroll 1
    for (int i = 0; i < ROUNDS * UNROLL; i++)
        x = (choice + i) % 2 ? dependent_ffmas<16>(x, a) : dependent_ffmas<16>(x, 0.5f * a);
    keep(x);
    watch.stop();
}

int main(int argc, char **argv)
{
    start(argc, argv);
    const char *rate = "cycles per instruction in a partition";
    auto run = [](const std::string &name, const char *unit, void (*kernel)(unsigned), int warps) {
        measure(name, unit, [=] { return per_instruction(kernel, warps); });
    };
    for (const Entry &entry : entries) {
        run(entry.name + ".rate", rate, entry.independent, 4);
        run(entry.name + ".one_warp", rate, entry.independent, 1);
        run(entry.name + ".latency", "cycles", entry.dependent, 1);
    }
    run("registers.ffma_mixed_banks", rate, register_banks<MIXED>, 4);
    run("registers.ffma_alternating_banks", rate, register_banks<ALTERNATING>, 4);
    run("registers.ffma_lopsided_banks", rate, register_banks<LOPSIDED>, 4);
    const char *turn = "cycles per turn of a loop";
    run("branch.loop_of_1_ffma", turn, loop<1>, 1);
    run("branch.loop_of_1_ffma_8_warps", turn, loop<1>, 8);
    run("branch.loop_of_8_ffmas", turn, loop<8>, 1);
    run("branch.loop_of_16_ffmas", turn, loop<16>, 1);
    run("branch.uniform_if_else_of_16_ffmas", turn, if_else<false>, 1);
    run("branch.divergent_if_else_of_16_ffmas", turn, if_else<true>, 1);
}
