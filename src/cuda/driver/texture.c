/* Texture and surface objects. A handle is a place in the device's table. */
#include "cuda/driver/driver.h"

#include <stdlib.h>

enum { TEXTURE_ALIGNMENT = 512, PITCH_ALIGNMENT = 32 };

/* What the program gave, to be given back. */
struct request {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampler;
    uint32_t next_free;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct request *requests;
static uint32_t last_used, first_free;

static CUresult describe_array(CUarray array, struct texture *t)
{
    TRY(check_array(array));
    t->size[0] = (uint32_t)array->shape.Width;
    t->size[1] = (uint32_t)array->rows;
    t->size[2] = (uint32_t)array->planes;
    t->is_volume = is_volume_shape(&array->shape);
    t->is_plain = !array->shape.Depth && !(array->shape.Flags & CUDA_ARRAY3D_TEXTURE_GATHER);
    t->levels[0] = array->address;

    return read_format(array->shape.Format, array->shape.NumChannels, &t->format);
}

static CUresult describe_resource(const CUDA_RESOURCE_DESC *r, struct texture *t)
{
    REQUIRE(r && r->resType <= CU_RESOURCE_TYPE_PITCH2D);
    t->level_count = 1;
    if (r->resType == CU_RESOURCE_TYPE_ARRAY)
        return describe_array(r->res.array.hArray, t);
    if (r->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) {
        CUmipmappedArray mipmap = r->res.mipmap.hMipmappedArray;
        TRY(check_mipmap(mipmap));
        for (t->level_count = 0; t->level_count < mipmap->level_count; t->level_count++)
            t->levels[t->level_count] = mipmap->levels[t->level_count]->address;
        t->normalised = true;
        TRY(describe_array(mipmap->levels[0], t));
        t->is_plain = false;
        return CUDA_SUCCESS;
    }
    bool is_line = r->resType == CU_RESOURCE_TYPE_LINEAR;
    TRY(read_format(r->res.linear.format, r->res.linear.numChannels, &t->format));
    size_t width =
        is_line ? r->res.linear.sizeInBytes / texel_bytes(t->format) : r->res.pitch2D.width;
    size_t height = is_line ? 1 : r->res.pitch2D.height;
    t->levels[0] = r->res.linear.devPtr;
    t->pitch = is_line ? 0 : r->res.pitch2D.pitchInBytes;
    REQUIRE(t->levels[0] && t->levels[0] % TEXTURE_ALIGNMENT == 0 && width - 1 < INT32_MAX &&
            height - 1 < INT32_MAX);
    REQUIRE(is_line ||
            (t->pitch % PITCH_ALIGNMENT == 0 && t->pitch >= width * texel_bytes(t->format)));
    /* A card accepts such a pitch and then reads the wrong rows. */
    if (t->pitch >= 1 << 21)
        return refuse_feature("a texture with a pitch of 2 MiB or more");
    t->is_plain = true;
    memcpy(t->size, (uint32_t[]){(uint32_t)width, (uint32_t)height, 1}, sizeof t->size);
    return CUDA_SUCCESS;
}

static CUresult publish(unsigned long long *handle, struct texture t, struct request request)
{
    REQUIRE(handle);
    pthread_mutex_lock(&lock);
    requests = requests ? requests : calloc(MAX_TEXTURES, sizeof *requests);
    if (!the_device.textures)
        the_device.textures = calloc(MAX_TEXTURES, sizeof t);
    uint32_t place = !requests || !the_device.textures ? 0
                     : first_free                      ? first_free
                     : last_used + 1 < MAX_TEXTURES    ? ++last_used
                                                       : 0;
    if (place) {
        first_free = requests[place].next_free;
        requests[place] = request;
        t.exists = true;
        the_device.textures[ *handle = place] = t;
    }
    pthread_mutex_unlock(&lock);
    return ALLOCATED(place);
}

CUresult cuTexObjectCreate(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource,
                           const CUDA_TEXTURE_DESC *s, const CUDA_RESOURCE_VIEW_DESC *view)
{
    TRY(check_context());
    REQUIRE(s && s->filterMode <= CU_TR_FILTER_MODE_LINEAR &&
            s->mipmapFilterMode <= CU_TR_FILTER_MODE_LINEAR);
    if (view || s->flags & CU_TRSF_SEAMLESS_CUBEMAP)
        return refuse_feature(view ? "a texture's resource view" : "a seamless cubemap");
    struct texture t = {.normalised = s->flags & CU_TRSF_NORMALIZED_COORDINATES,
                        .linear = s->filterMode,
                        .level_bias = s->mipmapLevelBias,
                        .lowest_level = s->minMipmapLevelClamp,
                        .highest_level = s->maxMipmapLevelClamp};
    for (unsigned axis = 0; axis < 3; axis++) {
        REQUIRE(s->addressMode[axis] <= CU_TR_ADDRESS_MODE_BORDER);
        t.modes[axis] = t.normalised || s->addressMode[axis] == CU_TR_ADDRESS_MODE_BORDER
                            ? (enum address_mode)s->addressMode[axis]
                            : ADDRESS_CLAMP;
    }
    TRY(describe_resource(resource, &t));
    t.format.as_float =
        t.format.kind != TEXEL_FLOAT && t.format.bytes < 4 && !(s->flags & CU_TRSF_READ_AS_INTEGER);
    t.format.srgb = s->flags & CU_TRSF_SRGB && t.format.as_float &&
                    t.format.kind == TEXEL_UNSIGNED && t.format.bytes == 1;
    bool can_blend = t.format.as_float || t.format.kind == TEXEL_FLOAT;
    t.linear &= can_blend;
    t.linear_levels = s->mipmapFilterMode && can_blend && t.level_count > 1;
    if (t.format.srgb && (t.linear || t.linear_levels))
        return refuse_feature("linear filtering of an sRGB texture");
    for (unsigned c = 0; c < 4; c++)
        t.border[c] = store_channel(t.format, c, float_bits(s->borderColor[c]));
    return publish(handle, t, (struct request){*resource, *s, 0});
}

CUresult cuSurfObjectCreate(CUsurfObject *handle, const CUDA_RESOURCE_DESC *resource)
{
    struct texture t = {0};
    REQUIRE(resource && resource->resType == CU_RESOURCE_TYPE_ARRAY);
    TRY(describe_resource(resource, &t));
    return publish(handle, t, (struct request){.resource = *resource});
}

static CUresult check_object(CUtexObject handle)
{
    TRY(check_context());
    REQUIRE(the_device.textures && handle < MAX_TEXTURES && the_device.textures[handle].exists);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject handle)
{
    if (!handle)
        return CUDA_SUCCESS;
    TRY(check_object(handle));
    device_settle(&the_device); /* queued kernels may use it */
    pthread_mutex_lock(&lock);
    the_device.textures[handle].exists = false;
    requests[handle].next_free = first_free;
    first_free = (uint32_t)handle;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuTexObjectGetResourceDesc(CUDA_RESOURCE_DESC *resource, CUtexObject handle)
{
    TRY(check_object(handle));
    REQUIRE(resource);
    *resource = requests[handle].resource;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectGetTextureDesc(CUDA_TEXTURE_DESC *sampler, CUtexObject handle)
{
    TRY(check_object(handle));
    REQUIRE(sampler);
    *sampler = requests[handle].sampler;
    return CUDA_SUCCESS;
}

// clang-format off
SAME(cuSurfObjectDestroy, cuTexObjectDestroy(handle), CUsurfObject handle)
SAME(cuSurfObjectGetResourceDesc, cuTexObjectGetResourceDesc(resource, handle), CUDA_RESOURCE_DESC *resource, CUsurfObject handle)
// clang-format on
