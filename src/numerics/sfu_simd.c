/* sfu.c in 32-bit lanes. Y has up to 46 bits, so it is kept in two parts. */
#include "numerics/sfu_simd.h"

enum { LOW_BITS = 22, FRACTION = 0x7fffff };
#define SIGN 0x80000000U

struct wide {
    vi32 high;
    vu32 low; /* LOW_BITS of them */
};

ALWAYS_INLINE void load_rows(const void *table, vu32 row, vu32 words[4])
{
    uint32_t offset[VEC_LANES];
    vec_store(offset, row * 16);
    vec_load_quads(table, offset, words);
}

/* The top 8 bits of x square in full; each of the top 7 also adds a shifted copy of the rest. */
ALWAYS_INLINE vu32 truncated_square(vu32 x)
{
    vu32 top = x >> 9, rest = x & 511, sum = top * top >> 1;
#pragma GCC unroll 7
    for (unsigned j = 10; j < 17; j++)
        sum += (vu32)((vi32)(x << (31 - j)) >> 31) & rest >> (18 - j);
    return sum;
}

ALWAYS_INLINE struct wide interpolate(const struct sfu_row *table, vu32 row, vu32 x)
{
    enum { SPLIT = SFU_A_LOW_BITS, BELOW = (1 << SPLIT) - 1 };
    vu32 words[4];
    load_rows(table, row, words);
    x &= 0x1ffff;
    vu32 low = words[1] + words[2] * (x & BELOW) + words[3] * truncated_square(x);
    vu32 high = words[0] + words[2] * (x >> SPLIT) + (vu32)((vi32)low >> SPLIT);
    return (struct wide){(vi32)high >> (LOW_BITS - SPLIT),
                         (high << SPLIT | (low & BELOW)) & ((1 << LOW_BITS) - 1)};
}

/* y * 2^exponent as an f32, cut toward zero; y is not negative. */
ALWAYS_INLINE vu32 cut(struct wide y, vi32 exponent)
{
    vf32 high = vec_to_float(y.high) * (float)(1 << LOW_BITS), low = vec_to_float((vi32)y.low);
    vf32 nearest = high + low;
    vu32 bits = (vu32)nearest + (vu32)(nearest - high > low);
    return (bits + ((vu32)exponent << 23)) & (vu32)(nearest != 0);
}

/* floor(|x| * 2^shift), modulo 2^32. */
ALWAYS_INLINE vu32 fixed_point(vu32 x, int shift)
{
    vu32 significand = (x & FRACTION) | (FRACTION + 1);
    vu32 left = (x >> 23 & 255) + (uint32_t)(shift - 150);
    return vec_shl(significand, left) | vec_shr(significand, -left);
}

ALWAYS_INLINE vi32 outside(vu32 x, float lowest, float highest)
{
    return x - float_bits(lowest) > float_bits(highest) - float_bits(lowest);
}

ALWAYS_INLINE vu32 root(bool reciprocal, vu32 x, vi32 e)
{
    vu32 row = ((vu32)e & 1) << 6 | (x >> 17 & 63);
    if (!reciprocal)
        return cut(interpolate(sfu_sqrt_rows, row, x), (e >> 1) - 40);
    vu32 y = cut(interpolate(sfu_rsqrt_rows, row, x), -40 - (e >> 1));
    return blend((x & 0xffffff) == 0x800000, (vu32)(127 - (e >> 1)) << 23, y);
}

ALWAYS_INLINE vu32 logarithm(vu32 x, vi32 e)
{
    struct wide s = interpolate(sfu_lg2_rows, x >> 17 & 63, x);
    s.high += e * (1 << (38 - LOW_BITS));
    vi32 negative = s.high < 0;
    struct wide magnitude = {s.high ^ negative, (s.low ^ (vu32)negative) & ((1 << LOW_BITS) - 4)};
    return (cut(magnitude, (vi32){0} - 38) | ((vu32)negative & SIGN)) & (vu32)(x != 0x3f800000);
}

