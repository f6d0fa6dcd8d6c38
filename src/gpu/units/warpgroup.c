/* wgmma. Each warp computes its own 16 rows when it issues the instruction. */
#include "gpu/access.h"
#include "gpu/tensor_map.h"
#include "gpu/units/product.h"

enum { ROWS = 16, ROW_SIZE = 32, MAX_COLUMNS = 256, PIECE = 16 };

/* An operand in shared memory is made of lines: rows, or if it is transposed, columns. */
struct descriptor {
    uint32_t start, leading, stride, base, mode;
};

static struct descriptor read_descriptor(const struct warp *w, const struct value *value)
{
    uint64_t bits = read_lane(w, value, lowest_bit(w->active));
    return (struct descriptor){(bits & 0x3fff) << 4, (bits >> 16 & 0x3fff) << 4,
                               (bits >> 32 & 0x3fff) << 4, bits >> 49 & 7, -(bits >> 62) & 3};
}

/* Where a square starts, before swizzling. Lines come in groups of eight, as wide as the swizzle.
 */
ALWAYS_INLINE uint32_t square_address(const struct descriptor *d, bool transposed, uint32_t group,
                                      uint32_t piece)
{
    bool swapped = transposed && !d->mode;
    uint32_t down = swapped ? d->leading : d->stride, across = swapped ? d->stride : d->leading;
    return d->start + group * down + (piece >> d->mode) * across +
           PIECE * (piece & ((1U << d->mode) - 1));
}

/* Reads `groups` of eight rows, each of `pieces` squares. Only 16-bit elements can be transposed.
 */
static bool read_squares(struct warp *w, const struct op *op, const struct value *descriptor,
                         bool transposed, unsigned first, unsigned groups, unsigned pieces,
                         uint8_t (*to)[SQUARE_BYTES])
{
    const struct descriptor d = read_descriptor(w, descriptor);
    const struct block *block = w->block;
    const uint8_t *shared = block->shared;
    const uint32_t unchecked_below = w->observer ? 0 : block->shared_bytes;
    for (unsigned group = first; group < first + groups; group++) {
        for (unsigned piece = 0; piece < pieces; piece++, to++) {
            uint32_t line = transposed ? square_address(&d, true, piece, group)
                                       : square_address(&d, false, group, piece);
            uint32_t addresses[8], highest = 0;
            for (uint32_t i = 0; i < 8; i++)
                addresses[i] = swizzled(line + (i * PIECE << d.mode), d.mode, d.base) & 0x3ffff;
            for (size_t i = 0; i < 8; i++)
                highest = MAX(highest, addresses[i]);
            for (size_t i = 0; UNLIKELY(highest >= unchecked_below) && i < 8; i++)
                if (!access_range(
                        w, op, lowest_bit(w->active),
                        &(struct range){WINDOW_SHARED | block->shared_start | addresses[i], PIECE,
                                        READS}))
                    return false;
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++)
                memcpy(*to + i * PIECE, shared + addresses[i], PIECE);
            if (transposed)
                transpose_8x8(*to, *to);
        }
    }
    return true;
}

static void pack_rows(uint8_t (*squares)[SQUARE_BYTES], size_t rows, size_t pieces, uint8_t *to)
{
    for (size_t row = 0; row < rows; row++)
        for (size_t piece = 0; piece < pieces; piece++, to += PIECE)
            memcpy(to, squares[row / 8 * pieces + piece] + row % 8 * PIECE, PIECE);
}

/* Each 8 columns take two pieces (fragment.h): the upper rows, then the lower. */
ALWAYS_INLINE void move_sums(const struct warp *w, const struct value *registers, unsigned n,
                             unsigned size, void *sums, bool to_registers)
{
    for (size_t piece = 0; piece < n / 4; piece++) {
        uint32_t *rows[2] = {row_at(w, registers[piece * size / 2].slot),
                             row_at(w, registers[(piece + 1) * size / 2 - 1].slot)};
        move_piece((uint8_t *)sums + (piece % 2 * 8 * n + piece / 2 * 8) * size, (size_t)n * size,
                   rows, size / 2, to_registers);
    }
}

static void accumulate(struct warp *w, const struct product *x, const struct wgmma_sources *sources)
{
    const struct insn *in = x->insn;
    size_t count = (size_t)ROWS * x->n;
    bool is_half = in->types[0] == TYPE_f16;
    uint16_t halves[ROWS * MAX_COLUMNS];
    if (!(read_predicate(w, sources->keeps_sums) & w->active)) {
        memset(x->sums, 0, count * sizeof *x->sums);
    } else if (is_half) {
        move_sums(w, sources->sums, x->n, 2, halves, false);
        for (size_t i = 0; i < count; i += VEC_LANES)
            vec_store(x->sums + i, vec_load_elements(halves + i, 2));
    } else {
        move_sums(w, sources->sums, x->n, 4, x->sums, false);
    }
    ISA(multiply_matrices)(w, x);
    for (size_t i = 0; is_half && i < count; i++)
        halves[i] = (uint16_t)x->sums[i];
    if (is_half)
        move_sums(w, in->dst, x->n, 2, halves, true);
    else
        move_sums(w, in->dst, x->n, 4, x->sums, true);
}

