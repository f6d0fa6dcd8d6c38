// One matrix product twice: on the CUDA cores, and on the tensor cores.
//
//     nvcc matmul.cu -o matmul
//     softgpu profile ./matmul
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cuda_fp16.h>
#include <mma.h>
#include <vector>

constexpr int N = 512, TILE = 16;

#define CHECK(call)                                                                                \
    do {                                                                                           \
        if (cudaError_t error = (call)) {                                                          \
            fprintf(stderr, "%s: %s\n", #call, cudaGetErrorString(error));                         \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

// A thread for each element of C, with tiles of A and B in shared memory.
__global__ void cuda_cores(const half *a, const half *b, float *c)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y,
        column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int base = 0; base < N; base += TILE) {
        a_tile[y][x] = a[row * N + base + x];
        b_tile[y][x] = b[(base + y) * N + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        __syncthreads();
    }
    c[row * N + column] = sum;
}

// A warp for each tile of C.
__global__ void tensor_cores(const half *a, const half *b, float *c)
{
    using namespace nvcuda::wmma;
    fragment<matrix_a, TILE, TILE, TILE, half, row_major> a_tile;
    fragment<matrix_b, TILE, TILE, TILE, half, row_major> b_tile;
    fragment<accumulator, TILE, TILE, TILE, float> sum;
    int row = blockIdx.y * TILE, column = blockIdx.x * TILE;
    fill_fragment(sum, 0);
    for (int base = 0; base < N; base += TILE) {
        load_matrix_sync(a_tile, a + row * N + base, N);
        load_matrix_sync(b_tile, b + base * N + column, N);
        mma_sync(sum, a_tile, b_tile, sum);
    }
    store_matrix_sync(c + row * N + column, sum, N, mem_row_major);
}

static void report(const char *name, const std::vector<half> &both, const float *device_c)
{
    std::vector<float> c(N * N);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpy(c.data(), device_c, c.size() * sizeof(float), cudaMemcpyDeviceToHost));
    double worst = 0;
    for (int i = 0; i < N * N; i += 61) {
        double exact = 0;
        for (int k = 0; k < N; k++)
            exact += (double)both[i / N * N + k] * (double)both[N * N + k * N + i % N];
        worst = fmax(worst, fabs(c[i] - exact));
    }
    printf("%-12s C[0][0] = %.9g, largest error in a sample %.2e\n", name, c[0], worst);
}

int main()
{
    std::vector<half> both(2 * N * N);
    unsigned state = 1;
    for (half &value : both)
        value = (float)((state = state * 1664525 + 1013904223) >> 8) / (1 << 23) - 1;

    half *a;
    float *c;
    CHECK(cudaMalloc(&a, both.size() * sizeof(half)));
    CHECK(cudaMalloc(&c, N * N * sizeof(float)));
    CHECK(cudaMemcpy(a, both.data(), both.size() * sizeof(half), cudaMemcpyHostToDevice));
    const half *b = a + N * N;
    dim3 grid(N / TILE, N / TILE);
    cuda_cores<<<grid, dim3(TILE, TILE)>>>(a, b, c);
    report("CUDA cores", both, c);
    tensor_cores<<<grid, 32>>>(a, b, c);
    report("tensor cores", both, c);
    return 0;
}
