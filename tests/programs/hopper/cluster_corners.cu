// nvcc: -arch=sm_90
// Clusters: what addresses look like, remote reductions, launch rules, occupancy, dependent launch.
#include "../cases.h"
#include <cooperative_groups.h>

#define CODE(label, ...)                                                                           \
    (printf("%s: %s\n", label, cudaGetErrorName(__VA_ARGS__)), cudaGetLastError())
#define READ(TEXT, ...) asm volatile(TEXT ";" : "=r"(*out++) : __VA_ARGS__ : "memory")
#define TEST(TEXT, ...)                                                                            \
    READ("{.reg .pred p; " TEXT "; selp.u32 %0, 1, 0, p;} mov.u32 %0, %0", __VA_ARGS__)

__global__ void addresses(u32 *out)
{
    __shared__ u32 word;
    extern __shared__ u32 more[];
    auto cluster = cooperative_groups::this_cluster();
    u32 own = __cvta_generic_to_shared(&word),
        next = (cluster.block_rank() + 1) % cluster.num_blocks();
    u32 *remote = cluster.map_shared_rank(&word, next);
    out += 16 * blockIdx.x;
    word = 100 + blockIdx.x;
    cluster.sync();
    *out++ = own;
    *out++ = __cvta_generic_to_shared(more);
    *out++ = (char *)remote - (char *)&word;
    *out++ = *remote;
    READ("mapa.shared::cluster.u32 %0, %1, %2", "r"(own), "r"(next));
    READ("getctarank.u64 %0, %1", "l"(remote));
    READ("getctarank.shared::cluster.u32 %0, %1", "r"(own));
    TEST("isspacep.shared p, %1", "l"(remote));
    TEST("isspacep.shared::cluster p, %1", "l"(remote));
    TEST("isspacep.global p, %1", "l"(remote));
    TEST("mov.pred p, %%is_explicit_cluster", "r"(0));
    READ("mov.u32 %0, %%aggr_smem_size", "r"(0));
    READ("mov.u32 %0, %%reserved_smem_offset_1", "r"(0));
    cluster.sync();
}

__global__ void __cluster_dims__(2) without_rank(u32 *out, u32 mask, u32 flip)
{
    __shared__ u32 word;
    word = 100 + blockIdx.x;
    cooperative_groups::this_cluster().sync();
    out += blockIdx.x;
    READ("ld.shared.u32 %0, [%1]", "r"(((u32)__cvta_generic_to_shared(&word) & mask) ^ flip));
    cooperative_groups::this_cluster().sync();
}

#define SEND(HEAD, TAIL, REST)                                                                     \
    asm volatile(HEAD ".mbarrier::complete_tx::bytes." TAIL " [%0], " REST                         \
                      ", [%1];" ::"r"(to += 64),                                                   \
                 "r"(signal), "r"(x), "l"(x * 0x123456789ull), "r"(from)                           \
                 : "memory")
__global__ void __cluster_dims__(2) reductions(u32 *data)
{
    __shared__ __align__(16) u32 s[256], source[16];
    __shared__ u64 object;
    u32 x = data[blockIdx.x * 256] % 1000, from = __cvta_generic_to_shared(source),
        own = __cvta_generic_to_shared(&object);
    u32 to = __cvta_generic_to_shared(s) ^ 1 << 24, signal = own ^ 1 << 24;
    memcpy(s, data + 256 * blockIdx.x, sizeof s);
    memcpy(source, s, sizeof source);
    asm volatile("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], "
                 "244; fence.proxy.async;" ::"r"(own)
                 : "memory");
    cooperative_groups::this_cluster().sync();
    SEND("st.async.shared::cluster", "v4.b32", "{%2, 1, %2, 2}");
    SEND("st.async.shared::cluster", "v2.b64", "{%3, %3}");
    SEND("red.async.relaxed.cluster.shared::cluster", "add.u64", "%3");
    SEND("red.async.relaxed.cluster.shared::cluster", "min.s32", "%2");
    SEND("red.async.relaxed.cluster.shared::cluster", "inc.u32", "%2");
    SEND("red.async.relaxed.cluster.shared::cluster", "xor.b32", "%2");
    SEND("cp.reduce.async.bulk.shared::cluster.shared::cta", "add.u64", "[%4], 64");
    SEND("cp.reduce.async.bulk.shared::cluster.shared::cta", "max.s32", "[%4], 64");
    SEND("cp.reduce.async.bulk.shared::cluster.shared::cta", "dec.u32", "[%4], 64");
    asm volatile("{.reg .pred p; wait: mbarrier.try_wait.parity.acquire.cluster.shared.b64 p, "
                 "[%0], 0; @!p bra wait;}" ::"r"(own)
                 : "memory");
    memcpy(data + 256 * blockIdx.x, s, sizeof s);
    cooperative_groups::this_cluster().sync();
}

