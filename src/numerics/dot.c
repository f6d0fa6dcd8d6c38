/* One block computes c + a[0] b[0] + ... in fixed point. Products are exact and not normalised.
 * Every term is cut toward zero below a window that hangs from the largest exponent, the terms
 * are added exactly, and the sum is cut to f32 or rounded to f16. Verified on an H100; the model
 * follows Khattak and Mikaitis (arXiv:2512.07004) and Xie et al. (arXiv:2511.10909). */
#include "numerics/dot.h"

struct term {
    struct real value;
    int exponent; /* for a product, the sum of the operands' exponents */
};

static struct term term_of(const struct format *f, uint64_t bits)
{
    struct real value = real_unpack(f, bits);
    return (struct term){value, value.exponent + f->fraction_bits};
}

static struct term operand(const struct format *f, const void *elements, size_t index)
{
    size_t size = tile_element_size(f);
    uint64_t bits = read_bytes((const uint8_t *)elements + index * size, size);
    return term_of(f, bits >> (8 * size - format_bits(f)));
}

static uint32_t add_terms(const struct dot_rule *rule, const struct format *result,
                          const struct term *terms, unsigned count)
{
    bool half = result == &FORMAT_F16;
    int top = half ? rule->floor_f16 : rule->floor_f32;
    struct real unbounded = {0};
    for (unsigned i = 0; i < count; i++) {
        if (terms[i].value.kind == REAL_FINITE)
            top = MAX(top, terms[i].exponent);
        else if (terms[i].value.kind != REAL_ZERO)
            unbounded = real_add(unbounded, terms[i].value, ROUND_NEAREST);
    }
    if (unbounded.kind != REAL_ZERO)
        return (uint32_t)real_pack(result, ROUND_NEAREST, unbounded);

    int unit = top - rule->aligned_bits;
    int64_t total = 0;
    for (unsigned i = 0; i < count; i++) {
        const struct real *x = &terms[i].value;
        int shift = x->exponent - unit;
        if (x->kind == REAL_ZERO || shift <= -64)
            continue;
        int64_t aligned = (int64_t)(shift < 0 ? x->significand >> -shift : x->significand << shift);
        total += x->negative ? -aligned : aligned;
    }
    struct real sum = real_from_integer(total);
    sum.exponent = unit;
    if (!half && total && unit + (int)highest_bit((uint64_t)sum.significand) >= 128)
        sum.kind = REAL_INFINITE;
    uint64_t bits = real_pack(result, half ? ROUND_NEAREST : ROUND_ZERO, sum);
    if (!half)
        bits &= ~low_bits((unsigned)(23 - rule->result_bits));
    return format_magnitude(result, bits) ? (uint32_t)bits : 0;
}

uint32_t tile_element(const struct tile *t, unsigned row, unsigned column)
{
    const struct format *format = t->c_format;
    uint32_t sum = t->c[row * t->n + column];
    for (unsigned k = 0; k < t->k;) {
        struct term terms[TILE_MAX_K + 1];
        unsigned count = 0;
        for (; k < t->k && count < (unsigned)t->rule->block; k++) {
            unsigned partner = t->partners ? t->partners[row * t->k + k] : k;
            struct term a = operand(t->a_format, t->a, row * t->k + k);
            struct term b = operand(t->b_format, t->b, column * t->b_length + partner);
            terms[count++] =
                (struct term){real_multiply(a.value, b.value), a.exponent + b.exponent};
        }
        terms[count++] = term_of(format, sum);
        format = t->d_format;
        sum = add_terms(t->rule, format, terms, count);
    }
    return sum;
}
