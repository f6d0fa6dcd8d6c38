/* While a kernel runs we only count how often each instruction executes. What that means for each
 * unit is worked out once, when the grid ends. */
#include "profile/counter.h"

#include "gpu/grid.h"
#include "ir/matrix.h"

#include <stdlib.h>

enum { BANKS = 32, BANK_BYTES = 4, SECTOR_SHIFT = 5 };

struct executions {
    uint64_t warps, issued_lanes, lanes;
};

struct notes {
    struct launch_record record;
    struct executions executions[]; /* by instruction */
};

static void grid_begins(struct observer *self, struct grid *grid)
{
    size_t count = grid->launch.kernel->program->code.count;
    if (!(grid->notes = calloc(1, sizeof(struct notes) + count * sizeof(struct executions))))
        ((struct counting_observer *)self)->deliver(NULL, grid->launch.kernel->name);
}

static void count_instruction(struct observer *self, const struct warp *w, const struct insn *in,
                              uint32_t lanes)
{
    (void)self;
    const struct grid *grid = w->block->cluster->grid;
    struct notes *notes = grid->notes;
    if (!notes)
        return;
    struct executions *executions =
        &notes->executions[in - grid->launch.kernel->program->code.items];
    unsigned issued = w->active == ALL_LANES ? WARP_SIZE : count_ones(w->active);
    executions->warps++;
    executions->issued_lanes += issued;
    executions->lanes += lanes == w->active ? issued : count_ones(lanes);
}

/* Adds a value to a short list unless it is there already. */
static bool add_distinct(uint64_t *list, unsigned *count, uint64_t value)
{
    for (unsigned i = *count; i--;)
        if (list[i] == value)
            return false;
    list[(*count)++] = value;
    return true;
}

unsigned sectors_touched(const struct access *access, uint32_t lanes)
{
    uint64_t sectors[WARP_SIZE], highest = 0;
    unsigned count = 0;
    EACH_LANE(lane, lanes) {
        uint64_t sector = access->address[lane] >> SECTOR_SHIFT;
        if (sector > highest)
            sectors[count++] = highest = sector;
        else
            add_distinct(sectors, &count, sector);
    }
    return count;
}

static bool pairs_agree(const struct access *access, uint32_t lanes, unsigned distance)
{
    EACH_LANE(lane, lanes)
        if (lanes >> (lane ^ distance) & 1 &&
            access->address[lane] != access->address[lane ^ distance])
            return false;
    return true;
}

/* A pass serves 128 bytes: the whole warp for words, a half or a quarter for wider accesses, twice
 * that if lanes read in pairs. It is repeated until each bank has given all its different words. */
unsigned shared_wavefronts(const struct access *access, uint32_t lanes, unsigned *conflicts)
{
    unsigned width = MAX(access->size, BANK_BYTES), group = BANKS * BANK_BYTES / width, total = 0;
    if (group < WARP_SIZE && access->insn->op == OP_ld &&
        (pairs_agree(access, lanes, 1) || pairs_agree(access, lanes, 2)))
        group *= 2;
    *conflicts = 0;
    for (unsigned first = 0; first < WARP_SIZE; first += group) {
        uint64_t words[BANKS][WARP_SIZE];
        unsigned counts[BANKS] = {0}, deepest = 0;
        EACH_LANE(lane, lanes & (uint32_t)(low_bits(group) << first)) {
            uint64_t word = access->address[lane] / BANK_BYTES;
            add_distinct(words[word % BANKS], &counts[word % BANKS], word);
            deepest = MAX(deepest, counts[word % BANKS]);
        }
        total += deepest;
        *conflicts += deepest - (deepest > 0);
    }
    return total;
}

static void count_access(struct observer *self, const struct warp *w, const struct access *access)
{
    (void)self;
    struct notes *notes = w->block->cluster->grid->notes;
    if (!notes)
        return;
    uint64_t *counters = notes->record.counters, size = access->size;
    uint32_t lanes[SPACE_PARAM + 1] = {0};
    if (access->insn->space == SPACE_GENERIC || access->insn->op == OP_cp_async) {
        EACH_LANE(lane, access->lanes)
            lanes[address_space(access->address[lane])] |= 1U << lane;
    } else {
        lanes[access->insn->space] = access->lanes;
    }
    if (lanes[SPACE_GLOBAL]) {
        enum counter bytes = access->direction == READS    ? COUNTER_global_load_bytes
                             : access->direction == WRITES ? COUNTER_global_store_bytes
                                                           : COUNTER_global_atomic_bytes;
        counters[bytes] += size * count_ones(lanes[SPACE_GLOBAL]);
        counters[bytes + 1] += sectors_touched(access, lanes[SPACE_GLOBAL]);
    }
    if (lanes[SPACE_SHARED]) {
        unsigned conflicts;
        counters[access->direction == READS ? COUNTER_shared_load_bytes
                                            : COUNTER_shared_store_bytes] +=
            size * count_ones(lanes[SPACE_SHARED]);
        counters[COUNTER_shared_wavefronts] +=
            shared_wavefronts(access, lanes[SPACE_SHARED], &conflicts);
        counters[COUNTER_shared_bank_conflicts] += conflicts;
    }
    counters[COUNTER_local_bytes] += size * count_ones(lanes[SPACE_LOCAL]);
    counters[COUNTER_constant_bytes] += size * count_ones(lanes[SPACE_CONST] | lanes[SPACE_PARAM]);
}

