#include "gpu/description.h"

#include "base/host.h"

#include <errno.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>

enum { FORMAT = 1, MAX_FILE_BYTES = 1 << 20, LONGEST_LINE = 190 /* inih's own limit is 200 */ };

#define FIELD(key, member, lowest, highest)                                                        \
    {                                                                                              \
        key, offsetof(struct gpu, member), lowest, highest                                         \
    }
#define COUNT(key, member) FIELD(key, member, 1, INT32_MAX)
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot have them
#define RULE(section, member)                                                                      \
    FIELD(section ".block", member.block, 1, TILE_MAX_K),                                          \
        FIELD(section ".aligned_bits", member.aligned_bits, 1, 40),                                \
        FIELD(section ".result_bits", member.result_bits, 1, 23),                                  \
        FIELD(section ".floor_f32", member.floor_f32, -1000, 0),                                   \
        FIELD(section ".floor_f16", member.floor_f16, -1000, 0)
// NOLINTEND(bugprone-macro-parentheses)

static const struct field {
    const char *key;
    size_t offset;
    int lowest, highest;
} fields[] = {
    FIELD("attributes.compute_capability_major", major, 1, 99),
    FIELD("attributes.compute_capability_minor", minor, 0, 9),
    FIELD("attributes.multiprocessor_count", sm_count, 1, 1 << 16),
    COUNT("attributes.clock_rate", clock_khz),
    FIELD("attributes.max_threads_per_block", max_block_threads, 1, 1024),
    COUNT("attributes.max_block_dim_x", max_block[0]),
    COUNT("attributes.max_block_dim_y", max_block[1]),
    COUNT("attributes.max_block_dim_z", max_block[2]),
    COUNT("attributes.max_grid_dim_x", max_grid[0]),
    FIELD("attributes.max_grid_dim_y", max_grid[1], 1, 65535),
    FIELD("attributes.max_grid_dim_z", max_grid[2], 1, 65535),
    COUNT("attributes.max_threads_per_multiprocessor", sm_threads),
    FIELD("attributes.max_blocks_per_multiprocessor", sm_blocks, 1, 1024),
    COUNT("attributes.max_registers_per_multiprocessor", sm_registers),
    COUNT("attributes.max_shared_memory_per_multiprocessor", sm_shared_bytes),
    FIELD("attributes.max_shared_memory_per_block", block_shared_bytes, 0, 1 << 23),
    FIELD("attributes.max_shared_memory_per_block_optin", block_shared_bytes_optin, 0, 1 << 23),
    FIELD("sm.partitions", sm_partitions, 1, 64),
    FIELD("sm.register_granule", register_granule, 1, 1 << 16),
    FIELD("sm.shared_granule", shared_granule, 16, 1 << 16),
    FIELD("cluster.gpcs", gpc_count, 1, 1024),
    FIELD("cluster.portable_blocks", portable_cluster, 1, 16),
    FIELD("cluster.max_blocks", largest_cluster, 1, 16),
    COUNT("limits.stack_size", stack_bytes),
    COUNT("limits.printf_fifo_size", printf_bytes),
    COUNT("limits.malloc_heap_size", heap_bytes),
    RULE("tensor.half", half_rule),
    RULE("tensor.tf32", tf32_rule),
    RULE("tensor.fp8", fp8_rule),
    RULE("tensor.wmma_tf32", wmma_tf32_rule),
};

struct entry {
    const char *text;
    uint32_t line;
};

struct reader {
    struct gpu *gpu;
    struct job *job;
    const char *file, *next;
    uint32_t line;
};

/* Drops indentation, which inih would take for a continued line. */
static char *next_line(char *buffer, int size, void *context)
{
    struct reader *r = context;
    if (!*r->next)
        return NULL;
    r->line++;
    r->next += strspn(r->next, " \t");
    size_t length = strcspn(r->next, "\n");
    if (length > LONGEST_LINE)
        job_fail(r->job, ERROR_BAD_INPUT, r->file, r->line, "a line may have at most %d bytes",
                 LONGEST_LINE);
    snprintf(buffer, (size_t)size, "%.*s\n", (int)length, r->next);
    r->next += length + (r->next[length] == '\n');
    return buffer;
}

