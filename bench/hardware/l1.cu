// nvcc: -O2 -std=c++17 -arch=sm_90
// The L1 data path: cycles for each warp instruction that hits, for global, shared and constant
// memory, by the pattern of the lanes' addresses.
#include "access.h"

constexpr int ROUNDS = 256, SHARED_BYTES = 40 * KB;

// These take an offset in their own space as the address.
#define WINDOW "r"(unsigned(size_t(address)))
LOAD4(Lds4, "ld.volatile.shared.b32", WINDOW);
LOAD8(Lds8, "ld.volatile.shared.v2.b32", WINDOW);
LOAD16(Lds16, "ld.volatile.shared.v4.b32", WINDOW);
STORE4(Sts4, "st.volatile.shared.b32", WINDOW);
STORE8(Sts8, "st.volatile.shared.v2.b32", WINDOW);
STORE16(Sts16, "st.volatile.shared.v4.b32", WINDOW);
ATOM(SharedAtomU32, "atom.shared.add.u32", WINDOW);
ATOM(SharedAtomF32, "atom.shared.add.f32", WINDOW);
STORE4(SharedRedU32, "red.shared.add.u32", WINDOW);
ACCESS(SharedIncrement, 4, asm volatile("red.shared.add.u32 [%0], 1;" ::WINDOW));
ACCESS(Matrix1, 16,
       asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];"
                    : "=r"(v.x)
                    : WINDOW));
LOAD8(Matrix2, "ldmatrix.sync.aligned.m8n8.x2.shared.b16", WINDOW);
LOAD16(Matrix4, "ldmatrix.sync.aligned.m8n8.x4.shared.b16", WINDOW);
ACCESS(Shuffle, 4, v.x = __shfl_xor_sync(~0u, unsigned(size_t(address)), 1));
LOAD4(Ldc4, "ld.const.b32", WINDOW);
LOAD4(Remote4, "ld.shared::cluster.b32", WINDOW);
LOAD16(Remote16, "ld.shared::cluster.v4.b32", WINDOW);
STORE16(RemoteStore16, "st.shared::cluster.v4.b32", WINDOW);

enum Space { IN_GLOBAL, IN_SHARED, IN_CONSTANT, IN_NEIGHBOUR };
enum Mode { RATE, RATE_OF_ONE_PARTITION, LATENCY };

__constant__ unsigned constants[4 * KB];

template <Space SPACE> __device__ char *base_of(char *global)
{
    if constexpr (SPACE == IN_GLOBAL) {
        return global;
    } else if constexpr (SPACE == IN_CONSTANT) {
        return (char *)__cvta_generic_to_constant(constants);
    } else {
        __shared__ __align__(LINE) unsigned words[SHARED_BYTES / 4];
        for (int i = threadIdx.x; i < SHARED_BYTES / 4; i += blockDim.x)
            words[i] = 0;
        unsigned address = shared_address(words);
        if (SPACE == IN_NEIGHBOUR) {
            asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(blockIdx.x % 2 ^ 1));
            cluster_barrier();
        }
        return (char *)size_t(address);
    }
}

// `zero` hides from the compiler that every round uses the same addresses.
template <class Access, Space SPACE>
__global__ void __launch_bounds__(1024, 1)
    repeat(char *global, const __grid_constant__ Lanes lanes, Mode mode, unsigned zero)
{
    constexpr int APART = SPACE == IN_CONSTANT ? 4 : LINE;
    char *address = base_of<SPACE>(global) + lanes.offset[threadIdx.x % WARP];
    unsigned warp = threadIdx.x / WARP, sum = 0;
    if (SPACE == IN_SHARED)
        address += warp * KB; // so that atomics collide only within a warp
    Stopwatch watch;
    if (mode == LATENCY) {
#pragma unroll 8
        for (int i = 0; i < ROUNDS * BATCH; i++)
            address += fold(Access::at(address, zero));
        sum = size_t(address);
    } else if (mode == RATE || warp % PARTITIONS == 0) {
#pragma unroll 2
        for (int i = 0; i < ROUNDS; i++, address += zero)
            sum ^= batch<Access>(zero + (SPACE == IN_SHARED) * __float_as_uint(1),
                                 [&](int k) { return address + k * APART; });
    }
    keep(sum);
    watch.stop();
    if (SPACE == IN_NEIGHBOUR)
        cluster_barrier();
}

// One warp reads a footprint over and over; a miss shows as a longer step.
__global__ void cycle_through(char *buffer, unsigned bytes)
{
    unsigned at = 0;
    auto pass = [&] {
        for (at %= LINE; at < bytes; at += LINE)
            at += Load4::at(buffer + at + threadIdx.x * 4, 0).x;
    };
    pass();
    Stopwatch watch;
    pass();
    pass();
    keep(at);
    watch.stop();
}

