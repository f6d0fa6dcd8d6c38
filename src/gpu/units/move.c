/* Moves between registers. */
#include "gpu/units/unit.h"

LANEWISE(move_32, a)
LANEWISE_WIDE(move_64, wide_a)
LANEWISE(pack_halves, (a & 0xffff) | b << 16)
LANEWISE_WIDE(pack_words, (struct wide){a, b})

HANDLER(move_128)
{
    for (int32_t at = 0; at < 4 * ROW_BYTES; at += ROW_BYTES)
        write_row(w, op->d + at, vecs_at(w, op->a + at));
    return op + 1;
}

HANDLER(move_predicate)
{
    write_predicate(w, op->d, *row_at(w, op->a) ^ op->flip[0]);
    return op + 1;
}

HANDLER(pack)
{
    const struct insn *in = op->insn;
    unsigned bits = type_bits(in->types[1]);
    vu32 words[4][VECS] = {0};
    for (unsigned at = 0; at < type_bits(in->types[0]); at += MIN(bits, 32)) {
        const vu32 *part =
            vecs_at(w, in->src[at / bits].slot + (int32_t)(at % bits / 32 * ROW_BYTES));
        EACH_VEC(v)
            words[at / 32][v] |= (part[v] & (uint32_t)low_bits(bits)) << at % 32;
    }
    for (unsigned i = 0; i < in->dst[0].words; i++)
        write_row(w, op->d + (int32_t)(i * ROW_BYTES), words[i]);
    return op + 1;
}

HANDLER(unpack)
{
    const struct insn *in = op->insn;
    unsigned bits = op->detail, step = MIN(bits, 32);
    const vu32 *whole = vecs_at(w, op->a);
    for (unsigned i = 0; i < in->dst_count; i++) {
        for (unsigned at = 0; at < bits && in->dst[i].kind; at += step) {
            vu32 part[VECS];
            EACH_VEC(v)
                part[v] = whole[(size_t)(i * bits + at) / 32 * VECS + v] >> (i * bits + at) % 32;
            write_row(w, in->dst[i].slot + (int32_t)(at / 32 * ROW_BYTES), part);
        }
    }
    return op + 1;
}

handler *ISA(bind_move)(struct op *op)
{
    static handler *const moves[] = {move_predicate, move_32, move_64, NULL, move_128};
    const struct insn *in = op->insn;
    switch (in->op) {
    case OP_mov:
        return moves[type_words(in->types[0])];
    case OP_pack:
        return in->src_count != 2         ? pack
               : in->types[1] == TYPE_b16 ? pack_halves
               : in->types[1] == TYPE_b32 ? pack_words
                                          : pack;
    case OP_unpack:
        op->detail = type_bits(in->types[1]);
        return unpack;
    default:
        return NULL;
    }
}
