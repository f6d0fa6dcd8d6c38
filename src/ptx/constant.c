/* Constant expressions, with C's operators. Integers are 64 bits wide and signed. */
#include "ptx/syntax.h"

static const char *const operators[][5] = {
    {"||"},       {"&&"},     {"|"},           {"^"}, {"&"}, {"==", "!="}, {"<", ">", "<=", ">="},
    {"<<", ">>"}, {"+", "-"}, {"*", "/", "%"},
};

static struct ptx_operand parse_conditional(struct lexer *lx, unsigned depth);

static struct ptx_operand integer(uint64_t value)
{
    return (struct ptx_operand){.kind = PTX_INTEGER, .bits = value};
}

static struct ptx_operand parse_unary(struct lexer *lx, unsigned depth)
{
    if (depth > PTX_MAX_NESTING)
        lexer_fail(lx, "an expression is nested deeper than the limit of %d", PTX_MAX_NESTING);
    if (lx->token.kind == TOKEN_INTEGER)
        return integer(lexer_take(lx).bits);
    if (lx->token.kind == TOKEN_F32 || lx->token.kind == TOKEN_F64) {
        struct token literal = lexer_take(lx);
        return (struct ptx_operand){.kind = literal.kind == TOKEN_F32 ? PTX_F32 : PTX_F64,
                                    .bits = literal.bits};
    }
    if (lexer_accept(lx, "WARP_SZ"))
        return integer(32);
    if (lexer_accept(lx, "(")) {
        struct ptx_operand inner = parse_conditional(lx, depth + 1);
        lexer_expect(lx, ")");
        return inner;
    }
    if (lx->token.length != 1 || !strchr("+-!~", *lx->token.text))
        lexer_unexpected(lx, "a value");
    char sign = *lexer_take(lx).text;
    struct ptx_operand x = parse_unary(lx, depth + 1);
    if (x.kind == PTX_INTEGER)
        return integer(sign == '-'   ? -x.bits
                       : sign == '~' ? ~x.bits
                       : sign == '!' ? !x.bits
                                     : x.bits);
    if (sign == '!' || sign == '~')
        lexer_fail(lx, "'%c' takes an integer", sign);
    if (sign == '-')
        x.bits ^= format_sign(x.kind == PTX_F32 ? &FORMAT_F32 : &FORMAT_F64);
    return x;
}

static struct ptx_operand apply_to_floats(struct lexer *lx, const char *name, struct ptx_operand a,
                                          struct ptx_operand b)
{
    struct real x = real_unpack(&FORMAT_F64, constant_bits(&a, TYPE_f64));
    struct real y = real_unpack(&FORMAT_F64, constant_bits(&b, TYPE_f64));
    if (!strchr("+-*/", *name))
        lexer_fail(lx, "'%s' takes integers", name);
    y.negative ^= *name == '-';
    struct real result = *name == '*'   ? real_multiply(x, y)
                         : *name == '/' ? real_divide(x, y)
                                        : real_add(x, y, ROUND_NEAREST);
    return (struct ptx_operand){.kind = PTX_F64,
                                .bits = real_pack(&FORMAT_F64, ROUND_NEAREST, result)};
}

static uint64_t apply(struct lexer *lx, const char *name, uint64_t a, uint64_t b)
{
    int128 x = (int64_t)a, y = (int64_t)b;
    bool doubled = name[1] == name[0], or_equal = name[1] == '=';
    if (!b && strchr("/%", *name))
        lexer_fail(lx, "a constant is divided by zero");
    // clang-format off
    switch (*name) {
    case '|': return doubled ? a || b : a | b;
    case '&': return doubled ? a && b : a & b;
    case '^': return a ^ b;
    case '=': return a == b;
    case '!': return a != b;
    case '<': return doubled ? a << (b & 63) : x < y + or_equal;
    case '>': return doubled ? (uint64_t)(x >> (b & 63)) : x > y - or_equal;
    case '+': return a + b;
    case '-': return a - b;
    case '*': return a * b;
    case '/': return b ? (uint64_t)(x / y) : 0;
    default: return b ? a % b : 0;
    }
    // clang-format on
}

/* The current token's precedence as a binary operator, from 1; 0 if it is none. */
static unsigned precedence(const struct lexer *lx, const char **name)
{
    if (lx->token.kind != TOKEN_PUNCTUATION || strchr(",;]})", *lx->token.text))
        return 0;
    for (unsigned level = 0; level < COUNT_OF(operators); level++)
        for (const char *const *each = operators[level]; (*name = *each); each++)
            if (token_is(&lx->token, *name))
                return level + 1;
    return 0;
}

static struct ptx_operand parse_binary(struct lexer *lx, unsigned above, unsigned depth)
{
    struct ptx_operand left = parse_unary(lx, depth);
    const char *name = NULL;
    for (unsigned level; (level = precedence(lx, &name)) > above;) {
        lexer_take(lx);
        struct ptx_operand right = parse_binary(lx, level, depth + 1);
        bool integers = left.kind == PTX_INTEGER && right.kind == PTX_INTEGER;
        left = integers ? integer(apply(lx, name, left.bits, right.bits))
                        : apply_to_floats(lx, name, left, right);
    }
    return left;
}

static struct ptx_operand parse_conditional(struct lexer *lx, unsigned depth)
{
    struct ptx_operand condition = parse_binary(lx, 0, depth);
    if (!lexer_accept(lx, "?"))
        return condition;
    struct ptx_operand yes = parse_conditional(lx, depth + 1);
    lexer_expect(lx, ":");
    struct ptx_operand no = parse_conditional(lx, depth + 1);
    return condition.bits ? yes : no;
}

struct ptx_operand parse_constant(struct lexer *lx)
{
    return parse_conditional(lx, 0);
}

uint64_t parse_integer(struct lexer *lx)
{
    struct ptx_operand constant = parse_constant(lx);
    if (constant.kind != PTX_INTEGER)
        lexer_fail(lx, "expected an integer, found a floating-point constant");
    return constant.bits;
}

uint32_t parse_count(struct lexer *lx)
{
    if (lx->token.kind != TOKEN_INTEGER || lx->token.bits > UINT32_MAX)
        lexer_unexpected(lx, "a number below 2^32");
    return (uint32_t)lexer_take(lx).bits;
}

uint64_t constant_bits(const struct ptx_operand *constant, enum type type)
{
    const struct format *to = type_bits(type) == 64 ? &FORMAT_F64 : &FORMAT_F32;
    if (type == TYPE_f16 || type == TYPE_bf16)
        to = type_format(type);
    if (constant->kind == PTX_INTEGER) {
        if (type != TYPE_f32 && type != TYPE_f64)
            return constant->bits;
        return real_pack(to, ROUND_NEAREST, real_from_integer((int64_t)constant->bits));
    }
    const struct format *from = constant->kind == PTX_F32 ? &FORMAT_F32 : &FORMAT_F64;
    return from == to ? constant->bits : format_convert(to, from, ROUND_NEAREST, constant->bits);
}
