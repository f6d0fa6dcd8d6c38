// nvcc: -arch=sm_90
// What the manual leaves open or programs rarely do: reconvergence, colliding stores, printf's
// corners, alloca, jump tables, mbarriers, cooperative groups, waits between blocks and with the
// host.
#include "../common.h"
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
namespace cg = cooperative_groups;

const int N = 256;
#define CASE(name, ...)                                                                            \
    __global__ void name(const u32 *in, u32 *out)                                                  \
    {                                                                                              \
        int t = threadIdx.x, i = blockIdx.x * 128 + t;                                             \
        [[maybe_unused]] u32 v = in[i], lane = t % 32, r = 0;                                      \
        __VA_ARGS__;                                                                               \
        out[i] = r;                                                                                \
    }                                                                                              \
    static bool name##_added = (cases.push_back({#name, name}), true);
struct Case {
    const char *label;
    void (*kernel)(const u32 *, u32 *);
};
static std::vector<Case> cases;

__device__ __noinline__ u32 mask_in_call(u32 v)
{
    return __activemask() + v;
}
__device__ __noinline__ u32 on_stack(u32 n)
{
    u32 *p = (u32 *)alloca(4 * n + 4), sum = 0;
    for (u32 k = 0; k <= n; k++)
        p[k] = k * k + n;
    for (u32 k = 0; k <= n; k++)
        sum = sum * 3 + p[(k * 7) % (n + 1)];
    return n > 4 ? sum + on_stack(n / 2) : sum;
}
struct __attribute__((packed)) Packed {
    char tag;
    const u32 *pointer;
};
__device__ u32 numbers[3][2] = {{1}, {2, 3}};
__device__ Packed packed = {5, &numbers[1][1]};
__constant__ u32 constants[4] = {9, 8, 7, 6};
__device__ u32 ticket, turn;

__device__ u32 halves[4] = {0x7ff7fff7, 0x3c007ff7, 0x7fffc000, 0x40004100};
#define WITH_FILL(form)                                                                            \
    asm(form " %0, %1, %2, %3;"                                                                    \
        : "=r"(r)                                                                                  \
        : "r"(halves[t % 4]), "r"(halves[t / 4 % 4]), "r"(halves[t / 16 % 4]))
CASE(fma_oob_f16, WITH_FILL("fma.rn.oob.f16x2"))
CASE(fma_oob_bf16, WITH_FILL("fma.rn.oob.relu.bf16x2"))
CASE(rejoin_after_if, if (v & 1) r = in[v % N]; else r = in[v % 7] * 3; r += __activemask())
CASE(rejoin_after_loop, for (u32 k = 0; k < v % 9; k++) r += in[(r + k) % N]; r += __activemask())
CASE(mask_in_loop, _Pragma("unroll 1") for (u32 k = 0; k < v % 9; k++) r = r * 5 + __activemask())
CASE(
    rejoin_after_continue, _Pragma("unroll 1") for (u32 k = 0; k < 5; k++) {
        r += __activemask();
        if (v >> k & 1)
            continue;
        r += in[r % N];
    })
CASE(rejoin_after_call, if (v & 4) r = mask_in_call(v); r ^= __activemask())
CASE(shuffle_from_absent_lane, if (lane < 16) r = __shfl_down_sync(0xffff, v, 8))
CASE(shuffle_from_exited_lane, out[i] = 0; if (lane >= 20) return; r = __shfl_down_sync(~0u, v, 8))
CASE(ballot_of_other_lanes, r = __ballot_sync(lane < 16 ? 0xffff : 0xffff0000, v & 1))
CASE(colliding_shared_stores, __shared__ u32 s[16]; s[t / 32 * 4 + lane % 4] = t; __syncthreads();
     r = s[t % 16])
CASE(colliding_global_stores, out[N + i / 32 * 4 + lane % 4] = t)
CASE(scattered_collisions, __shared__ u32 s[32]; s[t % 32] = 0; __syncthreads();
     s[t / 32 * 8 + v % 8] = t; __syncthreads(); r = s[t % 32]; out[N + i / 32 * 8 + v % 8] = t)
