// nvcc: -gencode arch=compute_90a,code=compute_90a -lcuda
// TMA on random tensor maps: tiled and im2col, every type, swizzle and reduction, and maps that the
// device builds. Then what the card or the driver rejects.
#include "../cases.h"
#include <cuda.h>

const int SHARED = 16384, GLOBAL = 65536, RANDOM_CASES = 600;
const int SIZES[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4}; // by CUtensorMapDataType
enum Op { LOAD, STORE, GATHER, SCATTER, ADD, MIN, MAX, INC, DEC, AND, OR, XOR };

struct Case {
    int op, rank, type, interleave, swizzle, fill, place, bytes, on_device;
    int at[5], lower[3], upper[3], pixels;
    u16 offsets[3];
    cuuint32_t box[5], step[5];
    cuuint64_t size[5], stride[5];
};

#define ISSUE(TEXT)                                                                                \
    asm volatile(TEXT ";" ::"r"(tile), "l"(map), "r"(barrier), "r"(c.at[0]), "r"(c.at[1]),         \
                 "r"(c.at[2]), "r"(c.at[3]), "r"(c.at[4]), "h"(c.offsets[0]), "h"(c.offsets[1]),   \
                 "h"(c.offsets[2])                                                                 \
                 : "memory")
#define HIGH_RANKS(HEAD, MIDDLE, TAIL, O3, O4, O5)                                                 \
    if (c.rank == 3)                                                                               \
        ISSUE(HEAD ".3d" MIDDLE "[%1, {%3, %4, %5}]" TAIL O3);                                     \
    if (c.rank == 4)                                                                               \
        ISSUE(HEAD ".4d" MIDDLE "[%1, {%3, %4, %5, %6}]" TAIL O4);                                 \
    if (c.rank == 5)                                                                               \
    ISSUE(HEAD ".5d" MIDDLE "[%1, {%3, %4, %5, %6, %7}]" TAIL O5)
#define RANKS(HEAD, MIDDLE, TAIL)                                                                  \
    if (c.rank == 1)                                                                               \
        ISSUE(HEAD ".1d" MIDDLE "[%1, {%3}]" TAIL);                                                \
    if (c.rank == 2)                                                                               \
        ISSUE(HEAD ".2d" MIDDLE "[%1, {%3, %4}]" TAIL);                                            \
    HIGH_RANKS(HEAD, MIDDLE, TAIL, "", "", "")
#define COPY "cp.async.bulk.tensor"
#define REDUCE(OP, NAME)                                                                           \
    if (c.op == OP) {                                                                              \
        RANKS("cp.reduce.async.bulk.tensor", ".global.shared::cta." NAME ".bulk_group ",           \
              ", [%0]");                                                                           \
    }
#define REPLACE(FIELD, REST, ...)                                                                  \
    asm volatile("tensormap.replace.tile." FIELD " [%0], " REST ";" ::"l"(draft), __VA_ARGS__      \
                 : "memory")

template <int I> __device__ void set_fields(void *draft, const Case &c)
{
    if constexpr (I < 5) {
        REPLACE("box_dim.b1024.b32", "%1, %2", "n"(I), "r"(c.box[I]));
        REPLACE("global_dim.b1024.b32", "%1, %2", "n"(I), "r"((u32)c.size[I]));
        REPLACE("element_stride.b1024.b32", "%1, %2", "n"(I), "r"(c.step[I]));
    }
    if constexpr (I < 4) {
        REPLACE("global_stride.b1024.b64", "%1, %2", "n"(I), "l"(c.stride[I]));
        if (c.swizzle == I)
            REPLACE("swizzle_mode.b1024.b32", "%1", "n"(I));
    }
    if constexpr (I < 2)
        if (c.fill == I)
            REPLACE("fill_mode.b1024.b32", "%1", "n"(I));
    if (c.type == I)
        REPLACE("elemtype.b1024.b32", "%1", "n"(I == 8 || I == 9 ? I + 1 : I == 10 ? 8 : I));
    if constexpr (I < 12)
        set_fields<I + 1>(draft, c);
}

