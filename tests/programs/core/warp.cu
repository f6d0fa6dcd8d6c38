// nvcc: -arch=sm_90
// Divergence, early exits, switch, shfl/vote/match/redux/activemask, block and named barriers, a
// spin lock inside one warp.
#include "../common.h"
const int N = 768;
const u32 ALL = 0xffffffffu;
#define PUT(v) (out[row++ * N + t] = (u32)(v))

__global__ void collatz(const u32 *in, u32 *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    u64 x = in[t] % 5000 + 1;
    u32 steps = 0;
    while (x != 1) {
        if (x > 200000) {
            out[t] = steps | 0x8000;
            return;
        }
        if (++steps == 90)
            break;
        if (x & 1) {
            x = 3 * x + 1;
            continue;
        }
        x >>= 1;
    }
    out[t] = steps + (u32)x * 65536;
}
__global__ void interpreter(const u32 *in, u32 *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x;
    u32 acc = in[t];
    for (int pc = t; pc < t + 40; pc++) {
        u32 w = in[pc % N];
        switch (w % 13) {
        case 0:
            acc += w;
            break;
        case 1:
            acc ^= w >> 3; // falls through
        case 2:
            acc *= 5;
            break;
        case 3:
            acc = __brev(acc);
            break;
        case 4:
            pc += w >> 30;
            break;
        case 5:
            for (u32 k = 0; k < (w >> 29); k++)
                acc = acc * 33 + in[k];
            break;
        case 6:
            if ((acc & 7) == 0)
                goto done;
            break;
        case 7:
            acc = __funnelshift_l(acc, acc, w);
            break;
        case 8:
            acc -= __popc(w);
            continue;
        case 9:
            acc /= (w >> 28) + 1;
            break;
        case 11:
            acc = ~acc;
            break;
        default:
            acc += in[acc % N];
        }
        acc++;
    }
done:
    out[t] = acc;
}
__global__ void shuffles(const u32 *in, u32 *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x, row = 0, lane = t & 31;
    u32 v = in[t], d, p;
    PUT(__shfl_sync(ALL, v, v >> 8));
    PUT(__shfl_sync(ALL, v, 11, 8));
    PUT(__shfl_up_sync(ALL, v, 3));
    PUT(__shfl_up_sync(ALL, v, v & 7, 16));
    PUT(__shfl_down_sync(ALL, v, 5));
    PUT(__shfl_down_sync(ALL, v, 1, 4));
    PUT(__shfl_xor_sync(ALL, v, 21));
    PUT(__shfl_xor_sync(ALL, v, 12, 8));
    PUT(__shfl_xor_sync(ALL, (u64)v * v, 1) >> 16);
    asm volatile(
        "{ .reg .pred p; shfl.sync.down.b32 %0|p, %2, 6, 0x101f, -1; selp.u32 %1, 1, 0, p; }"
        : "=r"(d), "=r"(p)
        : "r"(v));
    PUT(d * 2 + p);
    if (lane & 1)
        d = __shfl_xor_sync(0xaaaaaaaa, v, 2);
    else
        d = __shfl_sync(0x55555555, v + 1, 4);
    PUT(d);
    // The two branches meet in one shuffle although they are different instructions.
    if (v & 1)
        d = __shfl_xor_sync(ALL, in[v % N], 1);
    else
        d = __shfl_xor_sync(ALL, v * 3, 1) + 9;
    PUT(d);
}
__global__ void votes(const u32 *in, u32 *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x, row = 0, same;
    u32 v = in[t];
    PUT(__ballot_sync(ALL, v & 4));
    PUT(__any_sync(ALL, v % 40 == 0));
    PUT(__all_sync(ALL, v % 40 != 1));
    PUT(__uni_sync(ALL, t < 100));
    u32 peers = __match_any_sync(ALL, v % 5);
    PUT(peers);
    PUT(__match_any_sync(ALL, (u64)(v & 3) << 40));
    u32 m = __match_all_sync(ALL, t / 48, &same);
    PUT(m ^ same);
    PUT(__reduce_add_sync(ALL, v));
    PUT(__reduce_min_sync(ALL, (int)v));
    PUT(__reduce_max_sync(ALL, v));
    PUT(__reduce_and_sync(peers, v));
    PUT(__reduce_or_sync(peers, v));
    PUT(__reduce_xor_sync(peers, v));
    PUT(__ballot_sync(peers, v & 64) & peers);
}
__global__ void masks(const u32 *in, u32 *out)
{ // blocks of 48: the second warp is half empty
    int t = blockIdx.x * blockDim.x + threadIdx.x, row = 0;
    u32 v = in[t], lt, ge, full = __activemask();
    PUT(full);
    asm("mov.u32 %0, %%lanemask_lt; mov.u32 %1, %%lanemask_ge;" : "=r"(lt), "=r"(ge));
    PUT(lt * 3 + ge);
    __syncwarp(full);
    if (v & 2)
        out[row * N + t] = __activemask();
    row++;
    __syncwarp(full);
    if (v % 3 == 0)
        return;
    PUT(__activemask());
}
__global__ void block_votes(const u32 *in, u32 *out)
{
    int t = blockIdx.x * blockDim.x + threadIdx.x, row = 0;
    u32 v = in[t];
    PUT(__syncthreads_count(v & 1));
    PUT(__syncthreads_and(v % 150));
    PUT(__syncthreads_or(v % 150 == 7));
}
// Warp 0 produces and warps 1-2 consume through barriers 1 (full) and 2 (empty); warp 3 takes no
// part.
__global__ void producer_consumer(const u32 *in, u32 *out)
{
    __shared__ u32 box[32];
    int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
    u32 acc = 0;
    if (warp == 3)
        return;
    for (int round = 0; round < 10; round++) {
        if (warp == 0) {
            if (round)
                asm volatile("bar.sync 2, 96;" ::: "memory");
            box[lane] = in[round * 32 + lane] + blockIdx.x;
            __threadfence_block();
            asm volatile("bar.arrive 1, 96;" ::: "memory");
        } else {
            asm volatile("bar.sync 1, 96;" ::: "memory");
            acc = acc * 31 + box[(lane * warp + round) % 32];
            if (round < 9)
                asm volatile("bar.arrive 2, 96;" ::: "memory");
        }
    }
    out[blockIdx.x * 128 + threadIdx.x] = acc;
}
__global__ void team_barriers(const u32 *in, u32 *out)
{ // each 64 threads have their own barrier and trip count
    __shared__ u32 s[256];
    int t = blockIdx.x * 256 + threadIdx.x, team = threadIdx.x / 64;
    u32 v = in[t], count;
    for (int k = 0; k <= team * 2; k++) {
        s[threadIdx.x] = v;
        asm volatile("barrier.sync %0, 64;" ::"r"(team + 4) : "memory");
        v = v * 7 + s[team * 64 + (threadIdx.x + 33 + k) % 64];
        asm volatile("{ .reg .pred p; setp.lt.s32 p, %2, 0; bar.red.popc.u32 %0, %1, 64, p; }"
                     : "=r"(count)
                     : "r"(team + 4), "r"(v)
                     : "memory");
        v += count;
    }
    out[t] = v;
}
__global__ void spin_lock(const u32 *in, u32 *out)
{
    __shared__ int lock;
    __shared__ volatile u32 sum, visits;
    if (threadIdx.x == 0) {
        lock = 0;
        sum = 0;
        visits = 0;
    }
    __syncwarp();
    for (int k = 0; k < 3; k++) {
        while (atomicCAS(&lock, 0, 1)) {
        }
        __threadfence_block();
        sum = sum + in[threadIdx.x + 32 * k];
        visits = visits + 1;
        __threadfence_block();
        atomicExch(&lock, 0);
    }
    __syncwarp();
    if (threadIdx.x == 0) {
        out[0] = sum;
        out[1] = visits;
    }
}
__global__ void relay(const u32 *in, u32 *out)
{ // lane 31 goes first; each lane waits for the one above it
    __shared__ int turn;
    __shared__ volatile u32 baton;
    if (threadIdx.x == 0) {
        turn = 31;
        baton = 1;
    }
    __syncwarp();
    while (atomicAdd(&turn, 0) != (int)threadIdx.x) {
    }
    __threadfence_block();
    u32 v = baton * 131 + in[threadIdx.x];
    baton = v;
    __threadfence_block();
    atomicSub(&turn, 1);
    out[threadIdx.x] = v;
}
__global__ void geometry(u32 *out)
{
    u32 lane, t = ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * 105 +
                  (threadIdx.z * 3 + threadIdx.y) * 7 + threadIdx.x;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    out[t] = lane | blockDim.z << 8 | gridDim.z << 12 | warpSize << 16;
}

