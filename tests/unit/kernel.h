/* Runs PTX text in the test's own thread, so that the sanitizers see all of the executor. */
#pragma once

#include "gpu/device.h"

#include <stdlib.h>

#define PTX_HEAD ".version 9.0\n.target sm_90\n.address_size 64\n"

/* Runs one block whose only parameter, if it has one, is `argument`, for at most `turns` turns. */
static inline enum cluster_state run_block(struct device *device, struct kernel *kernel,
                                           uint32_t threads, uint64_t argument, unsigned turns,
                                           struct error *err)
{
    static uint8_t parameters[MAX_PARAMETER_BYTES + 32];
    memcpy(parameters, &argument, sizeof argument);
    struct grid grid = {.launch = {.kernel = kernel,
                                   .grid = {1, 1, 1},
                                   .block = {threads, 1, 1},
                                   .parameters = parameters},
                        .device = device};
    uint8_t *constants = grid_make_constants(&grid);
    struct cluster *cluster = cluster_create(&grid, constants, err);
    enum cluster_state state = CLUSTER_RUNNING;
    err->kind = ERROR_NONE;
    for (cluster_start(cluster, 0); state < CLUSTER_DONE && turns; turns--)
        state = device->scheduler->advance(device->scheduler, cluster);
    cluster_destroy(cluster);
    free(constants);
    return state;
}
