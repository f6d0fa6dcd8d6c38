/* Declarations of variables, registers and parameters, and their initialisers. */
#include "ptx/syntax.h"

enum { MAX_DIMENSIONS = 16, MAX_ALIGNMENT = 1 << 21 };
#define MAX_VARIABLE_SIZE (UINT64_C(1) << 40)

static enum space space_at(const struct lexer *lx)
{
    if (lx->token.kind == TOKEN_DIRECTIVE) {
        struct token name = {.text = lx->token.text + 1, .length = lx->token.length - 1};
        for (unsigned space = SPACE_GLOBAL; space <= SPACE_REGISTER; space++)
            if (token_is(&name, space_name(space)))
                return space;
    }
    return SPACE_GENERIC;
}

bool at_declaration(const struct lexer *lx)
{
    return space_at(lx) != SPACE_GENERIC;
}

static uint32_t parse_alignment(struct lexer *lx)
{
    uint32_t alignment = parse_count(lx);
    if (!is_power_of_two(alignment) || alignment > MAX_ALIGNMENT)
        lexer_fail(lx, "an alignment must be a power of two up to %d", MAX_ALIGNMENT);
    return alignment;
}

/* ".ptr .global .align 16" describes what a parameter points to, which changes no result. */
static void skip_pointee(struct lexer *lx)
{
    if (at_declaration(lx))
        lexer_take(lx);
    if (lexer_accept(lx, ".align"))
        parse_alignment(lx);
}

struct ptx_symbol parse_declaration_head(struct lexer *lx)
{
    struct ptx_symbol head = {.space = space_at(lx), .vector = 1};
    if (!at_declaration(lx))
        lexer_unexpected(lx, "a declaration");
    lexer_take(lx);
    while (lx->token.kind == TOKEN_DIRECTIVE) {
        if (lexer_accept(lx, ".align")) {
            head.alignment = parse_alignment(lx);
        } else if (lexer_accept(lx, ".ptr")) {
            skip_pointee(lx);
        } else if (lexer_accept(lx, ".attribute")) {
            lexer_expect(lx, "(");
            lexer_expect(lx, ".managed");
            lexer_expect(lx, ")");
            head.managed = true;
        } else if (token_is(&lx->token, ".v2") || token_is(&lx->token, ".v4")) {
            head.vector = (uint8_t)(lexer_take(lx).text[2] - '0');
        } else {
            enum type type = type_named(lx->token.text + 1, lx->token.length - 1);
            if (head.type || !type || (!type_size(type) && type != TYPE_pred))
                lexer_unexpected(lx, "a supported type");
            head.type = type;
            lexer_take(lx);
        }
    }
    if (!head.type || (head.type == TYPE_pred && head.space != SPACE_REGISTER))
        lexer_unexpected(lx, "a type for this state space");
    head.size = (uint64_t)type_size(head.type) * head.vector;
    head.alignment = MAX(head.alignment, MAX((uint32_t)head.size, 1));
    return head;
}

struct ptx_symbol *module_symbol(struct job *job, struct ptx_module *module,
                                 const struct token *name)
{
    void **slot = map_slot(job, &module->names, name->text, name->length);
    if (!*slot) {
        struct ptx_symbol *symbol = NEW(job, struct ptx_symbol, 1);
        *symbol = (struct ptx_symbol){.name = job_string(job, name->text, name->length),
                                      .module = module,
                                      .line = name->line,
                                      .linkage = LINK_EXTERN};
        APPEND(job, module->symbols, symbol);
        *slot = symbol;
    }
    return *slot;
}

struct initialiser {
    struct lexer *lexer;
    struct ptx_symbol *symbol;
    struct ptx_module *module;
    uint64_t
        sizes[MAX_DIMENSIONS + 2]; /* of the whole, of one element, of one of its elements... */
    unsigned dimensions;
};

/* name + offset, or generic(name) + offset. Generic and global addresses are the same here. */
static void parse_reference(struct initialiser *in, uint64_t offset, unsigned first_byte)
{
    struct lexer *lx = in->lexer;
    struct token name = lexer_expect_kind(lx, TOKEN_WORD, "a name");
    if (token_is(&name, "generic") && lexer_accept(lx, "(")) {
        name = lexer_expect_kind(lx, TOKEN_WORD, "a name");
        lexer_expect(lx, ")");
    }
    bool has_addend = token_is(&lx->token, "+") || token_is(&lx->token, "-");
    struct ptx_reference reference = {
        offset, has_addend ? parse_integer(lx) : 0, module_symbol(lx->job, in->module, &name),
        (uint8_t)MIN(type_size(in->symbol->type), 8), (uint8_t)first_byte};
    APPEND(lx->job, in->symbol->references, reference);
}