static int add_entry(void *context, const char *section, const char *name, const char *value)
{
    struct reader *r = context;
    char key[2 * LONGEST_LINE + 2];
    snprintf(key, sizeof key, "%s.%s", section, name);
    struct entry entry = {job_string(r->job, value, strlen(value)), r->line};
    void **slot = map_slot(r->job, &r->gpu->values, key, strlen(key));
    if (*slot)
        job_fail(r->job, ERROR_BAD_INPUT, r->file, r->line, "%s is given twice", key);
    *slot = job_copy(r->job, &entry, 1, sizeof entry);
    return 1;
}

bool gpu_integer(const struct gpu *gpu, const char *key, int64_t *value)
{
    const struct entry *entry = map_get(&gpu->values, key, strlen(key));
    if (!entry)
        return false;
    char *rest;
    errno = 0;
    *value = strtoll(entry->text, &rest, 10);
    return !errno && rest != entry->text && !*rest;
}

static const struct entry *required(struct reader *r, const char *key)
{
    const struct entry *entry = map_get(&r->gpu->values, key, strlen(key));
    if (!entry)
        job_fail(r->job, ERROR_BAD_INPUT, r->file, r->line, "%s is missing", key);
    return entry;
}

static int64_t required_integer(struct reader *r, const char *key, int64_t lowest, int64_t highest)
{
    const struct entry *entry = required(r, key);
    int64_t value = 0;
    if (!gpu_integer(r->gpu, key, &value) || value < lowest || value > highest)
        job_fail(r->job, ERROR_BAD_INPUT, r->file, entry->line,
                 "%s must be a whole number from %jd to %jd, not '%s'", key, (intmax_t)lowest,
                 (intmax_t)highest, entry->text);
    return value;
}

static void read_description(struct job *job, void *context)
{
    struct reader *r = context;
    struct gpu *gpu = r->gpu;
    r->job = job;
    int bad_line = ini_parse_stream(next_line, r, add_entry, r);
    if (bad_line)
        job_fail(job, ERROR_BAD_INPUT, r->file, (uint32_t)bad_line,
                 "expected [section] or key = value");
    if (required_integer(r, "gpu.format", 1, INT32_MAX) > FORMAT)
        job_fail(job, ERROR_BAD_INPUT, r->file, required(r, "gpu.format")->line,
                 "this format needs a newer softgpu");
    gpu->id = required(r, "gpu.id")->text;
    gpu->name = required(r, "gpu.name")->text;
    gpu->memory_bytes = (uint64_t)required_integer(r, "gpu.memory", 1 << 20, INT64_C(1) << 40);
    for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
        *(int *)((char *)gpu + field->offset) =
            (int)required_integer(r, field->key, field->lowest, field->highest);
}

static char *read_file(const char *path, struct error *err)
{
    size_t size;
    char *text = host_read_file(path, MAX_FILE_BYTES, &size, err);
    if (!text && !strchr(path, '/')) {
        error_append(err, "; the built-in GPUs are:");
        for (const struct built_in_gpu *known = built_in_gpus; known->id; known++)
            error_append(err, " %s", known->id);
    }
    if (!text || strlen(text) == size)
        return text;
    free(text);
    error_set(err, ERROR_BAD_INPUT, "%s is not UTF-8 text: it holds NUL bytes", path);
    return NULL;
}

static const struct built_in_gpu *find_built_in(const char *which)
{
    const struct built_in_gpu *known = built_in_gpus;
    while (known->id && strcasecmp(known->id, which) != 0)
        known++;
    return known;
}

bool gpu_is_built_in(const char *which)
{
    return find_built_in(which)->id;
}

bool gpu_load(struct gpu *gpu, const char *which, struct error *err)
{
    *gpu = (struct gpu){0};
    const struct built_in_gpu *known = find_built_in(which);
    char *text = known->id ? strdup(known->text) : read_file(which, err);
    if (!text)
        return known->id && error_set(err, ERROR_NO_MEMORY, "the host is out of memory");
    struct reader reader = {gpu, .file = which,
                            .next = text + (strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3)};
    bool loaded = job_run(&gpu->arena, err, read_description, &reader);
    free(text);
    if (!loaded)
        gpu_free(gpu);
    return loaded;
}

void gpu_free(struct gpu *gpu)
{
    arena_free(&gpu->arena);
}
