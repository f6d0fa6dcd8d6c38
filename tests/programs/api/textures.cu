// nvcc: -arch=sm_90
// Texture objects (linear, pitched, 1D/2D/3D and layered arrays; address modes; point sampling and
// linear filtering) and surfaces.
#include "../common.h"
const int N = 512, W = 16, H = 8, D = 4;
typedef cudaTextureObject_t Tex;
#define KERNEL(name, T, EXPR)                                                                      \
    __global__ void name(Tex t, const float *c, T *out)                                            \
    {                                                                                              \
        int i = blockIdx.x * 128 + threadIdx.x;                                                    \
        [[maybe_unused]] float x = c[i], y = c[N + i], z = c[2 * N + i];                           \
        out[i] = EXPR;                                                                             \
    }
KERNEL(fetch, int4, tex1Dfetch<int4>(t, i % 40 - 4))
KERNEL(read1, float, tex1D<float>(t, x))
KERNEL(read2, float, tex2D<float>(t, x, y))
KERNEL(read3, float, tex3D<float>(t, x, y, z))
KERNEL(layer, float, tex2DLayered<float>(t, x, y, i % D))
KERNEL(rgba, float4, tex2D<float4>(t, x, y))
KERNEL(shorts, short2, tex2D<short2>(t, x, y))
KERNEL(gather, float4, tex2Dgather<float4>(t, x, y, 0))
__global__ void paint(cudaSurfaceObject_t s)
{
    int x = threadIdx.x, y = threadIdx.y;
    surf2Dwrite(surf2Dread<float>(s, x * 4, y) * 2, s, x * 4, y);
    surf2Dwrite(1.0f, s, (x + W) * 4, y, cudaBoundaryModeZero);
}
__global__ void peek(cudaSurfaceObject_t s, float *out)
{
    int x = threadIdx.x % 32 - 8, y = threadIdx.x / 32 - 2;
    out[threadIdx.x] = surf2Dread<float>(s, x * 4, y, cudaBoundaryModeClamp);
    out[384 + threadIdx.x] = surf2Dread<float>(s, x * 4, y, cudaBoundaryModeZero);
}

template <class T> cudaResourceDesc array(const void *data, int h, int d, unsigned flags = 0)
{
    cudaResourceDesc res = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    CHECK(cudaMalloc3DArray(&res.res.array.array, &format, make_cudaExtent(W, h, d), flags));
    cudaMemcpy3DParms p = {};
    p.srcPtr = make_cudaPitchedPtr((void *)data, W * sizeof(T), W, h ? h : 1);
    p.dstArray = res.res.array.array;
    p.extent = make_cudaExtent(W, h ? h : 1, d ? d : 1);
    p.kind = cudaMemcpyHostToDevice;
    CHECK(cudaMemcpy3D(&p));
    return res;
}
template <class T>
void sample(const char *label, void (*k)(Tex, const float *, T *), const cudaResourceDesc &res,
            const float *coords, int filter, cudaTextureAddressMode mode = cudaAddressModeClamp,
            bool normalised = false, bool unit = false)
{
    cudaTextureDesc d = {{mode, mode, mode},
                         (cudaTextureFilterMode)filter,
                         unit ? cudaReadModeNormalizedFloat : cudaReadModeElementType};
    d.normalizedCoords = normalised;
    d.borderColor[0] = -2.5f;
    Tex t;
    CHECK(cudaCreateTextureObject(&t, &res, &d, nullptr));
    Dev<T> out(N);
    k<<<N / 128, 128>>>(t, coords, out);
    printf("%s ", filter ? "linear" : "point");
    show(label, out);
    CHECK(cudaDestroyTextureObject(t));
}

int main()
{
    Rng r(808);
    std::vector<float> texels = r.fill<float>(W * H * D, -64, 64, 4);
    std::vector<u32> raw = r.bits<u32>(W * H);
    Dev<float> at(r.fill<float>(3 * N, -32, 288, 16)),
        unit_at(r.fill<float>(3 * N, -400, 700, 256));
    Dev<u32> words(raw);
    cudaResourceDesc flat = {cudaResourceTypeLinear}, pitched = {cudaResourceTypePitch2D};
    flat.res.linear = {words.p, cudaCreateChannelDesc<int4>(), W * H * 4};
    sample("tex1Dfetch", fetch, flat, at, 0);
    float *rows;
    size_t pitch;
    CHECK(cudaMallocPitch(&rows, &pitch, W * 4, H));
    CHECK(cudaMemcpy2D(rows, pitch, texels.data(), W * 4, W * 4, H, cudaMemcpyHostToDevice));
    pitched.res.pitch2D = {rows, cudaCreateChannelDesc<float>(), W, H, pitch};
    cudaResourceDesc line = array<float>(texels.data(), 0, 0),
                     image = array<float>(texels.data(), H, 0, cudaArraySurfaceLoadStore),
                     volume = array<float>(texels.data(), H, D),
                     stack = array<float>(texels.data(), H, D, cudaArrayLayered),
                     bytes = array<uchar4>(raw.data(), H, 0);
    sample("short2", shorts, array<short2>(raw.data(), H, 0), at, 0);
    sample("gather", gather, array<float>(texels.data(), H, 0, cudaArrayTextureGather), at, 0);
    for (int filter = 0; filter < 2; filter++) {
        sample("1D", read1, line, at, filter);
        sample("2D pitched", read2, pitched, at, filter);
        sample("2D clamp", read2, image, at, filter);
        sample("2D border", read2, image, at, filter, cudaAddressModeBorder);
        sample("2D wrap", read2, image, unit_at, filter, cudaAddressModeWrap, true);
        sample("2D mirror", read2, image, unit_at, filter, cudaAddressModeMirror, true);
        sample("3D", read3, volume, unit_at, filter, cudaAddressModeWrap, true);
        sample("2D layered", layer, stack, at, filter);
        sample("uchar4 as unit floats", rgba, bytes, at, filter, cudaAddressModeClamp, false, true);
    }
    cudaSurfaceObject_t s;
    CHECK(cudaCreateSurfaceObject(&s, &image));
    paint<<<1, dim3(W, H)>>>(s);
    Dev<float> out(2 * 384);
    peek<<<1, 384>>>(s, out);
    show_rows(out, {"surface read clamp", "surface read zero"});
    sample("2D after surface writes", read2, image, at, 0);
    CHECK(cudaDestroySurfaceObject(s));
    return 0;
}
