/* Linking by name, as nvlink does for -rdc=true. */
#include "ptx/lexer.h"

void ptx_link(struct job *job, struct ptx_image *image)
{
    EACH_ITEM(module, image->modules) {
        EACH_ITEM(each, (*module)->symbols) {
            struct ptx_symbol *symbol = *each;
            if (!symbol->definition || symbol->linkage == LINK_INTERNAL)
                continue;
            void **slot = map_slot(job, &image->exported, symbol->name, strlen(symbol->name));
            const struct ptx_symbol *known = *slot;
            if (known && known->linkage == LINK_VISIBLE && symbol->linkage == LINK_VISIBLE)
                job_fail(job, ERROR_BAD_PTX, (*module)->name, symbol->line,
                         "%s is also defined in %s", symbol->name, known->module->name);
            if (!known || symbol->linkage > known->linkage)
                *slot = symbol->definition;
        }
    }
    EACH_ITEM(module, image->modules) {
        EACH_ITEM(each, (*module)->symbols) {
            struct ptx_symbol *symbol = *each;
            if (symbol->linkage == LINK_INTERNAL)
                continue;
            symbol->definition = map_get(&image->exported, symbol->name, strlen(symbol->name));
            if (symbol->definition && symbol->space != SPACE_GENERIC &&
                symbol->definition->space != symbol->space)
                job_fail(job, ERROR_BAD_PTX, (*module)->name, symbol->line,
                         "%s is .%s here and .%s in %s", symbol->name, space_name(symbol->space),
                         space_name(symbol->definition->space), symbol->definition->module->name);
        }
    }
}

struct ptx_symbol *ptx_find(const struct ptx_image *image, const char *name)
{
    EACH_ITEM(module, image->modules) {
        const struct ptx_symbol *symbol = map_get(&(*module)->names, name, strlen(name));
        if (symbol && symbol->definition)
            return symbol->definition;
    }
    return NULL;
}

static void take_address(const struct ptx_symbol *symbol)
{
    if (symbol && symbol->definition && symbol->definition->function)
        symbol->definition->address_taken = true;
}

/* Any mention of a function outside a call takes its address. */
static void scan_body(struct job *job, const struct ptx_symbol *function)
{
    const struct ptx_module *module = function->module;
    struct lexer lx;
    lexer_start(&lx, job, module->name, function->function->body, module->end,
                function->function->body_line);
    bool in_call = false;
    for (size_t depth = 0; lx.token.kind != TOKEN_END; lexer_take(&lx)) {
        depth += token_is(&lx.token, "{") - token_is(&lx.token, "}");
        if (!depth)
            return;
        if (token_is(&lx.token, "call") || token_is(&lx.token, "call.uni") ||
            token_is(&lx.token, ";"))
            in_call = lx.token.kind == TOKEN_WORD;
        else if (lx.token.kind == TOKEN_WORD && !in_call)
            take_address(map_get(&module->names, lx.token.text, lx.token.length));
    }
}

void ptx_find_taken_addresses(struct job *job, struct ptx_image *image)
{
    if (image->knows_taken_addresses)
        return;
    EACH_ITEM(module, image->modules) {
        EACH_ITEM(each, (*module)->symbols) {
            if ((*each)->definition == *each && (*each)->function)
                scan_body(job, *each);
            EACH_ITEM(reference, (*each)->references)
                take_address(reference->target);
        }
    }
    image->knows_taken_addresses = true;
}
