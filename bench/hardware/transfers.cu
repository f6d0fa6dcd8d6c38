// nvcc: -O2 -std=c++17 -arch=sm_90
// Copies between host and device, copies on the device, and memset, by size.
#include "hardware.h"

#include <chrono>

constexpr size_t LARGEST = 256 * MB;

template <class Work> static void by_size(const char *name, Work work)
{
    for (size_t bytes :
         {size_t(4), size_t(4 * KB), size_t(64 * KB), size_t(MB), size_t(16 * MB), LARGEST}) {
        std::string key = text("transfer.%s.bytes_%zu", name, bytes);
        if (!wanted(key))
            continue;
        double time = event_microseconds([&] { CHECK(work(bytes)); });
        std::vector<double> waits(5);
        for (double &wait : waits) {
            auto begin = std::chrono::steady_clock::now();
            CHECK(work(bytes));
            finish();
            wait = 1e6 *
                   std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
        }
        report(key, time,
               text("microseconds between two events; %.4g GB/s; the host waits %.4g",
                    bytes / time / 1e3, percentile(waits, 50)));
    }
}

static void copies(const char *name, void *to, const void *from)
{
    by_size(name,
            [=](size_t bytes) { return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault); });
}

int main(int argc, char **argv)
{
    start(argc, argv);
    char *device = allocate_random(LARGEST), *other = allocate(LARGEST), *pinned;
    std::vector<char> pageable(LARGEST, 1);
    CHECK(cudaMallocHost(&pinned, LARGEST));
    copies("on_device", other, device);
    copies("to_pinned", pinned, device);
    copies("from_pinned", device, pinned);
    copies("to_pageable", pageable.data(), device);
    copies("from_pageable", device, pageable.data());
    by_size("memset", [=](size_t bytes) { return cudaMemsetAsync(device, 1, bytes); });
}
