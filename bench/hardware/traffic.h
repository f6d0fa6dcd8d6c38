// A kernel in which chosen SMs walk through a buffer with one memory instruction, at full rate.
#pragma once

#include "access.h"

constexpr int TRAFFIC_WARPS = 32;

struct Walk {
    Lanes lanes;
    unsigned footprint;   // bytes; the walk wraps around
    int batches = 64;     // for each warp
    int sharing = 1;      // how many SMs follow the same addresses
    std::vector<int> sms; // empty: all
};

struct Ranks {
    short of_sm[MAX_SMS]; // -1 for an SM that sits out
};

template <class Access>
__global__ void __launch_bounds__(1024, 1)
    traffic(char *buffer, const __grid_constant__ Lanes lanes, const __grid_constant__ Ranks ranks,
            unsigned extent, unsigned stride, unsigned footprint, int batches)
{
    int rank = ranks.of_sm[sm_id()];
    if (rank < 0) {
        __nanosleep(20000); // a block that ended at once would draw a second one to this SM
        return;
    }
    char *base = buffer + lanes.offset[threadIdx.x % WARP];
    unsigned at = (rank * TRAFFIC_WARPS + threadIdx.x / WARP) * extent % footprint, sum = 0;
    Stopwatch watch;
#pragma unroll 1
    for (int i = 0; i < batches; i++)
        sum ^= batch<Access>(threadIdx.x + 1, [&](int) {
            at = min(at + stride, at + stride - footprint);
            return base + at;
        });
    keep(sum);
    watch.stop();
}

template <class Access> void measure_traffic(const std::string &name, char *buffer, Walk walk)
{
    if (!wanted(name))
        return;
    if (walk.sms.empty())
        for (int sm = 0; sm < sm_count; sm++)
            walk.sms.push_back(sm);
    Ranks ranks;
    std::fill(ranks.of_sm, ranks.of_sm + MAX_SMS, -1);
    int sms = walk.sms.size();
    for (int i = 0; i < sms; i++)
        ranks.of_sm[walk.sms[i]] = i / walk.sharing;
    unsigned extent = walk.lanes.extent();
    unsigned streams = (sms + walk.sharing - 1) / walk.sharing;
    unsigned stride = streams * TRAFFIC_WARPS * extent % walk.footprint;
    Span span = time_warm([&] {
        traffic<Access><<<sm_count, TRAFFIC_WARPS * WARP>>>(buffer, walk.lanes, ranks, extent,
                                                            stride, walk.footprint, walk.batches);
    });
    double rate = double(sms) * TRAFFIC_WARPS * walk.batches * BATCH / span.cycles;
    double sectors = rate * walk.lanes.pieces(SECTOR);
    report(name, sectors,
           text("sectors per cycle; %.4g lines, %.4g lanes, %.0f GB/s, %d SMs at %.0f MHz",
                rate * walk.lanes.pieces(LINE), rate * WARP,
                sectors * SECTOR * megahertz(span) / 1e3, sms, megahertz(span)));
}
