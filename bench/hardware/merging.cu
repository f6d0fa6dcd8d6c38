// nvcc: -O2 -std=c++17 -arch=compute_90a -code=sm_90a,compute_90a -lcuda
// Which reads of the same lines by SMs of one GPC merge before L2, and how far apart in time.
// The SMs of a GPC share a clock, so each can read by a timetable. A read that joins an earlier
// one ends with it, and so takes less time. counters.sh shows how many sectors reach L2.
#include "access.h"

#include <cuda.h>

constexpr unsigned FOOTPRINT = 8 * MB, PERIOD = 4096, ROUNDS = 256, BURST = 32 * KB;
constexpr unsigned ALONE_IN_SM = 128 * KB; // of shared memory

enum Read { LOAD, LOAD_CG, COPY_CA, COPY_CG, BULK, BOX, MULTICAST };

struct Timetable {
    short stream[MAX_SMS], delay[MAX_SMS]; // the stream is -1 for an SM that sits out
    unsigned bytes;                        // in each round
};

__device__ unsigned round_cycles[MAX_SMS];

template <Read KIND, int PIECES> __device__ void read_by_threads(char *from, unsigned to)
{
    unsigned sum = 0;
#pragma unroll
    for (int piece = 0; piece < PIECES; piece++) {
        unsigned at = (piece * blockDim.x + threadIdx.x) * 16;
        if (KIND == LOAD)
            sum ^= fold(Load16::at(from + at, 0));
        if (KIND == LOAD_CG)
            sum ^= fold(LoadL2x16::at(from + at, 0));
        if (KIND == COPY_CA)
            asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to + at),
                         "l"(from + at));
        if (KIND == COPY_CG)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + at),
                         "l"(from + at));
    }
    keep(sum);
    if (KIND >= COPY_CA)
        asm volatile("cp.async.wait_all;");
}

template <Read KIND>
__device__ void read_by_tma(const CUtensorMap *map, char *data, unsigned at, unsigned bytes,
                            unsigned to, unsigned barrier)
{
#define COMPLETE ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS                                                                                   \
    ::"r"(to), "l"(data + at), "r"(bytes), "r"(barrier), "l"(map), "r"(0), "r"(at / LINE),         \
        "h"(short(3))
    if (KIND == BULK)
        asm volatile("cp.async.bulk" COMPLETE " [%0], [%1], %2, [%3];" OPERANDS);
    if (KIND == BOX)
        asm volatile("cp.async.bulk.tensor.2d" COMPLETE " [%0], [%4, {%5, %6}], [%3];" OPERANDS);
    if (KIND == MULTICAST && blockIdx.x % 2 == 0)
        asm volatile("cp.async.bulk" COMPLETE
                     ".multicast::cluster [%0], [%1], %2, [%3], %7;" OPERANDS);
}

// Both blocks of a multicast follow the timetable of the one that sends.
__device__ unsigned sm_of_sender()
{
    __shared__ unsigned own;
    own = sm_id();
    cluster_barrier();
    unsigned sm = *(unsigned *)__cluster_map_shared_rank(&own, 0);
    cluster_barrier();
    return sm;
}

template <Read KIND, int PIECES>
__global__ void read_on_time(const __grid_constant__ CUtensorMap map, char *data,
                             const __grid_constant__ Timetable table)
{
    extern __shared__ __align__(1024) char tile[];
    __shared__ uint64_t arrivals;
    __shared__ unsigned slot;
    unsigned barrier = shared_address(&arrivals), total = 0;
    if (threadIdx.x == 0)
        init_barrier(barrier);
    unsigned sm = KIND == MULTICAST ? sm_of_sender() : sm_id(), delay = table.delay[sm];
    int stream = table.stream[sm];
    if (stream < 0) {
        __nanosleep(50000); // a block that ended at once would draw a second one to this SM
        return;
    }
#pragma unroll 1
    for (unsigned round = 0; round < ROUNDS; round++) {
        if (KIND == MULTICAST)
            asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
        if (threadIdx.x == 0) {
            if (KIND >= BULK)
                asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                             "r"(table.bytes));
            unsigned next = slot = (unsigned(clock()) - delay) / PERIOD + 1;
            while (int(unsigned(clock()) - (next * PERIOD + delay)) < 0) {
            }
        }
        __syncthreads();
        unsigned at = (slot * 19 + stream) * table.bytes % FOOTPRINT, begin = clock();
        if (KIND < BULK) {
            read_by_threads<KIND, PIECES>(data + at, shared_address(tile));
        } else if (threadIdx.x == 0) {
            read_by_tma<KIND>(&map, data, at, table.bytes, shared_address(tile), barrier);
            wait_for(barrier, round);
        }
        __syncthreads();
        total += unsigned(clock()) - begin;
    }
    if (threadIdx.x == 0 && sm == sm_id())
        round_cycles[sm] = total;
    if (KIND == MULTICAST)
        cluster_barrier();
}

static char *buffer;

