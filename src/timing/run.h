/* What model.c, simulate.c and scale.c share. */
#pragma once

#include "timing/chip.h"
#include "timing/model.h"
#include "timing/toolchain.h"

struct model {
    const struct device *device;
    struct model_options options;
    struct toolchain tools;
    struct hierarchy memory;
    double nanoseconds;
    unsigned running; /* launches; while there are any, the caches are theirs */
};

/* The chip's usage at some time. */
struct sample {
    double time;
    struct usage usage;
};

struct run {
    struct chip chip;
    struct model *model;
    struct arena arena;
    bool wants_timeline;
    uint32_t blocks_by[LIMIT_COUNT];
    double fixed_cycles, effort_at_advance;

    /* Once simulation has stopped short, the rest goes at the pace of its last stretch. */
    bool is_scaled, is_sampled;
    struct sample samples[2]; /* the older is where that stretch began */
    double sm_pace;           /* the mean, in work a cycle */
    double scaled_work;
};

void simulate(struct job *job, void *run);

/* Fixes the pace. The clusters that have started keep their SMs. */
void scale_begin(struct run *run);
void scale_add_cluster(struct run *run, struct timed_cluster *cluster, double work);

/* Executes a few of the remaining clusters, and takes the others to be like them. */
void scale_from_samples(struct run *run);
void scale_finish(struct job *job, struct run *run, struct prediction *prediction);
