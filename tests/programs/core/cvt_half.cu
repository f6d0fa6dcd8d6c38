// nvcc: -arch=sm_90
// cvt between integer, f16, bf16, tf32, fp8, f32 and f64 types; f16, bf16 and packed x2 arithmetic.
#include "../common.h"

// Operand kinds. DIV: a divisor, never 0 or -1. POS: a bit position or length. STEP: an fns offset.
// ANGLE: an f32 of moderate size. NO: unused operand.
enum Kind {
    NO,
    I16,
    I32,
    I64,
    DIV16,
    DIV32,
    DIV64,
    POS,
    SHIFT,
    LANE,
    STEP,
    F16,
    BF16,
    F16X2,
    BF16X2,
    F32,
    F64,
    ANGLE
};
#define OUT16(x) "=h"(x)
#define OUT32(x) "=r"(x)
#define OUT64(x) "=l"(x)
#define IN_NO(x) "n"(0)
#define IN_I16(x) "h"((u16)(x))
#define IN_I32(x) "r"((u32)(x))
#define IN_I64(x) "l"((u64)(x))
#define IN_DIV16(x) "h"((u16)(x))
#define IN_DIV32(x) "r"((u32)(x))
#define IN_DIV64(x) "l"((u64)(x))
#define IN_POS(x) "r"((u32)(x))
#define IN_SHIFT(x) "r"((u32)(x))
#define IN_LANE(x) "r"((u32)(x))
#define IN_STEP(x) "r"((u32)(x))
#define IN_F16(x) "h"((u16)(x))
#define IN_BF16(x) "h"((u16)(x))
#define IN_F16X2(x) "r"((u32)(x))
#define IN_BF16X2(x) "r"((u32)(x))
#define IN_F32(x) "r"((u32)(x))
#define IN_F64(x) "l"((u64)(x))
#define IN_ANGLE(x) "r"((u32)(x))
const int N = 3584; // operand sets per case: pairs of edge values first, then random ones

static u64 ones(int w)
{
    return w == 64 ? ~0ull : (1ull << w) - 1;
}
static std::vector<u64> int_edges(int w)
{
    u64 top = 1ull << (w - 1);
    std::vector<u64> v = {top, top - 1, top + 1, 0};
    for (u64 x : {1ull, 2ull, 3ull, 0x7full, 0x80ull, 0xffull, 0x100ull, 0x7fffull, 0x8001ull,
                  0xfff0ull, 0x10000ull, 0x800000ull, 0x1000001ull, 0x80000000ull, 0xffffffffull,
                  0x20000000000001ull, 0x5555555555555555ull}) {
        v.push_back(x & ones(w));
        v.push_back(-x & ones(w));
    }
    return v;
}
// A float format has e exponent bits and m fraction bits.
static std::vector<u64> float_edges(int e, int m)
{
    int bias = (1 << (e - 1)) - 1;
    u64 one = (u64)bias << m, inf = ones(e) << m, half = 1ull << (m - 1);
    std::vector<u64> v = {0,       1,       ones(m), 1ull << m,         one - 1,   one,
                          one + 1, inf - 1, inf,     inf | half | 0x15, inf | 0x09};
    const int more[][2] = {{-1, 0},    {0, 0x800}, {1, 0x400},  {-10, 0}, {-25, 0},
                           {7, 0xff0}, {8, 0xd00}, {15, 0xffe}, {24, 0},  {31, 0},
                           {32, 0},    {63, 0},    {64, 0}}; // exponent, top 12 fraction bits
    for (auto &x : more)
        if (x[0] <= bias && x[0] > -bias)
            v.push_back((u64)(bias + x[0]) << m | (u64)x[1] << 52 >> (64 - m));
    for (size_t i = 0, n = v.size(); i < n; i++)
        v.push_back(v[i] | 1ull << (e + m));
    return v;
}
static u64 int_random(Rng &r, int w)
{
    u64 x = r.next() & ones(w);
    if (r.below(2))
        x >>= r.below(w);
    if (!r.below(4))
        x &= ~ones(r.below(w));
    return (r.below(4) ? x : -x) & ones(w);
}
static u64 float_random(Rng &r, int e, int m)
{
    int bias = (1 << (e - 1)) - 1, top = 2 * bias, x;
    u64 frac = r.next() & ones(m);
    if (!r.below(3))
        frac &= ~ones(r.below(m + 1)); // short fractions give ties and exact results
    switch (r.below(8)) {
    case 0:
        x = r.below(top + 1);
        break;
    case 1:
        x = r.below(3);
        break;
    case 2:
        x = top - r.below(3);
        break;
    case 3:
        x = bias + r.below(66);
        break;
    case 4:
        x = bias - 27 + r.below(45);
        break;
    case 5:
        x = e == 11 ? bias - 152 + r.below(30) : bias / 2 - 3 + r.below(6);
        break;
    default:
        x = bias - 3 + r.below(8);
    }
    if (x < 0 || x > top)
        x = r.below(top + 1);
    return (u64)r.below(2) << (e + m) | (u64)x << m | frac;
}
static std::vector<u64> edges(Kind k)
{
    switch (k) {
    case I16:
    case DIV16:
        return int_edges(16);
    case I32:
    case DIV32:
        return int_edges(32);
    case I64:
    case DIV64:
        return int_edges(64);
    case POS:
        return {0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 255};
    case SHIFT:
        return {0, 1, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255};
    case LANE:
        return {0, 1, 16, 31};
    case F16:
    case F16X2:
        return float_edges(5, 10);
    case BF16:
    case BF16X2:
        return float_edges(8, 7);
    case F32:
        return float_edges(8, 23);
    case F64:
        return float_edges(11, 52);
    default:
        return {0};
    }
}
static u64 random_value(Rng &r, Kind k)
{
    switch (k) {
    case I16:
    case DIV16:
        return int_random(r, 16);
    case I32:
    case DIV32:
        return int_random(r, 32);
    case I64:
    case DIV64:
        return int_random(r, 64);
    case POS:
    case SHIFT:
        return r.below(r.below(2) ? 32 : 70);
    case LANE:
        return r.below(32);
    case STEP:
        return (u32)(r.below(21) - 10);
    case F16:
    case F16X2:
        return float_random(r, 5, 10);
    case BF16:
    case BF16X2:
        return float_random(r, 8, 7);
    case F32:
        return float_random(r, 8, 23);
    case F64:
        return float_random(r, 11, 52);
    case ANGLE: {
        u64 x = r.next() & 0x807fffff;
        return x | (120 + r.below(13)) << 23;
    }
    default:
        return 0;
    }
}
static bool is_nan(Kind k, u64 x)
{
    switch (k) {
    case F16:
    case F16X2:
        return (x & 0x7fff) > 0x7c00 || (x >> 16 & 0x7fff) > 0x7c00;
    case BF16:
    case BF16X2:
        return (x & 0x7fff) > 0x7f80 || (x >> 16 & 0x7fff) > 0x7f80;
    case F32:
        return (x & ones(31)) > 0x7f800000;
    case F64:
        return (x & ones(63)) > 0x7ffull << 52;
    default:
        return false;
    }
}

// Fills in[j * N + i] with operand j of set i; cls[i] is 0 for edge values, 1 with a NaN, 2 for
// random ones.
static void make_inputs(const char *label, const Kind *kind, std::vector<u64> &in,
                        std::vector<int> &cls)
{
    Rng r(fnv(label, strlen(label)) ^ 0x0c0ffee1ull);
    std::vector<u64> e[4];
    for (int j = 0; j < 4; j++)
        e[j] = edges(kind[j]);
    size_t n0 = e[0].size(), pairs = n0 * e[1].size();
    for (size_t i = 0; i < N; i++) {
        bool edge = i < pairs, nan = false;
        for (int j = 0; j < 4; j++) {
            Kind k = kind[j];
            u64 x = !edge || k == STEP ? random_value(r, k)
                                       : e[j][j == 0   ? i % n0
                                              : j == 1 ? i / n0
                                                       : r.below(e[j].size())];
            if (k == F16X2 || k == BF16X2) {
                u64 y = random_value(r, k);
                x = (i + i / n0) & 1 ? x << 16 | y : y << 16 | x;
            }
            if (k >= DIV16 && k <= DIV64 && (x == 0 || x == ones(16 << (k - DIV16))))
                x = 7;
            // With two f64 NaNs the payload that survives depends on the operand order that ptxas
            // picks.
            if (k == F64 && nan && is_nan(k, x))
                x = 0x4008ull << 48;
            nan |= is_nan(k, x);
            in[j * N + i] = x;
        }
        cls[i] = nan ? 1 : edge ? 0 : 2;
    }
}
// Prints the case's line or, when its label was given as the program's argument, every operand set
// and result.
static void report(const char *label, const std::vector<u64> &in, const std::vector<int> &cls,
                   const std::vector<u64> &out, bool dump)
{
    u64 h[3] = {FNV_START, FNV_START, FNV_START};
    for (int i = 0; i < N; i++) {
        h[cls[i]] = fnv(&out[i], 8, h[cls[i]]);
        if (dump)
            printf("%llx %llx %llx %llx -> %llx\n", in[i], in[N + i], in[2 * N + i], in[3 * N + i],
                   out[i]);
    }
    printf("%s: edge=%016llx", label, h[0]);
    if (h[1] != FNV_START)
        printf(" nan=%016llx", h[1]);
    printf(" random=%016llx\n", h[2]);
}

