// Operand lists for the programs in this folder.
#pragma once
#include "../matrices.h"

// Operand lists of mma: %0-%3 are D, %4-%11 A, %12-%15 B, %16-%19 C, %20 the sparsity metadata.
#define MMA_D2 "{%0,%1}"
#define MMA_D4 "{%0,%1,%2,%3}"
#define MMA_A1 "{%4}"
#define MMA_A2 "{%4,%5}"
#define MMA_A4 "{%4,%5,%6,%7}"
#define MMA_A8 "{%4,%5,%6,%7,%8,%9,%10,%11}"
#define MMA_B1 "{%12}"
#define MMA_B2 "{%12,%13}"
#define MMA_B4 "{%12,%13,%14,%15}"
#define MMA_C2 "{%16,%17}"
#define MMA_C4 "{%16,%17,%18,%19}"
#define MMA_OPERANDS(X)                                                                                         \
  : "+" X(d[0]), "+" X(d[1]), "+" X(d[2]), "+" X(d[3]) \
  : X(a[0]), X(a[1]), X(a[2]), X(a[3]), X(a[4]), X(a[5]), X(a[6]), X(a[7]), X(b[0]), X(b[1]), X(b[2]), X(b[3]), \
    X(c[0]), X(c[1]), X(c[2]), X(c[3]), "r"(meta)

// The metadata nibble that governs one chunk of one row of a sparse A (a chunk is 4 elements, or 2
// for tf32).
static inline u32 sparse_nibble(const u32 *lane_meta, Ty ta, bool long_k, int selector, int row,
                                int chunk)
{
    const u32 *quad = lane_meta + 4 * (row % 8);
    if (size_of(ta) == 1)
        return quad[2 * (long_k ? chunk / 8 : selector) + row / 8] >> 4 * (chunk % 8) & 15;
    return quad[long_k ? 2 * selector + chunk / 4 : selector] >>
               (16 * (row / 8) + 4 * (chunk % 4)) &
           15;
}
static inline u32 random_metadata(Ty ta)
{
    static const u32 PAIRS[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
    u32 m = 0;
    for (int i = 0; i < 8; i++)
        m = m << 4 | PAIRS[rnd() % (ta == TF32 ? 2 : 6)];
    return m;
}
// Expands packed A; meta holds 32 words for each 16 x k tile, tiles in row-major order.
static inline Mat expand_sparse(const Mat &P, const std::vector<u32> &meta, int k, bool long_k,
                                int selector)
{
    Mat A(P.ty, P.rows, 2 * P.cols);
    int width = P.ty == TF32 ? 2 : 4;
    for (int r = 0; r < A.rows; r++)
        for (int c = 0; c < A.cols; c += width) {
            u32 n = sparse_nibble(&meta[32 * (r / 16 * (A.cols / k) + c / k)], P.ty, long_k,
                                  selector, r % 16, c % k / width);
            if (width == 2)
                A.set(r, c + (n == 0xe), P.get(r, c / 2));
            else {
                A.set(r, c + n % 4, P.get(r, c / 2));
                A.set(r, c + n / 4, P.get(r, c / 2 + 1));
            }
        }
    return A;
}