__global__ void build_map(Case c, void *base, CUtensorMap *out)
{
    __shared__ __align__(128) u32 words[32];
    void *draft = words;
    words[threadIdx.x] = 0;
    __syncwarp();
    if (!threadIdx.x) {
        REPLACE("global_address.b1024.b64", "%1", "l"(base));
        REPLACE("rank.b1024.b32", "%1", "r"(c.rank - 1));
        REPLACE("interleave_layout.b1024.b32", "%1", "n"(0));
        set_fields<0>(draft, c);
    }
    __syncwarp();
    asm volatile("tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync."
                 "aligned [%0], [%1], 128;" ::"l"(out),
                 "r"((u32)__cvta_generic_to_shared(draft))
                 : "memory");
}

__global__ void move_box(const CUtensorMap *map, Case c, u32 *image, u32 *arrived)
{
    __shared__ u8 space[SHARED + 1024];
    __shared__ u64 object;
    u32 *words = (u32 *)(space + (-__cvta_generic_to_shared(space) & 1023));
    u32 tile = __cvta_generic_to_shared(words) + c.place,
        barrier = __cvta_generic_to_shared(&object);
    for (int i = threadIdx.x; i < SHARED / 4; i += blockDim.x)
        words[i] = image[i];
    if (!threadIdx.x)
        ISSUE("mbarrier.init.shared.b64 [%2], 1; fence.proxy.tensormap::generic.acquire.gpu [%1], "
              "128");
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (!threadIdx.x) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier),
                     "r"(c.op == LOAD || c.op == GATHER ? c.bytes : 0)
                     : "memory");
        if (c.op == LOAD) {
            RANKS("cp.async.bulk.prefetch.tensor", ".L2.global ", "");
            RANKS(COPY, ".shared::cta.global.mbarrier::complete_tx::bytes [%0], ", ", [%2]");
        } else if (c.op == STORE) {
            RANKS(COPY, ".global.shared::cta.bulk_group ", ", [%0]");
        } else if (c.op == GATHER) {
            HIGH_RANKS(COPY, ".shared::cluster.global.im2col.mbarrier::complete_tx::bytes [%0], ",
                       ", [%2], ", "{%8}", "{%8, %9}", "{%8, %9, %10}");
        } else if (c.op == SCATTER) {
            HIGH_RANKS(COPY, ".global.shared::cta.im2col_no_offs.bulk_group ", ", [%0]", "", "",
                       "");
        }
        REDUCE(ADD, "add");
        REDUCE(MIN, "min");
        REDUCE(MAX, "max");
        REDUCE(INC, "inc");
        REDUCE(DEC, "dec");
        REDUCE(AND, "and");
        REDUCE(OR, "or");
        REDUCE(XOR, "xor");
        asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
        for (int tries = 0; tries < 5000 && !*arrived; tries++)
            asm volatile("{.reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [%1], 0; selp.u32 "
                         "%0, 1, 0, p;}"
                         : "=r"(*arrived)
                         : "r"(barrier)
                         : "memory");
    }
    __syncthreads();
    for (int i = threadIdx.x; i < SHARED / 4; i += blockDim.x)
        image[i] = words[i];
}

static bool is_float(int type)
{
    return type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
}

static void draw_im2col(Rng &r, Case &c)
{
    c.pixels = 1 + r.below(60);
    for (int i = 1; i < c.rank - 1; i++) {
        c.size[i] += 2;
        c.lower[i - 1] = c.op == GATHER ? 1 - (int)r.below(4) : r.below(2);
        c.upper[i - 1] = c.op == GATHER ? 1 - (int)r.below(3) : -(int)r.below(2);
        c.at[i] = c.lower[i - 1] + r.below(c.size[i] + c.upper[i - 1] - c.lower[i - 1]);
        c.offsets[i - 1] = r.below(3);
    }
    c.at[c.rank - 1] = r.below(c.size[c.rank - 1]);
}

