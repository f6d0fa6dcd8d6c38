/* The SIMD forms of the special function unit and the tensor core against their specifications. */
#include "check.h"
#include "gpu/engine.h"
#include "numerics/dot.h"
#include "numerics/sfu.h"

#define DECLARE(level)                                                                             \
    uint32_t sfu_evaluate_32_##level(enum sfu_function, const uint32_t *, uint32_t *);             \
    void tile_multiply_##level(const struct tile *);
#define ENTRY(level) {#level, sfu_evaluate_32_##level, tile_multiply_##level},
#ifdef __x86_64__
#define LEVELS(X) X(portable) X(avx2) X(avx512)
#else
#define LEVELS(X) X(portable)
#endif

LEVELS(DECLARE)
static const struct level {
    const char *name;
    uint32_t (*sfu)(enum sfu_function, const uint32_t *, uint32_t *);
    void (*tile)(const struct tile *);
} levels[] = {LEVELS(ENTRY)};

static size_t usable_levels(void)
{
    struct error err;
    size_t count = 0;
    while (count < COUNT_OF(levels) && engine_choose(levels[count].name, &err))
        count++;
    return count;
}

static void check_sfu(enum sfu_function function, const uint32_t x[32], size_t level_count)
{
    uint32_t wanted[32], got[32];
    for (unsigned i = 0; i < 32; i++)
        wanted[i] = sfu_evaluate(function, x[i]);
    for (const struct level *level = levels; level < levels + level_count; level++) {
        uint32_t done = ~level->sfu(function, x, got);
        EACH_LANE(i, done)
            if (got[i] != wanted[i] ||
                (level == levels && got[i] != sfu_evaluate_scaled(function, x[i])))
                fail_msg("%s: function %d of %08x gives %08x, not %08x", level->name, function,
                         x[i], got[i], wanted[i]);
    }
}

TEST(sfu_agrees_across_all_exponents)
{
    size_t level_count = usable_levels();
    uint32_t stride = tests_everything() ? 61 : 16381, x[32];
    for (unsigned function = SFU_RCP; function <= SFU_TANH; function++) {
        for (uint64_t bits = 0; bits <= UINT32_MAX;) {
            for (unsigned i = 0; i < 32; i++, bits += stride)
                x[i] = (uint32_t)bits;
            check_sfu(function, x, level_count);
        }
        for (unsigned round = 0; round < 3000; round++) {
            for (unsigned i = 0; i < 32; i++)
                x[i] = (uint32_t)random_float(&FORMAT_F32, 2) - random_below(2);
            check_sfu(function, x, level_count);
        }
    }
}

static void fill(void *elements, size_t count, const struct format *f, size_t size, unsigned rarity,
                 bool positive)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = random_float(f, rarity);
        /* Many large terms of one sign overflow a 32-bit sum. */
        bits = positive ? format_one(f) | low_bits(f->fraction_bits) : bits;
        bits = f == &FORMAT_TF32 ? bits << 13 | (random_bits() & 0x1fff) : bits;
        memcpy((uint8_t *)elements + i * size, &bits, size);
    }
}

TEST(tiles_agree)
{
    enum { M = 16, N = 16 };
    static const struct dot_rule rules[] = {{16, 25, 23, -133, -21},
                                            {4, 25, 23, -133, -21},
                                            {8, 24, 23, -132, -20},
                                            {32, 13, 13, -133, -21}};
    const struct format *factors[] = {&FORMAT_F16, &FORMAT_BF16, &FORMAT_TF32, &FORMAT_E4M3,
                                      &FORMAT_E5M2};
    size_t level_count = usable_levels();
    for (unsigned round = 0; round < (tests_everything() ? 40000 : 1500); round++) {
        const struct format *f = factors[random_below(COUNT_OF(factors))];
        size_t size = tile_element_size(f);
        unsigned k = 32 / (unsigned)size, rarity = 1U << random_below(14);
        bool sparse = !random_below(3), positive = !random_below(50);
        uint32_t a[M * 8], b[N * 16], c[M * N] = {0}, wanted[M * N], got[M * N];
        uint8_t partners[M * 32];
        struct tile tile = {&rules[random_below(COUNT_OF(rules))],
                            f,
                            f,
                            random_below(3) ? &FORMAT_F32 : &FORMAT_F16,
                            random_below(3) ? &FORMAT_F32 : &FORMAT_F16,
                            M,
                            N,
                            k,
                            sparse ? 2 * k : k,
                            sparse ? partners : NULL,
                            a,
                            b,
                            c,
                            got};
        fill(a, M * k, f, size, rarity, positive);
        fill(b, N * tile.b_length, f, size, rarity, positive);
        fill(c, M * N, tile.c_format, 4, rarity, positive);
        for (unsigned i = 0; i < M * k; i++)
            partners[i] = (uint8_t)random_below(2 * k);
        for (unsigned i = 0; i < M * N; i++)
            wanted[i] = tile_element(&tile, i / N, i % N);
        for (const struct level *level = levels; level < levels + level_count; level++) {
            level->tile(&tile);
            assert_memory_equal(got, wanted, sizeof got);
        }
    }
}

RUN_TESTS(cmocka_unit_test(sfu_agrees_across_all_exponents), cmocka_unit_test(tiles_agree))
