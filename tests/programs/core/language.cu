// nvcc: -arch=sm_90
// Local arrays, generic pointers, struct parameters, initialised globals, recursion, indirect and
// virtual calls, device printf and malloc.
#include "../common.h"
#include <new>
const int N = 256;
#define T (blockIdx.x * blockDim.x + threadIdx.x)

struct Mixed {
    char tag;
    double scale;
    short pair[3];
    const u32 *data;
    u8 last;
};
struct Big {
    u32 word[1500];
}; // more than 4 KiB of parameters
__constant__ short coeff[8] = {3, -1, 4, -1, 5, -9};
__constant__ Mixed preset = {'k', 2.5, {7, -8, 9}, nullptr, 200};
__device__ u32 primes[6] = {2, 3, 5, 7, 11, 13};
__device__ u32 *third_prime = &primes[2];
__device__ const char *names[] = {"zero", "one", "two"};
__device__ u64 zeroed[5];

__global__ void local_sort(const u32 *in, u32 *out)
{
    u16 a[23];
    for (int i = 0; i < 23; i++) {
        u16 v = in[(T * 5 + i) % N];
        int j = i;
        for (; j && a[j - 1] > v; j--)
            a[j] = a[j - 1];
        a[j] = v;
    }
    out[T] = a[T % 23] << 16 | a[in[T] % 23];
}
__device__ __noinline__ u32 bump(u32 *p, int n)
{
    u32 sum = __isGlobal(p) + 2 * __isShared(p) + 4 * __isLocal(p);
    for (int i = 0; i < n; i++)
        sum = sum * 9 + p[i]++;
    return sum;
}
__global__ void generic(const u32 *in, u32 *out)
{
    extern __shared__ u32 dyn[];
    u32 mine[2] = {in[T], 5};
    dyn[threadIdx.x] = ~in[T];
    out[T] = T;
    u32 *where[3] = {mine, dyn + threadIdx.x, out + T};
    u32 sum = bump(where[in[T] % 3], in[T] % 3 ? 1 : 2);
    out[T] += sum + mine[1] + dyn[threadIdx.x];
}
__global__ void widths(const u32 *in, u32 *out)
{
    __shared__ uint4 s[64];
    s[threadIdx.x] = __ldg((const uint4 *)in + T % 64);
    __syncthreads();
    char4 c = ((char4 *)s)[T];
    short2 h = ((const short2 *)in)[N - 1 - T];
    ulonglong2 w = ((ulonglong2 *)s)[63 - threadIdx.x];
    out[T] = c.x + c.w * h.y + ((signed char *)s)[T * 3] + (u32)(w.y >> 20) +
             __ldcg((const u8 *)in + T) + __ldcs((const short *)in + T);
}
__device__ __noinline__ Mixed twist(Mixed m, int k)
{
    m.pair[k % 3] += m.tag;
    m.last ^= k;
    m.scale *= 4;
    return m;
}
__global__ void by_value(char c, Mixed m, short s, float3 f, bool b, u32 *out)
{
    Mixed x = twist(m, T);
    out[T] = c * s + x.pair[T % 3] + x.last + (int)x.scale + m.data[T] + (int)f.z + b;
}
__global__ void big_param(const __grid_constant__ Big big, u32 *out)
{
    out[T] = big.word[big.word[T * 5] % 1500];
}
__global__ void globals(const u32 *in, u32 *out)
{
    const char *s = names[T % 3];
    u32 h = coeff[in[T] % 8] * (int)primes[T % 6] + *third_prime + preset.pair[T % 3] +
            preset.last + (int)preset.scale;
    while (*s)
        h = h * 31 + *s++;
    out[T] = h;
    if (T < 4)
        zeroed[T] += h;
}
__device__ __noinline__ u32 odd_walk(u32 n, u32 *depth);
__device__ __noinline__ u32 even_walk(u32 n, u32 *depth)
{
    u32 here = *depth + 1;
    return n < 2 ? here : odd_walk(n - 1, &here) * 3 + even_walk(n - 2, &here) + here;
}
__device__ __noinline__ u32 odd_walk(u32 n, u32 *depth)
{
    ++*depth;
    return n ? even_walk(n - 1, depth) ^ n : 1;
}
__global__ void recursion(const u32 *in, u32 *out)
{
    u32 depth = 0;
    out[T] = even_walk(in[T] % 12, &depth);
}
typedef u32 (*Fn)(u32, u32);
__device__ u32 f_add(u32 a, u32 b)
{
    return a + b;
}
__device__ u32 f_gcd(u32 a, u32 b)
{
    while (b) {
        u32 t = a % b;
        a = b;
        b = t;
    }
    return a;
}
__device__ u32 f_rot(u32 a, u32 b)
{
    return __funnelshift_r(a, a, b);
}
__device__ Fn table[3] = {f_add, f_gcd, f_rot};
__global__ void indirect(const u32 *in, u32 *out, Fn last)
{
    out[T] = last(table[in[T] % 3](in[T], T + 1), 7);
}
struct Shape {
    u32 w;
    __device__ Shape(u32 w) : w(w)
    {
    }
    __device__ virtual u32 area() const = 0;
    __device__ virtual u32 sides() const
    {
        return 4;
    }
    __device__ virtual ~Shape()
    {
    }
};
struct Square : Shape {
    using Shape::Shape;
    __device__ u32 area() const override
    {
        return w * w;
    }
};
struct Wedge : Shape {
    u32 h;
    __device__ Wedge(u32 w, u32 h) : Shape(w), h(h)
    {
    }
    __device__ u32 area() const override
    {
        return w * h / 2;
    }
    __device__ u32 sides() const override
    {
        return 3;
    }
};
__global__ void make_shapes(const u32 *in, Shape **s)
{
    s[T] = in[T] & 1 ? (Shape *)new Square(in[T] >> 20) : new Wedge(in[T] >> 22, T);
}
__global__ void use_shapes(Shape **s, u32 *out)
{
    Shape *p = s[N - 1 - T];
    out[T] = p->area() * 8 + p->sides();
    delete p;
}
__global__ void heap(const u32 *in, u32 *out)
{
    int n = in[T] % 40 + 1;
    u8 *p = (u8 *)malloc(2 * n);
    memset(p, T, n);
    memcpy(p + n, in + T % 100, n);
    u32 h = (size_t)p % 16;
    for (int i = 0; i < 2 * n; i++)
        h = h * 33 + p[i];
    free(p);
    out[T] = h + (T == 0 && malloc(1 << 30) == nullptr);
}
__global__ void talk(const u32 *in)
{
    if (T == 0) {
        printf("printf integers: %d %5u|%-6x|%08X %lld %llu %hd %c %o %+i\n", -(int)(in[0] >> 1),
               42u, 255u, in[1], -(1ll << 40), ~0ull, (short)-3, 'q', 8, 5);
        printf("printf floats: %f %.3e %g %10.2f %a %f\n", 1.5f, 12345.678, 1e-5, -0.125f, 3.0,
               (double)__int_as_float(0x7f800000));
        printf("printf strings: %s|%8s|%.2s|100%%\n", names[1], names[2], names[0]);
        int n = printf("printf two arguments: %d %d\n", 1, 2);
        printf("printf returned: %d\n", n);
    }
    for (int k = 0; k < 3; k++) {
        __syncthreads();
        if (T == 60 - 25 * k)
            printf("printf turn %d: thread %d\n", k, T);
    }
}

