/* Floating-point lanes, for the units that compute with them. */
#pragma once

#include "gpu/units/unit.h"

#define SIGN_BIT 0x80000000U
enum {
    F32_SMALLEST = 0x00800000,
    F32_ONE = 0x3f800000,
    F32_INFINITY = 0x7f800000,
    F32_NAN = 0x7fffffff
};

ALWAYS_INLINE vi32 magnitude(vu32 bits)
{
    return (vi32)(bits & ~SIGN_BIT);
}

ALWAYS_INLINE vi32 is_nan(vf32 x)
{
    return x != x; // NOLINT(misc-redundant-expression)
}

/* The card has one NaN; the host passes payloads on. */
ALWAYS_INLINE vu32 canonical(vf32 x)
{
    return blend(is_nan(x), splat(F32_NAN), (vu32)x);
}

/* Values below `least` become zeros: F32_SMALLEST for .ftz, otherwise 0. */
ALWAYS_INLINE vu32 flush_below(vu32 bits, uint32_t least)
{
    return bits & ~((vu32)(magnitude(bits) < (int32_t)least) >> 1);
}

static inline uint32_t least_kept(const struct insn *in)
{
    return has(in, MOD_ftz) ? F32_SMALLEST : 0;
}

/* .sat: to [0, 1], with NaN as 0. */
ALWAYS_INLINE vu32 saturate_unit(vf32 x)
{
    return vec_umin((vu32)x, splat(F32_ONE)) & (vu32)(x > 0);
}

/* The low half of each lane, as f32. */
ALWAYS_INLINE vf32 from_half(bool brain, vu32 half)
{
    return brain ? (vf32)(half << 16) : vec_from_half(half);
}

ALWAYS_INLINE vu32 to_half(bool brain, vf32 x)
{
    vu32 bits = (vu32)x;
    return blend(is_nan(x), splat(0x7fff),
                 brain ? (bits + 0x7fff + (bits >> 16 & 1)) >> 16 : vec_to_half(x));
}

/* A vector's worth of f64 lanes. */
struct doubles {
    vf64 first, second;
};

ALWAYS_INLINE struct doubles to_doubles(struct wide x)
{
    return (struct doubles){(vf64)vec_zip_first(x.low, x.high),
                            (vf64)vec_zip_second(x.low, x.high)};
}

ALWAYS_INLINE struct wide from_doubles(struct doubles x)
{
    return (struct wide){vec_even((vu32)x.first, (vu32)x.second),
                         vec_odd((vu32)x.first, (vu32)x.second)};
}

ALWAYS_INLINE vi32 is_nan_wide(struct wide x)
{
    return (magnitude(x.high) | ((x.low != 0) & 1)) > 0x7ff00000;
}
