// nvcc: -arch=sm_90 -lcuda -lnvrtc
// The driver API: contexts, modules from NVRTC and from PTX text, globals, both ways to pass
// arguments, memory, streams, errors.
#include "../common.h"
#include <cuda.h>
#include <nvrtc.h>
#include <string>
static const char *name(CUresult r)
{
    const char *s = "?";
    cuGetErrorName(r, &s);
    return s;
}
#define CU(call)                                                                                   \
    do {                                                                                           \
        CUresult r_ = (call);                                                                      \
        if (r_) {                                                                                  \
            printf("FAILED line %d: %s\n", __LINE__, name(r_));                                    \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define RTC(call)                                                                                  \
    do {                                                                                           \
        if (call) {                                                                                \
            printf("FAILED line %d\n", __LINE__);                                                  \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define CODE(label, call) printf("%s: %s\n", label, name(call))
const int N = 512;

static const char *source = R"(
__constant__ int offset = 11;
extern "C" { __device__ unsigned calls; }
extern "C" __global__ void saxpy(char tag, float a, const float *x, float *y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaf(a, x[i], y[i]) + tag;
    if (i == 0) calls += STEP;
}
template <int K> __global__ void reverse(unsigned *v) {
    extern __shared__ unsigned s[];
    s[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    v[threadIdx.x] = s[blockDim.x - 1 - threadIdx.x] * K + offset;
})";
static const char *ptx_text = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry squares(.param .u64 out, .param .u32 base) {
    .reg .u32 i, v;  .reg .u64 p, o;  .reg .pred odd;
    ld.param.u64 p, [out];  ld.param.u32 v, [base];  mov.u32 i, %tid.x;
    mad.lo.u32 v, i, i, v;  /* then negate the odd ones */
    { .reg .u32 t; and.b32 t, i, 1; setp.ne.u32 odd, t, 0; }
    @odd not.b32 v, v;
    mul.wide.u32 o, i, 4;  add.u64 p, p, o;  st.u32 [p], v;
    ret;
})";
__global__ void from_runtime(u32 *v)
{
    v[threadIdx.x] += threadIdx.x;
}

int main()
{
    CUdevice dev;
    CUcontext ctx, current;
    CUdeviceptr x, y, global, base;
    int major, sms;
    CODE("call before cuInit", cuDeviceGet(&dev, 0));
    CU(cuInit(0));
    CU(cuDeviceGet(&dev, 0));
    CODE("allocation without a context", cuMemAlloc(&x, 4));
    CU(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, dev));
    CU(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, dev));
    CU(cuDevicePrimaryCtxRetain(&ctx, dev));
    CU(cuCtxPushCurrent(ctx));
    CU(cuCtxGetCurrent(&current));
    printf("device: major %d multiprocessors %d context current %d\n", major, sms, current == ctx);

    nvrtcProgram prog;
    const char *options[] = {"--gpu-architecture=compute_90", "-DSTEP=3"}, *lowered;
    size_t size;
    RTC(nvrtcCreateProgram(&prog, source, "kernels.cu", 0, nullptr, nullptr));
    RTC(nvrtcAddNameExpression(prog, "reverse<5>"));
    RTC(nvrtcCompileProgram(prog, 2, options));
    RTC(nvrtcGetLoweredName(prog, "reverse<5>", &lowered));
    RTC(nvrtcGetPTXSize(prog, &size));
    std::string ptx(size, 0);
    RTC(nvrtcGetPTX(prog, &ptx[0]));
    CUmodule mod, hand, bad;
    CUfunction saxpy, reverse, squares;
    CU(cuModuleLoadData(&mod, ptx.c_str()));
    CU(cuModuleGetFunction(&saxpy, mod, "saxpy"));
    CU(cuModuleGetFunction(&reverse, mod, lowered));
    CU(cuModuleLoadDataEx(&hand, ptx_text, 0, nullptr, nullptr));
    CODE("unknown function", cuModuleGetFunction(&squares, hand, "cubes"));
    CU(cuModuleGetFunction(&squares, hand, "squares"));
    CODE("invalid PTX",
         cuModuleLoadData(
             &bad, ".version 7.0\n.target sm_70\n.address_size 64\n.entry k() { frobnicate; }"));

    Rng r(909);
    std::vector<float> f = r.fill<float>(N, -99999, 99999, 512);
    std::vector<u32> v(N);
    CUstream s;
    CUevent e;
    CU(cuStreamCreate(&s, CU_STREAM_DEFAULT));
    CU(cuEventCreate(&e, CU_EVENT_DEFAULT));
    CU(cuMemAlloc(&x, N * 4));
    CU(cuMemAlloc(&y, N * 4));
    CU(cuMemcpyHtoD(x, f.data(), N * 4));
    CU(cuMemsetD32(y, 0x3fc00001, N));
    char tag = -3;
    float a = 1.1f;
    int n = N - 9;
    void *args[] = {&tag, &a, &x, &y, &n};
    CU(cuLaunchKernel(saxpy, 4, 1, 1, 128, 1, 1, 0, s, args, nullptr));
    CU(cuEventRecord(e, s));
    CU(cuEventSynchronize(e));
    CU(cuMemcpyDtoH(v.data(), y, N * 4));
    show("arguments by pointer", v);
    struct {
        char tag;
        float a;
        CUdeviceptr x, y;
        int n;
    } packed = {5, -0.3f, x, y, 100};
    size = 28;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    CU(cuLaunchKernel(saxpy, 1, 1, 1, 128, 1, 1, 0, s, nullptr, extra));
    CU(cuMemcpyDtoH(v.data(), y, N * 4));
    show("arguments in a buffer", v);
    CU(cuModuleGetGlobal(&global, &size, mod, "calls"));
    CU(cuMemcpyDtoH(&n, global, 4));
    printf("module global: %d of %zu bytes\n", n, size);

    void *two[] = {&x, &n};
    CU(cuLaunchKernel(squares, 1, 1, 1, N, 1, 1, 0, s, two, nullptr));
    CU(cuMemsetD16Async(x + 6, 0xbeef, 5, s));
    CU(cuMemsetD8Async(x + 101, 1, 3, s));
    CU(cuMemcpyDtoDAsync(y, x, N * 4, s));
    CU(cuMemcpyDtoH(v.data(), y, N * 4));
    show("hand-written PTX and memsets", v);
    CU(cuLaunchKernel(reverse, 1, 1, 1, N, 1, 1, N * 4, s, two, nullptr));
    from_runtime<<<1, N, 0, s>>>((u32 *)x);
    CHECK(cudaMemcpy(v.data(), (void *)x, N * 4, cudaMemcpyDeviceToHost));
    show("template kernel, then the runtime API", v);
    CU(cuFuncGetAttribute(&n, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, reverse));
    CU(cuOccupancyMaxActiveBlocksPerMultiprocessor(&sms, reverse, 192, 0));
    printf("function: threads %d occupancy %d\n", n, sms);
    CU(cuMemGetAddressRange(&base, &size, x + 77));
    CU(cuPointerGetAttribute(&n, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, x));
    printf("address range: base matches %d size %zu type %d\n", base == x, size, n);
    CODE("block too large", cuLaunchKernel(squares, 1, 1, 1, 2048, 1, 1, 0, s, two, nullptr));
    CODE("allocation of 0 bytes", cuMemAlloc(&base, 0));
    CU(cuMemFree(y));
    CODE("second free", cuMemFree(y));
    CU(cuModuleUnload(mod));
    CU(cuStreamDestroy(s));
    CU(cuCtxPopCurrent(&current));
    CU(cuDevicePrimaryCtxRelease(dev));
    RTC(nvrtcDestroyProgram(&prog));
    return 0;
}
