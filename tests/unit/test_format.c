/* The integer-only arithmetic against the host's IEEE hardware, in every rounding mode. */
#include "check.h"

#include <fenv.h>
#include <math.h>

enum { CASES = 100000 };
static const int host_modes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};

static void expect(const struct format *f, enum rounding mode, struct real ours, uint64_t hosts)
{
    uint64_t bits = real_pack(f, mode, ours);
    if (!format_is_nan(f, bits) || !format_is_nan(f, hosts))
        assert_int_equal(bits, hosts);
}

#define COMPARE_WITH_HOST(f, type, value_of, bits_of, fused, root)                                 \
    for (unsigned i = 0; i < CASES; i++) {                                                         \
        enum rounding mode = i % COUNT_OF(host_modes);                                             \
        uint64_t a = random_float(f, 3), b = random_below(9) ? random_float(f, 3) : a,             \
                 c = random_float(f, 3);                                                           \
        volatile type x = value_of(a), y = value_of(b), z = value_of(c);                           \
        fesetround(host_modes[mode]);                                                              \
        volatile type sum = x + y, product = x * y, quotient = x / y, both = fused(x, y, z),       \
                      side = root(x);                                                              \
        fesetround(FE_TONEAREST);                                                                  \
        struct real ra = real_unpack(f, a), rb = real_unpack(f, b);                                \
        expect(f, mode, real_add(ra, rb, mode), bits_of(sum));                                     \
        expect(f, mode, real_multiply(ra, rb), bits_of(product));                                  \
        expect(f, mode, real_divide(ra, rb), bits_of(quotient));                                   \
        expect(f, mode, real_add(real_multiply(ra, rb), real_unpack(f, c), mode), bits_of(both));  \
        expect(f, mode, real_sqrt(ra), bits_of(side));                                             \
    }

TEST(f32_arithmetic_is_ieee){
    COMPARE_WITH_HOST(&FORMAT_F32, float, float_of, float_bits, fmaf, sqrtf)}

TEST(f64_arithmetic_is_ieee){
    COMPARE_WITH_HOST(&FORMAT_F64, double, double_of, double_bits, fma, sqrt)}

TEST(conversions_are_ieee)
{
    for (unsigned i = 0; i < CASES; i++) {
        enum rounding mode = i % COUNT_OF(host_modes);
        volatile double x =
            ldexp(double_of(random_float(&FORMAT_F64, 9)), (int)random_below(300) - 160);
        volatile int64_t n = (int64_t)random_bits() >> random_below(64);
        fesetround(host_modes[mode]);
        volatile float narrowed = (float)x, from_integer = (float)n;
        volatile double whole = nearbyint(x);
        fesetround(FE_TONEAREST);
        struct real value = real_unpack(&FORMAT_F64, double_bits(x));
        expect(&FORMAT_F32, mode, value, float_bits(narrowed));
        expect(&FORMAT_F32, mode, real_from_integer(n), float_bits(from_integer));
        expect(&FORMAT_F64, mode, real_round_to_integer(value, mode), double_bits(whole));
    }
}

TEST(small_formats_survive_a_trip_through_f32)
{
    const struct format *formats[] = {&FORMAT_E4M3, &FORMAT_E5M2, &FORMAT_F16, &FORMAT_BF16,
                                      &FORMAT_TF32};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const struct format *f = formats[i];
        for (uint64_t bits = 0; bits <= low_bits(format_bits(f)); bits++)
            expect(f, ROUND_NEAREST,
                   real_unpack(&FORMAT_F32, format_convert(&FORMAT_F32, f, ROUND_ZERO, bits)),
                   bits);
    }
}

RUN_TESTS(cmocka_unit_test(f32_arithmetic_is_ieee), cmocka_unit_test(f64_arithmetic_is_ieee),
          cmocka_unit_test(conversions_are_ieee),
          cmocka_unit_test(small_formats_survive_a_trip_through_f32))
