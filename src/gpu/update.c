#include "gpu/update.h"

#include "ir/lane.h"

#include <math.h>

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

static uint64_t combine_floats(struct update how, uint64_t old, uint64_t operand)
{
    enum type type = how.type;
    if (type == TYPE_f32)
        return add_f32(old, operand, how.flushes);
    double sum = double_of(old) + double_of(operand);
    if (type == TYPE_f64 && !isnan(sum))
        return double_bits(sum);
    /* The memory system's adder passes a NaN on without quieting it. */
    if (type == TYPE_f64 && !how.is_shared && (isnan(double_of(old)) || isnan(double_of(operand))))
        return isnan(double_of(operand)) ? operand : old;
    struct value sources[] = {{.type = type}, {.type = type}};
    struct insn plain = {.op = how.operation == MOD_add   ? OP_fadd
                               : how.operation == MOD_min ? OP_fmin
                                                          : OP_fmax,
                         .types = {type},
                         .src = sources,
                         .src_count = 2};
    return lane_evaluate(&plain, &(struct lane){.sources = {old, operand}});
}

static uint64_t combine(struct update how, uint64_t old, uint64_t b, uint64_t c)
{
    enum type type = how.type;
    old = type_extend(type, old);
    b = type_extend(type, b);
    if (type_is_float(type))
        return combine_floats(how, old, b);
    // clang-format off
    switch (how.operation) {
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

uint64_t update_memory(struct update how, void *place, uint64_t b, uint64_t c)
{
#define UPDATE(word)                                                                               \
    do {                                                                                           \
        word old = __atomic_load_n((word *)place, __ATOMIC_ACQUIRE), fresh;                        \
        do                                                                                         \
            fresh = (word)combine(how, old, b, c);                                                 \
        while (!how.is_shared && fresh != old &&                                                   \
               !__atomic_compare_exchange_n((word *)place, &old, fresh, true, __ATOMIC_SEQ_CST,    \
                                            __ATOMIC_ACQUIRE));                                    \
        if (how.is_shared)                                                                         \
            *(word *)place = fresh;                                                                \
        return old;                                                                                \
    } while (0)
    if (type_size(how.type) == 2)
        UPDATE(uint16_t);
    if (type_size(how.type) == 4)
        UPDATE(uint32_t);
    UPDATE(uint64_t);
#undef UPDATE
}
