#include "numerics/filter.h"

#include <math.h>

enum { GUARD_BITS = 4 };

void footprint_weights(int total, int x, int y, int weights[FOOTPRINT])
{
    int right = (total * x + WHOLE_WEIGHT / 2) >> WEIGHT_BITS, left = total - right;
    weights[0] = (left * (WHOLE_WEIGHT - y) + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    weights[2] = y ? left - weights[0] : NO_PART;
    weights[3] = (right * y + WHOLE_WEIGHT / 2) >> WEIGHT_BITS;
    weights[1] = x ? right - weights[3] : NO_PART;
    weights[3] = x && y ? weights[3] : NO_PART;
}

static const struct format *float_format(struct texel_format format)
{
    return format.bytes == 4 ? &FORMAT_F32 : &FORMAT_F16;
}

static bool is_srgb(struct texel_format format, unsigned channel)
{
    return format.srgb && channel < 3;
}

/* As an f16. The card's table is the formula rounded to 8 bits, except for a few entries. */
static uint32_t srgb_to_linear(uint32_t stored)
{
    static const uint8_t lower[] = {32, 65, 68, 70, 97, 249, 250, 251},
                         higher[] = {33, 66, 184, 186, 252, 253};
    double x = stored / 255.0, linear = x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
    double unit = ldexp(1, MAX(stored ? ilogb(linear) - 7 : 0, -14));
    double steps = rint(linear / unit) + !!memchr(higher, (int)stored, sizeof higher) -
                   !!memchr(lower, (int)stored, sizeof lower);
    return (uint32_t)format_convert(&FORMAT_F16, &FORMAT_F64, ROUND_NEAREST,
                                    double_bits(steps * unit));
}

static uint32_t widen(const struct format *f, uint32_t bits)
{
    if (f == &FORMAT_F32 || !format_is_nan(f, bits))
        return f == &FORMAT_F32 ? bits
                                : (uint32_t)format_convert(&FORMAT_F32, f, ROUND_NEAREST, bits);
    return (bits & 0x8000) << 16 | 0x7f800000 | (bits & 0x3ff) << 13;
}

/* A footprint's texels are cut toward zero a few bits below the largest one's last, and the sum
 * is rounded to their own format. */
static uint32_t filter_floats(const struct format *f, unsigned count, const uint32_t *stored,
                              const int *weights)
{
    struct real unbounded = {.negative = true}; /* or a zero's sign */
    int64_t sums[MOST_TEXELS / FOOTPRINT] = {0};
    int tops[MOST_TEXELS / FOOTPRINT], top = INT16_MIN;
    for (unsigned first = 0, n = 0; first < count; first += FOOTPRINT, n++) {
        struct real terms[FOOTPRINT];
        tops[n] = INT16_MIN;
        for (unsigned i = 0; i < FOOTPRINT; i++) {
            uint32_t bits =
                weights[first + i] != NO_PART ? stored[first + i] : (uint32_t)format_sign(f);
            terms[i] = real_unpack(f, f == &FORMAT_F32 ? format_flush(f, bits) : bits);
            if (terms[i].kind == REAL_FINITE && weights[first + i])
                tops[n] = MAX(tops[n], terms[i].exponent);
            else if (terms[i].kind != REAL_FINITE)
                unbounded = real_add(unbounded, terms[i], ROUND_NEAREST);
        }
        for (unsigned i = 0; i < FOOTPRINT; i++) {
            if (terms[i].kind != REAL_FINITE || !weights[first + i])
                continue;
            int64_t cut =
                (int64_t)terms[i].significand << GUARD_BITS >> MIN(tops[n] - terms[i].exponent, 63);
            sums[n] += (terms[i].negative ? -cut : cut) * weights[first + i];
        }
        top = MAX(top, tops[n]);
    }
    /* Footprints are added on a grid that moves four bits at a time, each rounded down to it. */
    int precision = f->fraction_bits + 1, unit = ((top + precision + 2) & ~3) - precision - 14;
    int64_t total = 0;
    for (unsigned n = 0; n < count / FOOTPRINT; n++)
        total += sums[n] * 8 >> MIN(unit + 3 - (tops[n] - GUARD_BITS - WEIGHT_BITS), 63);
    struct real sum = real_from_integer(total);
    sum.exponent = unit;
    uint64_t bits = real_pack(f, ROUND_NEAREST_AWAY,
                              unbounded.kind != REAL_ZERO || top == INT16_MIN ? unbounded : sum);
    return widen(f, (uint32_t)(f == &FORMAT_F32 ? format_flush(f, bits) : bits));
}

static int64_t largest_integer(struct texel_format format)
{
    return (int64_t)low_bits(8U * format.bytes - (format.kind == TEXEL_SIGNED));
}

static int64_t integer_of(struct texel_format format, uint32_t stored)
{
    return format.kind == TEXEL_SIGNED ? sign_extend(stored, 8U * format.bytes) : stored;
}

static uint32_t fraction(int64_t value, int64_t whole)
{
    return float_bits((float)((double)MAX(value, -whole) / (double)whole));
}

/* The result has 16 bits. */
static uint32_t filter_fractions(struct texel_format format, unsigned count, const uint32_t *stored,
                                 const int *weights)
{
    int64_t sum = 0, whole = format.kind == TEXEL_SIGNED ? INT16_MAX : UINT16_MAX;
    for (unsigned i = 0; i < count; i++)
        sum += integer_of(format, stored[i]) * MAX(weights[i], 0);
    if (format.bytes == 1 && format.kind == TEXEL_SIGNED)
        return fraction(sum + (((sum >> 4) + (sum >> 12) + 4) >> 3),
                        whole); /* nearly times 32767 / 32512 */
    return fraction((sum * (whole / largest_integer(format)) + WHOLE_WEIGHT / 2) >> WEIGHT_BITS,
                    whole);
}

uint32_t filter_channel(struct texel_format format, unsigned count, const uint32_t *stored,
                        const int *weights)
{
    /* Sampling at a texel's centre is common, and leaves an ordinary f32 as it is. */
    if (format.kind == TEXEL_FLOAT && format.bytes == 4 && count == FOOTPRINT &&
        weights[0] == WHOLE_WEIGHT && weights[1] == NO_PART && weights[2] == NO_PART &&
        isnormal(float_of(stored[0])))
        return stored[0];
    return format.kind == TEXEL_FLOAT ? filter_floats(float_format(format), count, stored, weights)
                                      : filter_fractions(format, count, stored, weights);
}

uint32_t read_channel(struct texel_format format, unsigned channel, uint32_t stored)
{
    if (format.kind == TEXEL_FLOAT)
        return widen(float_format(format), stored);
    if (is_srgb(format, channel))
        return widen(&FORMAT_F16, srgb_to_linear(stored));
    return format.as_float ? fraction(integer_of(format, stored), largest_integer(format))
                           : (uint32_t)integer_of(format, stored);
}

uint32_t store_channel(struct texel_format format, unsigned channel, uint32_t colour)
{
    if (format.kind == TEXEL_FLOAT)
        return format.bytes == 4
                   ? colour
                   : (uint32_t)format_convert(&FORMAT_F16, &FORMAT_F32, ROUND_ZERO, colour);
    uint32_t mask = (uint32_t)low_bits(8U * format.bytes);
    if (!format.as_float)
        return colour & mask;
    double x = fmin(fmax(float_of(colour), format.kind == TEXEL_SIGNED ? -1 : 0), 1);
    if (is_srgb(format, channel))
        return (uint32_t)round(mask *
                               (x <= 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055));
    int kept = 8 * format.bytes + GUARD_BITS - (format.kind == TEXEL_SIGNED);
    return (uint32_t)(int32_t)round(ldexp(trunc(ldexp(x, kept)), -kept) *
                                    (double)largest_integer(format)) &
           mask;
}
