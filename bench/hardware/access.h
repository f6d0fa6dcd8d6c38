// Single memory instructions as types, and the offsets that a warp's lanes give them.
// `at` returns what the instruction loaded, or zeros.
#pragma once

#include "hardware.h"

#include <set>

#define ACCESS(Name, width, instruction)                                                           \
    struct Name {                                                                                  \
        static constexpr int bytes = width;                                                        \
        static __device__ uint4 at(char *address, unsigned value)                                  \
        {                                                                                          \
            uint4 v = {};                                                                          \
            instruction;                                                                           \
            return v;                                                                              \
        }                                                                                          \
    }
#define LOAD4(Name, op, ADDRESS)                                                                   \
    ACCESS(Name, 4, asm volatile(op " %0, [%1];" : "=r"(v.x) : ADDRESS))
#define LOAD8(Name, op, ADDRESS)                                                                   \
    ACCESS(Name, 8, asm volatile(op " {%0, %1}, [%2];" : "=r"(v.x), "=r"(v.y) : ADDRESS))
#define LOAD16(Name, op, ADDRESS)                                                                  \
    ACCESS(Name, 16,                                                                               \
           asm volatile(op " {%0, %1, %2, %3}, [%4];"                                              \
                        : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)                               \
                        : ADDRESS))
#define STORE(Name, width, op, operands, ADDRESS)                                                  \
    ACCESS(Name, width,                                                                            \
           asm volatile(op " [%0], " operands ";" ::ADDRESS, "r"(value), "r"(value * 3),           \
                        "r"(value * 5), "r"(value * 7)))
#define STORE4(Name, op, ADDRESS) STORE(Name, 4, op, "%1", ADDRESS)
#define STORE8(Name, op, ADDRESS) STORE(Name, 8, op, "{%1, %2}", ADDRESS)
#define STORE16(Name, op, ADDRESS) STORE(Name, 16, op, "{%1, %2, %3, %4}", ADDRESS)
#define ATOM(Name, op, ADDRESS)                                                                    \
    ACCESS(Name, 4, asm volatile(op " %0, [%1], %2;" : "=r"(v.x) : ADDRESS, "r"(value)))
#define GLOBAL "l"(address)

LOAD4(Load4, "ld.global.b32", GLOBAL);
LOAD8(Load8, "ld.global.v2.b32", GLOBAL);
LOAD16(Load16, "ld.global.v4.b32", GLOBAL);
LOAD4(LoadL2x4, "ld.global.cg.b32", GLOBAL);
LOAD16(LoadL2x16, "ld.global.cg.v4.b32", GLOBAL);
STORE4(Store4, "st.global.b32", GLOBAL);
STORE8(Store8, "st.global.v2.b32", GLOBAL);
STORE16(Store16, "st.global.v4.b32", GLOBAL);
STORE4(RedU32, "red.global.add.u32", GLOBAL);
STORE4(RedF32, "red.global.add.f32", GLOBAL);
ATOM(AtomU32, "atom.global.add.u32", GLOBAL);
ATOM(AtomF32, "atom.global.add.f32", GLOBAL);

__device__ inline unsigned fold(uint4 v)
{
    return v.x ^ v.y ^ v.z ^ v.w;
}

// Independent accesses that a warp issues before it waits for any of them.
constexpr int BATCH = 8;

template <class Access, class Address> __device__ unsigned batch(unsigned value, Address address)
{
    uint4 loaded[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        loaded[k] = Access::at(address(k), value);
    unsigned sum = 0;
#pragma unroll
    for (int k = 0; k < BATCH; k++)
        sum ^= fold(loaded[k]);
    return sum;
}

struct Lanes {
    unsigned offset[WARP];

    // How many aligned pieces of `size` bytes the lanes touch.
    int pieces(int size) const
    {
        std::set<unsigned> touched;
        for (unsigned at : offset)
            touched.insert(at / size);
        return touched.size();
    }

    // The whole lines from offset 0 to the last one touched, in bytes.
    unsigned extent() const
    {
        return (*std::max_element(offset, offset + WARP) / LINE + 1) * LINE;
    }
};

template <class Offset> Lanes lanes_at(Offset offset)
{
    Lanes lanes;
    for (int lane = 0; lane < WARP; lane++)
        lanes.offset[lane] = offset(lane);
    return lanes;
}

inline Lanes strided(int stride, int first = 0)
{
    return lanes_at([=](int lane) { return first + lane * stride; });
}

// Rows of `row` bytes, `pitch` apart, covered by lanes of `width` bytes.
inline Lanes rows(int width, int row, int pitch)
{
    return lanes_at([=](int lane) { return lane * width / row * pitch + lane * width % row; });
}

// `used` bytes of each line, at a place that moves from line to line so as to favour no bank.
inline Lanes part_of_lines(int width, int used)
{
    return lanes_at([=](int lane) {
        int line = lane * width / used;
        return line * LINE + line * std::max(used, SECTOR) % LINE + lane * width % used;
    });
}
