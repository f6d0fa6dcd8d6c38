// nvcc: -gencode arch=compute_90a,code=compute_90a -lcuda
// Clusters: special registers, distributed shared memory (loads, stores, atomics, st.async, bulk
// copies), remote mbarriers, multicast.
#include "hopper.h"
#include <cooperative_groups.h>
namespace cg = cooperative_groups;

#define SREG(NAME)                                                                                 \
    ({                                                                                             \
        u32 v_;                                                                                    \
        asm volatile("mov.u32 %0, %%" NAME ";" : "=r"(v_));                                        \
        v_;                                                                                        \
    })
DEV u32 remote(const void *p, u32 rank)
{
    u32 a;
    asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(a) : "r"(smem_addr(p)), "r"(rank));
    return a;
}
DEV void cluster_sync()
{
    asm volatile("barrier.cluster.arrive.release; barrier.cluster.wait.acquire;" ::: "memory");
}
DEV void publish_barriers()
{
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    fence_async();
    cluster_sync();
}

template <class... P, class... A>
static void launch(void (*kernel)(P...), dim3 grid, dim3 cluster, A... args)
{
    cudaLaunchAttribute attr = {cudaLaunchAttributeClusterDimension};
    attr.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    cudaLaunchConfig_t config = {grid, dim3(64), 0, 0, &attr, 1};
    CK(cudaLaunchKernelEx(&config, kernel, args...));
}

__global__ void identity(u32 *out)
{
    if (threadIdx.x)
        return;
    u32 v[] = {SREG("cluster_ctarank"),  SREG("cluster_nctarank"), SREG("cluster_ctaid.x"),
               SREG("cluster_ctaid.y"),  SREG("cluster_ctaid.z"),  SREG("cluster_nctaid.x"),
               SREG("cluster_nctaid.y"), SREG("cluster_nctaid.z"), SREG("clusterid.x"),
               SREG("clusterid.y"),      SREG("clusterid.z"),      SREG("nclusterid.x"),
               SREG("nclusterid.y"),     SREG("nclusterid.z")};
    for (int i = 0; i < 14; i++)
        out[14 * ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) + i] = v[i];
}

// Every block hands its 64 words to the next block of its cluster, in one of five ways.
enum Way { PULL, PUSH, PUSH_ARRIVE, ST_ASYNC, BULK };
__global__ void pass_on(Way way, const u32 *in, u32 *out)
{
    __shared__ __align__(16) u32 mine[64], inbox[64];
    __shared__ u64 bar;
    u32 rank = SREG("cluster_ctarank"), size = SREG("cluster_nctarank"), next = (rank + 1) % size,
        t = threadIdx.x, x = in[blockIdx.x * 64 + t];
    mine[t] = x;
    if (t == 0)
        bar_init(&bar, way == PUSH_ARRIVE ? 64 : 1);
    publish_barriers();
    if (way >= ST_ASYNC && t == 0)
        bar_arrive_expect(&bar, 256);
    if (way == PULL)
        asm volatile("ld.shared::cluster.u32 %0, [%1];"
                     : "=r"(inbox[t])
                     : "r"(remote(mine + t, (rank + size - 1) % size))
                     : "memory");
    if (way == PUSH || way == PUSH_ARRIVE)
        asm volatile("st.shared::cluster.u32 [%0], %1;" ::"r"(remote(inbox + t, next)), "r"(x)
                     : "memory");
    if (way == PUSH_ARRIVE)
        asm volatile(
            "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%0];" ::"r"(remote(&bar, next))
            : "memory");
    if (way == ST_ASYNC)
        asm volatile(
            "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(
                remote(inbox + t, next)),
            "r"(x), "r"(remote(&bar, next))
            : "memory");
    if (way == BULK && t == 0)
        asm volatile("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], "
                     "[%1], 256, [%2];" ::"r"(remote(inbox, next)),
                     "r"(smem_addr(mine)), "r"(remote(&bar, next))
                     : "memory");
    if (way <= PUSH)
        cluster_sync();
    else
        bar_wait_cluster(&bar, 0);
    out[blockIdx.x * 64 + t] = inbox[t];
    cluster_sync(); // no block leaves while another may still touch its shared memory
}

// 256 bins spread over four blocks, reached through generic pointers.
__global__ void __cluster_dims__(4, 1, 1) histogram(const u32 *in, u32 *out)
{
    __shared__ u32 bins[64];
    cg::cluster_group cluster = cg::this_cluster();
    bins[threadIdx.x] = 0;
    cluster.sync();
    for (int i = 0; i < 2; i++) {
        u32 v = in[(blockIdx.x * 2 + i) * 64 + threadIdx.x];
        atomicAdd(cluster.map_shared_rank(bins, v / 64 % 4) + v % 64, v >> 20);
    }
    cluster.sync();
    out[blockIdx.x * 64 + threadIdx.x] = bins[threadIdx.x];
}

