// nvcc: -O3 -arch=sm_90
// Everyday float code in which ptxas, not nvcc, decides what to fuse: branches, loops, calls, half
// types.
#include "../common.h"
#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

const int N = 1024;
#define CASE(name, ...)                                                                            \
    __global__ void name(const float *in, float *out, int n, float s)                              \
    {                                                                                              \
        int i = blockIdx.x * 128 + threadIdx.x;                                                    \
        [[maybe_unused]] float a = in[i], b = in[N + i], c = in[2 * N + i], d = in[3 * N + i],     \
                               r = 0;                                                              \
        __VA_ARGS__;                                                                               \
        out[i] = r;                                                                                \
    }                                                                                              \
    static bool name##_added = (cases.push_back({#name, name}), true);
struct Case {
    const char *label;
    void (*kernel)(const float *, float *, int, float);
};
static std::vector<Case> cases;

__device__ __noinline__ float product(float x, float y)
{
    return x * y;
}
__device__ float smooth(float x)
{
    return x * x * (3 - 2 * x);
}

__constant__ float gain = 0.713f;
CASE(literal_product_into_branch, float p = a * 0.3f; out[N + i] = d - p;
     if (c > 0) r = in[i ^ 1] - p)
CASE(parameter_product_into_loop, float p = a * s;
     _Pragma("unroll 1") for (int k = 0; k < n; k++) r += fabsf(in[k] - p))
CASE(constant_product_across_division, float p = a * gain; r = p - c / (d - p))
CASE(
    grid_coordinates, float x = i * 0.0031f, y = a * s;
    _Pragma("unroll 1") for (int k = 0; k < n; k++) {
        if (in[k] > 0)
            r += (x - in[k]) * (y - in[k]);
    })
CASE(reciprocal_of_exponential, r = __fdividef(a, __expf(b)) + 1 / (1 / c) + 1 / __expf(d))
CASE(difference_of_products, r = a * b - c * d)
CASE(shared_product, float p = a * b; r = (p - c) / (p - d))
CASE(product_stored, float p = a * b; out[N + i] = p; r = p - c)
CASE(product_in_branch, float p = a * b; if (c > 0) r = p - d; else r = d - p * s)
CASE(subtract_in_branch, r = a * b; if (c > 0) r -= d)
CASE(select_then_add, r = (c > 0 ? a * b : a * d) - s)

CASE(carried_rolled, r = a; _Pragma("unroll 1") for (int k = 0; k < n; k++) r = (in[k] - r) * b)
CASE(carried_fixed_trips, r = a; for (int k = 0; k < 100; k++) r = (c - r) * 0.37f)
CASE(carried_with_call, r = a; for (int k = 0; k < n; k++) r = (__sinf(r) - r) * s)
CASE(loop_with_exit, r = a; for (int k = 0; k < n && r < 50; k++) r = (d - r) * b)
CASE(after_loop, r = a; for (int k = 0; k < n; k++) r *= 1.01f * b; r -= c)
CASE(elimination, r = a; for (int k = 0; k < n; k++) r -= in[k] * in[N + (i + k) % N])
CASE(
    kahan, float e = 0; for (int k = 0; k < n; k++) {
        float y = in[k] * a - e, t = r + y;
        e = t - r - y;
        r = t;
    })
CASE(through_call, r = product(a, b) - c)
CASE(uniform_product, r = a - s * s)
CASE(twice_the_product, r = a * b * 2 - c)
CASE(halved_product, r = a * b * 0.5f + (c - a * d * 4))
CASE(negated, r = -(a * b) - fabsf(c * d))
CASE(saturated, r = __saturatef(c - a * b))
CASE(lerp, r = a + smooth(s) * (b - a) - c * smooth(d))
CASE(cross, r = (a * d - b * c) * (b * s - c * d) - (c * a - s * b))
CASE(complex_numbers, cuFloatComplex z = cuCdivf(cuCmulf({a, b}, {c, d}), {s, a}); r = z.x - z.y)
CASE(fast_division, r = __fdividef(a, b) - c + __fdividef(d, 3.0f))
CASE(fast_functions, r = __expf(a) * b - __logf(fabsf(c)) - __powf(fabsf(d), s) + __tanf(a))
CASE(fast_constants, r = a * __expf(1.5f) - __log2f(10.0f) * b + __sinf(0.3f) * rsqrtf(3.0f))
CASE(across_barrier, float p = a * b; __syncthreads(); r = p - c)
CASE(across_shuffle, float p = a * b; r = p - __shfl_xor_sync(~0u, c, 1))
CASE(across_division, float p = a * b; r = p - c / d)
CASE(across_square_root, float p = a * b; r = p - sqrtf(fabsf(c)))
CASE(across_reciprocal, float p = a * b; r = p - 1 / c)
CASE(across_integer_division, float p = a * b; r = p - (float)((i * 77777ll << 20) / (n + i)))
CASE(across_atomic, float p = a * b; r = p - atomicAdd(out + N + i, c))
CASE(across_store_in_branch, float p = a * b; if (c > 0) out[N + i] = d; r = p - d)
CASE(doubles, double x = a / 3.0, y = b / 7.0;
     r = (float)((x * y - (x * c - y * d)) * 1e9 - floor((x * y - (x * c - y * d)) * 1e9)))
CASE(double_across_division, double x = a / 3.0, p = x * b, q = p - c / x;
     r = (float)(q * 1e9 - floor(q * 1e9)))
CASE(black_scholes, float t = sqrtf(fabsf(c)),
     d1 = (logf(fabsf(a / b)) + (s + 0.5f * d * d) * c) / (d * t), d2 = d1 - d * t;
     r = a * normcdff(d1) - b * expf(-s * c) * normcdff(d2))
CASE(adam, float m = 0.9f * a + 0.1f * b, v = 0.999f * c * c + 0.001f * b * b;
     r = d - s * (m / (sqrtf(v) + 1e-8f) + 0.01f * d))
CASE(half_product, __half x = a, y = b, z = c; r = x * y + z)
CASE(half_chain, __half x = a, y = b, z = c, w = d; r = (x * y - z * w) * x + y)
CASE(half_loop, __half sum = a; for (int k = 0; k < n; k++) sum += __half(in[k]) * __half(b);
     r = sum)
CASE(half2_product, __half2 x = {a, b}, y = {c, d}, z = x * y - x; r = (float)z.x + 3 * (float)z.y)
CASE(half2_then_half, __half2 x = {a, b}, y = {c, d}, z = x * y; r = z.x + z.y)
CASE(half_then_half2, __half x = a, y = b; __half2 z = __half2{x * y, x *x} + __half2{c, d};
     r = (float)z.x + 3 * (float)z.y)
CASE(half_functions, __half x = a;
     r = hexp(x) + hlog(__habs(x)) * hsin(x) - hrsqrt(__habs(x)) + x / __half(b))
CASE(bf16_product, __nv_bfloat16 x = a, y = b, z = c; r = x * y + z - y * z)
CASE(bf162_product, __nv_bfloat162 x = {a, b}, y = {c, d}, z = x * y + x;
     r = (float)z.x + 3 * (float)z.y)

int main()
{
    Rng r(41);
    Dev<float> in(r.fill<float>(4 * N, -12000000, 12000000, 1 << 23));
    for (const Case &c : cases) {
        Dev<float> out(2 * N);
        c.kernel<<<N / 128, 128>>>(in, out, 23, 0.3137f);
        show(c.label, out);
    }
    return 0;
}
