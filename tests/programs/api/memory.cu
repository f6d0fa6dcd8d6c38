// nvcc: -arch=sm_90
// Pitched, 3D and asynchronous copies and memsets, arrays, symbols, managed, pinned, mapped and
// registered memory, pointer attributes.
#include "../common.h"
#define CODE(label, call)                                                                          \
    do {                                                                                           \
        printf("%s: %s\n", label, cudaGetErrorName(call));                                         \
        cudaGetLastError();                                                                        \
    } while (0)
const int W = 75, H = 20, D = 6;
__managed__ int counter = 40;
__device__ u16 symbol[64];

__global__ void stamp(char *base, size_t pitch)
{
    u16 *row = (u16 *)(base + (blockIdx.y * gridDim.x + blockIdx.x) * pitch);
    row[threadIdx.x] += threadIdx.x + 100 * blockIdx.x + 3000 * blockIdx.y;
}
struct Node {
    Node *next;
    int value;
};
__global__ void walk(Node *n)
{
    for (; n; n = n->next) {
        n->value *= 3;
        counter += n->value;
    }
}
static void describe(const char *label, const void *p)
{
    cudaPointerAttributes a;
    CHECK(cudaPointerGetAttributes(&a, p));
    printf("attributes of %s: type %d device %d device pointer %d host pointer %d\n", label, a.type,
           a.device, a.devicePointer != nullptr, a.hostPointer != nullptr);
}

