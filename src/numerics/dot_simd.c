/* Products of tensor-core inputs are exact in f32 unless their exponents are extreme, so a term is
 * aligned by one multiply and one truncation. Whatever that cannot do (infinities, NaNs, extreme
 * exponents, a sum that leaves 32 bits) is noticed per element and left to tile_element. */
#define AT_MOST_8_LANES /* a tile may be only 8 columns wide */
#include "numerics/dot_simd.h"

enum {
    OPERAND_LIMIT = 60, /* operands' exponents within this cannot overflow or underflow f32 */
    TOP_LIMIT = 96,     /* nor can the scale of a block whose top exponent is within this */
    ZERO_EXPONENT = -(1 << 12),
    UNUSUAL_EXPONENT = 1 << 20, /* outweighs ZERO_EXPONENT, since 0 x inf is unusual too */
};

struct decoded {
    vf32 value;
    vi32 exponent;
};

ALWAYS_INLINE vf32 power_of_two(vi32 exponent)
{
    return (vf32)((vu32)(exponent + 127) << 23);
}

/* `bits` holds each element at the top of its lane. */
ALWAYS_INLINE struct decoded decode(const struct format *f, vu32 bits, int limit)
{
    unsigned width = format_bits(f), fraction = f->fraction_bits;
    vi32 magnitude = (vi32)(bits << 1 >> (33 - width));
    vi32 field = vec_max(magnitude >> fraction, (vi32){0} + 1);
    vi32 exponent = field - format_bias(f);
    vi32 zero = magnitude == 0;
    vi32 unusual =
        (magnitude > (int32_t)format_largest(f)) | (exponent > limit) | (exponent < -limit);
    vi32 significand = magnitude - ((field - 1) << fraction);
    vf32 value = vec_to_float(significand) *
                 (vf32)((vu32)power_of_two(exponent - (int)fraction) & ~(vu32)unusual);
    exponent = (vi32)blend(unusual, splat(UNUSUAL_EXPONENT), (vu32)exponent);
    return (struct decoded){(vf32)((vu32)value | (bits & 0x80000000)),
                            (vi32)blend(zero, splat((uint32_t)ZERO_EXPONENT), (vu32)exponent)};
}

/* The words of VEC_LANES rows of `bytes` bytes each, a vector for each position in the row. */
ALWAYS_INLINE void load_columns(const uint8_t *rows, unsigned bytes, vu32 *words)
{
    uint32_t offset[VEC_LANES];
    vec_store(offset, vec_count() * bytes);
    for (unsigned at = 0; at < bytes; at += 16)
        vec_load_quads(rows + at, offset, words + at / 4);
}

/* sum * 2^unit as the result's bits. */
ALWAYS_INLINE vu32 finish(const struct tile *t, vi32 sum, vi32 unit)
{
    vi32 magnitude = vec_max(sum, (vi32) - (vu32)sum);
    /* Dropping the bits that f32 cannot hold makes the conversion exact. */
    vi32 lost = (vi32)(((vu32)vec_to_float(magnitude) >> 23) - 150);
    lost += vec_shr((vu32)magnitude, (vu32)(lost + 23)) == 0; /* if that conversion rounded up */
    vu32 kept = (vu32)magnitude & vec_shl(splat(~0U), (vu32)vec_max(lost, (vi32){0}));
    vu32 bits = (vu32)(vec_to_float((vi32)kept) * power_of_two(unit));
    vu32 sign = (vu32)sum & 0x80000000;
    if (t->d_format != &FORMAT_F16)
        return (bits & ~0U << (23 - t->rule->result_bits)) | sign;
    vu32 half = vec_to_half((vf32)(bits | ((vu32)(kept != (vu32)magnitude) & 1)));
    return half | (sign >> 16 & (vu32)(half != 0));
}

struct operands {
    float a_value[TILE_MAX_M * TILE_MAX_K];
    int32_t a_exponent[TILE_MAX_M * TILE_MAX_K];
    struct decoded b[TILE_MAX_K];
};