/* A's are in the order of a fragment's registers; B's by groups of columns. */
struct factors {
    _Alignas(64) uint8_t a[4][SQUARE_BYTES], b[MAX_COLUMNS / 8 * 4][SQUARE_BYTES];
};

static bool read_factors(struct warp *w, const struct op *op, const struct wgmma_sources *sources,
                         struct factors *f)
{
    const struct insn *in = op->insn;
    uint8_t by_rows[4][SQUARE_BYTES];
    bool in_registers = in->lists[1] > 1;
    if (!in_registers &&
        !read_squares(w, op, in->src, sources->a_transposed, w->index % 4 * 2, 2, 2, by_rows))
        return false;
    for (size_t i = 0; i < 4; i++)
        memcpy(f->a[i],
               in_registers ? (void *)row_at(w, in->src[i].slot) : by_rows[i % 2 * 2 + i / 2],
               SQUARE_BYTES);
    for (size_t size = type_size(in->types[1]), sign = size - 1;
         sources->negates && sign < sizeof f->a; sign += size)
        ((uint8_t *)f->a)[sign] ^= 0x80;
    return read_squares(w, op, sources->b, sources->b_transposed, 0, in->n / 8,
                        2U << (in->op == OP_wgmma_sp), f->b);
}

static void multiply_in_registers(struct warp *w, const struct insn *in,
                                  const struct wgmma_sources *sources, const struct factors *f,
                                  const struct dot_rule *rule)
{
    static const uint32_t zeros[WARP_SIZE];
    uint32_t copies[MAX_COLUMNS / 2][WARP_SIZE], *d[MAX_COLUMNS / 2];
    const uint32_t *c[MAX_COLUMNS / 2];
    bool keeps_sums = read_predicate(w, sources->keeps_sums) & w->active;
    for (size_t i = 0; i < in->dst_count; i++) {
        d[i] = row_at(w, in->dst[i].slot);
        c[i] = keeps_sums ? row_at(w, sources->sums[i].slot) : zeros;
        if (keeps_sums && c[i] != d[i]) /* another result may take its place */
            c[i] = memcpy(copies[i], c[i], ROW_BYTES);
    }
    const struct squares squares = {rule, type_format(in->types[1]), in->n, f->a, f->b, c, d};
    ISA(squares_multiply)(&squares);
}

static void multiply_as_tile(struct warp *w, const struct op *op,
                             const struct wgmma_sources *sources, struct factors *f)
{
    const struct insn *in = op->insn;
    unsigned sparse = in->op == OP_wgmma_sp;
    _Alignas(64) uint8_t a[ROWS * ROW_SIZE], b[sizeof f->b], partners[MAX_PARTNERS];
    _Alignas(64) uint32_t sums[ROWS * MAX_COLUMNS];
    struct product x = {in, op->detail, ROWS, in->n, in->k >> sparse, in->k, a, b, NULL, sums};
    for (size_t i = 0; i < sizeof a / PIECE; i++)
        memcpy(a + i * PIECE, f->a[i % 2 * 2 + i / 16] + i / 2 % 8 * PIECE, PIECE);
    pack_rows(f->b, in->n, 2U << sparse, b);
    if (sparse) {
        const uint32_t *metadata = row_at(w, sources->metadata->slot);
        ISA(find_partners)(&x, metadata, sources->selector, true, partners);
    }
    accumulate(w, &x, sources);
}

HANDLER(multiply_in_warpgroup)
{
    if (misses_lanes(w, ALL_LANES))
        return warp_meet(w, op);
    const struct wgmma_sources sources = wgmma_sources(op->insn);
    const struct dot_rule *rule = ISA(rule_for_squares)(w, op);
    struct factors factors;
    if (!read_factors(w, op, &sources, &factors))
        return NULL;
    if (rule)
        multiply_in_registers(w, op->insn, &sources, &factors, rule);
    else
        multiply_as_tile(w, op, &sources, &factors);
    return op + 1;
}

HANDLER(commit_or_wait)
{
    if (misses_lanes(w, ALL_LANES))
        return warp_meet(w, op);
    if (!speaks_for_warp(w))
        return op + 1;
    if (op->insn->op == OP_wgmma_commit)
        warpgroup_commit(w);
    else
        warpgroup_wait(w, (uint32_t)op->insn->src[0].bits);
    return go_on_if_ready(w, op);
}

handler *ISA(bind_warpgroup)(struct op *op, struct binding how)
{
    op->detail = how.lane_by_lane;
    return is_wgmma(op->insn) ? multiply_in_warpgroup : commit_or_wait;
}
