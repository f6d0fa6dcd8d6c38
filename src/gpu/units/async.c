/* cp.async and mbarriers. */
#include "gpu/async.h"
#include "gpu/bulk.h"

#include "gpu/units/span.h"

enum { MAX_ARRIVALS = (1 << 20) - 1 };

static struct copy *add_copy(struct warp *w, const struct op *op, uint32_t size,
                             const struct places *to)
{
    struct copy *copy = copies_add(w);
    if (!copy) {
        warp_fault(w, op, lowest_bit(w->active), ERROR_NO_MEMORY, "the host is out of memory");
        return NULL;
    }
    copy->size = size;
    memcpy(copy->to, to->host, sizeof copy->to);
    return copy;
}

/* A lane that reads fewer bytes than it copies may stand at the end of registered memory. */
static bool find_sources(struct warp *w, const struct op *op, uint32_t size, uint32_t lanes,
                         const uint8_t *valid, struct places *from)
{
    const struct value *address = &op->insn->src[1];
    uint32_t whole = 0;
    EACH_LANE(lane, lanes) {
        uint64_t at = access_address(w, address, SPACE_GLOBAL, lane);
        struct region region = valid[lane] < size && !memory_region(w->memory, at).size
                                   ? memory_any_region(w->memory, at)
                                   : (struct region){0};
        if (region.size && at % size == 0 &&
            range_fits(at - region.start, valid[lane], region.size))
            from->host[lane] = region.host + (at - region.start);
        else
            whole |= 1U << lane;
    }
    struct places found;
    if (!find_places(w, op, address, SPACE_GLOBAL, size, READS, whole, &found))
        return false;
    EACH_LANE(lane, whole)
        from->host[lane] = found.host[lane];
    return true;
}

HANDLER(copy_async)
{
    const struct insn *in = op->insn;
    uint32_t size = (uint32_t)in->src[2].bits, ignored = read_predicate(w, &in->src[4]),
             reading = 0;
    uint8_t valid[WARP_SIZE] = {0};
    EACH_LANE(lane, w->active & ~ignored) {
        valid[lane] =
            (uint8_t)(in->src[3].kind ? MIN(row_at(w, in->src[3].slot)[lane], size) : size);
        reading |= (uint32_t)(valid[lane] != 0) << lane;
    }
    struct places to, from = {0};
    struct copy *copy;
    if (!find_sources(w, op, size, reading, valid, &from) ||
        !find_shared_places(w, op, &in->src[0], SPACE_SHARED, size, WRITES, w->active, &to) ||
        !(copy = add_copy(w, op, size, &to)))
        return NULL;
    memcpy(copy->from, from.host, sizeof copy->from);
    memcpy(copy->valid, valid, sizeof valid);
    return op + 1;
}

HANDLER(commit_copies)
{
    copies_commit(w);
    return op + 1;
}

HANDLER(wait_for_copies)
{
    copies_complete(w, w->active,
                    has(op->insn, MOD_wait_all) ? ALL_GROUPS
                                                : (int)MIN(op->insn->src[0].bits, INT32_MAX));
    return op + 1;
}

static bool find_mbarriers(struct warp *w, const struct op *op, struct places *places)
{
    enum direction direction = op->insn->op >= OP_mbar_wait ? READS : UPDATES;
    return find_shared_places(w, op, &op->insn->src[0], op->insn->space, 8, direction, w->active,
                              places);
}

static void show_lane(const struct warp *w, const struct insn *in, unsigned lane, struct sync sync)
{
    if (LIKELY(!w->observer))
        return;
    sync.insn = in;
    sync.object = (uint32_t)access_address(w, &in->src[0], in->space, lane);
    observe_sync(w, sync);
}

HANDLER(arrive_after_copies)
{
    struct places places;
    if (!find_mbarriers(w, op, &places) || !add_copy(w, op, 0, &places))
        return NULL;
    EACH_LANE(lane, w->active) {
        bool counts = has(op->insn, MOD_noinc);
        show_lane(w, op->insn, lane, (struct sync){.count = counts});
        if (!counts)
            mbarrier_update(w->block->cluster, places.host[lane], 1, 0);
    }
    return op + 1;
}

