// nvcc: -arch=sm_90
// libdevice float and double functions and ordinary float kernels (n-body, softmax, layer norm and
// more), with default options.
#include "../common.h"
#include <cmath>

// libdevice. Each line hashes 1024 arguments from the function's usual range, and 128 more: special
// values and random bit patterns.
const int USUAL = 1024, ALL = USUAL + 128;
template <class T> void check(const char *label, void (*kernel)(const T *, T *), int lo, int hi)
{
    Rng r(fnv(label, strlen(label)));
    const int unit = sizeof(T) == 4 ? 1 << 14 : 1 << 30;
    std::vector<T> in = r.fill<T>(2 * ALL, (s64)lo * unit, (s64)hi * unit, unit);
    const T special[] = {0, -(T)0, 1, -1, INFINITY, -INFINITY, 0x1p-140, 0x1p100};
    for (int i = 0; i < 128; i++)
        for (int arg = 0; arg < 2; arg++) {
            u64 bits = r.next() & ~(sizeof(T) == 4 ? 1ull << 23 : 1ull << 52); // never a NaN
            T &x = in[arg * ALL + USUAL + i];
            if (i < 64)
                x = special[arg ? i / 8 : i % 8];
            else
                memcpy(&x, &bits, sizeof x);
        }
    Dev<T> din(in), dout(ALL);
    kernel<<<ALL / 128, 128>>>(din, dout);
    std::vector<T> out = dout.get();
    printf("%s: usual=%016llx extreme=%016llx\n", label, fnv(&out[0], USUAL * sizeof(T)),
           fnv(&out[USUAL], 128 * sizeof(T)));
}
// clang-format off
#define FUNCTIONS(X) \
    X(exp, (x), -80, 80) X(exp2, (x), -120, 120) X(exp10, (x), -30, 30) X(expm1, (x), -4, 4) \
    X(log, (x), 0, 1000) X(log2, (x), 0, 1000) X(log10, (x), 0, 1000) X(log1p, (x), 0, 8) \
    X(sin, (x), -100, 100) X(cos, (x), -100, 100) X(tan, (x), -10, 10) X(sinpi, (x), -8, 8) \
    X(asin, (x), -1, 1) X(acos, (x), -1, 1) X(atan, (x), -20, 20) X(sinh, (x), -12, 12) \
    X(cosh, (x), -12, 12) X(tanh, (x), -6, 6) X(asinh, (x), -50, 50) X(erf, (x), -4, 4) \
    X(erfc, (x), -3, 9) X(erfinv, (x), -1, 1) X(normcdf, (x), -6, 6) X(lgamma, (x), 0, 40) \
    X(tgamma, (x), 0, 20) X(cbrt, (x), -900, 900) X(rsqrt, (x), 0, 500) X(sqrt, (x), 0, 500) \
    X(pow, (x, y), 0, 12) X(atan2, (x, y), -9, 9) X(hypot, (x, y), -99, 99) X(fmod, (x, y), -99, 99)
// clang-format on
#define KERNEL(T, F, ARGS)                                                                         \
    __global__ void call_##F(const T *in, T *out)                                                  \
    {                                                                                              \
        int i = blockIdx.x * 128 + threadIdx.x;                                                    \
        [[maybe_unused]] T x = in[i], y = in[ALL + i];                                             \
        out[i] = F ARGS;                                                                           \
    }
