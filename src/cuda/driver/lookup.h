/* The driver's functions by their public names. */
#pragma once

/* A name's versions follow each other, the oldest first. The last entry has no name. */
struct entry_point {
    const char *name;
    int since;
    void *function[2]; /* with the legacy default stream, and with each thread's own */
};

extern const struct entry_point entry_points[];
