// nvcc: -O2 -std=c++17 -arch=compute_90a -code=sm_90a,compute_90a -lcuda
// Asynchronous copies (cp.async and TMA) of data that is resident in L2, and barriers.
#include "hardware.h"

#include <cuda.h>

constexpr unsigned FOOTPRINT = 8 * MB;
constexpr int ROUNDS = 256, COPY_WARPS = 16, STAGES = 4, STAGE_BYTES = 12 * KB;
// Copies in flight need places of their own: L1 drops one that a later one would overwrite.
constexpr int GROUPS = 3, TILES_BYTES = GROUPS * STAGES * STAGE_BYTES;

static char *buffer;

enum Flavour { CG16, CA16, CA4 };

template <Flavour FLAVOUR> __device__ void copy_async(unsigned to, const char *from)
{
    if (FLAVOUR == CG16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from),
                     "n"(FLAVOUR == CA16 ? 16 : 4));
}

struct Layout {
    unsigned row, pitch; // bytes of a row, and between rows in shared memory
    bool swizzled;
};

// A block copies tiles whose rows are far apart in global memory, as a matrix product does.
template <Flavour FLAVOUR>
__global__ void copy_tiles(const char *source, Layout layout, unsigned footprint)
{
    extern __shared__ __align__(1024) char tiles[][STAGES][STAGE_BYTES];
    constexpr unsigned WIDTH = FLAVOUR == CA4 ? 4 : 16, TILE = COPY_WARPS * WARP * WIDTH;
    unsigned row = threadIdx.x * WIDTH / layout.row, column = threadIdx.x * WIDTH % layout.row;
    unsigned to = row * layout.pitch + column;
    if (layout.swizzled)
        to ^= to / LINE * 16 % layout.row;
    source += row * STAGES * layout.row + column;
    unsigned at = blockIdx.x * STAGES * TILE, row_bytes = layout.row;
    Stopwatch watch;
#pragma unroll GROUPS
    for (int i = 0; i < ROUNDS; i++, at += gridDim.x * STAGES * TILE) {
#pragma unroll
        for (int stage = 0; stage < STAGES; stage++)
            copy_async<FLAVOUR>(shared_address(tiles[i % GROUPS][stage]) + to,
                                source + (at & (footprint - 1)) + stage * row_bytes);
        asm volatile("cp.async.commit_group; cp.async.wait_group %0;" ::"n"(GROUPS - 1));
    }
    asm volatile("cp.async.wait_all;");
    watch.stop();
}

template <Flavour FLAVOUR>
static void tile_rate(const std::string &name, Layout layout, unsigned footprint = FOOTPRINT,
                      bool cold = false)
{
    allow_shared(copy_tiles<FLAVOUR>, TILES_BYTES);
    for (int blocks : {1, sm_count})
        measure(name + (blocks == 1 ? ".sm" : ".gpu"), "cycles per instruction in an SM", [&] {
            auto launch = [&] {
                if (cold)
                    evict_l2();
                copy_tiles<FLAVOUR>
                    <<<blocks, COPY_WARPS * WARP, TILES_BYTES>>>(buffer, layout, footprint);
            };
            return warm_cycles(launch) / (ROUNDS * STAGES * COPY_WARPS);
        });
}

__global__ void copy_and_wait(const char *source)
{
    __shared__ uint4 tile[WARP];
    Stopwatch watch;
#pragma unroll 4
    for (int i = 0; i < ROUNDS; i++) {
        copy_async<CG16>(shared_address(tile + threadIdx.x), source + i * 4608 + threadIdx.x * 16);
        asm volatile("cp.async.wait_all;");
    }
    watch.stop();
}

enum Transfer { BULK_LOAD, BOX_LOAD, MULTICAST, BULK_STORE, BOX_STORE };
constexpr unsigned MATRIX_PITCH = 4 * KB, SLOT = 8 * KB, TMA_ROUNDS = 16;

struct Box {
    unsigned row, rows; // bytes, and how many
};