static bool arrive(struct warp *w, const struct op *op, unsigned lane, struct mbarrier *barrier)
{
    const struct insn *in = op->insn;
    bool expects = has(in, MOD_expect_tx);
    uint32_t operand = row_at(w, op->b)[lane], count = in->src[1].kind && !expects ? operand : 1;
    if (count > barrier->pending)
        return warp_fault(w, op, lane, ERROR_TRAP, "%u arrivals on an mbarrier that waits for %u",
                          count, (unsigned)barrier->pending);
    int32_t bytes = expects ? (int32_t)(operand & MAX_ARRIVALS) : 0;
    show_lane(w, in, lane, (struct sync){.count = count, .bytes = bytes});
    write_lane(w, &in->dst[0], lane, read_bytes(barrier, 8));
    barrier->expected -= has(in, MOD_arrive_drop) ? count : 0;
    mbarrier_update(w->block->cluster, (uint8_t *)barrier, -(int32_t)count, bytes);
    return true;
}

HANDLER(change_mbarrier)
{
    const struct insn *in = op->insn;
    struct places places;
    if (!find_mbarriers(w, op, &places))
        return NULL;
    EACH_LANE(lane, w->active) {
        struct mbarrier *barrier = (struct mbarrier *)places.host[lane];
        int32_t amount = (int32_t)(row_at(w, op->b)[lane] & MAX_ARRIVALS);
        if (in->op == OP_mbar_init) {
            show_lane(w, in, lane, (struct sync){.count = (uint32_t)amount});
            *barrier = (struct mbarrier){.expected = (uint32_t)amount, .pending = (uint32_t)amount};
        } else if (in->op == OP_mbar_tx) {
            amount = has(in, MOD_expect_tx) ? amount : -amount;
            show_lane(w, in, lane, (struct sync){.bytes = amount});
            mbarrier_update(w->block->cluster, places.host[lane], 0, amount);
        } else if (in->op == OP_mbar_arrive && !arrive(w, op, lane, barrier)) {
            return NULL;
        }
    }
    return op + 1;
}

/* The operand is a phase's parity, or a state from an arrival, which starts with that parity. */
static uint32_t completed_phases(const struct warp *w, const struct op *op,
                                 const struct places *places)
{
    uint32_t done = 0;
    EACH_LANE(lane, w->active)
        done |=
            (((const struct mbarrier *)places->host[lane])->phase ^ (row_at(w, op->b)[lane] & 1))
            << lane;
    return done;
}

HANDLER(test_mbarrier)
{
    struct places places;
    if (!find_mbarriers(w, op, &places))
        return NULL;
    uint32_t done = completed_phases(w, op, &places);
    if (done != w->active) {
        cluster_complete_arrivals(w->block->cluster);
        const uint8_t *previous = NULL;
        EACH_LANE(lane, w->active & ~done) {
            if (places.host[lane] != previous &&
                !bulks_complete_for(w->block->cluster, places.host[lane]))
                return warp_stop(w, op, WARP_FAULTED);
            previous = places.host[lane];
        }
        done = completed_phases(w, op, &places);
    }
    if (done != w->active) {
        warp_poll(w, POLL_MBARRIER, POLL_FAILED);
        w->polled_at = op;
        w->polled_address =
            access_address(w, &op->insn->src[0], op->insn->space, lowest_bit(w->active & ~done));
    }
    unsigned first = lowest_bit(w->active);
    show_lane(w, op->insn, first,
              (struct sync){.count = row_at(w, op->b)[first] & 1, .failed = done != w->active});
    write_predicate(w, op->d, done);
    return op + 1;
}

static uint64_t pending_count(uint64_t state)
{
    struct mbarrier barrier;
    memcpy(&barrier, &state, sizeof barrier);
    return barrier.pending;
}

PER_LANE(read_pending_count, pending_count(a))

handler *ISA(bind_async)(struct op *op)
{
    static handler *const handlers[OP_COUNT] = {
        [OP_cp_async] = copy_async,
        [OP_cp_commit] = commit_copies,
        [OP_cp_wait] = wait_for_copies,
        [OP_cp_arrive] = arrive_after_copies,
        [OP_mbar_init] = change_mbarrier,
        [OP_mbar_inval] = change_mbarrier,
        [OP_mbar_arrive] = change_mbarrier,
        [OP_mbar_tx] = change_mbarrier,
        [OP_mbar_wait] = test_mbarrier,
        [OP_mbar_parity] = test_mbarrier,
        [OP_mbar_pending] = read_pending_count,
    };
    return handlers[op->insn->op];
}
