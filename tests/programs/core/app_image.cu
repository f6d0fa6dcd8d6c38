// nvcc: -arch=sm_90
// A plain application: blur, edge detection, histogram equalisation, transpose, a tiled matrix
// product and shortest paths.
#include "../common.h"
const int W = 200, H = 136, M = 80, V = 64;

__global__ void blur(const u8 *src, u8 *dst)
{
    __shared__ u8 tile[20][20];
    for (int i = threadIdx.y * 16 + threadIdx.x; i < 400; i += 256) {
        int x = min(max((int)blockIdx.x * 16 + i % 20 - 2, 0), W - 1),
            y = min(max((int)blockIdx.y * 16 + i / 20 - 2, 0), H - 1);
        tile[i / 20][i % 20] = src[y * W + x];
    }
    __syncthreads();
    const int k[5] = {1, 4, 6, 4, 1};
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, sum = 128;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++)
            sum += k[i] * k[j] * tile[threadIdx.y + j][threadIdx.x + i];
    if (x < W && y < H)
        dst[y * W + x] = sum >> 8;
}
__global__ void sobel(const u8 *s, u8 *dst, u32 *hist)
{
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y, i = y * W + x;
    if (x < 1 || y < 1 || x >= W - 1 || y >= H - 1)
        return;
    int gx =
        s[i - W + 1] + 2 * s[i + 1] + s[i + W + 1] - s[i - W - 1] - 2 * s[i - 1] - s[i + W - 1];
    int gy =
        s[i + W - 1] + 2 * s[i + W] + s[i + W + 1] - s[i - W - 1] - 2 * s[i - W] - s[i - W + 1];
    int m = min(255, (int)sqrtf(gx * gx + gy * gy));
    dst[i] = m;
    atomicAdd(hist + m, 1);
}
__global__ void cumulate(u32 *hist)
{
    __shared__ u32 s[2][256];
    int t = threadIdx.x, cur = 0;
    s[0][t] = hist[t];
    for (int d = 1; d < 256; d *= 2, cur ^= 1) {
        __syncthreads();
        s[cur ^ 1][t] = s[cur][t] + (t >= d ? s[cur][t - d] : 0);
    }
    hist[t] = s[cur][t];
}
__global__ void equalise_transposed(const u8 *src, const u32 *cdf, u8 *dst)
{
    __shared__ u8 tile[16][17];
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x < W && y < H)
        tile[threadIdx.y][threadIdx.x] = cdf[src[y * W + x]] * 255 / cdf[255];
    __syncthreads();
    x = blockIdx.x * 16 + threadIdx.y;
    y = blockIdx.y * 16 + threadIdx.x;
    if (x < W && y < H)
        dst[x * H + y] = tile[threadIdx.x][threadIdx.y];
}
__global__ void matmul(const float *a, const float *b, float *c)
{
    __shared__ float sa[16][16], sb[16][16];
    int tx = threadIdx.x, ty = threadIdx.y, col = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
    float acc = 0;
    for (int k0 = 0; k0 < M; k0 += 16) {
        sa[ty][tx] = a[row * M + k0 + tx];
        sb[ty][tx] = b[(k0 + ty) * M + col];
        __syncthreads();
        for (int k = 0; k < 16; k++)
            acc = fmaf(sa[ty][k], sb[k][tx], acc);
        __syncthreads();
    }
    c[row * M + col] = acc;
}
__global__ void relax(int *dist, int via)
{
    int i = blockIdx.x, j = threadIdx.x, d = dist[i * V + via] + dist[via * V + j];
    if (d < dist[i * V + j])
        dist[i * V + j] = d;
}

int main()
{
    Rng r(404);
    std::vector<u8> pixels(W * H);
    for (int i = 0; i < W * H; i++)
        pixels[i] = ((i % W / 25 + i / W / 17) & 1) * 120 + i % W / 3 + r.below(60);
    Dev<u8> image(pixels), smooth(W * H), edges(W * H), result(W * H);
    Dev<u32> hist(256);
    dim3 grid((W + 15) / 16, (H + 15) / 16), block(16, 16);
    blur<<<grid, block>>>(image, smooth);
    show("blur", smooth);
    sobel<<<grid, block>>>(smooth, edges, hist);
    show("sobel", edges);
    show("histogram", hist);
    cumulate<<<1, 256>>>(hist);
    show("scan", hist);
    equalise_transposed<<<grid, block>>>(edges, hist, result);
    show("equalise and transpose", result);
    Dev<float> a(r.fill<float>(M * M, -100000, 100000, 4096)),
        b(r.fill<float>(M * M, -100000, 100000, 4096)), c(M * M);
    matmul<<<dim3(M / 16, M / 16), block>>>(a, b, c);
    show("matrix product", c);
    Dev<int> dist(r.fill<int>(V * V, 1, 1000));
    for (int via = 0; via < V; via++)
        relax<<<V, V>>>(dist, via);
    show("all-pairs shortest paths", dist);
    return 0;
}
