#include "base/map.h"
#include "report/report.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { COLUMNS = 3, LABEL_WIDTH = 34, CELL_WIDTH = 20 };

struct kernel_sum {
    const char *name;
    unsigned number;
    uint64_t launches, cut_short;
    bool grid_varies, block_varies;
    struct launch_record record;
    struct verdict verdict;
};

struct table {
    FILE *out, *records;
    const char *gpu_name;
    char *read_name; /* so that it is freed even if the job fails */
    LIST(struct kernel_sum *) kernels;
    struct kernel_sum **first, **end; /* those now being printed */
};

static void add_launch(struct kernel_sum *sum, const struct launch_record *record)
{
    if (!sum->launches++) {
        sum->record = *record;
    } else {
        sum->grid_varies |= memcmp(sum->record.grid, record->grid, sizeof record->grid) != 0;
        sum->block_varies |= memcmp(sum->record.block, record->block, sizeof record->block) != 0;
        for (unsigned i = 0; i < COUNTER_COUNT; i++)
            sum->record.counters[i] += record->counters[i];
    }
    sum->cut_short += !record->completed;
    sum->verdict = verdict_of(sum->record.counters);
}

static void sum_by_kernel(struct job *job, struct table *t)
{
    struct map by_name = {0};
    struct launch_record record;
    while (t->records && (t->read_name = record_read(t->records, &record))) {
        size_t length = strlen(t->read_name);
        void **slot = map_slot(job, &by_name, t->read_name, length);
        if (!*slot) {
            struct kernel_sum *sum = *slot = NEW(job, struct kernel_sum, 1);
            sum->name = job_string(job, t->read_name, length);
            sum->number = t->kernels.count + 1;
            APPEND(job, t->kernels, sum);
        }
        add_launch(*slot, &record);
        free(t->read_name);
        t->read_name = NULL;
    }
}

struct cell {
    char text[48];
};

PRINTF_LIKE(1, 2) static struct cell cell(const char *format, ...)
{
    struct cell result;
    va_list args;
    va_start(args, format);
    vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

/* 1,234,567 */
static struct cell grouped(uint64_t count)
{
    return count < 1000 ? cell("%" PRIu64, count)
                        : cell("%s,%03u", grouped(count / 1000).text, (unsigned)(count % 1000));
}

/* One line, with an expression on `k` for each kernel's cell. */
#define ROW(t, label, ...)                                                                         \
    do {                                                                                           \
        fprintf((t)->out, "%-*s", LABEL_WIDTH, label);                                             \
        for (struct kernel_sum **each = (t)->first, *k; each < (t)->end && (k = *each); each++)    \
            fprintf((t)->out, " %*s", CELL_WIDTH, (__VA_ARGS__).text);                             \
        fputc('\n', (t)->out);                                                                     \
    } while (0)

static void print_group(struct table *t, const char *title, struct counter_group group)
{
    for (unsigned i = group.first; i <= group.last; i++) {
        bool used = false;
        for (struct kernel_sum **k = t->first; k < t->end; k++)
            used |=
                (*k)->record.counters[i] != 0 || (i == COUNTER_shared_bank_conflicts &&
                                                  (*k)->record.counters[COUNTER_shared_wavefronts]);
        if (!used)
            continue;
        if (title)
            fprintf(t->out, "%s\n", title);
        title = NULL;
        ROW(t, cell("  %s", counter_table[i].label).text, grouped(k->record.counters[i]));
    }
}

static void print_verdict(FILE *out, const struct kernel_sum *k)
{
    fprintf(out, "[%u] %s\n    ", k->number, k->name);
    if (k->verdict.main_unit == COUNTER_COUNT)
        fputs("does no arithmetic", out);
    else
        fprintf(out, "computes mostly on the %s", counter_table[k->verdict.main_unit].label);
    fprintf(out, "; %s the tensor path\n", k->verdict.tensor_path ? "reaches" : "does not reach");
    if (k->cut_short)
        fprintf(out,
                "    a fault cut %" PRIu64 " of its launches short, so its counts are partial\n",
                k->cut_short);
}

static void print_columns(struct table *t)
{
    fputc('\n', t->out);
    for (struct kernel_sum **k = t->first; k < t->end; k++)
        print_verdict(t->out, *k);
    fputc('\n', t->out);
    ROW(t, "",
        cell("[%u] %.*s", k->number,
             (int)MIN(strcspn(k->name + (strncmp(k->name, "void ", 5) ? 0 : 5), "(<"),
                      CELL_WIDTH - 5),
             k->name + (strncmp(k->name, "void ", 5) ? 0 : 5)));
    ROW(t, "Launches", grouped(k->launches));
    ROW(t, "Grid", cell("%s", k->grid_varies ? "varies" : shape_text(k->record.grid).text));
    ROW(t, "Block", cell("%s", k->block_varies ? "varies" : shape_text(k->record.block).text));
    ROW(t, "Tensor path", cell("%s", k->verdict.tensor_path ? "yes" : "no"));
    print_group(t, "Warp instructions", instruction_counters);
    print_group(t, "Operations", operation_counters);
    print_group(t, "Memory", memory_counters);
    ROW(t, "Active lanes per warp", cell("%.1f", k->verdict.active_threads_per_warp));
    ROW(t, "Arithmetic intensity, ops per byte",
        isnan(k->verdict.arithmetic_intensity) ? cell("-")
                                               : cell("%.2f", k->verdict.arithmetic_intensity));
}

static void print_report(struct job *job, void *context)
{
    struct table *t = context;
    sum_by_kernel(job, t);
    if (!t->kernels.count) {
        fputs("softgpu profile: the program launched no kernel\n", t->out);
        return;
    }
    fprintf(t->out, "\nsoftgpu profile on %s: exact counts of the executed PTX, not times\n",
            t->gpu_name);
    for (uint32_t i = 0; i < t->kernels.count; i += COLUMNS) {
        t->first = t->kernels.items + i;
        t->end = t->kernels.items + MIN(i + COLUMNS, t->kernels.count);
        print_columns(t);
    }
}

bool report_text(FILE *out, FILE *records, const char *gpu_name, struct error *err)
{
    struct arena arena = {0};
    struct table table = {out, records, gpu_name, .read_name = NULL};
    bool printed = job_run(&arena, err, print_report, &table);
    free(table.read_name);
    arena_free(&arena);
    return printed;
}
