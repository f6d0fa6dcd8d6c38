// nvcc: -arch=sm_90
// ldmatrix and stmatrix (x1, x2, x4, plain and .trans, shared and generic addresses, scattered
// rows) and movmatrix.
#include "tensor.h"

const int ROWS = 96; // shared memory holds 96 rows of 8 halves; lane i names row rows[i]

#define REGS1 "{%0}"
#define REGS2 "{%0,%1}"
#define REGS4 "{%0,%1,%2,%3}"
#define ADDRESS_shared "r"(smem_addr(p))
#define ADDRESS_generic "l"(p)
#define SPACE_shared ".shared"
#define SPACE_generic ""
#define TEXT_ldmatrix(N) REGS##N ", [%4];"
#define TEXT_stmatrix(N) "[%4], " REGS##N ";"

// Both the registers and the shared memory go back to the host, so whatever should stay unchanged
// is checked too.
#define KERNEL(OP, N, T, TRANS, SPACE)                                                             \
    __global__ void OP##_##N##_##T##_##SPACE(u16 *mem, u32 *regs, const int *rows)                 \
    {                                                                                              \
        __shared__ __align__(16) u16 s[ROWS * 8];                                                  \
        for (int i = threadIdx.x; i < ROWS * 8; i += 32)                                           \
            s[i] = mem[i];                                                                         \
        __syncwarp();                                                                              \
        u32 *r = regs + 4 * threadIdx.x;                                                           \
        u16 *p = s + 8 * rows[threadIdx.x];                                                        \
        asm volatile(#OP ".sync.aligned.m8n8.x" #N TRANS SPACE_##SPACE ".b16 " TEXT_##OP(N)        \
                     : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3])                              \
                     : ADDRESS_##SPACE                                                             \
                     : "memory");                                                                  \
        __syncwarp();                                                                              \
        for (int i = threadIdx.x; i < ROWS * 8; i += 32)                                           \
            mem[i] = s[i];                                                                         \
    }
#define SIZES(X, OP, T, TRANS)                                                                     \
    X(OP, 1, T, TRANS, shared)                                                                     \
    X(OP, 2, T, TRANS, shared) X(OP, 4, T, TRANS, shared) X(OP, 4, T, TRANS, generic)
#define ALL(X)                                                                                     \
    SIZES(X, ldmatrix, 0, "")                                                                      \
    SIZES(X, ldmatrix, 1, ".trans") SIZES(X, stmatrix, 0, "") SIZES(X, stmatrix, 1, ".trans")
ALL(KERNEL)

static void run(void (*kernel)(u16 *, u32 *, const int *), const char *name, int count, bool trans)
{
    bool load = name[0] == 'l';
    for (int pattern = 0; pattern < 2 + load; pattern++) {
        char label[96];
        snprintf(label, sizeof label, "%s rows=%s", name,
                 pattern == 0   ? "adjacent"
                 : pattern == 1 ? "scattered"
                                : "repeated");
        seed(label);
        std::vector<u16> mem = random_vector<u16>(ROWS * 8), regs = random_vector<u16>(32 * 8);
        std::vector<int> rows(32);
        for (int i = 0; i < 32; i++)
            rows[i] = pattern == 0 ? i : pattern == 1 ? (i * 37 + 11) % ROWS : rnd() % 5 * 8;
        Buf<u16> m(mem), r(regs);
        Buf<int> a(rows);
        kernel<<<1, 32>>>(m.p, (u32 *)r.p, a.p);
        for (int lane = 0; lane < 32; lane++)
            for (int i = 0; i < 2 * count; i++) {
                int row = lane / 4, col = lane % 4 * 2 + i % 2;
                u16 &cell = mem[8 * rows[i / 2 * 8 + (trans ? col : row)] + (trans ? row : col)],
                    &reg = regs[8 * lane + i];
                if (load)
                    reg = cell;
                else
                    cell = reg;
            }
        report(label, "bits", load ? r.read() : m.read(), r.read() == regs && m.read() == mem);
    }
}

__global__ void move(u32 *regs, int times)
{
    u32 x = regs[threadIdx.x];
    for (int i = 0; i < times; i++)
        asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(x));
    regs[threadIdx.x] = x;
}

int main()
{
#define RUN(OP, N, T, TRANS, SPACE)                                                                \
    run(OP##_##N##_##T##_##SPACE, #OP ".x" #N TRANS SPACE_##SPACE, N, T);
    ALL(RUN)
    for (int times = 1; times <= 2; times++) {
        const char *label = times == 1 ? "movmatrix once" : "movmatrix twice";
        seed(label);
        std::vector<u16> in = random_vector<u16>(3 * 64), want = in;
        for (int i = 0; times == 1 && i < 3 * 64; i++)
            want[i] = in[i / 64 * 64 + i % 8 * 8 + i % 64 / 8];
        Buf<u16> r(in);
        move<<<1, 96>>>((u32 *)r.p, times);
        report(label, "bits", r.read(), r.read() == want);
    }
}