ALWAYS_INLINE vu32 exponential(vu32 x)
{
    vu32 k = fixed_point(x, 23);
    k = blend((vi32)x < 0, ~k - (vu32)((k & FRACTION) == 0), k);
    return cut(interpolate(sfu_ex2_rows, k >> 17 & 63, k), ((vi32)k >> 23) - 38);
}

ALWAYS_INLINE vu32 sine(bool cosine, vu32 x)
{
    vf32 angle = (vf32)(x & ~SIGN), factor = (vf32)splat(SFU_INVERSE_TWO_PI);
    vf32 nearest = angle * factor;
    vu32 turns = (vu32)nearest + (vu32)(vec_fma(angle, factor, -nearest) < 0);
    vu32 k = fixed_point(turns, 25) + (cosine ? 1U << 23 : 0);
    k ^= (vu32)((vi32)(k << 8) >> 31) & FRACTION;
    vu32 sign = (cosine ? k << 7 : k << 7 ^ x) & SIGN;
    return cut(interpolate(sfu_sin_rows, k >> 17 & 63, k), (vi32){0} - 37) | sign;
}

ALWAYS_INLINE vu32 hyperbolic_tangent(vu32 x, vi32 e)
{
    vu32 binade[4];
    load_rows(sfu_tanh_binades,
              vec_umin((vu32)(e - SFU_TANH_LOWEST), splat(SFU_TANH_HIGHEST - SFU_TANH_LOWEST)),
              binade);
    vu32 m = (x & FRACTION) << binade[1];
    vu32 y = cut(interpolate(sfu_tanh_rows, binade[0] + (m >> 23), m >> 6), -(vi32)binade[2]);
    return blend(e < SFU_TANH_LOWEST, x,
                 blend(e > SFU_TANH_HIGHEST, splat(0x3f800000), y) | (x & SIGN));
}

ALWAYS_INLINE vu32 evaluate(enum sfu_function function, vu32 x, vi32 *unusual)
{
    vu32 magnitude = x & ~SIGN;
    vi32 e = (vi32)(magnitude >> 23) - 127;
    switch (function) {
    case SFU_RCP:
        *unusual = outside(magnitude, 0x1p-126F, 0x1p125F);
        return cut(interpolate(sfu_rcp_rows, x >> 16 & 127, x << 1), -40 - e) | (x & SIGN);
    case SFU_EX2:
        *unusual = outside(magnitude, 0, 125);
        return exponential(x);
    case SFU_SIN:
    case SFU_COS:
        *unusual = outside(magnitude, 0, 0x1p127F);
        return sine(function == SFU_COS, x);
    case SFU_TANH:
        *unusual = outside(magnitude, 0, INFINITY);
        return hyperbolic_tangent(x, e);
    default:
        *unusual = outside(x, 0x1p-126F, 0x1p127F);
        return function == SFU_LG2 ? logarithm(x, e) : root(function == SFU_RSQRT, x, e);
    }
}

ALWAYS_INLINE uint32_t evaluate_32(enum sfu_function function, const uint32_t *x, uint32_t *result)
{
    uint32_t left = 0;
    for (unsigned i = 0; i < 32; i += VEC_LANES) {
        vi32 unusual;
        vec_store(result + i, evaluate(function, vec_load(x + i), &unusual));
        left |= mask_bits(unusual) << i;
    }
    return left;
}

uint32_t ISA(sfu_evaluate_32)(enum sfu_function function, const uint32_t *x, uint32_t *result)
{
#define SPECIALISED(name)                                                                          \
    case name:                                                                                     \
        return evaluate_32(name, x, result)
    switch (function) {
        SPECIALISED(SFU_RCP);
        SPECIALISED(SFU_RSQRT);
        SPECIALISED(SFU_SQRT);
        SPECIALISED(SFU_LG2);
        SPECIALISED(SFU_EX2);
        SPECIALISED(SFU_SIN);
        SPECIALISED(SFU_COS);
        SPECIALISED(SFU_TANH);
    }
    return UINT32_MAX;
}
