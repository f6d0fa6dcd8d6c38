/* Integer arithmetic, logic and selection.
 *
 * The upper half of a 16-bit register is unspecified, so most 16-bit instructions use the 32-bit
 * handlers. Those that look at the whole value first shift it to the top by op->detail. */
#include "gpu/units/unit.h"

ALWAYS_INLINE vu32 sign_of(vu32 x)
{
    return (vu32)((vi32)x >> 31);
}

ALWAYS_INLINE struct wide add_wide(struct wide a, struct wide b)
{
    vu32 low = a.low + b.low;
    return (struct wide){low, a.high + b.high - (vu32)(low < a.low)};
}

ALWAYS_INLINE struct wide subtract_wide(struct wide a, struct wide b)
{
    return (struct wide){a.low - b.low, a.high - b.high + (vu32)(a.low < b.low)};
}

ALWAYS_INLINE struct wide product_unsigned(vu32 a, vu32 b)
{
    return (struct wide){a * b, vec_multiply_high(a, b)};
}

ALWAYS_INLINE struct wide product_signed(vu32 a, vu32 b)
{
    return (struct wide){a * b, vec_multiply_high(a, b) - (sign_of(a) & b) - (sign_of(b) & a)};
}

/* Times 2^shift, for a shift of 1 to 30: what indexing an array takes. */
ALWAYS_INLINE struct wide scaled(bool is_signed, vu32 a, uint32_t shift)
{
    return (struct wide){a << shift,
                         is_signed ? (vu32)((vi32)a >> (32 - shift)) : a >> (32 - shift)};
}

ALWAYS_INLINE struct wide product_wide(struct wide a, struct wide b)
{
    return (struct wide){a.low * b.low,
                         vec_multiply_high(a.low, b.low) + a.low * b.high + a.high * b.low};
}

ALWAYS_INLINE struct wide shift_left_wide(struct wide a, vu32 n)
{
    return (struct wide){vec_shl(a.low, n),
                         vec_shl(a.high, n) | vec_shr(a.low, 32 - n) | vec_shl(a.low, n - 32)};
}

/* `fill` is all ones where an arithmetic shift has a negative value. */
ALWAYS_INLINE struct wide shift_right_wide(struct wide a, vu32 n, vu32 fill)
{
    vu32 low = a.low ^ fill, high = a.high ^ fill;
    return (struct wide){(vec_shr(low, n) | vec_shl(high, 32 - n) | vec_shr(high, n - 32)) ^ fill,
                         vec_shr(high, n) ^ fill};
}

ALWAYS_INLINE vi32 extend_signed(vu32 x, uint32_t unused_bits)
{
    return (vi32)(x << unused_bits) >> unused_bits;
}

ALWAYS_INLINE vu32 extend_unsigned(vu32 x, uint32_t unused_bits)
{
    return x & UINT32_MAX >> unused_bits;
}

ALWAYS_INLINE vu32 ones(vu32 count)
{
    return ~vec_shl(splat(~0U), count);
}

ALWAYS_INLINE vu32 extract_signed(vu32 a, vu32 start, vu32 length)
{
    vu32 bits = (vu32)((vi32)a >> (vi32)vec_umin(start, splat(31))) & ones(length);
    vu32 sign = vec_shl(splat(1), length - 1);
    return (bits ^ sign) - sign;
}

ALWAYS_INLINE vu32 look_up(vu32 a, vu32 b, vu32 c, uint32_t table)
{
    vu32 result = {0};
    for (unsigned row = 0; row < 8; row++)
        result |=
            (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c) & -(table >> row & 1);
    return result;
}

ALWAYS_INLINE vu32 permute(vu32 a, vu32 b, vu32 selector)
{
    vu32 result = {0};
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        vu32 byte = vec_shl(blend((selector & 4) != 0, b, a), 24 - 8 * (selector & 3));
        result = result >> 8 | (blend((selector & 8) != 0, sign_of(byte), byte) & 0xff000000);
    }
    return result;
}

