// Runs single instructions on edge and random operands. Each OP line is one case.
// The program defines N, the operand sets for each case: pairs of edge values, then random ones.
#pragma once
#include "common.h"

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
