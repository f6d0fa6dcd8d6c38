/* Which sectors a cache holds. It holds no data. */
#pragma once

#include "base/bits.h"

enum { WAYS = 8 };

struct way {
    uint8_t valid, dirty; /* a bit for each sector */
    uint16_t launch;      /* that filled it last; after another, `filled` means nothing */
    float filled;         /* when its latest sectors arrive */
};

/* The most recently used way is first. */
struct set {
    uint32_t lines[WAYS]; /* each one more than its number, so that zeros are an empty set */
    struct way ways[WAYS];
};

struct cache {
    struct set *sets;
    uint32_t set_count;
};

static inline uint32_t scramble(uint32_t value)
{
    value = (value ^ value >> 16) * 0x7feb352d;
    value = (value ^ value >> 15) * 0x846ca68b;
    return value ^ value >> 16;
}

/* Consecutive lines spread evenly, and no stride meets in one set. */
static inline struct set *cache_set(const struct cache *cache, uint32_t line)
{
    return &cache->sets[(line + scramble(line / cache->set_count) / 2) % cache->set_count];
}

/* The line's way, which is new and empty if it had none. *left becomes the one that made room. */
static inline struct way *cache_use(struct cache *cache, uint32_t line, struct way *left)
{
    struct set *set = cache_set(cache, line);
    unsigned at = 0;
    while (at < WAYS - 1 && set->lines[at] != line + 1)
        at++;
    struct way way = set->ways[at];
    if (set->lines[at] != line + 1) {
        *left = way;
        way = (struct way){0};
    }
    for (; at; at--) {
        set->lines[at] = set->lines[at - 1];
        set->ways[at] = set->ways[at - 1];
    }
    set->lines[0] = line + 1;
    set->ways[0] = way;
    return &set->ways[0];
}
