/* atom and red. Shared memory belongs to one host thread; global memory takes the host's atomics.
 */
#include "gpu/units/span.h"
#include "gpu/update.h"

HANDLER(atomic_any)
{
    const struct insn *in = op->insn;
    size_t size = type_size(in->types[0]), count = insn_vector(in);
    struct places places;
    if (!find_places(w, op, &in->src[0], in->space, (uint32_t)(size * count), UPDATES, w->active,
                     &places))
        return NULL;
    EACH_LANE(lane, w->active) {
        /* In shared memory the card loops around an ordinary add, which keeps subnormals. */
        bool is_shared = places.shared >> lane & 1;
        struct update how = {in->types[0], op->detail, is_shared, !is_shared};
        uint64_t old[8], c = in->op == OP_atom_cas ? read_lane(w, &in->src[2], lane) : 0;
        for (size_t i = 0; i < count; i++)
            old[i] = update_memory(how, places.host[lane] + i * size,
                                   read_lane(w, &in->src[1 + i], lane), c);
        for (size_t i = 0; i < MIN(in->dst_count, count); i++)
            write_lane(w, &in->dst[i], lane, old[i]);
    }
    return op + 1;
}

HANDLER(atomic_add_32)
{
    const struct insn *in = op->insn;
    struct places places;
    if (!find_places(w, op, &in->src[0], in->space, 4, UPDATES, w->active, &places))
        return NULL;
    const uint32_t *operand = row_at(w, op->b);
    uint32_t *old = row_at(w, op->d);
    EACH_LANE(lane, w->active & places.shared) {
        uint32_t *place = (uint32_t *)places.host[lane], before = *place;
        *place = before + operand[lane];
        old[lane] = before;
    }
    EACH_LANE(lane, w->active & ~places.shared)
        old[lane] =
            __atomic_fetch_add((uint32_t *)places.host[lane], operand[lane], __ATOMIC_SEQ_CST);
    return op + 1;
}

static uint128 read_128(const struct warp *w, int32_t slot, unsigned lane)
{
    const uint32_t *row = row_at(w, slot);
    return (uint128)wide_lane(row + 2 * (size_t)WARP_SIZE, lane) << 64 | wide_lane(row, lane);
}

HANDLER(atomic_128)
{
    const struct insn *in = op->insn;
    struct places places;
    if (!find_places(w, op, &in->src[0], in->space, 16, UPDATES, w->active, &places))
        return NULL;
    bool exchanges = in->op != OP_atom_cas;
    EACH_LANE(lane, w->active) {
        uint128 *place = (uint128 *)places.host[lane], expected = read_128(w, op->b, lane), old;
        uint128 fresh = exchanges ? expected : read_128(w, op->c, lane);
        while ((old = __sync_val_compare_and_swap(place, expected, fresh)) != expected && exchanges)
            expected = old;
        for (unsigned word = 0; word < 4; word++, old >>= 32)
            row_at(w, op->d)[word * WARP_SIZE + lane] = (uint32_t)old;
    }
    return op + 1;
}

handler *ISA(bind_atomic)(struct op *op)
{
    const struct insn *in = op->insn;
    if (in->op < OP_atom || in->op > OP_red)
        return NULL;
    enum type type = in->types[0];
    op->detail = chosen(in, MOD_and, MOD_cas);
    bool adds_words = op->detail == MOD_add && type_bits(type) == 32 && !type_is_float(type);
    handler *run = type == TYPE_b128 ? atomic_128 : adds_words ? atomic_add_32 : atomic_any;
    return op->d == SLOT_SINK ? run : ISA(as_poll)(op, run);
}
