// A little of everything that PTX can say, for the fuzzers to start from.
#include <cassert>
#include <cstdio>
#include <cuda_pipeline.h>

__device__ int numbers[3] = {1, 2};
__device__ int *second = numbers + 1;
__constant__ float scale = 1.5f;

__device__ __noinline__ int walk(int n, int *sum)
{
    return n < 2 ? *sum : walk(n - 1, &n) + *second;
}
__device__ int (*step)(int, int *) = walk;

__global__ void everything(int *p)
{
    __shared__ int tile[64];
    int t = threadIdx.x, mine[4] = {t, 1, 2, 3};
    __pipeline_memcpy_async(tile + t, p + t, 4);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    int *heap = (int *)malloc(8);
    *heap = __syncthreads_count(t & 1);
    for (int k = 0; k < t % 3; k++)
        mine[t & 3] += step(k, mine) * scale - __shfl_xor_sync(__activemask(), t, 1);
    atomicAdd(p, mine[tile[t] & 3] + *heap);
    free(heap);
    if (t == 1)
        printf("%d %s %5.2f\n", t, "text", scale);
    assert(t < 39);
}
