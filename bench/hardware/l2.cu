// nvcc: -O2 -std=c++17 -arch=sm_90
// Throughput of L2 and of the ports that lead to it, with the data resident in L2.
#include "traffic.h"

static char *buffer;

static void reads_and_writes(const std::string &scope, const std::vector<int> &sms)
{
    auto walk = [&](Lanes lanes) { return Walk{lanes, 8 * MB, 64, 1, sms}; };
    for (int sectors : {1, 2, 4}) {
        Walk whole = walk(part_of_lines(16, sectors * SECTOR));
        measure_traffic<LoadL2x16>(scope + text(".read_%d_sectors", sectors), buffer, whole);
        measure_traffic<Store16>(scope + text(".write_%d_sectors", sectors), buffer, whole);
    }
    Walk scattered = walk(part_of_lines(4, 4)), coalesced = walk(strided(4));
    measure_traffic<LoadL2x4>(scope + ".read_scattered_words", buffer, scattered);
    measure_traffic<LoadL2x4>(scope + ".read_coalesced_words", buffer, coalesced);
    measure_traffic<Store4>(scope + ".write_scattered_words", buffer, scattered);
    measure_traffic<Store4>(scope + ".write_coalesced_words", buffer, coalesced);
    measure_traffic<Store4>(scope + ".write_word_per_sector", buffer, walk(strided(SECTOR)));
    measure_traffic<Store16>(scope + ".write_scattered_16", buffer, walk(part_of_lines(16, 16)));
    measure_traffic<RedU32>(scope + ".red_scattered", buffer, scattered);
    measure_traffic<RedU32>(scope + ".red_coalesced", buffer, coalesced);
}

template <class Atomic> static void atomics(const std::string &name)
{
    measure_traffic<Atomic>(name + "_scattered", buffer, {part_of_lines(4, 4), 8 * MB, 16});
    measure_traffic<Atomic>(name + "_word_per_sector", buffer, {strided(SECTOR), 8 * MB, 16});
    measure_traffic<Atomic>(name + "_coalesced", buffer, {strided(4), 8 * MB});
    measure_traffic<Atomic>(name + "_word_per_warp", buffer, {strided(0), 8 * MB, 16});
    measure_traffic<Atomic>(name + "_one_word", buffer, {strided(0), LINE, 1});
    measure_traffic<Atomic>(name + "_one_line", buffer, {strided(4), LINE, 2});
    for (unsigned kb : {4, 16, 256})
        measure_traffic<Atomic>(name + text("_scattered_over_%uk", kb), buffer,
                                {part_of_lines(4, 4), kb * KB, 2});
}

static void shared_data()
{
    measure_traffic<LoadL2x4>("l2.shared.read_one_line", buffer, {strided(4), LINE, 8});
    measure_traffic<LoadL2x4>("l2.shared.read_one_word", buffer, {strided(0), LINE, 8});
    measure_traffic<Store4>("l2.shared.write_one_line", buffer, {strided(4), LINE, 2});
    measure_traffic<Store4>("l2.shared.write_one_word", buffer, {strided(0), LINE, 2});
    // SMs that read the same tiles at about the same time, as in a matrix product.
    std::vector<int> shuffled(sm_count);
    std::iota(shuffled.begin(), shuffled.end(), 0);
    std::sort(shuffled.begin(), shuffled.end(),
              [](int a, int b) { return scramble(a) < scramble(b); });
    for (int sharing : {2, 12, 33, sm_count}) {
        std::string name = text("l2.shared.read_stream_by_%d", sharing);
        measure_traffic<LoadL2x16>(name + "_in_order", buffer, {strided(16), 8 * MB, 64, sharing});
        measure_traffic<LoadL2x16>(name + "_shuffled", buffer,
                                   {strided(16), 8 * MB, 64, sharing, shuffled});
    }
}

// The GPC's port: how many SMs fill it, and which SMs' reads of one line pass it only once.
static void gpc_port()
{
    std::vector<std::vector<int>> gpcs = find_gpcs();
    std::vector<int> largest = *std::max_element(
        gpcs.begin(), gpcs.end(), [](auto a, auto b) { return a.size() < b.size(); });
    reads_and_writes("l2.gpc", largest);
    auto read = [](const std::string &key, const std::vector<int> &sms, int sharing) {
        measure_traffic<LoadL2x16>("l2.gpc." + key, buffer,
                                   {strided(16), 16 * MB, 64, sharing, sms});
    };
    for (size_t count = 4; count < largest.size(); count += 2)
        read(text("read_by_%zu", count), {largest.begin(), largest.begin() + count}, 1);
    std::vector<int> tpcs_apart = largest;
    std::stable_partition(tpcs_apart.begin(), tpcs_apart.end(), [](int sm) { return sm % 2; });
    for (int sharing : {2, 3, 6, 9, 18}) {
        read(text("stream_by_%d_neighbours", sharing), largest, sharing);
        read(text("stream_by_%d_tpcs_apart", sharing), tpcs_apart, sharing);
    }
}

static void footprints()
{
    // With a footprint that is a whole number of rounds, each line returns to the same SM.
    unsigned round = sm_count * TRAFFIC_WARPS * strided(16).extent();
    for (unsigned mb : {8, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 96}) {
        Walk any = {strided(16), mb * MB, 128}, own = {strided(16), mb * MB / round * round, 128};
        measure_traffic<LoadL2x16>(text("l2.footprint.read_%um", mb), buffer, any);
        measure_traffic<LoadL2x16>(text("l2.footprint.read_own_%um", mb), buffer, own);
        measure_traffic<Store16>(text("l2.footprint.write_%um", mb), buffer, any);
    }
}

int main(int argc, char **argv)
{
    start(argc, argv);
    buffer = allocate_random(96 * MB);
    reads_and_writes("l2.gpu", {});
    measure_traffic<LoadL2x16>("l2.gpu.read_first_sectors", buffer,
                               {rows(16, SECTOR, LINE), 8 * MB});
    atomics<RedU32>("l2.atomic.red_u32");
    atomics<RedF32>("l2.atomic.red_f32");
    atomics<AtomU32>("l2.atomic.atom_u32");
    atomics<AtomF32>("l2.atomic.atom_f32");
    shared_data();
    footprints();
    reads_and_writes("l2.sm", {0});
    reads_and_writes("l2.tpc", {0, 1});
    if (wanted("l2.gpc"))
        gpc_port();
}
