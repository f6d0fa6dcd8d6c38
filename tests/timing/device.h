// Small device functions: addresses, reductions over a warp or a one-dimensional block, and
// arithmetic.
#pragma once
#include <cstdint>

__device__ inline uint32_t saddr(const void *p)
{
    return (uint32_t)__cvta_generic_to_shared(p);
}
__device__ inline int thread_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

// N values moved by one load or store.
template <class T, int N> struct alignas(N * sizeof(T)) Pack {
    T v[N];
};

struct Sum {
    template <class T> __device__ T operator()(T a, T b) const
    {
        return a + b;
    }
};
struct Max {
    __device__ float operator()(float a, float b) const
    {
        return fmaxf(a, b);
    }
};

template <class Op, int LANES = 32, class T> __device__ inline T warp_reduce(T v)
{
#pragma unroll
    for (int o = LANES / 2; o; o >>= 1)
        v = Op()(v, __shfl_xor_sync(~0u, v, o));
    return v;
}

// Inclusive prefix sums over the lanes.
__device__ inline int warp_scan(int v)
{
    for (int o = 1; o < 32; o *= 2) {
        int left = __shfl_up_sync(~0u, v, o);
        if (threadIdx.x % 32 >= o)
            v += left;
    }
    return v;
}

template <class Op, int THREADS> __device__ inline float block_reduce(float v)
{
    __shared__ float part[THREADS / 32];
    v = warp_reduce<Op>(v);
    __syncthreads();
    if (threadIdx.x % 32 == 0)
        part[threadIdx.x / 32] = v;
    __syncthreads();
    return warp_reduce<Op, THREADS / 32>(part[threadIdx.x % (THREADS / 32)]);
}

// The finaliser of MurmurHash3.
__host__ __device__ inline uint64_t mix64(uint64_t x)
{
    x = (x ^ x >> 33) * 0xff51afd7ed558ccdull;
    x = (x ^ x >> 33) * 0xc4ceb9fe1a85ec53ull;
    return x ^ x >> 33;
}

// One special-function instruction each.
__device__ inline float fast_rsqrt(float x)
{
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
__device__ inline float fast_exp2(float x)
{
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
__device__ inline float fast_log2(float x)
{
    asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
