// Compiled once for each instruction set.
#include "backend/cpu/kernels/carry.hpp"
#include "backend/cpu/kernels/coarse.hpp"
#include "backend/cpu/kernels/covariance.hpp"
#include "backend/cpu/kernels/dense.hpp"
#include "backend/cpu/kernels/fourier.hpp"
#include "backend/cpu/kernels/line_fit.hpp"
#include "backend/cpu/kernels/line_tangent.hpp"
#include "backend/cpu/kernels/octets.hpp"
#include "backend/cpu/kernels/outer.hpp"
#include "backend/cpu/kernels/precise.hpp"
#include "backend/cpu/kernels/rotations.hpp"
#include "backend/cpu/kernels/rounded.hpp"
#include "backend/cpu/kernels/singles.hpp"
#include "backend/cpu/kernels/sliced.hpp"
#include "backend/cpu/kernels/small_cholesky.hpp"
#include "backend/cpu/kernels/small_product.hpp"
#include "backend/cpu/kernels/sparse.hpp"
#include "backend/cpu/kernels/sturm.hpp"
#include "backend/cpu/kernels/triangular.hpp"

namespace eigenscape::detail {
namespace {

template <class T, class I>
constexpr SparseKernels<T, I> sparse{sparse_gather<T, I>, sparse_scatter<T, I>, sparse_gram<T, I>,
                                     precise_gather<T, I>, precise_scatter<T, I>};

template <class T>
constexpr Kernels<T> all{
    dense_dots<T>,
    dense_updates<T>,
    dense_hermitian<T>,
    dense_gram<T>,
    sparse<T, std::int32_t>,
    sparse<T, std::int64_t>,
    sweep_panels<Wide<T>, false>,
    sweep_panels<Wide<T>, true>,
    subtract_outer<Wide<T>>,
    rounded_mirrored<Wide<T>>,
    rounded_pipelined<Wide<T>>,
    small_product<T>,
    small_cholesky<T>,
    {covariance_strip<Real<T>>, add_covariance<Real<T>>},
    precise_finish<Wide<T>>,
    carry<T>,
    carry_rows<T>,
    tile_count<T, 4>* product_run,
    {transform_lines<Real<T>>, apply_mask<Real<T>>},
    {three_term_dots<Real<T>>, three_term_update<Real<T>>, scale_reals<Real<T>>}};

}  // namespace

constinit const KernelTable EIGENSCAPE_TABLE{EIGENSCAPE_TABLE_NAME,
                                             all<float>,
                                             all<double>,
                                             all<std::complex<float>>,
                                             all<std::complex<double>>,
                                             fit_lines,
                                             round_to_integers,
                                             rotate_columns,
                                             gather_singles,
                                             scatter_singles,
                                             tangent_lines,
                                             sliced_gather<float>,
                                             sliced_gather<double>,
                                             {combine_octets, dot_octets, update_octets},
                                             pack_pair,
                                             coarse_gram,
                                             count_above};

}  // namespace eigenscape::detail