// Each lane fills a record word by word, so successive stores go to the same sectors.
constexpr unsigned RECORD_BYTES = 8 * MB;
template <int WORDS> __global__ void fill_records(char *buffer)
{
    Stopwatch watch;
    for (unsigned at = threadIdx.x * WORDS * 4; at < RECORD_BYTES; at += blockDim.x * WORDS * 4)
#pragma unroll
        for (int word = 0; word < WORDS; word++)
            Store4::at(buffer + at + word * 4, at);
    watch.stop();
}

static char *buffer;

template <class Access, Space SPACE>
static void rate(const std::string &name, Lanes lanes, int warps = 32, Mode mode = RATE,
                 int blocks = 1 + (SPACE == IN_NEIGHBOUR))
{
    measure(name,
            mode == LATENCY ? "cycles, with the arithmetic for the next address"
                            : "cycles per instruction",
            [&] {
                double cycles = warm_cycles([&] {
                    if (SPACE == IN_NEIGHBOUR)
                        launch_clusters(repeat<Access, SPACE>, blocks, warps * WARP, 0, 2, buffer,
                                        lanes, mode, 0u);
                    else
                        repeat<Access, SPACE><<<blocks, warps * WARP>>>(buffer, lanes, mode, 0);
                });
                return cycles /
                       (ROUNDS * BATCH * warps / (mode == RATE_OF_ONE_PARTITION ? PARTITIONS : 1));
            });
}

template <class Access, Space SPACE> static void latency(const std::string &name, Lanes lanes)
{
    rate<Access, SPACE>(name + "_latency", lanes, 1, LATENCY);
}

template <class Access, Space SPACE> static void issue_limits(const std::string &name, Lanes lanes)
{
    rate<Access, SPACE>(name + "_one_warp", lanes, 1);
    rate<Access, SPACE>(name + "_one_partition", lanes, 32, RATE_OF_ONE_PARTITION);
}

// Eight cycles if banks are shared out over the whole warp; more if wide lanes go in groups.
static Lanes down_columns(int width)
{
    return lanes_at([=](int lane) { return lane % 8 * LINE + lane / 8 * width; });
}

template <class Access> static void global_patterns(const std::string &name)
{
    constexpr int width = Access::bytes;
    auto run = [&](const std::string &key, Lanes lanes) {
        rate<Access, IN_GLOBAL>(name + "." + key, lanes, 16);
    };
    run("misaligned", strided(width, width));
    run("misaligned_by_sector", strided(width, SECTOR));
    for (int stride : {0, 4, 8, 16, 32, 64, 128, 128 + width, 160, 256, 256 + width, 512 + width,
                       1024 + width, 4096, 4096 + width, 4128, 4224 + width})
        if (stride % width == 0)
            run(text("stride_%d", stride), strided(stride));
    for (int row : {16, 32, 64})
        for (int pitch : {128, 160, 128 + row, 4096, 4096 + row})
            if (row == 16 || pitch != 160)
                run(text("rows_%d_pitch_%d", row, pitch), rows(width, row, pitch));
    run("down_columns", down_columns(width));
    // Lines at random, in banks that do not collide: only the tags can limit these.
    for (int lines : {2, 4, 8, 16, 32})
        run(text("random_lines_%d", lines), lanes_at([=](int lane) {
                return scramble(lane * lines / WARP + 1) % 2048 * LINE + lane * width % LINE;
            }));
}

template <class Load> static void global_loads(const std::string &name)
{
    global_patterns<Load>(name);
    issue_limits<Load, IN_GLOBAL>(name + ".contiguous", strided(Load::bytes));
    for (int stride : {0, Load::bytes, 32, 128, 128 + Load::bytes})
        latency<Load, IN_GLOBAL>(name + text(".stride_%d", stride), strided(stride));
}

template <class Load, class Store> static void shared_patterns()
{
    constexpr int width = Load::bytes;
    std::string load = text("shared.load%d.", width), store = text("shared.store%d.", width);
    for (int count : {1, 2, 4, 8, 16, 32}) {
        Lanes runs = lanes_at([=](int lane) { return lane * count / WARP * width; });
        Lanes cyclic = lanes_at([=](int lane) { return lane % count * width; });
        rate<Load, IN_SHARED>(load + text("distinct_%d_in_runs", count), runs);
        rate<Load, IN_SHARED>(load + text("distinct_%d_cyclic", count), cyclic);
        rate<Store, IN_SHARED>(store + text("distinct_%d_in_runs", count), runs);
    }
    for (int stride : {0, width, 2 * width, 4 * width, LINE}) {
        latency<Load, IN_SHARED>(load + text("stride_%d", stride), strided(stride));
        rate<Load, IN_SHARED>(load + text("stride_%d", stride), strided(stride));
        rate<Store, IN_SHARED>(store + text("stride_%d", stride), strided(stride));
    }
    rate<Load, IN_SHARED>(load + "down_columns", down_columns(width));
    issue_limits<Load, IN_SHARED>(load + "contiguous", strided(width));
    issue_limits<Load, IN_SHARED>(load + "broadcast", strided(0));
    issue_limits<Store, IN_SHARED>(store + "contiguous", strided(width));
}

