/* Who says which warp of a cluster steps next. */
#pragma once

#include "gpu/grid.h"

enum cluster_state {
    CLUSTER_RUNNING,
    CLUSTER_POLLING, /* it may be waiting for something outside itself */
    CLUSTER_STUCK,   /* it is: its state repeats */
    CLUSTER_DONE,
    CLUSTER_FAILED, /* see cluster->error */
};

struct scheduler {
    /* Gives a cluster one turn, of bounded length. */
    enum cluster_state (*advance)(const struct scheduler *, struct cluster *);
};

/* Runs each ready warp in turn until it must wait. */
extern const struct scheduler plain_scheduler;
