/* The grammar that modules and function bodies share: constants and declarations. */
#pragma once

#include "ptx/lexer.h"

/* A constant expression, as a PTX_INTEGER, PTX_F32 or PTX_F64. */
struct ptx_operand parse_constant(struct lexer *lx);
uint64_t parse_integer(struct lexer *lx);

/* A literal that fits 32 bits, as in .maxntid or .loc. */
uint32_t parse_count(struct lexer *lx);

/* Whether the current token is a state space, which starts a declaration. */
bool at_declaration(const struct lexer *lx);

/* ".global .align 4 .v2 .f32": all that the names after it have in common. */
struct ptx_symbol parse_declaration_head(struct lexer *lx);

/* "name[4][2] = {...}". Names in an initialiser are looked up in `module`. */
struct ptx_symbol *parse_declarator(struct lexer *lx, const struct ptx_symbol *head,
                                    struct ptx_module *module);

/* The module's symbol of that name; one that is used before its declaration starts as extern. */
struct ptx_symbol *module_symbol(struct job *job, struct ptx_module *module,
                                 const struct token *name);

void skip_pragma(struct lexer *lx);
