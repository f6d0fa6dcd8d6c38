/* Floating-point arithmetic on the host's IEEE operations. Where the card may differ from them (an
 * f64 NaN, a result at the edge of flushing), the lane is `hard`. */
#include "gpu/units/float.h"

/* f32. With .ftz or .sat, op->detail is the least value kept. */

ALWAYS_INLINE vu32 finish(const struct op *op, vf32 x, vi32 *hard)
{
    /* This may have been rounded up from a value that the card flushes. */
    *hard = magnitude((vu32)x) == F32_SMALLEST;
    x = (vf32)flush_below((vu32)x, op->detail);
    return has(op->insn, MOD_sat) ? saturate_unit(x) : canonical(x);
}

#define PLAIN(x, i) ((vf32)(x))
#define SIGNED(x, i) ((vf32)((x) ^ op->flip[i]))
#define FLUSHED(x, i) ((vf32)flush_below((x) ^ op->flip[i], op->detail))
#define F32_OPERATION(name)                                                                        \
    LANEWISE(name##_f32, canonical(name##_of(PLAIN)))                                              \
    LANEWISE(name##_modified, finish(op, name##_of(FLUSHED), &hard))

#define add_of(X) (X(a, 0) + X(b, 1))
#define sub_of(X) (X(a, 0) - X(b, 1))
#define mul_of(X) (X(a, 0) * X(b, 1))
#define div_of(X) (X(a, 0) / X(b, 1))
#define rcp_of(X) (1 / X(a, 0))
#define sqrt_of(X) vec_sqrt(X(a, 0))
#define fma_of(X) vec_fma(X(a, 0), X(b, 1), X(c, 2))

ALWAYS_INLINE vi32 rank(vu32 bits)
{
    return (vi32)(bits ^ (vu32)((vi32)bits >> 31) >> 1);
}

ALWAYS_INLINE vu32 extreme(bool least, vf32 a, vf32 b)
{
    vi32 take_a = least ? rank((vu32)a) < rank((vu32)b) : rank((vu32)a) > rank((vu32)b);
    return canonical((vf32)blend(is_nan(b) | (take_a & ~is_nan(a)), (vu32)a, (vu32)b));
}

// clang-format off
F32_OPERATION(add)
F32_OPERATION(sub)
F32_OPERATION(mul)
F32_OPERATION(div)
F32_OPERATION(rcp)
F32_OPERATION(sqrt)
F32_OPERATION(fma)
LANEWISE(fma_signed, canonical(fma_of(SIGNED)))
LANEWISE(abs_f32, canonical((vf32)magnitude((vu32)FLUSHED(a, 0))))
LANEWISE(neg_f32, canonical((vf32)((vu32)FLUSHED(a, 0) ^ SIGN_BIT)))
LANEWISE(min_f32, extreme(true, FLUSHED(a, 0), FLUSHED(b, 1)))
LANEWISE(max_f32, extreme(false, FLUSHED(a, 0), FLUSHED(b, 1)))
LANEWISE(copysign_f32, (a & SIGN_BIT) | (b & ~SIGN_BIT))
// clang-format on

/* f64 */

ALWAYS_INLINE struct wide checked(struct doubles x, vi32 *hard)
{
    // NOLINTNEXTLINE(misc-redundant-expression): a test for NaN
    *hard = (vi32)vec_even((vu32)(x.first != x.first), (vu32)(x.second != x.second));
    return from_doubles(x);
}

ALWAYS_INLINE struct wide extreme_wide(bool least, struct wide a, struct wide b, vi32 *hard)
{
    *hard = is_nan_wide(a) | is_nan_wide(b);
    vi32 below = (rank(a.high) < rank(b.high)) |
                 ((a.high == b.high) & ((a.low < b.low) ^ ((vi32)a.high >> 31)));
    vi32 take_a = least ? below : ~below;
    return (struct wide){blend(take_a, a.low, b.low), blend(take_a, a.high, b.high)};
}

#define FIRST(x, i) to_doubles((struct wide){x, wide_##x.high ^ op->flip[i]}).first
#define SECOND(x, i) to_doubles((struct wide){x, wide_##x.high ^ op->flip[i]}).second
#define F64_OPERATION(name, formula)                                                               \
    LANEWISE_WIDE(name##_f64, checked((struct doubles){formula(FIRST), formula(SECOND)}, &hard))
#define sqrt_of_64(X) vec_sqrt64(X(a, 0))
#define fma_of_64(X) vec_fma64(X(a, 0), X(b, 1), X(c, 2))

// clang-format off
F64_OPERATION(add, add_of)
F64_OPERATION(sub, sub_of)
F64_OPERATION(mul, mul_of)
F64_OPERATION(div, div_of)
F64_OPERATION(rcp, rcp_of)
F64_OPERATION(sqrt, sqrt_of_64)
F64_OPERATION(fma, fma_of_64)
LANEWISE_WIDE(abs_f64, hard = is_nan_wide(wide_a), (struct wide){a, wide_a.high & ~SIGN_BIT})
LANEWISE_WIDE(neg_f64, hard = is_nan_wide(wide_a), (struct wide){a, wide_a.high ^ SIGN_BIT})
LANEWISE_WIDE(min_f64, extreme_wide(true, wide_a, wide_b, &hard))
LANEWISE_WIDE(max_f64, extreme_wide(false, wide_a, wide_b, &hard))
LANEWISE_WIDE(copysign_f64, (struct wide){b, (wide_a.high & SIGN_BIT) | (wide_b.high & ~SIGN_BIT)})
// clang-format on

/* f16 and bf16, computed in f32. op->detail has 1 for bf16, and 2 for a packed pair. */

/* Rounding the sum to odd first makes the second rounding the only one that counts. */
ALWAYS_INLINE vf32 fma_to_odd(bool brain, vf32 a, vf32 b, vf32 c, vi32 *hard)
{
    vf32 product = a * b, sum = product + c, rest = sum - product;
    vf32 error = (product - (sum - rest)) + (c - rest);
    if (brain)
        *hard |= (magnitude((vu32)sum) >= F32_INFINITY) |
                 ((magnitude((vu32)product) < F32_SMALLEST) & (a != 0) & (b != 0));
    vi32 inexact = (error < 0) | (error > 0), overshot = inexact & (((vi32)error ^ (vi32)sum) < 0);
    return (vf32)(((vu32)sum + (vu32)overshot) | ((vu32)inexact & 1));
}

ALWAYS_INLINE vu32 half_operation(enum opcode operation, bool brain, vu32 a, vu32 b, vu32 c,
                                  vi32 *hard)
{
    vf32 x = from_half(brain, a), y = from_half(brain, b);
    // clang-format off
    switch (operation) {
    case OP_fadd: return to_half(brain, x + y);
    case OP_fsub: return to_half(brain, x - y);
    case OP_fmul: return to_half(brain, x * y);
    case OP_fabs: return to_half(brain, (vf32)magnitude((vu32)x));
    case OP_fneg: return to_half(brain, (vf32)((vu32)x ^ SIGN_BIT));
    case OP_fma: return to_half(brain, fma_to_odd(brain, x, y, from_half(brain, c), hard));
    default: return to_half(brain, (vf32)extreme(operation == OP_fmin, x, y));
    }
    // clang-format on
}

ALWAYS_INLINE vu32 halves(const struct op *op, enum opcode operation, vu32 a, vu32 b, vu32 c,
                          vi32 *hard)
{
    bool brain = op->detail & 1, packed = op->detail & 2;
    a ^= op->flip[0];
    c ^= op->flip[2];
    vu32 result = half_operation(operation, brain, a, b, c, hard);
    return packed ? result | half_operation(operation, brain, a >> 16, b >> 16, c >> 16, hard) << 16
                  : result;
}

#define HALF_OPERATION(name, operation) LANEWISE(name##_half, halves(op, operation, a, b, c, &hard))
HALF_OPERATION(add, OP_fadd)
HALF_OPERATION(sub, OP_fsub)
HALF_OPERATION(mul, OP_fmul)
HALF_OPERATION(fma, OP_fma)
HALF_OPERATION(abs, OP_fabs)
HALF_OPERATION(neg, OP_fneg)
HALF_OPERATION(min, OP_fmin)
HALF_OPERATION(max, OP_fmax)

static const struct {
    handler *f32, *modified, *f64, *half;
} by_opcode[OP_COUNT] = {
    [OP_fadd] = {add_f32, add_modified, add_f64, add_half},
    [OP_fsub] = {sub_f32, sub_modified, sub_f64, sub_half},
    [OP_fmul] = {mul_f32, mul_modified, mul_f64, mul_half},
    [OP_fma] = {fma_f32, fma_modified, fma_f64, fma_half},
    [OP_fdiv] = {div_f32, div_modified, div_f64, NULL},
    [OP_frcp] = {rcp_f32, rcp_modified, rcp_f64, NULL},
    [OP_fsqrt] = {sqrt_f32, sqrt_modified, sqrt_f64, NULL},
    [OP_fabs] = {abs_f32, abs_f32, abs_f64, abs_half},
    [OP_fneg] = {neg_f32, neg_f32, neg_f64, neg_half},
    [OP_fmin] = {min_f32, min_f32, min_f64, min_half},
    [OP_fmax] = {max_f32, max_f32, max_f64, max_half},
    [OP_copysign] = {copysign_f32, NULL, copysign_f64, NULL},
};

handler *ISA(bind_fpu)(struct op *op)
{
    const struct insn *in = op->insn;
    enum type type = in->types[0];
    bool modified = has(in, MOD_ftz) || has(in, MOD_sat);
    if (has(in, MOD_relu) || has(in, MOD_NaN) || has(in, MOD_xorsign) || has(in, MOD_abs) ||
        has(in, MOD_oob))
        return NULL;
    if (type == TYPE_f64)
        return has(in, MOD_sat) ? NULL : ISA(in_rounding_mode)(op, by_opcode[in->op].f64);
    if (type != TYPE_f32) {
        op->detail = (type_format(type) == &FORMAT_BF16) | (type_table[type].elements & 2);
        return modified || in->rounding != ROUND_NEAREST ? NULL : by_opcode[in->op].half;
    }
    op->detail = least_kept(in);
    return ISA(in_rounding_mode)(op, modified                     ? by_opcode[in->op].modified
                                     : op->flip[0] || op->flip[2] ? fma_signed
                                                                  : by_opcode[in->op].f32);
}