// Blocks 0 and 1 of each cluster fetch half of a 16 x 32 word tile for all blocks in mask; the
// others keep their zeros.
__global__ void multicast(const __grid_constant__ CUtensorMap map, const u32 *flat, u16 mask,
                          u32 *out)
{
    __shared__ u8 space[2048 + 1024];
    __shared__ u64 bar;
    u32 *tile = (u32 *)align_1024(space), rank = SREG("cluster_ctarank"),
        row = 16 * SREG("clusterid.x") + 8 * rank;
    for (int i = threadIdx.x; i < 512; i += 64)
        tile[i] = 0;
    if (threadIdx.x == 0)
        bar_init(&bar, 1);
    publish_barriers();
    if (threadIdx.x == 0) {
        bar_arrive_expect(&bar, mask >> rank & 1 ? 2048 : 0);
        if (rank < 2 && flat)
            asm volatile(
                "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::"
                "cluster [%0], [%1], 1024, [%2], %3;" ::"r"(smem_addr(tile + 256 * rank)),
                "l"(flat + 32 * row), "r"(smem_addr(&bar)), "h"(mask)
                : "memory");
        else if (rank < 2)
            asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::"
                         "bytes.multicast::cluster [%0], [%1, {%2,%3}], [%4], %5;" ::"r"(
                             smem_addr(tile + 256 * rank)),
                         "l"(&map), "r"(0), "r"(row), "r"(smem_addr(&bar)), "h"(mask)
                         : "memory");
    }
    bar_wait(&bar, 0);
    for (int i = threadIdx.x; i < 512; i += 64)
        out[blockIdx.x * 512 + i] = tile[i];
    cluster_sync();
}

int main()
{
    char label[96];
    for (dim3 c : {dim3(1, 1, 1), dim3(4, 1, 1), dim3(2, 3, 1), dim3(2, 1, 2)}) {
        Buf<u32> out(14 * 4 * 6 * 2);
        launch(identity, dim3(4, 6, 2), c, out.p);
        std::vector<u32> want;
        for (u32 b = 0; b < 48; b++) {
            u32 x = b % 4, y = b / 4 % 6, z = b / 24;
            want.insert(want.end(), {(z % c.z * c.y + y % c.y) * c.x + x % c.x, c.x * c.y * c.z,
                                     x % c.x, y % c.y, z % c.z, c.x, c.y, c.z, x / c.x, y / c.y,
                                     z / c.z, 4 / c.x, 6 / c.y, 2 / c.z});
        }
        snprintf(label, sizeof label, "special registers cluster=%ux%ux%u", c.x, c.y, c.z);
        report(label, "bits", out.read(), out.read() == want);
    }
    seed("cluster");
    std::vector<u32> in = random_vector<u32>(1024);
    Buf<u32> src(in);
    const char *ways[] = {"ld.shared::cluster", "st.shared::cluster", "st + remote arrive",
                          "st.async", "bulk shared to shared"};
    for (int way = PULL; way <= BULK; way++)
        for (int size : {2, 8}) {
            Buf<u32> out(1024);
            launch(pass_on, 16, size, (Way)way, src.p, out.p);
            std::vector<u32> want(1024);
            for (int i = 0; i < 1024; i++)
                want[i] = in[i - i % (64 * size) + (i + 64 * (size - 1)) % (64 * size)];
            snprintf(label, sizeof label, "%s cluster=%d", ways[way], size);
            report(label, "bits", out.read(), out.read() == want);
        }
    Buf<u32> bins(512);
    histogram<<<8, 64>>>(src.p, bins.p);
    std::vector<u32> sums(512);
    for (int i = 0; i < 1024; i++)
        sums[i / 512 * 256 + in[i] % 256] += in[i] >> 20;
    report("remote atomicAdd", "bits", bins.read(), bins.read() == sums);
    CUtensorMap map = Tensor{S32, 2, {32, 32}, {32, 8}, 128}.map(src.p, false);
    for (int tensor = 0; tensor < 2; tensor++)
        for (int mask : {0xf, 0xb}) {
            Buf<u32> out(8 * 512);
            launch(multicast, 8, 4, map, tensor ? nullptr : src.p, (u16)mask, out.p);
            std::vector<u32> want(8 * 512);
            for (int b = 0; b < 8; b++)
                for (int i = 0; i < 512 && mask >> b % 4 & 1; i++)
                    want[b * 512 + swizzled(4 * i, tensor ? 128 : 16) / 4] = in[b / 4 * 512 + i];
            snprintf(label, sizeof label, "multicast %s mask=%#x", tensor ? "tensor" : "bulk",
                     mask);
            report(label, "bits", out.read(), out.read() == want);
        }
}
