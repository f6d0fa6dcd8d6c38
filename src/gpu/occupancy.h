/* How many blocks fit on an SM. */
#pragma once

#include "base/error.h"

struct gpu;
struct kernel;
struct launch;

// clang-format off
/* What limits the blocks on an SM: X(name in JSON, label). */
#define LIMITS(X) \
    X(warps, "warps") \
    X(registers, "registers") \
    X(shared_memory, "shared memory") \
    X(blocks, "the limit on blocks")
// clang-format on

#define LIMIT_ID(name, label) LIMIT_##name,
enum occupancy_limit { LIMITS(LIMIT_ID) LIMIT_COUNT };

struct block_needs {
    uint32_t threads, registers; /* for each thread */
    uint64_t shared_bytes;       /* static and dynamic */
};

/* The shared memory that a block takes from its SM. */
uint64_t shared_footprint(const struct gpu *gpu, uint64_t shared_bytes);

/* The blocks that an SM could hold under each limit alone. Returns the least. */
unsigned blocks_by_limit(const struct gpu *gpu, struct block_needs needs,
                         uint32_t blocks[LIMIT_COUNT]);

/* The same for a launch of a kernel; 0 if it cannot be launched. */
unsigned blocks_per_sm(const struct gpu *gpu, const struct kernel *kernel, uint32_t threads,
                       uint64_t dynamic_shared_bytes);

/* The largest block that a kernel's registers and launch bounds allow. */
unsigned largest_block(const struct gpu *gpu, const struct kernel *kernel);

/* We spread pairs of SMs evenly over the GPCs. Which are fused off differs from card to card. */
unsigned gpc_of_sm(const struct gpu *gpu, unsigned sm);

/* The last few SMs stand in pairs of their own, and take no cluster of more than two blocks. */
unsigned sms_for_clusters(const struct gpu *gpu, unsigned blocks);

/* Clusters that the card holds at once. A cluster lies within one GPC. */
unsigned resident_clusters(const struct gpu *gpu, const struct launch *launch);
