/* Lays the functions' blocks out as one array of instructions, and gives each value its slot.
 *
 * A warp's registers are the fixed rows, the special registers that the program reads, the
 * predicates, and the rows that all functions share. */
#include "ir/function.h"

struct emitter {
    struct builder *builder;
    struct program *program;
    struct function *f;
    struct map slots; /* of constants and special registers */
    uint32_t special_rows, first_predicate, first_row;
};

static bool is_in_warp(const struct value *value)
{
    return value->kind == VALUE_SPECIAL && special_table[value->index].lifetime != PER_LAUNCH;
}

static int32_t shared_slot(struct emitter *e, struct value value)
{
    struct job *job = e->builder->job;
    if (value.kind == VALUE_SPECIAL && value.index == SPECIAL_frame)
        return SLOT_FRAME;
    value.words = (uint8_t)MAX(type_words(value.type), 1);
    if (value.kind == VALUE_NONE || value.kind == VALUE_CONSTANT) {
        uint64_t bits = value.type == TYPE_pred ? -(value.bits & 1) : value.bits;
        value = (struct value){.kind = VALUE_CONSTANT,
                               .words = value.words,
                               .bits = bits & low_bits(32 * value.words)};
    }
    const uint64_t key[] = {value.kind, value.words, value.index, value.bits};
    void **known = map_slot(job, &e->slots, key, sizeof key);
    if (*known)
        return *(int32_t *)*known;
    if (is_in_warp(&value)) {
        value.slot = (int32_t)(SLOT_FIRST_FREE + e->special_rows * ROW_BYTES);
        e->special_rows += value.words;
        APPEND(e->builder->lasting, e->program->specials, value);
    } else {
        e->program->constant_bytes += value.words * ROW_BYTES;
        value.slot = -(int32_t)e->program->constant_bytes;
        APPEND(e->builder->lasting, e->program->constants, value);
    }
    *known = job_copy(job, &value.slot, 1, sizeof value.slot);
    return value.slot;
}

static int32_t register_slot(const struct emitter *e, uint32_t index)
{
    const struct register_info *info = &e->f->registers.items[index];
    return (int32_t)(info->words ? e->first_row + info->place * ROW_BYTES
                                 : e->first_predicate + info->place * 4);
}

static struct value *placed(struct emitter *e, const struct value *values, unsigned count,
                            bool are_results)
{
    struct value *copy = job_copy(e->builder->lasting, values, count, sizeof *values);
    for (struct value *value = copy; value < copy + count; value++) {
        if (value->kind == VALUE_REGISTER)
            value->slot = register_slot(e, value->index);
        else
            value->slot = are_results ? SLOT_SINK : shared_slot(e, *value);
    }
    return copy;
}

static void emit_insn(struct emitter *e, struct insn in)
{
    struct job *lasting = e->builder->lasting;
    if (in.guard.kind)
        in.guard = *placed(e, &in.guard, 1, false);
    in.dst = placed(e, in.dst, in.dst_count, true);
    in.src = placed(e, in.src, in.src_count, false);
    in.targets.items = job_copy(lasting, in.targets.items, in.targets.count, sizeof(uint32_t));
    if (in.op == OP_call)
        in.call->saved.items = placed(e, in.call->saved.items, in.call->saved.count, false);
    APPEND(lasting, e->program->code, in);
}

static bool only_exits(const struct basic_block *block)
{
    return block->insns.count == 1 && block->insns.items[0].op == OP_exit;
}

/* Lanes can meet only at a branch, so even falling into a block that others reach takes one. A
 * conditional branch gets two targets: where it goes when taken, and when not. */
static void emit_block(struct emitter *e, uint32_t at)
{
    struct job *job = e->builder->job;
    const struct basic_block *blocks = e->f->blocks.items, *block = &blocks[at];
    for (uint32_t i = 0; i < block->insns.count; i++) {
        struct insn in = block->insns.items[i];
        if (in.op == OP_bra) {
            APPEND(job, in.targets, block->next);
            emit_insn(e, in);
            return;
        }
        emit_insn(e, in);
    }
    if (block->next == NO_BLOCK)
        return;
    const struct ptx_symbol *symbol = e->f->symbol;
    struct insn join = {
        .op = OP_join, .mnemonic = "bra", .module = symbol->module, .line = symbol->line};
    APPEND(job, join.targets, block->next);
    emit_insn(e, only_exits(&blocks[block->next]) ? blocks[block->next].insns.items[0] : join);
}

static void emit_function(struct emitter *e)
{
    struct program *program = e->program;
    struct function *f = e->f;
    uint32_t entry = program->code.count, *starts = NEW(f->job, uint32_t, f->blocks.count);
    APPEND(e->builder->lasting, program->routines,
           (struct routine){f->symbol, entry, f->frame_bytes, f->frame_alignment});
    for (uint32_t at = 0; at < f->blocks.count; at++) {
        starts[at] = program->code.count;
        emit_block(e, at);
    }
    for (uint32_t i = entry; i < program->code.count; i++)
        EACH_ITEM(target, program->code.items[i].targets)
            *target = starts[*target];
}

static void place_specials(struct emitter *e, const struct function *f)
{
    EACH_ITEM(block, f->blocks)
        EACH_ITEM(in, block->insns)
            for (unsigned i = 0; i < in->src_count; i++)
                if (is_in_warp(&in->src[i]))
                    shared_slot(e, in->src[i]);
}

void emit_program(struct builder *builder, struct function **functions)
{
    struct program *program = builder->program;
    struct emitter e = {.builder = builder, .program = program};
    uint32_t count = builder->reached.count, predicates = 0;
    size_t length = 0;
    for (uint32_t i = 0; i < count; i++) {
        place_specials(&e, functions[i]);
        predicates = MAX(predicates, functions[i]->predicates);
        program->live_words = MAX(program->live_words, functions[i]->rows);
        length += functions[i]->blocks.items[functions[i]->blocks.count - 1].last;
    }
    if (length > MAX_INSTRUCTIONS)
        job_fail(builder->job, ERROR_UNSUPPORTED, program->kernel->module->name,
                 program->kernel->line, "%s has more instructions than the limit of %d",
                 program->kernel->name, MAX_INSTRUCTIONS);
    e.first_predicate = SLOT_FIRST_FREE + e.special_rows * ROW_BYTES;
    e.first_row = e.first_predicate + (uint32_t)round_up(4 * (uint64_t)predicates, ROW_BYTES);
    program->register_bytes = e.first_row + program->live_words * ROW_BYTES;
    program->code.items =
        NEW(builder->lasting, struct insn, program->code.capacity = (uint32_t)length);
    for (uint32_t i = 0; i < count; i++) {
        e.f = functions[i];
        emit_function(&e);
    }
    EACH_ITEM(routine, program->routines)
        if (routine != program->routines.items)
            *map_slot(builder->lasting, &program->routine_at, &routine->symbol->address,
                      sizeof(uint64_t)) = routine;
}
