// For programs whose cases may fault, and for comparing two machines' raw results.
#pragma once
#include "common.h"
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// Runs cases 0 to count-1 in a child process, and starts another child after each CHECK that fails.
template <class Case> void run_cases(int count, Case run)
{
    int *next =
        (int *)mmap(0, sizeof(int), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    while (fflush(stdout), *next < count) {
        if (fork()) {
            wait(nullptr);
            continue;
        }
        while (*next < count)
            run((*next)++);
        exit(0);
    }
}

// Ends the child if the kernels so far have faulted.
inline void stop_on_fault()
{
    if (cudaError_t error = cudaDeviceSynchronize()) {
        printf("%s\n", cudaGetErrorName(error));
        exit(0);
    }
}

// With DUMP in the environment, writes a record to standard error: number, size, bytes.
template <class T> void dump(u32 number, const std::vector<T> &v)
{
    u32 head[] = {number, (u32)(v.size() * sizeof(T))};
    if (getenv("DUMP"))
        fwrite(head, sizeof head, 1, stderr), fwrite(v.data(), head[1], 1, stderr);
}

template <class T> u32 short_hash(const std::vector<T> &v)
{
    return (u32)(fnv(v.data(), v.size() * sizeof(T)) >> 32);
}

// A float with e exponent and m fraction bits, within 2^span of 1. One in `rarity` is a zero, a
// subnormal, an infinity or a NaN.
inline u64 random_real(Rng &r, int e, int m, int span, u32 rarity)
{
    int bias = (1 << (e - 1)) - 1, reach = span < bias ? span : bias;
    u64 exponent = bias - reach + r.below(2 * reach + 1), fraction = r.next() >> (64 - m);
    if (rarity && !r.below(rarity)) {
        exponent = r.below(3) ? 0 : 2 * bias + 1;
        fraction = r.below(2) ? 0 : fraction;
    }
    return (u64)r.below(2) << (e + m) | exponent << m | fraction;
}
