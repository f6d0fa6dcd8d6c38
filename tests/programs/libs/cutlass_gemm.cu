// nvcc: -O2 -std=c++17 --expt-relaxed-constexpr -DNDEBUG -gencode arch=compute_90a,code=compute_90a -I$CUTLASS
// CUTLASS's warp-specialised TMA GEMMs for Hopper, in bf16 and fp8, with clusters and ragged edges.
#include "../common.h"
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using namespace cutlass;
using cute::_1, cute::_128, cute::_2, cute::_64, cute::Shape;
const int M = 520, N = 392, K = 592;

template <class T> std::vector<T> random_matrix(Rng &r, size_t count)
{
    std::vector<float> wide = r.fill<float>(count, -3000000, 3000000, 1 << 20);
    return std::vector<T>(wide.begin(), wide.end());
}

template <class In, class Out, class Tile, class Cluster, class Schedule, class Ending>
void run(const char *label)
{
    using Epilogue = typename epilogue::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, Tile, Cluster, epilogue::collective::EpilogueTileAuto,
        float, float, Out, layout::RowMajor, 16 / sizeof(Out), Out, layout::RowMajor,
        16 / sizeof(Out), Ending>::CollectiveOp;
    using Loop = typename gemm::collective::CollectiveBuilder<
        arch::Sm90, arch::OpClassTensorOp, In, layout::RowMajor, 16 / sizeof(In), In,
        layout::ColumnMajor, 16 / sizeof(In), float, Tile, Cluster,
        gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
        Schedule>::CollectiveOp;
    using Gemm = gemm::device::GemmUniversalAdapter<
        gemm::kernel::GemmUniversal<Shape<int, int, int, int>, Loop, Epilogue>>;

    Rng r(7);
    Dev<In> a(random_matrix<In>(r, M * K)), b(random_matrix<In>(r, N * K));
    Dev<Out> c(random_matrix<Out>(r, M * N)), d(M * N);
    typename Gemm::Arguments arguments = {gemm::GemmUniversalMode::kGemm,
                                          {M, N, K, 1},
                                          {a.p, {K, {}, 0}, b.p, {K, {}, 0}},
                                          {{1.3f, 0.7f}, c.p, {N, {}, 0}, d.p, {N, {}, 0}}};
    Dev<u8> workspace(Gemm::get_workspace_size(arguments) + 1);
    CHECK((cudaError_t)Gemm::can_implement(arguments));
    CHECK((cudaError_t)Gemm()(arguments, workspace.p));
    show(label, d);
}

int main()
{
    run<bfloat16_t, float, Shape<_128, _128, _64>, Shape<_2, _1, _1>,
        gemm::KernelTmaWarpSpecializedCooperative, epilogue::TmaWarpSpecializedCooperative>(
        "bf16, cooperative");
    run<float_e4m3_t, bfloat16_t, Shape<_64, _128, _128>, Shape<_2, _2, _1>,
        gemm::KernelTmaWarpSpecializedPingpong, epilogue::TmaWarpSpecialized>("fp8, ping-pong");
}
