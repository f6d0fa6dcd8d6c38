/* Defines the symbols that a generated list names (tools/generate_api.py), for either library:
 *
 *   API(name)              exists, and refuses unless a real definition replaces it
 *   PER_THREAD(name, base) is `base` with the calling thread's default stream
 *
 * The file that includes this defines `int refuse_call(const char *name)`, and includes none of
 * CUDA's headers: the functions here have no prototypes. They rely on the calling convention, in
 * which extra integer arguments are harmless and no CUDA function takes a floating-point one. */
#pragma once

#include "cuda/private.h"

static int refuse_call(const char *name);

#define WORDS(X)                                                                                   \
    X a0, X a1, X a2, X a3, X a4, X a5, X a6, X a7, X a8, X a9, X a10, X a11, X a12, X a13, X a14, \
        X a15
typedef int any_call(WORDS(uintptr_t));

#define API(name)                                                                                  \
    EXPORT __attribute__((weak)) int name(void)                                                    \
    {                                                                                              \
        return refuse_call(#name);                                                                 \
    }

#define PER_THREAD(name, base)                                                                     \
    EXPORT __attribute__((no_sanitize_address)) int name(WORDS(uintptr_t))                         \
    {                                                                                              \
        any_call *volatile function = (any_call *)(void (*)(void))(base);                          \
        softgpu_private_per_thread(true);                                                          \
        int result = function(WORDS());                                                            \
        softgpu_private_per_thread(false);                                                         \
        return result;                                                                             \
    }