struct Case {
    const char *label;
    void (*kernel)(const u64 *, u64 *);
    Kind kind[4];
};
static std::vector<Case> cases;
#define PASTE2(a, b) a##b
#define PASTE(a, b) PASTE2(a, b)
// One kernel per case: label, result width, operand kinds, PTX.
#define OP(LABEL, D, A, B, C, E, TEXT)                                                             \
    __global__ void PASTE(line, __LINE__)(const u64 *in, u64 *out)                                 \
    {                                                                                              \
        u32 i = blockIdx.x * 256 + threadIdx.x;                                                    \
        u##D d;                                                                                    \
        asm(TEXT                                                                                   \
            : OUT##D(d)                                                                            \
            : IN_##A(in[i]), IN_##B(in[N + i]), IN_##C(in[2 * N + i]), IN_##E(in[3 * N + i]));     \
        out[i] = d;                                                                                \
    }                                                                                              \
    static bool PASTE(added, __LINE__) =                                                           \
        (cases.push_back({LABEL, PASTE(line, __LINE__), {A, B, C, E}}), true);

OP("cvt.s8.u8", 32, I32, NO, NO, NO, "cvt.s8.u8 %0, %1;")
OP("cvt.sat.s8.u8", 32, I32, NO, NO, NO, "cvt.sat.s8.u8 %0, %1;")
OP("cvt.s8.s16", 32, I16, NO, NO, NO, "cvt.s8.s16 %0, %1;")
OP("cvt.sat.s8.s16", 32, I16, NO, NO, NO, "cvt.sat.s8.s16 %0, %1;")
OP("cvt.s8.u16", 32, I16, NO, NO, NO, "cvt.s8.u16 %0, %1;")
OP("cvt.sat.s8.u16", 32, I16, NO, NO, NO, "cvt.sat.s8.u16 %0, %1;")
OP("cvt.s8.s32", 32, I32, NO, NO, NO, "cvt.s8.s32 %0, %1;")
OP("cvt.sat.s8.s32", 32, I32, NO, NO, NO, "cvt.sat.s8.s32 %0, %1;")
OP("cvt.s8.u32", 32, I32, NO, NO, NO, "cvt.s8.u32 %0, %1;")
OP("cvt.sat.s8.u32", 32, I32, NO, NO, NO, "cvt.sat.s8.u32 %0, %1;")
OP("cvt.s8.s64", 32, I64, NO, NO, NO, "cvt.s8.s64 %0, %1;")
OP("cvt.sat.s8.s64", 32, I64, NO, NO, NO, "cvt.sat.s8.s64 %0, %1;")
OP("cvt.s8.u64", 32, I64, NO, NO, NO, "cvt.s8.u64 %0, %1;")
OP("cvt.sat.s8.u64", 32, I64, NO, NO, NO, "cvt.sat.s8.u64 %0, %1;")
OP("cvt.u8.s8", 32, I32, NO, NO, NO, "cvt.u8.s8 %0, %1;")
OP("cvt.sat.u8.s8", 32, I32, NO, NO, NO, "cvt.sat.u8.s8 %0, %1;")
OP("cvt.u8.s16", 32, I16, NO, NO, NO, "cvt.u8.s16 %0, %1;")
OP("cvt.sat.u8.s16", 32, I16, NO, NO, NO, "cvt.sat.u8.s16 %0, %1;")
OP("cvt.u8.u16", 32, I16, NO, NO, NO, "cvt.u8.u16 %0, %1;")
OP("cvt.sat.u8.u16", 32, I16, NO, NO, NO, "cvt.sat.u8.u16 %0, %1;")
OP("cvt.u8.s32", 32, I32, NO, NO, NO, "cvt.u8.s32 %0, %1;")
OP("cvt.sat.u8.s32", 32, I32, NO, NO, NO, "cvt.sat.u8.s32 %0, %1;")
OP("cvt.u8.u32", 32, I32, NO, NO, NO, "cvt.u8.u32 %0, %1;")
OP("cvt.sat.u8.u32", 32, I32, NO, NO, NO, "cvt.sat.u8.u32 %0, %1;")
OP("cvt.u8.s64", 32, I64, NO, NO, NO, "cvt.u8.s64 %0, %1;")
OP("cvt.sat.u8.s64", 32, I64, NO, NO, NO, "cvt.sat.u8.s64 %0, %1;")
OP("cvt.u8.u64", 32, I64, NO, NO, NO, "cvt.u8.u64 %0, %1;")
OP("cvt.sat.u8.u64", 32, I64, NO, NO, NO, "cvt.sat.u8.u64 %0, %1;")
OP("cvt.s16.s8", 16, I32, NO, NO, NO, "cvt.s16.s8 %0, %1;")
OP("cvt.s16.u8", 16, I32, NO, NO, NO, "cvt.s16.u8 %0, %1;")
OP("cvt.s16.u16", 16, I16, NO, NO, NO, "cvt.s16.u16 %0, %1;")
OP("cvt.sat.s16.u16", 16, I16, NO, NO, NO, "cvt.sat.s16.u16 %0, %1;")
OP("cvt.s16.s32", 16, I32, NO, NO, NO, "cvt.s16.s32 %0, %1;")
OP("cvt.sat.s16.s32", 16, I32, NO, NO, NO, "cvt.sat.s16.s32 %0, %1;")
OP("cvt.s16.u32", 16, I32, NO, NO, NO, "cvt.s16.u32 %0, %1;")
OP("cvt.sat.s16.u32", 16, I32, NO, NO, NO, "cvt.sat.s16.u32 %0, %1;")
OP("cvt.s16.s64", 16, I64, NO, NO, NO, "cvt.s16.s64 %0, %1;")
OP("cvt.sat.s16.s64", 16, I64, NO, NO, NO, "cvt.sat.s16.s64 %0, %1;")
OP("cvt.s16.u64", 16, I64, NO, NO, NO, "cvt.s16.u64 %0, %1;")
OP("cvt.sat.s16.u64", 16, I64, NO, NO, NO, "cvt.sat.s16.u64 %0, %1;")
OP("cvt.u16.s8", 16, I32, NO, NO, NO, "cvt.u16.s8 %0, %1;")
OP("cvt.sat.u16.s8", 16, I32, NO, NO, NO, "cvt.sat.u16.s8 %0, %1;")
OP("cvt.u16.u8", 16, I32, NO, NO, NO, "cvt.u16.u8 %0, %1;")
OP("cvt.u16.s16", 16, I16, NO, NO, NO, "cvt.u16.s16 %0, %1;")
OP("cvt.sat.u16.s16", 16, I16, NO, NO, NO, "cvt.sat.u16.s16 %0, %1;")
OP("cvt.u16.s32", 16, I32, NO, NO, NO, "cvt.u16.s32 %0, %1;")
OP("cvt.sat.u16.s32", 16, I32, NO, NO, NO, "cvt.sat.u16.s32 %0, %1;")
OP("cvt.u16.u32", 16, I32, NO, NO, NO, "cvt.u16.u32 %0, %1;")
OP("cvt.sat.u16.u32", 16, I32, NO, NO, NO, "cvt.sat.u16.u32 %0, %1;")
OP("cvt.u16.s64", 16, I64, NO, NO, NO, "cvt.u16.s64 %0, %1;")
OP("cvt.sat.u16.s64", 16, I64, NO, NO, NO, "cvt.sat.u16.s64 %0, %1;")
OP("cvt.u16.u64", 16, I64, NO, NO, NO, "cvt.u16.u64 %0, %1;")
OP("cvt.sat.u16.u64", 16, I64, NO, NO, NO, "cvt.sat.u16.u64 %0, %1;")
OP("cvt.s32.s8", 32, I32, NO, NO, NO, "cvt.s32.s8 %0, %1;")
OP("cvt.s32.u8", 32, I32, NO, NO, NO, "cvt.s32.u8 %0, %1;")
OP("cvt.s32.s16", 32, I16, NO, NO, NO, "cvt.s32.s16 %0, %1;")
OP("cvt.s32.u16", 32, I16, NO, NO, NO, "cvt.s32.u16 %0, %1;")
OP("cvt.s32.u32", 32, I32, NO, NO, NO, "cvt.s32.u32 %0, %1;")
OP("cvt.sat.s32.u32", 32, I32, NO, NO, NO, "cvt.sat.s32.u32 %0, %1;")
OP("cvt.s32.s64", 32, I64, NO, NO, NO, "cvt.s32.s64 %0, %1;")
OP("cvt.sat.s32.s64", 32, I64, NO, NO, NO, "cvt.sat.s32.s64 %0, %1;")
OP("cvt.s32.u64", 32, I64, NO, NO, NO, "cvt.s32.u64 %0, %1;")
OP("cvt.sat.s32.u64", 32, I64, NO, NO, NO, "cvt.sat.s32.u64 %0, %1;")
OP("cvt.u32.s8", 32, I32, NO, NO, NO, "cvt.u32.s8 %0, %1;")
OP("cvt.sat.u32.s8", 32, I32, NO, NO, NO, "cvt.sat.u32.s8 %0, %1;")
OP("cvt.u32.u8", 32, I32, NO, NO, NO, "cvt.u32.u8 %0, %1;")
OP("cvt.u32.s16", 32, I16, NO, NO, NO, "cvt.u32.s16 %0, %1;")
OP("cvt.sat.u32.s16", 32, I16, NO, NO, NO, "cvt.sat.u32.s16 %0, %1;")
OP("cvt.u32.u16", 32, I16, NO, NO, NO, "cvt.u32.u16 %0, %1;")
OP("cvt.u32.s32", 32, I32, NO, NO, NO, "cvt.u32.s32 %0, %1;")
OP("cvt.sat.u32.s32", 32, I32, NO, NO, NO, "cvt.sat.u32.s32 %0, %1;")
OP("cvt.u32.s64", 32, I64, NO, NO, NO, "cvt.u32.s64 %0, %1;")
OP("cvt.sat.u32.s64", 32, I64, NO, NO, NO, "cvt.sat.u32.s64 %0, %1;")
OP("cvt.u32.u64", 32, I64, NO, NO, NO, "cvt.u32.u64 %0, %1;")
OP("cvt.sat.u32.u64", 32, I64, NO, NO, NO, "cvt.sat.u32.u64 %0, %1;")
OP("cvt.s64.s8", 64, I32, NO, NO, NO, "cvt.s64.s8 %0, %1;")
OP("cvt.s64.u8", 64, I32, NO, NO, NO, "cvt.s64.u8 %0, %1;")
OP("cvt.s64.s16", 64, I16, NO, NO, NO, "cvt.s64.s16 %0, %1;")
OP("cvt.s64.u16", 64, I16, NO, NO, NO, "cvt.s64.u16 %0, %1;")
OP("cvt.s64.s32", 64, I32, NO, NO, NO, "cvt.s64.s32 %0, %1;")
OP("cvt.s64.u32", 64, I32, NO, NO, NO, "cvt.s64.u32 %0, %1;")
OP("cvt.s64.u64", 64, I64, NO, NO, NO, "cvt.s64.u64 %0, %1;")
OP("cvt.sat.s64.u64", 64, I64, NO, NO, NO, "cvt.sat.s64.u64 %0, %1;")
OP("cvt.u64.s8", 64, I32, NO, NO, NO, "cvt.u64.s8 %0, %1;")
OP("cvt.sat.u64.s8", 64, I32, NO, NO, NO, "cvt.sat.u64.s8 %0, %1;")
OP("cvt.u64.u8", 64, I32, NO, NO, NO, "cvt.u64.u8 %0, %1;")
OP("cvt.u64.s16", 64, I16, NO, NO, NO, "cvt.u64.s16 %0, %1;")
OP("cvt.sat.u64.s16", 64, I16, NO, NO, NO, "cvt.sat.u64.s16 %0, %1;")
OP("cvt.u64.u16", 64, I16, NO, NO, NO, "cvt.u64.u16 %0, %1;")
OP("cvt.u64.s32", 64, I32, NO, NO, NO, "cvt.u64.s32 %0, %1;")
OP("cvt.sat.u64.s32", 64, I32, NO, NO, NO, "cvt.sat.u64.s32 %0, %1;")
OP("cvt.u64.u32", 64, I32, NO, NO, NO, "cvt.u64.u32 %0, %1;")
OP("cvt.u64.s64", 64, I64, NO, NO, NO, "cvt.u64.s64 %0, %1;")
OP("cvt.sat.u64.s64", 64, I64, NO, NO, NO, "cvt.sat.u64.s64 %0, %1;")
OP("cvt.rni.s8.f16", 32, F16, NO, NO, NO, "cvt.rni.s8.f16 %0, %1;")
OP("cvt.rn.f16.s8", 16, I32, NO, NO, NO, "cvt.rn.f16.s8 %0, %1;")
OP("cvt.rzi.s8.f16", 32, F16, NO, NO, NO, "cvt.rzi.s8.f16 %0, %1;")
OP("cvt.rmi.s8.f16", 32, F16, NO, NO, NO, "cvt.rmi.s8.f16 %0, %1;")
OP("cvt.rpi.s8.f16", 32, F16, NO, NO, NO, "cvt.rpi.s8.f16 %0, %1;")
OP("cvt.rni.u8.f16", 32, F16, NO, NO, NO, "cvt.rni.u8.f16 %0, %1;")
OP("cvt.rn.f16.u8", 16, I32, NO, NO, NO, "cvt.rn.f16.u8 %0, %1;")
OP("cvt.rzi.u8.f16", 32, F16, NO, NO, NO, "cvt.rzi.u8.f16 %0, %1;")
OP("cvt.rmi.u8.f16", 32, F16, NO, NO, NO, "cvt.rmi.u8.f16 %0, %1;")
OP("cvt.rpi.u8.f16", 32, F16, NO, NO, NO, "cvt.rpi.u8.f16 %0, %1;")
OP("cvt.rni.s16.f16", 16, F16, NO, NO, NO, "cvt.rni.s16.f16 %0, %1;")
OP("cvt.rn.f16.s16", 16, I16, NO, NO, NO, "cvt.rn.f16.s16 %0, %1;")
OP("cvt.rzi.s16.f16", 16, F16, NO, NO, NO, "cvt.rzi.s16.f16 %0, %1;")
OP("cvt.rz.f16.s16", 16, I16, NO, NO, NO, "cvt.rz.f16.s16 %0, %1;")
OP("cvt.rmi.s16.f16", 16, F16, NO, NO, NO, "cvt.rmi.s16.f16 %0, %1;")
OP("cvt.rm.f16.s16", 16, I16, NO, NO, NO, "cvt.rm.f16.s16 %0, %1;")
OP("cvt.rpi.s16.f16", 16, F16, NO, NO, NO, "cvt.rpi.s16.f16 %0, %1;")
OP("cvt.rp.f16.s16", 16, I16, NO, NO, NO, "cvt.rp.f16.s16 %0, %1;")
OP("cvt.rni.u16.f16", 16, F16, NO, NO, NO, "cvt.rni.u16.f16 %0, %1;")
OP("cvt.rn.f16.u16", 16, I16, NO, NO, NO, "cvt.rn.f16.u16 %0, %1;")
OP("cvt.rzi.u16.f16", 16, F16, NO, NO, NO, "cvt.rzi.u16.f16 %0, %1;")
OP("cvt.rz.f16.u16", 16, I16, NO, NO, NO, "cvt.rz.f16.u16 %0, %1;")
OP("cvt.rmi.u16.f16", 16, F16, NO, NO, NO, "cvt.rmi.u16.f16 %0, %1;")
OP("cvt.rm.f16.u16", 16, I16, NO, NO, NO, "cvt.rm.f16.u16 %0, %1;")
OP("cvt.rpi.u16.f16", 16, F16, NO, NO, NO, "cvt.rpi.u16.f16 %0, %1;")
OP("cvt.rp.f16.u16", 16, I16, NO, NO, NO, "cvt.rp.f16.u16 %0, %1;")
OP("cvt.rni.s32.f16", 32, F16, NO, NO, NO, "cvt.rni.s32.f16 %0, %1;")
OP("cvt.rn.f16.s32", 16, I32, NO, NO, NO, "cvt.rn.f16.s32 %0, %1;")
OP("cvt.rzi.s32.f16", 32, F16, NO, NO, NO, "cvt.rzi.s32.f16 %0, %1;")
OP("cvt.rz.f16.s32", 16, I32, NO, NO, NO, "cvt.rz.f16.s32 %0, %1;")
OP("cvt.rmi.s32.f16", 32, F16, NO, NO, NO, "cvt.rmi.s32.f16 %0, %1;")
OP("cvt.rm.f16.s32", 16, I32, NO, NO, NO, "cvt.rm.f16.s32 %0, %1;")
OP("cvt.rpi.s32.f16", 32, F16, NO, NO, NO, "cvt.rpi.s32.f16 %0, %1;")
OP("cvt.rp.f16.s32", 16, I32, NO, NO, NO, "cvt.rp.f16.s32 %0, %1;")
OP("cvt.rni.u32.f16", 32, F16, NO, NO, NO, "cvt.rni.u32.f16 %0, %1;")
OP("cvt.rn.f16.u32", 16, I32, NO, NO, NO, "cvt.rn.f16.u32 %0, %1;")
OP("cvt.rzi.u32.f16", 32, F16, NO, NO, NO, "cvt.rzi.u32.f16 %0, %1;")
OP("cvt.rz.f16.u32", 16, I32, NO, NO, NO, "cvt.rz.f16.u32 %0, %1;")
OP("cvt.rmi.u32.f16", 32, F16, NO, NO, NO, "cvt.rmi.u32.f16 %0, %1;")
OP("cvt.rm.f16.u32", 16, I32, NO, NO, NO, "cvt.rm.f16.u32 %0, %1;")
OP("cvt.rpi.u32.f16", 32, F16, NO, NO, NO, "cvt.rpi.u32.f16 %0, %1;")
OP("cvt.rp.f16.u32", 16, I32, NO, NO, NO, "cvt.rp.f16.u32 %0, %1;")
OP("cvt.rni.s64.f16", 64, F16, NO, NO, NO, "cvt.rni.s64.f16 %0, %1;")
OP("cvt.rn.f16.s64", 16, I64, NO, NO, NO, "cvt.rn.f16.s64 %0, %1;")
OP("cvt.rzi.s64.f16", 64, F16, NO, NO, NO, "cvt.rzi.s64.f16 %0, %1;")
OP("cvt.rz.f16.s64", 16, I64, NO, NO, NO, "cvt.rz.f16.s64 %0, %1;")
OP("cvt.rmi.s64.f16", 64, F16, NO, NO, NO, "cvt.rmi.s64.f16 %0, %1;")
OP("cvt.rm.f16.s64", 16, I64, NO, NO, NO, "cvt.rm.f16.s64 %0, %1;")
OP("cvt.rpi.s64.f16", 64, F16, NO, NO, NO, "cvt.rpi.s64.f16 %0, %1;")
OP("cvt.rp.f16.s64", 16, I64, NO, NO, NO, "cvt.rp.f16.s64 %0, %1;")
OP("cvt.rni.u64.f16", 64, F16, NO, NO, NO, "cvt.rni.u64.f16 %0, %1;")
OP("cvt.rn.f16.u64", 16, I64, NO, NO, NO, "cvt.rn.f16.u64 %0, %1;")
OP("cvt.rzi.u64.f16", 64, F16, NO, NO, NO, "cvt.rzi.u64.f16 %0, %1;")
OP("cvt.rz.f16.u64", 16, I64, NO, NO, NO, "cvt.rz.f16.u64 %0, %1;")
OP("cvt.rmi.u64.f16", 64, F16, NO, NO, NO, "cvt.rmi.u64.f16 %0, %1;")
OP("cvt.rm.f16.u64", 16, I64, NO, NO, NO, "cvt.rm.f16.u64 %0, %1;")
OP("cvt.rpi.u64.f16", 64, F16, NO, NO, NO, "cvt.rpi.u64.f16 %0, %1;")
OP("cvt.rp.f16.u64", 16, I64, NO, NO, NO, "cvt.rp.f16.u64 %0, %1;")
OP("cvt.rni.s16.bf16", 16, BF16, NO, NO, NO, "cvt.rni.s16.bf16 %0, %1;")
OP("cvt.rn.bf16.s16", 16, I16, NO, NO, NO, "cvt.rn.bf16.s16 %0, %1;")
OP("cvt.rzi.s16.bf16", 16, BF16, NO, NO, NO, "cvt.rzi.s16.bf16 %0, %1;")
OP("cvt.rz.bf16.s16", 16, I16, NO, NO, NO, "cvt.rz.bf16.s16 %0, %1;")
OP("cvt.rmi.s16.bf16", 16, BF16, NO, NO, NO, "cvt.rmi.s16.bf16 %0, %1;")
OP("cvt.rm.bf16.s16", 16, I16, NO, NO, NO, "cvt.rm.bf16.s16 %0, %1;")
OP("cvt.rpi.s16.bf16", 16, BF16, NO, NO, NO, "cvt.rpi.s16.bf16 %0, %1;")
OP("cvt.rp.bf16.s16", 16, I16, NO, NO, NO, "cvt.rp.bf16.s16 %0, %1;")
OP("cvt.rni.u16.bf16", 16, BF16, NO, NO, NO, "cvt.rni.u16.bf16 %0, %1;")
OP("cvt.rn.bf16.u16", 16, I16, NO, NO, NO, "cvt.rn.bf16.u16 %0, %1;")
OP("cvt.rzi.u16.bf16", 16, BF16, NO, NO, NO, "cvt.rzi.u16.bf16 %0, %1;")
OP("cvt.rz.bf16.u16", 16, I16, NO, NO, NO, "cvt.rz.bf16.u16 %0, %1;")
OP("cvt.rmi.u16.bf16", 16, BF16, NO, NO, NO, "cvt.rmi.u16.bf16 %0, %1;")
OP("cvt.rm.bf16.u16", 16, I16, NO, NO, NO, "cvt.rm.bf16.u16 %0, %1;")
OP("cvt.rpi.u16.bf16", 16, BF16, NO, NO, NO, "cvt.rpi.u16.bf16 %0, %1;")
OP("cvt.rp.bf16.u16", 16, I16, NO, NO, NO, "cvt.rp.bf16.u16 %0, %1;")
OP("cvt.rni.s32.bf16", 32, BF16, NO, NO, NO, "cvt.rni.s32.bf16 %0, %1;")
OP("cvt.rn.bf16.s32", 16, I32, NO, NO, NO, "cvt.rn.bf16.s32 %0, %1;")
OP("cvt.rzi.s32.bf16", 32, BF16, NO, NO, NO, "cvt.rzi.s32.bf16 %0, %1;")
OP("cvt.rz.bf16.s32", 16, I32, NO, NO, NO, "cvt.rz.bf16.s32 %0, %1;")
OP("cvt.rmi.s32.bf16", 32, BF16, NO, NO, NO, "cvt.rmi.s32.bf16 %0, %1;")
OP("cvt.rm.bf16.s32", 16, I32, NO, NO, NO, "cvt.rm.bf16.s32 %0, %1;")
OP("cvt.rpi.s32.bf16", 32, BF16, NO, NO, NO, "cvt.rpi.s32.bf16 %0, %1;")
OP("cvt.rp.bf16.s32", 16, I32, NO, NO, NO, "cvt.rp.bf16.s32 %0, %1;")
OP("cvt.rni.u32.bf16", 32, BF16, NO, NO, NO, "cvt.rni.u32.bf16 %0, %1;")
OP("cvt.rn.bf16.u32", 16, I32, NO, NO, NO, "cvt.rn.bf16.u32 %0, %1;")
OP("cvt.rzi.u32.bf16", 32, BF16, NO, NO, NO, "cvt.rzi.u32.bf16 %0, %1;")
OP("cvt.rz.bf16.u32", 16, I32, NO, NO, NO, "cvt.rz.bf16.u32 %0, %1;")
OP("cvt.rmi.u32.bf16", 32, BF16, NO, NO, NO, "cvt.rmi.u32.bf16 %0, %1;")
OP("cvt.rm.bf16.u32", 16, I32, NO, NO, NO, "cvt.rm.bf16.u32 %0, %1;")
OP("cvt.rpi.u32.bf16", 32, BF16, NO, NO, NO, "cvt.rpi.u32.bf16 %0, %1;")
OP("cvt.rp.bf16.u32", 16, I32, NO, NO, NO, "cvt.rp.bf16.u32 %0, %1;")
OP("cvt.rni.s64.bf16", 64, BF16, NO, NO, NO, "cvt.rni.s64.bf16 %0, %1;")
OP("cvt.rn.bf16.s64", 16, I64, NO, NO, NO, "cvt.rn.bf16.s64 %0, %1;")
OP("cvt.rzi.s64.bf16", 64, BF16, NO, NO, NO, "cvt.rzi.s64.bf16 %0, %1;")
OP("cvt.rz.bf16.s64", 16, I64, NO, NO, NO, "cvt.rz.bf16.s64 %0, %1;")
OP("cvt.rmi.s64.bf16", 64, BF16, NO, NO, NO, "cvt.rmi.s64.bf16 %0, %1;")
OP("cvt.rm.bf16.s64", 16, I64, NO, NO, NO, "cvt.rm.bf16.s64 %0, %1;")
OP("cvt.rpi.s64.bf16", 64, BF16, NO, NO, NO, "cvt.rpi.s64.bf16 %0, %1;")
OP("cvt.rp.bf16.s64", 16, I64, NO, NO, NO, "cvt.rp.bf16.s64 %0, %1;")
OP("cvt.rni.u64.bf16", 64, BF16, NO, NO, NO, "cvt.rni.u64.bf16 %0, %1;")
OP("cvt.rn.bf16.u64", 16, I64, NO, NO, NO, "cvt.rn.bf16.u64 %0, %1;")
OP("cvt.rzi.u64.bf16", 64, BF16, NO, NO, NO, "cvt.rzi.u64.bf16 %0, %1;")
OP("cvt.rz.bf16.u64", 16, I64, NO, NO, NO, "cvt.rz.bf16.u64 %0, %1;")
OP("cvt.rmi.u64.bf16", 64, BF16, NO, NO, NO, "cvt.rmi.u64.bf16 %0, %1;")
OP("cvt.rm.bf16.u64", 16, I64, NO, NO, NO, "cvt.rm.bf16.u64 %0, %1;")
OP("cvt.rpi.u64.bf16", 64, BF16, NO, NO, NO, "cvt.rpi.u64.bf16 %0, %1;")
OP("cvt.rp.bf16.u64", 16, I64, NO, NO, NO, "cvt.rp.bf16.u64 %0, %1;")
OP("cvt.rni.s8.f32", 32, F32, NO, NO, NO, "cvt.rni.s8.f32 %0, %1;")
OP("cvt.rn.f32.s8", 32, I32, NO, NO, NO, "cvt.rn.f32.s8 %0, %1;")
OP("cvt.rzi.s8.f32", 32, F32, NO, NO, NO, "cvt.rzi.s8.f32 %0, %1;")
OP("cvt.rmi.s8.f32", 32, F32, NO, NO, NO, "cvt.rmi.s8.f32 %0, %1;")
OP("cvt.rpi.s8.f32", 32, F32, NO, NO, NO, "cvt.rpi.s8.f32 %0, %1;")
OP("cvt.rni.u8.f32", 32, F32, NO, NO, NO, "cvt.rni.u8.f32 %0, %1;")
OP("cvt.rn.f32.u8", 32, I32, NO, NO, NO, "cvt.rn.f32.u8 %0, %1;")
OP("cvt.rzi.u8.f32", 32, F32, NO, NO, NO, "cvt.rzi.u8.f32 %0, %1;")
OP("cvt.rmi.u8.f32", 32, F32, NO, NO, NO, "cvt.rmi.u8.f32 %0, %1;")
OP("cvt.rpi.u8.f32", 32, F32, NO, NO, NO, "cvt.rpi.u8.f32 %0, %1;")
OP("cvt.rni.s16.f32", 16, F32, NO, NO, NO, "cvt.rni.s16.f32 %0, %1;")
OP("cvt.rn.f32.s16", 32, I16, NO, NO, NO, "cvt.rn.f32.s16 %0, %1;")
OP("cvt.rzi.s16.f32", 16, F32, NO, NO, NO, "cvt.rzi.s16.f32 %0, %1;")
OP("cvt.rz.f32.s16", 32, I16, NO, NO, NO, "cvt.rz.f32.s16 %0, %1;")
OP("cvt.rmi.s16.f32", 16, F32, NO, NO, NO, "cvt.rmi.s16.f32 %0, %1;")
OP("cvt.rm.f32.s16", 32, I16, NO, NO, NO, "cvt.rm.f32.s16 %0, %1;")
OP("cvt.rpi.s16.f32", 16, F32, NO, NO, NO, "cvt.rpi.s16.f32 %0, %1;")
OP("cvt.rp.f32.s16", 32, I16, NO, NO, NO, "cvt.rp.f32.s16 %0, %1;")
OP("cvt.rni.u16.f32", 16, F32, NO, NO, NO, "cvt.rni.u16.f32 %0, %1;")
OP("cvt.rn.f32.u16", 32, I16, NO, NO, NO, "cvt.rn.f32.u16 %0, %1;")
OP("cvt.rzi.u16.f32", 16, F32, NO, NO, NO, "cvt.rzi.u16.f32 %0, %1;")
OP("cvt.rz.f32.u16", 32, I16, NO, NO, NO, "cvt.rz.f32.u16 %0, %1;")
OP("cvt.rmi.u16.f32", 16, F32, NO, NO, NO, "cvt.rmi.u16.f32 %0, %1;")
OP("cvt.rm.f32.u16", 32, I16, NO, NO, NO, "cvt.rm.f32.u16 %0, %1;")
OP("cvt.rpi.u16.f32", 16, F32, NO, NO, NO, "cvt.rpi.u16.f32 %0, %1;")
OP("cvt.rp.f32.u16", 32, I16, NO, NO, NO, "cvt.rp.f32.u16 %0, %1;")
OP("cvt.rni.s32.f32", 32, F32, NO, NO, NO, "cvt.rni.s32.f32 %0, %1;")
OP("cvt.rn.f32.s32", 32, I32, NO, NO, NO, "cvt.rn.f32.s32 %0, %1;")
OP("cvt.rzi.s32.f32", 32, F32, NO, NO, NO, "cvt.rzi.s32.f32 %0, %1;")
OP("cvt.rz.f32.s32", 32, I32, NO, NO, NO, "cvt.rz.f32.s32 %0, %1;")
OP("cvt.rmi.s32.f32", 32, F32, NO, NO, NO, "cvt.rmi.s32.f32 %0, %1;")
OP("cvt.rm.f32.s32", 32, I32, NO, NO, NO, "cvt.rm.f32.s32 %0, %1;")
OP("cvt.rpi.s32.f32", 32, F32, NO, NO, NO, "cvt.rpi.s32.f32 %0, %1;")
OP("cvt.rp.f32.s32", 32, I32, NO, NO, NO, "cvt.rp.f32.s32 %0, %1;")
OP("cvt.rni.u32.f32", 32, F32, NO, NO, NO, "cvt.rni.u32.f32 %0, %1;")
OP("cvt.rn.f32.u32", 32, I32, NO, NO, NO, "cvt.rn.f32.u32 %0, %1;")
OP("cvt.rzi.u32.f32", 32, F32, NO, NO, NO, "cvt.rzi.u32.f32 %0, %1;")
OP("cvt.rz.f32.u32", 32, I32, NO, NO, NO, "cvt.rz.f32.u32 %0, %1;")
OP("cvt.rmi.u32.f32", 32, F32, NO, NO, NO, "cvt.rmi.u32.f32 %0, %1;")
OP("cvt.rm.f32.u32", 32, I32, NO, NO, NO, "cvt.rm.f32.u32 %0, %1;")
OP("cvt.rpi.u32.f32", 32, F32, NO, NO, NO, "cvt.rpi.u32.f32 %0, %1;")
OP("cvt.rp.f32.u32", 32, I32, NO, NO, NO, "cvt.rp.f32.u32 %0, %1;")
OP("cvt.rni.s64.f32", 64, F32, NO, NO, NO, "cvt.rni.s64.f32 %0, %1;")
OP("cvt.rn.f32.s64", 32, I64, NO, NO, NO, "cvt.rn.f32.s64 %0, %1;")
OP("cvt.rzi.s64.f32", 64, F32, NO, NO, NO, "cvt.rzi.s64.f32 %0, %1;")
OP("cvt.rz.f32.s64", 32, I64, NO, NO, NO, "cvt.rz.f32.s64 %0, %1;")
OP("cvt.rmi.s64.f32", 64, F32, NO, NO, NO, "cvt.rmi.s64.f32 %0, %1;")
OP("cvt.rm.f32.s64", 32, I64, NO, NO, NO, "cvt.rm.f32.s64 %0, %1;")
OP("cvt.rpi.s64.f32", 64, F32, NO, NO, NO, "cvt.rpi.s64.f32 %0, %1;")
OP("cvt.rp.f32.s64", 32, I64, NO, NO, NO, "cvt.rp.f32.s64 %0, %1;")
OP("cvt.rni.u64.f32", 64, F32, NO, NO, NO, "cvt.rni.u64.f32 %0, %1;")
OP("cvt.rn.f32.u64", 32, I64, NO, NO, NO, "cvt.rn.f32.u64 %0, %1;")
OP("cvt.rzi.u64.f32", 64, F32, NO, NO, NO, "cvt.rzi.u64.f32 %0, %1;")
OP("cvt.rz.f32.u64", 32, I64, NO, NO, NO, "cvt.rz.f32.u64 %0, %1;")
OP("cvt.rmi.u64.f32", 64, F32, NO, NO, NO, "cvt.rmi.u64.f32 %0, %1;")
OP("cvt.rm.f32.u64", 32, I64, NO, NO, NO, "cvt.rm.f32.u64 %0, %1;")
OP("cvt.rpi.u64.f32", 64, F32, NO, NO, NO, "cvt.rpi.u64.f32 %0, %1;")
OP("cvt.rp.f32.u64", 32, I64, NO, NO, NO, "cvt.rp.f32.u64 %0, %1;")
OP("cvt.rni.s8.f64", 32, F64, NO, NO, NO, "cvt.rni.s8.f64 %0, %1;")
OP("cvt.rn.f64.s8", 64, I32, NO, NO, NO, "cvt.rn.f64.s8 %0, %1;")
OP("cvt.rzi.s8.f64", 32, F64, NO, NO, NO, "cvt.rzi.s8.f64 %0, %1;")
OP("cvt.rmi.s8.f64", 32, F64, NO, NO, NO, "cvt.rmi.s8.f64 %0, %1;")
OP("cvt.rpi.s8.f64", 32, F64, NO, NO, NO, "cvt.rpi.s8.f64 %0, %1;")
OP("cvt.rni.u8.f64", 32, F64, NO, NO, NO, "cvt.rni.u8.f64 %0, %1;")
OP("cvt.rn.f64.u8", 64, I32, NO, NO, NO, "cvt.rn.f64.u8 %0, %1;")
OP("cvt.rzi.u8.f64", 32, F64, NO, NO, NO, "cvt.rzi.u8.f64 %0, %1;")
OP("cvt.rmi.u8.f64", 32, F64, NO, NO, NO, "cvt.rmi.u8.f64 %0, %1;")
OP("cvt.rpi.u8.f64", 32, F64, NO, NO, NO, "cvt.rpi.u8.f64 %0, %1;")
OP("cvt.rni.s16.f64", 16, F64, NO, NO, NO, "cvt.rni.s16.f64 %0, %1;")
OP("cvt.rn.f64.s16", 64, I16, NO, NO, NO, "cvt.rn.f64.s16 %0, %1;")
OP("cvt.rzi.s16.f64", 16, F64, NO, NO, NO, "cvt.rzi.s16.f64 %0, %1;")
OP("cvt.rz.f64.s16", 64, I16, NO, NO, NO, "cvt.rz.f64.s16 %0, %1;")
OP("cvt.rmi.s16.f64", 16, F64, NO, NO, NO, "cvt.rmi.s16.f64 %0, %1;")
OP("cvt.rm.f64.s16", 64, I16, NO, NO, NO, "cvt.rm.f64.s16 %0, %1;")
OP("cvt.rpi.s16.f64", 16, F64, NO, NO, NO, "cvt.rpi.s16.f64 %0, %1;")
OP("cvt.rp.f64.s16", 64, I16, NO, NO, NO, "cvt.rp.f64.s16 %0, %1;")
OP("cvt.rni.u16.f64", 16, F64, NO, NO, NO, "cvt.rni.u16.f64 %0, %1;")
OP("cvt.rn.f64.u16", 64, I16, NO, NO, NO, "cvt.rn.f64.u16 %0, %1;")
OP("cvt.rzi.u16.f64", 16, F64, NO, NO, NO, "cvt.rzi.u16.f64 %0, %1;")
OP("cvt.rz.f64.u16", 64, I16, NO, NO, NO, "cvt.rz.f64.u16 %0, %1;")
OP("cvt.rmi.u16.f64", 16, F64, NO, NO, NO, "cvt.rmi.u16.f64 %0, %1;")
OP("cvt.rm.f64.u16", 64, I16, NO, NO, NO, "cvt.rm.f64.u16 %0, %1;")
OP("cvt.rpi.u16.f64", 16, F64, NO, NO, NO, "cvt.rpi.u16.f64 %0, %1;")
OP("cvt.rp.f64.u16", 64, I16, NO, NO, NO, "cvt.rp.f64.u16 %0, %1;")
OP("cvt.rni.s32.f64", 32, F64, NO, NO, NO, "cvt.rni.s32.f64 %0, %1;")
OP("cvt.rn.f64.s32", 64, I32, NO, NO, NO, "cvt.rn.f64.s32 %0, %1;")
OP("cvt.rzi.s32.f64", 32, F64, NO, NO, NO, "cvt.rzi.s32.f64 %0, %1;")
OP("cvt.rz.f64.s32", 64, I32, NO, NO, NO, "cvt.rz.f64.s32 %0, %1;")
OP("cvt.rmi.s32.f64", 32, F64, NO, NO, NO, "cvt.rmi.s32.f64 %0, %1;")
OP("cvt.rm.f64.s32", 64, I32, NO, NO, NO, "cvt.rm.f64.s32 %0, %1;")
OP("cvt.rpi.s32.f64", 32, F64, NO, NO, NO, "cvt.rpi.s32.f64 %0, %1;")
OP("cvt.rp.f64.s32", 64, I32, NO, NO, NO, "cvt.rp.f64.s32 %0, %1;")
OP("cvt.rni.u32.f64", 32, F64, NO, NO, NO, "cvt.rni.u32.f64 %0, %1;")
OP("cvt.rn.f64.u32", 64, I32, NO, NO, NO, "cvt.rn.f64.u32 %0, %1;")
OP("cvt.rzi.u32.f64", 32, F64, NO, NO, NO, "cvt.rzi.u32.f64 %0, %1;")
OP("cvt.rz.f64.u32", 64, I32, NO, NO, NO, "cvt.rz.f64.u32 %0, %1;")
OP("cvt.rmi.u32.f64", 32, F64, NO, NO, NO, "cvt.rmi.u32.f64 %0, %1;")
OP("cvt.rm.f64.u32", 64, I32, NO, NO, NO, "cvt.rm.f64.u32 %0, %1;")
OP("cvt.rpi.u32.f64", 32, F64, NO, NO, NO, "cvt.rpi.u32.f64 %0, %1;")
OP("cvt.rp.f64.u32", 64, I32, NO, NO, NO, "cvt.rp.f64.u32 %0, %1;")
OP("cvt.rni.s64.f64", 64, F64, NO, NO, NO, "cvt.rni.s64.f64 %0, %1;")
OP("cvt.rn.f64.s64", 64, I64, NO, NO, NO, "cvt.rn.f64.s64 %0, %1;")
OP("cvt.rzi.s64.f64", 64, F64, NO, NO, NO, "cvt.rzi.s64.f64 %0, %1;")
OP("cvt.rz.f64.s64", 64, I64, NO, NO, NO, "cvt.rz.f64.s64 %0, %1;")
OP("cvt.rmi.s64.f64", 64, F64, NO, NO, NO, "cvt.rmi.s64.f64 %0, %1;")
OP("cvt.rm.f64.s64", 64, I64, NO, NO, NO, "cvt.rm.f64.s64 %0, %1;")
OP("cvt.rpi.s64.f64", 64, F64, NO, NO, NO, "cvt.rpi.s64.f64 %0, %1;")
OP("cvt.rp.f64.s64", 64, I64, NO, NO, NO, "cvt.rp.f64.s64 %0, %1;")
OP("cvt.rni.u64.f64", 64, F64, NO, NO, NO, "cvt.rni.u64.f64 %0, %1;")
OP("cvt.rn.f64.u64", 64, I64, NO, NO, NO, "cvt.rn.f64.u64 %0, %1;")
OP("cvt.rzi.u64.f64", 64, F64, NO, NO, NO, "cvt.rzi.u64.f64 %0, %1;")
OP("cvt.rz.f64.u64", 64, I64, NO, NO, NO, "cvt.rz.f64.u64 %0, %1;")
OP("cvt.rmi.u64.f64", 64, F64, NO, NO, NO, "cvt.rmi.u64.f64 %0, %1;")
OP("cvt.rm.f64.u64", 64, I64, NO, NO, NO, "cvt.rm.f64.u64 %0, %1;")
OP("cvt.rpi.u64.f64", 64, F64, NO, NO, NO, "cvt.rpi.u64.f64 %0, %1;")
OP("cvt.rp.f64.u64", 64, I64, NO, NO, NO, "cvt.rp.f64.u64 %0, %1;")
OP("cvt.rmi.ftz.s32.f32", 32, F32, NO, NO, NO, "cvt.rmi.ftz.s32.f32 %0, %1;")
OP("cvt.rmi.ftz.u32.f32", 32, F32, NO, NO, NO, "cvt.rmi.ftz.u32.f32 %0, %1;")
OP("cvt.rpi.ftz.s32.f32", 32, F32, NO, NO, NO, "cvt.rpi.ftz.s32.f32 %0, %1;")
OP("cvt.rpi.ftz.u32.f32", 32, F32, NO, NO, NO, "cvt.rpi.ftz.u32.f32 %0, %1;")
OP("cvt.rn.sat.f32.s32", 32, I32, NO, NO, NO, "cvt.rn.sat.f32.s32 %0, %1;")
OP("cvt.f16.f16", 16, F16, NO, NO, NO, "cvt.f16.f16 %0, %1;")
OP("cvt.rni.f16.f16", 16, F16, NO, NO, NO, "cvt.rni.f16.f16 %0, %1;")
OP("cvt.rzi.f16.f16", 16, F16, NO, NO, NO, "cvt.rzi.f16.f16 %0, %1;")
OP("cvt.rmi.f16.f16", 16, F16, NO, NO, NO, "cvt.rmi.f16.f16 %0, %1;")
OP("cvt.rpi.f16.f16", 16, F16, NO, NO, NO, "cvt.rpi.f16.f16 %0, %1;")
OP("cvt.sat.f16.f16", 16, F16, NO, NO, NO, "cvt.sat.f16.f16 %0, %1;")
OP("cvt.rni.sat.f16.f16", 16, F16, NO, NO, NO, "cvt.rni.sat.f16.f16 %0, %1;")
OP("cvt.rn.f16.bf16", 16, BF16, NO, NO, NO, "cvt.rn.f16.bf16 %0, %1;")
OP("cvt.rz.f16.bf16", 16, BF16, NO, NO, NO, "cvt.rz.f16.bf16 %0, %1;")
OP("cvt.rm.f16.bf16", 16, BF16, NO, NO, NO, "cvt.rm.f16.bf16 %0, %1;")
OP("cvt.rp.f16.bf16", 16, BF16, NO, NO, NO, "cvt.rp.f16.bf16 %0, %1;")
OP("cvt.rn.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.f16.f32 %0, %1;")
OP("cvt.rn.ftz.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.ftz.f16.f32 %0, %1;")
OP("cvt.rz.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.f16.f32 %0, %1;")
OP("cvt.rz.ftz.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.ftz.f16.f32 %0, %1;")
OP("cvt.rm.f16.f32", 16, F32, NO, NO, NO, "cvt.rm.f16.f32 %0, %1;")
OP("cvt.rm.ftz.f16.f32", 16, F32, NO, NO, NO, "cvt.rm.ftz.f16.f32 %0, %1;")
OP("cvt.rp.f16.f32", 16, F32, NO, NO, NO, "cvt.rp.f16.f32 %0, %1;")
OP("cvt.rp.ftz.f16.f32", 16, F32, NO, NO, NO, "cvt.rp.ftz.f16.f32 %0, %1;")
OP("cvt.rn.sat.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.sat.f16.f32 %0, %1;")
OP("cvt.rz.sat.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.sat.f16.f32 %0, %1;")
OP("cvt.rn.f16.f64", 16, F64, NO, NO, NO, "cvt.rn.f16.f64 %0, %1;")
OP("cvt.rz.f16.f64", 16, F64, NO, NO, NO, "cvt.rz.f16.f64 %0, %1;")
OP("cvt.rm.f16.f64", 16, F64, NO, NO, NO, "cvt.rm.f16.f64 %0, %1;")
OP("cvt.rp.f16.f64", 16, F64, NO, NO, NO, "cvt.rp.f16.f64 %0, %1;")
OP("cvt.rn.sat.f16.f64", 16, F64, NO, NO, NO, "cvt.rn.sat.f16.f64 %0, %1;")
OP("cvt.rz.sat.f16.f64", 16, F64, NO, NO, NO, "cvt.rz.sat.f16.f64 %0, %1;")
OP("cvt.rn.bf16.f16", 16, F16, NO, NO, NO, "cvt.rn.bf16.f16 %0, %1;")
OP("cvt.rz.bf16.f16", 16, F16, NO, NO, NO, "cvt.rz.bf16.f16 %0, %1;")
OP("cvt.rm.bf16.f16", 16, F16, NO, NO, NO, "cvt.rm.bf16.f16 %0, %1;")
OP("cvt.rp.bf16.f16", 16, F16, NO, NO, NO, "cvt.rp.bf16.f16 %0, %1;")
OP("cvt.bf16.bf16", 16, BF16, NO, NO, NO, "cvt.bf16.bf16 %0, %1;")
OP("cvt.rni.bf16.bf16", 16, BF16, NO, NO, NO, "cvt.rni.bf16.bf16 %0, %1;")
OP("cvt.rzi.bf16.bf16", 16, BF16, NO, NO, NO, "cvt.rzi.bf16.bf16 %0, %1;")
OP("cvt.rmi.bf16.bf16", 16, BF16, NO, NO, NO, "cvt.rmi.bf16.bf16 %0, %1;")
OP("cvt.rpi.bf16.bf16", 16, BF16, NO, NO, NO, "cvt.rpi.bf16.bf16 %0, %1;")
OP("cvt.rn.bf16.f32", 16, F32, NO, NO, NO, "cvt.rn.bf16.f32 %0, %1;")
OP("cvt.rn.ftz.bf16.f32", 16, F32, NO, NO, NO, "cvt.rn.ftz.bf16.f32 %0, %1;")
OP("cvt.rz.bf16.f32", 16, F32, NO, NO, NO, "cvt.rz.bf16.f32 %0, %1;")
OP("cvt.rz.ftz.bf16.f32", 16, F32, NO, NO, NO, "cvt.rz.ftz.bf16.f32 %0, %1;")
OP("cvt.rm.bf16.f32", 16, F32, NO, NO, NO, "cvt.rm.bf16.f32 %0, %1;")
OP("cvt.rm.ftz.bf16.f32", 16, F32, NO, NO, NO, "cvt.rm.ftz.bf16.f32 %0, %1;")
OP("cvt.rp.bf16.f32", 16, F32, NO, NO, NO, "cvt.rp.bf16.f32 %0, %1;")
OP("cvt.rp.ftz.bf16.f32", 16, F32, NO, NO, NO, "cvt.rp.ftz.bf16.f32 %0, %1;")
OP("cvt.rn.bf16.f64", 16, F64, NO, NO, NO, "cvt.rn.bf16.f64 %0, %1;")
OP("cvt.rz.bf16.f64", 16, F64, NO, NO, NO, "cvt.rz.bf16.f64 %0, %1;")
OP("cvt.rm.bf16.f64", 16, F64, NO, NO, NO, "cvt.rm.bf16.f64 %0, %1;")
OP("cvt.rp.bf16.f64", 16, F64, NO, NO, NO, "cvt.rp.bf16.f64 %0, %1;")
OP("cvt.f32.f16", 32, F16, NO, NO, NO, "cvt.f32.f16 %0, %1;")
OP("cvt.ftz.f32.f16", 32, F16, NO, NO, NO, "cvt.ftz.f32.f16 %0, %1;")
OP("cvt.sat.f32.f16", 32, F16, NO, NO, NO, "cvt.sat.f32.f16 %0, %1;")
OP("cvt.f32.bf16", 32, BF16, NO, NO, NO, "cvt.f32.bf16 %0, %1;")
OP("cvt.ftz.f32.bf16", 32, BF16, NO, NO, NO, "cvt.ftz.f32.bf16 %0, %1;")
OP("cvt.f32.f32", 32, F32, NO, NO, NO, "cvt.f32.f32 %0, %1;")
OP("cvt.ftz.f32.f32", 32, F32, NO, NO, NO, "cvt.ftz.f32.f32 %0, %1;")
OP("cvt.rni.f32.f32", 32, F32, NO, NO, NO, "cvt.rni.f32.f32 %0, %1;")
OP("cvt.rni.ftz.f32.f32", 32, F32, NO, NO, NO, "cvt.rni.ftz.f32.f32 %0, %1;")
OP("cvt.rzi.f32.f32", 32, F32, NO, NO, NO, "cvt.rzi.f32.f32 %0, %1;")
OP("cvt.rzi.ftz.f32.f32", 32, F32, NO, NO, NO, "cvt.rzi.ftz.f32.f32 %0, %1;")
OP("cvt.rmi.f32.f32", 32, F32, NO, NO, NO, "cvt.rmi.f32.f32 %0, %1;")
OP("cvt.rmi.ftz.f32.f32", 32, F32, NO, NO, NO, "cvt.rmi.ftz.f32.f32 %0, %1;")
OP("cvt.rpi.f32.f32", 32, F32, NO, NO, NO, "cvt.rpi.f32.f32 %0, %1;")
OP("cvt.rpi.ftz.f32.f32", 32, F32, NO, NO, NO, "cvt.rpi.ftz.f32.f32 %0, %1;")
OP("cvt.sat.f32.f32", 32, F32, NO, NO, NO, "cvt.sat.f32.f32 %0, %1;")
OP("cvt.rni.sat.f32.f32", 32, F32, NO, NO, NO, "cvt.rni.sat.f32.f32 %0, %1;")
OP("cvt.rn.f32.f64", 32, F64, NO, NO, NO, "cvt.rn.f32.f64 %0, %1;")
OP("cvt.rn.ftz.f32.f64", 32, F64, NO, NO, NO, "cvt.rn.ftz.f32.f64 %0, %1;")
OP("cvt.rz.f32.f64", 32, F64, NO, NO, NO, "cvt.rz.f32.f64 %0, %1;")
OP("cvt.rz.ftz.f32.f64", 32, F64, NO, NO, NO, "cvt.rz.ftz.f32.f64 %0, %1;")
OP("cvt.rm.f32.f64", 32, F64, NO, NO, NO, "cvt.rm.f32.f64 %0, %1;")
OP("cvt.rm.ftz.f32.f64", 32, F64, NO, NO, NO, "cvt.rm.ftz.f32.f64 %0, %1;")
OP("cvt.rp.f32.f64", 32, F64, NO, NO, NO, "cvt.rp.f32.f64 %0, %1;")
OP("cvt.rp.ftz.f32.f64", 32, F64, NO, NO, NO, "cvt.rp.ftz.f32.f64 %0, %1;")
OP("cvt.rn.sat.f32.f64", 32, F64, NO, NO, NO, "cvt.rn.sat.f32.f64 %0, %1;")
OP("cvt.rz.sat.f32.f64", 32, F64, NO, NO, NO, "cvt.rz.sat.f32.f64 %0, %1;")
OP("cvt.f64.f16", 64, F16, NO, NO, NO, "cvt.f64.f16 %0, %1;")
OP("cvt.sat.f64.f16", 64, F16, NO, NO, NO, "cvt.sat.f64.f16 %0, %1;")
OP("cvt.f64.bf16", 64, BF16, NO, NO, NO, "cvt.f64.bf16 %0, %1;")
OP("cvt.f64.f32", 64, F32, NO, NO, NO, "cvt.f64.f32 %0, %1;")
OP("cvt.ftz.f64.f32", 64, F32, NO, NO, NO, "cvt.ftz.f64.f32 %0, %1;")
OP("cvt.sat.f64.f32", 64, F32, NO, NO, NO, "cvt.sat.f64.f32 %0, %1;")
OP("cvt.f64.f64", 64, F64, NO, NO, NO, "cvt.f64.f64 %0, %1;")
OP("cvt.rni.f64.f64", 64, F64, NO, NO, NO, "cvt.rni.f64.f64 %0, %1;")
OP("cvt.rzi.f64.f64", 64, F64, NO, NO, NO, "cvt.rzi.f64.f64 %0, %1;")
OP("cvt.rmi.f64.f64", 64, F64, NO, NO, NO, "cvt.rmi.f64.f64 %0, %1;")
OP("cvt.rpi.f64.f64", 64, F64, NO, NO, NO, "cvt.rpi.f64.f64 %0, %1;")
OP("cvt.sat.f64.f64", 64, F64, NO, NO, NO, "cvt.sat.f64.f64 %0, %1;")
OP("cvt.rni.sat.f64.f64", 64, F64, NO, NO, NO, "cvt.rni.sat.f64.f64 %0, %1;")
OP("cvt.rn.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.f16x2.f32 %0, %1, %2;")
OP("cvt.rn.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.bf16x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.satfinite.f16.f32 %0, %1;")
OP("cvt.rn.satfinite.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.satfinite.f16x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.bf16.f32", 16, F32, NO, NO, NO, "cvt.rn.satfinite.bf16.f32 %0, %1;")
OP("cvt.rn.satfinite.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;")
OP("cvt.rn.relu.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.relu.f16.f32 %0, %1;")
OP("cvt.rn.relu.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.relu.f16x2.f32 %0, %1, %2;")
OP("cvt.rn.relu.bf16.f32", 16, F32, NO, NO, NO, "cvt.rn.relu.bf16.f32 %0, %1;")
OP("cvt.rn.relu.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rn.relu.bf16x2.f32 %0, %1, %2;")
OP("cvt.rn.relu.satfinite.f16.f32", 16, F32, NO, NO, NO, "cvt.rn.relu.satfinite.f16.f32 %0, %1;")
OP("cvt.rn.relu.satfinite.f16x2.f32", 32, F32, F32, NO, NO,
   "cvt.rn.relu.satfinite.f16x2.f32 %0, %1, %2;")
OP("cvt.rn.relu.satfinite.bf16.f32", 16, F32, NO, NO, NO, "cvt.rn.relu.satfinite.bf16.f32 %0, %1;")
OP("cvt.rn.relu.satfinite.bf16x2.f32", 32, F32, F32, NO, NO,
   "cvt.rn.relu.satfinite.bf16x2.f32 %0, %1, %2;")
OP("cvt.rz.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.f16x2.f32 %0, %1, %2;")
OP("cvt.rz.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.bf16x2.f32 %0, %1, %2;")
OP("cvt.rz.satfinite.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.satfinite.f16.f32 %0, %1;")
OP("cvt.rz.satfinite.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.satfinite.f16x2.f32 %0, %1, %2;")
OP("cvt.rz.satfinite.bf16.f32", 16, F32, NO, NO, NO, "cvt.rz.satfinite.bf16.f32 %0, %1;")
OP("cvt.rz.satfinite.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.satfinite.bf16x2.f32 %0, %1, %2;")
OP("cvt.rz.relu.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.relu.f16.f32 %0, %1;")
OP("cvt.rz.relu.f16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.relu.f16x2.f32 %0, %1, %2;")
OP("cvt.rz.relu.bf16.f32", 16, F32, NO, NO, NO, "cvt.rz.relu.bf16.f32 %0, %1;")
OP("cvt.rz.relu.bf16x2.f32", 32, F32, F32, NO, NO, "cvt.rz.relu.bf16x2.f32 %0, %1, %2;")
OP("cvt.rz.relu.satfinite.f16.f32", 16, F32, NO, NO, NO, "cvt.rz.relu.satfinite.f16.f32 %0, %1;")
OP("cvt.rz.relu.satfinite.f16x2.f32", 32, F32, F32, NO, NO,
   "cvt.rz.relu.satfinite.f16x2.f32 %0, %1, %2;")
OP("cvt.rz.relu.satfinite.bf16.f32", 16, F32, NO, NO, NO, "cvt.rz.relu.satfinite.bf16.f32 %0, %1;")
OP("cvt.rz.relu.satfinite.bf16x2.f32", 32, F32, F32, NO, NO,
   "cvt.rz.relu.satfinite.bf16x2.f32 %0, %1, %2;")
OP("cvt.rna.tf32.f32", 32, F32, NO, NO, NO, "cvt.rna.tf32.f32 %0, %1;")
OP("cvt.rna.satfinite.tf32.f32", 32, F32, NO, NO, NO, "cvt.rna.satfinite.tf32.f32 %0, %1;")
OP("cvt.rn.tf32.f32", 32, F32, NO, NO, NO, "cvt.rn.tf32.f32 %0, %1;")
OP("cvt.rz.tf32.f32", 32, F32, NO, NO, NO, "cvt.rz.tf32.f32 %0, %1;")
OP("cvt.rn.relu.tf32.f32", 32, F32, NO, NO, NO, "cvt.rn.relu.tf32.f32 %0, %1;")
OP("cvt.rz.relu.tf32.f32", 32, F32, NO, NO, NO, "cvt.rz.relu.tf32.f32 %0, %1;")
OP("cvt.rn.satfinite.e4m3x2.f32", 16, F32, F32, NO, NO, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.e4m3x2.f16x2", 16, F16X2, NO, NO, NO, "cvt.rn.satfinite.e4m3x2.f16x2 %0, %1;")
OP("cvt.rn.f16x2.e4m3x2", 32, I16, NO, NO, NO, "cvt.rn.f16x2.e4m3x2 %0, %1;")
OP("cvt.rn.satfinite.e5m2x2.f32", 16, F32, F32, NO, NO, "cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.e5m2x2.f16x2", 16, F16X2, NO, NO, NO, "cvt.rn.satfinite.e5m2x2.f16x2 %0, %1;")
OP("cvt.rn.f16x2.e5m2x2", 32, I16, NO, NO, NO, "cvt.rn.f16x2.e5m2x2 %0, %1;")
OP("cvt.rn.satfinite.relu.e4m3x2.f32", 16, F32, F32, NO, NO,
   "cvt.rn.satfinite.relu.e4m3x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.relu.e4m3x2.f16x2", 16, F16X2, NO, NO, NO,
   "cvt.rn.satfinite.relu.e4m3x2.f16x2 %0, %1;")
OP("cvt.rn.relu.f16x2.e4m3x2", 32, I16, NO, NO, NO, "cvt.rn.relu.f16x2.e4m3x2 %0, %1;")
OP("cvt.rn.satfinite.relu.e5m2x2.f32", 16, F32, F32, NO, NO,
   "cvt.rn.satfinite.relu.e5m2x2.f32 %0, %1, %2;")
OP("cvt.rn.satfinite.relu.e5m2x2.f16x2", 16, F16X2, NO, NO, NO,
   "cvt.rn.satfinite.relu.e5m2x2.f16x2 %0, %1;")
OP("cvt.rn.relu.f16x2.e5m2x2", 32, I16, NO, NO, NO, "cvt.rn.relu.f16x2.e5m2x2 %0, %1;")
OP("cvt.pack.sat.u16.s32", 32, I32, I32, NO, NO, "cvt.pack.sat.u16.s32 %0, %1, %2;")
OP("cvt.pack.sat.s16.s32", 32, I32, I32, NO, NO, "cvt.pack.sat.s16.s32 %0, %1, %2;")
OP("cvt.pack.sat.u8.s32.b32", 32, I32, I32, I32, NO, "cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;")
OP("cvt.pack.sat.s8.s32.b32", 32, I32, I32, I32, NO, "cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3;")
OP("cvt.pack.sat.u4.s32.b32", 32, I32, I32, I32, NO, "cvt.pack.sat.u4.s32.b32 %0, %1, %2, %3;")
OP("cvt.pack.sat.s4.s32.b32", 32, I32, I32, I32, NO, "cvt.pack.sat.s4.s32.b32 %0, %1, %2, %3;")
OP("add.rn.f16", 16, F16, F16, NO, NO, "add.rn.f16 %0, %1, %2;")
OP("add.rn.sat.f16", 16, F16, F16, NO, NO, "add.rn.sat.f16 %0, %1, %2;")
OP("add.rn.ftz.f16", 16, F16, F16, NO, NO, "add.rn.ftz.f16 %0, %1, %2;")
OP("add.rn.ftz.sat.f16", 16, F16, F16, NO, NO, "add.rn.ftz.sat.f16 %0, %1, %2;")
OP("sub.rn.f16", 16, F16, F16, NO, NO, "sub.rn.f16 %0, %1, %2;")
OP("sub.rn.sat.f16", 16, F16, F16, NO, NO, "sub.rn.sat.f16 %0, %1, %2;")
OP("sub.rn.ftz.f16", 16, F16, F16, NO, NO, "sub.rn.ftz.f16 %0, %1, %2;")
OP("sub.rn.ftz.sat.f16", 16, F16, F16, NO, NO, "sub.rn.ftz.sat.f16 %0, %1, %2;")
OP("mul.rn.f16", 16, F16, F16, NO, NO, "mul.rn.f16 %0, %1, %2;")
OP("mul.rn.sat.f16", 16, F16, F16, NO, NO, "mul.rn.sat.f16 %0, %1, %2;")
OP("mul.rn.ftz.f16", 16, F16, F16, NO, NO, "mul.rn.ftz.f16 %0, %1, %2;")
OP("mul.rn.ftz.sat.f16", 16, F16, F16, NO, NO, "mul.rn.ftz.sat.f16 %0, %1, %2;")
OP("min.f16", 16, F16, F16, NO, NO, "min.f16 %0, %1, %2;")
OP("min.xorsign.abs.f16", 16, F16, F16, NO, NO, "min.xorsign.abs.f16 %0, %1, %2;")
OP("min.NaN.f16", 16, F16, F16, NO, NO, "min.NaN.f16 %0, %1, %2;")
OP("min.NaN.xorsign.abs.f16", 16, F16, F16, NO, NO, "min.NaN.xorsign.abs.f16 %0, %1, %2;")
OP("min.ftz.f16", 16, F16, F16, NO, NO, "min.ftz.f16 %0, %1, %2;")
OP("min.ftz.xorsign.abs.f16", 16, F16, F16, NO, NO, "min.ftz.xorsign.abs.f16 %0, %1, %2;")
OP("min.ftz.NaN.f16", 16, F16, F16, NO, NO, "min.ftz.NaN.f16 %0, %1, %2;")
OP("min.ftz.NaN.xorsign.abs.f16", 16, F16, F16, NO, NO, "min.ftz.NaN.xorsign.abs.f16 %0, %1, %2;")
OP("max.f16", 16, F16, F16, NO, NO, "max.f16 %0, %1, %2;")
OP("max.xorsign.abs.f16", 16, F16, F16, NO, NO, "max.xorsign.abs.f16 %0, %1, %2;")
OP("max.NaN.f16", 16, F16, F16, NO, NO, "max.NaN.f16 %0, %1, %2;")
OP("max.NaN.xorsign.abs.f16", 16, F16, F16, NO, NO, "max.NaN.xorsign.abs.f16 %0, %1, %2;")
OP("max.ftz.f16", 16, F16, F16, NO, NO, "max.ftz.f16 %0, %1, %2;")
OP("max.ftz.xorsign.abs.f16", 16, F16, F16, NO, NO, "max.ftz.xorsign.abs.f16 %0, %1, %2;")
OP("max.ftz.NaN.f16", 16, F16, F16, NO, NO, "max.ftz.NaN.f16 %0, %1, %2;")
OP("max.ftz.NaN.xorsign.abs.f16", 16, F16, F16, NO, NO, "max.ftz.NaN.xorsign.abs.f16 %0, %1, %2;")
OP("fma.rn.f16", 16, F16, F16, F16, NO, "fma.rn.f16 %0, %1, %2, %3;")
OP("fma.rn.sat.f16", 16, F16, F16, F16, NO, "fma.rn.sat.f16 %0, %1, %2, %3;")
OP("fma.rn.relu.f16", 16, F16, F16, F16, NO, "fma.rn.relu.f16 %0, %1, %2, %3;")
OP("fma.rn.ftz.f16", 16, F16, F16, F16, NO, "fma.rn.ftz.f16 %0, %1, %2, %3;")
OP("fma.rn.ftz.sat.f16", 16, F16, F16, F16, NO, "fma.rn.ftz.sat.f16 %0, %1, %2, %3;")
OP("fma.rn.ftz.relu.f16", 16, F16, F16, F16, NO, "fma.rn.ftz.relu.f16 %0, %1, %2, %3;")
OP("abs.f16", 16, F16, NO, NO, NO, "abs.f16 %0, %1;")
OP("abs.ftz.f16", 16, F16, NO, NO, NO, "abs.ftz.f16 %0, %1;")
OP("neg.f16", 16, F16, NO, NO, NO, "neg.f16 %0, %1;")
OP("neg.ftz.f16", 16, F16, NO, NO, NO, "neg.ftz.f16 %0, %1;")
OP("setp.eq.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.eq.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lt.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.lt.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.ge.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.neu.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.neu.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gtu.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.gtu.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.nan.f16", 32, F16, F16, NO, NO,
   "{ .reg .pred p; setp.nan.f16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("add.rn.f16x2", 32, F16X2, F16X2, NO, NO, "add.rn.f16x2 %0, %1, %2;")
OP("add.rn.sat.f16x2", 32, F16X2, F16X2, NO, NO, "add.rn.sat.f16x2 %0, %1, %2;")
OP("add.rn.ftz.f16x2", 32, F16X2, F16X2, NO, NO, "add.rn.ftz.f16x2 %0, %1, %2;")
OP("add.rn.ftz.sat.f16x2", 32, F16X2, F16X2, NO, NO, "add.rn.ftz.sat.f16x2 %0, %1, %2;")
OP("sub.rn.f16x2", 32, F16X2, F16X2, NO, NO, "sub.rn.f16x2 %0, %1, %2;")
OP("sub.rn.sat.f16x2", 32, F16X2, F16X2, NO, NO, "sub.rn.sat.f16x2 %0, %1, %2;")
OP("sub.rn.ftz.f16x2", 32, F16X2, F16X2, NO, NO, "sub.rn.ftz.f16x2 %0, %1, %2;")
OP("sub.rn.ftz.sat.f16x2", 32, F16X2, F16X2, NO, NO, "sub.rn.ftz.sat.f16x2 %0, %1, %2;")
OP("mul.rn.f16x2", 32, F16X2, F16X2, NO, NO, "mul.rn.f16x2 %0, %1, %2;")
OP("mul.rn.sat.f16x2", 32, F16X2, F16X2, NO, NO, "mul.rn.sat.f16x2 %0, %1, %2;")
OP("mul.rn.ftz.f16x2", 32, F16X2, F16X2, NO, NO, "mul.rn.ftz.f16x2 %0, %1, %2;")
OP("mul.rn.ftz.sat.f16x2", 32, F16X2, F16X2, NO, NO, "mul.rn.ftz.sat.f16x2 %0, %1, %2;")
OP("min.f16x2", 32, F16X2, F16X2, NO, NO, "min.f16x2 %0, %1, %2;")
OP("min.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "min.xorsign.abs.f16x2 %0, %1, %2;")
OP("min.NaN.f16x2", 32, F16X2, F16X2, NO, NO, "min.NaN.f16x2 %0, %1, %2;")
OP("min.NaN.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "min.NaN.xorsign.abs.f16x2 %0, %1, %2;")
OP("min.ftz.f16x2", 32, F16X2, F16X2, NO, NO, "min.ftz.f16x2 %0, %1, %2;")
OP("min.ftz.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "min.ftz.xorsign.abs.f16x2 %0, %1, %2;")
OP("min.ftz.NaN.f16x2", 32, F16X2, F16X2, NO, NO, "min.ftz.NaN.f16x2 %0, %1, %2;")
OP("min.ftz.NaN.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO,
   "min.ftz.NaN.xorsign.abs.f16x2 %0, %1, %2;")
OP("max.f16x2", 32, F16X2, F16X2, NO, NO, "max.f16x2 %0, %1, %2;")
OP("max.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "max.xorsign.abs.f16x2 %0, %1, %2;")
OP("max.NaN.f16x2", 32, F16X2, F16X2, NO, NO, "max.NaN.f16x2 %0, %1, %2;")
OP("max.NaN.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "max.NaN.xorsign.abs.f16x2 %0, %1, %2;")
OP("max.ftz.f16x2", 32, F16X2, F16X2, NO, NO, "max.ftz.f16x2 %0, %1, %2;")
OP("max.ftz.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO, "max.ftz.xorsign.abs.f16x2 %0, %1, %2;")
OP("max.ftz.NaN.f16x2", 32, F16X2, F16X2, NO, NO, "max.ftz.NaN.f16x2 %0, %1, %2;")
OP("max.ftz.NaN.xorsign.abs.f16x2", 32, F16X2, F16X2, NO, NO,
   "max.ftz.NaN.xorsign.abs.f16x2 %0, %1, %2;")
OP("fma.rn.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.f16x2 %0, %1, %2, %3;")
OP("fma.rn.sat.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.sat.f16x2 %0, %1, %2, %3;")
OP("fma.rn.relu.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.relu.f16x2 %0, %1, %2, %3;")
OP("fma.rn.ftz.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.ftz.f16x2 %0, %1, %2, %3;")
OP("fma.rn.ftz.sat.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.ftz.sat.f16x2 %0, %1, %2, %3;")
OP("fma.rn.ftz.relu.f16x2", 32, F16X2, F16X2, F16X2, NO, "fma.rn.ftz.relu.f16x2 %0, %1, %2, %3;")
OP("abs.f16x2", 32, F16X2, NO, NO, NO, "abs.f16x2 %0, %1;")
OP("abs.ftz.f16x2", 32, F16X2, NO, NO, NO, "abs.ftz.f16x2 %0, %1;")
OP("neg.f16x2", 32, F16X2, NO, NO, NO, "neg.f16x2 %0, %1;")
OP("neg.ftz.f16x2", 32, F16X2, NO, NO, NO, "neg.ftz.f16x2 %0, %1;")
OP("set.eq.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.eq.f16x2.f16x2 %0, %1, %2;")
OP("set.eq.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.eq.u32.f16x2 %0, %1, %2;")
OP("set.lt.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.lt.f16x2.f16x2 %0, %1, %2;")
OP("set.lt.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.lt.u32.f16x2 %0, %1, %2;")
OP("set.ge.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.ge.f16x2.f16x2 %0, %1, %2;")
OP("set.ge.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.ge.u32.f16x2 %0, %1, %2;")
OP("set.neu.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.neu.f16x2.f16x2 %0, %1, %2;")
OP("set.neu.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.neu.u32.f16x2 %0, %1, %2;")
OP("set.gtu.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.gtu.f16x2.f16x2 %0, %1, %2;")
OP("set.gtu.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.gtu.u32.f16x2 %0, %1, %2;")
OP("set.nan.f16x2.f16x2", 32, F16X2, F16X2, NO, NO, "set.nan.f16x2.f16x2 %0, %1, %2;")
OP("set.nan.u32.f16x2", 32, F16X2, F16X2, NO, NO, "set.nan.u32.f16x2 %0, %1, %2;")
OP("setp.le.f16x2", 32, F16X2, F16X2, NO, NO,
   "{ .reg .pred p, q; .reg .b32 t; setp.le.f16x2 p|q, %1, %2; selp.u32 t, 2, 0, q; @p or.b32 t, "
   "t, 1; mov.b32 %0, t; }")
OP("add.rn.bf16", 16, BF16, BF16, NO, NO, "add.rn.bf16 %0, %1, %2;")
OP("sub.rn.bf16", 16, BF16, BF16, NO, NO, "sub.rn.bf16 %0, %1, %2;")
OP("mul.rn.bf16", 16, BF16, BF16, NO, NO, "mul.rn.bf16 %0, %1, %2;")
OP("min.bf16", 16, BF16, BF16, NO, NO, "min.bf16 %0, %1, %2;")
OP("min.xorsign.abs.bf16", 16, BF16, BF16, NO, NO, "min.xorsign.abs.bf16 %0, %1, %2;")
OP("min.NaN.bf16", 16, BF16, BF16, NO, NO, "min.NaN.bf16 %0, %1, %2;")
OP("min.NaN.xorsign.abs.bf16", 16, BF16, BF16, NO, NO, "min.NaN.xorsign.abs.bf16 %0, %1, %2;")
OP("max.bf16", 16, BF16, BF16, NO, NO, "max.bf16 %0, %1, %2;")
OP("max.xorsign.abs.bf16", 16, BF16, BF16, NO, NO, "max.xorsign.abs.bf16 %0, %1, %2;")
OP("max.NaN.bf16", 16, BF16, BF16, NO, NO, "max.NaN.bf16 %0, %1, %2;")
OP("max.NaN.xorsign.abs.bf16", 16, BF16, BF16, NO, NO, "max.NaN.xorsign.abs.bf16 %0, %1, %2;")
OP("fma.rn.bf16", 16, BF16, BF16, BF16, NO, "fma.rn.bf16 %0, %1, %2, %3;")
OP("fma.rn.relu.bf16", 16, BF16, BF16, BF16, NO, "fma.rn.relu.bf16 %0, %1, %2, %3;")
OP("abs.bf16", 16, BF16, NO, NO, NO, "abs.bf16 %0, %1;")
OP("neg.bf16", 16, BF16, NO, NO, NO, "neg.bf16 %0, %1;")
OP("setp.eq.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.eq.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.lt.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.lt.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.ge.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.ge.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.neu.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.neu.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.gtu.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.gtu.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("setp.nan.bf16", 32, BF16, BF16, NO, NO,
   "{ .reg .pred p; setp.nan.bf16 p, %1, %2; selp.u32 %0, 1, 0, p; }")
OP("add.rn.bf16x2", 32, BF16X2, BF16X2, NO, NO, "add.rn.bf16x2 %0, %1, %2;")
OP("sub.rn.bf16x2", 32, BF16X2, BF16X2, NO, NO, "sub.rn.bf16x2 %0, %1, %2;")
OP("mul.rn.bf16x2", 32, BF16X2, BF16X2, NO, NO, "mul.rn.bf16x2 %0, %1, %2;")
OP("min.bf16x2", 32, BF16X2, BF16X2, NO, NO, "min.bf16x2 %0, %1, %2;")
OP("min.xorsign.abs.bf16x2", 32, BF16X2, BF16X2, NO, NO, "min.xorsign.abs.bf16x2 %0, %1, %2;")
OP("min.NaN.bf16x2", 32, BF16X2, BF16X2, NO, NO, "min.NaN.bf16x2 %0, %1, %2;")
OP("min.NaN.xorsign.abs.bf16x2", 32, BF16X2, BF16X2, NO, NO,
   "min.NaN.xorsign.abs.bf16x2 %0, %1, %2;")
OP("max.bf16x2", 32, BF16X2, BF16X2, NO, NO, "max.bf16x2 %0, %1, %2;")
OP("max.xorsign.abs.bf16x2", 32, BF16X2, BF16X2, NO, NO, "max.xorsign.abs.bf16x2 %0, %1, %2;")
OP("max.NaN.bf16x2", 32, BF16X2, BF16X2, NO, NO, "max.NaN.bf16x2 %0, %1, %2;")
OP("max.NaN.xorsign.abs.bf16x2", 32, BF16X2, BF16X2, NO, NO,
   "max.NaN.xorsign.abs.bf16x2 %0, %1, %2;")
OP("fma.rn.bf16x2", 32, BF16X2, BF16X2, BF16X2, NO, "fma.rn.bf16x2 %0, %1, %2, %3;")
OP("fma.rn.relu.bf16x2", 32, BF16X2, BF16X2, BF16X2, NO, "fma.rn.relu.bf16x2 %0, %1, %2, %3;")
OP("abs.bf16x2", 32, BF16X2, NO, NO, NO, "abs.bf16x2 %0, %1;")
OP("neg.bf16x2", 32, BF16X2, NO, NO, NO, "neg.bf16x2 %0, %1;")
OP("set.eq.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.eq.bf16x2.bf16x2 %0, %1, %2;")
OP("set.eq.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.eq.u32.bf16x2 %0, %1, %2;")
OP("set.lt.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.lt.bf16x2.bf16x2 %0, %1, %2;")
OP("set.lt.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.lt.u32.bf16x2 %0, %1, %2;")
OP("set.ge.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.ge.bf16x2.bf16x2 %0, %1, %2;")
OP("set.ge.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.ge.u32.bf16x2 %0, %1, %2;")
OP("set.neu.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.neu.bf16x2.bf16x2 %0, %1, %2;")
OP("set.neu.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.neu.u32.bf16x2 %0, %1, %2;")
OP("set.gtu.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.gtu.bf16x2.bf16x2 %0, %1, %2;")
OP("set.gtu.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.gtu.u32.bf16x2 %0, %1, %2;")
OP("set.nan.bf16x2.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.nan.bf16x2.bf16x2 %0, %1, %2;")
OP("set.nan.u32.bf16x2", 32, BF16X2, BF16X2, NO, NO, "set.nan.u32.bf16x2 %0, %1, %2;")
OP("setp.le.bf16x2", 32, BF16X2, BF16X2, NO, NO,
   "{ .reg .pred p, q; .reg .b32 t; setp.le.bf16x2 p|q, %1, %2; selp.u32 t, 2, 0, q; @p or.b32 t, "
   "t, 1; mov.b32 %0, t; }")

int main(int argc, char **argv)
{
    Dev<u64> din(4 * N), dout(N);
    std::vector<u64> in(4 * N);
    std::vector<int> cls(N);
    for (const Case &c : cases) {
        if (argc > 1 && strcmp(argv[1], c.label))
            continue;
        make_inputs(c.label, c.kind, in, cls);
        CHECK(cudaMemcpy(din, in.data(), in.size() * 8, cudaMemcpyHostToDevice));
        CHECK(cudaMemset(dout, 0xcd, N * 8));
        c.kernel<<<N / 256, 256>>>(din, dout);
        report(c.label, in, cls, dout.get(), argc > 1);
    }
    return 0;
}
