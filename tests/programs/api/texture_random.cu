// nvcc: -O2 -arch=sm_90
// Textures of random shape, format and sampler, read at random places.
#include "../cases.h"

const int N = 2048, CASES = 1320;
enum Shape {
    FETCH,
    LINE,
    PLANE,
    PITCHED,
    VOLUME,
    LINES,
    PLANES,
    GATHER,
    CUBE,
    CUBES,
    LEVELS,
    SHAPES
};
enum Data { F32, F16, U8, S8, U16, S16, U32, SRGB, MARKS, MORE_MARKS, ODD_F32, ODD_F16, KINDS };

struct Case {
    int shape, data, channels, size[3], levels, linear, normalised, as_float, modes[3],
        level_linear;
    float border[4], bias, lowest_level;
};

template <class T>
__global__ void sample(cudaTextureObject_t t, int shape, const float4 *at, T *out)
{
    int i = blockIdx.x * 128 + threadIdx.x, layer = at[i].w;
    float x = at[i].x, y = at[i].y, z = at[i].z;
    out[i] = shape == FETCH     ? tex1Dfetch<T>(t, (int)x)
             : shape == LINE    ? tex1D<T>(t, x)
             : shape <= PITCHED ? tex2D<T>(t, x, y)
             : shape == VOLUME  ? tex3D<T>(t, x, y, z)
             : shape == LINES   ? tex1DLayered<T>(t, x, layer)
             : shape == PLANES  ? tex2DLayered<T>(t, x, y, layer)
             : shape == GATHER  ? tex2Dgather<T>(t, x, y, i % 4)
             : shape == CUBE    ? texCubemap<T>(t, x, y, z)
             : shape == CUBES   ? texCubemapLayered<T>(t, x, y, z, layer)
                                : tex2DLod<T>(t, x, y, at[i].w);
}

static int bytes_of(int data)
{
    return data == U8 || data == S8 || data == SRGB                       ? 1
           : data == F16 || data == ODD_F16 || data == U16 || data == S16 ? 2
                                                                          : 4;
}

static bool is_integer(int data)
{
    return data >= U8 && data <= SRGB;
}

static Case draw(Rng &r, int number)
{
    Case c = {number % SHAPES, number / SHAPES % KINDS};
    c.channels = c.data >= SRGB && c.data <= MORE_MARKS ? 4 : 1 << r.below(3);
    for (int i = 0; i < 3; i++) {
        c.size[i] = r.below(3) ? 2 + r.below(14) : 2 << r.below(4);
        c.modes[i] = r.below(4);
    }
    // Long textures have finer coordinates.
    int axis = std::min<int>(r.below(c.shape == VOLUME ? 5 : 2), 2);
    int longest = c.shape == VOLUME             ? 16384
                  : c.shape == PITCHED && !axis ? 131000
                  : c.shape > VOLUME            ? 32768
                  : axis                        ? 65000
                                                : 131072;
    if (c.shape != CUBE && c.shape != CUBES && r.below(2))
        c.size[axis] = (longest - r.below(2) * r.below(longest / 2)) >> r.below(4);
    c.size[1] = c.shape <= LINE || c.shape == LINES   ? 0
                : c.shape == CUBE || c.shape == CUBES ? c.size[0]
                                                      : c.size[1];
    c.size[2] = c.shape == CUBE                          ? 6
                : c.shape == CUBES                       ? 12
                : c.shape >= VOLUME && c.shape <= PLANES ? c.size[2]
                                                         : 0;
    c.levels = c.shape == LEVELS ? 2 + (c.size[0] >= 4) : 1;
    c.as_float = c.data == SRGB || (is_integer(c.data) && c.data != U32 && r.below(4));
    bool blends = c.data != SRGB && (c.as_float || !is_integer(c.data));
    c.linear = c.shape != FETCH && blends && r.below(4);
    c.level_linear = c.shape == LEVELS && blends && r.below(2);
    c.normalised = c.shape >= CUBE || (c.shape != FETCH && r.below(2));
    for (float &value : c.border)
        value = c.data == MARKS || c.data == MORE_MARKS ? 0 : (int)r.below(3000) / 1100.0f - 1.2f;
    c.bias = r.below(2) ? 0 : r.below(1000) / 700.0f - 0.7f;
    c.lowest_level = r.below(2) ? 0 : r.below(1000) / 1100.0f;
    return c;
}

// With marks, each channel reads as the weight of one corner.
static std::vector<u8> make_texels(Rng &r, const Case &c, const int size[3], int level)
{
    std::vector<u8> bytes;
    for (int i = 0; i < size[0] * size[1] * size[2] * c.channels; i++) {
        int texel = i / c.channels, x = texel % size[0], y = texel / size[0] % size[1],
            z = texel / size[0] / size[1] + level;
        bool odd = c.data >= ODD_F32,
             marked = i % 4 == x % 2 + y % 2 * 2 &&
                      z % 2 == (c.data == MORE_MARKS && (size[2] > 1 || c.levels > 1));
        u64 value = is_integer(c.data)                        ? r.next()
                    : c.data == MARKS || c.data == MORE_MARKS ? marked * 0x3f800000
                    : bytes_of(c.data) == 2 ? random_real(r, 5, 10, odd ? 15 : 3, 6 * odd)
                                            : random_real(r, 8, 23, odd ? 20 : 3, 6 * odd);
        bytes.insert(bytes.end(), (u8 *)&value, (u8 *)&value + bytes_of(c.data));
    }
    return bytes;
}

