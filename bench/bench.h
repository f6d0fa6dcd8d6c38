// What the benchmarks share.
#pragma once

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

template <class T> T *upload(const std::vector<T> &host)
{
    T *device;
    EXPECT(!cudaMalloc(&device, host.size() * sizeof(T)));
    EXPECT(!cudaMemcpy(device, host.data(), host.size() * sizeof(T), cudaMemcpyDefault));
    return device;
}

template <class T> void download(std::vector<T> &host, const T *device)
{
    EXPECT(!cudaMemcpy(host.data(), device, host.size() * sizeof(T), cudaMemcpyDefault));
}

template <class Work> double seconds(Work work)
{
    auto start = std::chrono::steady_clock::now();
    work();
    EXPECT(!cudaGetLastError() && !cudaDeviceSynchronize());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// The GFLOP/s of C = A B^T on random n by n matrices.
template <class T, class Launch> double time_gemm(int n, Launch launch)
{
    std::vector<T> both(2 * n * n);
    std::vector<float> c(n * n);
    unsigned state = 1;
    for (T &value : both)
        value = (float)((state = state * 1664525 + 1013904223) >> 8) / (1 << 23) - 1;
    const T *a = upload(both);
    float *result = upload(c);
    double taken = seconds([&] { launch(a, a + n * n, result); });
    download(c, result);
    for (int i = 0; i < n * n; i += 4099) {
        double exact = 0;
        for (int k = 0; k < n; k++)
            exact += (double)both[i / n * n + k] * (double)both[(n + i % n) * n + k];
        EXPECT(fabs(c[i] - exact) < 1e-2);
    }
    return 2e-9 * n * n * n / taken;
}

inline int run_named(int count, char **words, std::map<std::string, double (*)()> workloads)
{
    EXPECT(count == 2 && workloads.count(words[1]));
    printf("%.9g\n", workloads[words[1]]());
    return 0;
}
