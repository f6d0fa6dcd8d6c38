// nvcc: -O2 -arch=sm_90
// FP32, FP64, integer and special-function arithmetic.
#include "../device.h"
#include "../host.h"

// The three SGEMMs compute C = A x B, all row-major.
KERNEL sgemm_naive(float *c, const float *a, const float *b, int n, int k)
{
    int col = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
    float s = 0;
    for (int i = 0; i < k; i++)
        s += a[row * k + i] * b[i * n + col];
    c[row * n + col] = s;
}

KERNEL sgemm_tiled(float *c, const float *a, const float *b, int n, int k)
{
    __shared__ float as[32][32], bs[32][32];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 32 + tx, row = blockIdx.y * 32 + ty;
    float s = 0;
    for (int k0 = 0; k0 < k; k0 += 32) {
        as[ty][tx] = a[row * k + k0 + tx];
        bs[ty][tx] = b[(k0 + ty) * n + col];
        __syncthreads();
#pragma unroll
        for (int i = 0; i < 32; i++)
            s += as[ty][i] * bs[i][tx];
        __syncthreads();
    }
    c[row * n + col] = s;
}

// 128 x 128 x 8 tiles, 8 x 8 results per thread, double-buffered.
KERNEL __launch_bounds__(256) sgemm_regblock(float *c, const float *a, const float *b, int n, int k)
{
    __shared__ __align__(16) float as[2][8][132], bs[2][8][128];
    int t = threadIdx.x, tx = t % 16 * 4, ty = t / 16 * 4;
    const float *ap = a + (blockIdx.y * 128 + t / 2) * k + t % 2 * 4;
    const float *bp = b + t / 32 * n + blockIdx.x * 128 + t % 32 * 4;
    float acc[8][8] = {};
    float4 na = *(const float4 *)ap, nb = *(const float4 *)bp;
    for (int k0 = 0, p = 0; k0 < k; k0 += 8, p ^= 1) {
        float *w = &as[p][t % 2 * 4][t / 2];
        w[0] = na.x, w[132] = na.y, w[264] = na.z, w[396] = na.w;
        *(float4 *)&bs[p][t / 32][t % 32 * 4] = nb;
        __syncthreads();
        if (k0 + 8 < k)
            na = *(const float4 *)(ap + k0 + 8), nb = *(const float4 *)(bp + (k0 + 8) * n);
#pragma unroll
        for (int i = 0; i < 8; i++) {
            float4 u0 = *(float4 *)&as[p][i][ty], u1 = *(float4 *)&as[p][i][ty + 64];
            float4 v0 = *(float4 *)&bs[p][i][tx], v1 = *(float4 *)&bs[p][i][tx + 64];
            float u[8] = {u0.x, u0.y, u0.z, u0.w, u1.x, u1.y, u1.z, u1.w},
                  v[8] = {v0.x, v0.y, v0.z, v0.w, v1.x, v1.y, v1.z, v1.w};
#pragma unroll
            for (int y = 0; y < 8; y++)
#pragma unroll
                for (int x = 0; x < 8; x++)
                    acc[y][x] += u[y] * v[x];
        }
    }
#pragma unroll
    for (int y = 0; y < 8; y++) {
        float *o = c + (blockIdx.y * 128 + ty + y % 4 + y / 4 * 64) * n + blockIdx.x * 128 + tx;
        *(float4 *)o = make_float4(acc[y][0], acc[y][1], acc[y][2], acc[y][3]);
        *(float4 *)(o + 64) = make_float4(acc[y][4], acc[y][5], acc[y][6], acc[y][7]);
    }
}

KERNEL nbody_accel(float4 *accel, const float4 *body, const float4 *source, int sources)
{
    __shared__ float4 tile[256];
    int i = blockIdx.x * 256 + threadIdx.x;
    float4 p = body[i], f = {0, 0, 0, 0};
    for (int j0 = 0; j0 < sources; j0 += 256) {
        tile[threadIdx.x] = source[j0 + threadIdx.x];
        __syncthreads();
#pragma unroll 16
        for (int j = 0; j < 256; j++) {
            float4 q = tile[j];
            float dx = q.x - p.x, dy = q.y - p.y, dz = q.z - p.z;
            float r = fast_rsqrt(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, 1e-3f)))),
                  w = q.w * r * r * r;
            f.x += w * dx, f.y += w * dy, f.z += w * dz;
        }
        __syncthreads();
    }
    accel[i] = f;
}

__device__ inline double3 lorenz(double3 p)
{
    return {10 * (p.y - p.x), p.x * (28 - p.z) - p.y, p.x * p.y - 8.0 / 3 * p.z};
}
__device__ inline double3 along(double3 p, double h, double3 d)
{
    return {p.x + h * d.x, p.y + h * d.y, p.z + h * d.z};
}

KERNEL lorenz_rk4_f64(double *state, int n, int steps, double h)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double3 p = {state[i], state[n + i], state[2 * n + i]};
    double half = h / 2, third = h / 3, sixth = h / 6;
    for (int s = 0; s < steps; s++) {
        double3 a = lorenz(p), b = lorenz(along(p, half, a)), c = lorenz(along(p, half, b)),
                d = lorenz(along(p, h, c));
        p = along(along(along(along(p, sixth, a), third, b), third, c), sixth, d);
    }
    state[i] = p.x, state[n + i] = p.y, state[2 * n + i] = p.z;
}

