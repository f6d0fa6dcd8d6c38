// nvcc: -gencode arch=compute_90a,code=compute_90a
// mbarrier: arrival and transaction counts step by step, state tokens, arrive_drop, cp.async
// arrivals, a ring fed by bulk copies.
#include "hopper.h"

#define ON_BAR(TEXT) asm volatile(TEXT ";" ::"r"(smem_addr(&bar)) : "memory")
#define FOR_STATE(TEXT) asm volatile(TEXT ";" : "=l"(state) : "r"(smem_addr(&bar)) : "memory")
#define PROBE(TEXT, ...)                                                                           \
    asm volatile("{.reg .pred p; " TEXT " p, [%1], %2; selp.u32 %0, 1, 0, p;}"                     \
                 : "=r"(*out++)                                                                    \
                 : "r"(smem_addr(&bar)), __VA_ARGS__                                               \
                 : "memory")
#define PHASE0_DONE PROBE("mbarrier.test_wait.parity.shared::cta.b64", "r"(0))
#define STATE_DONE PROBE("mbarrier.test_wait.shared::cta.b64", "l"(state))

// One thread, one barrier; each probe writes one word.
__global__ void steps(int script, u32 *out)
{
    __shared__ u64 bar;
    u64 state;
    switch (script) {
    case 0: // three arrivals complete a phase; the parity before the first phase counts as complete
        bar_init(&bar, 3);
        PROBE("mbarrier.test_wait.parity.shared::cta.b64", "r"(1));
        for (int i = 0; i < 6; i++) {
            bar_arrive(&bar);
            PHASE0_DONE;
        }
        break;
    case 1: // a token stands for the phase in which it was made
        bar_init(&bar, 5);
        FOR_STATE("mbarrier.arrive.shared::cta.b64 %0, [%1], 2");
        STATE_DONE;
        ON_BAR("mbarrier.arrive.shared::cta.b64 _, [%0], 3");
        STATE_DONE;
        FOR_STATE("mbarrier.arrive.shared::cta.b64 %0, [%1], 4");
        STATE_DONE;
        bar_arrive(&bar);
        STATE_DONE;
        break;
    case 2: // outstanding bytes hold the phase open after the last arrival
        bar_init(&bar, 1);
        bar_arrive_expect(&bar, 1000);
        PHASE0_DONE;
        ON_BAR("mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%0], 600");
        PHASE0_DONE;
        ON_BAR("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], 24");
        PHASE0_DONE;
        ON_BAR("mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%0], 400");
        PHASE0_DONE;
        ON_BAR("mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%0], 24");
        PHASE0_DONE;
        break;
    case 3: // bytes may complete before they are expected
        bar_init(&bar, 2);
        ON_BAR("mbarrier.complete_tx.relaxed.cta.shared::cta.b64 [%0], 512");
        PHASE0_DONE;
        bar_arrive(&bar);
        PHASE0_DONE;
        bar_arrive_expect(&bar, 512);
        PHASE0_DONE;
        break;
    case 4: // arrive_drop lowers the count of every later phase
        bar_init(&bar, 3);
        ON_BAR("mbarrier.arrive_drop.shared::cta.b64 _, [%0]");
        PHASE0_DONE;
        for (int i = 0; i < 6; i++) {
            bar_arrive(&bar);
            PHASE0_DONE;
        }
        break;
    case 5: // the pending count in a token is the one before that arrival
        bar_init(&bar, 9);
        for (int i = 0; i < 3; i++) {
            FOR_STATE("mbarrier.arrive.noComplete.shared::cta.b64 %0, [%1], 2");
            asm volatile("mbarrier.pending_count.b64 %0, %1;" : "=r"(*out++) : "l"(state));
        }
        break;
    case 6: // inval, then a fresh start
        bar_init(&bar, 1);
        bar_arrive(&bar);
        PHASE0_DONE;
        ON_BAR("mbarrier.inval.shared::cta.b64 [%0]");
        bar_init(&bar, 2);
        PHASE0_DONE;
        bar_arrive(&bar);
        PHASE0_DONE;
        bar_arrive(&bar);
        PHASE0_DONE;
        break;
    }
}

