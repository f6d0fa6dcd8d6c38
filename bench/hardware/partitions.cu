// nvcc: -O2 -std=c++17 -arch=sm_90
// The two halves of L2: which SMs and addresses belong to each, and the link between them.
// An atomic always runs in its address's home half, so its latency tells near from far.
#include "access.h"

constexpr unsigned CHUNK = 4 * KB, CHUNKS = 8192, THREADS = 1024;

__global__ void atomic_latencies(char *buffer, unsigned step, int count, int sm, int *latencies)
{
    if (sm_id() != sm) {
        __nanosleep(20000);
        return;
    }
    for (int i = 0; i < count; i++) {
        int best = INT_MAX;
#pragma unroll 1
        for (int attempt = 0; attempt < 3; attempt++) {
            unsigned begin = clock();
            keep(AtomU32::at(buffer + i * step + threadIdx.x, 0).x);
            best = min(best, int(unsigned(clock()) - begin));
        }
        latencies[i] = best;
    }
}

static char *buffer;

static std::vector<int> latencies_from(int sm, unsigned step, int count)
{
    static int *latencies = allocate<int>(CHUNKS);
    atomic_latencies<<<sm_count, 1>>>(buffer, step, count, sm, latencies);
    return download(latencies, count);
}

// 0 where an address is near SM 0, else 1.
static std::vector<int> homes(unsigned step)
{
    std::vector<int> home = latencies_from(0, step, CHUNKS);
    double middle = mean(home);
    for (int &latency : home)
        latency = latency > middle;
    return home;
}

struct Work {
    struct {
        short list, rank; // list is -1 for an SM that sits out
    } of_sm[MAX_SMS];
    int sms[2];
    const unsigned *chunks[2];
};

// Each SM takes its share of a list of chunks; a warp covers a chunk with one batch.
template <class Access>
__global__ void __launch_bounds__(THREADS, 1)
    visit(char *buffer, const __grid_constant__ Work work, int count, int passes)
{
    auto [list, rank] = work.of_sm[sm_id()];
    if (list < 0) {
        __nanosleep(20000);
        return;
    }
    __shared__ unsigned mine[CHUNKS / 2];
    int share = count / work.sms[list];
    for (int i = threadIdx.x; i < share; i += THREADS)
        mine[i] = work.chunks[list][rank * share + i];
    unsigned sum = 0;
    Stopwatch watch;
    for (int i = threadIdx.x / WARP; i < share * passes; i += THREADS / WARP) {
        char *chunk = buffer + mine[i % share] + threadIdx.x % WARP * 16;
        sum ^= batch<Access>(threadIdx.x, [&](int k) { return chunk + k * WARP * 16; });
    }
    keep(sum);
    watch.stop();
}

static std::vector<int> side_of_sm;
static const unsigned *chunks_at_home[2];

// Sectors per cycle when the SMs of the first `sides` sides visit near or far chunks.
template <class Access> static double visit_rate(int sides, bool far, int count, int passes)
{
    Work work = {{}, {}, {chunks_at_home[0], chunks_at_home[1]}};
    for (int sm = 0; sm < sm_count; sm++) {
        int list = side_of_sm[sm] ^ far;
        work.of_sm[sm] = {short(side_of_sm[sm] < sides ? list : -1), short(work.sms[list]++)};
    }
    double chunks = 0;
    for (int side = 0; side < sides; side++)
        chunks += count - count % work.sms[side ^ far];
    Span span =
        time_once([&] { visit<Access><<<sm_count, THREADS>>>(buffer, work, count, passes); });
    return chunks * passes * CHUNK / SECTOR / span.cycles;
}

static void link_rates(int sides)
{
    const char *unit = "sectors per cycle";
    for (bool far : {false, true}) {
        std::string name =
            text("partition.%s.%s", sides == 1 ? "one" : "both", far ? "far" : "near");
        // Two sizes, so that the time to fill the pipeline can be taken out.
        for (int mb : {4, 8})
            measure(name + text("_first_read_%dm", mb), unit, [&] {
                evict_l2();
                visit_rate<LoadL2x16>(2, false, 9 * MB / CHUNK, 2);
                return visit_rate<LoadL2x16>(sides, far, mb * MB / CHUNK, 1);
            });
        measure(name + "_reread", unit,
                [&] { return visit_rate<LoadL2x16>(sides, far, 8 * MB / CHUNK, 64); });
        measure(name + "_write", unit,
                [&] { return visit_rate<Store16>(sides, far, 8 * MB / CHUNK, 64); });
    }
}

int main(int argc, char **argv)
{
    start(argc, argv);
    if (!wanted("partition"))
        return 0;
    buffer = allocate(CHUNKS * CHUNK);
    std::vector<int> fine = homes(LINE), home = homes(CHUNK);
    int changes = 0, aligned = 0;
    for (unsigned line = 1; line < CHUNKS; line++) {
        changes += fine[line] != fine[line - 1];
        aligned += fine[line] != fine[line - 1] && line * LINE % CHUNK == 0;
    }
    report("partition.run_bytes", double(CHUNKS) * LINE / (changes + 1),
           text("mean run with one home; %d of %d changes are at 4 KB bounds", aligned, changes));

    std::vector<int> near, far;
    for (int sm = 0; sm < sm_count; sm++) {
        std::vector<int> latency = latencies_from(sm, CHUNK, 128), by_home[2];
        for (size_t i = 0; i < latency.size(); i++)
            by_home[home[i]].push_back(latency[i]);
        int side = mean(by_home[1]) < mean(by_home[0]);
        side_of_sm.push_back(side);
        near.insert(near.end(), by_home[side].begin(), by_home[side].end());
        far.insert(far.end(), by_home[!side].begin(), by_home[!side].end());
    }
    report("partition.sms_beside_sm0", std::count(side_of_sm.begin(), side_of_sm.end(), 0), "SMs");
    report_spread("partition.near_atom", near, "cycles with the timing code");
    report_spread("partition.far_atom", far, "cycles with the timing code");

    std::vector<unsigned> offsets[2];
    for (unsigned chunk = 0; chunk < CHUNKS; chunk++)
        offsets[home[chunk]].push_back(chunk * CHUNK);
    if (std::min(offsets[0].size(), offsets[1].size()) < 9 * MB / CHUNK) {
        puts("; the latencies show no two halves");
        return 0;
    }
    for (int side : {0, 1})
        chunks_at_home[side] = upload(offsets[side]);
    link_rates(1);
    link_rates(2);
}
