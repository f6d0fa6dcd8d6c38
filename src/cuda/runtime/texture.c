/* Arrays, textures and surfaces. */
#include "cuda/runtime/exports.h"
#include "cuda/runtime/runtime.h"

static const struct channel_format {
    enum cudaChannelFormatKind kind;
    int bits;
    CUarray_format format;
} formats[] = {
    {cudaChannelFormatKindUnsigned, 8, CU_AD_FORMAT_UNSIGNED_INT8},
    {cudaChannelFormatKindUnsigned, 16, CU_AD_FORMAT_UNSIGNED_INT16},
    {cudaChannelFormatKindUnsigned, 32, CU_AD_FORMAT_UNSIGNED_INT32},
    {cudaChannelFormatKindSigned, 8, CU_AD_FORMAT_SIGNED_INT8},
    {cudaChannelFormatKindSigned, 16, CU_AD_FORMAT_SIGNED_INT16},
    {cudaChannelFormatKindSigned, 32, CU_AD_FORMAT_SIGNED_INT32},
    {cudaChannelFormatKindFloat, 16, CU_AD_FORMAT_HALF},
    {cudaChannelFormatKindFloat, 32, CU_AD_FORMAT_FLOAT},
};

struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w,
                                                   enum cudaChannelFormatKind kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static struct cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count)
{
    const struct channel_format *f = formats;
    while (f < formats + COUNT_OF(formats) - 1 && f->format != format)
        f++;
    return (struct cudaChannelFormatDesc){f->bits, count > 1 ? f->bits : 0, count > 2 ? f->bits : 0,
                                          count > 2 ? f->bits : 0, f->kind};
}

static cudaError_t format_of(const struct cudaChannelFormatDesc *c, CUarray_format *format,
                             unsigned *count)
{
    REQUIRE(c);
    if (c->f > cudaChannelFormatKindNone)
        return refuse_runtime_call("a compressed, video or normalised array format");
    *count = c->w ? 4 : c->y ? 2 : 1;
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct cudaChannelFormatDesc known = channels_of(*format = formats[i].format, *count);
        if (!memcmp(&known, c, sizeof known))
            return cudaSuccess;
    }
    return remember(cudaErrorInvalidChannelDescriptor);
}

static cudaError_t shape_of(const struct cudaChannelFormatDesc *channels, struct cudaExtent extent,
                            unsigned flags, CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    TRY(enter_runtime());
    *shape = (CUDA_ARRAY3D_DESCRIPTOR){extent.width, extent.height, extent.depth, .Flags = flags};
    return format_of(channels, &shape->Format, &shape->NumChannels);
}

cudaError_t cudaMalloc3DArray(cudaArray_t *array, const struct cudaChannelFormatDesc *channels,
                              struct cudaExtent extent, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(shape_of(channels, extent, flags, &shape));
    return remember(cuArray3DCreate((CUarray *)array, &shape));
}

cudaError_t cudaMallocMipmappedArray(cudaMipmappedArray_t *mipmap,
                                     const struct cudaChannelFormatDesc *channels,
                                     struct cudaExtent extent, unsigned levels, unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(shape_of(channels, extent, flags, &shape));
    return remember(cuMipmappedArrayCreate((CUmipmappedArray *)mipmap, &shape, levels));
}

cudaError_t cudaArrayGetInfo(struct cudaChannelFormatDesc *channels, struct cudaExtent *extent,
                             unsigned *flags, cudaArray_t array)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    TRY(enter_runtime());
    TRY(cuArray3DGetDescriptor(&shape, (CUarray)array));
    if (channels)
        *channels = channels_of(shape.Format, shape.NumChannels);
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    if (flags)
        *flags = shape.Flags;
    return cudaSuccess;
}

cudaError_t element_bytes(cudaArray_const_t array, size_t *bytes)
{
    struct cudaChannelFormatDesc c = {.x = 8};
    if (array)
        TRY(cudaArrayGetInfo(&c, NULL, NULL, (cudaArray_t)array));
    *bytes = (size_t)(c.x + c.y + c.z + c.w) / 8;
    return cudaSuccess;
}

