// nvcc: -O2 -arch=sm_90
// Neural-network layers that do not use tensor cores.
#include "../attention.h"

// One block per row, three passes over it.
KERNEL softmax_rows(float *y, const float *x, int columns)
{
    x += blockIdx.x * columns, y += blockIdx.x * columns;
    float top = -INFINITY, sum = 0;
    for (int c = threadIdx.x; c < columns; c += 256)
        top = fmaxf(top, x[c]);
    top = block_reduce<Max, 256>(top);
    for (int c = threadIdx.x; c < columns; c += 256)
        sum += expf(x[c] - top);
    sum = block_reduce<Sum, 256>(sum);
    for (int c = threadIdx.x; c < columns; c += 256)
        y[c] = expf(x[c] - top) / sum;
}

// One block per row of 4096, eight values per thread.
using Bf16x8 = Pack<bf16, 8>;
KERNEL rmsnorm_bf16(Bf16x8 *__restrict__ y, const Bf16x8 *__restrict__ x,
                    const Bf16x8 *__restrict__ gain)
{
    Bf16x8 in = x[thread_index()], g = gain[threadIdx.x], out;
    float s = 0;
    for (int i = 0; i < 8; i++)
        s += (float)in.v[i] * (float)in.v[i];
    float r = rsqrtf(block_reduce<Sum, 512>(s) / 4096 + 1e-5f);
    for (int i = 0; i < 8; i++)
        out.v[i] = (float)in.v[i] * r * (float)g.v[i];
    y[thread_index()] = out;
}

// Bias and the exact GELU, in place.
__device__ inline float gelu(float x)
{
    return 0.5f * x * (1 + erff(x * 0.70710678f));
}
KERNEL bias_gelu(half2 *x, const half2 *__restrict__ bias, int columns, int n)
{
    for (int i = thread_index(); i < n; i += gridDim.x * blockDim.x) {
        float2 v = __half22float2(__hadd2(x[i], bias[i % columns]));
        x[i] = __floats2half2_rn(gelu(v.x), gelu(v.y));
    }
}

// One warp sums the table rows of a bag.
KERNEL embedding_bag(float4 *__restrict__ out, const float4 *__restrict__ table,
                     const int *__restrict__ ids, int per_bag)
{
    int bag = thread_index() / 32, lane = threadIdx.x % 32;
    float4 s = {};
    for (int i = 0; i < per_bag; i++) {
        float4 v = table[(size_t)ids[bag * per_bag + i] * 32 + lane];
        s.x += v.x, s.y += v.y, s.z += v.z, s.w += v.w;
    }
    out[bag * 32 + lane] = s;
}

// One warp per row.
using Half8 = Pack<half, 8>;
KERNEL gemv_f16(float *__restrict__ y, const Half8 *__restrict__ w, const Half8 *__restrict__ x,
                int packs)
{
    int row = thread_index() / 32, lane = threadIdx.x % 32;
    float s = 0;
    for (int c = lane; c < packs; c += 32) {
        Half8 a = w[row * packs + c], b = x[c];
        for (int i = 0; i < 8; i++)
            s += (float)a.v[i] * (float)b.v[i];
    }
    s = warp_reduce<Sum>(s);
    if (lane == 0)
        y[row] = s;
}

// One new token per head of 128 dimensions: scores, softmax, then the weighted values.
constexpr int KEYS = 512;
KERNEL attention_decode(half *__restrict__ out, const Half8 *__restrict__ q,
                        const Half8 *__restrict__ k, const half2 *__restrict__ v)
{
    __shared__ float score[KEYS], part[4][128];
    int t = threadIdx.x, head = blockIdx.x;
    Half8 mine = q[head * 16 + t % 16];
    float top = -INFINITY, sum = 0;
#pragma unroll 4
    for (int j = t / 16; j < KEYS; j += 16) {
        Half8 key = k[(head * KEYS + j) * 16 + t % 16];
        float s = 0;
        for (int i = 0; i < 8; i++)
            s += (float)mine.v[i] * (float)key.v[i];
        s = warp_reduce<Sum, 16>(s) * 0.08838835f;
        top = fmaxf(top, s);
        if (t % 16 == 0)
            score[j] = s;
    }
    top = block_reduce<Max, 256>(top);
    for (int j = t; j < KEYS; j += 256)
        sum += score[j] = __expf(score[j] - top);
    sum = block_reduce<Sum, 256>(sum);
    float2 acc = {};
#pragma unroll 8
    for (int j = t / 64; j < KEYS; j += 4) {
        float2 value = __half22float2(v[(head * KEYS + j) * 64 + t % 64]);
        acc.x += score[j] * value.x, acc.y += score[j] * value.y;
    }
    part[t / 64][t % 64 * 2] = acc.x, part[t / 64][t % 64 * 2 + 1] = acc.y;
    __syncthreads();
    if (t < 128)
        out[head * 128 + t] = (part[0][t] + part[1][t] + part[2][t] + part[3][t]) / sum;
}

