// Inputs and hashing for the programs that multiply and move matrices.
// Output: one line per case, "label kind hash [ref=ok|ref=BAD]". The hash is FNV-1a over the raw
// output bytes. Kind "int" has small integer inputs (exact in any arithmetic), "wide" has random
// bits over many binades, "bits" only moves data. "ref=" is there when the host can work out the
// answer by itself.
#pragma once
#include <cuda_runtime.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vector>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define CK(call)                                                                                   \
    do {                                                                                           \
        int e_ = (int)(call);                                                                      \
        if (e_) {                                                                                  \
            printf("error %d at line %d\n", e_, __LINE__);                                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)
#define DEV static __device__ __forceinline__

enum Ty { F16, BF16, TF32, F32, F64, E4M3, E5M2, S8, U8, S32 };
static const int EXP_BITS[] = {5, 8, 8, 8, 11, 4, 5}, MAN_BITS[] = {10, 7, 23, 23, 52, 3, 2};
__host__ __device__ constexpr int size_of(Ty t)
{
    return t == F64 ? 8 : t <= BF16 ? 2 : t <= F32 || t == S32 ? 4 : 1;
}

static inline u64 fnv(const void *p, size_t n)
{
    u64 h = 0xcbf29ce484222325ull;
    for (size_t i = 0; i < n; i++)
        h = (h ^ ((const u8 *)p)[i]) * 0x100000001b3ull;
    return h;
}

// Each case seeds the generator from its label, so it can be run alone.
static u64 rng;
static inline void seed(const char *label, int wide = 0)
{
    rng = fnv(label, strlen(label)) + 0x9e3779b9u + wide;
}
static inline u32 rnd()
{
    rng = rng * 6364136223846793005ull + 1442695040888963407ull;
    return (u32)((rng ^ rng >> 29) >> 24);
}

static inline u64 encode(Ty t, int v)
{ // v must be exact in t
    if (t >= S8 || v == 0)
        return (u32)v;
    int e = EXP_BITS[t], m = MAN_BITS[t], top = 0;
    u64 a = abs(v);
    while (a >> (top + 1))
        top++;
    return (u64)(v < 0) << (e + m) | (u64)(top + (1 << (e - 1)) - 1) << m |
           ((a - (1ull << top)) << m >> top);
}

static inline double decode(Ty t, u64 b)
{ // finite values only
    if (t >= S8)
        return t == S8 ? (int8_t)b : t == U8 ? (u8)b : (int32_t)b;
    int e = EXP_BITS[t], m = MAN_BITS[t], x = b >> m & ((1 << e) - 1), bias = (1 << (e - 1)) - 1;
    u64 f = b & ((1ull << m) - 1);
    double v = ldexp((double)(x ? f | 1ull << m : f), (x ? x : 1) - bias - m);
    return b >> (e + m) & 1 ? -v : v;
}

// A finite value: mostly with an exponent in [-span, span], 1 in 16 a signed zero, 1 in 16
// subnormal or nearly so. TF32 keeps its 13 low bits random. Half of the S32 values lie close to
// overflow.
static inline u64 wide_bits(Ty t, int span)
{
    u64 f = rnd();
    f = f << 32 | rnd();
    u32 pick = rnd() % 16, r = rnd();
    if (t == S32)
        return pick < 4 ? 0x7fffffffu - r % 40000 : pick < 8 ? 0x80000000u + r % 40000 : r;
    if (t >= S8)
        return r & 255;
    int e = EXP_BITS[t], m = MAN_BITS[t], bias = (1 << (e - 1)) - 1;
    if (t == E4M3 && span > bias && pick > 1)
        return (r & 127) == 127 ? (r & 255) - 1 : r & 255; // its top binade is finite too
    if (span > bias)
        span = bias;
    u64 sign = f >> 63 << (e + m), x = pick == 1 ? r % 2 : bias - span + r % (2 * span + 1);
    return pick == 0 ? sign : sign | x << m | (f & ((1ull << m) - 1));
}

struct Mat { // row-major; a B operand is kept as N rows of K
    Ty ty;
    int rows, cols;
    std::vector<u8> raw;
    Mat(Ty t, int r, int c) : ty(t), rows(r), cols(c), raw((size_t)r * c * size_of(t))
    {
    }
    Mat(Ty t, int r, int c, int wide, int span) : Mat(t, r, c)
    {
        for (int i = 0; i < r * c; i++)
            set(0, i, wide ? wide_bits(t, span) : encode(t, (int)(rnd() % 9) - (t == U8 ? 0 : 4)));
    }
    u64 get(int r, int c) const
    {
        u64 b = 0;
        memcpy(&b, &raw[(r * cols + c) * size_of(ty)], size_of(ty));
        return b;
    }
    void set(int r, int c, u64 b)
    {
        memcpy(&raw[(r * cols + c) * size_of(ty)], &b, size_of(ty));
    }
    double at(int r, int c) const
    {
        return decode(ty, get(r, c));
    }
    Mat transposed() const
    {
        Mat t(ty, cols, rows);
        for (int r = 0; r < rows; r++)
            for (int c = 0; c < cols; c++)
                t.set(c, r, get(r, c));
        return t;
    }
};
static inline int span_for(Ty acc)
{
    return acc == F16 ? 5 : acc == F64 ? 30 : 12;
}

// Is D = sign * A * B^T + C, to within tol times the sum of the terms' magnitudes? C may be null.
static inline bool product_ok(const Mat &A, const Mat &B, const Mat *C, const Mat &D, int sign = 1,
                              double tol = 0)
{
    int K = A.cols;
    std::vector<double> a(A.rows * K), b(B.rows * K);
    for (size_t i = 0; i < a.size(); i++)
        a[i] = sign * A.at(0, i);
    for (size_t i = 0; i < b.size(); i++)
        b[i] = B.at(0, i);
    for (int m = 0; m < D.rows; m++)
        for (int n = 0; n < D.cols; n++) {
            double s = C ? C->at(m, n) : 0, mag = fabs(s);
            for (int k = 0; k < K; k++) {
                double p = a[m * K + k] * b[n * K + k];
                s += p;
                mag += fabs(p);
            }
            if (!(fabs(D.at(m, n) - s) <= tol * mag))
                return false;
        }
    return true;
}

template <class T> struct Buf { // device copy of a host vector
    T *p;
    size_t n;
    Buf(const std::vector<T> &v) : n(v.size())
    {
        CK(cudaMalloc(&p, n * sizeof(T)));
        CK(cudaMemcpy(p, v.data(), n * sizeof(T), cudaMemcpyHostToDevice));
    }
    Buf(size_t count) : Buf(std::vector<T>(count, (T)0xcdcdcdcd))
    {
    }
    Buf(const Buf &) = delete;
    ~Buf()
    {
        cudaFree(p);
    }
    std::vector<T> read() const
    {
        std::vector<T> v(n);
        CK(cudaGetLastError());
        CK(cudaMemcpy(v.data(), p, n * sizeof(T), cudaMemcpyDeviceToHost));
        return v;
    }
};
template <class T> static std::vector<T> random_vector(size_t n)
{
    std::vector<T> v(n);
    for (T &x : v)
        x = (T)rnd();
    return v;
}

// ok: 1 or 0 when the host checked the result, -1 when it did not.
template <class T>
static void report(const char *label, const char *kind, const std::vector<T> &v, int ok)
{
    printf("%s %s %016llx%s\n", label, kind,
           (unsigned long long)fnv(v.data(), v.size() * sizeof(T)),
           ok < 0 ? ""
           : ok   ? " ref=ok"
                  : " ref=BAD");
}
static const char *const KIND[] = {"int", "wide"};

DEV u32 smem_addr(const void *p)
{
    return (u32)__cvta_generic_to_shared(p);
}
