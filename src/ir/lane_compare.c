/* Comparisons. */
#include "ir/lane.h"

unsigned insn_relations(const struct insn *in)
{
    enum { NE = LESS | GREATER, LE = LESS | EQUAL, GE = GREATER | EQUAL, U = UNORDERED };
    static const uint8_t holds[] = {
        EQUAL,  NE,          LESS,   LE,         GREATER, GE,   EQUAL | U, NE | U,  LESS | U,
        LE | U, GREATER | U, GE | U, NE | EQUAL, U,       LESS, LE,        GREATER, GE,
    };
    return holds[chosen(in, MOD_eq, MOD_hs) - MOD_eq];
}

/* A number that is ordered as the float is, with both zeros equal. */
static int128 rank(const struct insn *in, const struct format *f, uint64_t bits)
{
    int128 magnitude = format_magnitude(f, has(in, MOD_ftz) ? format_flush(f, bits) : bits);
    return bits & format_sign(f) ? -magnitude : magnitude;
}

static bool compare(const struct insn *in, enum type type, uint64_t a, uint64_t b)
{
    const struct format *f = type_format(type);
    if (f && (format_is_nan(f, a) || format_is_nan(f, b)))
        return insn_relations(in) & UNORDERED;
    int128 x = f ? rank(in, f, a) : lane_wide(type, a), y = f ? rank(in, f, b) : lane_wide(type, b);
    return insn_relations(in) & (x < y ? LESS : x == y ? EQUAL : GREATER);
}

static bool combine(const struct insn *in, bool result, bool other)
{
    return has(in, MOD_and)   ? result && other
           : has(in, MOD_or)  ? result || other
           : has(in, MOD_xor) ? result != other
                              : result;
}

uint64_t lane_setp(const struct insn *in, struct lane *x)
{
    enum type type = in->types[0];
    bool first = compare(in, type, x->a, x->b);
    bool second =
        type_table[type].elements == 2 ? compare(in, type, x->a >> 16, x->b >> 16) : !first;
    x->second = combine(in, second, x->c);
    return combine(in, first, x->c);
}

uint64_t lane_set(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[0]);
    unsigned elements = type_table[in->types[1]].elements, bits = 32 / elements;
    uint64_t truth = f ? format_one(f) : low_bits(bits), result = 0;
    for (unsigned shift = 0; shift < 32; shift += bits)
        if (combine(in, compare(in, in->types[1], x->a >> shift, x->b >> shift), x->c))
            result |= truth << shift;
    return result;
}

uint64_t lane_slct(const struct insn *in, struct lane *x)
{
    const struct format *f = type_format(in->types[1]);
    bool first = f ? !format_is_nan(f, x->c) && rank(in, f, x->c) >= 0 : (int64_t)x->c >= 0;
    return first ? x->a : x->b;
}
