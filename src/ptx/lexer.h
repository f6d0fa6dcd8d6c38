/* Tokens, one at a time. */
#pragma once

#include "ptx/module.h"

enum token_kind {
    TOKEN_END,
    TOKEN_WORD,      /* with its dotted parts: ld.global.f32, %tid.x */
    TOKEN_DIRECTIVE, /* one dotted part: .reg */
    TOKEN_INTEGER,
    TOKEN_F32,
    TOKEN_F64,
    TOKEN_STRING,
    TOKEN_PUNCTUATION,
};

struct token {
    enum token_kind kind;
    const char *text;
    uint32_t length, line;
    uint64_t bits;
};

struct lexer {
    struct job *job;
    const char *name;
    const char *next, *end;
    uint32_t line;
    struct token token;    /* the current one */
    const char *statement; /* the mnemonic being read, for messages */
};

void lexer_start(struct lexer *lx, struct job *job, const char *name, const char *text,
                 const char *end, uint32_t line);

/* Returns the current token and reads the next. */
struct token lexer_take(struct lexer *lx);

/* Skips from the current '{' past its partner, without making tokens. */
void lexer_skip_braces(struct lexer *lx);

static inline bool token_is(const struct token *token, const char *text)
{
    return token->length == strlen(text) && !memcmp(token->text, text, token->length);
}

bool lexer_accept(struct lexer *lx, const char *text);
void lexer_expect(struct lexer *lx, const char *text);
struct token lexer_expect_kind(struct lexer *lx, enum token_kind kind, const char *what);

_Noreturn void lexer_fail(struct lexer *lx, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void lexer_unexpected(struct lexer *lx, const char *wanted);
