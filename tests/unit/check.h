/* What the C tests share: cmocka, a seeded generator, and inputs that reach the corners. */
#pragma once

#include "numerics/format.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static uint64_t random_state = 1;

static inline uint64_t random_bits(void)
{
    uint64_t z = random_state += 0x9e3779b97f4a7c15; /* splitmix64 */
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

static inline unsigned random_below(unsigned limit)
{
    return (unsigned)(random_bits() % limit);
}

/* Mostly near 1; one in `rarity` is tiny, huge, infinite or NaN. Short fractions give ties. */
static inline uint64_t random_float(const struct format *f, unsigned rarity)
{
    unsigned top = (1U << f->exponent_bits) - 1,
             field = (unsigned)format_bias(f) - 3 + random_below(7);
    uint64_t fraction = random_bits() & low_bits(f->fraction_bits);
    if (!random_below(3))
        fraction &= ~low_bits(random_below(f->fraction_bits + 1U));
    if (!random_below(rarity)) {
        const unsigned fields[] = {0, 0, 1, top - 1, top, random_below(top)};
        field = fields[random_below(COUNT_OF(fields))];
    }
    return (random_bits() & format_sign(f)) | (uint64_t)field << f->fraction_bits | fraction;
}

/* `make test` samples; `make test-all` does not. */
static inline bool tests_everything(void)
{
    return getenv("SOFTGPU_TEST_ALL");
}

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }
#define TEST(name) static void name(__attribute__((unused)) void **state)
