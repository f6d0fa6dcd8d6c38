// nvcc: -O2 -lcuda
// Runs each line of a list of instruction forms (tools/list_forms.py) on edge and random inputs,
// and prints a hash of the results. With a line number, it prints that line's every input and
// result.
#include "../common.h"
#include <cuda.h>
#include <fstream>
#include <set>
#include <sstream>
#include <string>

const int THREADS = 512, RESULTS = 10, CELL = 16, TILE_BYTES = THREADS / 32 * 4096;

static u64 ones(int width)
{
    return width == 64 ? ~0ull : (1ull << width) - 1;
}

static u64 random_integer(Rng &r, int width)
{
    const u64 top = 1ull << (width - 1),
              edges[] = {0, 1, 2, top, top - 1, top + 1, ~0ull, ~1ull, 31, 32, 64, 255, 256};
    u64 x = r.next();
    switch (r.below(8)) {
    case 0:
    case 1:
        x = edges[r.below(13)];
        break;
    case 2:
        x = r.below(70);
        break;
    case 3:
        x = (x & ones(width)) >> r.below(width);
        break;
    case 4:
        x = -((x & ones(width)) >> r.below(width));
        break;
    }
    return x & ones(width);
}

// `rarity` thins out the values that would swamp a dot product.
static u64 random_float(Rng &r, int e, int m, int rarity)
{
    int bias = (1 << (e - 1)) - 1, top = 2 * bias + 1, x = bias - 3 + r.below(8);
    u64 fraction = r.next() & ones(m);
    if (!r.below(3))
        fraction &= ~ones(r.below(m + 1));
    switch (r.below(12 * rarity)) {
    case 0:
        x = top;
        fraction = r.below(2) ? 0 : fraction;
        break;
    case 1:
        x = 0;
        fraction = r.below(2) ? 0 : fraction;
        break;
    case 2:
        x = r.below(3);
        fraction = r.below(2) ? ones(m) : fraction;
        break;
    case 3:
        x = top - 1;
        fraction = r.below(2) ? ones(m) : fraction;
        break;
    case 4:
        x = r.below(top);
        break;
    case 5:
        x = bias + r.below(66);
        break;
    case 6:
        x = bias - 27 + r.below(45);
        break;
    case 7:
        x = e == 11 ? bias - 152 + r.below(30) : bias;
        break;
    }
    return (u64)r.below(2) << (e + m) | (u64)(x < 0 || x > top ? r.below(top) : x) << m | fraction;
}

