/* What one SM's warps did over time. Its bins double in width whenever they fill up. */
#include "timing/chip.h"

enum { FINE_BINS = 4 * TIMELINE_BINS };

struct timeline {
    uint32_t rows;
    double width, end;
    float (*bins)[FINE_BINS][STALL_COUNT];
};

struct timeline *timeline_create(struct job *job, uint32_t rows)
{
    struct timeline *timeline = NEW(job, struct timeline, 1);
    *timeline = (struct timeline){rows, 1, 0, job_alloc(job, rows, sizeof *timeline->bins)};
    return timeline;
}

static void widen(struct timeline *timeline)
{
    timeline->width *= 2;
    for (uint32_t row = 0; row < timeline->rows; row++) {
        float(*bins)[STALL_COUNT] = timeline->bins[row];
        for (size_t i = 0; i < FINE_BINS; i++)
            for (size_t reason = 0; reason < STALL_COUNT; reason++)
                bins[i][reason] =
                    i < FINE_BINS / 2 ? bins[2 * i][reason] + bins[2 * i + 1][reason] : 0;
    }
}

void timeline_add(struct timeline *timeline, uint32_t row, double from, double to,
                  enum stall_reason reason)
{
    while (to >= timeline->width * FINE_BINS)
        widen(timeline);
    timeline->end = MAX(timeline->end, to);
    for (size_t bin = (size_t)(from / timeline->width); from < to && row < timeline->rows; bin++) {
        double stop = MIN(to, (double)(bin + 1) * timeline->width);
        timeline->bins[row][bin][reason] += (float)(stop - from);
        from = stop;
    }
}

double timeline_finish(const struct timeline *timeline, uint8_t *cells)
{
    size_t used = (size_t)(timeline->end / timeline->width) + 1;
    for (size_t i = 0; i < (size_t)timeline->rows * TIMELINE_BINS; i++) {
        size_t first = i % TIMELINE_BINS * used / TIMELINE_BINS,
               end = MAX((i % TIMELINE_BINS + 1) * used / TIMELINE_BINS, first + 1);
        float sums[STALL_COUNT] = {0}, total = 0;
        uint8_t most = 0;
        for (size_t bin = first; bin < end; bin++)
            for (size_t reason = 0; reason < STALL_COUNT; reason++)
                sums[reason] += timeline->bins[i / TIMELINE_BINS][bin][reason];
        for (unsigned reason = 0; reason < STALL_COUNT; reason++) {
            most = sums[reason] > sums[most] ? reason : most;
            total += sums[reason];
        }
        cells[i] = 2 * total > (double)(end - first) * timeline->width ? most : TIMELINE_EMPTY;
    }
    return (double)used * timeline->width;
}
