// nvcc: -O2 -arch=sm_90
// The launch floor, DRAM streaming, and strided, gathered and L2-resident access.
#include "../host.h"

KERNEL empty()
{
}

KERNEL stream_triad(float *a, const float *b, const float *c, float s, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        a[i] = b[i] + s * c[i];
}

KERNEL stream_copy16(uint4 *__restrict__ dst, const uint4 *__restrict__ src, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        dst[i] = src[i];
}

// One partial sum per block.
KERNEL stream_reduce(float *partial, const float4 *x, int n)
{
    __shared__ float warp_sum[16];
    float s = 0;
    for (int i = blockIdx.x * 512 + threadIdx.x; i < n; i += gridDim.x * 512) {
        float4 v = x[i];
        s += (v.x + v.y) + (v.z + v.w);
    }
    for (int o = 16; o; o >>= 1)
        s += __shfl_xor_sync(~0u, s, o);
    if (threadIdx.x % 32 == 0)
        warp_sum[threadIdx.x / 32] = s;
    __syncthreads();
    if (threadIdx.x == 0) {
        for (int w = 1; w < 16; w++)
            s += warp_sum[w];
        partial[blockIdx.x] = s;
    }
}

// Coalesced reads, one sector per thread on the writes.
KERNEL transpose_naive(float *out, const float *in, int n)
{
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
    out[x * n + y] = in[y * n + x];
}

KERNEL gather_table(float *out, const float *table, const int *index, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = table[index[i]];
}

// One warp per row and vector; every vector reads the same 8 MB matrix again, out of L2.
KERNEL matvec_batch_l2(float *y, const float4 *a, const float4 *x, int rows, int cols4)
{
    int row = blockIdx.x * 8 + threadIdx.x / 32, lane = threadIdx.x % 32;
    float s = 0;
    for (int c = lane; c < cols4; c += 32) {
        float4 u = a[row * cols4 + c], v = x[blockIdx.y * cols4 + c];
        s += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
    }
    for (int o = 16; o; o >>= 1)
        s += __shfl_xor_sync(~0u, s, o);
    if (lane == 0)
        y[blockIdx.y * rows + row] = s;
}

int main()
{
    seed = 0x2dbafd9cu;
    empty<<<1, 32>>>();
    CK(cudaDeviceSynchronize());
    {
        const int n = 24 << 20;
        Buf<float> a(n), b(n, sym), c(n, sym);
        stream_triad<<<n / 256, 256>>>(a.d, b.d, c.d, 1.5f, n);
        a.done("stream_triad");
    }
    {
        const int n = 6 << 20;
        Buf<uint32_t> src(4 * n, rnd), dst(4 * n);
        stream_copy16<<<2112, 256>>>((uint4 *)dst.d, (uint4 *)src.d, n);
        dst.done("stream_copy16");
    }
    {
        const int n = 8 << 20;
        Buf<float> x(4 * n, sym), partial(528);
        stream_reduce<<<528, 512>>>(partial.d, (float4 *)x.d, n);
        partial.done("stream_reduce");
    }
    {
        const int n = 3072;
        Buf<float> in(n * n, sym), out(n * n);
        transpose_naive<<<dim3(n / 32, n / 8), dim3(32, 8)>>>(out.d, in.d, n);
        out.done("transpose_naive");
    }
    {
        const int n = 4 << 20, entries = 2 << 20;
        Buf<float> table(entries, sym), out(n);
        Buf<int> index(n, [=] { return (int)(rnd() % entries); });
        gather_table<<<n / 256, 256>>>(out.d, table.d, index.d, n);
        out.done("gather_table");
    }
    {
        const int rows = 2048, cols = 1024, vectors = 24;
        Buf<float> a(rows * cols, sym), x(vectors * cols, sym), y(vectors * rows);
        matvec_batch_l2<<<dim3(rows / 8, vectors), 256>>>(y.d, (float4 *)a.d, (float4 *)x.d, rows,
                                                          cols / 4);
        y.done("matvec_batch_l2");
    }
}