static Timetable empty_timetable(unsigned bytes)
{
    Timetable table = {{}, {}, bytes};
    std::fill(table.stream, table.stream + MAX_SMS, -1);
    return table;
}

// Returns the mean cycles of a round in each of `sms` that issued reads.
template <Read KIND, int PIECES>
static std::vector<double> follow(Timetable table, int cluster, const std::vector<int> &sms)
{
    CUtensorMap map = {};
    cuuint64_t size[] = {LINE, FOOTPRINT / LINE}, pitch[] = {LINE};
    cuuint32_t shape[] = {LINE, table.bytes / LINE}, steps[] = {1, 1};
    if (cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, buffer, size, pitch, shape,
                               steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
        CHECK(cudaErrorInvalidValue);
    unsigned *totals;
    CHECK(cudaGetSymbolAddress((void **)&totals, round_cycles));
    CHECK(cudaMemset(totals, 0, sizeof round_cycles));
    // With different grids, each line comes to both halves of L2.
    for (int blocks = sm_count - 12; blocks <= sm_count; blocks++)
        read_all<<<blocks, 256>>>((uint4 *)buffer, FOOTPRINT / sizeof(uint4));
    auto kernel = read_on_time<KIND, PIECES>;
    int threads = KIND < BULK ? table.bytes / 16 / PIECES : 1;
    allow_shared(kernel, ALONE_IN_SM);
    if (cluster)
        launch_clusters(kernel, sm_count, threads, ALONE_IN_SM, cluster, map, buffer, table);
    else
        kernel<<<sm_count, threads, ALONE_IN_SM>>>(map, buffer, table);
    std::vector<unsigned> all = download(totals, MAX_SMS);
    std::vector<double> cycles;
    for (int sm : sms)
        if (all[sm])
            cycles.push_back(double(all[sm]) / ROUNDS);
    return cycles;
}

// Two TPCs read four lines, the second one `skew` cycles later. A negative skew: different lines.
template <Read KIND>
static void measure_pair(const std::string &name, int cluster, int first, int second, int skew)
{
    if (!wanted(name))
        return;
    Timetable table = empty_timetable(4 * LINE);
    for (int partner = 0; partner <= (KIND == MULTICAST); partner++) {
        table.stream[first ^ partner] = 0;
        table.stream[second ^ partner] = skew < 0;
        table.delay[second ^ partner] = std::max(skew, 0);
    }
    std::vector<double> cycles =
        follow<KIND, 1>(table, cluster, {first, first ^ 1, second, second ^ 1});
    if (cycles.size() >= 2)
        report(name, cycles.back(), text("cycles for the later SM; %.0f for the first", cycles[0]));
}

// Every SM of a GPC reads a burst at once, so that the GPC's port limits them.
template <Read KIND>
static void measure_burst(const std::string &name, int cluster, const std::vector<int> &gpc,
                          int sharing)
{
    Timetable table = empty_timetable(BURST);
    for (int i = 0; i < 16; i++)
        table.stream[gpc[i]] = i / sharing;
    measure(name, "cycles for 32 KB in each of 16 SMs",
            [&] { return mean(follow<KIND, 4>(table, cluster, gpc)); });
}

template <Read KIND> static void measure_read(const std::string &kind, const std::vector<int> &gpc)
{
    for (int cluster : {0, 2}) {
        if (KIND == MULTICAST && !cluster)
            continue;
        std::string name = "merge." + kind + (cluster ? ".clusters" : ".plain");
        measure_pair<KIND>(name + ".different_lines", cluster, gpc[0], gpc[2], -1);
        for (int skew : {0, 40, 80, 120, 160, 200, 240, 280, 400})
            measure_pair<KIND>(name + text(".skew_%03d", skew), cluster, gpc[0], gpc[2], skew);
        if (KIND != MULTICAST)
            measure_pair<KIND>(name + ".one_tpc_skew_080", cluster, gpc[0], gpc[1], 80);
        for (int sharing : {1, 2, 4, 16})
            if (sharing > (KIND == MULTICAST))
                measure_burst<KIND>(name + text(".burst_by_%02d", sharing), cluster, gpc, sharing);
    }
}

int main(int argc, char **argv)
{
    start(argc, argv);
    if (!wanted("merge"))
        return 0;
    buffer = allocate_random(FOOTPRINT);
    std::vector<int> gpc;
    for (const std::vector<int> &other : find_gpcs())
        if (other.size() > gpc.size())
            gpc = other;
    if (gpc.size() < 16)
        CHECK(cudaErrorNotSupported);
    measure_read<LOAD>("load", gpc);
    measure_read<LOAD_CG>("load_cg", gpc);
    measure_read<COPY_CA>("cp_async_ca", gpc);
    measure_read<COPY_CG>("cp_async_cg", gpc);
    measure_read<BULK>("bulk", gpc);
    measure_read<BOX>("box", gpc);
    measure_read<MULTICAST>("multicast", gpc);
}
