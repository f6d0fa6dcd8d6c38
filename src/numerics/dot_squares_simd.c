/* The commonest product, computed where a warp's registers hold it, so that no sum is moved.
 *
 * A group of four lanes is one row and four of eight columns: the even ones in one register, the
 * odd ones in the next. A word of A or B holds two steps of k, and so do its exponents. */
#define AT_MOST_8_LANES /* B is decoded eight columns at a time */
#include "numerics/dot_simd.h"
#include "numerics/dot_sum.h"

enum { STEPS = 16, PAIRS = STEPS / 2, VECTORS = 32 / VEC_LANES, LINE_BYTES = 16 };

struct pair {
    vu32 values[2], exponents;
};

struct rows {
    struct pair pairs[VECTORS][PAIRS][2]; /* the last index is the upper or the lower square */
};

struct columns {
    struct {
        uint32_t values[2][8], exponents[8]; /* the even columns, then the odd */
    } pairs[PAIRS];
};

ALWAYS_INLINE struct pair decode(bool is_bf16, vu32 words)
{
    vi16 magnitude = (vi16)(words & 0x7fff7fff), one = (vi16){0} + 1;
    vi16 exponent = is_bf16 ? (magnitude >> 7) - 127 : vec_max16(magnitude >> 10, one) - 15;
    vi16 unusual = is_bf16 ? vec_max16(exponent, -exponent) > OPERAND_LIMIT : exponent > 15;
    vi16 zero = magnitude == 0;
    exponent = vec_max16(exponent, (unusual & (2 * UNUSUAL_EXPONENT)) - UNUSUAL_EXPONENT);
    return (struct pair){{is_bf16 ? words << 16 : (vu32)vec_from_half(words),
                          is_bf16 ? words & 0xffff0000 : (vu32)vec_from_half(words >> 16)},
                         (vu32)((exponent & ~zero) | (zero & ZERO_EXPONENT))};
}

#if VEC_LANES == 8
#define WORD_OF_ROW(x, i) ((vu32)_mm256_shuffle_epi32((x86_int)(x), 0x55 * (i)))
#define FOR_EVERY_ROW(four) ((vu32)_mm256_broadcast_ps((const __m128 *)(four)))
#else
#define WORD_OF_ROW(x, i) splat((x)[i])
#define FOR_EVERY_ROW(four) vec_load(four)
#endif

ALWAYS_INLINE void decode_rows(bool is_bf16, const struct squares *s, struct rows *rows)
{
    for (size_t square = 0; square < 4; square++) {
        for (size_t v = 0; v < VECTORS; v++) {
            struct pair x = decode(is_bf16, vec_load(s->a[square] + v * sizeof(vu32)));
#define SPREAD(i)                                                                                  \
    rows->pairs[v][square / 2 * 4 + (i)][square % 2] = (struct pair){                              \
        {WORD_OF_ROW(x.values[0], i), WORD_OF_ROW(x.values[1], i)}, WORD_OF_ROW(x.exponents, i)}
            SPREAD(0);
            SPREAD(1);
            SPREAD(2);
            SPREAD(3);
        }
    }
}

ALWAYS_INLINE void decode_columns(bool is_bf16, const uint8_t (*b)[SQUARE_BYTES],
                                  struct columns *columns)
{
    static const uint32_t lines[8] = {0, 32, 64, 96, 16, 48, 80, 112};
    for (size_t square = 0; square < 2; square++) {
        for (size_t first = 0; first < 8; first += VEC_LANES) {
            vu32 words[4];
            vec_load_quads(b[square], lines + first, words);
#pragma GCC unroll 4
            for (size_t i = 0; i < 4; i++) {
                struct pair x = decode(is_bf16, words[i]);
                vec_store(columns->pairs[4 * square + i].values[0] + first, x.values[0]);
                vec_store(columns->pairs[4 * square + i].values[1] + first, x.values[1]);
                vec_store(columns->pairs[4 * square + i].exponents + first, x.exponents);
            }
        }
    }
}

