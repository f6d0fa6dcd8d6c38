#include "profile/record.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LONGEST_NAME = 1 << 20 };

#define COUNTER_ROW(name, label) {#name, label},
const struct counter_info counter_table[COUNTER_COUNT] = {COUNTERS(COUNTER_ROW)};

const struct counter_group instruction_counters = {COUNTER_tensor_instructions,
                                                   COUNTER_control_instructions},
                           tensor_counters = {COUNTER_tensor_fp64_flops, COUNTER_tensor_binary_ops},
                           flop_counters = {COUNTER_fp64_flops, COUNTER_bf16_flops},
                           operation_counters = {COUNTER_tensor_fp64_flops, COUNTER_int_ops},
                           memory_counters = {COUNTER_global_load_bytes, COUNTER_constant_bytes};

bool record_append(const char *path, struct launch_record record, const char *kernel,
                   struct error *err)
{
    record.name_size = (uint32_t)strnlen(kernel, LONGEST_NAME);
    struct iovec parts[] = {{&record, sizeof record}, {(void *)kernel, record.name_size}};
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    errno = file < 0 ? errno : ENOSPC; /* what a short write means */
    bool written = file >= 0 && writev(file, parts, COUNT_OF(parts)) ==
                                    (ssize_t)(sizeof record + record.name_size);
    if (!written)
        error_set(err, ERROR_BAD_INPUT, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}

char *record_read(FILE *file, struct launch_record *record)
{
    if (fread(record, sizeof *record, 1, file) != 1 || record->name_size > LONGEST_NAME)
        return NULL;
    char *name = calloc((size_t)record->name_size + 1, 1);
    if (name && fread(name, 1, record->name_size, file) == record->name_size)
        return name;
    free(name);
    return NULL;
}
