// A multistage mma.sync GEMM for any operand type, and the 3 x 3 convolution that maps onto it.
#pragma once
#include "host.h"
#include "mma_sync.h"

// C = A x B^T in BM x BN tiles, WM x WN per warp, ROW bytes of K per stage. Rows of 128 bytes are
// swizzled, shorter ones padded.
template <class Acc, auto MMA, int BM, int BN, int WM, int WN, int ROW, int STAGES>
struct BlockGemm {
    static constexpr int THREADS = BM / WM * (BN / WN) * 32, CHUNKS = ROW / 16,
                         PITCH = ROW == 128 ? ROW : ROW + 16, STAGE = (BM + BN) * PITCH,
                         SHARED = STAGES * STAGE;

    static dim3 grid(int m, int n)
    {
        return dim3(n / BN, m / BM);
    }
    static __device__ uint32_t at(unsigned row, unsigned chunk)
    {
        return row * PITCH + (ROW == 128 ? chunk ^ row % 8 : chunk) * 16;
    }

    // a and b (destination, row, byte of K) copy 16 bytes; out(row, column, x, y) takes two
    // results.
    template <class A, class B, class Out>
    static __device__ __forceinline__ void run(int k_bytes, A a, B b, Out out)
    {
        extern __shared__ __align__(128) char stages[];
        unsigned t = threadIdx.x, lane = t % 32, wm = t / 32 / (BN / WN) * WM,
                 wn = t / 32 % (BN / WN) * WN;
        int tiles = k_bytes / ROW;
        auto fetch = [&](int tile) {
            uint32_t s = saddr(stages) + tile % STAGES * STAGE, r = t / CHUNKS, c = t % CHUNKS;
            if (tile < tiles) {
#pragma unroll
                for (int i = 0; i < BM; i += THREADS / CHUNKS)
                    a(s + at(r + i, c), blockIdx.y * BM + r + i, tile * ROW + c * 16);
#pragma unroll
                for (int i = 0; i < BN; i += THREADS / CHUNKS)
                    b(s + at(BM + r + i, c), blockIdx.x * BN + r + i, tile * ROW + c * 16);
            }
            cp_commit();
        };
        Acc acc[WM / 16][WN / 8][4] = {};
        for (int tile = 0; tile < STAGES - 1; tile++)
            fetch(tile);
        for (int tile = 0; tile < tiles; tile++) {
            cp_wait<STAGES - 2>();
            __syncthreads();
            fetch(tile + STAGES - 1);
            uint32_t s = saddr(stages) + tile % STAGES * STAGE;
#pragma unroll
            for (int c = 0; c < CHUNKS; c += 2) {
                uint32_t fa[WM / 16][4], fb[WN / 4];
#pragma unroll
                for (int i = 0; i < WM / 16; i++)
                    ldm4(fa[i], s + at(wm + 16 * i + lane % 16, c + lane / 16));
#pragma unroll
                for (int j = 0; j < WN / 16; j++)
                    ldm4(fb + 4 * j,
                         s + at(BM + wn + 16 * j + lane % 8 + lane / 16 * 8, c + lane / 8 % 2));
#pragma unroll
                for (int i = 0; i < WM / 16; i++)
#pragma unroll
                    for (int j = 0; j < WN / 8; j++)
                        MMA(acc[i][j], fa[i], fb + 2 * j);
            }
        }
#pragma unroll
        for (int i = 0; i < WM / 8; i++)
#pragma unroll
            for (int j = 0; j < WN / 8; j++) {
                Acc *v = acc[i / 2][j] + i % 2 * 2;
                out(blockIdx.y * BM + wm + 8 * i + lane / 4,
                    blockIdx.x * BN + wn + 8 * j + lane % 4 * 2, v[0], v[1]);
            }
    }
};

// An operand that is a row-major matrix.
struct Rows {
    const void *base;
    int pitch;
    __device__ void operator()(uint32_t dst, int row, int byte) const
    {
        cp16(dst, (const char *)base + row * pitch + byte);
    }
};

// An operand whose rows are the zero-padded 3 x 3 patches of square NHWC images, PIXEL bytes a
// pixel.
template <int SIDE, int PIXEL> struct Patches {
    const void *base;
    __device__ void operator()(uint32_t dst, int pixel, int byte) const
    {
        int tap = byte / PIXEL, dy = tap / 3 - 1, dx = tap % 3 - 1;
        bool inside =
            (unsigned)(pixel / SIDE % SIDE + dy) < SIDE && (unsigned)(pixel % SIDE + dx) < SIDE;
        cp16_or_zero(dst,
                     (const char *)base +
                         (inside ? (pixel + dy * SIDE + dx) * PIXEL + byte % PIXEL : 0),
                     inside);
    }
};

// One output of that convolution, on the host.
template <class T>
static double conv3x3(const Buf<T> &x, const Buf<T> &w, int side, int channels, int pixel,
                      int filter)
{
    double s = 0;
    for (int tap = 0; tap < 9; tap++) {
        int dy = tap / 3 - 1, dx = tap % 3 - 1, row = pixel / side % side + dy,
            col = pixel % side + dx;
        if (row >= 0 && row < side && col >= 0 && col < side)
            s += dot_nt(x, w, pixel + dy * side + dx, filter * 9 + tap, channels);
    }
    return s;
}
