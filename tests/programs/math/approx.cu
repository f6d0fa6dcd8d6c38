// nvcc: -arch=sm_90
// Approximate instructions, bit for bit: ex2, lg2, rcp, rsqrt, sqrt, sin, cos, tanh, div.approx,
// div.full; f64 and 16-bit forms.
const int N = 32768;
#include "../operands.h"

OP("ex2.approx.f32", 32, F32, NO, NO, NO, "ex2.approx.f32 %0, %1;")
OP("ex2.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "ex2.approx.f32 %0, %1;")
OP("ex2.approx.ftz.f32", 32, F32, NO, NO, NO, "ex2.approx.ftz.f32 %0, %1;")
OP("ex2.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "ex2.approx.ftz.f32 %0, %1;")
OP("lg2.approx.f32", 32, F32, NO, NO, NO, "lg2.approx.f32 %0, %1;")
OP("lg2.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "lg2.approx.f32 %0, %1;")
OP("lg2.approx.ftz.f32", 32, F32, NO, NO, NO, "lg2.approx.ftz.f32 %0, %1;")
OP("lg2.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "lg2.approx.ftz.f32 %0, %1;")
OP("rcp.approx.f32", 32, F32, NO, NO, NO, "rcp.approx.f32 %0, %1;")
OP("rcp.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "rcp.approx.f32 %0, %1;")
OP("rcp.approx.ftz.f32", 32, F32, NO, NO, NO, "rcp.approx.ftz.f32 %0, %1;")
OP("rcp.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "rcp.approx.ftz.f32 %0, %1;")
OP("rsqrt.approx.f32", 32, F32, NO, NO, NO, "rsqrt.approx.f32 %0, %1;")
OP("rsqrt.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "rsqrt.approx.f32 %0, %1;")
OP("rsqrt.approx.ftz.f32", 32, F32, NO, NO, NO, "rsqrt.approx.ftz.f32 %0, %1;")
OP("rsqrt.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "rsqrt.approx.ftz.f32 %0, %1;")
OP("sqrt.approx.f32", 32, F32, NO, NO, NO, "sqrt.approx.f32 %0, %1;")
OP("sqrt.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "sqrt.approx.f32 %0, %1;")
OP("sqrt.approx.ftz.f32", 32, F32, NO, NO, NO, "sqrt.approx.ftz.f32 %0, %1;")
OP("sqrt.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "sqrt.approx.ftz.f32 %0, %1;")
OP("sin.approx.f32", 32, F32, NO, NO, NO, "sin.approx.f32 %0, %1;")
OP("sin.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "sin.approx.f32 %0, %1;")
OP("sin.approx.ftz.f32", 32, F32, NO, NO, NO, "sin.approx.ftz.f32 %0, %1;")
OP("sin.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "sin.approx.ftz.f32 %0, %1;")
OP("cos.approx.f32", 32, F32, NO, NO, NO, "cos.approx.f32 %0, %1;")
OP("cos.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "cos.approx.f32 %0, %1;")
OP("cos.approx.ftz.f32", 32, F32, NO, NO, NO, "cos.approx.ftz.f32 %0, %1;")
OP("cos.approx.ftz.f32/moderate", 32, ANGLE, NO, NO, NO, "cos.approx.ftz.f32 %0, %1;")
OP("tanh.approx.f32", 32, F32, NO, NO, NO, "tanh.approx.f32 %0, %1;")
OP("tanh.approx.f32/moderate", 32, ANGLE, NO, NO, NO, "tanh.approx.f32 %0, %1;")
OP("div.approx.f32", 32, F32, F32, NO, NO, "div.approx.f32 %0, %1, %2;")
OP("div.approx.f32/moderate", 32, ANGLE, ANGLE, NO, NO, "div.approx.f32 %0, %1, %2;")
OP("div.approx.ftz.f32", 32, F32, F32, NO, NO, "div.approx.ftz.f32 %0, %1, %2;")
OP("div.approx.ftz.f32/moderate", 32, ANGLE, ANGLE, NO, NO, "div.approx.ftz.f32 %0, %1, %2;")
OP("div.full.f32", 32, F32, F32, NO, NO, "div.full.f32 %0, %1, %2;")
OP("div.full.f32/moderate", 32, ANGLE, ANGLE, NO, NO, "div.full.f32 %0, %1, %2;")
OP("div.full.ftz.f32", 32, F32, F32, NO, NO, "div.full.ftz.f32 %0, %1, %2;")
OP("div.full.ftz.f32/moderate", 32, ANGLE, ANGLE, NO, NO, "div.full.ftz.f32 %0, %1, %2;")
OP("rcp.approx.ftz.f64", 64, F64, NO, NO, NO, "rcp.approx.ftz.f64 %0, %1;")
OP("rsqrt.approx.ftz.f64", 64, F64, NO, NO, NO, "rsqrt.approx.ftz.f64 %0, %1;")
OP("rsqrt.approx.f64", 64, F64, NO, NO, NO, "rsqrt.approx.f64 %0, %1;")
OP("tanh.approx.f16", 16, F16, NO, NO, NO, "tanh.approx.f16 %0, %1;")
OP("tanh.approx.f16x2", 32, F16X2, NO, NO, NO, "tanh.approx.f16x2 %0, %1;")
OP("ex2.approx.f16", 16, F16, NO, NO, NO, "ex2.approx.f16 %0, %1;")
OP("ex2.approx.f16x2", 32, F16X2, NO, NO, NO, "ex2.approx.f16x2 %0, %1;")
OP("tanh.approx.bf16", 16, BF16, NO, NO, NO, "tanh.approx.bf16 %0, %1;")
OP("tanh.approx.bf16x2", 32, BF16X2, NO, NO, NO, "tanh.approx.bf16x2 %0, %1;")
OP("ex2.approx.ftz.bf16", 16, BF16, NO, NO, NO, "ex2.approx.ftz.bf16 %0, %1;")
OP("ex2.approx.ftz.bf16x2", 32, BF16X2, NO, NO, NO, "ex2.approx.ftz.bf16x2 %0, %1;")

int main(int argc, char **argv)
{
    Dev<u64> din(4 * N), dout(N);
    std::vector<u64> in(4 * N);
    std::vector<int> cls(N);
    for (const Case &c : cases) {
        if (argc > 1 && strcmp(argv[1], c.label))
            continue;
        make_inputs(c.label, c.kind, in, cls);
        CHECK(cudaMemcpy(din, in.data(), in.size() * 8, cudaMemcpyHostToDevice));
        CHECK(cudaMemset(dout, 0xcd, N * 8));
        c.kernel<<<N / 256, 256>>>(din, dout);
        report(c.label, in, cls, dout.get(), argc > 1);
    }
    return 0;
}
