/* Floating-point arithmetic, and the approximate functions. */
#include "ir/lane.h"
#include "numerics/sfu.h"

static uint64_t flushed_if_asked(const struct insn *in, const struct format *f, uint64_t bits)
{
    return has(in, MOD_ftz) && f != &FORMAT_F64 ? format_flush(f, bits) : bits;
}

uint64_t lane_clamp_float(const struct insn *in, const struct format *f, uint64_t bits)
{
    bool negative = bits & format_sign(f), nan = format_is_nan(f, bits);
    if (has(in, MOD_sat))
        return negative || nan ? 0 : MIN(bits, format_one(f));
    return has(in, MOD_relu) && negative && !nan ? 0 : bits;
}

static struct real compute(enum opcode op, enum rounding mode, struct real a, struct real b,
                           struct real c)
{
    switch (op) {
    case OP_fsub:
        b.negative = !b.negative;
        return real_add(a, b, mode);
    case OP_fadd:
        return real_add(a, b, mode);
    case OP_fmul:
        return real_multiply(a, b);
    case OP_fdiv:
        return real_divide(a, b);
    case OP_frcp:
        return real_divide(real_from_integer(1), a);
    case OP_fsqrt:
        return real_sqrt(a);
    default:
        return real_add(real_multiply(a, b), c, mode);
    }
}

static uint64_t arithmetic(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    if (has(in, MOD_oob) && (format_magnitude(f, x->a) == OUT_OF_BOUNDS_NAN ||
                             format_magnitude(f, x->b) == OUT_OF_BOUNDS_NAN))
        return 0;
    /* With several NaNs, which payload survives depends on the operand order that ptxas picks. */
    static const unsigned preferred[] = {1, 2, 0};
    struct real operands[3] = {0};
    for (size_t n = 0; n < COUNT_OF(preferred); n++) {
        unsigned i = preferred[n];
        if (i >= in->src_count)
            continue;
        if (format_is_nan(f, x->sources[i]))
            return lane_clamp_float(in, f, format_pass_nan(f, x->sources[i]));
        operands[i] = real_unpack(f, flushed_if_asked(in, f, x->sources[i]));
        operands[i].negative ^= in->src[i].negated;
    }
    enum rounding mode = in->rounding;
    struct real result = compute(in->op, mode, operands[0], operands[1], operands[2]);
    bool flush = has(in, MOD_ftz) && f != &FORMAT_F64;
    return lane_clamp_float(
        in, f, flush ? real_pack_flushed(f, mode, result) : real_pack(f, mode, result));
}

uint64_t lane_float(const struct insn *in, struct lane *x)
{
    return lane_each_element(in, x, arithmetic);
}

static uint64_t change_sign(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    if (format_is_nan(f, x->a))
        return format_pass_nan(f, x->a);
    uint64_t a = flushed_if_asked(in, f, x->a);
    return in->op == OP_fabs ? format_magnitude(f, a) : a ^ format_sign(f);
}

uint64_t lane_float_sign(const struct insn *in, struct lane *x)
{
    return lane_each_element(in, x, change_sign);
}

static uint64_t extreme(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    uint64_t a = flushed_if_asked(in, f, x->a), b = flushed_if_asked(in, f, x->b),
             sign = format_sign(f);
    bool a_nan = format_is_nan(f, a), b_nan = format_is_nan(f, b);
    if (has(in, MOD_NaN) ? a_nan || b_nan : a_nan && b_nan)
        return format_pass_nan(f, b);
    uint64_t xor_sign = has(in, MOD_xorsign) ? (a ^ b) & sign : 0;
    if (has(in, MOD_abs)) {
        a &= ~sign;
        b &= ~sign;
    }
    bool a_less = (a | b) & sign ? a > b : a < b; /* so that -0 is below +0 */
    return xor_sign | (b_nan || (!a_nan && a_less == (in->op == OP_fmin)) ? a : b);
}

uint64_t lane_float_min_max(const struct insn *in, struct lane *x)
{
    return lane_each_element(in, x, extreme);
}

uint64_t lane_copysign(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    return (x->a & format_sign(f)) | format_magnitude(f, x->b);
}

uint64_t lane_testp(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    enum real_kind kind = real_unpack(f, x->a).kind;
    switch (chosen(in, MOD_finite, MOD_subnormal)) {
    case MOD_finite:
        return kind <= REAL_FINITE;
    case MOD_infinite:
        return kind == REAL_INFINITE;
    case MOD_number:
        return kind != REAL_NAN;
    case MOD_notanumber:
        return kind == REAL_NAN;
    case MOD_normal:
        return kind <= REAL_FINITE && !format_is_subnormal(f, x->a);
    default:
        return format_is_subnormal(f, x->a);
    }
}

_Static_assert(OP_tanh - OP_rcp == SFU_TANH, "ops.def lists the functions in the unit's order");

static uint64_t approximate(const struct insn *in, struct lane *x)
{
    enum sfu_function function = in->op - OP_rcp;
    const struct format *f = type_format(in->types[0]);
    bool ftz = has(in, MOD_ftz);
    if (f == &FORMAT_F64)
        return ftz ? sfu_evaluate_f64(function, x->a) : sfu_rsqrt_f64(x->a);
    if (f == &FORMAT_F32)
        return ftz ? sfu_evaluate(function, (uint32_t)x->a)
                   : sfu_evaluate_scaled(function, (uint32_t)x->a);
    uint32_t y = sfu_evaluate(function, (uint32_t)format_convert(&FORMAT_F32, f, ROUND_ZERO, x->a));
    if (function == SFU_EX2 && f == &FORMAT_F16 && y >= float_bits(0x1p16F) &&
        !format_is_nan(&FORMAT_F32, y))
        return format_largest(f) + 1;
    return format_convert(f, &FORMAT_F32, ROUND_ZERO, y);
}

uint64_t lane_approximate(const struct insn *in, struct lane *x)
{
    return lane_each_element(in, x, approximate);
}

/* a, scaled so that the reciprocal of b, scaled alike, is not flushed to zero. */
uint64_t lane_div_scale(const struct insn *in, struct lane *x)
{
    uint64_t divisor = format_magnitude(&FORMAT_F32, x->b);
    float factor = 1;
    if (divisor < float_bits(0x1p-126F) && !has(in, MOD_ftz))
        factor = 0x1p24F;
    if (divisor > float_bits(0x1p126F) && has(in, MOD_full))
        factor = 0.25F;
    return format_fma(&FORMAT_F32, ROUND_NEAREST, x->a, float_bits(factor), float_bits(-0.0F));
}
