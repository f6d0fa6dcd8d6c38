/* Launches, and questions about kernels. */
#include "cuda/runtime/runtime.h"

enum { MAX_NESTED_LAUNCHES = 16 };

/* What <<< >>> said. Its arguments are evaluated afterwards, and may launch kernels themselves. */
static _Thread_local struct configuration {
    dim3 grid, block;
    size_t shared_bytes;
    cudaStream_t stream;
} configurations[MAX_NESTED_LAUNCHES];
static _Thread_local unsigned configuration_count;

_Static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute),
               "the two APIs share launch attributes");

static cudaError_t configure(const cudaLaunchConfig_t *c, const void *kernel,
                             CUlaunchConfig *config, CUfunction *function)
{
    REQUIRE(c);
    TRY(find_function(kernel, function));
    REQUIRE(c->dynamicSmemBytes <= UINT32_MAX);
    *config = (CUlaunchConfig){c->gridDim.x,
                               c->gridDim.y,
                               c->gridDim.z,
                               c->blockDim.x,
                               c->blockDim.y,
                               c->blockDim.z,
                               (unsigned)c->dynamicSmemBytes,
                               c->stream,
                               (CUlaunchAttribute *)c->attrs,
                               c->numAttrs};
    return cudaSuccess;
}

static bool is_possible_shape(dim3 grid, dim3 block)
{
    const unsigned sizes[] = {block.x, block.y, block.z, grid.x, grid.y, grid.z};
    int limit = 0;
    for (unsigned i = 0; i < COUNT_OF(sizes); i++)
        if (cuDeviceGetAttribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + i, 0) ||
            sizes[i] - 1 >= (unsigned)limit)
            return false;
    return !cuDeviceGetAttribute(&limit, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 0) &&
           block.x * block.y * block.z <= (unsigned)limit;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *c, const void *kernel, void **arguments)
{
    CUlaunchConfig config;
    CUfunction function;
    TRY(configure(c, kernel, &config, &function));
    CUresult result = cuLaunchKernelEx(&config, function, arguments, NULL);
    /* CUDA 12 has an error of its own for this. */
    if (result == CUDA_ERROR_INVALID_VALUE && runtime_version < 13000 &&
        !is_possible_shape(c->gridDim, c->blockDim))
        return remember(cudaErrorInvalidConfiguration);
    return remember(result);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int *size, const void *kernel,
                                                 const cudaLaunchConfig_t *c)
{
    CUlaunchConfig config;
    CUfunction function;
    TRY(configure(c, kernel, &config, &function));
    return remember(cuOccupancyMaxPotentialClusterSize(size, function, &config));
}

cudaError_t cudaOccupancyMaxActiveClusters(int *count, const void *kernel,
                                           const cudaLaunchConfig_t *c)
{
    CUlaunchConfig config;
    CUfunction function;
    TRY(configure(c, kernel, &config, &function));
    return remember(cuOccupancyMaxActiveClusters(count, function, &config));
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernelExC(&(cudaLaunchConfig_t){grid, block, shared_bytes, stream, NULL, 0},
                               kernel, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    cudaLaunchAttribute cooperative = {.id = cudaLaunchAttributeCooperative, .val.cooperative = 1};
    return cudaLaunchKernelExC(
        &(cudaLaunchConfig_t){grid, block, shared_bytes, stream, &cooperative, 1}, kernel,
        arguments);
}

cudaError_t cudaGetKernel(cudaKernel_t *handle, const void *kernel)
{
    return cudaGetFuncBySymbol((cudaFunction_t *)handle, kernel);
}

// NOLINTBEGIN(bugprone-reserved-identifier): these names are nvcc's

EXPORT unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                            cudaStream_t stream)
{
    if (configuration_count == MAX_NESTED_LAUNCHES) {
        softgpu_private_refuse(
            "more than %d launches inside each other's arguments are not supported",
            MAX_NESTED_LAUNCHES);
        return remember(cudaErrorNotSupported);
    }
    configurations[configuration_count++] =
        (struct configuration){grid, block, shared_bytes, stream};
    return 0;
}

EXPORT cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                              cudaStream_t *stream)
{
    TRY(configuration_count ? cudaSuccess : cudaErrorMissingConfiguration);
    const struct configuration *top = &configurations[--configuration_count];
    *grid = top->grid;
    *block = top->block;
    *shared_bytes = top->shared_bytes;
    *stream = top->stream;
    return cudaSuccess;
}

