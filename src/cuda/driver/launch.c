/* Kernels: their attributes, their occupancy, and launching them. */
#include "cuda/driver/driver.h"

#include <stdlib.h>

static int constant_bytes(const struct ptx_module *ptx)
{
    uint64_t bytes = 0;
    EACH_ITEM(symbol, ptx->symbols)
        if ((*symbol)->space == SPACE_CONST)
            bytes = round_up(bytes, MAX((*symbol)->alignment, 1)) + (*symbol)->size;
    return (int)bytes;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    TRY(check_function(function));
    REQUIRE(value && attribute < CU_FUNC_ATTRIBUTE_MAX);
    const struct kernel *kernel = function->kernel;
    // clang-format off
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: *value = (int)largest_block(&the_device.gpu, kernel); break;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: *value = (int)kernel->program->shared_bytes; break;
    case CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES: *value = constant_bytes(kernel->symbol->module); break;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: *value = (int)kernel->program->routines.items[0].frame_bytes; break;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: *value = (int)kernel->registers; break;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: *value = (int)kernel->symbol->module->target; break;
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: *value = (int)gpu_architecture(&the_device.gpu); break;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: *value = (int)kernel->max_dynamic_shared_bytes; break;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: *value = kernel->preferred_carveout; break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET: *value = kernel->symbol->function->explicit_cluster; break;
    case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH ... CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
        *value = (int)kernel->cluster[attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH]; break;
    case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED: *value = kernel->allows_large_cluster; break;
    case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE: *value = kernel->cluster_policy; break;
    default: *value = 0;
    }
    // clang-format on
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    TRY(check_function(function));
    struct kernel *kernel = function->kernel;
    if (attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        REQUIRE(value >= 0 && value <= the_device.gpu.block_shared_bytes_optin -
                                           (int)kernel->program->shared_bytes);
        kernel->max_dynamic_shared_bytes = (uint32_t)value;
    } else if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
        REQUIRE(value >= -1 && value <= 100);
        kernel->preferred_carveout = value;
    } else if (attribute == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED) {
        kernel->allows_large_cluster = value != 0;
    } else if (attribute == CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE) {
        REQUIRE(value >= 0 && value <= CU_CLUSTER_SCHEDULING_POLICY_LOAD_BALANCING);
        kernel->cluster_policy = value;
    } else {
        unsigned axis = attribute - CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
        REQUIRE(axis < 3 && value >= 0 && !kernel->symbol->function->required_cluster[0]);
        kernel->cluster[axis] = (uint32_t)value;
    }
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference)
{
    TRY(check_function(function));
    REQUIRE(preference <= CU_FUNC_CACHE_PREFER_EQUAL);
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    TRY(check_function(function));
    REQUIRE(name);
    *name = function->kernel->symbol->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    TRY(check_function(function));
    const struct program *program = function->kernel->program;
    REQUIRE(offset && index < program->parameters.count);
    *offset = program->parameters.items[index].offset;
    if (size)
        *size = program->parameters.items[index].size;
    return CUDA_SUCCESS;
}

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

static unsigned largest_cluster(const struct kernel *kernel)
{
    const struct gpu *gpu = &the_device.gpu;
    return (unsigned)(kernel->allows_large_cluster ? gpu->largest_cluster : gpu->portable_cluster);
}

/* Takes the kernel's own size if the launch names none. */
static CUresult settle_cluster(struct launch *launch)
{
    const struct kernel *kernel = launch->kernel;
    const struct ptx_function *bounds = kernel->symbol->function;
    uint32_t *size = launch->cluster;
    if (!(size[0] | size[1] | size[2]))
        memcpy(size, kernel->cluster, sizeof kernel->cluster);
    if (!(size[0] | size[1] | size[2]) && !bounds->explicit_cluster)
        return CUDA_SUCCESS;
    for (unsigned axis = 0; axis < 3; axis++)
        if (size[axis] - 1 >= largest_cluster(kernel) || launch->grid[axis] % size[axis] ||
            (kernel->cluster[axis] && size[axis] != kernel->cluster[axis]))
            return CUDA_ERROR_INVALID_CLUSTER_SIZE;
    bool fits = volume(size) <= largest_cluster(kernel) &&
                (!bounds->max_cluster_blocks || volume(size) <= bounds->max_cluster_blocks);
    return fits ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CLUSTER_SIZE;
}

