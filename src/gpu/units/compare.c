/* setp. Each comparison is one of a few, perhaps with its operands swapped or its result inverted.
 */
#include "gpu/units/float.h"
#include "ir/lane.h"

/* op->flip[0] inverts the comparison. op->flip[1] turns an unsigned order into a signed one.
 * op->detail is the unused bits of a 16-bit integer. */

static NOINLINE void write_combined(struct warp *w, const struct insn *in, uint32_t holds)
{
    uint32_t other = read_predicate(w, &in->src[2]);
    for (unsigned i = 0; i < 2; i++, holds = ~holds)
        write_predicate(w, in->dst[i].slot,
                        has(in, MOD_and)   ? holds & other
                        : has(in, MOD_or)  ? holds | other
                        : has(in, MOD_xor) ? holds ^ other
                                           : holds);
}

#define COMPARISON(name, ...)                                                                      \
    HANDLER(name)                                                                                  \
    {                                                                                              \
        SOURCE_ROWS;                                                                               \
        uint32_t holds = 0;                                                                        \
        EACH_VEC(v) {                                                                              \
            SOURCES(v);                                                                            \
            holds |= mask_bits((vi32)(__VA_ARGS__)) << v * VEC_LANES;                              \
        }                                                                                          \
        if (LIKELY(op->d != SLOT_SINK))                                                            \
            write_predicate(w, op->d, holds ^ op->flip[0]);                                        \
        else                                                                                       \
            write_combined(w, op->insn, holds ^ op->flip[0]);                                      \
        return op + 1;                                                                             \
    }

#define ORDERED(x) ((vi32)((x) << op->detail ^ op->flip[1]))
#define F32(x) ((vf32)(x))
#define FLUSHED(x) ((vf32)flush_below(x, F32_SMALLEST))
#define F64(relation)                                                                              \
    vec_even((vu32)(to_doubles(wide_a).first relation to_doubles(wide_b).first),                   \
             (vu32)(to_doubles(wide_a).second relation to_doubles(wide_b).second))

// clang-format off
COMPARISON(equal_32, a == b)
COMPARISON(less_s32, (vi32)a < (vi32)b)
COMPARISON(equal_any, (a ^ b) << op->detail == 0)
COMPARISON(less_any, ORDERED(a) < ORDERED(b))
COMPARISON(equal_64, ((a ^ b) | (wide_a.high ^ wide_b.high)) == 0)
COMPARISON(less_64, (ORDERED(wide_a.high) < ORDERED(wide_b.high)) | ((wide_a.high == wide_b.high) & (a < b)))
COMPARISON(less_f32, F32(a) < F32(b))
COMPARISON(equal_f32, F32(a) == F32(b))
COMPARISON(at_most_f32, F32(a) <= F32(b))
COMPARISON(differs_f32, (F32(a) < F32(b)) | (F32(a) > F32(b)))
COMPARISON(ordered_f32, ~(is_nan(F32(a)) | is_nan(F32(b))))
COMPARISON(less_ftz, FLUSHED(a) < FLUSHED(b))
COMPARISON(equal_ftz, FLUSHED(a) == FLUSHED(b))
COMPARISON(at_most_ftz, FLUSHED(a) <= FLUSHED(b))
COMPARISON(less_f64, F64(<))
COMPARISON(equal_f64, F64(==))
COMPARISON(at_most_f64, F64(<=))
COMPARISON(differs_f64, F64(<) | F64(>))
COMPARISON(ordered_f64, F64(<=) | F64(>))

/* By the relations for which they hold. */
static handler *const for_s32[8] = {[LESS] = less_s32, [EQUAL] = equal_32};
static handler *const for_narrow[8] = {[LESS] = less_any, [EQUAL] = equal_any};
static handler *const for_wide[8] = {[LESS] = less_64, [EQUAL] = equal_64};
static handler *const for_f32[8] = {NULL, less_f32, equal_f32, at_most_f32, NULL, differs_f32, NULL, ordered_f32};
static handler *const for_ftz[8] = {NULL, less_ftz, equal_ftz, at_most_ftz, NULL, NULL, NULL, ordered_f32};
static handler *const for_f64[8] = {NULL, less_f64, equal_f64, at_most_f64, NULL, differs_f64, NULL, ordered_f64};
// clang-format on

handler *ISA(bind_compare)(struct op *op)
{
    const struct insn *in = op->insn;
    enum type type = in->types[0];
    bool is_float = type_is_float(type);
    if (is_float && type != TYPE_f32 && type != TYPE_f64)
        return NULL;
    unsigned relations = insn_relations(in);
    bool inverts = is_float ? relations & UNORDERED : count_ones(relations % UNORDERED) > 1;
    relations = (inverts ? ~relations : relations) % UNORDERED;
    if ((relations & (LESS | GREATER)) == GREATER) {
        relations ^= LESS | GREATER;
        op->a = in->src[1].slot;
        op->b = in->src[0].slot;
    }
    op->flip[0] = inverts ? ALL_LANES : 0;
    op->flip[1] = type_is_signed(type) ? 0 : SIGN_BIT;
    op->detail = type_bits(type) == 16 ? 16 : 0;
    if (in->dst[1].kind || in->src[2].kind)
        op->d = SLOT_SINK;
    handler *const *handlers = type == TYPE_f64        ? for_f64
                               : type == TYPE_f32      ? (has(in, MOD_ftz) ? for_ftz : for_f32)
                               : type == TYPE_s32      ? for_s32
                               : type_bits(type) == 64 ? for_wide
                                                       : for_narrow;
    return handlers[relations];
}
