/* Integer arithmetic, logic and bit fields. */
#include "ir/lane.h"
#include "ir/program.h"

uint64_t lane_evaluate(const struct insn *in, struct lane *x)
{
    for (unsigned i = 0; i < in->src_count; i++) {
        const struct value *source = &in->src[i];
        x->sources[i] = type_extend(source->type, x->sources[i]);
        if (source->type == TYPE_pred)
            x->sources[i] ^= source->negated;
    }
    return op_table[in->op].meaning(in, x);
}

uint64_t lane_each_element(const struct insn *in, const struct lane *x, lane_meaning *element)
{
    enum type type = in->types[0];
    struct lane part = *x;
    if (type_table[type].elements == 1)
        return element(in, &part);
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        for (unsigned i = 0; i < in->src_count; i++)
            part.sources[i] =
                type_extend(type_is_signed(type) ? TYPE_s16 : TYPE_u16, x->sources[i] >> shift);
        result |= (element(in, &part) & 0xffff) << shift;
    }
    return result;
}

#define MEANING(name, result)                                                                      \
    uint64_t name(const struct insn *in, struct lane *x)                                           \
    {                                                                                              \
        (void)in, (void)x;                                                                         \
        return result;                                                                             \
    }
#define WIDTH type_bits(in->types[0])
#define IS_SIGNED type_is_signed(in->types[0])
#define A lane_wide(in->types[0], x->a)
#define B lane_wide(in->types[0], x->b)

static uint64_t saturated_if_asked(const struct insn *in, int128 value)
{
    return has(in, MOD_sat) ? saturate(value, WIDTH, IS_SIGNED) : (uint64_t)value;
}

static uint64_t sum(const struct insn *in, struct lane *x)
{
    return saturated_if_asked(in, A + B);
}

static uint64_t extreme(const struct insn *in, struct lane *x)
{
    int128 value = (A < B) == (in->op == OP_min) ? A : B;
    return has(in, MOD_relu) && value < 0 ? 0 : (uint64_t)value;
}

static uint64_t product(const struct insn *in, const struct lane *x)
{
    uint128 whole = (uint128)A * (uint128)B;
    return (uint64_t)(has(in, MOD_hi) ? whole >> WIDTH : whole);
}

// clang-format off
MEANING(lane_mov, x->a)
MEANING(lane_zero, 0)
MEANING(lane_add, lane_each_element(in, x, sum))
MEANING(lane_sub, saturated_if_asked(in, A - B))
MEANING(lane_mad, saturated_if_asked(in, (int128)(int64_t)product(in, x) + (int64_t)x->c))
MEANING(lane_sad, x->c + (uint64_t)(A < B ? B - A : A - B))
MEANING(lane_div, x->b ? (uint64_t)(A / B) : UINT64_MAX)
MEANING(lane_rem, x->b ? (uint64_t)(A % B) : UINT64_MAX)
MEANING(lane_abs, A < 0 ? -x->a : x->a)
MEANING(lane_neg, -x->a)
MEANING(lane_min_max, lane_each_element(in, x, extreme))
MEANING(lane_and, x->a & x->b)
MEANING(lane_or, x->a | x->b)
MEANING(lane_xor, x->a ^ x->b)
MEANING(lane_not, ~x->a)
MEANING(lane_cnot, !x->a)
MEANING(lane_shl, x->b < WIDTH ? x->a << x->b : 0)
MEANING(lane_shr, (uint64_t)(A >> MIN(x->b, 64)))
MEANING(lane_popc, count_ones(x->a))
MEANING(lane_clz, x->a ? WIDTH - 1 - highest_bit(x->a) : WIDTH)
MEANING(lane_selp, x->c ? x->a : x->b)
// clang-format on

uint64_t lane_mad24(const struct insn *in, struct lane *x)
{
    int64_t a = IS_SIGNED ? sign_extend(x->a, 24) : (int64_t)(x->a & 0xffffff);
    int64_t b = IS_SIGNED ? sign_extend(x->b, 24) : (int64_t)(x->b & 0xffffff);
    return saturated_if_asked(in, (has(in, MOD_hi) ? a * b >> 16 : a * b) + (int64_t)x->c);
}

static int64_t field(uint64_t word, unsigned bits, unsigned index, bool is_signed)
{
    word = word >> bits * index & low_bits(bits);
    return is_signed ? sign_extend(word, bits) : (int64_t)word;
}

uint64_t lane_dot(const struct insn *in, struct lane *x)
{
    unsigned count = in->op == OP_dp4a ? 4 : 2, first = has(in, MOD_hi) ? 2 : 0;
    uint64_t total = x->c;
    for (unsigned i = 0; i < count; i++)
        total += (uint64_t)(field(x->a, 32 / count, i, IS_SIGNED) *
                            field(x->b, 8, first + i, type_is_signed(in->types[1])));
    return total;
}

static uint64_t add_with_carry(const struct insn *in, struct lane *x, uint64_t a, uint64_t b,
                               uint64_t carry)
{
    uint128 total = (uint128)(a & low_bits(WIDTH)) + (b & low_bits(WIDTH)) + (carry & 1);
    x->second = (uint64_t)(total >> WIDTH);
    return (uint64_t)total;
}

