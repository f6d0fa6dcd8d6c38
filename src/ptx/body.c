/* A function's body: nested scopes of declarations, labels and statements. Names are resolved
 * here; what a mnemonic means is the IR's business. */
#include "ptx/syntax.h"

#include <stdlib.h>

struct scope {
    struct scope *outer;
    struct map names;
    struct map ranges; /* %r<100>, by prefix; a register is made when it is first used */
};

/* A name that may turn out to be a label further down. */
struct forward {
    struct ptx_operand *operand;
    struct scope *scope;
    uint32_t line;
    const char *statement;
};

struct parser {
    struct lexer lexer;
    struct job *job, *lasting;
    struct ptx_module *module;
    struct ptx_body *body;
    struct scope *scope;
    LIST(struct forward) forwards;
    struct map source_lines; /* the latest .loc for each file, line and column */
    const struct source_line *source;
    bool no_unroll;
};

static void declare(struct parser *p, struct scope *scope, struct ptx_symbol *symbol)
{
    void **slot = map_slot(p->job, &scope->names, symbol->name, strlen(symbol->name));
    if (*slot) {
        p->lexer.token.line = symbol->line;
        lexer_fail(&p->lexer, "%s is declared twice", symbol->name);
    }
    *slot = symbol;
    symbol->definition = symbol->linkage == LINK_EXTERN ? NULL : symbol;
    if (symbol->space == SPACE_REGISTER) {
        symbol->index = p->body->register_count;
        p->body->register_count += symbol->vector;
    }
}

static struct ptx_symbol *find_in_ranges(struct parser *p, struct scope *scope, const char *name,
                                         size_t length)
{
    uint64_t number = 0, weight = 1;
    for (size_t i = length - 1; i > 0 && length - i < 10 && name[i] >= '0' && name[i] <= '9'; i--) {
        number += weight * (uint64_t)(name[i] - '0');
        weight *= 10;
        const struct ptx_symbol *range = map_get(&scope->ranges, name, i);
        if (range && number < range->index && (name[i] != '0' || i == length - 1)) {
            struct ptx_symbol *symbol = job_copy(p->job, range, 1, sizeof *range);
            symbol->name = job_string(p->job, name, length);
            declare(p, scope, symbol);
            return symbol;
        }
    }
    return NULL;
}

static struct ptx_symbol *find(struct parser *p, struct scope *scope, const char *name,
                               size_t length)
{
    for (; scope; scope = scope->outer) {
        struct ptx_symbol *symbol = map_get(&scope->names, name, length);
        if (symbol || (scope->ranges.count && (symbol = find_in_ranges(p, scope, name, length))))
            return symbol;
    }
    return map_get(&p->module->names, name, length);
}

static struct ptx_operand register_operand(struct parser *p, const struct ptx_symbol *symbol,
                                           const char *suffix)
{
    struct ptx_operand operand = {
        .kind = PTX_REGISTER, .type = symbol->type, .bits = symbol->index};
    if (symbol->vector == 1) {
        operand.text = suffix;
        return operand;
    }
    if (suffix) {
        static const char letters[] = "xyzwrgba";
        const char *letter = suffix[1] ? NULL : strchr(letters, *suffix);
        if (!letter || (letter - letters) % 4 >= symbol->vector)
            lexer_fail(&p->lexer, "%s has no element .%s", symbol->name, suffix);
        operand.bits += (uint64_t)(letter - letters) % 4;
        return operand;
    }
    struct ptx_operand *items = NEW(p->job, struct ptx_operand, symbol->vector);
    for (unsigned i = 0; i < symbol->vector; i++, operand.bits++)
        items[i] = operand;
    return (struct ptx_operand){.kind = PTX_VECTOR, .items = items, .count = symbol->vector};
}

static uint64_t parse_offset(struct lexer *lx)
{
    return token_is(&lx->token, "+") || token_is(&lx->token, "-") ? parse_integer(lx) : 0;
}

static struct ptx_operand parse_name(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    struct token word = lexer_take(lx);
    if (token_is(&word, "_"))
        return (struct ptx_operand){.kind = PTX_SINK};
    const char *dot = memchr(word.text, '.', word.length);
    size_t length = dot ? (size_t)(dot - word.text) : word.length;
    struct ptx_symbol *symbol = find(p, p->scope, word.text, length);
    if (symbol && symbol->space == SPACE_REGISTER)
        return register_operand(p, symbol,
                                dot ? job_string(p->job, dot + 1, word.length - length - 1) : NULL);
    if (!symbol || dot || symbol->space == SPACE_LABEL)
        return (struct ptx_operand){.kind = PTX_SPECIAL,
                                    .text = job_string(p->job, word.text, word.length)};
    struct ptx_operand operand = {.kind = PTX_SYMBOL, .symbol = symbol};
    if (lexer_accept(lx, "[")) {
        operand.bits = parse_integer(lx) * type_size(symbol->type) * symbol->vector;
        lexer_expect(lx, "]");
    }
    operand.bits += parse_offset(lx);
    return operand;
}

