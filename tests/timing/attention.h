// The softmax of flash attention, and host references for attention and softmax.
#pragma once
#include "host.h"
#include "mma_sync.h"

// The running softmax of the two query rows that a thread holds in MMA accumulators. Heads have 64
// dimensions.
struct OnlineSoftmax {
    float top[2] = {-INFINITY, -INFINITY}, sum[2] = {};

    // Turns scores into f16 weights, laid out as A operands, and rescales the output so far.
    template <int N>
    __device__ __forceinline__ void step(uint32_t (&p)[N / 2], float (&s)[N], float (&o)[32])
    {
        const float scale = 0.125f * 1.44269504f;
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float m = top[r];
#pragma unroll
            for (int i = 2 * r; i < N; i += 4)
                m = fmaxf(m, fmaxf(s[i], s[i + 1]));
            m = warp_reduce<Max, 4>(m);
            float shrink = exp2f((top[r] - m) * scale), bias = -m * scale;
            top[r] = m, sum[r] *= shrink;
#pragma unroll
            for (int i = 2 * r; i < 32; i += 4)
                o[i] *= shrink, o[i + 1] *= shrink;
#pragma unroll
            for (int i = 2 * r; i < N; i += 4) {
                float x = exp2f(fmaf(s[i], scale, bias)), y = exp2f(fmaf(s[i + 1], scale, bias));
                sum[r] += x + y;
                p[i / 2] = pack_f16(x, y);
            }
        }
    }

    // Normalises the output and writes the 16 rows of a warp.
    __device__ __forceinline__ void store(half *rows, const float (&o)[32])
    {
        int lane = threadIdx.x % 32;
#pragma unroll
        for (int r = 0; r < 2; r++) {
            float inverse = 1 / warp_reduce<Sum, 4>(sum[r]);
#pragma unroll
            for (int j = 0; j < 8; j++)
                *(uint32_t *)(rows + (lane / 4 + 8 * r) * 64 + 8 * j + lane % 4 * 2) =
                    pack_f16(o[4 * j + 2 * r] * inverse, o[4 * j + 2 * r + 1] * inverse);
        }
    }
};

// One output of attention for a query over the rows row(0) ... row(keys - 1) of k and v.
template <class R>
static double attend(const Buf<half> &q, const Buf<half> &k, const Buf<half> &v, int dims,
                     int query, int column, int keys, R row)
{
    double sum = 0, total = 0;
    for (int i = 0; i < keys; i++) {
        double w = exp(dot_nt(q, k, query, row(i), dims) / sqrt(dims));
        sum += w * (float)v.h[(size_t)row(i) * dims + column], total += w;
    }
    return sum / total;
}

// Element (i, j) of the softmax of each row.
inline double softmax_at(const Buf<float> &x, int columns, int i, int j)
{
    double sum = 0;
    for (int c = 0; c < columns; c++)
        sum += exp(x.h[i * columns + c]);
    return exp(x.h[i * columns + j]) / sum;
}
