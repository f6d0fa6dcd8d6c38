/* One warp's share of a matrix product, as mma, wmma and wgmma hand it to the tensor core. */
#pragma once

#include "gpu/units/fragment.h"
#include "numerics/dot_simd.h"

/* The layout is that of a tile (numerics/dot.h). */
struct product {
    const struct insn *insn;
    bool lane_by_lane;
    unsigned m, n, k, b_length; /* k counts the elements of A that are stored */
    const uint8_t *a, *b, *partners;
    uint32_t *sums;
};

enum { MAX_PARTNERS = 16 * TILE_MAX_K };

/* Reads a sparse A's metadata. `long_k` says that A takes four registers. */
void ISA(find_partners)(struct product *x, const uint32_t *metadata, unsigned selector, bool long_k,
                        uint8_t partners[MAX_PARTNERS]);
void ISA(multiply_matrices)(const struct warp *w, const struct product *x);

/* The rule, if an instruction can be done by squares_multiply; otherwise NULL. */
const struct dot_rule *ISA(rule_for_squares)(const struct warp *w, const struct op *op);