static bool draw(Rng &r, int number, Case &c)
{
    static const std::vector<int> types[] = {
        {2, 3, 4, 6, 7, 8, 9, 10, 11, 12}, {2, 3, 4, 5, 6, 9}, {2}, {2, 4}};
    c = {};
    c.op = number % 6 < 4 ? number % 6 : number % 6 == 4 ? ADD : MIN + r.below(7);
    bool im2col = c.op == GATHER || c.op == SCATTER, loads = c.op == LOAD || c.op == GATHER;
    const std::vector<int> &allowed = types[c.op <= ADD   ? 0
                                            : c.op <= MAX ? 1
                                            : c.op <= DEC ? 2
                                                          : 3];
    c.type = c.op < ADD ? r.below(13) : allowed[r.below(allowed.size())];
    c.rank = im2col ? 3 + r.below(3) : 1 + r.below(5);
    c.swizzle = r.below(4);
    c.fill = is_float(c.type) && r.below(2);
    c.place = r.below(2) ? 0 : 128 * r.below(8);
    c.on_device = !im2col && !r.below(3);
    int size = SIZES[c.type], span = 16 << c.swizzle, lines = 1;
    for (int i = 0; i < 5; i++) {
        c.size[i] = i < c.rank ? 1 + r.below(c.rank < 3 ? 30 : 6) : 1;
        c.box[i] = i < c.rank ? 1 + r.below(c.rank < 3 ? 20 : 4) : 1;
        c.step[i] = i && i < c.rank && !r.below(4) ? 2 + r.below(2) : 1;
        c.at[i] = (int)r.below(c.size[i]) - (loads && !r.below(4) ? 2 : 0);
        lines *= i ? (c.box[i] + c.step[i] - 1) / c.step[i] : 1;
    }
    c.box[0] = (!c.swizzle   ? 16 + 16 * r.below(9)
                : r.below(4) ? span
                             : 16 + 16 * r.below(span / 16)) /
               size;
    c.size[0] = r.below(2) ? (16 + 16 * r.below(12)) / size : 1 + r.below(200 / size);
    c.at[0] = ((int)r.below((c.size[0] * size + 15) / 16) - (loads && !r.below(4))) * 16 / size;
    if (im2col)
        draw_im2col(r, c);
    lines = im2col ? c.pixels : lines;
    c.bytes = lines * c.box[0] * size;
    for (int i = 0; i < 5; i++)
        c.stride[i] =
            (i ? c.stride[i - 1] * c.size[i] : (c.size[0] * size + 15) / 16 * 16) + 16 * r.below(2);
    return c.stride[4] <= GLOBAL && lines * 144 + 1024 <= SHARED;
}

