/* Constant and copy propagation, and what ptxas does with approximate functions: it computes those
 * of constants itself, correctly rounded, and expands a division into a reciprocal and a product.
 */
#include "ir/function.h"
#include "ir/lane.h"

#include <math.h>

/* A register known to equal another value. */
struct fact {
    struct value same;
    uint32_t block;       /* where that holds, by its first position; 0 for everywhere */
    uint32_t version;     /* of the other register */
    uint32_t writes;      /* to this one so far */
    enum opcode function; /* it is this function of `argument`, everywhere */
    struct value argument;
};

struct folder {
    struct function *f;
    struct basic_block *block;
    struct fact *facts;
    uint32_t fact_count; /* registers made since are never copies */
};

static void substitute(struct folder *p, struct value *use)
{
    if (use->kind != VALUE_REGISTER || use->index >= p->fact_count)
        return;
    const struct fact *fact = &p->facts[use->index];
    if (!fact->same.kind || (fact->block && fact->block != p->block->first) ||
        (fact->block && fact->same.kind == VALUE_REGISTER &&
         p->facts[fact->same.index].writes != fact->version))
        return;
    use->kind = fact->same.kind;
    use->index = fact->same.index;
    use->bits = fact->same.bits;
    use->negated ^= fact->same.negated;
}

static void learn(struct folder *p, const struct insn *in)
{
    const struct register_info *registers = p->f->registers.items;
    for (unsigned i = 0; i < in->dst_count; i++) {
        if (in->dst[i].kind && in->dst[i].index < p->fact_count) {
            p->facts[in->dst[i].index].same.kind = VALUE_NONE;
            p->facts[in->dst[i].index].writes++;
        }
    }
    if (in->op != OP_mov || in->guard.kind || !in->dst[0].kind || in->dst[0].index >= p->fact_count)
        return;
    struct value source = in->src[0];
    bool is_register = source.kind == VALUE_REGISTER;
    if (is_register && (source.index == in->dst[0].index || source.index >= p->fact_count))
        return;
    struct fact *fact = &p->facts[in->dst[0].index];
    bool everywhere = registers[in->dst[0].index].is_single &&
                      (!is_register || registers[source.index].is_single);
    fact->same = source;
    fact->block = everywhere ? 0 : p->block->first;
    fact->version = is_register ? p->facts[source.index].writes : 0;
}

static void keep(struct folder *p, struct insn in)
{
    learn(p, &in);
    APPEND(p->f->job, p->block->insns, in);
}

static void keep_move(struct folder *p, const struct insn *in, struct value dst,
                      struct value source)
{
    static const enum type by_words[] = {TYPE_pred, TYPE_b32, TYPE_b64};
    source.type = dst.type = by_words[dst.words];
    struct insn move = DERIVE(p->f, in, OP_mov, dst.type, dst, source);
    move.guard = in->guard;
    keep(p, move);
}

static uint64_t flush_for(const struct insn *in, uint64_t bits)
{
    return has(in, MOD_ftz) ? format_flush(&FORMAT_F32, bits) : bits;
}

static uint64_t correctly_rounded(const struct insn *in, enum opcode op, uint64_t bits)
{
    double x =
        double_of(format_convert(&FORMAT_F64, &FORMAT_F32, ROUND_NEAREST, flush_for(in, bits)));
    double y = op == OP_rcp     ? 1 / x
               : op == OP_rsqrt ? 1 / sqrt(x)
               : op == OP_sqrt  ? sqrt(x)
               : op == OP_lg2   ? log2(x)
               : op == OP_ex2   ? exp2(x)
               : op == OP_sin   ? sin(x)
                                : cos(x);
    return flush_for(in, format_convert(&FORMAT_F32, &FORMAT_F64, ROUND_NEAREST, double_bits(y)));
}

static bool optimises(const struct folder *p)
{
    return p->f->symbol->module->optimisation != OPTIMISE_NOTHING;
}

static bool is_single(const struct folder *p, const struct value *value)
{
    return value->kind == VALUE_REGISTER && value->index < p->fact_count &&
           p->f->registers.items[value->index].is_single;
}

/* With .ftz, ptxas makes rcp(rcp(x)) into x, and rcp(ex2(x)) into ex2(-x) if nothing else needs it.
 */
