/* Video instructions: arithmetic on the bytes and half-words that selectors pick. */
#include "ir/lane.h"

/* vset has no result type, so its operands' types come one place earlier. */
static bool source_is_signed(const struct insn *in, unsigned source)
{
    return type_is_signed(in->types[source + (in->types[2] != TYPE_NONE)]);
}

static int64_t part(uint64_t word, unsigned bits, unsigned index, bool is_signed)
{
    word = word >> bits * index % 64 & low_bits(bits);
    return is_signed ? sign_extend(word, bits) : (int64_t)word;
}

static int64_t selected(const struct insn *in, const struct lane *x, unsigned source)
{
    const struct value *value = &in->src[source];
    return part(x->sources[source], value->parts ? value->part_bits : 32, value->selector,
                source_is_signed(in, source));
}

static int128 operate(const struct insn *in, int64_t a, int64_t b)
{
    unsigned shift = (unsigned)(has(in, MOD_clamp) ? MIN((uint64_t)b, 32) : (uint64_t)b & 31);
    // clang-format off
    switch (in->op) {
    case OP_vadd: case OP_vadd2: case OP_vadd4: return a + b;
    case OP_vsub: case OP_vsub2: case OP_vsub4: return a - b;
    case OP_vavrg2: case OP_vavrg4: return (a + b + (a + b >= 0)) >> 1;
    case OP_vabsdiff: case OP_vabsdiff2: case OP_vabsdiff4: return a < b ? b - a : a - b;
    case OP_vmin: case OP_vmin2: case OP_vmin4: return MIN(a, b);
    case OP_vmax: case OP_vmax2: case OP_vmax4: return MAX(a, b);
    case OP_vshl: return a * ((int128)1 << shift);
    case OP_vshr: return a >> shift;
    default: return (insn_relations(in) & (a < b ? LESS : a == b ? EQUAL : GREATER)) != 0;
    }
    // clang-format on
}

static int128 saturated(const struct insn *in, int128 value, unsigned bits)
{
    return has(in, MOD_sat) ? (int64_t)saturate(value, bits, type_is_signed(in->types[0])) : value;
}

static uint64_t merge(uint64_t word, unsigned bits, unsigned index, int128 value)
{
    uint64_t mask = low_bits(bits) << bits * index % 64;
    return (word & ~mask) | ((uint64_t)value << bits * index % 64 & mask);
}

/* Hopper has no such instructions, and what ptxas puts in their place departs from the manual: the
 * result has 32 bits before the second operation, and .h1 takes its upper half. */
uint64_t lane_video(const struct insn *in, struct lane *x)
{
    const struct value *dst = &in->dst[0];
    unsigned bits = dst->parts ? dst->part_bits : 32;
    bool is_signed = type_is_signed(in->types[0]);
    int64_t result =
        part((uint64_t)operate(in, selected(in, x, 0), selected(in, x, 1)), 32, 0, is_signed);
    int64_t c = part(x->c, 32, 0, is_signed);
    result = has(in, MOD_add)   ? result + c
             : has(in, MOD_min) ? MIN(result, c)
             : has(in, MOD_max) ? MAX(result, c)
                                : result;
    return merge(x->c, bits, dst->selector, bits == 16 && dst->selector ? result >> 16 : result);
}

uint64_t lane_vmad(const struct insn *in, struct lane *x)
{
    uint64_t product = (uint64_t)selected(in, x, 0) * (uint64_t)selected(in, x, 1);
    return (in->src[0].negated != in->src[1].negated ? -product : product) +
           (in->src[2].negated ? -x->c : x->c) + has(in, MOD_po);
}

static bool is_written(const struct value *dst, unsigned index)
{
    for (unsigned i = 0; i < dst->parts; i++)
        if ((dst->selector >> 4 * i & 15) == index)
            return true;
    return !dst->parts;
}

static uint64_t each_part(const struct insn *in, const struct lane *x, unsigned count)
{
    unsigned bits = 32 / count;
    uint64_t both = x->b << 32 | x->a, result = x->c;
    for (unsigned i = 0; i < count; i++) {
        int64_t operands[2];
        for (unsigned source = 0; source < 2; source++) {
            const struct value *value = &in->src[source];
            unsigned index = value->parts ? value->selector >> 4 * i & 7 : source * count + i;
            operands[source] = part(both, bits, index, source_is_signed(in, source));
        }
        int128 value = saturated(in, operate(in, operands[0], operands[1]), bits);
        if (is_written(&in->dst[0], i))
            result = has(in, MOD_add) ? result + (uint64_t)value : merge(result, bits, i, value);
    }
    return result;
}

uint64_t lane_video_2(const struct insn *in, struct lane *x)
{
    return each_part(in, x, 2);
}

uint64_t lane_video_4(const struct insn *in, struct lane *x)
{
    return each_part(in, x, 4);
}
