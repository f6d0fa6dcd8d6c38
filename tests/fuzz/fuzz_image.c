/* Any bytes are read as a fat binary, a cubin or text. */
#include "cuda/image.h"

static void read_image(struct job *job, void *bytes)
{
    image_read(job, &(struct image){0}, *(struct bytes *)bytes, "fuzz", 90);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error err;
    job_run(&arena, &err, read_image, &(struct bytes){data, size});
    arena_free(&arena);
    return 0;
}
