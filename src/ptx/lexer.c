#include "ptx/lexer.h"

#include <locale.h>
#include <stdlib.h>

void lexer_fail(struct lexer *lx, const char *format, ...)
{
    struct error message = {0};
    va_list args;
    va_start(args, format);
    error_vappend(&message, format, args);
    va_end(args);
    job_fail(lx->job, ERROR_BAD_PTX, lx->name, lx->token.line, "%.200s%s%s",
             lx->statement ? lx->statement : "", lx->statement ? ": " : "", message.text);
}

void lexer_unexpected(struct lexer *lx, const char *wanted)
{
    if (lx->token.kind == TOKEN_END)
        lexer_fail(lx, "expected %s, but the text ends", wanted);
    lexer_fail(lx, "expected %s, found '%.*s'", wanted, (int)MIN(lx->token.length, 80),
               lx->token.text);
}

static char peek(const struct lexer *lx, ptrdiff_t ahead)
{
    if (ahead >= lx->end - lx->next)
        return '\0';
    return lx->next[ahead];
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_word_part(char c)
{
    return is_digit(c) || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || c == '$';
}

static bool skip_comment(struct lexer *lx)
{
    if (peek(lx, 0) != '/' || (peek(lx, 1) != '/' && peek(lx, 1) != '*'))
        return false;
    if (peek(lx, 1) == '/') {
        const char *newline = memchr(lx->next, '\n', (size_t)(lx->end - lx->next));
        lx->next = newline ? newline : lx->end;
        return true;
    }
    lx->token.line = lx->line;
    for (lx->next += 2; peek(lx, 0) != '*' || peek(lx, 1) != '/'; lx->next++) {
        if (lx->next == lx->end)
            lexer_fail(lx, "this comment never ends");
        lx->line += *lx->next == '\n';
    }
    lx->next += 2;
    return true;
}

static void skip_string(struct lexer *lx)
{
    for (lx->next++; peek(lx, 0) != '"'; lx->next += 1 + (peek(lx, 0) == '\\' && peek(lx, 1))) {
        if (!peek(lx, 0) || peek(lx, 0) == '\n') {
            lx->token.line = lx->line;
            lexer_fail(lx, "this string never ends");
        }
    }
    lx->next++;
}

static void skip_name(struct lexer *lx)
{
    while (is_word_part(peek(lx, 0)))
        lx->next++;
}

/* .name or .name::more */
static void skip_dotted_part(struct lexer *lx)
{
    lx->next++;
    for (skip_name(lx); peek(lx, 0) == ':' && peek(lx, 1) == ':'; skip_name(lx))
        lx->next += 2;
}

static uint64_t digits_value(struct lexer *lx, const char *digits, const char *end, unsigned base)
{
    uint64_t value = 0;
    bool valid = digits < end;
    for (const char *c = digits; valid && c < end; c++) {
        unsigned digit = is_digit(*c) ? (unsigned)(*c - '0') : (unsigned)((*c | 32) - 'a') + 10;
        valid = digit < base && (is_digit(*c) || digit >= 10) &&
                !__builtin_mul_overflow(value, base, &value) &&
                !__builtin_add_overflow(value, digit, &value);
    }
    if (!valid)
        lexer_fail(lx, "'%.*s' is not a 64-bit number", (int)MIN(lx->next - lx->token.text, 80),
                   lx->token.text);
    return value;
}

static void read_decimal_float(struct lexer *lx)
{
    while (is_digit(peek(lx, 0)) || peek(lx, 0) == '.' || (peek(lx, 0) | 32) == 'e' ||
           ((peek(lx, 0) == '+' || peek(lx, 0) == '-') && (lx->next[-1] | 32) == 'e'))
        lx->next++;
    char *text = job_string(lx->job, lx->token.text, (size_t)(lx->next - lx->token.text)),
         *rest = text;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); /* the program's may want a comma */
    if (plain) {
        lx->token.bits = double_bits(strtod_l(text, &rest, plain));
        freelocale(plain);
    }
    if (*rest)
        lexer_fail(lx, "'%.80s' is not a number", text);
    lx->token.kind = TOKEN_F64;
}

