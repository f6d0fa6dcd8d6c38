#include "base/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK = 4 << 10, LARGEST_CHUNK = 1 << 20 };

struct arena_chunk {
    struct arena_chunk *next;
    _Alignas(16) unsigned char bytes[];
};

void arena_free(struct arena *arena)
{
    struct arena_chunk *chunk = arena->chunks;
    *arena = (struct arena){0};
    while (chunk) {
        struct arena_chunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

bool job_run(struct arena *arena, struct error *err, void (*work)(struct job *, void *),
             void *context)
{
    jmp_buf exit;
    if (setjmp(exit))
        return false;
    work(&(struct job){arena, err, &exit}, context);
    return true;
}

void job_abandon(struct job *job)
{
    longjmp(*job->exit, 1);
}

void job_vfail(struct job *job, enum error_kind kind, const char *where, uint32_t line,
               const char *format, va_list args)
{
    error_set(job->error, kind, "%s:%u: ", where, line);
    error_vappend(job->error, format, args);
    job_abandon(job);
}

void job_fail(struct job *job, enum error_kind kind, const char *where, uint32_t line,
              const char *format, ...)
{
    va_list args;
    va_start(args, format);
    job_vfail(job, kind, where, line, format, args);
}

void *job_alloc(struct job *job, size_t count, size_t size)
{
    struct arena *arena = job->arena;
    size_t bytes = count > SIZE_MAX / 4 / size ? SIZE_MAX / 4 : round_up(count * size, 16);
    if (!arena->chunks || bytes > arena->capacity - arena->used) {
        size_t usual = CLAMP(2 * arena->capacity, FIRST_CHUNK, LARGEST_CHUNK);
        size_t capacity = MAX(bytes, usual);
        struct arena_chunk *chunk = calloc(1, sizeof *chunk + capacity);
        if (!chunk) {
            error_set(job->error, ERROR_NO_MEMORY, "the host is out of memory");
            job_abandon(job);
        }
        chunk->next = arena->chunks;
        *arena = (struct arena){chunk, 0, capacity};
    }
    void *memory = arena->chunks->bytes + arena->used;
    arena->used += bytes;
    return memory;
}

void *job_copy(struct job *job, const void *items, size_t count, size_t size)
{
    void *copy = job_alloc(job, count, size);
    return count ? memcpy(copy, items, count * size) : copy;
}

char *job_string(struct job *job, const char *text, size_t length)
{
    return memcpy(job_alloc(job, length + 1, 1), text, length);
}

void *list_room(struct job *job, void *items, uint32_t count, uint32_t *capacity, size_t size)
{
    if (items && count < *capacity)
        return items;
    *capacity = MAX(2 * count, 2);
    void *larger = job_alloc(job, *capacity, size);
    return items ? memcpy(larger, items, count * size) : larger;
}
