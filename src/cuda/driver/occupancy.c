/* How many blocks and clusters the card would hold. */
#include "cuda/driver/driver.h"

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, CUfunction function,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags)
{
    TRY(check_function(function));
    REQUIRE(blocks && threads > 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    *blocks =
        (int)blocks_per_sm(&the_device.gpu, function->kernel, (uint32_t)threads, shared_bytes);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared_bytes)
{
    return cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}

CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, CUfunction function, int blocks,
                                                 int threads)
{
    TRY(check_function(function));
    const struct gpu *gpu = &the_device.gpu;
    const struct kernel *kernel = function->kernel;
    REQUIRE(bytes && blocks > 0 && threads > 0 &&
            (unsigned)blocks <= blocks_per_sm(gpu, kernel, (uint32_t)threads, 0));
    /* As on the card, the driver's own share of each block is not taken off. */
    size_t each =
        (size_t)(gpu->sm_shared_bytes / blocks / gpu->shared_granule) * (size_t)gpu->shared_granule;
    *bytes = MIN(each - kernel->program->shared_bytes, kernel->max_dynamic_shared_bytes);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int *grid, int *block, CUfunction function,
                                                   CUoccupancyB2DSize shared_for,
                                                   size_t shared_bytes, int limit, unsigned flags)
{
    TRY(check_function(function));
    REQUIRE(grid && block && limit >= 0 && flags <= CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
    const struct gpu *gpu = &the_device.gpu;
    int largest = (int)largest_block(gpu, function->kernel), best = 0;
    largest = limit ? MIN(largest, limit) : largest;
    *grid = *block = 0;
    for (int threads = largest; threads > 0; threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
        int blocks = (int)blocks_per_sm(gpu, function->kernel, (uint32_t)threads,
                                        shared_for ? shared_for(threads) : shared_bytes);
        if (blocks * threads > best) {
            best = blocks * threads;
            *grid = blocks * gpu->sm_count;
            *block = threads;
        }
    }
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxPotentialBlockSize(int *grid, int *block, CUfunction function,
                                          CUoccupancyB2DSize shared_for, size_t shared_bytes,
                                          int limit)
{
    return cuOccupancyMaxPotentialBlockSizeWithFlags(grid, block, function, shared_for,
                                                     shared_bytes, limit, 0);
}

CUresult cuOccupancyMaxPotentialClusterSize(int *size, CUfunction function,
                                            const CUlaunchConfig *config)
{
    TRY(check_function(function));
    REQUIRE(size && config);
    *size = (int)largest_cluster(function->kernel);
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *config)
{
    TRY(check_function(function));
    REQUIRE(clusters && config && (config->attrs || !config->numAttrs));
    struct launch launch = {.kernel = function->kernel,
                            .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
                            .dynamic_shared_bytes = config->sharedMemBytes};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(read_launch_attribute(&config->attrs[i], &launch));
    TRY(settle_cluster(&launch));
    *clusters = (int)resident_clusters(&the_device.gpu, &launch);
    return CUDA_SUCCESS;
}