static void read_number(struct lexer *lx)
{
    const char *start = lx->next;
    int prefix = peek(lx, 0) == '0' ? peek(lx, 1) | 32 : 0;
    while (is_digit(peek(lx, 0)))
        lx->next++;
    if (peek(lx, 0) == '.' || (peek(lx, 0) | 32) == 'e') {
        read_decimal_float(lx);
        return;
    }
    skip_name(lx);
    const char *end = lx->next - (lx->next[-1] == 'U');
    lx->token.kind = prefix == 'f' ? TOKEN_F32 : prefix == 'd' ? TOKEN_F64 : TOKEN_INTEGER;
    if (lx->token.kind != TOKEN_INTEGER && lx->next - start != (prefix == 'f' ? 10 : 18))
        lexer_fail(lx, "a 0%c literal takes %d digits", prefix, prefix == 'f' ? 8 : 16);
    if (prefix == 'f' || prefix == 'd' || prefix == 'x' || prefix == 'b')
        lx->token.bits = digits_value(lx, start + 2, end, prefix == 'b' ? 2 : 16);
    else
        lx->token.bits = digits_value(lx, start, end, *start == '0' ? 8 : 10);
}

static void read_punctuation(struct lexer *lx)
{
    static const char pairs[][2] = {"<<", ">>", "<=", ">=", "==", "!=", "&&", "||"};
    char c = *lx->next++;
    if (!c || !strchr("{}[]()<>,;:@!|&^~+-*/%=?", c))
        lexer_fail(lx, "stray byte 0x%02x", (unsigned char)c);
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        if (c == pairs[i][0] && peek(lx, 0) == pairs[i][1]) {
            lx->next++;
            break;
        }
    }
    lx->token.kind = TOKEN_PUNCTUATION;
}

static void read_token(struct lexer *lx)
{
    do {
        for (char c; (c = peek(lx, 0)) == ' ' || (c >= '\t' && c <= '\r'); lx->next++)
            lx->line += c == '\n';
    } while (skip_comment(lx));
    lx->token = (struct token){.text = lx->next, .line = lx->line};
    char c = peek(lx, 0);
    if (lx->next == lx->end) {
        lx->token.kind = TOKEN_END;
    } else if (is_digit(c) || (c == '.' && is_digit(peek(lx, 1)))) {
        read_number(lx);
    } else if (is_word_part(c) || (c == '%' && is_word_part(peek(lx, 1)))) {
        lx->next++;
        skip_name(lx);
        while (peek(lx, 0) == '.' && is_word_part(peek(lx, 1)))
            skip_dotted_part(lx);
        lx->token.kind = TOKEN_WORD;
    } else if (c == '.' && is_word_part(peek(lx, 1))) {
        skip_dotted_part(lx);
        lx->token.kind = TOKEN_DIRECTIVE;
    } else if (c == '"') {
        skip_string(lx);
        lx->token.kind = TOKEN_STRING;
    } else {
        read_punctuation(lx);
    }
    if (lx->next - lx->token.text > PTX_MAX_WORD)
        lexer_fail(lx, "a word is longer than the limit of %d bytes", PTX_MAX_WORD);
    lx->token.length = (uint32_t)(lx->next - lx->token.text);
}

void lexer_start(struct lexer *lx, struct job *job, const char *name, const char *text,
                 const char *end, uint32_t line)
{
    *lx = (struct lexer){.job = job, .name = name, .next = text, .end = end, .line = line};
    if (end - text >= 3 && !memcmp(text, "\xef\xbb\xbf", 3))
        lx->next += 3;
    read_token(lx);
}

struct token lexer_take(struct lexer *lx)
{
    struct token token = lx->token;
    read_token(lx);
    return token;
}

void lexer_skip_braces(struct lexer *lx)
{
    uint32_t opened = lx->token.line;
    if (!token_is(&lx->token, "{"))
        lexer_unexpected(lx, "'{'");
    for (size_t depth = 1; depth;) {
        if (lx->next == lx->end) {
            lx->token.line = opened;
            lexer_fail(lx, "this '{' is never closed");
        }
        char c = *lx->next;
        if (c == '"') {
            skip_string(lx);
        } else if (c != '/' || !skip_comment(lx)) {
            depth += (c == '{') - (c == '}');
            lx->line += c == '\n';
            lx->next++;
        }
    }
    read_token(lx);
}

bool lexer_accept(struct lexer *lx, const char *text)
{
    if (!token_is(&lx->token, text))
        return false;
    read_token(lx);
    return true;
}

void lexer_expect(struct lexer *lx, const char *text)
{
    if (lexer_accept(lx, text))
        return;
    struct error quoted = {0};
    error_append(&quoted, "'%s'", text);
    lexer_unexpected(lx, quoted.text);
}

struct token lexer_expect_kind(struct lexer *lx, enum token_kind kind, const char *what)
{
    if (lx->token.kind != kind)
        lexer_unexpected(lx, what);
    return lexer_take(lx);
}
