#include "gpu/description_keys.h"

#include <ini.h>
#include <stdio.h>

enum { LONGEST_LINE = 190 }; /* inih's own limit is 200 */

void value_reject(struct job *job, const struct value *value, const char *format, ...)
{
    if (value->file)
        error_set(job->error, ERROR_BAD_INPUT, "%s:%u: ", value->file, value->line);
    else
        error_set(job->error, ERROR_BAD_INPUT, "--set: ");
    va_list args;
    va_start(args, format);
    error_vappend(job->error, format, args);
    va_end(args);
    job_abandon(job);
}

const struct value *value_find(const struct map *map, const char *key)
{
    return map_get(map, key, strlen(key));
}

/* Drops indentation, which inih would take for a continued line. */
static char *next_line(char *buffer, int size, void *context)
{
    struct layer *layer = context;
    if (!*layer->next)
        return NULL;
    layer->line++;
    layer->next += strspn(layer->next, " \t");
    size_t length = strcspn(layer->next, "\n");
    if (length > LONGEST_LINE)
        job_fail(layer->job, ERROR_BAD_INPUT, layer->file, layer->line,
                 "a line may have at most %d bytes", LONGEST_LINE);
    snprintf(buffer, (size_t)size, "%.*s\n", (int)length, layer->next);
    layer->next += length + (layer->next[length] == '\n');
    return buffer;
}

static int add_value(void *context, const char *section, const char *name, const char *text)
{
    struct layer *layer = context;
    struct job *job = layer->job;
    char key[2 * LONGEST_LINE + 2];
    snprintf(key, sizeof key, "%s%s%s", section, *section ? "." : "", name);
    struct value value = {job_string(job, key, strlen(key)), job_string(job, text, strlen(text)),
                          layer->file, layer->line};
    void **slot = map_slot(job, &layer->by_key, key, strlen(key));
    if (*slot)
        value_reject(job, &value, "%s is given twice", key);
    *slot = job_copy(job, &value, 1, sizeof value);
    APPEND(job, layer->values, *slot);
    return 1;
}

struct layer layer_parse(struct job *job, const char *file, const char *text)
{
    struct layer layer = {job, file, .next = text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3)};
    int bad_line = ini_parse_stream(next_line, &layer, add_value, &layer);
    if (bad_line)
        job_fail(job, ERROR_BAD_INPUT, file, (uint32_t)bad_line,
                 "expected [section] or key = value");
    return layer;
}

/* From 0 to 1, by the longest common subsequence. */
static double likeness(const char *a, const char *b)
{
    size_t length = strnlen(b, LONGEST_LINE);
    unsigned common[LONGEST_LINE + 1] = {0};
    for (const char *c = a; *c; c++) {
        for (size_t i = 0, diagonal = 0; i < length; i++) {
            unsigned above = common[i + 1];
            common[i + 1] = (*c | ' ') == (b[i] | ' ') ? diagonal + 1 : MAX(above, common[i]);
            diagonal = above;
        }
    }
    return 2.0 * common[length] / (double)(strlen(a) + length);
}

static const char *last_part(const char *key)
{
    return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

static double key_likeness(const char *key, const char *valid)
{
    return 2 * likeness(last_part(key), last_part(valid)) + likeness(key, valid);
}

void layer_reject_key(const struct layer *known, const struct value *value)
{
    /* People write "sm_count", where the attributes spell it out. */
    char meant[LONGEST_LINE];
    const char *name = last_part(value->key);
    bool is_short = !strncmp(name, "sm_", 3);
    snprintf(meant, sizeof meant, "%s%s", is_short ? "multiprocessor" : "",
             is_short ? name + 2 : value->key);
    const char *nearest = value->file ? BASE_KEY : known->values.items[0]->key;
    EACH_ITEM(valid, known->values)
        if (key_likeness(meant, (*valid)->key) > key_likeness(meant, nearest))
            nearest = (*valid)->key;
    value_reject(known->job, value, "there is no key '%s'; the nearest is %s", value->key, nearest);
}

static char *trimmed(struct job *job, const char *start, const char *end)
{
    while (start < end && strchr(" \t\r", *start))
        start++;
    while (start < end && strchr(" \t\r", end[-1]))
        end--;
    return job_string(job, start, (size_t)(end - start));
}

static const char *whole_key(const struct layer *known, const struct value *setting)
{
    const char *found = NULL;
    size_t length = strlen(setting->key);
    if (value_find(&known->by_key, setting->key))
        return setting->key;
    EACH_ITEM(valid, known->values) {
        const char *key = (*valid)->key;
        size_t skipped = strlen(key) - length;
        if (strlen(key) <= length || key[skipped - 1] != '.' ||
            strcmp(key + skipped, setting->key) != 0)
            continue;
        if (found)
            value_reject(known->job, setting, "'%s' could mean %s or %s", setting->key, found, key);
        found = key;
    }
    if (!found)
        layer_reject_key(known, setting);
    return found;
}

struct layer layer_of_settings(const struct layer *known, const char *settings)
{
    struct job *job = known->job;
    struct layer layer = {.job = job};
    for (const char *next = settings; next && *next; next += *next == '\n') {
        const char *start = next;
        next += strcspn(next, "\n");
        const char *line = trimmed(job, start, next), *equals = strchr(line, '=');
        if (!*line)
            continue;
        struct value *setting = NEW(job, struct value, 1);
        if (!equals || equals == line)
            value_reject(job, setting, "expected KEY=VALUE, not '%s'", line);
        setting->key = trimmed(job, line, equals);
        setting->text = trimmed(job, equals + 1, line + strlen(line));
        setting->key = whole_key(known, setting);
        APPEND(job, layer.values, setting);
    }
    return layer;
}