static bool simplify_reciprocal(struct folder *p, const struct insn *in)
{
    struct function *f = p->f;
    const struct value *x = in->src, *result = in->dst;
    if ((in->op != OP_rcp && in->op != OP_ex2) || in->types[0] != TYPE_f32 || !has(in, MOD_ftz) ||
        !optimises(p))
        return false;
    const struct fact *inner =
        x->kind == VALUE_REGISTER && x->index < p->fact_count && in->op == OP_rcp
            ? &p->facts[x->index]
            : NULL;
    if (inner && inner->argument.kind && inner->function == OP_rcp) {
        keep_move(p, in, *result, inner->argument);
        return true;
    }
    if (inner && inner->argument.kind && f->registers.items[x->index].reads == 1) {
        struct value negated = new_register(f, TYPE_f32);
        keep(p, DERIVE(f, in, OP_fneg, TYPE_f32, negated, inner->argument));
        struct insn power = *in;
        power.op = OP_ex2;
        power.src = job_copy(f->job, &negated, 1, sizeof negated);
        keep(p, power);
        return true;
    }
    if (is_single(p, result) && (x->kind != VALUE_REGISTER || is_single(p, x))) {
        p->facts[result->index].function = in->op;
        p->facts[result->index].argument = *x;
    }
    return false;
}

static bool fold_constants(struct folder *p, const struct insn *in)
{
    if (!op_table[in->op].meaning || in->op == OP_mov)
        return false;
    struct lane x = {0};
    for (unsigned i = 0; i < in->src_count; i++) {
        if (in->src[i].kind != VALUE_CONSTANT && in->src[i].kind != VALUE_NONE)
            return false;
        x.sources[i] = in->src[i].bits;
    }
    /* Two guarded moves would go wrong if the first wrote the guard. */
    if (in->guard.kind && in->dst_count > 1)
        return false;
    uint64_t result = lane_evaluate(in, &x);
    if (in->op >= OP_rcp && in->op <= OP_cos && in->types[0] == TYPE_f32 && optimises(p))
        result = correctly_rounded(in, in->op, x.a);
    for (unsigned i = 0; i < in->dst_count; i++)
        if (in->dst[i].kind)
            keep_move(p, in, in->dst[i],
                      constant_value(TYPE_b64, (i ? x.second : result) &
                                                   (in->dst[i].words ? UINT64_MAX : 1)));
    return true;
}

/* Adds one step of an expansion, which shares the original's .ftz, and returns its result. */
static struct value keep_step(struct folder *p, const struct insn *in, struct insn step)
{
    if (has(in, MOD_ftz) || step.op == OP_rcp)
        set_modifier(&step, MOD_ftz);
    if (step.op == OP_div_scale && (has(in, MOD_full) || in->op == OP_rcp))
        set_modifier(&step, MOD_full);
    if (step.op == OP_fmul)
        step.guard = in->guard;
    if (!fold_constants(p, &step))
        keep(p, step);
    return step.dst[0];
}

/* The closing mul is an ordinary one, which may fuse with an add. */
static void expand_division(struct folder *p, const struct insn *in, struct value a, struct value b)
{
    struct function *f = p->f;
    if (b.kind == VALUE_CONSTANT && optimises(p)) {
        b.bits = correctly_rounded(in, OP_rcp, b.bits);
    } else {
        if (has(in, MOD_full) || !has(in, MOD_ftz)) {
            a = keep_step(p, in,
                          DERIVE(f, in, OP_div_scale, TYPE_f32, new_register(f, TYPE_f32), a, b));
            b = keep_step(p, in,
                          DERIVE(f, in, OP_div_scale, TYPE_f32, new_register(f, TYPE_f32), b, b));
        }
        b = keep_step(p, in, DERIVE(f, in, OP_rcp, TYPE_f32, new_register(f, TYPE_f32), b));
    }
    keep_step(p, in, DERIVE(f, in, OP_fmul, TYPE_f32, in->dst[0], a, b));
}

/* A register's unused upper bits are unspecified, so dropping bits takes no work. */
static bool only_truncates(const struct insn *in)
{
    enum type to = in->types[0], from = in->types[1];
    return in->op == OP_cvt && !type_is_float(to) && !type_is_float(from) && !has(in, MOD_sat) &&
           type_bits(to) <= type_bits(from) && type_bits(to) == in->dst[0].register_bits;
}