template <class Access> static void shared_instruction(const std::string &name, Lanes lanes)
{
    rate<Access, IN_SHARED>(name, lanes);
    issue_limits<Access, IN_SHARED>(name, lanes);
    latency<Access, IN_SHARED>(name, lanes);
}

template <class Atomic> static void shared_atomic(const std::string &name, bool returns)
{
    std::pair<const char *, Lanes> patterns[] = {
        {"contiguous", strided(4)},
        {"one_word", strided(0)},
        {"one_bank", strided(LINE)},
        {"pairs", lanes_at([](int lane) { return lane / 2 * 4; })},
        {"random_of_256", lanes_at([](int lane) { return scramble(lane + 1) % 256 * 4; })}};
    for (auto [key, lanes] : patterns) {
        rate<Atomic, IN_SHARED>(name + "." + key, lanes);
        if (returns)
            latency<Atomic, IN_SHARED>(name + "." + key, lanes);
    }
}

template <int WORDS> static void store_merging()
{
    for (int warps : {1, 4, 32})
        measure(text("l1.records.words_%d_warps_%d", WORDS, warps), "cycles per instruction", [&] {
            return warm_cycles([&] { fill_records<WORDS><<<1, warps * WARP>>>(buffer); }) /
                   (RECORD_BYTES / LINE);
        });
}

static void capacity()
{
    carve_out(cycle_through, 0);
    for (unsigned kb : {128, 192, 208, 216, 224, 232, 240, 248, 256, 288, 384})
        measure(text("l1.capacity.step_at_%uk", kb), "cycles", [&] {
            return warm_cycles([&] { cycle_through<<<1, WARP>>>(buffer, kb * KB); }) /
                   (2 * kb * KB / LINE);
        });
}

int main(int argc, char **argv)
{
    start(argc, argv);
    buffer = allocate(RECORD_BYTES + MB);
    global_loads<Load4>("l1.load4");
    global_loads<Load8>("l1.load8");
    global_loads<Load16>("l1.load16");
    global_patterns<Store4>("l1.store4");
    global_patterns<Store8>("l1.store8");
    global_patterns<Store16>("l1.store16");
    capacity();
    store_merging<2>();
    store_merging<3>();
    store_merging<4>();
    store_merging<8>();
    store_merging<16>();
    store_merging<32>();

    shared_patterns<Lds4, Sts4>();
    shared_patterns<Lds8, Sts8>();
    shared_patterns<Lds16, Sts16>();
    shared_instruction<Matrix1>("shared.ldmatrix_x1", strided(16));
    shared_instruction<Matrix2>("shared.ldmatrix_x2", strided(16));
    shared_instruction<Matrix4>("shared.ldmatrix_x4", strided(16));
    shared_instruction<Shuffle>("shared.shuffle", strided(4));
    shared_atomic<SharedAtomU32>("shared.atom_u32", true);
    shared_atomic<SharedAtomF32>("shared.atom_f32", true);
    shared_atomic<SharedRedU32>("shared.red_u32", false);
    shared_atomic<SharedIncrement>("shared.increment", false);

    for (int count : {1, 2, 4, 32}) {
        Lanes lanes = lanes_at([=](int lane) { return lane % count * 4; });
        rate<Ldc4, IN_CONSTANT>(text("constant.distinct_%d", count), lanes);
        latency<Ldc4, IN_CONSTANT>(text("constant.distinct_%d", count), lanes);
    }
    issue_limits<Ldc4, IN_CONSTANT>("constant.distinct_1", strided(0));

    latency<Remote4, IN_NEIGHBOUR>("cluster.load4", strided(4));
    rate<Remote4, IN_NEIGHBOUR>("cluster.load4", strided(4));
    for (int blocks : {2, sm_count}) {
        rate<Remote16, IN_NEIGHBOUR>(text("cluster.load16_on_%d", blocks), strided(16), 32, RATE,
                                     blocks);
        rate<RemoteStore16, IN_NEIGHBOUR>(text("cluster.store16_on_%d", blocks), strided(16), 32,
                                          RATE, blocks);
    }
}