ALWAYS_INLINE vu32 add_block(const struct tile *t, const struct operands *in, bool sparse,
                             unsigned row, unsigned first, unsigned count, struct decoded c,
                             vi32 *unusual)
{
    size_t at = (size_t)row * t->k + first;
    vi32 top = c.exponent;
#pragma GCC unroll 16
    for (unsigned k = 0; k < count; k++)
        top = vec_max(top, in->b[sparse ? t->partners[at + k] : first + k].exponent +
                               in->a_exponent[at + k]);
    *unusual |= (top > TOP_LIMIT) | ((top < -TOP_LIMIT) & (top > ZERO_EXPONENT / 2));
    int floor = t->d_format == &FORMAT_F16 ? t->rule->floor_f16 : t->rule->floor_f32;
    top = vec_min(vec_max(top, (vi32){0} + MAX(floor, -TOP_LIMIT)), (vi32){0} + TOP_LIMIT);

    vi32 unit = top - t->rule->aligned_bits;
    vf32 scale = power_of_two(-unit);
    vu32 products = {0};
#pragma GCC unroll 16
    for (unsigned k = 0; k < count; k++)
        products += (vu32)vec_truncate(in->b[sparse ? t->partners[at + k] : first + k].value *
                                       in->a_value[at + k] * scale);
    vu32 addend = (vu32)vec_truncate(c.value * scale), sum = products + addend;
    *unusual |= ((vi32)((sum ^ products) & (sum ^ addend)) < 0) | ((vi32)sum > 0x7fffff00) |
                ((vi32)sum < -0x7fffff00);
    return finish(t, (vi32)sum, unit);
}

ALWAYS_INLINE struct decoded decode_sum(const struct format *f, vu32 bits)
{
    static const struct format f16 = {5, 10, true}, f32 = {8, 23, true}; /* for the optimiser */
    return f == &FORMAT_F16 ? decode(&f16, bits << 16, TOP_LIMIT) : decode(&f32, bits, TOP_LIMIT);
}

ALWAYS_INLINE void multiply_columns(const struct tile *t, const struct operands *in, bool sparse,
                                    unsigned block, unsigned column)
{
    for (unsigned row = 0; row < t->m; row++) {
        size_t at = (size_t)row * t->n + column;
        vi32 unusual = {0};
        vu32 sum = vec_load(t->c + at);
        for (unsigned k = 0; k < t->k; k += block)
            sum = add_block(t, in, sparse, row, k, block,
                            decode_sum(k ? t->d_format : t->c_format, sum), &unusual);
        for (uint32_t left = mask_bits(unusual); UNLIKELY(left); left &= left - 1)
            sum[lowest_bit(left)] = tile_element(t, row, column + lowest_bit(left));
        vec_store(t->d + at, sum);
    }
}

ALWAYS_INLINE void multiply(const struct tile *t, unsigned size, unsigned block)
{
    struct operands in;
    const struct format a_format = *t->a_format, b_format = *t->b_format;
    for (size_t i = 0; i < (size_t)t->m * t->k; i += VEC_LANES) {
        vu32 bits = vec_load_elements((const uint8_t *)t->a + i * size, size) << (32 - 8 * size);
        struct decoded a = decode(&a_format, bits, OPERAND_LIMIT);
        vec_store(in.a_value + i, (vu32)a.value);
        vec_store(in.a_exponent + i, (vu32)a.exponent);
    }
    for (unsigned column = 0; column < t->n; column += VEC_LANES) {
        vu32 words[TILE_MAX_K];
        unsigned bytes = t->b_length * size, per_word = 4 / size;
        load_columns((const uint8_t *)t->b + (size_t)column * bytes, bytes, words);
        for (unsigned k = 0; k < t->b_length; k++)
            in.b[k] = decode(&b_format, words[k / per_word] << (32 - 8 * size * (k % per_word + 1)),
                             OPERAND_LIMIT);
        if (t->partners)
            multiply_columns(t, &in, true, block, column);
        else if (block == 16)
            multiply_columns(t, &in, false, 16, column);
        else
            multiply_columns(t, &in, false, block, column);
    }
}