template <Transfer KIND>
__device__ void transfer(const CUtensorMap *map, char *data, Box box, unsigned index, unsigned slot,
                         unsigned barrier)
{
    unsigned bytes = box.row * box.rows;
    char *linear = data + index * SLOT % FOOTPRINT;
    unsigned x = index % 16 * 256, y = index / 16 * box.rows % (FOOTPRINT / MATRIX_PITCH);
#define COMPLETE ".shared::cluster.global.mbarrier::complete_tx::bytes"
#define OPERANDS                                                                                   \
    ::"r"(slot), "l"(linear), "r"(bytes), "r"(barrier), "l"(map), "r"(x), "r"(y), "h"(short(3))
    if (KIND == BULK_LOAD)
        asm volatile("cp.async.bulk" COMPLETE " [%0], [%1], %2, [%3];" OPERANDS);
    if (KIND == MULTICAST)
        asm volatile("cp.async.bulk" COMPLETE
                     ".multicast::cluster [%0], [%1], %2, [%3], %7;" OPERANDS);
    if (KIND == BOX_LOAD)
        asm volatile("cp.async.bulk.tensor.2d" COMPLETE " [%0], [%4, {%5, %6}], [%3];" OPERANDS);
    if (KIND == BULK_STORE)
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], %2;" OPERANDS);
    if (KIND == BOX_STORE)
        asm volatile(
            "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%4, {%5, %6}], [%0];" OPERANDS);
}

// One thread starts `copies` transfers and waits for them, round after round.
__device__ unsigned issue_cycles;
template <Transfer KIND>
__global__ void transfer_rounds(const __grid_constant__ CUtensorMap map, char *data, Box box,
                                unsigned copies)
{
    __shared__ __align__(1024) char slots[4][SLOT];
    __shared__ uint64_t arrivals;
    unsigned barrier = shared_address(&arrivals), index = blockIdx.x * 67, issuing = 0;
    unsigned expected = copies * box.row * box.rows * (KIND == MULTICAST ? 2 : 1);
    unsigned first_slot = shared_address(slots);
    asm volatile("" : "+r"(first_slot)); // or it is computed again inside the timed part
    init_barrier(barrier);
    Stopwatch watch;
#pragma unroll 1
    for (unsigned round = 0; round < TMA_ROUNDS; round++) {
        if (KIND == MULTICAST)
            cluster_barrier();
        if (KIND < BULK_STORE)
            asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                         "r"(expected));
        unsigned begin = clock();
#pragma unroll 8
        for (unsigned i = 0; i < copies; i++, index++)
            transfer<KIND>(&map, data, box, index, first_slot + i % 4 * SLOT, barrier);
        issuing += unsigned(clock()) - begin;
        if (KIND < BULK_STORE)
            wait_for(barrier, round);
        else
            asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
    }
    watch.stop();
    issue_cycles = issuing / TMA_ROUNDS;
    if (KIND == MULTICAST)
        cluster_barrier();
}

template <Transfer KIND> static double round_cycles(Box box, unsigned copies, int blocks)
{
    CUtensorMap map = {};
    cuuint64_t size[] = {MATRIX_PITCH, FOOTPRINT / MATRIX_PITCH}, pitch[] = {MATRIX_PITCH};
    cuuint32_t shape[] = {box.row, box.rows}, steps[] = {1, 1};
    if ((KIND == BOX_LOAD || KIND == BOX_STORE) &&
        cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 2, buffer, size, pitch, shape,
                               steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                               box.row == LINE ? CU_TENSOR_MAP_SWIZZLE_128B
                                               : CU_TENSOR_MAP_SWIZZLE_NONE,
                               CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE))
        CHECK(cudaErrorInvalidValue);
    int cluster = KIND == MULTICAST ? 2 : 1;
    auto launch = [&] {
        launch_clusters(transfer_rounds<KIND>, std::max(blocks, cluster), 1, 0, cluster, map,
                        buffer, box, copies);
    };
    return warm_cycles(launch) / TMA_ROUNDS;
}

template <Transfer KIND> static void measure_tma(const std::string &name, Box box)
{
    if (wanted(name + ".latency")) {
        double cycles = round_cycles<KIND>(box, 1, 1);
        unsigned issuing;
        CHECK(cudaMemcpyFromSymbol(&issuing, issue_cycles, sizeof issuing));
        report(name + ".latency", cycles, text("cycles, %u of them to issue", issuing));
    }
    // The difference between two counts leaves the latency out.
    for (int blocks : {1, sm_count})
        measure(name + (blocks == 1 ? ".sm" : ".gpu"), "cycles per copy issued by an SM", [&] {
            return (round_cycles<KIND>(box, 56, blocks) - round_cycles<KIND>(box, 24, blocks)) / 32;
        });
}

enum Barrier { BLOCK, CLUSTER, RELAXED_CLUSTER };