static NOINLINE vu32 redo_unusual(const struct squares *s, size_t index, size_t first_lane,
                                  vu32 sums, vi32 unusual)
{
    for (uint32_t left = mask_bits(unusual >> 31); left; left &= left - 1) {
        size_t lane = first_lane + lowest_bit(left), row = lane / 4,
               column = lane % 4 * 2 + index % 2;
        uint8_t a[2][LINE_BYTES], b[2][LINE_BYTES];
        for (size_t i = 0; i < 2; i++) {
            memcpy(a[i], s->a[2 * i + index / 2 % 2] + row * LINE_BYTES, LINE_BYTES);
            memcpy(b[i], s->b[index / 4 * 2 + i] + column * LINE_BYTES, LINE_BYTES);
        }
        const struct tile one = {
            s->rule, s->format, s->format, &FORMAT_F32, &FORMAT_F32,        1,   1, STEPS,
            STEPS,   NULL,      a,         b,           s->c[index] + lane, NULL};
        sums[lowest_bit(left)] = tile_element(&one, 0, 0);
    }
    return sums;
}

#define EACH_REGISTER(i)                                                                           \
    _Pragma("GCC unroll 4") for (size_t i = 0; (i) < 4; (i)++) // NOLINT(bugprone-macro-parentheses)

/* One vector of each of the four registers that start at `first`. */
ALWAYS_INLINE void add_products(const struct squares *s, struct dot_rule rule,
                                const struct pair (*a)[2], const struct columns *b, size_t first,
                                size_t lane)
{
    vi16 tops[4];
    struct sum sums[4];
    vi32 unusual[4] = {0};
    vu32 results[4];
    EACH_REGISTER(i)
        tops[i] = (vi16){0} + INT16_MIN;
#pragma GCC unroll 2
    for (size_t p = 0; p < PAIRS; p++) {
        EACH_REGISTER(i)
            tops[i] =
                vec_max16(tops[i], (vi16)a[p][i / 2].exponents +
                                       (vi16)FOR_EVERY_ROW(b->pairs[p].exponents + i % 2 * 4));
    }
    EACH_REGISTER(i) {
        vi32 top = top_in_upper_half(vec_max16(tops[i], (vi16)((vu32)tops[i] << 16)));
        sums[i] = begin_sum(top, vec_load(s->c[first + i] + lane), false, rule.floor_f32,
                            rule.aligned_bits, &unusual[i]);
    }
#pragma GCC unroll 1
    for (size_t p = 0; p < PAIRS; p++) {
#pragma GCC unroll 2
        for (size_t k = 0; k < 2; k++) {
            EACH_REGISTER(i)
                sums[i].products += (vu32)vec_truncate(
                    (vf32)a[p][i / 2].values[k] *
                    (vf32)FOR_EVERY_ROW(b->pairs[p].values[k] + i % 2 * 4) * sums[i].scale);
        }
    }
    EACH_REGISTER(i)
        results[i] = end_sum(&sums[i], false, rule.result_bits, &unusual[i]);
    if (UNLIKELY(mask_bits((unusual[0] | unusual[1] | unusual[2] | unusual[3]) >> 31))) {
        EACH_REGISTER(i)
            results[i] = redo_unusual(s, first + i, lane, results[i], unusual[i]);
    }
    EACH_REGISTER(i)
        vec_store(s->d[first + i] + lane, results[i]);
}

static NOINLINE void multiply(const struct squares *s)
{
    const struct dot_rule rule = *s->rule;
    struct rows rows;
    _Alignas(32) struct columns columns;
    if (s->format == &FORMAT_BF16)
        decode_rows(true, s, &rows);
    else
        decode_rows(false, s, &rows);
    for (size_t group = 0; group < s->n / 8; group++) {
        if (s->format == &FORMAT_BF16)
            decode_columns(true, s->b + 2 * group, &columns);
        else
            decode_columns(false, s->b + 2 * group, &columns);
        for (size_t v = 0; v < VECTORS; v++)
            add_products(s, rule, rows.pairs[v], &columns, 4 * group, v * VEC_LANES);
    }
}

bool ISA(squares_suit)(const struct dot_rule *rule)
{
    return rule->block >= STEPS && products_fit(rule, STEPS);
}

void ISA(squares_multiply)(const struct squares *s)
{
    unsigned usual = begin_cutting();
    multiply(s);
    end_cutting(usual);
}
