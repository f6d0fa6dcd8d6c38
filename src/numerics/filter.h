/* The texture unit's arithmetic, as measured on an H100: texel formats, weights and blending. */
#pragma once

#include "numerics/format.h"

enum texel_kind { TEXEL_UNSIGNED, TEXEL_SIGNED, TEXEL_FLOAT };

struct texel_format {
    enum texel_kind kind;
    uint8_t bytes, channels; /* bytes of one channel */
    bool as_float;           /* integers read as fractions of their range */
    bool srgb;
};

enum {
    WEIGHT_BITS = 8,
    WHOLE_WEIGHT = 1 << WEIGHT_BITS,
    FOOTPRINT = 4,
    MOST_TEXELS = 4 * FOOTPRINT
};

/* A texel takes no part if one of its fractions is zero. One whose weight only rounds to zero does.
 */
enum { NO_PART = -1 };

/* The weights of a 2x2 footprint, x running faster, which together make `total`. */
void footprint_weights(int total, int x, int y, int weights[FOOTPRINT]);

/* One channel of texels in whole footprints, as stored, with weights that make WHOLE_WEIGHT. Not
 * for sRGB. */
uint32_t filter_channel(struct texel_format format, unsigned count, const uint32_t *stored,
                        const int *weights);

/* The same for one texel. */
uint32_t read_channel(struct texel_format format, unsigned channel, uint32_t stored);

/* A border colour's channel, as a texel would store it. */
uint32_t store_channel(struct texel_format format, unsigned channel, uint32_t colour);
