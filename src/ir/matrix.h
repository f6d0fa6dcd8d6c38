/* The shapes of the matrices that a tensor-core instruction works on. */
#pragma once

#include "ir/insn.h"

enum matrix { MATRIX_A, MATRIX_B, MATRIX_C, MATRIX_D };

/* Both A and B count k along their rows. */
struct matrix_shape {
    enum type type;
    unsigned rows, columns;
};

struct matrix_shape matrix_shape(const struct insn *in, enum matrix which);

/* The matrix that a wmma.load or wmma.store moves. */
static inline enum matrix moved_matrix(const struct insn *in)
{
    return (enum matrix)(chosen(in, MOD_a, MOD_d) - MOD_a);
}

/* mma.m8n8k4 on f16, Volta's form, is four separate products. */
static inline bool is_quad_pair_mma(const struct insn *in)
{
    return in->op == OP_mma && in->k == 4 && in->types[1] == TYPE_f16;
}

static inline bool is_wgmma(const struct insn *in)
{
    return in->op == OP_wgmma || in->op == OP_wgmma_sp;
}

/* The sources of a wgmma that follow A.  */
struct wgmma_sources {
    const struct value *b, *metadata, *keeps_sums, *sums;
    unsigned selector;
    bool negates, a_transposed, b_transposed;
};

static inline struct wgmma_sources wgmma_sources(const struct insn *in)
{
    const struct value *b = in->src + in->lists[1], *sums = in->src + in->src_count - in->dst_count;
    bool a_in_registers = in->lists[1] > 1;
    return (struct wgmma_sources){b,
                                  b + 1,
                                  sums - 5,
                                  sums,
                                  (unsigned)b[2].bits,
                                  ((int32_t)sums[-4].bits < 0) != ((int32_t)sums[-3].bits < 0),
                                  !a_in_registers && sums[-2].bits,
                                  sums[a_in_registers ? -2 : -1].bits};
}