ALWAYS_INLINE vu32 dot_bytes(vu32 a, vu32 b, vu32 sum, uint32_t signs)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += ((vu32)extend_signed(a >> shift, 24) & (signs & 1 ? ~0U : 255)) *
               ((vu32)extend_signed(b >> shift, 24) & (signs & 2 ? ~0U : 255));
    return sum;
}

/* A quotient of 32-bit integers is exact in f64. */
ALWAYS_INLINE vu32 quotient_unsigned(vu32 a, vu32 b)
{
    typedef double doubles VECTOR_OF(8);
    vi32 by_one = b == 1; /* whose quotient might not fit a signed integer */
    doubles x = __builtin_convertvector((vi32)(a ^ 0x80000000), doubles) + 0x1p31;
    doubles y =
        __builtin_convertvector((vi32)(vec_umax(b, splat(2)) ^ 0x80000000), doubles) + 0x1p31;
    return blend(by_one, a, (vu32) __builtin_convertvector(x / y, vi32));
}

ALWAYS_INLINE vu32 with_sign(vu32 x, vu32 sign)
{
    return (x ^ sign) - sign;
}

ALWAYS_INLINE vu32 quotient_signed(vu32 a, vu32 b)
{
    return with_sign(quotient_unsigned(with_sign(a, sign_of(a)), with_sign(b, sign_of(b))),
                     sign_of(a ^ b));
}

#define SIGNED(x) extend_signed(x, op->detail)
#define UNSIGNED(x) extend_unsigned(x, op->detail)
#define CHOICE lane_mask(*row_at(w, op->c) ^ op->flip[2], v)
#define FOURTH (vecs_at(w, op->insn->src[3].slot)[v])
#define FUNNEL (has(op->insn, MOD_clamp) ? vec_umin(c, splat(32)) : c & 31)

// clang-format off
LANEWISE(add_32, a + b)
LANEWISE(sub_32, a - b)
LANEWISE(neg_32, -a)
LANEWISE(abs_32, with_sign(a, sign_of(a << op->detail)))
LANEWISE(mul_32, a * b)
LANEWISE(mad_32, a * b + c)
LANEWISE(mul_high_u32, product_unsigned(a, b).high)
LANEWISE(mul_high_s32, product_signed(a, b).high)
LANEWISE(mul_wide_u16, UNSIGNED(a) * UNSIGNED(b))
LANEWISE(mul_wide_s16, SIGNED(a) * SIGNED(b))
LANEWISE(min_u32, vec_umin(UNSIGNED(a), UNSIGNED(b)))
LANEWISE(max_u32, vec_umax(UNSIGNED(a), UNSIGNED(b)))
LANEWISE(min_s32, vec_min(SIGNED(a), SIGNED(b)))
LANEWISE(max_s32, vec_max(SIGNED(a), SIGNED(b)))
LANEWISE(div_u32, hard = b == 0, quotient_unsigned(a, b))
LANEWISE(div_s32, hard = b == 0, quotient_signed(a, b))
LANEWISE(rem_u32, hard = b == 0, a - quotient_unsigned(a, b) * b)
LANEWISE(rem_s32, hard = b == 0, a - quotient_signed(a, b) * b)
LANEWISE(and_32, a & b)
LANEWISE(or_32, a | b)
LANEWISE(xor_32, a ^ b)
LANEWISE(not_32, ~a)
LANEWISE(lop3, look_up(a, b, c, (uint32_t)op->insn->src[3].bits))
LANEWISE(shl_32, vec_shl(a, b))
LANEWISE(shr_u32, vec_shr(UNSIGNED(a), b))
LANEWISE(shr_s32, SIGNED(a) >> (vi32)vec_umin(b, splat(31)))
LANEWISE(shf_left, shift_left_wide((struct wide){a, b}, FUNNEL).high)
LANEWISE(shf_right, shift_right_wide((struct wide){a, b}, FUNNEL, splat(0)).low)
LANEWISE(bfe_u32, vec_shr(a, b & 255) & ones(c & 255))
LANEWISE(bfe_s32, extract_signed(a, b & 255, c & 255))
LANEWISE(bfi_32, b ^ ((b ^ vec_shl(a, c & 255)) & vec_shl(ones(FOURTH & 255), c & 255)))
LANEWISE(prmt, permute(a, b, c))
LANEWISE(dp4a, dot_bytes(a, b, c, op->detail))
LANEWISE(selp_32, blend(CHOICE, a, b))

