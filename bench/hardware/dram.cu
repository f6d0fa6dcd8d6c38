// nvcc: -O2 -std=c++17 -arch=sm_90
// Bandwidth of DRAM for streams and for random accesses, and how much one SM can keep in flight.
#include "traffic.h"

constexpr int RANDOM_BATCHES = 32;

// One thread for each element, as most programs write it.
template <int READS, int WRITES> __global__ void stream(uint4 *a, uint4 *b, uint4 *out)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    uint4 v = READS ? a[i] : make_uint4(i * 0x7feb352d, i * 0x846ca68b, i * 0x2c1b3c6d, i);
    if (READS == 2)
        v.x ^= fold(b[i]);
    if (WRITES)
        out[i] = v;
    else
        keep(fold(v));
}

// Groups of lanes cover pieces of `size` bytes at random places in 1 GB.
template <class Access>
__global__ void __launch_bounds__(1024, 1) scatter(char *buffer, unsigned size)
{
    unsigned byte = (blockIdx.x * blockDim.x + threadIdx.x) * Access::bytes, sum = 0;
    unsigned group = byte / size * RANDOM_BATCHES * BATCH, mask = GB - max(size, SECTOR);
    Stopwatch watch;
#pragma unroll 1
    for (int i = 0; i < RANDOM_BATCHES; i++)
        sum ^= batch<Access>(
            byte, [&](int) { return buffer + (scramble(group++) & mask) + byte % size; });
    keep(sum);
    watch.stop();
}

static char *buffer;

template <int READS, int WRITES> static void measure_stream(const char *name)
{
    uint4 *a = (uint4 *)buffer, *b = a + GB / 16, *out = b + GB / 16;
    measure(name, "GB/s", [&] {
        auto launch = [&] { stream<READS, WRITES><<<GB / 16 / 512, 512>>>(a, b, out); };
        return double(READS + WRITES) * GB / event_microseconds(launch, 4) / 1e3;
    });
}

template <class Access> static void measure_random(const char *kind, unsigned size)
{
    measure(text("dram.random.%s_%u", kind, size), "pieces per nanosecond", [&] {
        Span span = time_warm([&] { scatter<Access><<<sm_count, 1024>>>(buffer, size); });
        return sm_count * 1024.0 * RANDOM_BATCHES * BATCH * Access::bytes / size / span.nanoseconds;
    });
}

// By Little's law, the lines in flight are these rates times the latency.
static void one_sm()
{
    for (int shared_percent : {0, 50, 70, 85, 100}) {
        carve_out(traffic<Load16>, shared_percent);
        for (int sectors : {1, 2, 4})
            measure_traffic<Load16>(
                text("dram.sm.read_%d_sectors_carveout_%d", sectors, shared_percent), buffer,
                {part_of_lines(16, sectors * SECTOR), GB, 1024, 1, {0}});
    }
    carve_out(traffic<LoadL2x16>, 100);
    measure_traffic<LoadL2x16>("dram.sm.read_cg_carveout_100", buffer,
                               {strided(16), GB, 1024, 1, {0}});
}

int main(int argc, char **argv)
{
    start(argc, argv);
    buffer = allocate_random(3ull * GB);
    measure_stream<1, 0>("dram.stream.read");
    measure_stream<0, 1>("dram.stream.write");
    measure_stream<1, 1>("dram.stream.copy");
    measure_stream<2, 1>("dram.stream.add");
    for (int sectors : {1, 2, 4}) {
        Walk walk = {part_of_lines(16, sectors * SECTOR), GB};
        measure_traffic<LoadL2x16>(text("dram.walk.read_%d_sectors", sectors), buffer, walk);
        measure_traffic<Store16>(text("dram.walk.write_%d_sectors", sectors), buffer, walk);
    }
    measure_traffic<Store4>("dram.walk.write_word_per_sector", buffer, {strided(SECTOR), GB, 32});
    measure_traffic<RedU32>("dram.walk.red_coalesced", buffer, {strided(4), GB, 128});
    for (unsigned size : {32, 64, 128, 256, 512}) {
        measure_random<Load16>("read", size);
        measure_random<Store16>("write", size);
    }
    measure_random<Store4>("write", 4);
    one_sm();
}
