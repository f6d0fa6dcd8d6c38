/* From coordinates to texels. A line is a plane of one row, read at y = 0. */
#include "gpu/texture.h"

#include "numerics/sfu.h"

#include <math.h>

enum { COORDINATE_BITS = 21, OUTSIDE = -1 };

struct sampler {
    struct memory *memory;
    const struct texture *texture;
    struct region region;
    bool failed;
    unsigned count;
    int weights[MOST_TEXELS];
    uint32_t channels[4][MOST_TEXELS];
};

static uint32_t size_at(const struct texture *t, unsigned axis, unsigned level)
{
    return axis == 2 && !t->is_volume ? t->size[2] : MAX(t->size[axis] >> level, 1);
}

static void add_texel(struct sampler *s, unsigned level, int64_t x, int64_t y, int64_t z,
                      int weight)
{
    const struct texture *t = s->texture;
    size_t bytes = t->format.bytes, size = texel_bytes(t->format);
    uint64_t address =
        t->levels[level] +
        (uint64_t)(z * size_at(t, 1, level) + y) * texture_pitch(t, size_at(t, 0, level)) +
        (uint64_t)x * size;
    bool inside = x != OUTSIDE && y != OUTSIDE && z != OUTSIDE;
    if (inside && !range_fits(address - s->region.start, size, s->region.size)) {
        s->region = memory_any_region(s->memory, address);
        s->failed |= !range_fits(address - s->region.start, size, s->region.size);
    }
    for (size_t c = 0; c < t->format.channels; c++) {
        const uint8_t *from =
            inside && !s->failed ? s->region.host + (address - s->region.start) + c * bytes : NULL;
        s->channels[c][s->count] = !from ? t->border[c]
                                         : (uint32_t)(bytes == 4   ? read_bytes(from, 4)
                                                      : bytes == 2 ? read_bytes(from, 2)
                                                                   : *from);
    }
    s->weights[s->count++] = weight;
}

static int64_t apply_mode(enum address_mode mode, int64_t index, int64_t size)
{
    if (index >= 0 && index < size)
        return index;
    int64_t folded = (index % (2 * size) + 2 * size) % (2 * size);
    return mode == ADDRESS_WRAP     ? folded % size
           : mode == ADDRESS_MIRROR ? MIN(folded, 2 * size - 1 - folded)
           : mode == ADDRESS_CLAMP  ? CLAMP(index, 0, size - 1)
                                    : OUTSIDE;
}

/* Normalised coordinates are fixed point, and large levels get more of it. Measured. */
static int coordinate_bits(const struct texture *t, unsigned axis, unsigned level)
{
    uint32_t side = axis < 2 ? MAX(size_at(t, 0, level), size_at(t, 1, level)) : 0;
    if (side > (t->is_plain ? 65536 : 16384))
        return COORDINATE_BITS + 2;
    return COORDINATE_BITS + (side > 8192 || (t->is_volume && size_at(t, 2, level) > 2240));
}

/* The two texels along an axis, and the weight of the second. */
struct pair {
    int64_t index[2];
    int weight;
};

static struct pair locate(const struct texture *t, unsigned axis, unsigned level, float coordinate,
                          bool linear)
{
    const double far = 1 << 30, steps = 1 << coordinate_bits(t, axis, level);
    int64_t size = size_at(t, axis, level);
    enum address_mode mode = t->modes[axis];
    double x = isnormal(coordinate) || isinf(coordinate) ? CLAMP(coordinate, -far, far) : 0;
    if (t->normalised)
        x = floor((mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR ? fmod(x, 2) : CLAMP(x, -2, 2)) *
                  steps) /
            steps * (double)size;
    int64_t fixed = (int64_t)floor(x * WHOLE_WEIGHT + (linear ? 0.5 - WHOLE_WEIGHT / 2.0 : 0));

    int64_t first = fixed >> WEIGHT_BITS;
    if (mode == ADDRESS_CLAMP && (first < 0 || first >= size - 1))
        fixed = 0;
    return (struct pair){{apply_mode(mode, first, size), apply_mode(mode, first + 1, size)},
                         linear ? (int)(fixed & (WHOLE_WEIGHT - 1)) : 0};
}

static void add_level(struct sampler *s, const struct lookup *lookup, unsigned level, int total)
{
    const struct texture *t = s->texture;
    bool linear = t->linear || lookup->gathered >= 0;
    struct pair x = locate(t, 0, level, lookup->at[0], linear),
                y = locate(t, 1, level, lookup->at[1], linear);
    struct pair z = t->is_volume ? locate(t, 2, level, lookup->at[2], linear)
                                 : (struct pair){{lookup->layer}, 0};
    if (!linear && !t->linear_levels) {
        add_texel(s, level, x.index[0], y.index[0], z.index[0], total);
        return;
    }
    int far = (total * z.weight + WHOLE_WEIGHT / 2) >> WEIGHT_BITS, weights[FOOTPRINT];
    for (unsigned plane = 0; plane <= (z.weight > 0); plane++) {
        footprint_weights(plane ? far : total - far, x.weight, y.weight, weights);
        for (unsigned i = 0; i < FOOTPRINT; i++)
            add_texel(s, level, x.index[i % 2], y.index[i / 2], z.index[plane], weights[i]);
    }
}

