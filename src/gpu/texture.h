/* Texture and surface objects, and sampling them. */
#pragma once

#include "gpu/memory.h"
#include "numerics/filter.h"

enum { MAX_TEXTURES = 1 << 20, MAX_LEVELS = 18 };

/* As CUDA numbers them. */
enum address_mode { ADDRESS_WRAP, ADDRESS_CLAMP, ADDRESS_MIRROR, ADDRESS_BORDER };

struct texture {
    bool exists;
    struct texel_format format;
    uint32_t size[3]; /* of the first level; the third counts planes, layers or faces */
    bool is_volume;   /* else levels keep all their layers */
    bool is_plain;    /* one plane or line, not made for levels, layers or gathering */
    uint64_t pitch;   /* of rows, if they are not packed */
    unsigned level_count;
    uint64_t levels[MAX_LEVELS]; /* their addresses */
    enum address_mode modes[3];
    bool normalised, linear, linear_levels;
    float level_bias, lowest_level, highest_level;
    uint32_t border[4]; /* as stored */
};

/* What one thread asks for. */
struct lookup {
    float at[3], level;
    uint32_t layer;
    bool is_cube;
    int gathered; /* a channel, of which to give the footprint's four values; or -1 */
};

static inline uint32_t texel_bytes(struct texel_format format)
{
    return (uint32_t)format.bytes * format.channels;
}

static inline uint64_t texture_pitch(const struct texture *t, uint32_t width)
{
    return t->pitch ? t->pitch : (uint64_t)width * texel_bytes(t->format);
}

/* These return false if the texture's memory is gone. A fetch outside it gives zeros. */
bool texture_sample(struct memory *memory, const struct texture *t, struct lookup lookup,
                    uint32_t result[4]);
bool texture_fetch(struct memory *memory, const struct texture *t, const int32_t at[3],
                   uint32_t level, uint32_t result[4]);
