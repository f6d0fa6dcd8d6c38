// nvcc: -O2 -arch=sm_90
// Sparse matrices, graphs, searching, sorting and hashing.
#include "../device.h"
#include "../graph.h"
#include <algorithm>

// Eight lanes per row.
KERNEL spmv_csr(float *__restrict__ y, const int *__restrict__ start,
                const int *__restrict__ column, const float *__restrict__ value,
                const float *__restrict__ x)
{
    int row = thread_index() / 8;
    float s = 0;
    for (int e = start[row] + threadIdx.x % 8; e < start[row + 1]; e += 8)
        s += value[e] * x[column[e]];
    s = warp_reduce<Sum, 8>(s);
    if (threadIdx.x % 8 == 0)
        y[row] = s;
}

// One level of a breadth-first search: the frontier claims its unvisited neighbours.
KERNEL bfs_step(int *next, const int *level, const int *start, const int *neighbour, int depth)
{
    int v = thread_index();
    if (level[v] != depth)
        return;
    for (int e = start[v]; e < start[v + 1]; e++)
        if (level[neighbour[e]] > depth)
            atomicMin(&next[neighbour[e]], v);
}

KERNEL binary_search(int *place, const uint32_t *sorted, const uint32_t *keys, int n)
{
    uint32_t key = keys[thread_index()];
    int lo = 0, hi = n;
    while (lo < hi) {
        int mid = (lo + hi) / 2;
        if (sorted[mid] < key)
            lo = mid + 1;
        else
            hi = mid;
    }
    place[thread_index()] = lo;
}

// Inclusive prefix sums of each run of 1024 values.
KERNEL scan_blocks(int4 *out, const int4 *in)
{
    __shared__ int totals[8];
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int4 v = in[thread_index()];
    v.y += v.x, v.z += v.y, v.w += v.z;
    int s = warp_scan(v.w);
    if (lane == 31)
        totals[warp] = s;
    __syncthreads();
    s -= v.w;
    for (int w = 0; w < warp; w++)
        s += totals[w];
    out[thread_index()] = {v.x + s, v.y + s, v.z + s, v.w + s};
}

// Sorts each run of 1024 keys in shared memory.
KERNEL bitonic_sort(uint32_t *keys)
{
    __shared__ uint32_t s[1024];
    int t = threadIdx.x;
    keys += blockIdx.x * 1024;
    s[t] = keys[t], s[t + 512] = keys[t + 512];
    for (int size = 2; size <= 1024; size *= 2)
        for (int stride = size / 2; stride; stride /= 2) {
            __syncthreads();
            int i = 2 * t - (t & (stride - 1));
            uint32_t a = s[i], b = s[i + stride];
            if ((a > b) == !(i & size))
                s[i] = b, s[i + stride] = a;
        }
    __syncthreads();
    keys[t] = s[t], keys[t + 512] = s[t + 512];
}

// A MinHash signature: each thread keeps the least of its own 64-bit hash of a document's tokens.
KERNEL minhash_signature(uint64_t *signature, const uint32_t *__restrict__ tokens, int length)
{
    uint64_t salt = mix64(threadIdx.x + 1), least = ~0ull;
    for (int i = 0; i < length; i++)
        least = min(least, mix64(tokens[blockIdx.x * length + i] ^ salt));
    signature[thread_index()] = least;
}

// One round of Floyd-Warshall on a matrix with a zero diagonal, so row and column k do not change.
KERNEL shortest_paths_round(int *distance, int n, int k)
{
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y,
        via = distance[y * n + k] + distance[k * n + x];
    if (via < distance[y * n + x])
        distance[y * n + x] = via;
}

int main()
{
    seed = 0xd1725e49u;
    {
        const int rows = 131072;
        Graph g(rows, 48);
        Buf<float> value(g.target.h.size(), sym), x(rows, sym), y(rows);
        spmv_csr<<<rows / 32, 256>>>(y.d, g.start.d, g.target.d, value.d, x.d);
        y.done("spmv_csr");
    }
    {
        const int n = 1 << 20;
        Graph g(n, 16);
        Buf<int> level(n, below(8)), parent(n, [] { return n; });
        bfs_step<<<n / 256, 256>>>(parent.d, level.d, g.start.d, g.target.d, 2);
        parent.done("bfs_step");
    }
    {
        const int n = 4000000, queries = 1 << 19;
        Buf<uint32_t> sorted(n, [at = 0u]() mutable { return at += rnd() % 2048; }),
            keys(queries, rnd);
        Buf<int> place(queries);
        binary_search<<<queries / 256, 256>>>(place.d, sorted.d, keys.d, n);
        verify("binary_search", place, 1, 0, [&](int i, int) {
            return std::lower_bound(sorted.h.begin(), sorted.h.end(), keys.h[i]) - sorted.h.begin();
        });
    }
    {
        const int n = 6 << 20;
        Buf<int> in(n, below(100)), out(n);
        scan_blocks<<<n / 1024, 256>>>((int4 *)out.d, (int4 *)in.d);
        out.done("scan_blocks");
    }
    {
        const int runs = 800;
        Buf<uint32_t> keys(runs * 1024, rnd);
        std::vector<uint32_t> sorted = keys.h;
        for (int r = 0; r < runs; r++)
            std::sort(&sorted[r * 1024], &sorted[r * 1024] + 1024);
        bitonic_sort<<<runs, 512>>>(keys.d);
        verify("bitonic_sort", keys, 1, 0, [&](int i, int) { return sorted[i]; });
    }
    {
        const int documents = 1000, length = 200;
        Buf<uint32_t> tokens(documents * length, rnd);
        Buf<uint64_t> signature(documents * 128);
        minhash_signature<<<documents, 128>>>(signature.d, tokens.d, length);
        signature.done("minhash_signature");
    }
    {
        const int n = 1024;
        Buf<int> distance(n * n,
                          [i = 0]() mutable { return i++ % (n + 1) ? 1 + rnd() % 1000 : 0; });
        shortest_paths_round<<<dim3(n / 16, n / 16), dim3(16, 16)>>>(distance.d, n, 317);
        distance.done("shortest_paths_round");
    }
}