template <Barrier KIND> __global__ void barriers()
{
    Stopwatch watch;
#pragma unroll 16
    for (int i = 0; i < ROUNDS; i++)
        if (KIND == BLOCK)
            __syncthreads();
        else if (KIND == CLUSTER)
            cluster_barrier();
        else
            asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    watch.stop();
}

// Two warps wake each other in turn.
__global__ void ping_pong()
{
    __shared__ uint64_t arrivals[2];
    unsigned warp = threadIdx.x / WARP, leader = threadIdx.x % WARP == 0;
    unsigned mine = shared_address(arrivals + warp), other = shared_address(arrivals + !warp);
    if (leader)
        init_barrier(mine);
    Stopwatch watch;
#pragma unroll 4
    for (int i = 0; i < ROUNDS; i++) {
        if (warp == 1)
            wait_for(mine, i);
        if (leader)
            asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(other) : "memory");
        if (warp == 0)
            wait_for(mine, i);
    }
    watch.stop();
}

template <class Launch> static void per_round(const std::string &name, int rounds, Launch launch)
{
    measure(name, "cycles", [&] { return warm_cycles(launch) / rounds; });
}

int main(int argc, char **argv)
{
    start(argc, argv);
    buffer = allocate_random(FOOTPRINT);
    for (Layout layout : std::vector<Layout>{{32, 32},
                                             {32, 48},
                                             {64, 64},
                                             {64, 64, true},
                                             {64, 80},
                                             {64, 96},
                                             {128, 128},
                                             {128, 128, true},
                                             {128, 144},
                                             {128, 160},
                                             {256, 256},
                                             {256, 272}})
        tile_rate<CG16>(text("cp_async.cg.row_%u_pitch_%u%s", layout.row, layout.pitch,
                             layout.swizzled ? "_swizzled" : ""),
                        layout);
    tile_rate<CA16>("cp_async.ca.bytes_16", {128, 128});
    tile_rate<CA16>("cp_async.ca.bytes_16_row_64_pitch_80", {64, 80});
    tile_rate<CA4>("cp_async.ca.bytes_4", {128, 128});
    tile_rate<CA16>("cp_async.ca.bytes_16_l1_hit", {128, 128}, 32 * KB);
    tile_rate<CA4>("cp_async.ca.bytes_4_l1_hit", {128, 128}, 32 * KB);
    carve_out(copy_tiles<CG16>, 100);
    tile_rate<CG16>("cp_async.cg.small_l1.row_128_pitch_128", {128, 128});
    tile_rate<CG16>("cp_async.cg.small_l1.row_64_pitch_80", {64, 80});
    tile_rate<CG16>("cp_async.cg.small_l1.cold", {128, 128}, FOOTPRINT, true);
    per_round("cp_async.latency", ROUNDS, [] { copy_and_wait<<<1, WARP>>>(buffer); });

    for (unsigned bytes : {16u, KB, SLOT}) {
        measure_tma<BULK_LOAD>(text("tma.bulk_load_%u", bytes), {bytes, 1});
        measure_tma<BULK_STORE>(text("tma.bulk_store_%u", bytes), {bytes, 1});
    }
    for (Box box :
         std::vector<Box>{{16, 1}, {16, 256}, {32, 256}, {64, 128}, {128, 64}, {256, 32}}) {
        measure_tma<BOX_LOAD>(text("tma.box_load_%ux%u", box.rows, box.row), box);
        measure_tma<BOX_STORE>(text("tma.box_store_%ux%u", box.rows, box.row), box);
    }
    measure_tma<MULTICAST>("tma.multicast_8192", {SLOT, 1});

    for (int warps : {1, 4, 8, 16, 32})
        per_round(text("barrier.block_%d_warps", warps), ROUNDS,
                  [=] { barriers<BLOCK><<<1, warps * WARP>>>(); });
    for (int size : {2, 8}) {
        per_round(text("barrier.cluster_of_%d", size), ROUNDS,
                  [=] { launch_clusters(barriers<CLUSTER>, size, 128, 0, size); });
        per_round(text("barrier.relaxed_cluster_of_%d", size), ROUNDS,
                  [=] { launch_clusters(barriers<RELAXED_CLUSTER>, size, 128, 0, size); });
    }
    per_round("barrier.mbarrier_wake", 2 * ROUNDS, [] { ping_pong<<<1, 2 * WARP>>>(); });
}