static bool name_follows(const struct lexer *lx, unsigned ahead)
{
    struct lexer later = *lx;
    while (ahead--)
        lexer_take(&later);
    return later.token.kind == TOKEN_WORD && !token_is(&later.token, "WARP_SZ");
}

/* A name, perhaps with ! or - before it, or a constant. */
static struct ptx_operand parse_scalar(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    bool negated = token_is(&lx->token, "!") || token_is(&lx->token, "-");
    if (!name_follows(lx, negated))
        return parse_constant(lx);
    if (negated)
        lexer_take(lx);
    struct ptx_operand operand = parse_name(p);
    operand.negated = negated;
    return operand;
}

static struct ptx_operand parse_operand(struct parser *p, unsigned depth);

/* Operands separated by commas, up to and including `closer`. */
static struct ptx_operand parse_items(struct parser *p, enum ptx_operand_kind kind,
                                      const char *closer, unsigned depth)
{
    struct lexer *lx = &p->lexer;
    struct ptx_operand items[PTX_MAX_OPERANDS], group = {.kind = kind};
    uint32_t line = lx->token.line;
    while (!token_is(&lx->token, closer)) {
        if (group.count && !lexer_accept(lx, ","))
            lexer_expect(lx, closer);
        if (group.count == PTX_MAX_OPERANDS)
            lexer_fail(lx, "there are more operands than the limit of %d", PTX_MAX_OPERANDS);
        items[group.count++] = parse_operand(p, depth);
        if (kind == PTX_ADDRESS && group.count == 1)
            group.bits = parse_offset(lx);
    }
    group.items = job_copy(p->job, items, group.count, sizeof *items);
    for (uint32_t i = 0; i < group.count; i++)
        if (group.items[i].kind == PTX_SPECIAL)
            APPEND(p->job, p->forwards,
                   (struct forward){&group.items[i], p->scope, line, lx->statement});
    if (!depth)
        lx->statement = NULL;
    lexer_take(lx);
    return group;
}

static struct ptx_operand parse_operand(struct parser *p, unsigned depth)
{
    struct lexer *lx = &p->lexer;
    bool in_call = lx->statement && !strncmp(lx->statement, "call", 4);
    if (depth < 1 && lexer_accept(lx, "["))
        return parse_items(p, PTX_ADDRESS, "]", depth + 1);
    if (depth < 1 && in_call && lexer_accept(lx, "("))
        return parse_items(p, PTX_LIST, ")", depth + 1);
    struct ptx_operand first =
        depth < 2 && lexer_accept(lx, "{") ? parse_items(p, PTX_VECTOR, "}", 2) : parse_scalar(p);
    if (depth || !lexer_accept(lx, "|"))
        return first;
    struct ptx_operand both[] = {first, parse_scalar(p)};
    return (struct ptx_operand){
        .kind = PTX_PAIR, .count = 2, .items = job_copy(p->job, both, 2, sizeof first)};
}

static void parse_label(struct parser *p, const struct token *name)
{
    struct lexer *lx = &p->lexer;
    struct ptx_symbol *label = NEW(p->job, struct ptx_symbol, 1);
    *label = (struct ptx_symbol){.name = job_string(p->job, name->text, name->length),
                                 .line = name->line,
                                 .space = SPACE_LABEL,
                                 .index = p->body->statements.count};
    declare(p, p->scope, label);
    if (lexer_accept(lx, ".branchtargets")) {
        LIST(struct ptx_operand) targets = {0};
        do {
            struct ptx_operand target = parse_scalar(p);
            APPEND(p->job, targets, target);
        } while (lexer_accept(lx, ","));
        EACH_ITEM(target, targets)
            if (target->kind == PTX_SPECIAL)
                APPEND(p->job, p->forwards, (struct forward){target, p->scope, name->line, NULL});
        label->targets = NEW(p->job, struct ptx_operand, 1);
        *label->targets =
            (struct ptx_operand){.kind = PTX_LIST, .items = targets.items, .count = targets.count};
        lexer_expect(lx, ";");
    } else if (lexer_accept(lx, ".callprototype") || lexer_accept(lx, ".calltargets")) {
        /* The call's own arguments say all that we need. */
        while (!token_is(&lx->token, ";") && lx->token.kind != TOKEN_END)
            lexer_take(lx);
        lexer_expect(lx, ";");
    }
}

/* Modifiers may stand apart from the opcode: "ld .global .f32". */
static const char *parse_mnemonic(struct parser *p, const struct token *word)
{
    if (p->lexer.token.kind != TOKEN_DIRECTIVE)
        return job_string(p->job, word->text, word->length);
    struct error joined = {0};
    error_append(&joined, "%.*s", (int)word->length, word->text);
    while (p->lexer.token.kind == TOKEN_DIRECTIVE) {
        struct token part = lexer_take(&p->lexer);
        error_append(&joined, "%.*s", (int)part.length, part.text);
    }
    return job_string(p->job, joined.text, strlen(joined.text));
}

