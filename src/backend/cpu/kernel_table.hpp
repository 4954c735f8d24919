// The single-threaded kernels, once for each instruction set.
// Nothing here may have code: the linker would merge copies built for different processors.
#pragma once

#include "core/long_sum.hpp"
#include "core/scalars.hpp"

namespace eigenscape::detail {

/// A row of a block of recent sums, and its row among the totals.
struct Carry {
  Index from;
  Index to;
};

/// Contiguous vectors, `stride` scalars apart.
template <class T>
struct Columns {
  T* data;
  Index stride;
};

/// `count` vectors aᵢ of a matrix, and `width` vectors xⱼ and yⱼ, all of one length.
template <class T, class Entry = T>
struct DenseJob {
  Columns<const Entry> a;
  Index count;
  Index length;
  Index width;
  Columns<const T> x;
  Columns<T> y;
};

/// Each real or imaginary part is an integer. There are eight vectors, with a multiple of eight in
/// each.
template <class T>
using RoundedJob = DenseJob<T, std::int32_t>;

/// Of one vector.
struct Rounding {
  double unit;
  double squared_norm;
};

/// Of two vectors that share 32-bit words. The first is the low half, and the second the whole word
/// over 2¹⁶.
struct CoarsePair {
  double units[2];
  double squared_errors[2];
  double squared_norms[2];
};

inline constexpr Index coarse_padding = 16;
inline constexpr Index most_coarse_pairs = 16;

/// An even number of such pairs, one after another, each padded to `length`. Their vectors aᵢ are
/// taken as 32-bit integers.
struct CoarseJob {
  const std::int32_t* words;
  Index pairs;
  Index length;
  const double* weights;
  Index width;
  Columns<const float> x;
  Columns<float> y;
};

/// Lines [first, last) of a compressed matrix, and row-major blocks of width 1, 2, 4 or 8.
template <class T, class I>
struct SparseJob {
  const I* offsets;
  const I* indices;
  const T* values;
  bool conjugate;
  Index first;
  Index last;
  Index width;
  const T* x;
  Index prefetch_end;  ///< Rows of x are fetched early for the entries before this one.
};

struct GatherTerms {
  double alpha;
  double beta;
  double gamma;
  double of_diagonal = 0;
  const double* diagonal = nullptr;  ///< This times `of_diagonal` is added to β, line by line.
  const double* scaling = nullptr;   ///< The matrix is SAS, and the job's x already holds Sx.
};

inline constexpr int slice_height = 8;
/// The kinds of a slice whose rows are equally long. In a banded one they are also neighbours, and
/// each has the pattern of the one before, moved by a column.
inline constexpr std::int32_t even_slice = -1;
inline constexpr std::int32_t banded_slice = -2;

/// A window of rows from `first` on, and a row-major block of width 1, 2 or 4. Floats also come in
/// octets, whose sums are floats too.
///
/// For each slice the stream has its kind or else its height, the length that its rows share, their
/// numbers, and their indices column by column. A banded slice has only its first row's. One
/// without a kind goes on with the rest of each row: a count, and the indices.
template <class T>
struct SlicedJob {
  const std::int32_t* stream;
  const std::int32_t* stream_end;
  const T* values;  ///< In the same order. Null for ones.
  Index first;
  Index width;
  const T* x;
};

inline constexpr int octet = 8;
inline constexpr int octet_group = 6;

struct OctetJob {
  float* y;
  const float* x;
  const float* z;
  Index rows;
};

/// For row-major blocks with eight floats in a row, and `octet_group` vectors vⱼ.
struct OctetKernels {
  /// y ← y ⊙ of_y + x ⊙ of_x, and then products += Σ y ⊙ z.
  void (*combine)(const OctetJob&, const float* of_y, const float* of_x, double* products);
  /// Row j of `dots` += vⱼᵀy.
  void (*dots)(Columns<const float> vectors, const float* y, Index rows, double* dots);
  /// y += Σ vⱼ (row j of c).
  void (*updates)(Columns<const float> vectors, const float* c, Index rows, float* y);
};

template <class R>
struct ThreeTermJob {
  const R* older;
  const R* newer;
  R* w;
  Index length;
};

template <class R>
struct ThreeTermKernels {
  /// dots += (olderᵀw, newerᵀw).
  void (*dots)(const ThreeTermJob<R>&, double* dots);
  /// w loses these multiples of the two, and square += wᵀw.
  void (*update)(const ThreeTermJob<R>&, R of_older, R of_newer, double* square);
  void (*scale)(R* x, Index length, R factor);
};

inline constexpr int sturm_lanes = 16;

/// A symmetric tridiagonal matrix. No coupling is zero.
struct SturmJob {
  const double* diagonal;
  const double* squared_couplings;
  Index size;
};

/// The precise kernels take row-major blocks of this width, in double precision. Their sums have
/// two such rows for each of the result's: the high parts, and the low.
inline constexpr Index precise_width = 4;

template <class T, class I>
struct Line {
  const T* values;
  const I* indices;  ///< Null for 0, 1, 2, …
  Index count;
  bool conjugate;
};

template <class W>
struct FinishJob {
  const W* sums;
  Index rows;
  Index parts;
  Index stride;  ///< In rows of sums, from one part to the next.
  double alpha;
  double beta;
  double gamma;
  const W* x;
};

template <class T, class I>
struct SparseKernels {
  /// y[i − first] ← α (line i)·x + β x[i] + γ y[i − first]. Null real values are ones.
  void (*gather)(const SparseJob<T, I>&, T* y, const GatherTerms&);
  /// y += (line i)ᴴ x[i].
  void (*scatter)(const SparseJob<T, I>&, Wide<T>* y);
  /// y += (line i)ᴴ weights[i] (line i)·x. Null weights are ones.
  void (*gram)(const SparseJob<T, I>&, const Real<T>* weights, Wide<T>* y);
  /// sum += line·x, in twice the precision of T.
  void (*precise_gather)(const Line<T, I>&, const Wide<T>* x, Wide<T>* sum);
  /// sums += lineᵀ x for one row x, likewise.
  void (*precise_scatter)(const Line<T, I>&, const Wide<T>* x, Wide<T>* sums);
};

/// Columns of a unit lower triangle L, by rows: their own strict triangle, and then `below` rows.
///
/// A mixing has no triangle. Its columns are the first `width` of its listed rows, which are copied
/// to spare rows from `first` on.
template <class T>
struct Panel {
  const T* values;
  Index first_row;  ///< Where its rows are listed.
  std::int32_t first;
  std::int32_t width;
  std::int32_t below;
  bool is_mixing;
};

/// For a row-major block of width 1, 2, 4 or 8.
template <class T>
struct PanelJob {
  const Panel<T>* panels;
  Index count;
  const std::int32_t* rows;
  Index width;
  T* x;
};

/// So many packed rows of this depth stay in the second cache.
inline constexpr Index outer_height = 288;
inline constexpr Index deepest_outer = 65;

/// Rows [first_row, last_row) of C − XYᴴ.
template <class T>
struct OuterJob {
  T* const* columns;  ///< Where row 0 of each column of C is, or would be.
  Index cols;
  Columns<const T> x;
  Columns<const T> y;
  Index depth;
  bool is_lower;  ///< Nothing above the diagonal is touched.
  Index first_row;
  Index last_row;
};

/// A Hermitian matrix by columns and two vectors, padded with zeros to a multiple of eight.
template <class T>
struct SmallProductJob {
  Index size;
  const T* a;
  const T* x;
  T* y;
  const char* ahead;  ///< Bytes that are needed later, and may be fetched meanwhile.
  const char* ahead_end;
};

inline constexpr int cholesky_panel = 4;

/// The lower triangle of a Hermitian M by columns, after `added` columns X. The size is a multiple
/// of `cholesky_panel`, and the stride one of eight.
template <class T>
struct CholeskyJob {
  T* matrix;
  Index stride;
  Index size;
  Index added;
};

struct Rotation {
  double cosine;
  double sine;
};

/// Rotations of neighbouring columns, from the pair that ends at `last` down to `first`.
struct Chase {
  Index first;
  Index last;
};

inline constexpr Index rotation_panel = 32;

/// For a column-major panel whose stride is `rotation_panel`.
struct RotationJob {
  const Chase* chases;
  Index chase_count;
  const Rotation* rotations;
  Index rows;
};

inline constexpr Index line_fit_chunk = 64;

/// Lines [first, last) of a compressed matrix, each regressed on the factors that its indices name.
/// A factor is a row of `stride` numbers: `rank` of them, an offset or zero, and zeros.
struct LineFitJob {
  const std::int32_t* offsets;
  const std::int32_t* fitted_ends;  ///< Each line's entries from here on are held out.
  const std::int32_t* indices;
  const double* values;
  Index first;
  Index last;
  Index rank;
  bool has_offsets;
  Index stride;  ///< A multiple of eight, with room for the unknowns and one more.
  const double* fixed;
  double* free;  ///< The lines' own factors.
  double mean;
  double ridge;
  double offset_ridge;
  double relaxation;  ///< How far to go, as a multiple of the way to the solution.
  bool solves;
  bool measures;
  double* work;  ///< line_fit_chunk + stride + 2 rows, zero at first.
};

/// Sums of squared residuals.
struct LineFitErrors {
  double fitted;
  double held_out;
};

/// Rows of `factors`, `steps` and `sums` are `stride` apart, and padded with zeros from `width` on.
/// Each entry's weight is the change that `steps` make, or without those it is given. It is stored
/// in `images`, or without those it weighs the other line's factor in this line's sum.
struct LineTangentJob {
  const std::int32_t* offsets;
  const std::int32_t* indices;
  Index first;
  Index last;
  Index width;
  Index stride;
  const double* factors;
  const double* steps;
  const double* weights;
  double* images;
  double* sums;
};

/// Of the lines that are transformed together, for each of their entries: two cache lines.
inline constexpr Index strip_bytes = 128;

/// Lines of interleaved complex numbers, which are transformed in place. Strides count those.
template <class R>
struct FourierJob {
  R* data;
  Index length;
  Index step;  ///< From one entry of a line to the next.
  Index lines;
  Index line_stride;
  const int* radices;   ///< Their product is the length.
  const R* roots;       ///< exp(−2πik/length) for each k.
  const Index* places;  ///< Where the butterflies leave each frequency, up to the length itself.
  bool is_inverse;
  R scale;
  R* work;  ///< `strip_bytes` for each entry of a line, and of the largest butterfly.
};

/// y ← mask ⊙ x, for interleaved complex numbers.
template <class R>
struct MaskJob {
  const R* mask;
  const R* x;
  R* y;
  Index count;
  bool conjugates;  ///< The mask.
  bool adds;        ///< To y.
};

template <class R>
struct PlaneKernels {
  void (*transform)(const FourierJob<R>&);
  void (*mask)(const MaskJob<R>&);
};

/// `rows` rows of a matrix, cut into `strips` strips of `CovarianceKernel::strip` columns. Each
/// strip is contiguous and row-major. `sums` has a row-major square for each pair of strips (i, j ≤
/// i).
template <class R>
struct CovarianceJob {
  const R* panel;
  Index rows;
  Index strips;
  double* sums;
};

template <class R>
struct CovarianceKernel {
  Index strip;
  /// Square (i, j) += (strip i)ᵀ(strip j).
  void (*add)(const CovarianceJob<R>&);
};

template <class T>
struct Kernels {
  /// out(i, j) += aᵢᴴxⱼ.
  void (*dots)(const DenseJob<T>&, Columns<Wide<T>> out);
  /// yⱼ += Σᵢ aᵢ c(i, j).
  void (*updates)(const DenseJob<T>&, Columns<const T> c);
  /// y += Hx, where H is Hermitian and holds what columns [first, count) of a have on and above
  /// the diagonal, in their first `length` rows. That is a multiple of eight, or at least `count`.
  void (*hermitian)(const DenseJob<T>&, Index first);
  /// yⱼ += Σᵢ aᵢ weights[i] aᵢᴴxⱼ. Null weights are ones.
  void (*gram)(const DenseJob<T>&, const Real<T>* weights);
  SparseKernels<T, std::int32_t> sparse32;
  SparseKernels<T, std::int64_t> sparse64;
  /// x ← Lx or L⁻¹x, and the same with Lᴴ. Factors are always in double precision.
  void (*lower)(const PanelJob<Wide<T>>&, bool solve);
  void (*lower_adjoint)(const PanelJob<Wide<T>>&, bool solve);
  /// C ← C − XYᴴ.
  void (*subtract_outer)(const OuterJob<Wide<T>>&);
  /// y += Hx, where H is Hermitian and has aᵢ units[i] at the top of column first + i.
  void (*rounded_mirrored)(const RoundedJob<Wide<T>>&, const double* units, Index first);
  /// `dots` with these vectors, and `updates` with those `lag` integers before them.
  void (*rounded_pipelined)(const RoundedJob<Wide<T>>&, const double* units,
                            const double* earlier_units, Index lag, Columns<const Wide<T>> c,
                            Columns<Wide<T>> out);
  /// y += Ax, from the lower triangle and the 8 × 8 blocks on the diagonal.
  void (*small_product)(const SmallProductJob<T>&);
  /// Whether M + XXᴴ has a Cholesky factor, which overwrites M.
  bool (*small_cholesky)(const CholeskyJob<T>&);
  CovarianceKernel<Real<T>> covariance;
  /// y ← α Σ parts + βx + γy, rounded once.
  void (*precise_finish)(const FinishJob<Wide<T>>&, Wide<T>* y);
  /// totals += recent, and recent ← what that addition lost.
  void (*carry)(T* recent, Wide<T>* totals, Index count);
  /// The same for some rows of row-major blocks.
  void (*carry_rows)(const Carry* rows, Index count, Index width, T* recent, Wide<T>* totals);
  /// The dense kernels add several vectors to y at a time. So many may go between two carries.
  Index longest_band;
  PlaneKernels<Real<T>> planes;
  ThreeTermKernels<Real<T>> three_term;
};

struct KernelTable {
  const char* name;
  Kernels<float> real32;
  Kernels<double> real64;
  Kernels<std::complex<float>> complex32;
  Kernels<std::complex<double>> complex64;
  LineFitErrors (*fit_lines)(const LineFitJob&);
  /// To the nearest multiples of a unit that fit, padded with zeros to a multiple of eight.
  Rounding (*round)(const double* from, Index count, std::int32_t* to);
  void (*rotate)(const RotationJob&, double* panel);
  /// As `gather` and `scatter`, for widths 8 and 16, with short sums in single precision.
  void (*gather_singles)(const SparseJob<float, std::int32_t>&, float* y, double alpha);
  void (*scatter_singles)(const SparseJob<float, std::int32_t>&, float* y);
  void (*tangent_lines)(const LineTangentJob&);
  /// As `gather`.
  void (*slices32)(const SlicedJob<float>&, float* y, const GatherTerms&);
  void (*slices64)(const SlicedJob<double>&, double* y, const GatherTerms&);
  OctetKernels octets;
  CoarsePair (*pack_pair)(const double* first, const double* second, Index length,
                          std::int32_t* words);
  /// yⱼ += Σᵢ aᵢ weights[i] aᵢᵀxⱼ.
  void (*coarse_gram)(const CoarseJob&);
  /// How many eigenvalues lie above each of `sturm_lanes` shifts.
  void (*count_above)(const SturmJob&, const double* shifts, double* counts);
};

extern const KernelTable kernels_baseline;
extern const KernelTable kernels_v3;
extern const KernelTable kernels_v4;

}  // namespace eigenscape::detail