int main()
{
    Rng r(101);
    Dev<u32> in(r.bits<u32>(N));
    auto run = [&](void (*k)(const u32 *, u32 *), int block, std::vector<const char *> labels) {
        Dev<u32> out(N * labels.size());
        k<<<N / block, block>>>(in, out);
        show_rows(out, labels);
    };
    run(collatz, 96, {"loop with break, continue and return"});
    run(interpreter, 128, {"switch in a loop"});
    run(shuffles, 64,
        {"shfl.idx", "shfl.idx width 8", "shfl.up", "shfl.up width 16", "shfl.down",
         "shfl.down width 4", "shfl.bfly", "shfl.bfly width 8", "shfl 64-bit",
         "shfl predicate result", "shfl disjoint masks", "shfl across branches"});
    run(votes, 256,
        {"vote.ballot", "vote.any", "vote.all", "vote.uni", "match.any.b32", "match.any.b64",
         "match.all", "redux.add", "redux.min.s32", "redux.max.u32", "redux.and per group",
         "redux.or per group", "redux.xor per group", "vote.ballot per group"});
    run(masks, 48,
        {"activemask partial warp", "lanemask", "activemask in a branch",
         "activemask after exits"});
    run(block_votes, 96, {"bar.red.popc", "bar.red.and", "bar.red.or"});
    run(producer_consumer, 128, {"bar.arrive and bar.sync"});
    run(team_barriers, 256, {"named barrier per team"});
    Dev<u32> locked(2), order(32), geo(105 * 12);
    spin_lock<<<1, 32>>>(in, locked);
    show("spin lock in one warp", locked);
    relay<<<1, 32>>>(in, order);
    show("lanes wait for one another", order);
    geometry<<<dim3(2, 3, 2), dim3(7, 3, 5)>>>(geo);
    show("3D grid and block", geo);
    return 0;
}