static void count_range(struct observer *self, const struct warp *w, const struct insn *in,
                        const struct range *range)
{
    (void)self;
    struct notes *notes = w->block->cluster->grid->notes;
    if (notes && op_table[in->op].unit == UNIT_TMA && address_space(range->address) == SPACE_GLOBAL)
        notes->record.counters[range->direction == READS ? COUNTER_tma_load_bytes
                                                         : COUNTER_tma_store_bytes] += range->size;
}

static enum counter by_format(enum type type, enum counter fp64, enum counter fp32,
                              enum counter fp16, enum counter bf16)
{
    const struct format *f = type_format(type);
    return f == &FORMAT_F64 ? fp64 : f == &FORMAT_F16 ? fp16 : f == &FORMAT_BF16 ? bf16 : fp32;
}

static enum counter tensor_counter(enum type type)
{
    if (type_is_float(type) && type_bits(type) > 8)
        return by_format(type, COUNTER_tensor_fp64_flops, COUNTER_tensor_tf32_flops,
                         COUNTER_tensor_fp16_flops, COUNTER_tensor_bf16_flops);
    return type_is_float(type)    ? COUNTER_tensor_fp8_flops
           : type_bits(type) == 8 ? COUNTER_tensor_int8_ops
           : type_bits(type) == 4 ? COUNTER_tensor_int4_ops
                                  : COUNTER_tensor_binary_ops;
}

static void charge_floating(const struct insn *in, enum type type, const struct executions *n,
                            uint64_t *counters)
{
    uint64_t flops = in->op == OP_fma ? 2 : in->op >= OP_fadd && in->op <= OP_fmul;
    counters[by_format(type, COUNTER_fp64_instructions, COUNTER_fp32_instructions,
                       COUNTER_half_instructions, COUNTER_half_instructions)] += n->warps;
    counters[by_format(type, COUNTER_fp64_flops, COUNTER_fp32_flops, COUNTER_fp16_flops,
                       COUNTER_bf16_flops)] += flops * type_table[type].elements * n->lanes;
}

static void charge_product(const struct insn *in, const struct executions *n, uint64_t *counters)
{
    uint64_t operations = 2 * n->warps * (is_wgmma(in) ? in->m / 4 : in->m) * in->n * in->k;
    if (is_quad_pair_mma(in)) {
        counters[COUNTER_fp32_instructions] += n->warps;
        counters[COUNTER_fp32_flops] += 4 * operations;
    } else {
        counters[COUNTER_tensor_instructions] += n->warps;
        counters[tensor_counter(in->types[1])] += operations;
    }
}

static void charge(const struct insn *in, const struct executions *n, uint64_t *counters)
{
    enum unit unit = op_table[in->op].unit;
    enum type compared = in->op == OP_setp || in->op == OP_set ? in->src[0].type : TYPE_NONE;
    counters[COUNTER_warp_instructions] += n->warps;
    counters[COUNTER_thread_instructions] += n->issued_lanes;
    if (unit == UNIT_FLOATING || type_is_float(compared)) {
        charge_floating(in, compared ? compared : in->types[0], n, counters);
    } else if (unit == UNIT_TENSOR) {
        charge_product(in, n, counters);
    } else if (unit == UNIT_TMA || unit == UNIT_TEXTURE) {
        counters[unit == UNIT_TMA ? COUNTER_tma_instructions : COUNTER_texture_instructions] +=
            n->warps;
    } else if (unit == UNIT_SFU) {
        counters[COUNTER_sfu_instructions] += n->warps;
        counters[COUNTER_sfu_ops] += n->lanes * type_table[in->types[0]].elements;
        /* The unit takes angles in turns, so the card multiplies first. */
        counters[COUNTER_fp32_flops] += in->op == OP_sin || in->op == OP_cos ? n->lanes : 0;
    } else if (unit == UNIT_CONVERT &&
               (type_is_float(in->types[0]) || type_is_float(in->types[1]))) {
        counters[COUNTER_convert_instructions] += n->warps;
    } else if (unit <= UNIT_CONVERT) {
        counters[COUNTER_int_instructions] += n->warps;
        counters[COUNTER_int_ops] += unit == UNIT_MOVE ? 0 : n->lanes;
    } else {
        counters[unit == UNIT_LSU || in->op == OP_shfl ? COUNTER_lsu_instructions
                                                       : COUNTER_control_instructions] += n->warps;
    }
}

static void grid_ends(struct observer *self, struct grid *grid, bool completed)
{
    const struct launch *launch = &grid->launch;
    const struct kernel *kernel = launch->kernel;
    struct notes *notes = grid->notes;
    struct launch_record *record = &notes->record;
    for (uint32_t i = 0; i < kernel->program->code.count; i++)
        charge(&kernel->program->code.items[i], &notes->executions[i], record->counters);
    memcpy(record->grid, launch->grid, sizeof record->grid);
    memcpy(record->block, launch->block, sizeof record->block);
    record->registers = kernel->knows_registers ? kernel->registers : 0;
    record->shared_bytes = kernel->program->shared_bytes + launch->dynamic_shared_bytes;
    record->completed = completed;
    ((struct counting_observer *)self)->deliver(record, kernel->name);
    free(notes);
}

struct counting_observer counting_observer(void (*deliver)(const struct launch_record *,
                                                           const char *))
{
    return (struct counting_observer){
        {grid_begins, count_instruction, count_access, count_range, grid_ends}, deliver};
}
