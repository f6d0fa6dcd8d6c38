/* ptxas's fusion of mul and add, which changes the bits of ordinary float code.
 *
 * A mul is a candidate if it has no rounding modifier, .sat or guard, and every use of it (through
 * mov and neg) is an add or sub that has no rounding modifier, has the same .ftz, uses the product
 * once, and is within reach. That is the same basic block; or the whole function, if one factor is
 * a literal, a kernel parameter or a constant at a fixed address, and so needs no register.
 *   1. In order, each add fuses with a candidate that has no other use; the first operand if both.
 *   2. In order, each add that is left takes its candidate with fewer uses; the first on a tie. In
 *      f32 and f64 it leaves out those with a use that has fused with another product.
 * A neg.ftz is itself an add to ptxas: what lies behind it is one use, and spoils nothing. */
#include "ir/function.h"

struct product {
    const struct insn *mul;
    uint32_t uses;
    uint32_t stretch; /* which of ptxas's basic blocks it is in */
    bool reaches_far;
    bool spoiled;        /* by a use that is not such an add */
    bool outlives_block; /* in a register that other instructions write too */
    bool used_directly, escapes_negated;
    bool passed_over, fused;
    struct value factors[2];
};

struct term {
    struct product *product; /* or NULL */
    bool negated, behind_flushing_neg;
};

/* What is known about one instruction. */
struct note {
    struct product product; /* if it is a mul */
    struct term terms[2];   /* if it is an add */
    int fused_term;         /* 1 or 2, or 0 */
};

struct fuser {
    struct function *f;
    struct term *held; /* by register */
    bool *is_constant; /* by register: it holds a value that ptxas reads from a constant bank */
    uint32_t stretch;
};

static bool may_contract(const struct insn *in)
{
    return chosen(in, MOD_rn, MOD_rp) == MOD_COUNT;
}

static bool is_add(const struct insn *in)
{
    return (in->op == OP_fadd || in->op == OP_fsub) && may_contract(in);
}

static bool is_alike(const struct insn *in, const struct product *product)
{
    return in->types[0] == product->mul->types[0] && has(in, MOD_ftz) == has(product->mul, MOD_ftz);
}

static bool is_single(const struct fuser *p, const struct value *value)
{
    return p->f->registers.items[value->index].is_single;
}

static bool is_constant(const struct fuser *p, const struct value *value)
{
    return value->kind == VALUE_CONSTANT || value->kind == VALUE_PARAMETER ||
           (value->kind == VALUE_REGISTER && p->is_constant[value->index]);
}

/* ptxas expands these with a branch, which ends its basic block. */
static bool hides_branch(const struct insn *in)
{
    enum type type = in->types[0];
    return (in->op >= OP_fdiv && in->op <= OP_fsqrt) ||
           ((in->op == OP_div || in->op == OP_rem) && type != TYPE_u32) ||
           (in->op == OP_rsqrt && type == TYPE_f64 && !has(in, MOD_ftz));
}

/* Whether the instruction only copies or negates a source. ptxas drops a multiply by 1 or -1. */
static bool passes_on(const struct insn *in, unsigned source, bool *negates)
{
    const struct format *f = type_format(in->types[0]);
    *negates = in->op == OP_fneg;
    if (in->op != OP_fmul || source > 1)
        return in->op == OP_mov || in->op == OP_fneg;
    const struct value *factor = &in->src[1 - source];
    *negates = factor->bits & format_sign(f);
    return factor->kind == VALUE_CONSTANT && format_bits(f) >= 32 &&
           format_magnitude(f, factor->bits) == format_one(f) && !has(in, MOD_sat);
}

static bool can_fuse(const struct fuser *p, const struct insn *in, const struct note *note,
                     unsigned i, struct term term)
{
    return is_add(in) && i < 2 && is_alike(in, term.product) &&
           (!i || note->terms[0].product != term.product) &&
           (term.product->reaches_far || term.product->stretch == p->stretch) &&
           !(term.behind_flushing_neg && i && in->op == OP_fsub);
}

/* Returns what the instruction's result holds. */
static struct term note_insn(struct fuser *p, struct insn *in, struct note *note)
{
    struct term passed = {0};
    const struct value *read;
    bool negates;
    for (unsigned i = 0; (read = insn_read(in, i)); i++) {
        struct term term = read->kind == VALUE_REGISTER ? p->held[read->index] : (struct term){0};
        struct product *product = term.product;
        if (!product)
            continue;
        bool whole = type_words(read->type) == type_words(product->mul->types[0]);
        if (can_fuse(p, in, note, i, term)) {
            note->terms[i] = term;
            product->uses += !term.behind_flushing_neg;
            product->used_directly |= !term.behind_flushing_neg;
        } else if (!in->guard.kind && passes_on(in, i, &negates) &&
                   (in->op == OP_mov ? whole : is_alike(in, product))) {
            bool flushes = in->op == OP_fneg && has(in, MOD_ftz) && !term.behind_flushing_neg;
            passed = (struct term){product, term.negated != negates,
                                   term.behind_flushing_neg || flushes};
            product->uses += flushes;
        } else {
            *(term.behind_flushing_neg ? &product->escapes_negated : &product->spoiled) = true;
        }
    }
    if (in->op != OP_fmul || !may_contract(in) || has(in, MOD_sat) || in->guard.kind ||
        passes_on(in, 0, &negates) || passes_on(in, 1, &negates))
        return passed;
    note->product =
        (struct product){in, .stretch = p->stretch,
                         .reaches_far = is_constant(p, &in->src[0]) || is_constant(p, &in->src[1])};
    return (struct term){.product = &note->product};
}