static u64 random_value(Rng &r, const std::string &kind, int rarity)
{
    auto is = [&](const char *part) { return kind.find(part) != std::string::npos; };
    u64 value = 0;
    if (is("meta")) {
        const u32 pairs[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
        for (int i = 0; i < 8; i++)
            value = value << 4 | pairs[r.below(is("tf32") ? 2 : 6)];
        return value;
    }
    int e = is("f64")                 ? 11
            : is("f32") || is("bf16") ? 8
            : is("e4m3")              ? 4
            : is("f16") || is("e5m2") ? 5
                                      : 0;
    int width = is("64") ? 64 : is("16") ? 16 : is("e4m3") || is("e5m2") || is("8") ? 8 : 32;
    if (kind == "pred")
        return r.below(2);
    if (is("finite"))
        rarity = 1 << 20;
    for (int at = 0; at < 64; at += width)
        value |= (e                          ? random_float(r, e, width - 1 - e, rarity)
                  : rarity > 1 && width < 32 ? r.next() & ones(width)
                                             : random_integer(r, width))
                 << at;
    return value;
}

// A register's name says its width and its slot; a cell is memory that starts as that slot's input.
static std::string make_kernel(const std::string &text)
{
    std::ostringstream head, tail;
    head << ".version 8.7\n.target sm_90\n.address_size 64\n.entry form(.param .u64 a, .param .u64 "
            "b, .param .u64 c) {\n"
         << ".shared .align 16 .b8 cells[" << THREADS * CELL << "];\n"
         << ".reg .b64 in, out, x, y, t, tile, input_tile, global_cell<32>, shared_cell<32>, "
            "l<32>, L<8>;\n"
         << ".reg .b32 thread, r<32>, R<8>; .reg .b16 h<32>, H<8>; .reg .pred p<32>, P<8>;\n"
         << "mov.u32 thread, %tid.x; cvt.u64.u32 t, thread; ld.param.u64 in, [a]; ld.param.u64 "
            "out, [b]; ld.param.u64 tile, [c];\n"
         << "shr.u64 x, t, 5; mad.lo.u64 input_tile, x, 4096, in; mad.lo.u64 tile, x, 4096, tile;\n"
         << "mad.lo.u64 in, t, 8, in; mad.lo.u64 out, t, " << RESULTS * 8 << ", out;\n";
    std::string spaced = text;
    for (char &c : spaced)
        c = isalnum(c) || c == '_' || c == '.' ? c : ' ';
    std::istringstream words(spaced);
    std::set<std::string> seen;
    for (std::string word; words >> word;) {
        std::string name = word.substr(0, word.find('.'));
        size_t digits = name.find_first_of("0123456789");
        if (digits == std::string::npos || !digits || !seen.insert(name).second)
            continue;
        std::string stem = name.substr(0, digits);
        int slot = atoi(name.c_str() + digits), from = slot * THREADS * 8;
        const char *type = tolower(stem[0]) == 'h'   ? "u16"
                           : tolower(stem[0]) == 'r' ? "u32"
                                                     : "u64";
        if (stem == "p") {
            head << "ld.global.u64 x, [in+" << from << "]; setp.ne.u64 " << name << ", x, 0;\n";
        } else if (stem == "h" || stem == "r" || stem == "l") {
            head << "ld.global." << type << " " << name << ", [in+" << from << "];\n";
        } else if (stem == "P") {
            tail << "selp.u64 x, 1, 0, " << name << "; st.global.u64 [out+" << 8 * slot
                 << "], x;\n";
        } else if (stem == "H" || stem == "R" || stem == "L") {
            tail << "st.global." << type << " [out+" << 8 * slot << "], " << name << ";\n";
        } else if (stem == "global_cell") {
            head << "add.u64 " << name << ", out, 64; ld.global.u64 x, [in+" << from
                 << "]; st.global.v2.u64 [" << name << "], {x, x};\n";
        } else if (stem == "shared_cell") {
            head << "mov.u64 y, cells; mad.lo.u64 " << name << ", t, 16, y; ld.global.u64 x, [in+"
                 << from << "];\n"
                 << "st.shared.v2.u64 [" << name << "], {x, x}; bar.sync 0;\n";
            tail << "bar.sync 0; ld.shared.v2.u64 {x, y}, [" << name
                 << "]; st.global.v2.u64 [out+64], {x, y};\n";
        }
    }
    return head.str() + text + "\n" + tail.str() + "}\n";
}

static std::vector<u64> make_inputs(const std::string &line, const std::vector<std::string> &kinds)
{
    Rng r(fnv(line.data(), line.size()));
    bool is_product = line.find("mma") != std::string::npos;
    std::vector<u64> in = r.bits<u64>(32 * THREADS);
    for (int t = 0; t < THREADS; t++) {
        bool has_nan = false;
        for (size_t slot = 0; slot < kinds.size(); slot++) {
            u64 &x = in[slot * THREADS + t];
            x = random_value(r, kinds[slot], !is_product ? 1 : t < 64 ? 6 : t < 256 ? 60 : 6000);
            if (slot && !is_product && kinds[slot] == kinds[slot - 1] && !r.below(12))
                x = in[(slot - 1) * THREADS + t];
            // With two f64 NaNs the payload that survives depends on the operand order that ptxas
            // picks.
            if (kinds[slot] == "f64" && (x & ones(63)) > 0x7ffull << 52) {
                x = has_nan ? 0x4008ull << 48 : x;
                has_nan = true;
            }
        }
    }
    return in;
}

int main(int argc, char **argv)
{
    std::ifstream list(argc > 1 ? argv[1] : "forms.txt");
    int wanted = argc > 2 ? atoi(argv[2]) : 0, number = 0;
    Dev<u64> in(32 * THREADS), out(RESULTS * THREADS + TILE_BYTES / 8);
    u64 *tile = out.p + RESULTS * THREADS;
    for (std::string line; std::getline(list, line);) {
        if (++number != wanted && wanted)
            continue;
        std::string text = line.substr(line.find('|') + 2);
        std::istringstream words(line.substr(0, line.find('|')));
        std::vector<std::string> kinds;
        for (std::string kind; words >> kind;)
            kinds.push_back(kind);
        std::vector<u64> inputs = make_inputs(line, kinds);
        CHECK(cudaMemcpy(in, inputs.data(), inputs.size() * 8, cudaMemcpyHostToDevice));
        CHECK(cudaMemset(out, 0, out.n * 8));
        CUmodule module;
        CUfunction kernel;
        void *arguments[] = {&in.p, &out.p, &tile};
        if (cuModuleLoadData(&module, make_kernel(text).c_str()) ||
            cuModuleGetFunction(&kernel, module, "form")) {
            printf("%d does not load\n", number);
            continue;
        }
        CHECK(
            (cudaError_t)cuLaunchKernel(kernel, 1, 1, 1, THREADS, 1, 1, 0, 0, arguments, nullptr));
        std::vector<u64> results = out.get();
        cuModuleUnload(module);
        results.resize(text.find("[tile]") == std::string::npos ? RESULTS * THREADS
                                                                : results.size());
        printf("%d %08x\n", number, (u32)(fnv(results.data(), results.size() * 8) >> 32));
        if (getenv("DUMP"))
            fwrite(results.data(), 8, RESULTS * THREADS, stderr);
        for (int t = 0; wanted && t < THREADS; t++) {
            for (size_t slot = 0; slot < kinds.size(); slot++)
                printf("%llx ", inputs[slot * THREADS + t]);
            printf("->");
            for (int slot = 0; slot < RESULTS; slot++)
                printf(" %llx", results[t * RESULTS + slot]);
            printf("\n");
        }
    }
    return 0;
}
