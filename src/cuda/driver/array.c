/* Arrays and mipmapped arrays. */
#include "cuda/driver/streams.h"

static struct pool arrays = {.size = sizeof(struct CUarray_st)},
                   mipmaps = {.size = sizeof(struct CUmipmappedArray_st)};

CUresult check_array(CUarray array)
{
    TRY(check_context());
    return handle_check(&arrays, array);
}

CUresult check_mipmap(CUmipmappedArray mipmap)
{
    TRY(check_context());
    return handle_check(&mipmaps, mipmap);
}

CUresult read_format(CUarray_format format, unsigned channels, struct texel_format *texel)
{
    REQUIRE(channels <= 4 && is_power_of_two(channels));
    *texel = (struct texel_format){.channels = (uint8_t)channels};
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8 ... CU_AD_FORMAT_UNSIGNED_INT32:
        texel->bytes = (uint8_t)(1 << (format - CU_AD_FORMAT_UNSIGNED_INT8));
        return CUDA_SUCCESS;
    case CU_AD_FORMAT_SIGNED_INT8 ... CU_AD_FORMAT_SIGNED_INT32:
        texel->kind = TEXEL_SIGNED;
        texel->bytes = (uint8_t)(1 << (format - CU_AD_FORMAT_SIGNED_INT8));
        return CUDA_SUCCESS;
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_FLOAT:
        texel->kind = TEXEL_FLOAT;
        texel->bytes = format == CU_AD_FORMAT_HALF ? 2 : 4;
        return CUDA_SUCCESS;
    default:
        REQUIRE(format > CU_AD_FORMAT_FLOAT);
        return refuse_feature("a compressed, video or normalised array format");
    }
}

static bool is_within(size_t size, CUdevice_attribute limit)
{
    int most = 0;
    return !cuDeviceGetAttribute(&most, limit, 0) && size <= (size_t)most;
}

static CUresult check_shape(const CUDA_ARRAY3D_DESCRIPTOR *s)
{
    const unsigned known = CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |
                           CUDA_ARRAY3D_TEXTURE_GATHER | CUDA_ARRAY3D_COLOR_ATTACHMENT;
    REQUIRE(s && s->Width);
    if (s->Flags & ~known)
        return refuse_feature("a sparse, deferred or depth array");
    bool layered = s->Flags & CUDA_ARRAY3D_LAYERED;
    REQUIRE(layered ? s->Depth : s->Height || !s->Depth);
    REQUIRE(!(s->Flags & CUDA_ARRAY3D_CUBEMAP) ||
            (s->Width == s->Height && (layered ? s->Depth % 6 == 0 : s->Depth == 6)));
    REQUIRE(!(s->Flags & CUDA_ARRAY3D_TEXTURE_GATHER) || (s->Height && !s->Depth));
#define WITHIN(size, limit) is_within(size, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE##limit)
    REQUIRE(!s->Depth ? WITHIN(s->Width, 2D_WIDTH) && WITHIN(s->Height, 2D_HEIGHT)
            : layered ? WITHIN(MAX(s->Width, s->Height), 2D_LAYERED_WIDTH) &&
                            WITHIN(s->Depth, 2D_LAYERED_LAYERS)
            : s->Flags & CUDA_ARRAY3D_CUBEMAP
                ? WITHIN(s->Width, CUBEMAP_WIDTH)
                : WITHIN(MAX(MAX(s->Width, s->Height), s->Depth), 3D_WIDTH));
#undef WITHIN
    return CUDA_SUCCESS;
}

CUresult cuArray3DCreate(CUarray *result, const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    struct texel_format texel;
    TRY(check_context());
    TRY(check_safe_in_capture());
    TRY(check_shape(shape));
    TRY(read_format(shape->Format, shape->NumChannels, &texel));
    REQUIRE(result);
    CUarray array = handle_create(&arrays);
    TRY(ALLOCATED(array));
    *array = (struct CUarray_st){
        array->handle,        *shape, 0, shape->Width * texel_bytes(texel), MAX(shape->Height, 1),
        MAX(shape->Depth, 1), false};
    array->address = memory_allocate(&the_device.memory, MEMORY_INTERNAL,
                                     array->pitch * array->rows * array->planes, 0, 0);
    if (array->address)
        return *result = array, CUDA_SUCCESS;
    handle_destroy(&arrays, array);
    return CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuArrayCreate(CUarray *array, const CUDA_ARRAY_DESCRIPTOR *shape)
{
    REQUIRE(shape);
    return cuArray3DCreate(array, &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0,
                                                             shape->Format, shape->NumChannels, 0});
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array)
{
    TRY(check_array(array));
    REQUIRE(shape);
    *shape = array->shape;
    return CUDA_SUCCESS;
}

CUresult cuArrayGetDescriptor(CUDA_ARRAY_DESCRIPTOR *shape, CUarray array)
{
    TRY(check_array(array));
    REQUIRE(shape);
    *shape = (CUDA_ARRAY_DESCRIPTOR){array->shape.Width, array->shape.Height, array->shape.Format,
                                     array->shape.NumChannels};
    return CUDA_SUCCESS;
}

static void destroy(CUarray array)
{
    device_synchronize(&the_device);
    memory_free(&the_device.memory, array->address);
    handle_destroy(&arrays, array);
}

CUresult cuArrayDestroy(CUarray array)
{
    TRY(check_array(array));
    if (!array->is_level)
        destroy(array);
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray mipmap)
{
    TRY(check_mipmap(mipmap));
    while (mipmap->level_count)
        destroy(mipmap->levels[--mipmap->level_count]);
    handle_destroy(&mipmaps, mipmap);
    return CUDA_SUCCESS;
}

static size_t halved(size_t size)
{
    return size > 1 ? size / 2 : size;
}

CUresult cuMipmappedArrayCreate(CUmipmappedArray *result, const CUDA_ARRAY3D_DESCRIPTOR *first,
                                unsigned count)
{
    TRY(check_context());
    TRY(check_shape(first));
    REQUIRE(result);
    CUmipmappedArray mipmap = handle_create(&mipmaps);
    TRY(ALLOCATED(mipmap));
    CUDA_ARRAY3D_DESCRIPTOR shape = *first;
    bool is_volume = is_volume_shape(first);
    count = MIN(CLAMP(count, 1, MAX_LEVELS),
                1 + highest_bit(shape.Width | shape.Height | (is_volume ? shape.Depth : 0)));
    while (mipmap->level_count < count) {
        CUresult failure = cuArray3DCreate(&mipmap->levels[mipmap->level_count], &shape);
        if (failure)
            return cuMipmappedArrayDestroy(mipmap), failure;
        mipmap->levels[mipmap->level_count++]->is_level = true;
        shape.Width = halved(shape.Width);
        shape.Height = halved(shape.Height);
        shape.Depth = is_volume ? halved(shape.Depth) : shape.Depth;
    }
    *result = mipmap;
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayGetLevel(CUarray *array, CUmipmappedArray mipmap, unsigned level)
{
    TRY(check_mipmap(mipmap));
    REQUIRE(array && level < mipmap->level_count);
    *array = mipmap->levels[level];
    return CUDA_SUCCESS;
}

void reset_arrays(void)
{
    handle_destroy_all(&arrays);
    handle_destroy_all(&mipmaps);
}