static void add_data(struct initialiser *in, uint64_t offset, uint64_t bits)
{
    struct job *job = in->lexer->job;
    struct ptx_symbol *symbol = in->symbol;
    struct ptx_data *run = symbol->data.count ? &symbol->data.items[symbol->data.count - 1] : NULL;
    if (!run || run->offset + run->bytes.count != offset) {
        APPEND(job, symbol->data, (struct ptx_data){.offset = offset});
        run = &symbol->data.items[symbol->data.count - 1];
    }
    for (unsigned i = 0; i < type_size(symbol->type); i++, bits >>= 8)
        APPEND(job, run->bytes, (uint8_t)bits);
}

static bool at_name(const struct lexer *lx)
{
    return lx->token.kind == TOKEN_WORD && !token_is(&lx->token, "WARP_SZ");
}

static void parse_element(struct initialiser *in, uint64_t offset)
{
    struct lexer *lx = in->lexer;
    if (at_name(lx)) {
        parse_reference(in, offset, 0);
        return;
    }
    struct ptx_operand value = parse_constant(lx);
    if (!lexer_accept(lx, "(")) {
        add_data(in, offset, constant_bits(&value, in->symbol->type));
        return;
    }
    /* 0xFF00(x) is one byte of x. */
    unsigned byte = value.bits ? lowest_bit(value.bits) / 8 : 0;
    if (value.bits != UINT64_C(0xff) << 8 * byte || type_size(in->symbol->type) != 1)
        lexer_fail(lx, "a mask must pick one byte, for an array of bytes");
    if (at_name(lx))
        parse_reference(in, offset, byte);
    else
        add_data(in, offset, parse_integer(lx) >> 8 * byte);
    lexer_expect(lx, ")");
}

/* Returns the bytes covered. */
static uint64_t parse_initialiser(struct initialiser *in, unsigned level, uint64_t offset)
{
    struct lexer *lx = in->lexer;
    if (level == in->dimensions) {
        parse_element(in, offset);
        return in->sizes[level];
    }
    uint64_t covered = 0;
    lexer_expect(lx, "{");
    while (!lexer_accept(lx, "}")) {
        if (covered)
            lexer_expect(lx, ",");
        if (!range_fits(covered, in->sizes[level + 1], in->sizes[level]))
            lexer_fail(lx, "%s has more initial values than elements", in->symbol->name);
        parse_initialiser(in, level + 1, offset + covered);
        covered += in->sizes[level + 1];
    }
    return covered;
}

struct ptx_symbol *parse_declarator(struct lexer *lx, const struct ptx_symbol *head,
                                    struct ptx_module *module)
{
    struct token name = lexer_expect_kind(lx, TOKEN_WORD, "a name");
    struct ptx_symbol *symbol = job_copy(lx->job, head, 1, sizeof *head);
    symbol->name = job_string(lx->job, name.text, name.length);
    symbol->module = module;
    symbol->line = name.line;

    struct initialiser in = {.lexer = lx, .symbol = symbol, .module = module};
    while (lexer_accept(lx, "[")) {
        if (in.dimensions == MAX_DIMENSIONS || head->space == SPACE_REGISTER)
            lexer_fail(lx, "%s has too many dimensions", symbol->name);
        in.sizes[in.dimensions++] = token_is(&lx->token, "]") ? 0 : parse_integer(lx);
        lexer_expect(lx, "]");
    }
    if (head->vector > 1)
        in.sizes[in.dimensions++] = head->vector;
    in.sizes[in.dimensions] = type_size(head->type);
    for (unsigned i = in.dimensions; i--;)
        if (__builtin_mul_overflow(in.sizes[i], in.sizes[i + 1], &in.sizes[i]) ||
            in.sizes[i] > MAX_VARIABLE_SIZE)
            lexer_fail(lx, "%s is too large", symbol->name);
    symbol->size = in.sizes[0];

    if (lexer_accept(lx, "=")) {
        if (head->space != SPACE_GLOBAL && head->space != SPACE_CONST)
            lexer_fail(lx, "a .%s variable cannot have an initial value", space_name(head->space));
        if (in.dimensions && !in.sizes[1])
            lexer_fail(lx, "the elements of %s have no size", symbol->name);
        in.sizes[0] = symbol->size ? symbol->size : MAX_VARIABLE_SIZE;
        uint64_t covered = parse_initialiser(&in, 0, 0);
        symbol->size = MAX(symbol->size, covered);
    }
    return symbol;
}

void skip_pragma(struct lexer *lx)
{
    do
        lexer_expect_kind(lx, TOKEN_STRING, "a string");
    while (lexer_accept(lx, ","));
    lexer_expect(lx, ";");
}
