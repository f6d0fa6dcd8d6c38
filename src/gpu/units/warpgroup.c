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

/* The address of a line's 16-byte piece. Lines come in groups of eight, as wide as the swizzle. */
ALWAYS_INLINE uint32_t piece_address(const struct descriptor *d, bool transposed, uint32_t line,
                                     uint32_t piece)
{
    bool swapped = transposed && !d->mode;
    uint32_t down = swapped ? d->leading : d->stride, across = swapped ? d->stride : d->leading;
    uint32_t address = d->start + line / 8 * down + (piece >> d->mode) * across +
                       PIECE * ((line % 8 << d->mode) + (piece & ((1U << d->mode) - 1)));
    return swizzled(address, d->mode, d->base) & 0x3ffff;
}

ALWAYS_INLINE bool read_piece(struct warp *w, const struct op *op, uint32_t address, void *to)
{
    const struct block *block = w->block;
    const uint8_t *from = block->shared + address;
    if (UNLIKELY(address >= block->shared_bytes || w->observer) &&
        !access_range(w, op, lowest_bit(w->active),
                      &(struct range){WINDOW_SHARED | block->shared_start | address, PIECE, READS}))
        return false;
    memcpy(to, from, PIECE);
    return true;
}

/* Packs rows of a matrix, each of `size` bytes. Only 16-bit elements can be transposed. */
static bool read_rows(struct warp *w, const struct op *op, const struct value *descriptor,
                      bool transposed, unsigned first, unsigned count, size_t size, uint8_t *to)
{
    const struct descriptor d = read_descriptor(w, descriptor);
    for (unsigned top = 0; top < count; top += 8) {
        for (unsigned piece = 0; piece < size / PIECE; piece++) {
            uint8_t square[8][PIECE];
            for (unsigned i = 0; i < 8; i++)
                if (!read_piece(w, op,
                                transposed
                                    ? piece_address(&d, true, 8 * piece + i, (first + top) / 8)
                                    : piece_address(&d, false, first + top + i, piece),
                                square[i]))
                    return false;
            if (transposed)
                transpose_8x8(square, square);
            for (unsigned i = 0; i < 8; i++)
                memcpy(to + (top + i) * size + piece * PIECE, square[i], PIECE);
        }
    }
    return true;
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

HANDLER(multiply_in_warpgroup)
{
    static const struct fragment a_fragment = {
        .rows = ROWS, .row_bytes = ROW_SIZE, .lane_words = 1, .words = 4};
    if (misses_lanes(w, ALL_LANES))
        return warp_meet(w, op);
    const struct insn *in = op->insn;
    const struct wgmma_sources sources = wgmma_sources(in);
    unsigned bits = type_bits(in->types[1]), sparse = in->op == OP_wgmma_sp;
    _Alignas(64) uint8_t a[ROWS * ROW_SIZE], b[MAX_COLUMNS * 2 * ROW_SIZE], partners[MAX_PARTNERS];
    _Alignas(64) uint32_t sums[ROWS * MAX_COLUMNS];
    struct product x = {in, op->detail, ROWS, in->n, in->k >> sparse, in->k, a, b, NULL, sums};
    if (in->lists[1] > 1)
        move_fragment(w, &a_fragment, in->src, in->lists[1], a, false);
    else if (!read_rows(w, op, in->src, sources.a_transposed, w->index % 4 * ROWS, ROWS, ROW_SIZE,
                        a))
        return NULL;
    if (!read_rows(w, op, sources.b, sources.b_transposed, 0, in->n, (size_t)ROW_SIZE << sparse, b))
        return NULL;
    for (size_t sign = bits / 8 - 1; sources.negates && sign < sizeof a; sign += bits / 8)
        a[sign] ^= 0x80;
    if (sparse)
        ISA(find_partners)(&x, row_at(w, sources.metadata->slot), sources.selector, true, partners);
    accumulate(w, &x, &sources);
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