CASE(order_of_shared_atomics, __shared__ u32 s[4]; s[t / 32] = 0; __syncwarp();
     r = atomicExch(s + t / 32, v))
CASE(order_of_global_atomics, r = atomicAdd(out + N + i / 32, v % 5))
CASE(
    warp_synchronous_sum, __shared__ volatile u32 s[160]; s[t] = v; __syncthreads(); if (t < 32) {
        for (int d = 32; d; d /= 2)
            s[t] += s[t + d];
    } __syncthreads();
    r = s[0])
CASE(barrier_after_exits, __shared__ u32 s[128]; s[t] = v; out[i] = 0; if (t >= 70) return;
     __syncthreads(); r = s[69 - t])
CASE(
    barrier_in_both_branches, __shared__ u32 s[128]; if (v & 1) {
        s[t] = v;
        asm volatile("barrier.sync 1;" ::: "memory");
        r = s[127 - t];
    } else {
        s[t] = ~v;
        asm volatile("barrier.sync 1;" ::: "memory");
        r = s[t ^ 33] + 1;
    })
CASE(stack_allocation, r = on_stack(v % 20))
CASE(
    jump_table,
    asm volatile(
        "{ table: .branchtargets one, two, three; brx.idx %1, table; one: mov.u32 %0, 11; bra done;"
        "two: mov.u32 %0, 22; three: add.u32 %0, %0, 100; done: }"
        : "+r"(r)
        : "r"(v % 3)))
CASE(vector_registers,
     asm("{ .reg .v4 .u32 q; .reg .v2 .u32 h; ld.v4.u32 q, [%1]; mov.v2.u32 h, {q.w, q.y};"
         "mad.lo.u32 %0, h.x, (3 << 2) + 1, h.y; }"
         : "=r"(r)
         : "l"(in + i / 4 * 4)))
CASE(packing, asm("{ .reg .b8 a, b, c, d; .reg .b16 e, f; .reg .b64 w, x; .reg .b128 y; mov.b32 "
                  "{a, b, c, d}, %1; mov.b16 e, {d, a};"
                  "mov.b16 f, {b, c}; mov.b64 w, {e, f, f, e}; mov.b128 y, {w, w}; mov.b128 {_, "
                  "x}, y; mov.b64 {_, %0}, x; }"
                  : "=r"(r)
                  : "r"(v)))
CASE(initialisers, r = *packed.pointer + packed.tag + numbers[t % 3][t % 2] * 10)
CASE(address_spaces, __shared__ u32 s; const void *p[] = {in, &s, constants, &r};
     const void *q = p[v % 4];
     r = __isGlobal(q) + 2 * __isShared(q) + 4 * __isConstant(q) + 8 * __isLocal(q))
CASE(shared_layout, __shared__ u32 s[50]; s[t % 50] = t; u32 total;
     asm("mov.u32 %0, %%total_smem_size;"
         : "=r"(total));
     r = (u32)__cvta_generic_to_shared(s) + total * 65536)
CASE(
    coalesced_groups, if (v % 3) {
        auto g = cg::coalesced_threads();
        r = cg::inclusive_scan(g, v) + g.size() + g.shfl(v, 0);
    })
CASE(labeled_partition,
     auto g = cg::labeled_partition(cg::tiled_partition<32>(cg::this_thread_block()), v % 3);
     r = cg::reduce(g, v, cg::greater<u32>()) + g.thread_rank())
CASE(tile_of_two_warps, auto g = cg::tiled_partition<64>(cg::this_thread_block());
     r = cg::reduce(g, v, cg::plus<u32>()) + g.shfl(v, 40))
CASE(group_copy, __shared__ u32 s[128]; auto g = cg::this_thread_block();
     cg::memcpy_async(g, s, in + 64, sizeof s); cg::wait(g); r = s[127 - t])
CASE(
    arrive_and_wait, __shared__ cuda::barrier<cuda::thread_scope_block> b; __shared__ u32 s[128];
    if (!t) init(&b, 128); __syncthreads(); for (int k = 0; k < 5; k++) {
        s[t] = v + r;
        b.wait(b.arrive());
        r = s[(t + 37) % 128];
        b.arrive_and_wait();
    })