static cudaResourceDesc make_resource(Rng &r, int number, const Case &c)
{
    int bits = 8 * bytes_of(c.data), element = bits / 8 * c.channels;
    cudaChannelFormatDesc format = {
        bits, c.channels > 1 ? bits : 0, c.channels > 2 ? bits : 0, c.channels > 2 ? bits : 0,
        !is_integer(c.data)             ? cudaChannelFormatKindFloat
        : c.data == S8 || c.data == S16 ? cudaChannelFormatKindSigned
                                        : cudaChannelFormatKindUnsigned};
    unsigned flags =
        (c.shape == LINES || c.shape == PLANES || c.shape == CUBES ? cudaArrayLayered : 0) |
        (c.shape == CUBE || c.shape == CUBES ? cudaArrayCubemap : 0) |
        (c.shape == GATHER ? cudaArrayTextureGather : 0);
    cudaExtent extent = make_cudaExtent(c.size[0], c.size[1], c.size[2]);
    cudaResourceDesc resource = {};
    cudaMemcpy3DParms copy = {};
    if (c.shape == FETCH || c.shape == PITCHED) {
        CHECK(cudaMalloc3D(&copy.dstPtr, make_cudaExtent(c.size[0] * element, c.size[1] + 1, 1)));
        resource.resType = c.shape == FETCH ? cudaResourceTypeLinear : cudaResourceTypePitch2D;
        resource.res.pitch2D = {copy.dstPtr.ptr, format,
                                (size_t)c.size[0] * (c.shape == FETCH ? element : 1), extent.height,
                                c.shape == FETCH ? 0 : copy.dstPtr.pitch};
    } else if (c.shape == LEVELS) {
        resource.resType = cudaResourceTypeMipmappedArray;
        CHECK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, extent, c.levels));
    } else {
        CHECK(cudaMalloc3DArray(&copy.dstArray, &format, extent, flags));
        resource.res.array.array = copy.dstArray;
    }
    for (int level = 0; level < c.levels; level++) {
        int size[3];
        for (int i = 0; i < 3; i++)
            size[i] = std::max(c.size[i] >> level, 1);
        std::vector<u8> texels = make_texels(r, c, size, level);
        if (c.shape == LEVELS)
            CHECK(cudaGetMipmappedArrayLevel(&copy.dstArray, resource.res.mipmap.mipmap, level));
        copy.srcPtr = make_cudaPitchedPtr(texels.data(), size[0] * element, size[0], size[1]);
        copy.extent = make_cudaExtent(size[0] * (copy.dstArray ? 1 : element), size[1], size[2]);
        copy.kind = cudaMemcpyHostToDevice;
        CHECK(cudaMemcpy3D(&copy));
        dump(number, texels);
    }
    return resource;
}

// Mostly near the texture. Some lie on or beside a texel's edge, and the last few are extreme.
static std::vector<float> make_places(Rng &r, const Case &c)
{
    const float extremes[] = {NAN, INFINITY, -INFINITY, 1e30f, -1e30f, 70000.3f, -1e-40f, -1e-9f};
    std::vector<float> at(4 * N);
    for (int i = 0; i < 4 * N; i++) {
        float size = i % 4 < 3           ? std::max(c.size[i % 4], 1)
                     : c.shape == LEVELS ? c.levels
                                         : c.size[2];
        float x = ((int)r.below(1 << 24) / 8388608.0f - 0.5f) * size;
        if (!r.below(8))
            x = roundf(2 * x) / 2 + ((int)r.below(9) - 4) / (r.below(2) ? 1024.0f : 1048576.0f);
        at[i] = i % 4 == 3                            ? x
                : c.shape == CUBE || c.shape == CUBES ? x - size / 2
                : c.normalised                        ? x / size
                                                      : x;
        if (i >= 4 * (N - 32) && i % 4 == i / 32 % 4)
            at[i] = extremes[c.shape == CUBE || c.shape == CUBES ? 3 + i / 4 % 5 : i / 4 % 8];
    }
    return at;
}

static void run(int number)
{
    Rng r(number);
    Case c = draw(r, number);
    dump(number, std::vector<Case>{c});
    cudaResourceDesc resource = make_resource(r, number, c);
    cudaTextureDesc sampler = {
        {}, (cudaTextureFilterMode)c.linear, (cudaTextureReadMode)c.as_float, c.data == SRGB};
    memcpy(sampler.addressMode, c.modes, sizeof c.modes);
    memcpy(sampler.borderColor, c.border, sizeof c.border);
    sampler.normalizedCoords = c.normalised;
    sampler.mipmapFilterMode = (cudaTextureFilterMode)c.level_linear;
    sampler.mipmapLevelBias = c.bias;
    sampler.minMipmapLevelClamp = c.lowest_level;
    sampler.maxMipmapLevelClamp = c.levels - 1 + c.lowest_level;
    cudaTextureObject_t texture;
    CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
    Dev<float> at(make_places(r, c));
    Dev<u32> out(4 * N);
    if (c.as_float || !is_integer(c.data))
        sample<<<N / 128, 128>>>(texture, c.shape, (float4 *)at.p, (float4 *)out.p);
    else
        sample<<<N / 128, 128>>>(texture, c.shape, (float4 *)at.p, (uint4 *)out.p);
    printf("%d shape %d data %d linear %d: %08x\n", number, c.shape, c.data, c.linear,
           short_hash(out.get()));
    dump(number, at.get());
    dump(number, out.get());
    CHECK(cudaDestroyTextureObject(texture));
}

int main()
{
    run_cases(CASES, run);
}
