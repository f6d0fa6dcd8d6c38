// nvcc: -arch=sm_90
// CUB: device-wide radix sort, scan, reduce, select, run-length encoding and histogram; block and
// warp primitives.
#include "../common.h"
#include <cub/cub.cuh>
const int N = 30000;
#define CUB(FN, ...)                                                                               \
    do {                                                                                           \
        size_t bytes = 0;                                                                          \
        CHECK(cub::FN(nullptr, bytes, __VA_ARGS__));                                               \
        Dev<u8> temp(bytes + 1);                                                                   \
        CHECK(cub::FN(temp.p, bytes, __VA_ARGS__));                                                \
        SYNC();                                                                                    \
    } while (0)
struct Odd {
    __device__ bool operator()(u32 x) const
    {
        return x & 1;
    }
};

__global__ void block_level(const u32 *in, u32 *out)
{
    typedef cub::BlockLoad<u32, 128, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE> Load;
    typedef cub::BlockRadixSort<u32, 128, 4> Sort;
    typedef cub::BlockScan<u32, 128> Scan;
    typedef cub::WarpReduce<u32, 16> Reduce;
    __shared__ union {
        Load::TempStorage load;
        Sort::TempStorage sort;
        Scan::TempStorage scan;
        Reduce::TempStorage reduce[8];
    } temp;
    u32 v[4], *mine = out + blockIdx.x * 512 + threadIdx.x * 4;
    Load(temp.load).Load(in + blockIdx.x * 512, v);
    __syncthreads();
    Sort(temp.sort).Sort(v);
    for (int k = 0; k < 4; k++)
        mine[k] = v[k];
    __syncthreads();
    Scan(temp.scan).ExclusiveSum(v, v);
    for (int k = 0; k < 4; k++)
        mine[2048 + k] = v[k];
    __syncthreads();
    u32 sum = Reduce(temp.reduce[threadIdx.x / 16]).Sum(v[1]);
    if (threadIdx.x % 16 == 0)
        mine[4096] = sum;
}

int main()
{
    Rng r(1111);
    Dev<u32> keys(r.bits<u32>(N)), sorted(N), out(N), blocks(3 * 2048);
    Dev<float> f(r.fill<float>(N, -256, 256, 8)), g(N), one(1),
        segments(5); // every partial sum is exact
    Dev<u8> bytes8(r.fill<u8>(N, 0, 3)), runs(N), pixels(r.bits<u8>(N));
    Dev<int> count(1), lengths(N), bins(256), offsets(std::vector<int>{0, 1, 1, 700, 9000, N});
    CUB(DeviceRadixSort::SortPairs, keys.p, sorted.p, f.p, g.p, N);
    show("SortPairs keys", sorted);
    show("SortPairs values", g);
    CUB(DeviceRadixSort::SortKeysDescending, f.p, g.p, 1000);
    show("SortKeysDescending, one tile", g);
    CUB(DeviceScan::ExclusiveSum, keys.p, out.p, N);
    show("ExclusiveSum", out);
    CUB(DeviceScan::InclusiveSum, f.p, g.p, N);
    show("InclusiveSum of floats", g);
    CUB(DeviceReduce::Sum, f.p, one.p, N);
    show("Sum", one);
    CUB(DeviceReduce::Min, keys.p, out.p, N);
    show("Min", out.get().data(), 1);
    CUB(DeviceSegmentedReduce::Sum, f.p, segments.p, 5, offsets.p, offsets.p + 1);
    show("segmented Sum", segments);
    CUB(DeviceSelect::If, keys.p, out.p, count.p, N, Odd());
    show("Select::If", out.get().data(), count.get()[0]);
    CUB(DeviceRunLengthEncode::Encode, bytes8.p, runs.p, lengths.p, count.p, N);
    show("run lengths", lengths.get().data(), count.get()[0]);
    CUB(DeviceHistogram::HistogramEven, pixels.p, bins.p, 257, 0, 256, N);
    show("HistogramEven", bins);
    block_level<<<4, 128>>>(keys, blocks);
    show_rows(blocks, {"BlockRadixSort", "BlockScan", "WarpReduce"});
    return 0;
}
