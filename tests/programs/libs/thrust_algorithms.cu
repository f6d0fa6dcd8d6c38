// nvcc: -arch=sm_90
// Thrust: radix and comparison sorts, scans, reductions, selection and a histogram by binary
// search.
#include "../common.h"
#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>
#include <thrust/extrema.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>
using thrust::device_vector;
const int N = 20011;

template <class T> void print(const char *label, const device_vector<T> &d, size_t n = ~0ull)
{
    std::vector<T> v(std::min(n, d.size()));
    thrust::copy_n(d.begin(), v.size(), v.begin());
    show(label, v);
}
struct ByLowByte {
    __device__ bool operator()(int a, int b) const
    {
        return (a & 255) < (b & 255);
    }
};
struct Ascending {
    __device__ bool operator()(int a, int b) const
    {
        return a < b;
    }
};
struct Multiple {
    int of;
    __device__ bool operator()(int x) const
    {
        return x % of == 0;
    }
};

int main()
{
    Rng r(1010);
    const device_vector<int> ints = r.fill<int>(N, -1000000, 1000000),
                             small = r.fill<int>(N, 0, 300);
    const device_vector<float> floats =
        r.fill<float>(N, -400, 400, 4); // every partial sum is exact
    device_vector<int> v = ints, keys = small, index(N), out(N);
    device_vector<float> f = floats, sums(N);
    thrust::sort(v.begin(), v.end());
    print("sort", v);
    v = ints;
    thrust::stable_sort(v.begin(), v.end(), ByLowByte());
    print("stable_sort with a comparator", v);
    thrust::sequence(index.begin(), index.end());
    thrust::stable_sort_by_key(f.begin(), f.end(), index.begin());
    print("stable_sort_by_key keys", f);
    print("stable_sort_by_key values", index);
    thrust::inclusive_scan(floats.begin(), floats.end(), sums.begin());
    print("inclusive_scan", sums);
    thrust::exclusive_scan(small.begin(), small.end(), out.begin(), 17);
    print("exclusive_scan", out);
    printf("reduce: %lld\n", thrust::reduce(ints.begin(), ints.end(), 0ll));
    printf("reduce floats: %a\n", thrust::reduce(floats.begin(), floats.end()));
    printf("max_element: %d\n",
           (int)(thrust::max_element(small.begin(), small.end()) - small.begin()));
    print("copy_if", out,
          thrust::copy_if(ints.begin(), ints.end(), out.begin(), Multiple{7}) - out.begin());
    thrust::sort(keys.begin(), keys.end(), Ascending());
    size_t groups =
        thrust::reduce_by_key(keys.begin(), keys.end(), floats.begin(), out.begin(), sums.begin())
            .first -
        out.begin();
    print("reduce_by_key", sums, groups);
    device_vector<int> bins(300);
    thrust::upper_bound(keys.begin(), keys.end(), thrust::counting_iterator<int>(0),
                        thrust::counting_iterator<int>(300), bins.begin());
    thrust::adjacent_difference(bins.begin(), bins.end(), bins.begin());
    print("histogram", bins);
    print("unique", f, thrust::unique(f.begin(), f.end()) - f.begin());
    return 0;
}
