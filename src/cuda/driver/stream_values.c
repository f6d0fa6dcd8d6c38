/* Streams that write a value or wait for one. Both are small kernels, so a wait blocks no thread,
 * and one that nothing can end is reported like any other deadlock. */
#include "cuda/driver/streams.h"

static const char ptx[] =
    ".version 8.0 .target sm_70 .address_size 64\n"
    ".entry cuStreamValue(.param .u64 address, .param .u64 value, .param .u32 size, .param .u32 "
    "how) {\n"
    "  .reg .b64 a, v, x, t; .reg .b32 s, h; .reg .pred wide, p, q;\n"
    "  ld.param.u64 a, [address]; ld.param.u64 v, [value]; ld.param.u32 s, [size]; ld.param.u32 h, "
    "[how];\n"
    "  setp.eq.u32 wide, s, 8; setp.lt.u32 p, h, 4; @p bra again;\n"
    "  @wide st.release.sys.u64 [a], v; @!wide st.release.sys.u32 [a], v; exit;\n"
    "again:\n"
    "  @wide ld.acquire.sys.u64 x, [a]; @!wide ld.acquire.sys.s32 x, [a];\n"
    "  sub.s64 t, x, v; @!wide cvt.s64.s32 t, t; setp.eq.u32 q, h, 0; setp.ge.and.s64 p, t, 0, q; "
    "@p exit;\n"
    "  setp.eq.u32 q, h, 1; setp.eq.and.s64 p, t, 0, q; @p exit;\n"
    "  and.b64 t, x, v; setp.eq.u32 q, h, 2; setp.ne.and.s64 p, t, 0, q; @p exit;\n"
    "  or.b64 t, x, v; setp.eq.u32 q, h, 3; setp.ne.and.s64 p, t, -1, q; @!p bra again;\n"
    "}";

/* After the four comparisons of CUstreamWaitValue_flags. */
enum { WRITE = CU_STREAM_WAIT_VALUE_NOR + 1 };

static CUresult find_kernel(CUfunction *result)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t generation;
    static CUfunction kernel;
    CUresult status = CUDA_SUCCESS;
    CUmodule module;
    pthread_mutex_lock(&lock);
    if (generation != softgpu_private_generation() && !(status = cuModuleLoadData(&module, ptx)) &&
        !(status = cuModuleGetFunction(&kernel, module, "cuStreamValue")))
        generation = softgpu_private_generation();
    *result = kernel;
    pthread_mutex_unlock(&lock);
    return status;
}

static CUresult launch(CUstream stream, CUdeviceptr address, uint64_t value, uint32_t size,
                       uint32_t how)
{
    CUfunction kernel;
    TRY(find_kernel(&kernel));
    REQUIRE(address % size == 0 && memory_any_region(&the_device.memory, address).size);
    value = (uint64_t)sign_extend(value, 8 * size);
    return cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, stream,
                          (void *[]){&address, &value, &size, &how}, NULL);
}

#define COMPARISON(flags) ((flags) % WRITE)
#define FLAGS __attribute__((unused)) unsigned flags
// clang-format off
SAME(cuStreamWaitValue32, launch(stream, address, value, 4, COMPARISON(flags)), CUstream stream, CUdeviceptr address, cuuint32_t value, FLAGS)
SAME(cuStreamWaitValue64, launch(stream, address, value, 8, COMPARISON(flags)), CUstream stream, CUdeviceptr address, cuuint64_t value, FLAGS)
SAME(cuStreamWriteValue32, launch(stream, address, value, 4, WRITE), CUstream stream, CUdeviceptr address, cuuint32_t value, FLAGS)
SAME(cuStreamWriteValue64, launch(stream, address, value, 8, WRITE), CUstream stream, CUdeviceptr address, cuuint64_t value, FLAGS)
// clang-format on

CUresult cuStreamBatchMemOp(CUstream stream, unsigned count, CUstreamBatchMemOpParams *all,
                            unsigned flags)
{
    REQUIRE(all && !flags);
    for (const CUstreamBatchMemOpParams *p = all; p < all + count; p++) {
        bool wide = p->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64 ||
                    p->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64;
        bool waits = p->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64 ||
                     p->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32;
        REQUIRE(p->operation && p->operation <= CU_STREAM_MEM_OP_BARRIER);
        /* The other operations order memory, which a kernel's end does anyway. */
        if (wide || waits || p->operation == CU_STREAM_MEM_OP_WRITE_VALUE_32)
            TRY(launch(stream, p->waitValue.address, p->waitValue.value64, wide ? 8 : 4,
                       waits ? COMPARISON(p->waitValue.flags) : WRITE));
    }
    return CUDA_SUCCESS;
}