__device__ inline void quarter(uint32_t &a, uint32_t &b, uint32_t &c, uint32_t &d)
{
    a += b, d ^= a, d = __funnelshift_l(d, d, 16), c += d, b ^= c, b = __funnelshift_l(b, b, 12);
    a += b, d ^= a, d = __funnelshift_l(d, d, 8), c += d, b ^= c, b = __funnelshift_l(b, b, 7);
}

// Twenty ChaCha rounds on a counter block, folded into one word.
KERNEL chacha_rounds(uint32_t *out, const uint32_t *key, int double_rounds)
{
    uint32_t i = blockIdx.x * blockDim.x + threadIdx.x, x[16], fold = 0;
#pragma unroll
    for (int j = 0; j < 16; j++)
        x[j] = key[j];
    x[12] += i;
    for (int r = 0; r < double_rounds; r++) {
#pragma unroll
        for (int j = 0; j < 4; j++)
            quarter(x[j], x[4 + j], x[8 + j], x[12 + j]);
#pragma unroll
        for (int j = 0; j < 4; j++)
            quarter(x[j], x[4 + (j + 1) % 4], x[8 + (j + 2) % 4], x[12 + (j + 3) % 4]);
    }
#pragma unroll
    for (int j = 0; j < 16; j++)
        fold ^= x[j];
    out[i] = fold;
}

// Additive synthesis: each sample is a sum of 384 sines (amplitude, frequency).
KERNEL sine_bank(float *out, const float2 *partials, float dt)
{
    __shared__ __align__(16) float2 p[384];
    for (int j = threadIdx.x; j < 384; j += blockDim.x)
        p[j] = partials[j];
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float t = i * dt, s = 0;
#pragma unroll 16
    for (int j = 0; j < 384; j++)
        s += p[j].x * __sinf(p[j].y * t);
    out[i] = s;
}

// The logistic loss of one (weight, bias) candidate per thread over 400 samples.
KERNEL logistic_loss(float *loss, const float2 *model, const float *samples)
{
    __shared__ __align__(16) float x[400];
    for (int j = threadIdx.x; j < 400; j += blockDim.x)
        x[j] = samples[j];
    __syncthreads();
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float2 m = model[i];
    float s = 0;
#pragma unroll 8
    for (int j = 0; j < 400; j++)
        s += fast_log2(1 + fast_exp2(m.x * x[j] + m.y));
    loss[i] = s;
}

template <class F> static void sgemm(const char *name, int m, int n, int k, F launch)
{
    Buf<float> a(m * k, sym), b(k * n, sym), c(m * n);
    launch(c.d, a.d, b.d);
    c.done(name);
    spot(
        m, n, 1e-4, [&](int i, int j) { return c.h[i * n + j]; },
        [&](int i, int j) {
            double s = 0;
            for (int x = 0; x < k; x++)
                s += (double)a.h[i * k + x] * b.h[x * n + j];
            return s;
        });
}

int main()
{
    seed = 0xdcd2d9d7u;
    sgemm("sgemm_naive", 512, 512, 512, [](float *c, float *a, float *b) {
        sgemm_naive<<<dim3(32, 32), dim3(16, 16)>>>(c, a, b, 512, 512);
    });
    sgemm("sgemm_tiled", 640, 640, 640, [](float *c, float *a, float *b) {
        sgemm_tiled<<<dim3(20, 20), dim3(32, 32)>>>(c, a, b, 640, 640);
    });
    sgemm("sgemm_regblock", 1408, 1536, 320, [](float *c, float *a, float *b) {
        sgemm_regblock<<<dim3(12, 11), 256>>>(c, a, b, 1536, 320);
    });
    {
        const int n = 264 * 256, sources = 256;
        Buf<float> body(4 * n, sym), source(4 * sources, [] { return uni(0.1f, 1.f); }),
            accel(4 * n);
        nbody_accel<<<n / 256, 256>>>((float4 *)accel.d, (float4 *)body.d, (float4 *)source.d,
                                      sources);
        accel.done("nbody_accel");
    }
    {
        const int n = 1056 * 128;
        Buf<double> state(3 * n, [] { return (double)uni(1.f, 15.f); });
        lorenz_rk4_f64<<<n / 128, 128>>>(state.d, n, 80, 0.005);
        state.done("lorenz_rk4_f64");
    }
    {
        const int n = 2112 * 256;
        Buf<uint32_t> key(16, rnd), out(n);
        chacha_rounds<<<n / 256, 256>>>(out.d, key.d, 10);
        out.done("chacha_rounds");
    }
    {
        const int n = 396 * 256;
        Buf<float> partials(2 * 384, [] { return uni(0.05f, 1.f); }), out(n);
        sine_bank<<<n / 256, 256>>>(out.d, (float2 *)partials.d, 1e-4f);
        out.done("sine_bank");
    }
    {
        const int n = 2772 * 128;
        Buf<float> model(2 * n, sym), samples(400, [] { return uni(-4.f, 4.f); }), loss(n);
        logistic_loss<<<n / 128, 128>>>(loss.d, (float2 *)model.d, samples.d);
        loss.done("logistic_loss");
    }
}
