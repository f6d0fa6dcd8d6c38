/* The attributes of kernels. The kernel of a library is the same object as its function. */
#include "cuda/driver/driver.h"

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

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    TRY(check_function(function));
    REQUIRE(module);
    *module = function->module;
    return CUDA_SUCCESS;
}

CUresult cuFuncIsLoaded(CUfunctionLoadingState *state, CUfunction function)
{
    TRY(check_function(function));
    REQUIRE(state);
    *state = CU_FUNCTION_LOADING_STATE_LOADED;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    TRY(check_function((CUfunction)kernel));
    REQUIRE(function);
    *function = (CUfunction)kernel;
    return CUDA_SUCCESS;
}

#define FUNCTION ((CUfunction)kernel)
// clang-format off
SAME(cuFuncLoad, check_function(function), CUfunction function)
SAME(cuFuncSetSharedMemConfig, width <= CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE ? check_function(function) : CUDA_ERROR_INVALID_VALUE, CUfunction function, CUsharedconfig width)
SAME(cuKernelGetLibrary, cuFuncGetModule((CUmodule *)library, FUNCTION), CUlibrary *library, CUkernel kernel)
SAME(cuKernelGetAttribute, device ? check_device(device) : cuFuncGetAttribute(value, attribute, FUNCTION), int *value, CUfunction_attribute attribute, CUkernel kernel, CUdevice device)
SAME(cuKernelSetAttribute, device ? check_device(device) : cuFuncSetAttribute(FUNCTION, attribute, value), CUfunction_attribute attribute, int value, CUkernel kernel, CUdevice device)
SAME(cuKernelSetCacheConfig, device ? check_device(device) : cuFuncSetCacheConfig(FUNCTION, preference), CUkernel kernel, CUfunc_cache preference, CUdevice device)
SAME(cuKernelGetName, cuFuncGetName(name, FUNCTION), const char **name, CUkernel kernel)
SAME(cuKernelGetParamInfo, cuFuncGetParamInfo(FUNCTION, index, offset, size), CUkernel kernel, size_t index, size_t *offset, size_t *size)
// clang-format on