/* `channels` become those of the resource's texels. */
static cudaError_t resource_for_driver(const struct cudaResourceDesc *r, CUDA_RESOURCE_DESC *to,
                                       struct cudaChannelFormatDesc *channels)
{
    TRY(enter_runtime());
    REQUIRE(r && r->resType <= cudaResourceTypePitch2D);
    *to = (CUDA_RESOURCE_DESC){(CUresourcetype)r->resType,
                               .res.array = {(CUarray)r->res.array.array}};
    if (r->resType < cudaResourceTypeLinear) {
        cudaArray_t array = r->res.array.array;
        if (r->resType == cudaResourceTypeMipmappedArray)
            TRY(cudaGetMipmappedArrayLevel(&array, r->res.mipmap.mipmap, 0));
        return cudaArrayGetInfo(channels, NULL, NULL, array);
    }
    /* A line's fields lie as the first of a plane's do. */
    *channels = r->res.pitch2D.desc;
    to->res.pitch2D.width = r->res.pitch2D.width;
    to->res.pitch2D.height = r->res.pitch2D.height;
    to->res.pitch2D.pitchInBytes = r->res.pitch2D.pitchInBytes;
    return format_of(channels, &to->res.pitch2D.format, &to->res.pitch2D.numChannels);
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *s,
                                    const struct cudaResourceViewDesc *view)
{
    CUDA_RESOURCE_DESC memory;
    struct cudaChannelFormatDesc channels;
    TRY(resource_for_driver(resource, &memory, &channels));
    REQUIRE(s);
    bool is_integer = channels.f != cudaChannelFormatKindFloat,
         as_float = s->readMode == cudaReadModeNormalizedFloat;
    TRY(as_float && channels.x == 32 ? cudaErrorInvalidNormSetting : cudaSuccess);
    TRY(is_integer && !as_float && s->filterMode == cudaFilterModeLinear
            ? cudaErrorInvalidFilterSetting
            : cudaSuccess);
    CUDA_TEXTURE_DESC sampler = {
        .filterMode = (CUfilter_mode)s->filterMode,
        .flags = (as_float ? 0 : CU_TRSF_READ_AS_INTEGER) |
                 (s->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                 (s->sRGB ? CU_TRSF_SRGB : 0) |
                 (s->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0) |
                 (s->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0),
        .maxAnisotropy = s->maxAnisotropy,
        .mipmapFilterMode = (CUfilter_mode)s->mipmapFilterMode,
        .mipmapLevelBias = s->mipmapLevelBias,
        .minMipmapLevelClamp = s->minMipmapLevelClamp,
        .maxMipmapLevelClamp = s->maxMipmapLevelClamp};
    memcpy(sampler.addressMode, s->addressMode, sizeof sampler.addressMode);
    memcpy(sampler.borderColor, s->borderColor, sizeof sampler.borderColor);
    return remember(
        cuTexObjectCreate(texture, &memory, &sampler, (const CUDA_RESOURCE_VIEW_DESC *)view));
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t *surface,
                                    const struct cudaResourceDesc *resource)
{
    CUDA_RESOURCE_DESC memory;
    struct cudaChannelFormatDesc channels;
    TRY(resource_for_driver(resource, &memory, &channels));
    return remember(cuSurfObjectCreate(surface, &memory));
}

cudaError_t cudaGetTextureObjectResourceDesc(struct cudaResourceDesc *to,
                                             cudaTextureObject_t texture)
{
    CUDA_RESOURCE_DESC r;
    TRY(enter_runtime());
    TRY(cuTexObjectGetResourceDesc(&r, texture));
    REQUIRE(to);
    to->resType = (enum cudaResourceType)r.resType;
    to->res.pitch2D = (__typeof__(to->res.pitch2D)){
        r.res.array.hArray, channels_of(r.res.pitch2D.format, r.res.pitch2D.numChannels),
        r.res.pitch2D.width, r.res.pitch2D.height, r.res.pitch2D.pitchInBytes};
    return cudaSuccess;
}

cudaError_t cudaGetTextureObjectTextureDesc(struct cudaTextureDesc *to, cudaTextureObject_t texture)
{
    CUDA_TEXTURE_DESC s;
    TRY(enter_runtime());
    TRY(cuTexObjectGetTextureDesc(&s, texture));
    REQUIRE(to);
    *to = (struct cudaTextureDesc){
        .filterMode = (enum cudaTextureFilterMode)s.filterMode,
        .readMode = !(s.flags & CU_TRSF_READ_AS_INTEGER),
        .sRGB = !!(s.flags & CU_TRSF_SRGB),
        .normalizedCoords = !!(s.flags & CU_TRSF_NORMALIZED_COORDINATES),
        .maxAnisotropy = s.maxAnisotropy,
        .mipmapFilterMode = (enum cudaTextureFilterMode)s.mipmapFilterMode,
        .mipmapLevelBias = s.mipmapLevelBias,
        .minMipmapLevelClamp = s.minMipmapLevelClamp,
        .maxMipmapLevelClamp = s.maxMipmapLevelClamp,
        .disableTrilinearOptimization = !!(s.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION)};
    memcpy(to->addressMode, s.addressMode, sizeof s.addressMode);
    memcpy(to->borderColor, s.borderColor, sizeof s.borderColor);
    return cudaSuccess;
}

// clang-format off
FORWARD(cudaMallocArray, cudaMalloc3DArray(array, channels, (struct cudaExtent){width, height, 0}, flags), cudaArray_t *array, const struct cudaChannelFormatDesc *channels, size_t width, size_t height, unsigned flags)
FORWARD(cudaFreeArray, array ? cuArrayDestroy((CUarray)array) : CUDA_SUCCESS, cudaArray_t array)
FORWARD(cudaFreeMipmappedArray, mipmap ? cuMipmappedArrayDestroy((CUmipmappedArray)mipmap) : CUDA_SUCCESS, cudaMipmappedArray_t mipmap)
FORWARD(cudaGetMipmappedArrayLevel, cuMipmappedArrayGetLevel((CUarray *)array, (CUmipmappedArray)mipmap, level), cudaArray_t *array, cudaMipmappedArray_const_t mipmap, unsigned level)
FORWARD(cudaGetChannelDesc, cudaArrayGetInfo(channels, NULL, NULL, (cudaArray_t)array), struct cudaChannelFormatDesc *channels, cudaArray_const_t array)
FORWARD(cudaDestroyTextureObject, cuTexObjectDestroy(texture), cudaTextureObject_t texture)
FORWARD(cudaDestroySurfaceObject, cuSurfObjectDestroy(surface), cudaSurfaceObject_t surface)
FORWARD(cudaGetSurfaceObjectResourceDesc, cudaGetTextureObjectResourceDesc(resource, surface), struct cudaResourceDesc *resource, cudaSurfaceObject_t surface)
// clang-format on
