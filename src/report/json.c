#include "report/report.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { FORMAT = 1, DUMP_FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(6) };

static json_t *launch_object(const struct launch_record *record, const char *kernel)
{
    struct verdict verdict = verdict_of(record->counters);
    json_t *launch = json_pack(
        "{ss ss ss so sI sb sb ss? sf so}", "kernel", kernel, "grid", shape_text(record->grid).text,
        "block", shape_text(record->block).text, "registers",
        record->registers ? json_integer(record->registers) : json_null(), "shared_bytes",
        (json_int_t)record->shared_bytes, "completed", record->completed != 0, "tensor_path",
        verdict.tensor_path, "main_unit",
        verdict.main_unit == COUNTER_COUNT ? NULL : counter_table[verdict.main_unit].name,
        "active_threads_per_warp", verdict.active_threads_per_warp, "arithmetic_intensity",
        isnan(verdict.arithmetic_intensity) ? json_null()
                                            : json_real(verdict.arithmetic_intensity));
    for (unsigned i = 0; launch && i < COUNTER_COUNT; i++) {
        if (json_object_set_new(launch, counter_table[i].name,
                                json_integer((json_int_t)record->counters[i]))) {
            json_decref(launch);
            return NULL;
        }
    }
    return launch;
}

static bool dump(json_t *value, FILE *out)
{
    bool written = value && json_dumpf(value, out, DUMP_FLAGS) == 0;
    json_decref(value);
    return written;
}

/* Launches are written one by one, since a program may make millions. */
bool report_json(FILE *out, FILE *records, const char *gpu_id, struct error *err)
{
    fprintf(out, "{\"format\": %d, \"gpu\": ", FORMAT);
    bool written = dump(json_string(gpu_id), out);
    fputs(", \"launches\": [", out);
    struct launch_record record;
    const char *separator = "\n";
    for (char *kernel; written && records && (kernel = record_read(records, &record));
         separator = ",\n") {
        fputs(separator, out);
        written = dump(launch_object(&record, kernel), out);
        free(kernel);
    }
    fputs("\n]}\n", out);
    return written ||
           error_set(err, ERROR_BAD_INPUT,
                     "cannot write the JSON report: a name is not UTF-8, or space has run out");
}
