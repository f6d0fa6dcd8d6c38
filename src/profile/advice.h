/* Verdicts in plain words. Every report prints these; docs/profile.md lists their ids. */
#pragma once

#include "profile/sums.h"

enum { MOST_ADVICE = 16, MOST_ADVICE_NUMBERS = 4 };

struct advice {
    const char *id;
    char text[640];
    struct advice_number {
        const char *name; /* NULL after the last */
        double value;
    } numbers[MOST_ADVICE_NUMBERS + 1];
};

struct advice_list {
    unsigned count;
    struct advice items[MOST_ADVICE];
};

/* First what limits the kernel, then the causes, then where it stands with the tensor cores. */
void advise_on_kernel(struct advice_list *list, const struct launch_record *record,
                      const struct verdict *verdict, const struct gpu *gpu);

void advise_on_program(struct advice_list *list, const struct sums *sums);
