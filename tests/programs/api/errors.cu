// nvcc: -arch=sm_90
// The codes that wrong calls and faulty kernels give, and the order that streams and events keep.
#include "../common.h"
#include <sys/wait.h>
#include <unistd.h>

#define CODE(...)                                                                                  \
    (printf("%s: %s\n", #__VA_ARGS__, cudaGetErrorName(__VA_ARGS__)), cudaGetLastError())
#define VALUE(...) printf("%s: %lld\n", #__VA_ARGS__, (s64)(__VA_ARGS__))

__device__ u32 variable[4];
__constant__ u32 constant[10];
__managed__ u32 managed = 5;
__global__ void add(u32 *p, u32 x)
{
    *p = *p * 10 + x;
}
__global__ void hold(volatile u32 *flag)
{
    while (!*flag) {
    }
}
__global__ void read_constant(u32 *p)
{
    *p = constant[*p % 10];
}
__global__ void hungry(float *p, int n)
{
    float v[100];
    for (int i = 0; i < 100; i++)
        v[i] = p[i * n];
    for (int k = 0; k < n; k++)
        for (int i = 0; i < 100; i++)
            v[i] = v[i] * v[(i + 7) % 100] + p[k];
    for (int i = 0; i < 100; i++)
        p[i * n + threadIdx.x] = v[i];
}
__device__ __noinline__ u32 forever(u32 *p, u32 n)
{
    return n == 1 ? 0 : forever(p, n + 2) * p[n & 1] + 1;
}
__global__ void fault(int how, u32 *p, u32 *other, int far)
{
    __shared__ u32 s[100];
    u32 mine[4] = {p[0], 1, 2, 3};
    s[threadIdx.x] = 1;
    u32 *volatile local = mine;
    if (how == 0)
        p[0] = *other;
    if (how == 1)
        p[0] = ((volatile u32 *)s)[far];
    if (how == 2)
        p[0] = *(volatile u32 *)((char *)s + far);
    if (how == 3)
        p[0] = local[far];
    if (how == 4)
        atomicAdd(local, 1);
    if (how == 5)
        p[0] = forever(p, 0);

    if (how == 7)
        p[far] = 1;
    if (how == 8)
        __brkpt();
    if (how == 9) {
        printf("printed before the fault\n");
        *other = 1;
    }
}

static void in_child(const char *label, int how, int far, bool host_pointer = false)
{
    fflush(stdout);
    if (pid_t child = fork()) {
        int status;
        waitpid(child, &status, 0);
        if (status)
            exit(1);
        return;
    }
    Dev<u32> words(4);
    u32 *other = host_pointer ? (u32 *)calloc(1, 4) : nullptr;

    fault<<<1, 1>>>(how, words, other, far);
    printf("%s: %s", label, cudaGetErrorName(cudaDeviceSynchronize()));
    printf(", then %s", cudaGetErrorName(cudaGetLastError()));
    printf(" and %s", cudaGetErrorName(cudaGetLastError()));
    int device;
    printf("; cudaGetDevice %s\n", cudaGetErrorName(cudaGetDevice(&device)));
    fflush(stdout);
    _exit(0);
}

int main()
{
    in_child("null pointer", 0, 0);
    in_child("host pointer", 0, 0, true);

    in_child("just past a shared array", 1, 101);
    in_child("1 KiB past shared memory", 1, 400);
    in_child("far past shared memory", 1, 100000);
    in_child("just before shared memory", 1, -1);
    in_child("misaligned in shared memory", 2, 2);
    in_child("far past a local array", 3, 1000000);
    in_child("atomic on local memory", 4, 0);
    in_child("endless recursion", 5, 0);
    in_child("just past an allocation", 7, 1000);
    in_child("breakpoint", 8, 0);
    in_child("printf, then a fault", 9, 0);

    Dev<u32> d(1000);
    u32 host[2000] = {}, *pinned, *p;
    size_t size;
    int number;
    CHECK(cudaMallocHost(&pinned, 4000));
    CODE(cudaMemcpy(d, host, 4004, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy(host, d, 8000, cudaMemcpyDeviceToHost));
    CODE(cudaMemcpy(host, d, 4, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy(d, host, 4, cudaMemcpyDeviceToHost));
    CODE(cudaMemcpy(d, host, 4, cudaMemcpyDeviceToDevice));
    CODE(cudaMemcpy(d, d + 1, 4, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy(d, d + 1, 4, cudaMemcpyDeviceToHost));
    CODE(cudaMemcpy(pinned, d, 4, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy(nullptr, host, 4, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy(d, nullptr, 4, cudaMemcpyHostToDevice));
    CODE(cudaMemcpy2D(d, 8, host, 8, 12, 1, cudaMemcpyHostToDevice));
    CODE(cudaMemset(host, 0, 4));
    CODE(cudaMemset(d, 0, 4004));
    CODE(cudaMemset(pinned, 0, 4000));
    CODE(cudaMemset(nullptr, 0, 0));
    CODE(cudaMemset2D(d, 8, 0, 12, 2));
    CODE(cudaFree(host));
    CODE(cudaFree(pinned + 1));
    CODE(cudaFreeHost(d));
    CODE(cudaFreeHost(host));
    CODE(cudaMalloc(nullptr, 4));
    CODE(cudaMallocManaged(&p, 0));
    CODE(cudaHostRegister(pinned, 4, 0));
    CODE(cudaHostGetDevicePointer(&p, host, 0));
    CODE(cudaMemcpyToSymbol(host, host, 4));
    CODE(cudaMemcpyToSymbol("variable", host, 4));
    CODE(cudaMemcpyToSymbol(variable, host, 4, 0, cudaMemcpyDeviceToHost));
    CODE(cudaMemcpyFromSymbol(host, managed, 4));
    VALUE(host[0]);
    CODE(cudaGetSymbolSize(&size, constant));
    VALUE(size);
    CODE(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)9999, 0));
    CODE(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 1));
    CODE(cudaDeviceGetLimit(&size, (cudaLimit)99));
    CODE(cudaDeviceEnablePeerAccess(0, 0));
    CODE(cudaDeviceEnablePeerAccess(1, 0));
    CODE(cudaLaunchKernel((void *)main, 1, 1, nullptr, 0, 0));
    CODE(cudaLaunchKernel((void *)nullptr, 1, 1, nullptr, 0, 0));
    cudaFuncAttributes attributes;
    CODE(cudaFuncGetAttributes(&attributes, (void *)main));
    CODE(cudaFuncGetAttributes(&attributes, read_constant));
    VALUE(attributes.constSizeBytes);
    CODE(cudaFuncGetAttributes(&attributes, hungry));
    VALUE(attributes.numRegs);
    VALUE(attributes.maxThreadsPerBlock);
    CODE((hungry<<<1, 1024>>>(nullptr, 0), cudaGetLastError()));
    CODE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, hungry, 96, 0));
    VALUE(number);
    CODE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 2048, 0));
    VALUE(number);
    CODE(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, add, 32, 100000));
    VALUE(number);
    CODE(cudaOccupancyAvailableDynamicSMemPerBlock(&size, add, 8, 128));
    VALUE(size);

    cudaStream_t blocking, independent;
    cudaEvent_t first, second, untimed;
    float time;
    CODE(cudaStreamCreateWithFlags(&blocking, 77));
    CODE(cudaStreamCreateWithPriority(&blocking, 0, -100));
    CODE(cudaStreamGetPriority(blocking, &number));
    VALUE(number);
    CODE(cudaStreamCreateWithFlags(&independent, cudaStreamNonBlocking));
    CODE(cudaStreamDestroy(0));
    cudaStreamAttrValue window = {};
    window.accessPolicyWindow = {d, 4000, 0.5f, cudaAccessPropertyPersisting,
                                 cudaAccessPropertyStreaming};
    CODE(cudaStreamSetAttribute(blocking, cudaStreamAttributeAccessPolicyWindow, &window));
    window = {};
    CODE(cudaStreamGetAttribute(blocking, cudaStreamAttributeAccessPolicyWindow, &window));
    VALUE(window.accessPolicyWindow.num_bytes);
    CODE(cudaEventCreate(&first));
    CODE(cudaEventCreate(&second));
    CODE(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    CODE(cudaEventQuery(first));
    CODE(cudaEventElapsedTime(&time, first, second));
    CODE(cudaEventRecord(nullptr));

    // Both kernels are loaded first: a card may wait for all streams while it loads one.
    pinned[0] = 1;
    add<<<1, 1>>>(d, 0);
    hold<<<1, 1>>>(pinned);
    CODE(cudaMemset(d, 0, 8));
    CODE(cudaDeviceSynchronize());
    pinned[0] = 0;
    CODE(cudaEventRecord(first, blocking));
    hold<<<1, 1, 0, blocking>>>(pinned);
    add<<<1, 1, 0, blocking>>>(d, 1);
    CODE(cudaEventRecord(second, blocking));
    CODE(cudaEventRecord(untimed, blocking));
    CODE(cudaStreamQuery(0));
    add<<<1, 1, 0, independent>>>(d + 1, 7);
    CODE(cudaStreamSynchronize(independent));
    CODE(cudaStreamWaitEvent(independent, untimed));
    add<<<1, 1>>>(d, 2);
    CODE(cudaMemcpyAsync(d + 2, host, 4, cudaMemcpyHostToDevice, blocking));
    host[0] = 99;
    CODE(cudaStreamQuery(independent));
    CODE(cudaEventElapsedTime(&time, first, second));
    CODE((cudaEventQuery(second), cudaGetLastError()));
    pinned[0] = 1;
    CODE(cudaDeviceSynchronize());
    CODE(cudaEventElapsedTime(&time, first, untimed));
    CODE(cudaEventElapsedTime(&time, first, second));
    VALUE(time > 0);
    show("what the streams computed", d.get().data(), 3);

    CODE(cudaMemcpyToSymbol(variable, host, 4));
    CODE(cudaDeviceReset());
    CODE(cudaMemcpyFromSymbol(host, variable, 4));
    VALUE(host[0]);
    fflush(stdout);
    if (!fork()) {
        CODE(cudaMalloc(&p, 4));
        fflush(stdout);
        _exit(0);
    }
    wait(nullptr);
    return 0;
}
