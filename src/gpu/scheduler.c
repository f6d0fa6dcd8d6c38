#include "gpu/scheduler.h"

static uint64_t digest_of(const struct cluster *cluster)
{
    size_t bytes = cluster->grid->launch.kernel->program->register_bytes;
    uint64_t digest = 1;
    for (const struct block *block = cluster->blocks;
         block < cluster->blocks + cluster->block_count; block++) {
        for (uint32_t i = 0; i < block->warp_count; i++) {
            const struct warp *w = block->warps[i];
            digest += (uintptr_t)w->pc + w->active;
            for (size_t at = 0; w->status != WARP_EXITED && at < bytes; at += 8)
                digest =
                    (digest ^ digest >> 29 ^ read_bytes(w->banks[0] + at, 8)) * 0x9e3779b97f4a7c15;
        }
    }
    return digest;
}

static void report_barrier_deadlock(struct cluster *cluster)
{
    struct error others = {0};
    struct warp *first = NULL;
    for (struct block *block = cluster->blocks; block < cluster->blocks + cluster->block_count;
         block++) {
        for (uint32_t i = 0; i < block->warp_count; i++) {
            struct warp *w = block->warps[i];
            if (w->status == WARP_EXITED || (first && w->pc == first->pc))
                continue;
            if (!first) {
                first = w;
            } else if (strlen(others.text) < sizeof others.text / 4) {
                error_append(&others, "\n  warp %u waits at ", i);
                insn_append_place(w->pc[-1].insn, &others);
            }
        }
    }
    if (first)
        warp_fault(
            first, first->pc - 1, lowest_bit(first->active), ERROR_DEADLOCK,
            "deadlock: every warp of a block waits at a barrier that too few threads reach%s",
            others.text);
}

static enum cluster_state advance_in_order(const struct scheduler *self, struct cluster *cluster)
{
    (void)self;
    bool ran = false;
    cluster->waited = cluster->progressed = false;
    for (struct block *block = cluster->blocks; block < cluster->blocks + cluster->block_count;
         block++) {
        for (uint32_t i = 0; i < block->warp_count && !cluster->error->kind; i++) {
            if (block->warps[i]->status == WARP_READY) {
                warp_run(block->warps[i]);
                ran = true;
            }
        }
    }
    if (!ran)
        report_barrier_deadlock(cluster);
    if (cluster->error->kind)
        return CLUSTER_FAILED;
    if (!cluster->live_warps)
        return CLUSTER_DONE;
    uint64_t before = cluster->digest;
    if (cluster->progressed || !cluster->waited) {
        cluster->digest = 0;
        return CLUSTER_RUNNING;
    }
    /* One idle turn is common, and not worth a digest. */
    cluster->digest = before ? digest_of(cluster) : 1;
    return before && cluster->digest == before ? CLUSTER_STUCK : CLUSTER_POLLING;
}

const struct scheduler plain_scheduler = {advance_in_order};
