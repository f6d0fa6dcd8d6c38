// nvcc: -O2 -arch=sm_90
// Latency-bound, shared-memory-bound, divergent and atomic kernels.
#include "../host.h"

// Every load depends on the one before it; one warp on each of 32 SMs.
KERNEL list_walk(int *end, const int *next, int steps)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, p = i * 4001;
    for (int s = 0; s < steps; s++)
        p = next[p];
    end[i] = p;
}

// A recursive filter, one channel per thread, too few channels to fill the chip.
KERNEL biquad_channels(float *__restrict__ y, const float *__restrict__ x, int channels,
                       int samples)
{
    int c = blockIdx.x * blockDim.x + threadIdx.x;
    float z1 = 0, z2 = 0;
    for (int t0 = 0; t0 < samples; t0 += 8) {
        float in[8];
#pragma unroll
        for (int t = 0; t < 8; t++)
            in[t] = x[(t0 + t) * channels + c];
#pragma unroll
        for (int t = 0; t < 8; t++) {
            float out = 0.2f * in[t] + z1;
            z1 = 0.4f * in[t] + 0.37f * out + z2;
            z2 = 0.2f * in[t] - 0.2f * out;
            y[(t0 + t) * channels + c] = out;
        }
    }
}

// A 9-point smoother iterated inside shared memory, free of bank conflicts.
KERNEL smem_smooth(float *data, int steps)
{
    __shared__ float s[2][264];
    int t = threadIdx.x, i = blockIdx.x * 256 + t;
    float v = data[i];
    if (t < 8)
        s[0][t < 4 ? t : 256 + t] = s[1][t < 4 ? t : 256 + t] = 0.5f;
#pragma unroll 2
    for (int n = 0; n < steps; n++) {
        float *p = &s[n & 1][t + 4];
        *p = v;
        __syncthreads();
        v = 0.3f * v + 0.2f * (p[-1] + p[1]) + 0.1f * (p[-2] + p[2]) + 0.04f * (p[-3] + p[3]) +
            0.01f * (p[-4] + p[4]);
    }
    data[i] = v;
}

// Summed-area table of each 32 x 32 tile, one warp per tile. The row pass has 32-way bank
// conflicts.
KERNEL smem_summed_area(float *out, const float *in, int width)
{
    __shared__ float tile[4][32][32];
    int lane = threadIdx.x, w = threadIdx.y,
        base = blockIdx.y * 32 * width + (blockIdx.x * 4 + w) * 32 + lane;
#pragma unroll 8
    for (int r = 0; r < 32; r++)
        tile[w][r][lane] = in[base + r * width];
    __syncwarp();
    float s = 0;
#pragma unroll 1
    for (int c = 0; c < 32; c++)
        tile[w][lane][c] = s += tile[w][lane][c];
    __syncwarp();
    s = 0;
#pragma unroll 8
    for (int r = 0; r < 32; r++)
        out[base + r * width] = s += tile[w][r][lane];
}

// Mandelbrot escape times of unrelated points: the lanes of a warp leave the loop at different
// times.
KERNEL escape_time(int *count, const float2 *points, int limit)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, n = 0;
    float2 c = points[i];
    float x = 0, y = 0;
    while (n < limit && x * x + y * y < 4) {
        float t = x * x - y * y + c.x;
        y = 2 * x * y + c.y, x = t, n++;
    }
    count[i] = n;
}

KERNEL histogram_global(unsigned *bins, const uint32_t *values, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(&bins[values[i] >> 19], 1);
}

int main()
{
    seed = 0x4cbea4bdu;
    {
        const int nodes = 4 << 20, n = 1024;
        Buf<int> next(nodes), end(n);
        for (int i = 0; i < nodes; i++)
            next.h[i] = i;
        for (int i = nodes - 1; i > 0; i--) { // one cycle through all nodes
            int j = rnd() % i, v = next.h[i];
            next.h[i] = next.h[j], next.h[j] = v;
        }
        next.up();
        list_walk<<<n / 32, 32>>>(end.d, next.d, 450);
        end.done("list_walk");
    }
    {
        const int channels = 2048, samples = 1536;
        Buf<float> x(channels * samples, sym), y(channels * samples);
        biquad_channels<<<channels / 128, 128>>>(y.d, x.d, channels, samples);
        y.done("biquad_channels");
    }
    {
        Buf<float> data(1056 * 256, sym);
        smem_smooth<<<1056, 256>>>(data.d, 96);
        data.done("smem_smooth");
    }
    {
        const int n = 4096;
        Buf<float> in(n * n, sym), out(n * n);
        smem_summed_area<<<dim3(n / 128, n / 32), dim3(32, 4)>>>(out.d, in.d, n);
        out.done("smem_summed_area");
    }
    {
        const int n = 1280 * 128;
        Buf<float> points(2 * n, [] { return uni(-1.5f, 1.f); });
        Buf<int> count(n);
        escape_time<<<n / 128, 128>>>(count.d, (float2 *)points.d, 224);
        count.done("escape_time");
    }
    {
        const int n = 2 << 20;
        Buf<uint32_t> values(n, rnd), bins(8192, [] { return 0u; });
        histogram_global<<<1056, 256>>>(bins.d, values.d, n);
        bins.done("histogram_global");
    }
}