CASE(copy_with_barrier, __shared__ cuda::barrier<cuda::thread_scope_block> b; __shared__ u32 s[128];
     if (!t) init(&b, 128); __syncthreads();
     cuda::memcpy_async(s + t, in + 255 - i, cuda::aligned_size_t<4>(4), b); b.arrive_and_wait();
     r = s[t ^ 64])
CASE(
    pipeline_stages, __shared__ u32 s[2][128];
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    auto g = cg::this_thread_block(); auto p = cuda::make_pipeline(g, &state);
    for (int k = 0; k < 6; k++) {
        if (k < 5) {
            p.producer_acquire();
            cuda::memcpy_async(g, s[k % 2], in + 20 * k, cuda::aligned_size_t<4>(512), p);
            p.producer_commit();
        }
        if (k) {
            p.consumer_wait();
            r = r * 3 + s[(k - 1) % 2][127 - t];
            p.consumer_release();
        }
    })
CASE(
    wait_for_later_block, cuda::atomic_ref<u32, cuda::thread_scope_device> flag(out[N]);
    if (blockIdx.x) {
        if (!t)
            flag.store(in[0] | 1);
    } else {
        while (!(r = flag.load()))
            __nanosleep(20);
    })
CASE(
    counting_spin,
    if (blockIdx.x) {
        if (!t)
            atomicExch(out + N, 7);
    } else {
        u32 spins = 0;
        while (!*(volatile u32 *)(out + N))
            spins++;
        r = spins == ~0u;
    })
CASE(
    block_wide_spin,
    if (blockIdx.x) {
        if (!t)
            atomicExch(out + N, 7);
    } else {
        while (!__syncthreads_or(!t && atomicAdd(out + N, 0))) {
        }
    })
CASE(
    clocks_advance, s64 start = clock64();
    while (clock64() - start < 20000) {} r = clock64() > start)

__global__ void talk(const u32 *in)
{
    const char *volatile none = nullptr;
    printf("sizes: %hu %ld %llx %lf|\n", 70000, -5l, ~0ull, 2.5);
    printf("flags: %#x %#o % d %+.2e %-8.3f| %08.2f %G %5c|%-3c|\n", 255, 8, 4, 1234.5, 3.14159,
           -2.5, 1e-10, 'x', 'y');
    printf("stars: %*d|%-*d|%.*f\n", 5, 42, 4, 7, 2, 1.2345);
    printf("pointers: %p %p %s\n", nullptr, (void *)0x1234, none);
    printf("floats: %f %f %e %g %F\n", __int_as_float(0x7fffffff), -0.0, 5e-324, 1e100, 1.5);
    printf("unknown: %y %d|%\n", 3);
    printf("returned: %d %d\n", printf(""), printf(none));
}
__global__ void lanes_talk()
{
    if (threadIdx.x % 8 == 3)
        printf("lane %d\n", threadIdx.x);
}
__global__ void answer_host(volatile u32 *mailbox)
{
    while (!mailbox[0]) {
    }
    mailbox[1] = mailbox[0] + 1;
}

int main()
{
    Rng r(77);
    Dev<u32> in(r.bits<u32>(N));
    for (const Case &c : cases) {
        Dev<u32> out(2 * N);
        c.kernel<<<2, 128>>>(in, out);
        show(c.label, out);
        if (getenv("DUMP")) {
            for (u32 x : out.get())
                fprintf(stderr, "%x ", x);
            fprintf(stderr, "%s\n", c.label);
        }
    }
    talk<<<1, 1>>>(in);
    lanes_talk<<<1, 32>>>();
    SYNC();
    volatile u32 *mailbox;
    CHECK(cudaMallocHost((void **)&mailbox, 8));
    mailbox[0] = mailbox[1] = 0;
    answer_host<<<1, 1>>>(mailbox);
    printf("while the kernel waits for the host: %s\n", cudaGetErrorName(cudaStreamQuery(0)));
    mailbox[0] = 41;
    SYNC();
    printf("its answer: %u\n", mailbox[1]);
    return 0;
}
