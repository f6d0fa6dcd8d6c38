/* What follows from a launch's counters, or from the sum of several launches'. */
#pragma once

#include "profile/record.h"

struct verdict {
    bool tensor_path;
    enum counter main_unit; /* of its arithmetic; COUNTER_COUNT if it did none */
    double active_threads_per_warp;
    double arithmetic_intensity; /* NaN if it touched no global memory */
};

struct verdict verdict_of(const uint64_t counters[COUNTER_COUNT]);
