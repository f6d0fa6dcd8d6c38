/* Asynchronous copies and mbarriers. A copy takes effect no earlier than it has to, so a program
 * that forgets to wait for one reads stale data here too. */
#pragma once

#include "gpu/grid.h"

/* One cp.async, or one cp.async.mbarrier.arrive behind those before it. */
struct copy {
    uint32_t lanes;
    uint32_t size; /* 0 for an arrival */
    uint8_t *to[WARP_SIZE];
    const uint8_t *from[WARP_SIZE];
    uint8_t valid[WARP_SIZE]; /* the bytes to read; the rest are zero */
    uint32_t group[WARP_SIZE];
};

/* A new entry for the warp's active lanes, to be filled in; NULL if memory is short. */
struct copy *copies_add(struct warp *w);
void copies_commit(struct warp *w);

/* Completes the lanes' committed groups, except the `newest` ones; or all their copies. */
enum { ALL_GROUPS = -1 };
void copies_complete(struct warp *w, uint32_t lanes, int newest);

/* Completes the work in a cluster that will arrive on an mbarrier. */
void cluster_complete_arrivals(struct cluster *cluster);

void copy_queue_free(struct copy_queue *queue);

/* The 64 bits of an mbarrier object. */
struct mbarrier {
    uint64_t phase : 1, expected : 20, pending : 20;
    int64_t bytes : 23; /* expected and not yet transferred */
};

/* Adds to the pending arrivals and bytes, and starts the next phase if both reach zero. */
void mbarrier_update(struct cluster *cluster, uint8_t *object, int32_t arrivals, int32_t bytes);