// A 7 x 7 filter in constant memory over a tile with its halo, two outputs per thread.
__constant__ float taps[7][7];
KERNEL conv2d_direct(float *out, const float *in, int n)
{
    __shared__ float tile[22][38];
    int tx = threadIdx.x, ty = threadIdx.y, x0 = blockIdx.x * 32, y0 = blockIdx.y * 16;
    for (int i = ty * 32 + tx; i < 22 * 38; i += 256) {
        int y = y0 + i / 38 - 3, x = x0 + i % 38 - 3;
        tile[i / 38][i % 38] = y >= 0 && y < n && x >= 0 && x < n ? in[y * n + x] : 0;
    }
    __syncthreads();
#pragma unroll
    for (int r = 0; r < 2; r++) {
        float s = 0;
#pragma unroll
        for (int i = 0; i < 49; i++)
            s += taps[i / 7][i % 7] * tile[2 * ty + r + i / 7][tx + i % 7];
        out[(y0 + 2 * ty + r) * n + x0 + tx] = s;
    }
}

int main()
{
    seed = 0x6b1f33a7u;
    {
        const int rows = 3000, columns = 1500;
        Buf<float> x(rows * columns, between(-6, 6)), y(rows * columns);
        softmax_rows<<<rows, 256>>>(y.d, x.d, columns);
        verify("softmax_rows", y, columns, 1e-7,
               [&](int i, int j) { return softmax_at(x, columns, i, j); });
    }
    {
        const int rows = 4096, columns = 4096;
        Buf<bf16> x(rows * columns, sym), gain(columns, sym), y(rows * columns);
        rmsnorm_bf16<<<rows, 512>>>((Bf16x8 *)y.d, (Bf16x8 *)x.d, (Bf16x8 *)gain.d);
        verify("rmsnorm_bf16", y, columns, 1e-2, [&](int i, int j) {
            return (float)x.h[i * columns + j] * (float)gain.h[j] /
                   sqrt(dot_nt(x, x, i, i, columns) / columns);
        });
    }
    {
        const int rows = 2048, columns = 3072;
        Buf<half> x(rows * columns, between(-3, 3)), bias(columns, sym);
        bias_gelu<<<2048, 256>>>((half2 *)x.d, (half2 *)bias.d, columns / 2, rows * columns / 2);
        x.done("bias_gelu");
    }
    {
        const int entries = 150000, bags = 8192, per_bag = 26;
        Buf<float> table(entries * 128, sym), out(bags * 128);
        Buf<int> ids(bags * per_bag, below(entries));
        embedding_bag<<<bags / 4, 128>>>((float4 *)out.d, (float4 *)table.d, ids.d, per_bag);
        out.done("embedding_bag");
    }
    {
        const int rows = 5120, columns = 4096;
        Buf<half> w(rows * columns, sym), x(columns, sym);
        Buf<float> y(rows);
        gemv_f16<<<rows / 4, 128>>>(y.d, (Half8 *)w.d, (Half8 *)x.d, columns / 8);
        verify("gemv_f16", y, 1, 1e-4, [&](int i, int) { return dot_nt(w, x, i, 0, columns); });
    }
    {
        const int heads = 192;
        Buf<half> q(heads * 128, between(-4, 4)), k(heads * KEYS * 128, sym),
            v(heads * KEYS * 128, sym), out(heads * 128);
        attention_decode<<<heads, 256>>>(out.d, (Half8 *)q.d, (Half8 *)k.d, (half2 *)v.d);
        verify("attention_decode", out, 128, 1e-3, [&](int i, int j) {
            return attend(q, k, v, 128, i, j, KEYS, [&](int key) { return i * KEYS + key; });
        });
    }
    {
        const int n = 1792;
        Buf<float> in(n * n, sym), filter(49, sym), out(n * n);
        CK(cudaMemcpyToSymbol(taps, filter.h.data(), sizeof taps));
        conv2d_direct<<<dim3(n / 32, n / 16), dim3(32, 8)>>>(out.d, in.d, n);
        out.done("conv2d_direct");
    }
}