static CUresult check_shape(const struct launch *launch)
{
    const struct gpu *gpu = &the_device.gpu;
    const struct kernel *kernel = launch->kernel;
    const struct ptx_function *bounds = kernel->symbol->function;
    for (unsigned axis = 0; axis < 3; axis++) {
        REQUIRE(launch->grid[axis] && launch->grid[axis] <= (uint32_t)gpu->max_grid[axis]);
        REQUIRE(launch->block[axis] && launch->block[axis] <= (uint32_t)gpu->max_block[axis]);
        REQUIRE(!bounds->required_threads[0] ||
                launch->block[axis] == bounds->required_threads[axis]);
    }
    uint64_t threads = volume(launch->block);
    REQUIRE(threads <= (uint64_t)gpu->max_block_threads &&
            (!bounds->max_threads[0] || threads <= volume(bounds->max_threads)));
    REQUIRE(launch->dynamic_shared_bytes <= kernel->max_dynamic_shared_bytes);
    if (threads > largest_block(gpu, kernel))
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    uint64_t resident =
        (uint64_t)blocks_per_sm(gpu, kernel, (uint32_t)threads, launch->dynamic_shared_bytes) *
        (uint64_t)gpu->sm_count;
    return launch->cooperative && volume(launch->grid) > resident
               ? CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE
               : CUDA_SUCCESS;
}

/* Arguments come as a pointer to each, or already packed, through `extra`. */
static CUresult pack_arguments(const struct program *program, void **arguments, void **extra,
                               uint8_t *packed)
{
    memset(packed, 0, program->parameter_bytes);
    if (!extra) {
        for (uint32_t i = 0; i < program->parameters.count; i++) {
            REQUIRE(arguments && arguments[i]);
            memcpy(packed + program->parameters.items[i].offset, arguments[i],
                   program->parameters.items[i].size);
        }
        return CUDA_SUCCESS;
    }
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; (uintptr_t)extra[0] != CU_LAUNCH_PARAM_END_AS_INT; extra += 2) {
        if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
            buffer = extra[1];
        else if ((uintptr_t)extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT)
            size = extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    REQUIRE(!arguments && buffer && size);
    memcpy(packed, buffer, MIN(*size, program->parameter_bytes));
    return CUDA_SUCCESS;
}

static CUresult read_attribute(const CUlaunchAttribute *attribute, struct launch *launch)
{
    switch (attribute->id) {
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
        launch->cooperative = attribute->value.cooperative;
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_IGNORE: /* and those that only tune speed */
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION: /* overlap is allowed, not promised
                                                                 */
        return CUDA_SUCCESS;
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION:
        memcpy(launch->cluster, &attribute->value.clusterDim, sizeof launch->cluster);
        return CUDA_SUCCESS;
    default:
        softgpu_private_refuse("launch attribute %d is not supported", attribute->id);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    struct stream *stream;
    REQUIRE(config && (config->attrs || !config->numAttrs));
    TRY(check_function(function));
    TRY(find_stream(config->hStream, &stream));
    uint8_t packed[MAX_PARAMETER_BYTES];
    struct launch launch = {function->kernel,
                            {config->gridDimX, config->gridDimY, config->gridDimZ},
                            {config->blockDimX, config->blockDimY, config->blockDimZ},
                            {0},
                            config->sharedMemBytes,
                            packed,
                            false};
    for (unsigned i = 0; i < config->numAttrs; i++)
        TRY(read_attribute(&config->attrs[i], &launch));
    TRY(check_shape(&launch));
    TRY(settle_cluster(&launch));
    TRY(pack_arguments(launch.kernel->program, arguments, extra, packed));
    if (!stream_launch(&the_device, stream, &launch))
        return CUDA_ERROR_OUT_OF_MEMORY;
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    return blocking && !strcmp(blocking, "1") ? wait_for_stream(stream) : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x, block_y,
                             block_z, shared_bytes, stream, NULL,    0};
    return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **arguments)
{
    CUlaunchAttribute cooperative = {.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    CUlaunchConfig config = {grid_x,  grid_y,       grid_z, block_x,      block_y,
                             block_z, shared_bytes, stream, &cooperative, 1};
    return cuLaunchKernelEx(&config, function, arguments, NULL);
}