// The barrier stands in for __syncthreads, waited on by token.
__global__ void rotate(u32 *data, int rounds)
{
    __shared__ u64 bar;
    __shared__ u32 s[2][160];
    if (threadIdx.x == 0)
        bar_init(&bar, 160);
    __syncthreads();
    u32 x = data[threadIdx.x];
    for (int r = 0; r < rounds; r++) {
        u64 state;
        s[r % 2][threadIdx.x] = x;
        FOR_STATE("mbarrier.arrive.shared::cta.b64 %0, [%1]");
        BAR_SPIN("mbarrier.try_wait.shared::cta.b64", "l", &bar, state)
        x = x * 3 + s[r % 2][(threadIdx.x + 45) % 160];
    }
    data[threadIdx.x] = x;
}

template <bool NOINC> __global__ void after_cp_async(const uint4 *in, uint4 *out)
{
    __shared__ u64 bar;
    __shared__ uint4 s[96];
    if (threadIdx.x == 0)
        bar_init(&bar, 96);
    __syncthreads();
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(smem_addr(s + threadIdx.x)),
                 "l"(in + threadIdx.x)
                 : "memory");
    if (NOINC)
        ON_BAR("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0]");
    else {
        ON_BAR("cp.async.mbarrier.arrive.shared::cta.b64 [%0]");
        bar_arrive(&bar);
    }
    bar_wait(&bar, 0);
    out[threadIdx.x] = s[95 - threadIdx.x];
}

// Thread 128 fills each slot with two bulk copies of unequal size; four warps fold the slots.
template <int SLOTS> __global__ void ring(const u32 *in, u32 *out, int chunks)
{
    __shared__ u64 full[SLOTS], empty[SLOTS];
    __shared__ __align__(16) u32 slot[SLOTS][128];
    if (threadIdx.x < SLOTS) {
        bar_init(&full[threadIdx.x], 1);
        bar_init(&empty[threadIdx.x], 128);
    }
    fence_async();
    __syncthreads();
    u32 x = 0;
    for (int c = 0; c < chunks; c++) {
        int s = c % SLOTS, parity = c / SLOTS % 2, cut = 4 * (1 + c % 31);
        if (threadIdx.x == 128) {
            bar_wait(&empty[s], parity ^ 1);
            bar_arrive_expect(&full[s], 512);
            bulk_load(slot[s], in + 128 * c, 4 * cut, &full[s]);
            bulk_load(slot[s] + cut, in + 128 * c + cut, 512 - 4 * cut, &full[s]);
        } else {
            bar_wait(&full[s], parity);
            x = x * 31 + slot[s][(threadIdx.x + c) % 128];
            bar_arrive(&empty[s]);
        }
    }
    if (threadIdx.x < 128)
        out[threadIdx.x] = x;
}

int main()
{
    const char *scripts[] = {"arrivals",    "tokens",        "expect_tx", "early complete_tx",
                             "arrive_drop", "pending_count", "inval"};
    for (int i = 0; i < 7; i++) {
        Buf<u32> out(8);
        steps<<<1, 1>>>(i, out.p);
        printf("steps %s:", scripts[i]);
        for (u32 v : out.read())
            if (v != 0xcdcdcdcd)
                printf(" %u", v);
        printf("\n");
    }
    seed("mbarrier");
    std::vector<u32> in = random_vector<u32>(128 * 40), want(in.begin(), in.begin() + 160);
    Buf<u32> src(in), data(want);
    rotate<<<1, 160>>>(data.p, 11);
    for (int r = 0; r < 11; r++) {
        std::vector<u32> old = want;
        for (int i = 0; i < 160; i++)
            want[i] = old[i] * 3 + old[(i + 45) % 160];
    }
    report("block barrier 11 phases", "bits", data.read(), data.read() == want);
    want.resize(384);
    for (int i = 0; i < 384; i++)
        want[i] = in[(95 - i / 4) * 4 + i % 4];
    for (int noinc = 0; noinc < 2; noinc++) {
        Buf<u32> out(384);
        (noinc ? after_cp_async<true> : after_cp_async<false>)<<<1, 96>>>((uint4 *)src.p,
                                                                          (uint4 *)out.p);
        report(noinc ? "cp.async.mbarrier.arrive.noinc" : "cp.async.mbarrier.arrive", "bits",
               out.read(), out.read() == want);
    }
    for (int deep = 0; deep < 2; deep++) {
        int chunks = deep ? 40 : 9;
        Buf<u32> out(128);
        (deep ? ring<4> : ring<1>)<<<1, 129>>>(src.p, out.p, chunks);
        want.assign(128, 0);
        for (int c = 0; c < chunks; c++)
            for (int i = 0; i < 128; i++)
                want[i] = want[i] * 31 + in[128 * c + (i + c) % 128];
        report(deep ? "ring 4 slots" : "ring 1 slot", "bits", out.read(), out.read() == want);
    }
}
