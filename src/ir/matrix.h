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
