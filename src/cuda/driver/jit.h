/* The options of the calls that would compile PTX. */
#pragma once

#include "cuda/driver/driver.h"
#include "cuda/image.h"

struct jit_options {
    unsigned count;
    CUjit_option *names;
    void **values;
};

/* Lowers the optimisation of an image's sources, from `first` on, as the options ask. */
void jit_apply(const struct jit_options *options, struct image *image, uint32_t first);

/* Fills in the logs. `err` is NULL after a success. Returns the call's result. */
CUresult jit_finish(const struct jit_options *options, const struct error *err);
void jit_write_logs(const struct jit_options *options, const struct error *err);

/* The contents are to be freed. */
CUresult read_image_file(const char *path, struct bytes *contents);