LANEWISE_WIDE(add_64, add_wide(wide_a, wide_b))
LANEWISE_WIDE(sub_64, subtract_wide(wide_a, wide_b))
LANEWISE_WIDE(neg_64, subtract_wide((struct wide){0}, wide_a))
LANEWISE_WIDE(mul_64, product_wide(wide_a, wide_b))
LANEWISE_WIDE(mad_64, add_wide(product_wide(wide_a, wide_b), wide_c))
LANEWISE_WIDE(mul_wide_u32, product_unsigned(a, b))
LANEWISE_WIDE(mul_wide_s32, product_signed(a, b))
LANEWISE_WIDE(mad_wide_u32, add_wide(product_unsigned(a, b), wide_c))
LANEWISE_WIDE(mad_wide_s32, add_wide(product_signed(a, b), wide_c))
LANEWISE_WIDE(scale_u32, scaled(false, a, op->detail))
LANEWISE_WIDE(scale_s32, scaled(true, a, op->detail))
LANEWISE_WIDE(index_u32, add_wide(scaled(false, a, op->detail), wide_c))
LANEWISE_WIDE(index_s32, add_wide(scaled(true, a, op->detail), wide_c))
LANEWISE_WIDE(and_64, (struct wide){a & b, wide_a.high & wide_b.high})
LANEWISE_WIDE(or_64, (struct wide){a | b, wide_a.high | wide_b.high})
LANEWISE_WIDE(xor_64, (struct wide){a ^ b, wide_a.high ^ wide_b.high})
LANEWISE_WIDE(not_64, (struct wide){~a, ~wide_a.high})
LANEWISE_WIDE(shl_64, shift_left_wide(wide_a, b))
LANEWISE_WIDE(shr_u64, shift_right_wide(wide_a, b, splat(0)))
LANEWISE_WIDE(shr_s64, shift_right_wide(wide_a, b, sign_of(wide_a.high)))
LANEWISE_WIDE(selp_64, (struct wide){blend(CHOICE, a, b), blend(CHOICE, wide_a.high, wide_b.high)})

PER_LANE(popc_32, count_ones((uint32_t)a))
PER_LANE(clz_32, (uint32_t)a ? 31 - highest_bit((uint32_t)a) : 32)
PER_LANE(min_u64, MIN(a, b))
PER_LANE(max_u64, MAX(a, b))
PER_LANE(min_s64, MIN((int64_t)a, (int64_t)b))
PER_LANE(max_s64, MAX((int64_t)a, (int64_t)b))
PER_LANE(mul_high_u64, (uint128)a * b >> 64)
PER_LANE(div_u64, b ? a / b : UINT64_MAX)
PER_LANE(rem_u64, b ? a % b : UINT64_MAX)
// clang-format on

#define PREDICATE_LOGIC(name, result)                                                              \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        __attribute__((unused)) uint32_t a = *row_at(w, op->a) ^ op->flip[0],                      \
                                         b = *row_at(w, op->b) ^ op->flip[1];                      \
        write_predicate(w, op->d, result);                                                         \
        return op + 1;                                                                             \
    }
PREDICATE_LOGIC(and_predicate, a &b)
PREDICATE_LOGIC(or_predicate, a | b)
PREDICATE_LOGIC(xor_predicate, a ^ b)
PREDICATE_LOGIC(not_predicate, ~a)

