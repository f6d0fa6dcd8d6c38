// nvcc: -arch=sm_90 -lcuda -lnvrtc
// Virtual memory, linking, libraries, NVRTC cubins, stream values, waits across streams, surfaces.
#include "../cases.h"
#include <cuda.h>
#include <nvrtc.h>
#include <string>

#define CU(call) CHECK((cudaError_t)(call))
#define CODE(label, ...) printf("%s: %d\n", label, (int)(__VA_ARGS__))
const int N = 64;

__global__ void affine(u32 *x)
{
    x[threadIdx.x] = x[threadIdx.x] * 3 + threadIdx.x;
}

static void virtual_memory()
{
    CUmemAllocationProp kind = {
        CU_MEM_ALLOCATION_TYPE_PINNED, CU_MEM_HANDLE_TYPE_NONE, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
    CUmemAccessDesc grant = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle handle, other;
    CUdeviceptr at;
    size_t page;
    std::vector<u32> words(N);
    CU(cuMemGetAllocationGranularity(&page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    CODE("part of a page", cuMemCreate(&other, page / 2, &kind, 0));
    CU(cuMemCreate(&handle, page, &kind, 0));
    CU(cuMemAddressReserve(&at, 3 * page, 0, 0, 0));
    CU(cuMemMap(at, page, 0, handle, 0));
    CODE("mapping over a mapping", cuMemMap(at, page, 0, handle, 0));
    CU(cuMemMap(at + page, page, 0, handle, 0));
    CU(cuMemRelease(handle));
    CODE("access to unmapped pages", cuMemSetAccess(at, 3 * page, &grant, 1));
    CU(cuMemSetAccess(at, 2 * page, &grant, 1));
    CU(cuMemsetD32(at, 5, page / 4));
    affine<<<1, N>>>((u32 *)(at + page) - N / 2);
    CU(cuMemcpyDtoH(words.data(), at, 4 * N));
    printf("page %zu\n", page);
    show("through two mappings", words);
    CODE("copy from an unmapped page", cuMemcpyDtoH(words.data(), at + 2 * page, 4));
    CHECK(cudaDeviceReset());
    CHECK(cudaFree(0));
    CODE("copy after a reset", cuMemcpyDtoH(words.data(), at, 4 * N));
    show("what it copied", words);
    CU(cuMemUnmap(at, 2 * page));
    affine<<<1, N>>>((u32 *)at);
    stop_on_fault();
}

static std::string compile(const char *source, std::vector<const char *> options, bool cubin)
{
    nvrtcProgram program;
    size_t size;
    CU(nvrtcCreateProgram(&program, source, "k.cu", 0, nullptr, nullptr));
    CU(nvrtcCompileProgram(program, options.size(), options.data()));
    CU((cubin ? nvrtcGetCUBINSize : nvrtcGetPTXSize)(program, &size));
    std::string image(size, 0);
    CU((cubin ? nvrtcGetCUBIN : nvrtcGetPTX)(program, image.data()));
    return image;
}

static void linking()
{
    std::string caller = compile("extern __device__ int f(int); extern \"C\" __global__ void k(int "
                                 "*x) { x[threadIdx.x] = f(threadIdx.x); }",
                                 {"-arch=compute_90", "-rdc=true"}, false);
    std::string callee = compile("__device__ int f(int i) { return i * i + 7; }",
                                 {"-arch=sm_90", "-rdc=true"}, true);
    CUlinkState state;
    CUmodule module;
    CUfunction kernel;
    void *image;
    Dev<u32> x(N);
    void *arguments[] = {&x.p};
    CU(cuLinkCreate(0, nullptr, nullptr, &state));
    CU(cuLinkAddData(state, CU_JIT_INPUT_PTX, caller.data(), caller.size(), "caller", 0, nullptr,
                     nullptr));
    CU(cuLinkAddData(state, CU_JIT_INPUT_CUBIN, callee.data(), callee.size(), "callee", 0, nullptr,
                     nullptr));
    CU(cuLinkComplete(state, &image, nullptr));
    CU(cuModuleLoadData(&module, image));
    CU(cuLinkDestroy(state));
    CU(cuModuleGetFunction(&kernel, module, "k"));
    CU(cuLaunchKernel(kernel, 1, 1, 1, N, 1, 1, 0, 0, arguments, nullptr));
    show("linked", x);
}

static void library()
{
    for (const char *fusion : {"--fmad=true", "--fmad=false"}) {
        std::string cubin = compile("__device__ float g = 1.1f; extern \"C\" __global__ void "
                                    "k(float *x) { x[threadIdx.x] -= x[threadIdx.x] * g; }",
                                    {"-arch=sm_90", fusion}, true);
        CUlibrary loaded;
        CUkernel kernel;
        CUdeviceptr g;
        size_t size;
        unsigned count;
        int grid, block;
        Dev<float> x(Rng(1).fill<float>(N, -9999999, 9999999, 1024));
        void *arguments[] = {&x.p};
        decltype(&cuLaunchKernel) launch;
        CU(cuGetProcAddress("cuLaunchKernel", (void **)&launch, 12000, 0, nullptr));
        CU(cuLibraryLoadData(&loaded, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
        CU(cuLibraryGetKernel(&kernel, loaded, "k"));
        CU(cuLibraryGetKernelCount(&count, loaded));
        CU(cuLibraryGetGlobal(&g, &size, loaded, "g"));
        CU(launch((CUfunction)kernel, 1, 1, 1, N, 1, 1, 0, 0, arguments, nullptr));
        CHECK(cudaLaunchKernel((void *)kernel, 1, N, arguments, 0, 0));
        show(fusion, x);
        CU(cuOccupancyMaxPotentialBlockSize(&grid, &block, (CUfunction)kernel, nullptr, 40000,
                                            700));
        printf("kernels %u, variable of %zu, best launch %d of %d\n", count, size, grid, block);
        CU(cuLibraryUnload(loaded));
    }
}

__global__ void hand_over(volatile u32 *flag, u32 awaited, u32 given)
{
    while (*flag != awaited)
        continue;
    *flag = given;
}

static void waiting()
{
    cudaStream_t s[2];
    Dev<u32> flag(1), x(Rng(2).bits<u32>(N));
    affine<<<1, N>>>(x); // a card cannot load a kernel while another waits
    hand_over<<<1, 1>>>(flag, 0, 0);
    for (cudaStream_t &each : s)
        CHECK(cudaStreamCreateWithFlags(&each, cudaStreamNonBlocking));
    SYNC();
    hand_over<<<1, 1, 0, s[0]>>>(flag, 1, 2);
    hand_over<<<1, 1, 0, s[1]>>>(flag, 0, 1);
    CU(cuStreamWaitValue32(s[1], (CUdeviceptr)flag.p, 9, CU_STREAM_WAIT_VALUE_GEQ));
    affine<<<1, N, 0, s[1]>>>(x);
    CHECK(cudaMemsetAsync(x, 1, 100, s[0]));
    CU(cuStreamWriteValue32(s[0], (CUdeviceptr)flag.p, 12, 0));
    show("two streams that wait for each other", x);
}

__global__ void surfaces(cudaSurfaceObject_t volume, cudaSurfaceObject_t layers, uint2 *out)
{
    int x = threadIdx.x - 2, y = threadIdx.y - 1, z = threadIdx.z - 1;
    surf3Dwrite(make_ushort2(x + 50, y * 9 + z), volume, 4 * x, y, z, cudaBoundaryModeZero);
    surf2DLayeredwrite((u32)(x * 1000 + y * 10 + z), layers, 4 * x, y, z, cudaBoundaryModeZero);
    __syncthreads();
    out += 2 * (threadIdx.x + 12 * (threadIdx.y + 6 * threadIdx.z));
    out[0] = {surf3Dread<u32>(volume, 4 * x, y, z, cudaBoundaryModeClamp),
              surf3Dread<u8>(volume, 3 * x + 9, y, z, cudaBoundaryModeClamp)};
    out[1] = surf2DLayeredread<uint2>(layers, 8 * x, y, z, cudaBoundaryModeClamp);
}

__global__ void outside(cudaSurfaceObject_t surface, int x)
{
    surf3Dwrite(1, surface, x, 0, 0);
}

static void surface(int x)
{
    cudaSurfaceObject_t objects[2];
    cudaChannelFormatDesc format = cudaCreateChannelDesc<u32>();
    for (int layered : {0, 1}) {
        cudaResourceDesc resource = {};
        CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, {8, 4, 3},
                                cudaArraySurfaceLoadStore | layered));
        CHECK(cudaCreateSurfaceObject(&objects[layered], &resource));
    }
    Dev<uint2> out(2 * 12 * 6 * 5);
    surfaces<<<1, dim3(12, 6, 5)>>>(objects[0], objects[1], out);
    show("surfaces", out);
    dump(x, out.get());
    outside<<<1, 1>>>(objects[0], x);
    stop_on_fault();
}

int main()
{
    void (*const cases[])() = {virtual_memory,      linking,           library, waiting,
                               [] { surface(32); }, [] { surface(2); }};
    run_cases(std::size(cases), [&](int number) {
        CHECK(cudaFree(0));
        cases[number]();
    });
}