/* A direction becomes a face and a place on it. */
static void project(struct lookup *lookup)
{
    const float half_steps = 1 << (COORDINATE_BITS - 1);
    float *at = lookup->at, largest = fmaxf(fabsf(at[0]), fmaxf(fabsf(at[1]), fabsf(at[2])));
    float scale = float_of(sfu_evaluate(SFU_RCP, float_bits(largest)));
    float x = at[0] * scale, y = at[1] * scale, z = at[2] * scale;
    unsigned axis = fabsf(z) >= fmaxf(fabsf(x), fabsf(y)) ? 2 : !(fabsf(x) > fabsf(y));
    bool negative = (axis == 0 ? x : axis == 1 ? y : z) < 0;
    float on_face[] = {axis == 0               ? (negative ? z : -z)
                       : axis == 2 && negative ? -x
                                               : x,
                       axis == 1 ? (negative ? -z : z) : -y};
    for (unsigned i = 0; i < 2; i++)
        at[i] =
            (isnormal(on_face[i]) ? floorf(on_face[i] * half_steps) / (2 * half_steps) : 0) + 0.5F;
    lookup->layer = 6 * lookup->layer + 2 * axis + negative;
}

static bool finish(const struct sampler *s, int gathered, uint32_t result[4])
{
    static const unsigned gather_order[] = {2, 3, 1, 0};
    static const int alone[FOOTPRINT] = {WHOLE_WEIGHT, NO_PART, NO_PART, NO_PART};
    struct texel_format format = s->texture->format;
    for (unsigned i = 0; i < 4; i++) {
        unsigned c = gathered < 0 ? i : (unsigned)gathered;
        if (c >= format.channels)
            result[i] = 0;
        else if (s->count == 1)
            result[i] = read_channel(format, c, s->channels[c][0]);
        else if (gathered < 0)
            result[i] = filter_channel(format, s->count, s->channels[c], s->weights);
        else if (format.kind == TEXEL_FLOAT || (format.as_float && !format.srgb))
            result[i] = filter_channel(
                format, FOOTPRINT, (uint32_t[FOOTPRINT]){s->channels[c][gather_order[i]]}, alone);
        else
            result[i] = read_channel(format, c, s->channels[c][gather_order[i]]);
    }
    return !s->failed;
}

static void begin(struct sampler *s, struct memory *memory, const struct texture *t)
{
    s->memory = memory;
    s->texture = t;
    s->region = (struct region){0};
    s->failed = false;
    s->count = 0;
}

/* Levels are cut to fixed point before they are added. */
static float in_steps(float level)
{
    return isnan(level) ? 0 : truncf(level * WHOLE_WEIGHT);
}

bool texture_sample(struct memory *memory, const struct texture *t, struct lookup lookup,
                    uint32_t result[4])
{
    struct sampler s;
    begin(&s, memory, t);
    lookup.layer = MIN(lookup.layer, MAX(t->size[2] / (lookup.is_cube ? 6 : 1), 1) - 1);
    if (lookup.is_cube)
        project(&lookup);
    unsigned fixed = 0;
    if (t->level_count > 1 && lookup.gathered < 0) {
        float level = fminf(
            fmaxf(in_steps(lookup.level) + in_steps(t->level_bias), in_steps(t->lowest_level)),
            in_steps(t->highest_level));
        fixed = (unsigned)fminf(fmaxf(level, 0), (float)(t->level_count - 1) * WHOLE_WEIGHT);
    }
    int second = t->linear_levels ? (int)fixed % WHOLE_WEIGHT : 0;
    unsigned first = (fixed + (t->linear_levels ? 0 : WHOLE_WEIGHT / 2)) >> WEIGHT_BITS;
    add_level(&s, &lookup, first, WHOLE_WEIGHT - second);
    if (second)
        add_level(&s, &lookup, first + 1, second);
    return finish(&s, lookup.gathered, result);
}

bool texture_fetch(struct memory *memory, const struct texture *t, const int32_t at[3],
                   uint32_t level, uint32_t result[4])
{
    bool inside = level < t->level_count;
    for (unsigned axis = 0; axis < 3 && inside; axis++)
        inside = (uint32_t)at[axis] < size_at(t, axis, level);
    if (!inside)
        return memset(result, 0, 4 * sizeof *result);
    struct sampler s;
    begin(&s, memory, t);
    add_texel(&s, level, at[0], at[1], at[2], WHOLE_WEIGHT);
    return finish(&s, -1, result);
}
