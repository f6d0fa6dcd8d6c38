/* The calling convention.
 *
 * A function's frame in local memory starts with its results and parameters, each at a multiple of
 * 16 bytes. That depends only on their sizes, so a caller can pass them without knowing whom it
 * calls. All functions use the same rows, and a call saves the caller's live registers. */
#include "ir/decoder.h"

enum { ARGUMENT_ALIGNMENT = 16 };

static const struct {
    const char *name;
    uint32_t results, arguments;
} builtins[] = {
    [BUILTIN_VPRINTF] = {"vprintf", 1, 2},
    [BUILTIN_MALLOC] = {"malloc", 1, 1},
    [BUILTIN_FREE] = {"free", 0, 1},
    [BUILTIN_ASSERT_FAIL] = {"__assertfail", 0, 5},
};

uint32_t reach_function(struct builder *builder, const struct ptx_symbol *function)
{
    const uint32_t *known = map_get(&builder->places, &function, sizeof(void *));
    if (known)
        return *known;
    set_symbol_offset(builder, function, builder->reached.count);
    APPEND(builder->job, builder->reached, function);
    return builder->reached.count - 1;
}

/* Moves a value to or from the frame. */
static void emit_frame_access(struct decoder *d, enum opcode op, const struct ptx_operand *operand,
                              uint32_t offset)
{
    enum type type = operand->kind == PTX_REGISTER ? operand->type
                     : operand->kind == PTX_F32    ? TYPE_b32
                                                   : TYPE_b64;
    if (type == TYPE_pred)
        decoder_fail(d, ERROR_UNSUPPORTED, "a predicate cannot be passed to or from a function");
    struct value address = frame_address(d, offset);
    struct insn in;
    if (op == OP_ld) {
        in = DERIVE(d->function, &d->origin, op, type, decode_result(d, operand, type, false),
                    address);
    } else {
        in = DERIVE(d->function, &d->origin, op, type, (struct value){0}, address,
                    decode_source(d, operand, type, false));
        in.dst_count = 0;
    }
    in.space = SPACE_LOCAL;
    decoder_emit(d, in);
}

static void move_register_parameter(struct decoder *d, enum opcode op,
                                    const struct ptx_symbol *symbol)
{
    struct ptx_operand operand = {
        .kind = PTX_REGISTER, .type = symbol->type, .bits = symbol->index};
    if (symbol->space == SPACE_REGISTER)
        emit_frame_access(d, op, &operand, symbol_offset(d, symbol));
}

static void lay_out_kernel_parameter(struct decoder *d, struct ptx_symbol *symbol)
{
    struct program *program = d->builder->program;
    uint64_t offset = round_up(program->parameter_bytes, symbol->alignment);
    if (!range_fits(offset, symbol->size, MAX_PARAMETER_BYTES))
        decoder_fail(d, ERROR_BAD_PTX, "its parameters take more than %d bytes",
                     MAX_PARAMETER_BYTES);
    APPEND(d->builder->lasting, program->parameters,
           (struct parameter){(uint32_t)offset, (uint32_t)symbol->size});
    program->parameter_bytes = (uint32_t)(offset + symbol->size);
    symbol->index = program->parameters.count;
    set_symbol_offset(d->builder, symbol, (uint32_t)offset);
}

void decode_signature(struct decoder *d)
{
    const struct ptx_function *function = d->function->symbol->function;
    for (uint32_t i = 0; i < d->body->signature.count; i++) {
        struct ptx_symbol *symbol = d->body->signature.items[i];
        if (function->is_kernel) {
            lay_out_kernel_parameter(d, symbol);
            continue;
        }
        set_symbol_offset(d->builder, symbol, frame_reserve(d, symbol->size, ARGUMENT_ALIGNMENT));
        if (i >= function->result_count)
            move_register_parameter(d, OP_ld, symbol);
    }
}

void decode_return(struct decoder *d, struct insn in)
{
    const struct ptx_function *function = d->function->symbol->function;
    for (uint32_t i = 0; i < function->result_count; i++)
        move_register_parameter(d, OP_st, d->body->signature.items[i]);
    in.op = function->is_kernel ? OP_exit : OP_ret;
    decoder_emit(d, in);
}