int main()
{
    Rng r(606);
    std::vector<u16> src = r.bits<u16>(W * H * D), back(W * H * D);
    char *plane;
    size_t pitch;
    CHECK(cudaMallocPitch(&plane, &pitch, W * 2, H));
    printf("pitch of 150 bytes: %zu, base aligned to 256: %d\n", pitch, (size_t)plane % 256 == 0);
    CHECK(cudaMemcpy2D(plane, pitch, src.data(), W * 2, W * 2, H, cudaMemcpyHostToDevice));
    CHECK(cudaMemset2D(plane + 3 * pitch + 5, pitch, 0x1ee, 31, 9));
    stamp<<<H, W>>>(plane, pitch);
    CHECK(cudaMemcpy2D(plane + 100, pitch, plane + 10 * pitch, pitch, 40, 8,
                       cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy2D(back.data(), W * 4, plane, pitch, W * 2, H, cudaMemcpyDeviceToHost));
    show("2D copies and memset", back);
    CODE("width above pitch",
         cudaMemcpy2D(back.data(), 10, plane, pitch, 20, 2, cudaMemcpyDeviceToHost));

    cudaPitchedPtr box;
    CHECK(cudaMalloc3D(&box, make_cudaExtent(W * 2, H, D)));
    printf("cudaMalloc3D: pitch %zu xsize %zu ysize %zu\n", box.pitch, box.xsize, box.ysize);
    CHECK(cudaMemset3D(box, 0x42, make_cudaExtent(W * 2, H, D)));
    cudaMemcpy3DParms p = {};
    p.srcPtr = make_cudaPitchedPtr(src.data(), W * 2, W, H);
    p.srcPos = make_cudaPos(6, 2, 1);
    p.dstPtr = box;
    p.dstPos = make_cudaPos(20, 5, 2);
    p.extent = make_cudaExtent(90, 11, 3);
    p.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&p));
    stamp<<<dim3(H, D), W>>>((char *)box.ptr, box.pitch);
    p = {};
    p.srcPtr = box;
    p.dstPtr = make_cudaPitchedPtr(back.data(), W * 2, W, H);
    p.extent = make_cudaExtent(W * 2, H, D);
    p.kind = cudaMemcpyDefault;
    CHECK(cudaMemcpy3D(&p));
    show("3D copies and memset", back);

    cudaArray_t array;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<u16>();
    CHECK(cudaMallocArray(&array, &format, W, H));
    CHECK(cudaMemcpy2DToArray(array, 0, 0, plane, pitch, W * 2, H, cudaMemcpyDeviceToDevice));
    CHECK(cudaMemcpy2DFromArray(back.data(), 60, array, 8, 4, 60, 10, cudaMemcpyDeviceToHost));
    show("through an array", back.data(), 300);

    cudaStream_t s;
    u16 *pinned, *alias;
    void *address;
    size_t size;
    CHECK(cudaStreamCreate(&s));
    CHECK(cudaHostAlloc(&pinned, W * H * 2, cudaHostAllocMapped));
    CHECK(cudaMemset2DAsync(plane + 1, pitch, 7, 3, H, s));
    CHECK(cudaMemcpy2DAsync(pinned, W * 2, plane, pitch, W * 2, H, cudaMemcpyDeviceToHost, s));
    CHECK(cudaHostGetDevicePointer(&alias, pinned, 0));
    stamp<<<H, W, 0, s>>>((char *)alias, W * 2);
    CHECK(cudaMemcpyToSymbolAsync(symbol, pinned + 9, 100, 14, cudaMemcpyHostToDevice, s));
    CHECK(cudaStreamSynchronize(s));
    printf("mapped pointer equals host pointer: %d\n", alias == pinned);
    show("asynchronous copy, then a kernel on mapped memory", pinned, W * H);
    CHECK(cudaGetSymbolAddress(&address, symbol));
    CHECK(cudaGetSymbolSize(&size, symbol));
    CHECK(cudaMemset((char *)address + 1, 0xff, 3));
    CHECK(cudaMemcpy(back.data(), address, size, cudaMemcpyDefault));
    show("symbol", back.data(), size / 2);
    CODE("copy past the end of a symbol", cudaMemcpyToSymbol(symbol, src.data(), 100, 100));
    CHECK(cudaMemcpy(back.data(), src.data() + 1, 64, cudaMemcpyHostToHost));
    show("host to host", back.data(), 32);

    u16 *own = (u16 *)aligned_alloc(4096, 4096);
    memcpy(own, src.data(), 4096);
    CHECK(cudaHostRegister(own, 4096, cudaHostRegisterMapped));
    CODE("second registration", cudaHostRegister(own, 4096, cudaHostRegisterMapped));
    CHECK(cudaHostGetDevicePointer(&alias, own, 0));
    stamp<<<16, 128>>>((char *)alias, 256);
    SYNC();
    show("registered memory", own, 2048);
    describe("registered memory", own + 5);
    CHECK(cudaHostUnregister(own));
    CODE("second unregistration", cudaHostUnregister(own));

    Node *list;
    CHECK(cudaMallocManaged(&list, 50 * sizeof(Node)));
    for (int i = 0; i < 50; i++)
        list[i * 7 % 50] = {i < 49 ? list + (i + 1) * 7 % 50 : nullptr, i};
    counter += 2;
    walk<<<1, 1>>>(list);
    SYNC();
    printf("managed list: %d %d\n", counter, list[7].value);
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    CHECK(cudaMemAdvise(list, 50 * sizeof(Node), cudaMemAdviseSetPreferredLocation, gpu));
    CHECK(cudaMemPrefetchAsync(list, 50 * sizeof(Node), gpu, 0, s));
    walk<<<1, 1, 0, s>>>(list + 14);
    SYNC();
    printf("managed list after a prefetch: %d %d\n", counter, list[14].value);
    describe("device memory", plane + 9);
    describe("pinned memory", pinned);
    describe("managed memory", list + 1);
    describe("plain memory", src.data());

    void *none = &size;
    CODE("allocation of 0 bytes", cudaMalloc(&none, 0));
    printf("its pointer is null: %d\n", none == nullptr);
    CODE("allocation of 1 PiB", cudaMalloc(&none, 1ull << 50));
    CODE("copy of 0 bytes", cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
    CODE("bad copy kind", cudaMemcpy(plane, src.data(), 4, (cudaMemcpyKind)9));
    CODE("free of null", cudaFree(nullptr));
    CODE("free of an inner pointer", cudaFree(plane + 16));
    CODE("free", cudaFree(plane));
    CODE("second free", cudaFree(plane));
    CHECK(cudaFree(list));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaFreeArray(array));
    return 0;
}
