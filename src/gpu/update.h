/* Atomic updates of memory, for atom, red and the bulk reductions. */
#pragma once

#include "ir/insn.h"

struct update {
    enum type type;
    enum modifier operation;
    bool is_shared; /* no other host thread touches the place */
    bool flushes;   /* f32 subnormals */
};

/* Returns the old value. `c` is the new value of a compare-and-swap. */
uint64_t update_memory(struct update how, void *place, uint64_t b, uint64_t c);