/* nvcc's code keeps this handle for good, so it is the host address, which outlives any reset. */
EXPORT cudaError_t __cudaGetKernel(cudaKernel_t *handle, const void *kernel)
{
    *handle = (cudaKernel_t)kernel;
    return cudaSuccess;
}

EXPORT cudaError_t __cudaLaunchKernel(cudaKernel_t handle, dim3 grid, dim3 block, void **arguments,
                                      size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

// NOLINTEND(bugprone-reserved-identifier)

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *answer, const void *kernel)
{
    CUfunction function;
    TRY(find_function(kernel, &function));
    REQUIRE(answer);
    int all[CU_FUNC_ATTRIBUTE_MAX];
    for (unsigned i = 0; i < CU_FUNC_ATTRIBUTE_MAX; i++)
        TRY(cuFuncGetAttribute(&all[i], i, function));
#define OF(name) all[CU_FUNC_ATTRIBUTE_##name]
    *answer = (struct cudaFuncAttributes){
        .sharedSizeBytes = (size_t)OF(SHARED_SIZE_BYTES),
        .constSizeBytes = (size_t)OF(CONST_SIZE_BYTES),
        .localSizeBytes = (size_t)OF(LOCAL_SIZE_BYTES),
        .maxThreadsPerBlock = OF(MAX_THREADS_PER_BLOCK),
        .numRegs = OF(NUM_REGS),
        .ptxVersion = OF(PTX_VERSION),
        .binaryVersion = OF(BINARY_VERSION),
        .maxDynamicSharedSizeBytes = OF(MAX_DYNAMIC_SHARED_SIZE_BYTES),
        .preferredShmemCarveout = OF(PREFERRED_SHARED_MEMORY_CARVEOUT),
        .clusterDimMustBeSet = OF(CLUSTER_SIZE_MUST_BE_SET),
        .requiredClusterWidth = OF(REQUIRED_CLUSTER_WIDTH),
        .requiredClusterHeight = OF(REQUIRED_CLUSTER_HEIGHT),
        .requiredClusterDepth = OF(REQUIRED_CLUSTER_DEPTH),
        .clusterSchedulingPolicyPreference = OF(CLUSTER_SCHEDULING_POLICY_PREFERENCE),
        .nonPortableClusterSizeAllowed = OF(NON_PORTABLE_CLUSTER_SIZE_ALLOWED),
    };
#undef OF
    return cudaSuccess;
}

/* Defines a function that is one call to the driver about the `function` of its `kernel`. */
#define ON_FUNCTION(name, call, ...)                                                               \
    cudaError_t name(__VA_ARGS__)                                                                  \
    {                                                                                              \
        CUfunction function;                                                                       \
        TRY(find_function(kernel, &function));                                                     \
        return remember((int)(call));                                                              \
    }

// clang-format off
ON_FUNCTION(cudaFuncSetAttribute, cuFuncSetAttribute(function, (CUfunction_attribute)attribute, value), const void *kernel, enum cudaFuncAttribute attribute, int value)
ON_FUNCTION(cudaFuncSetCacheConfig, cuFuncSetCacheConfig(function, (CUfunc_cache)preference), const void *kernel, enum cudaFuncCache preference)
ON_FUNCTION(cudaFuncSetSharedMemConfig, width <= cudaSharedMemBankSizeEightByte ? cudaSuccess : cudaErrorInvalidValue, const void *kernel, enum cudaSharedMemConfig width)
ON_FUNCTION(cudaFuncGetName, cuFuncGetName(name, function), const char **name, const void *kernel)
ON_FUNCTION(cudaFuncGetParamInfo, cuFuncGetParamInfo(function, index, offset, size), const void *kernel, size_t index, size_t *offset, size_t *size)
ON_FUNCTION(cudaGetFuncBySymbol, answer ? (*answer = function, cudaSuccess) : cudaErrorInvalidValue, cudaFunction_t *answer, const void *kernel)
ON_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessor, cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes),
            int *blocks, const void *kernel, int threads, size_t shared_bytes)
ON_FUNCTION(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, flags),
            int *blocks, const void *kernel, int threads, size_t shared_bytes, unsigned flags)
ON_FUNCTION(cudaOccupancyAvailableDynamicSMemPerBlock, cuOccupancyAvailableDynamicSMemPerBlock(bytes, function, blocks, threads),
            size_t *bytes, const void *kernel, int blocks, int threads)

// clang-format on
