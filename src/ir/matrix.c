#include "ir/matrix.h"

#include "ir/decoder.h"

#include <stdio.h>

/* The shapes that exist, by the width of A's elements. */
static const struct {
    enum type factor;
    const char *mma, *sparse, *wmma, *sums;
} forms[] = {
    {TYPE_f16, "8x8x4 16x8x8 16x8x16 ", "16x8x16 16x8x32 ", "16x16x16 32x8x16 8x32x16 ", "f16 f32"},
    {TYPE_bf16, "16x8x8 16x8x16 ", "16x8x16 16x8x32 ", "16x16x16 32x8x16 8x32x16 ", "f32"},
    {TYPE_tf32, "16x8x4 16x8x8 ", "16x8x8 16x8x16 ", "16x16x8 ", "f32"},
    {TYPE_f64, "8x8x4 16x8x4 16x8x8 16x8x16 ", "", "8x8x4 ", "f64"},
    {TYPE_e4m3, "16x8x16 16x8x32 ", "16x8x64 ", "", "f16 f32"},
    {TYPE_s8, "8x8x16 16x8x16 16x8x32 ", "16x8x32 16x8x64 ", "16x16x16 32x8x16 8x32x16 ", "s32"},
    {TYPE_s4, "8x8x32 16x8x32 16x8x64 ", "16x8x64 16x8x128 ", "8x8x32 ", "s32"},
    {TYPE_b1, "8x8x128 16x8x128 16x8x256 ", "", "8x8x128 ", "s32"},
};

static enum type family(enum type type)
{
    return type == TYPE_e5m2 ? TYPE_e4m3
           : type == TYPE_u8 ? TYPE_s8
           : type == TYPE_u4 ? TYPE_s4
                             : type;
}

static bool is_move(const struct insn *in)
{
    return in->op == OP_wmma_load || in->op == OP_wmma_store;
}

struct matrix_shape matrix_shape(const struct insn *in, enum matrix which)
{
    enum type type = in->types[is_move(in) ? 0 : (which + 1) % 4];
    if (which == MATRIX_A)
        return (struct matrix_shape){type, in->m, in->op == OP_mma_sp ? in->k / 2 : in->k};
    return which == MATRIX_B ? (struct matrix_shape){type, in->n, in->k}
                             : (struct matrix_shape){type, in->m, in->n};
}

static unsigned register_count(const struct insn *in, enum matrix which)
{
    struct matrix_shape shape = matrix_shape(in, which);
    if (in->op >= OP_wmma && which <= MATRIX_B && shape.type == TYPE_f16)
        return 8; /* as on Volta, whatever the shape; the extra ones repeat the first */
    unsigned bits =
        shape.rows * shape.columns * type_bits(shape.type) * (is_quad_pair_mma(in) ? 4 : 1);
    return bits / WARP_SIZE / MAX(type_bits(shape.type), 32);
}

static bool lists_shape(const char *shapes, const struct insn *in)
{
    char shape[24];
    snprintf(shape, sizeof shape, "%ux%ux%u ", in->m, in->n, in->k);
    for (const char *at = shapes; *at; at = strchr(at, ' ') + 1)
        if (!strncmp(at, shape, strlen(shape)))
            return true;
    return false;
}

static bool form_exists(const struct insn *in)
{
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (!lists_shape(in->op == OP_mma      ? forms[i].mma
                         : in->op == OP_mma_sp ? forms[i].sparse
                                               : forms[i].wmma,
                         in))
            continue;
        bool sums = strstr(forms[i].sums, type_table[in->types[0]].name);
        if (is_move(in)
                ? (moved_matrix(in) <= MATRIX_B ? family(in->types[0]) == forms[i].factor : sums)
                : family(in->types[1]) == forms[i].factor &&
                      family(in->types[2]) == forms[i].factor && sums &&
                      strstr(forms[i].sums, type_table[in->types[3]].name))
            return true;
    }
    return false;
}