int main()
{
    CHECK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    Rng r(303);
    Dev<u32> in(r.bits<u32>(N)), out(N);
    local_sort<<<4, 64>>>(in, out);
    show("local array", out);
    generic<<<4, 64, 256>>>(in, out);
    show("generic pointers", out);
    widths<<<4, 64>>>(in, out);
    show("vector and narrow loads", out);
    by_value<<<4, 64>>>(-5, Mixed{'A', -3.25, {100, -200, 300}, in, 9}, -1234,
                        make_float3(1, 2, 77), true, out);
    show("struct parameters", out);
    Big big;
    for (u32 &w : big.word)
        w = r.below(1 << 30);
    big_param<<<4, 64>>>(big, out);
    show("6000-byte parameter", out);
    globals<<<4, 64>>>(in, out);
    show("initialised globals", out);
    short patch[2] = {1000, -2000};
    CHECK(cudaMemcpyToSymbol(coeff, patch, sizeof patch, 10));
    globals<<<4, 64>>>(in, out);
    show("constant after cudaMemcpyToSymbol", out);
    u64 z[5];
    CHECK(cudaMemcpyFromSymbol(z, zeroed, sizeof z));
    show("device variable kept between launches", z, 5);
    recursion<<<4, 64>>>(in, out);
    show("mutual recursion", out);
    Fn rot;
    CHECK(cudaMemcpyFromSymbol(&rot, table, sizeof rot, 2 * sizeof rot));
    indirect<<<4, 64>>>(in, out, rot);
    show("function pointers", out);
    Dev<Shape *> shapes(N);
    make_shapes<<<4, 64>>>(in, shapes);
    use_shapes<<<4, 64>>>(shapes, out);
    show("virtual calls, new and delete", out);
    heap<<<4, 64>>>(in, out);
    show("malloc, memset, memcpy, free", out);
    fflush(stdout);
    talk<<<1, 64>>>(in);
    SYNC();
    return 0;
}
