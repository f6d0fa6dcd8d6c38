/* atom and red. Shared memory belongs to one host thread; global memory takes the host's atomics.
 */
#include "gpu/units/span.h"
#include "ir/lane.h"

static uint64_t add_f32(uint64_t old, uint64_t operand, bool flush)
{
    const struct format *f = &FORMAT_F32;
    if (flush) {
        old = format_flush(f, old);
        operand = format_flush(f, operand);
    }
    uint64_t sum = float_bits(float_of((uint32_t)old) + float_of((uint32_t)operand));
    return format_is_nan(f, sum) ? format_nan(f) : flush ? format_flush(f, sum) : sum;
}

static uint64_t combine_floats(const struct insn *in, enum modifier operation, uint64_t old,
                               uint64_t operand, bool is_shared)
{
    enum type type = in->types[0];
    /* In shared memory the card loops around an ordinary add, which keeps subnormals. */
    if (type == TYPE_f32)
        return add_f32(old, operand, !is_shared);
    double sum = double_of(old) + double_of(operand);
    if (type == TYPE_f64 && !isnan(sum))
        return double_bits(sum);
    /* The memory system's adder passes a NaN on without quieting it. */
    if (type == TYPE_f64 && !is_shared && (isnan(double_of(old)) || isnan(double_of(operand))))
        return isnan(double_of(operand)) ? operand : old;
    struct value sources[] = {{.type = type}, {.type = type}};
    struct insn plain = {.op = operation == MOD_add   ? OP_fadd
                               : operation == MOD_min ? OP_fmin
                                                      : OP_fmax,
                         .types = {type},
                         .src = sources,
                         .src_count = 2};
    return lane_evaluate(&plain, &(struct lane){.sources = {old, operand}});
}

static uint64_t combine(const struct insn *in, enum modifier operation, uint64_t old, uint64_t b,
                        uint64_t c, bool is_shared)
{
    enum type type = in->types[0];
    old = type_extend(type, old);
    b = type_extend(type, b);
    if (type_is_float(type))
        return combine_floats(in, operation, old, b, is_shared);
    // clang-format off
    switch (operation) {
    case MOD_and: return old & b;
    case MOD_or: return old | b;
    case MOD_xor: return old ^ b;
    case MOD_add: return old + b;
    case MOD_inc: return old >= b ? 0 : old + 1;
    case MOD_dec: return !old || old > b ? b : old - 1;
    case MOD_min: return lane_wide(type, old) < lane_wide(type, b) ? old : b;
    case MOD_max: return lane_wide(type, old) > lane_wide(type, b) ? old : b;
    case MOD_exch: return b;
    default: return old == b ? c : old;
    }
    // clang-format on
}

/* Returns the old value. */
static uint64_t update(const struct insn *in, enum modifier operation, void *place, uint64_t b,
                       uint64_t c, bool is_shared)
{
#define UPDATE(word)                                                                               \
    do {                                                                                           \
        word old = __atomic_load_n((word *)place, __ATOMIC_ACQUIRE), fresh;                        \
        do                                                                                         \
            fresh = (word)combine(in, operation, old, b, c, is_shared);                            \
        while (!is_shared && fresh != old &&                                                       \
               !__atomic_compare_exchange_n((word *)place, &old, fresh, true, __ATOMIC_SEQ_CST,    \
                                            __ATOMIC_ACQUIRE));                                    \
        if (is_shared)                                                                             \
            *(word *)place = fresh;                                                                \
        return old;                                                                                \
    } while (0)
    if (type_size(in->types[0]) == 2)
        UPDATE(uint16_t);
    if (type_size(in->types[0]) == 4)
        UPDATE(uint32_t);
    UPDATE(uint64_t);
#undef UPDATE
}

HANDLER(atomic_any)
{
    const struct insn *in = op->insn;
    size_t size = type_size(in->types[0]), count = insn_vector(in);
    struct places places;
    if (!find_places(w, op, &in->src[0], in->space, (uint32_t)(size * count), UPDATES, w->active,
                     &places))
        return NULL;
    EACH_LANE(lane, w->active) {
        uint64_t old[8], c = in->op == OP_atom_cas ? read_lane(w, &in->src[2], lane) : 0;
        for (size_t i = 0; i < count; i++)
            old[i] = update(in, op->detail, places.host[lane] + i * size,
                            read_lane(w, &in->src[1 + i], lane), c, places.shared >> lane & 1);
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