void ISA(tile_multiply)(const struct tile *tile)
{
    const struct tile t = *tile; /* stores to D cannot change a copy */
    unsigned block = MIN((unsigned)t.rule->block, t.k), size = tile_element_size(t.a_format);
    bool products_fit = (uint64_t)block << (t.rule->aligned_bits + 2) <= UINT64_C(1) << 31;
    if (!products_fit || t.k % block) {
        for (unsigned i = 0; i < t.m * t.n; i++)
            t.d[i] = tile_element(&t, i / t.n, i % t.n);
    } else if (size == 1) {
        multiply(&t, 1, block);
    } else if (size == 2) {
        multiply(&t, 2, block);
    } else {
        multiply(&t, 4, block);
    }
}

static void multiply_bits(const struct integer_tile *t)
{
    size_t words = t->k / 64;
    for (size_t i = 0; i < (size_t)t->m * t->n; i++) {
        uint32_t sum = t->c[i];
        for (size_t word = 0; word < words; word++) {
            uint64_t a = read_bytes((const uint8_t *)t->a + 8 * (i / t->n * words + word), 8);
            uint64_t b = read_bytes((const uint8_t *)t->b + 8 * (i % t->n * words + word), 8);
            sum += count_ones(t->exclusive_or ? a ^ b : a & b);
        }
        t->d[i] = sum;
    }
}

/* Element `index` of each lane's word. */
ALWAYS_INLINE vi32 extract(vu32 word, unsigned bits, unsigned index, bool is_signed)
{
    word <<= 32 - bits * (index + 1);
    return is_signed ? (vi32)word >> (32 - bits) : (vi32)(word >> (32 - bits));
}

ALWAYS_INLINE void multiply_integers(const struct integer_tile *t, unsigned bits)
{
    int32_t a[TILE_MAX_M * TILE_MAX_K];
    for (size_t i = 0; i < (size_t)t->m * t->k; i++) {
        unsigned value =
            ((const uint8_t *)t->a)[i * bits / 8] >> (i * bits % 8) & ((1U << bits) - 1);
        a[i] = t->a_signed ? (int32_t)sign_extend(value, bits) : (int32_t)value;
    }
    for (unsigned column = 0; column < t->n; column += VEC_LANES) {
        vu32 words[TILE_MAX_K / 4];
        vi32 b[2 * TILE_MAX_K];
        unsigned bytes = t->b_length * bits / 8, per_word = 32 / bits;
        load_columns((const uint8_t *)t->b + (size_t)column * bytes, bytes, words);
        for (unsigned k = 0; k < t->b_length; k++)
            b[k] = extract(words[k / per_word], bits, k % per_word, t->b_signed);
        for (size_t row = 0; row < t->m; row++) {
            vi32 products = {0};
            for (size_t k = 0, at = row * t->k; k < t->k; k++, at++)
                products += b[t->partners ? t->partners[at] : k] * a[at];
            vu32 c = vec_load(t->c + row * t->n + column), sum = c + (vu32)products;
            if (t->saturate)
                sum = blend((vi32)((sum ^ c) & (sum ^ (vu32)products)) < 0, (c >> 31) + INT32_MAX,
                            sum);
            vec_store(t->d + row * t->n + column, sum);
        }
    }
}

void ISA(tile_multiply_integers)(const struct integer_tile *tile)
{
    const struct integer_tile t = *tile;
    if (t.bits == 1)
        multiply_bits(&t);
    else if (t.bits == 4)
        multiply_integers(&t, 4);
    else
        multiply_integers(&t, 8);
}

void ISA(tile_multiply_f64)(enum rounding mode, unsigned m, unsigned n, unsigned k,
                            const uint64_t *a, const uint64_t *b, uint64_t *d)
{
    for (size_t i = 0; i < (size_t)m * n; i++) {
        const uint64_t *row = a + i / n * k, *column = b + i % n * k;
        double sum = double_of(d[i]);
        for (unsigned j = 0; j < k; j++)
            sum = fma(double_of(row[j]), double_of(column[j]), sum);
        if (mode == ROUND_NEAREST && !isnan(sum)) {
            d[i] = double_bits(sum);
            continue;
        }
        for (unsigned j = 0; j < k; j++)
            d[i] = format_fma(&FORMAT_F64, mode, row[j], column[j], d[i]);
    }
}
