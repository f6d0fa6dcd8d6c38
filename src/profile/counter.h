/* The observer that fills launch records with exact counts. */
#pragma once

#include "gpu/observer.h"
#include "profile/record.h"

struct counting_observer {
    struct observer observer;
    /* `record` is NULL if memory was too short to count. */
    void (*deliver)(const struct launch_record *record, const char *kernel);
};

struct counting_observer counting_observer(void (*deliver)(const struct launch_record *,
                                                           const char *));

/* The passes that shared memory needs for some lanes of an access, and how many of them are owed
 * to bank conflicts. */
unsigned shared_wavefronts(const struct access *access, uint32_t lanes, unsigned *conflicts);

/* The distinct 32-byte sectors that some lanes of an access touch. */
unsigned sectors_touched(const struct access *access, uint32_t lanes);