static bool modifiers_fit(const struct insn *in)
{
    if (is_move(in))
        return type_bits(in->types[0]) >= 8 ||
               has(in, moved_matrix(in) == MATRIX_A ? MOD_row : MOD_col);
    enum type factor = in->types[1];
    /* The selector picks which lanes of each four hold the metadata. */
    unsigned selectors = (type_bits(factor) > 8 ? 8 : 4) / MAX(in->lists[1], 1);
    if (in->op == OP_mma_sp && in->src[in->src_count - 1].bits >= selectors)
        return false;
    bool any_layout = in->op == OP_wmma || is_quad_pair_mma(in);
    return (any_layout || (has(in, MOD_row) && has(in, MOD_second_col))) &&
           (factor == TYPE_b1) == (has(in, MOD_and) || has(in, MOD_xor)) &&
           (factor == TYPE_f64 || in->rounding == ROUND_NEAREST) &&
           (!has(in, MOD_satfinite) || !type_is_float(factor));
}

static void expect_registers(struct decoder *d, unsigned found, unsigned wanted)
{
    if (found != wanted)
        decoder_fail(d, ERROR_BAD_PTX, "expected %u registers in braces, found %u", wanted, found);
}

void check_matrix(struct decoder *d, struct insn *in)
{
    if (in->op == OP_ldmatrix || in->op == OP_stmatrix) {
        expect_registers(d, in->lists[0], 1U << (chosen(in, MOD_x1, MOD_x4) - MOD_x1));
        return;
    }
    if (in->op == OP_wmma_f16) {
        in->op = OP_wmma;
        in->types[3] = in->types[1];
        in->types[1] = in->types[2] = TYPE_f16;
    }
    if (!form_exists(in) || !modifiers_fit(in))
        decoder_fail(d, ERROR_UNSUPPORTED,
                     "this combination of shape, types and modifiers is not supported");
    if (is_move(in))
        expect_registers(d, in->lists[0], register_count(in, moved_matrix(in)));
    for (unsigned list = 0; list < 4 && !is_move(in); list++)
        expect_registers(d, in->lists[list], register_count(in, (list + 3) % 4));
}

static bool wgmma_exists(const struct insn *in)
{
    enum type factor = family(in->types[1]);
    bool sparse = in->op == OP_wgmma_sp, types_fit = false;
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        types_fit |=
            forms[i].factor == factor && strstr(forms[i].sums, type_table[in->types[0]].name);
    struct wgmma_sources sources = wgmma_sources(in);
    return types_fit && family(in->types[2]) == factor && factor != TYPE_f64 && factor != TYPE_s4 &&
           in->m == 64 && in->n % 8 == 0 && in->k * type_bits(factor) == 256U << sparse &&
           (factor == TYPE_b1) == has(in, MOD_and) &&
           (!has(in, MOD_satfinite) || factor == TYPE_s8) &&
           (!sources.negates || type_is_float(factor)) &&
           (!(sources.a_transposed || sources.b_transposed) || type_bits(factor) == 16) &&
           (!sparse || (factor != TYPE_b1 && sources.selector <= (type_bits(factor) > 8)));
}

void check_wgmma(struct decoder *d, struct insn *in)
{
    struct value *sources = NEW(d->job, struct value, in->src_count + in->dst_count);
    memcpy(sources, in->src, in->src_count * sizeof *sources);
    memcpy(sources + in->src_count, in->dst, in->dst_count * sizeof *sources);
    in->src = sources;
    in->src_count += in->dst_count;
    in->types[3] = in->types[0];
    if (!wgmma_exists(in))
        decoder_fail(d, ERROR_UNSUPPORTED,
                     "this combination of shape, types and modifiers is not supported");
    expect_registers(d, in->lists[0], in->n * type_bits(in->types[0]) / 64);
    if (in->src[0].type != TYPE_u64)
        expect_registers(d, in->lists[1], 4);
}