static void add_transfer(struct decoder *d, struct call *call, const struct ptx_operand *operand,
                         bool is_argument)
{
    struct transfer transfer = {.callee = call->bytes, .size = ARGUMENT_ALIGNMENT};
    if (operand->kind == PTX_SYMBOL && operand->symbol->space == SPACE_PARAM &&
        !is_kernel_parameter(d, operand->symbol)) {
        transfer.caller = symbol_offset(d, operand->symbol);
        transfer.size = (uint32_t)round_up(operand->symbol->size, 4);
    } else {
        transfer.caller = frame_reserve(d, transfer.size, ARGUMENT_ALIGNMENT);
        if (is_argument)
            emit_frame_access(d, OP_st, operand, transfer.caller);
    }
    call->bytes += (uint32_t)round_up(transfer.size, ARGUMENT_ALIGNMENT);
    APPEND(d->builder->lasting, call->transfers, transfer);
}

static void resolve_builtin(struct decoder *d, struct insn *in, const char *name)
{
    struct call *call = in->call;
    for (unsigned i = 0; i < COUNT_OF(builtins); i++) {
        if (strcmp(name, builtins[i].name) != 0)
            continue;
        if (call->result_count > builtins[i].results ||
            call->transfers.count - call->result_count != builtins[i].arguments)
            decoder_fail(d, ERROR_BAD_PTX, "%s takes %u arguments", name, builtins[i].arguments);
        in->op = OP_builtin;
        call->builtin = i;
        return;
    }
    if (!strncmp(name, "__cudaCDP", 9) || !strncmp(name, "cuda", 4))
        decoder_fail(d, ERROR_UNSUPPORTED,
                     "not supported: %s belongs to the device runtime, which launches kernels from "
                     "the device",
                     name);
    decoder_fail(d, ERROR_BAD_PTX, "nothing defines the function %s", name);
}

/* call (results), callee, (arguments), prototype; */
void decode_call(struct decoder *d, struct insn in)
{
    static const struct ptx_operand empty = {.kind = PTX_LIST};
    const struct ptx_operand *next = d->statement->operands,
                             *end = next + d->statement->operand_count;
    const struct ptx_operand *results = next < end && next->kind == PTX_LIST ? next++ : &empty;
    if (next == end)
        decoder_fail(d, ERROR_BAD_PTX, "it names no function");
    const struct ptx_operand *callee = next++;
    const struct ptx_operand *arguments = next < end && next->kind == PTX_LIST ? next : &empty;

    struct call *call = in.call = NEW(d->builder->lasting, struct call, 1);
    call->result_count = results->count;
    for (uint32_t i = 0; i < results->count; i++)
        add_transfer(d, call, &results->items[i], false);
    for (uint32_t i = 0; i < arguments->count; i++)
        add_transfer(d, call, &arguments->items[i], true);

    if (callee->kind != PTX_SYMBOL) {
        struct value address = decode_source(d, callee, TYPE_u64, false);
        in.src = job_copy(d->job, &address, in.src_count = 1, sizeof address);
        d->builder->calls_indirectly = true;
    } else if (!callee->symbol->function || callee->symbol->function->is_kernel) {
        decoder_fail(d, ERROR_BAD_PTX, "%s is not a function that can be called",
                     callee->symbol->name);
    } else if (callee->symbol->definition && !callee->symbol->definition->function->is_kernel) {
        call->routine = reach_function(d->builder, callee->symbol->definition);
    } else {
        resolve_builtin(d, &in, callee->symbol->name);
    }
    decoder_emit(d, in);
    if (in.op == OP_call) {
        in.op = OP_resume;
        in.src_count = 0;
        decoder_emit(d, in);
    }
    for (uint32_t i = 0; i < results->count; i++)
        if (results->items[i].kind != PTX_SYMBOL)
            emit_frame_access(d, OP_ld, &results->items[i], call->transfers.items[i].caller);
}
