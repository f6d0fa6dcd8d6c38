/* Memory that is freed all at once, and the jobs that fill it.
 *
 * Parsing and decoding can fail at hundreds of places. They run as a job: all their memory comes
 * from arenas, so a failure can jump straight back to job_run, which returns it as a value. */
#pragma once

#include "base/error.h"

#include <setjmp.h>

struct arena {
    struct arena_chunk *chunks;
    size_t used, capacity; /* of the newest chunk */
};

void arena_free(struct arena *arena);

struct job {
    struct arena *arena;
    struct error *error;
    jmp_buf *exit;
};

/* Calls work(job, context). Returns false if it ended in job_fail or ran out of memory. */
bool job_run(struct arena *arena, struct error *err, void (*work)(struct job *, void *),
             void *context);

/* Ends the job with the error that is already in job->error. */
_Noreturn void job_abandon(struct job *job);

/* Ends the job with "WHERE:LINE: message". */
_Noreturn void job_vfail(struct job *job, enum error_kind kind, const char *where, uint32_t line,
                         const char *format, va_list args) PRINTF_LIKE(5, 0);
_Noreturn void job_fail(struct job *job, enum error_kind kind, const char *where, uint32_t line,
                        const char *format, ...) PRINTF_LIKE(5, 6);

/* Zeroed memory, aligned to 16 bytes. */
void *job_alloc(struct job *job, size_t count, size_t size) __attribute__((returns_nonnull));
void *job_copy(struct job *job, const void *items, size_t count, size_t size);
char *job_string(struct job *job, const char *text, size_t length);
#define NEW(job, type, count) ((type *)job_alloc(job, count, sizeof(type)))

/* A growing array. APPEND may move the items, and evaluates `list` more than once. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count, capacity;                                                                  \
    } // NOLINT(bugprone-macro-parentheses)
#define APPEND(job, list, ...)                                                                     \
    ((list).items = list_room(job, (list).items, (list).count, &(list).capacity,                   \
                              sizeof(__typeof__(*(list).items))),                                  \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
#define EACH_ITEM(item, list)                                                                      \
    for (__typeof__ (&*(list).items)(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

void *list_room(struct job *job, void *items, uint32_t count, uint32_t *capacity, size_t size)
    __attribute__((returns_nonnull));
