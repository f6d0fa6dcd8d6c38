/* How many blocks fit on an SM. */
#include "gpu/grid.h"

/* Registers are handed out by warp, within one partition of the SM. */
static unsigned warps_by_registers(const struct gpu *gpu, const struct kernel *kernel)
{
    uint64_t per_warp =
        round_up((uint64_t)kernel->registers * WARP_SIZE, (uint64_t)gpu->register_granule);
    return (unsigned)((uint64_t)(gpu->sm_registers / gpu->sm_partitions) / per_warp) *
           (unsigned)gpu->sm_partitions;
}

unsigned largest_block(const struct gpu *gpu, const struct kernel *kernel)
{
    const struct ptx_function *function = kernel->symbol->function;
    uint64_t threads = MIN((uint64_t)gpu->max_block_threads,
                           (uint64_t)warps_by_registers(gpu, kernel) * WARP_SIZE);
    const uint32_t *bound =
        function->required_threads[0] ? function->required_threads : function->max_threads;
    return (unsigned)(bound[0] ? MIN(threads, volume(bound)) : threads);
}

unsigned blocks_per_sm(const struct gpu *gpu, const struct kernel *kernel, uint32_t threads,
                       uint64_t dynamic_shared_bytes)
{
    if (!threads || threads > (uint32_t)gpu->max_block_threads ||
        dynamic_shared_bytes > kernel->max_dynamic_shared_bytes)
        return 0;
    uint64_t shared =
        round_up(RESERVED_SHARED_BYTES + kernel->program->shared_bytes + dynamic_shared_bytes,
                 (uint64_t)gpu->shared_granule);
    uint64_t warps = MIN((unsigned)gpu->sm_threads / WARP_SIZE, warps_by_registers(gpu, kernel));
    uint64_t blocks =
        MIN(warps / divide_up(threads, WARP_SIZE), (uint64_t)gpu->sm_shared_bytes / shared);
    return (unsigned)MIN(blocks, (uint64_t)gpu->sm_blocks);
}

/* We spread pairs of SMs evenly over the GPCs. Which ones are fused off differs from card to card.
 */
unsigned resident_clusters(const struct gpu *gpu, const struct launch *launch)
{
    unsigned per_sm = blocks_per_sm(gpu, launch->kernel, (uint32_t)volume(launch->block),
                                    launch->dynamic_shared_bytes);
    unsigned gpcs = (unsigned)gpu->gpc_count, pairs = (unsigned)gpu->sm_count / 2, clusters = 0;
    if (cluster_blocks(launch) == 1)
        return per_sm * (unsigned)gpu->sm_count;
    for (unsigned i = 0; i < gpcs; i++)
        clusters += 2 * (pairs / gpcs + (i < pairs % gpcs)) * per_sm / cluster_blocks(launch);
    return clusters;
}