/* @!p mnemonic operands;  or  label: */
static void parse_statement(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    struct ptx_statement statement = {
        .line = lx->token.line, .source = p->source, .no_unroll = p->no_unroll};
    p->no_unroll = false;
    if (lexer_accept(lx, "@")) {
        statement.guard = NEW(p->job, struct ptx_operand, 1);
        *statement.guard = parse_scalar(p);
    }
    struct token word = lexer_expect_kind(lx, TOKEN_WORD, "an instruction");
    if (!statement.guard && lexer_accept(lx, ":")) {
        parse_label(p, &word);
        return;
    }
    lx->statement = statement.mnemonic = parse_mnemonic(p, &word);
    struct ptx_operand operands = parse_items(p, PTX_LIST, ";", 0);
    statement.operands = operands.items;
    statement.operand_count = operands.count;
    APPEND(p->job, p->body->statements, statement);
}

/* .loc file line column, function_name label, inlined_at file line column */
static void parse_location(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    uint32_t here[3], caller[3];
    for (unsigned i = 0; i < 3; i++)
        here[i] = parse_count(lx);
    struct source_line source = {map_get(&p->module->files, here, sizeof here[0]), here[1], NULL};
    while (lexer_accept(lx, ",")) {
        if (lexer_accept(lx, "function_name")) {
            lexer_take(lx);
            parse_offset(lx);
            continue;
        }
        lexer_expect(lx, "inlined_at");
        for (unsigned i = 0; i < 3; i++)
            caller[i] = parse_count(lx);
        source.inlined_at = map_get(&p->source_lines, caller, sizeof caller);
    }
    struct source_line *kept = source.file ? job_copy(p->lasting, &source, 1, sizeof source) : NULL;
    *map_slot(p->job, &p->source_lines, here, sizeof here) = kept;
    if (source.line || !p->source) /* line 0 stands for code that the compiler moved */
        p->source = kept;
}

static void parse_declaration(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    bool external = lexer_accept(lx, ".extern");
    struct ptx_symbol head = parse_declaration_head(lx);
    if (head.space == SPACE_GLOBAL || head.space == SPACE_CONST ||
        (external && head.space != SPACE_SHARED))
        lexer_fail(lx, "this .%s variable is supported only outside functions",
                   space_name(head.space));
    head.linkage = external ? LINK_EXTERN : LINK_INTERNAL;
    do {
        struct ptx_symbol *symbol = parse_declarator(lx, &head, p->module);
        if (lexer_accept(lx, "<")) {
            symbol->index = parse_count(lx);
            lexer_expect(lx, ">");
            *map_slot(p->job, &p->scope->ranges, symbol->name, strlen(symbol->name)) = symbol;
        } else {
            declare(p, p->scope, symbol);
        }
    } while (lexer_accept(lx, ","));
    lexer_expect(lx, ";");
}

static void open_scope(struct parser *p)
{
    struct scope *scope = NEW(p->job, struct scope, 1);
    scope->outer = p->scope;
    p->scope = scope;
}

static void parse_scopes(struct parser *p)
{
    struct lexer *lx = &p->lexer;
    for (unsigned depth = 0;;) {
        if (lexer_accept(lx, "{")) {
            if (++depth > PTX_MAX_NESTING)
                lexer_fail(lx, "scopes are nested deeper than the limit of %d", PTX_MAX_NESTING);
            open_scope(p);
        } else if (token_is(&lx->token, "}")) {
            if (!--depth)
                return;
            p->scope = p->scope->outer;
            lexer_take(lx);
        } else if (lexer_accept(lx, ".loc")) {
            parse_location(p);
        } else if (lexer_accept(lx, ".pragma")) {
            p->no_unroll |= token_is(&lx->token, "\"nounroll\"");
            skip_pragma(lx);
        } else if (lx->token.kind == TOKEN_DIRECTIVE) {
            parse_declaration(p);
        } else if (!lexer_accept(lx, ";")) {
            parse_statement(p);
        }
    }
}

static void resolve_labels(struct parser *p)
{
    EACH_ITEM(forward, p->forwards) {
        const char *name = forward->operand->text;
        struct ptx_symbol *symbol = find(p, forward->scope, name, strlen(name));
        if (symbol && symbol->space == SPACE_LABEL) {
            *forward->operand = (struct ptx_operand){.kind = PTX_SYMBOL, .symbol = symbol};
        } else if (*name != '%') {
            p->lexer.token.line = forward->line;
            p->lexer.statement = forward->statement;
            lexer_fail(&p->lexer, "%s is not declared", name);
        }
    }
}

struct ptx_body *ptx_parse_body(struct job *job, struct job *lasting,
                                const struct ptx_symbol *function)
{
    struct parser p = {.job = job,
                       .lasting = lasting,
                       .module = function->module,
                       .body = NEW(job, struct ptx_body, 1)};
    lexer_start(&p.lexer, job, p.module->name, function->function->body, p.module->end,
                function->function->body_line);
    open_scope(&p);
    EACH_ITEM(each, function->function->signature) {
        struct ptx_symbol *parameter = job_copy(job, *each, 1, sizeof **each);
        declare(&p, p.scope, parameter);
        APPEND(job, p.body->signature, parameter);
    }
    parse_scopes(&p);
    resolve_labels(&p);
    return p.body;
}