__global__ void __cluster_dims__(2) beyond(u32 *out)
{
    __shared__ u32 word;
    *out = *cooperative_groups::this_cluster().map_shared_rank(&word, 3);
}

__global__ void plain()
{
}
__global__ void __cluster_dims__(2, 2) fixed()
{
}
__global__ void __cluster_dims__() needs_size()
{
}
__global__ void __launch_bounds__(64, 1, 2) bounded()
{
}

__global__ void step(u32 *x)
{
    cudaTriggerProgrammaticLaunchCompletion();
    cudaGridDependencySynchronize();
    x[threadIdx.x] = x[threadIdx.x] * 3 + threadIdx.x;
}

static cudaLaunchConfig_t *configure(dim3 grid, dim3 cluster, int threads = 1, size_t shared = 0)
{
    static cudaLaunchAttribute size = {cudaLaunchAttributeClusterDimension};
    static cudaLaunchConfig_t config;
    size.val.clusterDim = {cluster.x, cluster.y, cluster.z};
    return &(config = {grid, threads, shared, 0, &size, cluster.x != 0});
}

static void print_words(const char *label, const Dev<u32> &out)
{
    printf("%s:", label);
    stop_on_fault();
    for (u32 word : out.get())
        printf(" %x", word);
    printf("\n");
}

static void launch_rules()
{
    CODE("grid that the cluster does not divide", cudaLaunchKernelEx(configure(5, 2), plain));
    CODE("16 blocks", cudaLaunchKernelEx(configure(16, 16), plain));
    CHECK(cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
    CODE("16 blocks, allowed", cudaLaunchKernelEx(configure(16, 16), plain));
    CODE("17 blocks", cudaLaunchKernelEx(configure(17, 17), plain));
    CODE("an empty axis", cudaLaunchKernelEx(configure(4, {2, 0, 1}), plain));
    CODE("another size than compiled", cudaLaunchKernelEx(configure({4, 4}, 4), fixed));
    CODE("the compiled size", cudaLaunchKernelEx(configure({4, 4}, {2, 2}), fixed));
    CODE("grid that the compiled size does not divide", cudaLaunchKernelEx(configure(4, 0), fixed));
    CODE("no size", cudaLaunchKernelEx(configure(4, 0), needs_size));
    CODE("above the launch bound", cudaLaunchKernelEx(configure(4, 4), bounded));
    CODE("changing a compiled size",
         cudaFuncSetAttribute(fixed, cudaFuncAttributeRequiredClusterWidth, 4));
    for (auto axis : {cudaFuncAttributeRequiredClusterWidth, cudaFuncAttributeRequiredClusterHeight,
                      cudaFuncAttributeRequiredClusterDepth})
        CODE("giving a size", cudaFuncSetAttribute(needs_size, axis, 2));
    CODE("a given size", cudaLaunchKernelEx(configure({2, 2, 2}, 0), needs_size));
    for (auto kernel : {plain, fixed, needs_size}) {
        cudaFuncAttributes a;
        CHECK(cudaFuncGetAttributes(&a, kernel));
        printf("attributes: %d %d %d %d %d %d\n", a.clusterDimMustBeSet, a.requiredClusterWidth,
               a.requiredClusterHeight, a.requiredClusterDepth, a.clusterSchedulingPolicyPreference,
               a.nonPortableClusterSizeAllowed);
    }
    for (auto kernel : {plain, bounded, fixed}) {
        int size = -1;
        CODE("largest cluster",
             cudaOccupancyMaxPotentialClusterSize(&size, kernel, configure({64, 2}, 0, 64)));
        printf("%d\n", size);
    }
}

int main()
{
    run_cases(7, [](int number) {
        Dev<u32> out(number ? 2 : 48), data(Rng(3).bits<u32>(512));
        if (number == 0) {
            for (int size : {0, 1, 3}) {
                CHECK(cudaLaunchKernelEx(configure(3, size, 1, 100), addresses, out.p));
                print_words("addresses", out);
            }
        } else if (number == 1) {
            reductions<<<2, 1>>>(data);
            show("remote reductions", data);
        } else if (number == 2) {
            launch_rules();
        } else if (number == 3) {
            cudaLaunchAttribute overlap = {cudaLaunchAttributeProgrammaticStreamSerialization};
            overlap.val.programmaticStreamSerializationAllowed = 1;
            cudaLaunchConfig_t config = {1, 512, 0, 0, &overlap, 1};
            for (int i = 0; i < 9; i++)
                CHECK(cudaLaunchKernelEx(&config, step, data.p));
            show("dependent launches", data);
        } else if (number < 6) {
            without_rank<<<2, 1>>>(out, number == 4 ? 0xffffff : ~0u, number == 4 ? 0 : 1 << 24);
            print_words("ld.shared with another block's rank", out);
        } else {
            beyond<<<2, 1>>>(out);
            print_words("a rank beyond the cluster", out);
        }
    });
}