#define DEFINE(F, ARGS, LO, HI) KERNEL(float, F##f, ARGS) KERNEL(double, F, ARGS)
#define RUN(F, ARGS, LO, HI)                                                                       \
    check(#F "f", call_##F##f, LO, HI);                                                            \
    check(#F, call_##F, LO, HI);
FUNCTIONS(DEFINE)

const int BODIES = 256, ROWS = 24, COLS = 500;
__global__ void nbody(const float4 *pos, float4 *next, float4 *vel, float dt)
{
    __shared__ float4 tile[64];
    int i = blockIdx.x * 64 + threadIdx.x;
    float4 p = pos[i], v = vel[i];
    float ax = 0, ay = 0, az = 0;
    for (int base = 0; base < BODIES; base += 64) {
        tile[threadIdx.x] = pos[base + threadIdx.x];
        __syncthreads();
        for (int j = 0; j < 64; j++) {
            float dx = tile[j].x - p.x, dy = tile[j].y - p.y, dz = tile[j].z - p.z;
            float inv = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f),
                  s = fabsf(tile[j].w) * inv * inv * inv;
            ax += dx * s;
            ay += dy * s;
            az += dz * s;
        }
        __syncthreads();
    }
    v.x += ax * dt;
    v.y += ay * dt;
    v.z += az * dt;
    vel[i] = v;
    next[i] = make_float4(p.x + v.x * dt, p.y + v.y * dt, p.z + v.z * dt, p.w);
}
__device__ float warp_sum(float v)
{
    for (int d = 16; d; d /= 2)
        v += __shfl_xor_sync(~0u, v, d);
    return v;
}
__global__ void softmax(const float *in, float *out)
{ // one warp per row
    const float *x = in + blockIdx.x * COLS;
    float top = -INFINITY, sum = 0;
    for (int c = threadIdx.x; c < COLS; c += 32)
        top = fmaxf(top, x[c]);
    for (int d = 16; d; d /= 2)
        top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
    for (int c = threadIdx.x; c < COLS; c += 32)
        sum += expf(x[c] - top);
    sum = warp_sum(sum);
    for (int c = threadIdx.x; c < COLS; c += 32)
        out[blockIdx.x * COLS + c] = expf(x[c] - top) / sum;
}
__global__ void layer_norm(const float *in, const float *gamma, const float *beta, float *out)
{
    const float *x = in + blockIdx.x * COLS;
    float sum = 0, squares = 0;
    for (int c = threadIdx.x; c < COLS; c += 32) {
        sum += x[c];
        squares += x[c] * x[c];
    }
    float mean = warp_sum(sum) / COLS,
          scale = 1 / sqrtf(warp_sum(squares) / COLS - mean * mean + 1e-5f);
    for (int c = threadIdx.x; c < COLS; c += 32)
        out[blockIdx.x * COLS + c] = (x[c] - mean) * scale * gamma[c] - beta[c];
}
__global__ void gelu(float *v)
{
    float &x = v[blockIdx.x * COLS + threadIdx.x];
    x = 0.5f * x * (1 + tanhf(0.7978846f * (x + 0.044715f * x * x * x)));
}
template <class T> __global__ void mandelbrot(T *out, T step)
{
    T cr = threadIdx.x * step - 2, ci = blockIdx.x * step - T(0.6), zr = 0, zi = 0;
    for (int k = 0; k < 40 && zr * zr + zi * zi < 4; k++) {
        T t = zr * zr - zi * zi + cr;
        zi = 2 * zr * zi + ci;
        zr = t;
    }
    out[blockIdx.x * blockDim.x + threadIdx.x] = zr - zi;
}

int main()
{
    FUNCTIONS(RUN)
    Rng r(1212);
    Dev<float> pos(r.fill<float>(4 * BODIES, -40000, 40000, 8192)), next(4 * BODIES),
        vel(4 * BODIES);
    for (int step = 0; step < 4; step++)
        nbody<<<BODIES / 64, 64>>>((float4 *)(step & 1 ? next.p : pos.p),
                                   (float4 *)(step & 1 ? pos.p : next.p), (float4 *)vel.p, 0.01f);
    show("n-body positions", pos);
    show("n-body velocities", vel);
    Dev<float> x(r.fill<float>(ROWS * COLS, -500000, 600000, 65536)),
        affine(r.fill<float>(2 * COLS, -90000, 90000, 65536)), y(ROWS * COLS), zf(32 * 64);
    softmax<<<ROWS, 32>>>(x, y);
    show("softmax", y);
    layer_norm<<<ROWS, 32>>>(x, affine, affine + COLS, y);
    show("layer norm", y);
    gelu<<<ROWS, COLS>>>(x);
    show("gelu", x);
    Dev<double> zd(32 * 64);
    mandelbrot<<<32, 64>>>(zf.p, 0.04f);
    show("mandelbrot float", zf);
    mandelbrot<<<32, 64>>>(zd.p, 0.04);
    show("mandelbrot double", zd);
    return 0;
}
