/* Reports on a file of launch records (profile/record.h), which is NULL if nothing was launched. */
#pragma once

#include "profile/verdict.h"

/* Kernels side by side, each with the sum of its launches. */
bool report_text(FILE *out, FILE *records, const char *gpu_name, struct error *err);

/* Every launch; see docs/profile.md. */
bool report_json(FILE *out, FILE *records, const char *gpu_id, struct error *err);

/* 32x8x1 */
struct shape_text {
    char text[36];
};

static inline struct shape_text shape_text(const uint32_t shape[3])
{
    struct shape_text result;
    snprintf(result.text, sizeof result.text, "%ux%ux%u", shape[0], shape[1], shape[2]);
    return result;
}
