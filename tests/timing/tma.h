// mbarriers, bulk copies and tensor maps.
#pragma once
#include "device.h"
#include "host.h"
#include <cuda.h>

#define MAP const __grid_constant__ CUtensorMap

// A map of a row-major matrix, moved in boxes of box_rows x box_columns.
template <class T>
static CUtensorMap tensor_map(const Buf<T> &m, uint32_t columns, uint32_t box_rows,
                              uint32_t box_columns,
                              CUtensorMapSwizzle swizzle = CU_TENSOR_MAP_SWIZZLE_128B)
{
    void *encode;
    CK(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                        cudaEnableDefault));
    auto type = sizeof(T) == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                : sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                 : CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
    cuuint64_t size[] = {columns, m.h.size() / columns}, pitch = columns * sizeof(T);
    cuuint32_t box[] = {box_columns, box_rows}, step[] = {1, 1};
    CUtensorMap map;
    CK((cudaError_t)((decltype(&cuTensorMapEncodeTiled))encode)(
        &map, type, 2, m.d, size, &pitch, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return map;
}

// Dynamic shared memory, aligned for the 128-byte swizzle; launches ask for 1024 bytes more.
__device__ inline char *aligned_shared()
{
    extern __shared__ char unaligned[];
    return unaligned + (-saddr(unaligned) & 1023);
}

__device__ inline void fence_async()
{
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}
__device__ inline void bar_init(uint32_t bar, int count)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(bar), "r"(count) : "memory");
}
__device__ inline void bar_expect(uint32_t bar, int bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(bar), "r"(bytes)
                 : "memory");
}
// Traps instead of hanging if the phase never completes.
__device__ inline void bar_wait(uint32_t bar, uint32_t parity)
{
    for (int tries = 0;; tries++) {
        uint32_t ok;
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; "
                     "selp.u32 %0, 1, 0, p; }"
                     : "=r"(ok)
                     : "r"(bar), "r"(parity)
                     : "memory");
        if (ok)
            return;
        if (tries > 1 << 22)
            __trap();
    }
}
__device__ inline void bulk(uint32_t dst, const void *src, uint32_t bytes, uint32_t bar)
{
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(dst),
        "l"(src), "r"(bytes), "r"(bar)
        : "memory");
}
__device__ inline void tma_load(uint32_t dst, const CUtensorMap &map, int x, int y, uint32_t bar)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
                 "[%0], [%1, {%2, %3}], [%4];" ::"r"(dst),
                 "l"(&map), "r"(x), "r"(y), "r"(bar)
                 : "memory");
}
__device__ inline void tma_multicast(uint32_t dst, const CUtensorMap &map, int x, int y,
                                     uint32_t bar, uint16_t blocks)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes."
                 "multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(dst),
                 "l"(&map), "r"(x), "r"(y), "r"(bar), "h"(blocks)
                 : "memory");
}
__device__ inline void tma_store(const CUtensorMap &map, int x, int y, uint32_t src)
{
    asm volatile(
        "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];" ::"l"(&map),
        "r"(x), "r"(y), "r"(src)
        : "memory");
}
// Waits until this thread's stores have read their shared memory.
__device__ inline void tma_store_wait()
{
    asm volatile("cp.async.bulk.commit_group;" ::: "memory");
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// The barriers of a ring of buffers between a producer thread and consumer warps. Step i uses
// buffer i % STAGES.
template <int STAGES> struct Ring {
    uint64_t full[STAGES], vacant[STAGES];
    // The block or cluster must synchronise after this.
    __device__ void init(int consumer_warps)
    {
        if (threadIdx.x != 0)
            return;
        for (int s = 0; s < STAGES; s++)
            bar_init(saddr(full + s), 1), bar_init(saddr(vacant + s), consumer_warps);
        fence_async();
    }
    // Waits for the buffer to be vacant and returns the barrier that its copies must signal.
    __device__ uint32_t acquire(int i, int bytes)
    {
        if (i >= STAGES)
            bar_wait(saddr(vacant + i % STAGES), (i / STAGES - 1) & 1);
        bar_expect(saddr(full + i % STAGES), bytes);
        return saddr(full + i % STAGES);
    }
    __device__ void wait(int i)
    {
        bar_wait(saddr(full + i % STAGES), i / STAGES & 1);
    }
    __device__ void release(int i)
    {
        if (threadIdx.x % 32 == 0)
            asm volatile(
                "mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(saddr(vacant + i % STAGES))
                : "memory");
    }
    // Releases the buffer to the producer of every block in the cluster.
    __device__ void release_all(int i, int blocks)
    {
        int lane = threadIdx.x % 32;
        if (lane < blocks)
            asm volatile(
                "{ .reg .b32 a; mapa.shared::cluster.u32 a, %0, %1; "
                "mbarrier.arrive.shared::cluster.b64 _, [a]; }" ::"r"(saddr(vacant + i % STAGES)),
                "r"(lane)
                : "memory");
    }
};