static const struct insn *last_write(const struct basic_block *block, uint32_t index)
{
    for (uint32_t n = block->insns.count; n--;)
        for (unsigned i = 0; i < block->insns.items[n].dst_count; i++)
            if (block->insns.items[n].dst[i].kind && block->insns.items[n].dst[i].index == index)
                return &block->insns.items[n];
    return NULL;
}

/* Whether every path to here leaves the same constant in a value. It searches backwards, which is
 * too slow for any but rare instructions, and gives up on long searches. */
static bool is_constant_here(const struct folder *p, const struct value *value)
{
    enum { MOST_BLOCKS = 64 };
    if (value->kind != VALUE_REGISTER || last_write(p->block, value->index))
        return value->kind == VALUE_CONSTANT;
    const struct basic_block *seen[MOST_BLOCKS] = {p->block};
    const struct value *found = NULL;
    for (unsigned n = 0, count = 1; n < count; n++) {
        const struct insn *in = last_write(seen[n], value->index);
        if (in) {
            if (in->op != OP_mov || in->guard.kind || in->src[0].kind != VALUE_CONSTANT ||
                (found && found->bits != in->src[0].bits))
                return false;
            found = in->src;
            continue;
        }
        EACH_ITEM(from, seen[n]->predecessors) {
            const struct basic_block *block = &p->f->blocks.items[*from];
            unsigned i = 1;
            while (i < count && seen[i] != block)
                i++;
            /* A way round to this block passes the part of it that is not folded yet. */
            if (i == MOST_BLOCKS || block == p->block)
                return false;
            seen[i] = block;
            count += i == count;
        }
    }
    return found;
}

/* Where a literal bit field leaves a 32-bit word, ptxas departs from the manual. */
static void mimic_oversized_field(const struct folder *p, struct insn *in)
{
    if ((in->op != OP_bfi && in->op != OP_bfe) || type_bits(in->types[0]) != 32 || !optimises(p))
        return;
    struct value *start = &in->src[in->src_count - 2], *length = start + 1;
    if (start->kind != VALUE_CONSTANT || length->kind != VALUE_CONSTANT)
        return;
    if (in->op == OP_bfi && start->bits % 8 && length->bits >= 32 &&
        !is_constant_here(p, &in->src[1]))
        length->bits %= 32;
    else if (in->types[0] == TYPE_s32 && start->bits >= 32)
        in->src[0] = constant_value(TYPE_s32, UINT32_MAX);
}

/* A shift or field that leaves nothing of its source makes the source a constant too. */
static void drop_lost_source(struct insn *in)
{
    if ((in->op == OP_shl || in->op == OP_shr || in->op == OP_bfe) &&
        !type_is_signed(in->types[0]) && in->src[1].kind == VALUE_CONSTANT &&
        (uint8_t)in->src[1].bits >= type_bits(in->types[0]))
        in->src[0] = constant_value(in->types[0], 0);
}

static void fold_insn(struct folder *p, struct insn *in)
{
    substitute(p, &in->guard);
    for (unsigned i = 0; i < in->src_count; i++)
        substitute(p, &in->src[i]);
    drop_lost_source(in);
    mimic_oversized_field(p, in);
    if (fold_constants(p, in) || simplify_reciprocal(p, in))

        return;
    if (in->op == OP_div_approx)
        expand_division(p, in, in->src[0], in->src[1]);
    else if (in->op == OP_rcp && in->types[0] == TYPE_f32 && !has(in, MOD_ftz))
        expand_division(p, in, constant_value(TYPE_f32, float_bits(1)), in->src[0]);
    else if (only_truncates(in))
        keep_move(p, in, in->dst[0], in->src[0]);
    else
        keep(p, *in);
}

void fold(struct function *f)
{
    find_liveness(f);
    struct folder p = {f, NULL, NEW(f->job, struct fact, f->registers.count), f->registers.count};
    EACH_ITEM(block, f->blocks) {
        __typeof__(block->insns) insns = block->insns;
        block->insns = (__typeof__(insns)){NEW(f->job, struct insn, insns.count), 0, insns.count};
        p.block = block;
        EACH_ITEM(in, insns)
            fold_insn(&p, in);
    }
}
