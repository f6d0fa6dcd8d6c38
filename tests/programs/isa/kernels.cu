// nvcc: -O2 -lcuda
// Runs the kernels in a file that tools/random_kernels.py wrote, and prints a hash for each.
// usage: kernels FILE OPTIMISATION_LEVEL
#include "../cases.h"
#include <cuda.h>
#include <fstream>
#include <string>

static void run(const std::string &text, size_t level)
{
    int seed = atoi(text.c_str() + text.find("kernel ") + 7);
    Rng r(seed);
    std::vector<u64> words(64 * 64);
    for (size_t i = 0; i < words.size(); i++) {
        int span = r.below(4) ? 6 : 1000, slot = i % 64 / 6;
        words[i] = slot == 3    ? random_real(r, 8, 23, span, 10)
                   : slot == 4  ? random_real(r, 11, 52, span, 10)
                   : r.below(3) ? r.next()
                                : (s64)r.next() >> (40 + r.below(24));
    }
    Dev<u64> data(words);
    CUmodule module;
    CUfunction kernel;
    void *arguments[] = {&data.p};
    CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
    CHECK((cudaError_t)cuModuleLoadDataEx(&module, text.c_str(), 1, &option, (void **)&level));
    CHECK((cudaError_t)cuModuleGetFunction(&kernel, module, "random"));
    CHECK((cudaError_t)cuLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, 0, arguments, nullptr));
    printf("%d %08x\n", seed, short_hash(data.get()));
    dump(seed, data.get());
    cuModuleUnload(module);
}

int main(int, char **words)
{
    setlinebuf(stdout);
    std::ifstream file(words[1]);
    std::string text;
    for (std::string line; std::getline(file, line);) {
        text += line + "\n";
        if (line == "}")
            run(text, atoi(words[2])), text.clear();
    }
}
