/* The keys of a description as they were written, in a file or in settings. */
#pragma once

#include "base/map.h"

#define BASE_KEY "gpu.base"

struct value {
    const char *key, *text;
    const char *file; /* NULL for a setting */
    uint32_t line;
};

struct layer {
    struct job *job;
    const char *file, *next;
    uint32_t line;
    struct map by_key; /* empty for settings, where a key may come again */
    LIST(struct value *) values;
};

struct layer layer_parse(struct job *job, const char *file, const char *text);

/* KEY=VALUE lines, or NULL. Each key must be one of `known`'s, or the end of just one. */
struct layer layer_of_settings(const struct layer *known, const char *settings);

/* Ends the job, naming the known key that is most like the value's. */
_Noreturn void layer_reject_key(const struct layer *known, const struct value *value);

const struct value *value_find(const struct map *map, const char *key);

/* Ends the job with a message that says where the value was written. */
_Noreturn void value_reject(struct job *job, const struct value *value, const char *format, ...)
    PRINTF_LIKE(3, 4);