static bool is_unrollable_loop(const struct function *f, struct basic_block *block)
{
    bool repeats = false;
    for (uint32_t i = 0; i < block_successors(block); i++)
        repeats |= &f->blocks.items[*block_successor(block, i)] == block;
    return repeats && !block->no_unroll;
}

/* Forgets what other blocks may overwrite. On the way: if ptxas unrolls a loop, a product may fuse
 * with an add in the next iteration, and we cannot tell whether it does. */
static void leave_block(struct fuser *p, struct basic_block *block)
{
    bool may_unroll = is_unrollable_loop(p->f, block);
    EACH_ITEM(in, block->insns) {
        for (unsigned i = 0; i < 2 && may_unroll && is_add(in); i++) {
            const struct value *source = &in->src[i];
            const struct product *product = source->kind == VALUE_REGISTER && !is_single(p, source)
                                                ? p->held[source->index].product
                                                : NULL;
            if (product && !product->spoiled && is_alike(in, product) && !p->f->uncertain.mnemonic)
                p->f->uncertain = *product->mul;
        }
        for (unsigned d = 0; d < in->dst_count; d++)
            if (in->dst[d].kind && !is_single(p, &in->dst[d]))
                p->held[in->dst[d].index] = (struct term){0};
    }
    p->stretch++;
}

static void note_block(struct fuser *p, struct basic_block *block, struct note *notes)
{
    for (uint32_t i = 0; i < block->insns.count; i++) {
        struct insn *in = &block->insns.items[i];
        struct term result = note_insn(p, in, &notes[i]);
        bool reads_constant =
            (in->op == OP_fneg || (in->op == OP_ld && in->space == SPACE_CONST)) &&
            is_constant(p, &in->src[0]);
        p->stretch += hides_branch(in);
        for (const struct value *dst = in->dst; dst && dst < in->dst + in->dst_count; dst++) {
            if (!dst->kind)
                continue;
            p->held[dst->index] = result;
            p->is_constant[dst->index] = reads_constant && is_single(p, dst) &&
                                         (in->op == OP_fneg || in->src[0].kind == VALUE_CONSTANT);
            if (result.product && dst->live_out && !is_single(p, dst))
                result.product->outlives_block = true;
        }
    }
    leave_block(p, block);
}

static bool is_candidate(const struct product *product, bool only_single_uses)
{
    if (!product || product->spoiled || product->outlives_block ||
        (product->escapes_negated && product->used_directly))
        return false;
    return only_single_uses
               ? product->uses == 1
               : !product->passed_over || type_element_bits(product->mul->types[0]) == 16;
}

static void choose(struct note *note, bool only_single_uses)
{
    struct product *best = NULL;
    for (int i = 0; i < 2; i++) {
        struct product *product = note->terms[i].product;
        if (is_candidate(product, only_single_uses) && (!best || product->uses < best->uses)) {
            best = product;
            note->fused_term = i + 1;
        }
    }
    if (!best)
        return;
    best->fused = true;
    struct product *other = note->terms[2 - note->fused_term].product;
    if (other)
        other->passed_over = true;
}

static struct insn fused_insn(struct function *f, const struct insn *add, const struct note *note)
{
    int which = note->fused_term - 1;
    struct term term = note->terms[which];
    struct value sources[] = {term.product->factors[0], term.product->factors[1],
                              add->src[1 - which]};
    bool subtracts = add->op == OP_fsub;
    sources[0].negated = term.negated != (subtracts && which == 1);
    sources[2].negated = subtracts && which == 0;
    struct insn fma = *add;
    fma.op = OP_fma;
    fma.src = job_copy(f->job, sources, fma.src_count = 3, sizeof sources[0]);
    return fma;
}

/* The factors are copied, since they may change before the add. fold() drops needless copies. */
static void rewrite(struct function *f, struct basic_block *block, struct note *notes)
{
    __typeof__(block->insns) insns = block->insns;
    block->insns = (__typeof__(insns)){NEW(f->job, struct insn, insns.count), 0, insns.count};
    for (uint32_t i = 0; i < insns.count; i++) {
        const struct insn *in = &insns.items[i];
        for (unsigned factor = 0; notes[i].product.fused && factor < 2; factor++) {
            struct value copy = notes[i].product.factors[factor] = new_register(f, in->types[0]);
            APPEND(f->job, block->insns,
                   DERIVE(f, in, OP_mov, in->types[0], copy, in->src[factor]));
        }
        APPEND(f->job, block->insns, notes[i].fused_term ? fused_insn(f, in, &notes[i]) : *in);
    }
}

void fuse(struct function *f)
{
    find_liveness(f);
    struct fuser p = {f, NEW(f->job, struct term, f->registers.count),
                      NEW(f->job, bool, f->registers.count), 0};
    uint32_t end = f->blocks.items[f->blocks.count - 1].last;
    struct note *notes = NEW(f->job, struct note, end); /* by position */
    EACH_ITEM(block, f->blocks)
        note_block(&p, block, notes + block->first);
    for (int step = 1; step <= 2; step++)
        for (uint32_t i = 0; i < end; i++)
            if (!notes[i].fused_term)
                choose(&notes[i], step == 1);
    EACH_ITEM(block, f->blocks)
        rewrite(f, block, notes + block->first);
}
