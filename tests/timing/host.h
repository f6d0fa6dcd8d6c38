// The host side of every timing program: pseudo-random data, device arrays, hashes and checks.
#pragma once
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <type_traits>
#include <vector>

#define CK(x)                                                                                      \
    do {                                                                                           \
        cudaError_t e_ = (x);                                                                      \
        if (e_ != cudaSuccess) {                                                                   \
            printf("line %d: %s\n", __LINE__, cudaGetErrorString(e_));                             \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define KERNEL extern "C" __global__ void

typedef __nv_bfloat16 bf16;

static uint32_t seed; // each program sets its own
static inline uint32_t rnd()
{
    seed ^= seed << 13;
    seed ^= seed >> 17;
    seed ^= seed << 5;
    return seed;
}
static inline float uni(float lo, float hi)
{
    return lo + (hi - lo) * (((rnd() >> 9) + 0.5f) / 8388608.f);
}
[[maybe_unused]] static inline float sym()
{
    return uni(-1.f, 1.f);
}
template <class T> static T sym_as()
{
    return T(sym());
}
template <class T> static T zero()
{
    return T();
}
// Generators of reals in an interval and of integers below a limit.
inline auto between(float lo, float hi)
{
    return [=] { return uni(lo, hi); };
}
inline auto below(uint32_t limit)
{
    return [=] { return rnd() % limit; };
}

// A device array with its host copy: filled from a generator, or left for the kernel to write.
template <class T> struct Buf {
    std::vector<T> h;
    T *d;
    explicit Buf(size_t n) : h(n)
    {
        CK(cudaMalloc(&d, n * sizeof(T)));
    }
    template <class F> Buf(size_t n, F next) : Buf(n)
    {
        for (T &v : h)
            v = next();
        up();
    }
    ~Buf()
    {
        cudaFree(d);
    }
    void up()
    {
        CK(cudaMemcpy(d, h.data(), h.size() * sizeof(T), cudaMemcpyHostToDevice));
    }
    // Waits for the kernel, reads the array back and prints a hash of it.
    void done(const char *kernel)
    {
        CK(cudaGetLastError());
        CK(cudaDeviceSynchronize());
        CK(cudaMemcpy(h.data(), d, h.size() * sizeof(T), cudaMemcpyDeviceToHost));
        uint64_t x = 0;
        for (size_t i = 0; i + 4 <= h.size() * sizeof(T); i += 4) {
            uint32_t w;
            memcpy(&w, (const char *)h.data() + i, 4);
            x = (x ^ w) * 0x9e3779b97f4a7c15ull + 1;
            x ^= x >> 29;
        }
        printf("%s %016llx\n", kernel, (unsigned long long)x);
    }
};

// Compares 64 random elements of an m x n result with a host reference.
template <class G, class R> static void spot(int m, int n, double tol, G got, R ref)
{
    for (int s = 0; s < 64; s++) {
        int i = rnd() % m, j = rnd() % n;
        double g = got(i, j), r = ref(i, j);
        if (!(fabs(g - r) <= tol * (1 + fabs(r)))) {
            printf("WRONG at %d,%d: %g, expected %g\n", i, j, g, r);
            return;
        }
    }
}
// Element (i, j) of A x B^T, both row-major with k columns.
template <class T> static double dot_nt(const Buf<T> &a, const Buf<T> &b, int i, int j, int k)
{
    double s = 0;
    for (int x = 0; x < k; x++)
        s += (double)(float)a.h[(size_t)i * k + x] * (float)b.h[(size_t)j * k + x];
    return s;
}

// Prints the hash of a result with n columns and compares it with a host reference.
template <class T, class R>
static void verify(const char *kernel, Buf<T> &out, int n, double tol, R ref)
{
    out.done(kernel);
    using Wide = std::conditional_t<std::is_arithmetic_v<T>, double, float>;
    spot(
        out.h.size() / n, n, tol, [&](int i, int j) { return (Wide)out.h[(size_t)i * n + j]; },
        ref);
}

template <class K> static void allow_shared(K kernel, int bytes)
{
    CK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}