/* Handlers by type. A 16-bit type takes the 32-bit one unless that says `only_32`. */
static const struct choices {
    handler *u32, *s32, *u64, *s64, *predicate;
    bool only_32;
} by_opcode[OP_COUNT] = {
#define EITHER(narrow, wide) narrow, narrow, wide, wide
    [OP_add] = {EITHER(add_32, add_64), NULL, false},
    [OP_sub] = {EITHER(sub_32, sub_64), NULL, false},
    [OP_neg] = {EITHER(neg_32, neg_64), NULL, false},
    [OP_abs] = {.s32 = abs_32},
    [OP_mul] = {EITHER(mul_32, mul_64), NULL, false},
    [OP_mad] = {EITHER(mad_32, mad_64), NULL, false},
    [OP_min] = {min_u32, min_s32, min_u64, min_s64, NULL, false},
    [OP_max] = {max_u32, max_s32, max_u64, max_s64, NULL, false},
    [OP_div] = {div_u32, div_s32, div_u64, .only_32 = true},
    [OP_rem] = {rem_u32, rem_s32, rem_u64, .only_32 = true},
    [OP_and] = {EITHER(and_32, and_64), and_predicate, false},
    [OP_or] = {EITHER(or_32, or_64), or_predicate, false},
    [OP_xor] = {EITHER(xor_32, xor_64), xor_predicate, false},
    [OP_not] = {EITHER(not_32, not_64), not_predicate, false},
    [OP_shl] = {EITHER(shl_32, shl_64), NULL, false},
    [OP_shr] = {shr_u32, shr_s32, shr_u64, shr_s64, NULL, false},
    [OP_bfe] = {.u32 = bfe_u32, .s32 = bfe_s32},
    [OP_bfi] = {.u32 = bfi_32},
    [OP_popc] = {.u32 = popc_32},
    [OP_clz] = {.u32 = clz_32},
    [OP_selp] = {EITHER(selp_32, selp_64), NULL, false},
};

static handler *bind_widening(struct op *op)
{
    static handler *const handlers[2][2][2] = {
        {{mul_wide_u32, mul_wide_s32}, {mad_wide_u32, mad_wide_s32}},
        {{scale_u32, scale_s32}, {index_u32, index_s32}},
    };
    const struct insn *in = op->insn;
    bool is_signed = type_is_signed(in->types[0]), adds = in->op == OP_mad_wide;
    if (type_bits(in->types[0]) == 16)
        return adds ? NULL : is_signed ? mul_wide_s16 : mul_wide_u16;
    uint64_t factor = in->src[1].bits;
    bool shifts = in->src[1].kind == VALUE_CONSTANT && is_power_of_two(factor) && factor > 1 &&
                  factor <= 1 << 30;
    op->detail = shifts ? lowest_bit(factor) : 0;
    return handlers[shifts][adds][is_signed];
}

handler *ISA(bind_alu)(struct op *op)
{
    const struct insn *in = op->insn;
    enum type type = in->types[0];
    unsigned bits = type_bits(type);
    bool is_signed = type_is_signed(type);
    if (has(in, MOD_sat) || has(in, MOD_relu) || type_table[type].elements > 1)
        return NULL;
    op->detail = bits == 16 ? 16 : 0;
    switch (in->op) {
    case OP_mul_wide:
    case OP_mad_wide:
        return bind_widening(op);
    case OP_lop3:
        return in->dst[1].kind ? NULL : lop3;
    case OP_shf:
        return has(in, MOD_l) ? shf_left : shf_right;
    case OP_prmt:
        return chosen(in, MOD_f4e, MOD_rc16) == MOD_COUNT ? prmt : NULL;
    case OP_dp4a:
        op->detail = is_signed | type_is_signed(in->types[1]) << 1;
        return dp4a;
    default:
        break;
    }
    if (has(in, MOD_hi))
        return in->op != OP_mul   ? NULL
               : type == TYPE_u32 ? mul_high_u32
               : type == TYPE_s32 ? mul_high_s32
               : type == TYPE_u64 ? mul_high_u64
                                  : NULL;
    const struct choices *choices = &by_opcode[in->op];
    if (type == TYPE_pred)
        return choices->predicate;
    if (bits == 64)
        return is_signed ? choices->s64 : choices->u64;
    return bits == 16 && choices->only_32 ? NULL : is_signed ? choices->s32 : choices->u32;
}