/* As on the card, a subtraction leaves the flag set when it did not borrow. */
// clang-format off
MEANING(lane_add_carry, add_with_carry(in, x, x->a, x->b, x->c))
MEANING(lane_sub_carry, add_with_carry(in, x, x->a, ~x->b, in->op == OP_subc ? x->c : 1))
MEANING(lane_mad_carry, add_with_carry(in, x, product(in, x), x->c, x->d))
// clang-format on

uint64_t lane_lop3(const struct insn *in, struct lane *x)
{
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (x->d >> row & 1)
            result |= (uint32_t)((row & 4 ? x->a : ~x->a) & (row & 2 ? x->b : ~x->b) &
                                 (row & 1 ? x->c : ~x->c));
    x->second = has(in, MOD_and) ? result && x->e : result || x->e;
    return result;
}

static unsigned limited(const struct insn *in, uint64_t count)
{
    return (unsigned)(has(in, MOD_clamp) ? MIN(count, 32) : count & 31);
}

uint64_t lane_shf(const struct insn *in, struct lane *x)
{
    uint64_t both = x->b << 32 | x->a;
    return has(in, MOD_l) ? both << limited(in, x->c) >> 32 : both >> limited(in, x->c);
}

uint64_t lane_bfind(const struct insn *in, struct lane *x)
{
    uint64_t bits = A < 0 ? ~x->a : x->a;
    if (!bits)
        return UINT32_MAX;
    return has(in, MOD_shiftamt) ? WIDTH - 1 - highest_bit(bits) : highest_bit(bits);
}

uint64_t lane_fns(const struct insn *in, struct lane *x)
{
    (void)in;
    int64_t offset = (int32_t)x->c, wanted = offset < 0 ? -offset : offset;
    if (offset == INT32_MIN)
        return 0; /* what the card gives */
    if (!offset)

        return x->b < 32 && x->a >> x->b & 1 ? x->b : UINT32_MAX;
    for (uint64_t at = x->b; at < 32; at += offset < 0 ? UINT64_MAX : 1)
        if (x->a >> at & 1 && !--wanted)
            return at;
    return UINT32_MAX;
}

uint64_t lane_brev(const struct insn *in, struct lane *x)
{
    uint64_t result = 0;
    for (unsigned bit = 0; bit < WIDTH; bit++)
        result = result << 1 | (x->a >> bit & 1);
    return result;
}

/* A position or a length. The manual takes its low byte; the card does so only for 32-bit types. */
static unsigned field_operand(const struct insn *in, uint64_t operand)
{
    return (unsigned)(WIDTH == 32 ? operand & 255 : MIN(operand, 255));
}

uint64_t lane_bfe(const struct insn *in, struct lane *x)
{
    unsigned start = field_operand(in, x->b), length = field_operand(in, x->c);
    if (!length)
        return 0;
    uint64_t bits = (uint64_t)(A >> MIN(start, 64));
    return (uint64_t)field(bits, MIN(length, 64), 0, IS_SIGNED);
}

uint64_t lane_bfi(const struct insn *in, struct lane *x)
{
    unsigned start = field_operand(in, x->c), length = field_operand(in, x->d);
    if (start >= WIDTH)
        return x->b;
    uint64_t mask = low_bits(length) << start;
    return (x->b & ~mask) | (x->a << start & mask);
}

uint64_t lane_szext(const struct insn *in, struct lane *x)
{
    unsigned bits = limited(in, x->b);
    return bits ? (uint64_t)field(x->a, bits, 0, IS_SIGNED) : 0;
}

uint64_t lane_bmsk(const struct insn *in, struct lane *x)
{
    return low_bits(limited(in, x->b)) << limited(in, x->a);
}

uint64_t lane_prmt(const struct insn *in, struct lane *x)
{
    /* Each mode is a choice of four plain selectors. */
    static const uint16_t modes[][4] = {
        {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123},
        {0x0000, 0x1111, 0x2222, 0x3333}, {0x3210, 0x3211, 0x3222, 0x3333},
        {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
    };
    enum modifier mode = chosen(in, MOD_f4e, MOD_rc16);
    uint64_t selector = mode == MOD_COUNT ? x->c : modes[mode - MOD_f4e][x->c & 3], result = 0;
    for (unsigned i = 0; i < 4; i++, selector >>= 4) {
        int64_t byte = field(x->b << 32 | x->a, 8, selector & 7, true);
        result |= (uint64_t)((selector & 8 ? byte >> 7 : byte) & 255) << 8 * i;
    }
    return result;
}

uint64_t lane_mapa(const struct insn *in, struct lane *x)
{
    (void)in;
    return x->a ^ (uint64_t)(uint8_t)(x->a >> RANK_SHIFT ^ x->b) << RANK_SHIFT;
}

uint64_t lane_getctarank(const struct insn *in, struct lane *x)
{
    (void)in;
    return (uint8_t)(x->a >> RANK_SHIFT);
}