static CUresult encode(const Case &c, void *base, CUtensorMap *map)
{
    auto type = (CUtensorMapDataType)c.type;
    auto interleave = (CUtensorMapInterleave)c.interleave;
    auto swizzle = (CUtensorMapSwizzle)c.swizzle;
    auto fill = (CUtensorMapFloatOOBfill)c.fill;
    if (c.pixels)
        return cuTensorMapEncodeIm2col(map, type, c.rank, base, c.size, c.stride, c.lower, c.upper,
                                       c.box[0], c.pixels, c.step, interleave, swizzle,
                                       CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
    return cuTensorMapEncodeTiled(map, type, c.rank, base, c.size, c.stride, c.box, c.step,
                                  interleave, swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, fill);
}

// Words that say where they came from, unless the case computes with them.
static std::vector<u32> contents(Rng &r, const Case &c, int bytes, u32 mark)
{
    std::vector<u32> v(bytes / 4);
    for (size_t i = 0; i < v.size(); i++) {
        v[i] = c.op < ADD && c.type < 10 ? mark + 4 * i : r.next();
        if ((c.op >= ADD || c.type >= 10) && !r.below(3)) // near the ends of the range, or a tie
            v[i] = (v[i] & (r.below(2) ? 0x80ff80ff : 0x80803000)) | (r.below(3) ? 0 : 0x7ff00000);
    }
    return v;
}

static void run(int number, const Case &c)
{
    Rng r(number);
    Dev<u32> global(contents(r, c, GLOBAL, 0xa0a00000)), image(contents(r, c, SHARED, 0x50500000)),
        arrived(1);
    std::vector<CUtensorMap> map(1);
    printf("%d op %d rank %d type %d interleave %d swizzle %d: ", number, c.op, c.rank, c.type,
           c.interleave, c.swizzle);
    if (CUresult error = encode(c, image, map.data()))
        return (void)printf("rejected with %d\n", error);
    CHECK((cudaError_t)cuTensorMapReplaceAddress(map.data(), global));
    Dev<CUtensorMap> copy(map);
    if (c.on_device)
        build_map<<<1, 32>>>(c, global, copy);
    move_box<<<1, 128>>>(copy, c, image, arrived);
    stop_on_fault();
    printf("%u %08x %08x\n", arrived.get()[0], short_hash(image.get()), short_hash(global.get()));
    dump(number, std::vector<Case>{c});
    dump(number, c.op == LOAD || c.op == GATHER ? image.get() : global.get());
}

// Changes to one plain case.
#define CHANGE(...) [](Case &c) { __VA_ARGS__; }
static void (*const CHANGES[])(Case &) = {
    CHANGE(c.at[0] = 1),
    CHANGE(c.op = STORE; c.at[0] = 1),
    CHANGE(c.op = STORE; c.at[1] = -1),
    CHANGE(c.op = STORE; c.at[0] = -8),
    CHANGE(c.place = 64),
    CHANGE(c.op = GATHER),
    CHANGE(c.pixels = 4),
    CHANGE(c.op = MIN; c.type = 7),
    CHANGE(c.op = ADD; c.type = 1),
    CHANGE(c.op = GATHER; c.pixels = 12; c.at[1] = 9),
    CHANGE(c.op = GATHER; c.pixels = 12; c.at[1] = -1),
    CHANGE(c.op = SCATTER; c.pixels = 12; c.lower[0] = -1),
    CHANGE(c.op = SCATTER; c.pixels = 12; c.upper[0] = 1),
    CHANGE(c.step[0] = 2),
    CHANGE(c.stride[0] = 0),
    CHANGE(c.stride[0] = 16),
    CHANGE(c.stride[0] = 24),
    CHANGE(c.box[0] = 12),
    CHANGE(c.box[1] = 257),
    CHANGE(c.box[1] = 0),
    CHANGE(c.box[0] = 32; c.swizzle = 1),
    CHANGE(c.box[1] = c.box[2] = 128),
    CHANGE(c.size[1] = 0),
    CHANGE(c.step[1] = 9),
    CHANGE(c.step[0] = 0),
    CHANGE(c.rank = 6),
    CHANGE(c.type = 1; c.fill = 1),
    CHANGE(c.type = 13),
    CHANGE(c.swizzle = 4),
    CHANGE(c.pixels = 1025),
    CHANGE(c.pixels = 4; c.lower[0] = 6),
    CHANGE(c.pixels = 4; c.upper[0] = 40000),
};

int main()
{
    run_cases(RANDOM_CASES + std::size(CHANGES), [](int number) {
        Rng r(number);
        Case c = {LOAD,
                  3,
                  CU_TENSOR_MAP_DATA_TYPE_FLOAT16,
                  0,
                  0,
                  0,
                  0,
                  192,
                  0,
                  {0, 1, 1},
                  {},
                  {},
                  0,
                  {},
                  {16, 3, 2, 1, 1},
                  {1, 1, 1, 1, 1},
                  {40, 6, 5, 1, 1},
                  {1024, 8192}};
        if (number >= RANDOM_CASES)
            CHANGES[number - RANDOM_CASES](c);
        while (number < RANDOM_CASES && !draw(r, number, c))
            continue;
        run(number, c);
    });
}
