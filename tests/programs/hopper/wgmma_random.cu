// nvcc: -O2 -lcuda
// wgmma in random forms: dense and sparse, with NaN, infinity and subnormals, on descriptors with
// any start, strides and base offset.
#include "../cases.h"
#include <cuda.h>
#include <string>

using std::string, std::to_string;
const int SHARED = 40960, FORMS = 260;

struct Type {
    string name;
    int bits, exponent_bits; // no exponent in an integer
};
const Type F16 = {"f16", 16, 5}, BF16 = {"bf16", 16, 8}, TF32 = {"tf32", 32, 8},
           F32 = {"f32", 32, 8}, E4M3 = {"e4m3", 8, 4}, E5M2 = {"e5m2", 8, 5}, S8 = {"s8", 8},
           U8 = {"u8", 8}, B1 = {"b1", 1}, S32 = {"s32", 32};
const Type TYPES[][3] = {{F32, F16, F16},   {F16, F16, F16},   {F32, BF16, BF16}, {F32, TF32, TF32},
                         {F32, E4M3, E4M3}, {F32, E5M2, E4M3}, {F16, E4M3, E5M2}, {F16, E5M2, E5M2},
                         {S32, S8, S8},     {S32, U8, S8},     {S32, S8, U8},     {S32, U8, U8},
                         {S32, B1, B1}};

static void add_words(Rng &r, const Type &t, int count, int span, u32 rarity, std::vector<u32> &out)
{
    for (int i = 0; i < count; i++) {
        u64 word = t.exponent_bits              ? 0
                   : t.bits == 32 && r.below(2) ? 0x7fff0000 + r.below(1 << 17)
                                                : r.next();
        for (int at = 0; t.exponent_bits && at < 32; at += t.bits)
            word |= random_real(r, t.exponent_bits, t.bits - 1 - t.exponent_bits, span, rarity)
                    << at;
        out.push_back(word);
    }
}

// `data` holds the image of shared memory, then rows of 128 words: 4 for A, the metadata, and D.
static string make_kernel(const string &instruction, int registers)
{
    string text =
               ".version 8.7 .target sm_90a .address_size 64\n"
               ".entry form(.param .u64 data, .param .u64 first, .param .u64 second, .param .u32 "
               "keeps) {\n"
               ".shared .align 1024 .b8 space[" +
               to_string(SHARED) +
               "]; .reg .pred p; .reg .b64 g, l, da, db;\n"
               ".reg .b32 i, s, t, x, a<5>, d<128>; ld.param.u64 g, [data]; mov.u32 s, space; "
               "mov.u32 t, %tid.x; shl.b32 t, t, 2; mov.u32 i, t;\n"
               "fill: cvt.u64.u32 l, i; add.u64 l, l, g; ld.u32 x, [l]; add.u32 a0, s, i; "
               "st.shared.u32 [a0], x;\n"
               "add.u32 i, i, 512; setp.lt.u32 p, i, " +
               to_string(SHARED) +
               "; @p bra fill; fence.proxy.async; bar.sync 0;\n"
               "shr.u32 s, s, 4; cvt.u64.u32 l, s; ld.param.u64 da, [first]; ld.param.u64 db, "
               "[second]; add.u64 da, da, l; add.u64 db, db, l;\n"
               "cvt.u64.u32 l, i; add.u64 g, g, l; ld.param.u32 x, [keeps]; setp.ne.u32 p, x, 0;\n",
           stores;
    for (int i = 0; i < 5 + registers; i++) {
        string name = i < 5 ? "a" + to_string(i) : "d" + to_string(i - 5),
               place = "[g + " + to_string(512 * i) + "]";
        text += "ld.b32 " + name + ", " + place + ";\n";
        stores += i < 5 ? "" : "st.b32 " + place + ", " + name + ";\n";
    }
    return text + "wgmma.fence.sync.aligned;\n" + instruction +
           ";\nwgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\n" + stores + "}";
}

// Kind 0 is aligned as usual. The others add any start, any base offset, and any strides.
static u64 descriptor(Rng &r, int kind, int region)
{
    u64 start = region * 64 + (kind == 1 || kind == 3 ? r.below(64) : 0), unit = kind == 3 ? 1 : 32;
    u64 leading = kind == 3 ? r.below(40) : unit * r.below(3),
        stride = kind == 3 ? r.below(40) : unit * r.below(3);
    return start | leading << 16 | stride << 32 | (u64)(kind == 2 ? r.below(8) : 0) << 49 |
           (u64)r.below(4) << 62;
}

static void run(int number)
{
    Rng r(number);
    const auto &[d, a, b] = TYPES[number % std::size(TYPES)];
    bool sparse = a.bits > 1 && r.below(2), in_registers = r.below(2);
    int n = 8 * (1 + r.below(r.below(4) ? 6 : 32));
    n = !d.exponent_bits && n > 32 ? std::min(n / 16 * 16, 224) : n;
    int registers = n * d.bits / 64;
    string head = "m64n" + to_string(n) + "k" + to_string((256 << sparse) / a.bits) +
                  (a.bits == 8 && !a.exponent_bits && r.below(2) ? ".satfinite." : ".") + d.name +
                  "." + a.name + "." + b.name + (a.bits == 1 ? ".and.popc" : "");
    string tail = in_registers ? ", {a0, a1, a2, a3}, db" : ", da, db", sums;
    tail += !sparse ? ", p" : a.bits > 8 && r.below(2) ? ", a4, 1, p" : ", a4, 0, p";
    for (int i = 0; i < 2 && a.exponent_bits; i++)
        tail += r.below(3) ? ", 1" : ", -1";
    for (int i = in_registers; i < 2 && a.bits == 16; i++)
        tail += r.below(2) ? ", 1" : ", 0";
    for (int i = 0; i < registers; i++)
        sums += (i ? ", d" : " {d") + to_string(i);
    printf("%d %s%s:", number, head.c_str(), tail.c_str());

    CUmodule module;
    CUfunction kernel;
    CHECK(cudaFree(0));
    string text = make_kernel(
        (sparse ? "wgmma.mma_async.sp.sync.aligned." : "wgmma.mma_async.sync.aligned.") + head +
            sums + "}" + tail,
        registers);
    CHECK((cudaError_t)cuModuleLoadData(&module, text.c_str()));
    CHECK((cudaError_t)cuModuleGetFunction(&kernel, module, "form"));
    for (int trial = 0; trial < 6; trial++) {
        int span = trial == 4 ? 127 : 4, rarity = trial == 5 ? 24 : 0, keeps = r.below(4);
        std::vector<u32> words;
        add_words(r, b, SHARED / 4, span, rarity, words);
        add_words(r, a, 4 * 128, span, rarity, words);
        for (int i = 0; i < 128; i++) {
            words.push_back(0);
            for (int at = 0; at < 32; at += 4)
                words.back() |= (u32) "\4\16\10\11\14\15"[r.below(a.bits == 32 ? 2 : 6)] << at;
        }
        add_words(r, d, registers * 128, span, rarity, words);
        Dev<u32> data(words);
        u64 first = descriptor(r, trial, 0), second = descriptor(r, trial, 1);
        void *arguments[] = {&data.p, &first, &second, &keeps};
        CHECK((cudaError_t)cuLaunchKernel(kernel, 1, 1, 1, 128, 1, 1, 0, 0, arguments, nullptr));
        stop_on_fault();
        words = data.get();
        words.erase(words.begin(), words.end() - registers * 128);
        printf(" %08x", short_hash(words));
        dump(number, words);
    }
    printf("\n");
    cuModuleUnload(module);
}

int main()
{
    run_cases(FORMS, run);
}
