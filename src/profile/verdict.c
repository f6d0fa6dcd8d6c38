#include "profile/verdict.h"

#include <math.h>

enum { SECTOR_BYTES = 32 };

static double sum_of(const uint64_t *counters, struct counter_group group)
{
    double sum = 0;
    for (unsigned i = group.first; i <= group.last; i++)
        sum += (double)counters[i];
    return sum;
}

/* Every kernel computes addresses, so integers count only where there is nothing else. */
static enum counter main_unit(const uint64_t *counters)
{
    enum counter most = operation_counters.first;
    for (unsigned i = most; i < COUNTER_int_ops; i++)
        most = counters[i] > counters[most] ? i : most;
    return counters[most] ? most : counters[COUNTER_int_ops] ? COUNTER_int_ops : COUNTER_COUNT;
}

struct verdict verdict_of(const uint64_t counters[COUNTER_COUNT])
{
    double tensor = sum_of(counters, tensor_counters);
    uint64_t sectors = counters[COUNTER_global_load_sectors] +
                       counters[COUNTER_global_store_sectors] +
                       counters[COUNTER_global_atomic_sectors];
    uint64_t bytes = sectors * SECTOR_BYTES + counters[COUNTER_tma_load_bytes] +
                     counters[COUNTER_tma_store_bytes];
    return (struct verdict){
        .tensor_path = tensor > 0,
        .main_unit = main_unit(counters),
        .active_threads_per_warp = (double)counters[COUNTER_thread_instructions] /
                                   (double)MAX(counters[COUNTER_warp_instructions], 1),
        .arithmetic_intensity =
            bytes ? (tensor + sum_of(counters, flop_counters)) / (double)bytes : NAN,
    };
}
