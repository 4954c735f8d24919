// Products in twice the working precision, by Dot2 of Ogita, Rump and Oishi (2005). A team of
// threads takes one row.
#include "backend/cuda/launch.cuh"

namespace eigenscape::detail::gpu {
namespace {

constexpr int precise_width = 4;

/// The unevaluated sum high + low.
struct Twofold {
  double high = 0;
  double low = 0;

  __device__ void add(Twofold term) {
    const double sum = high + term.high;
    const double taken = sum - high;
    low += (high - (sum - taken)) + (term.high - taken) + term.low;
    high = sum;
  }

  __device__ void add(double a, double x) {
    // A plain product could be fused into the sum, which would spoil its error.
    const double product = __dmul_rn(a, x);
    add({product, fma(a, x, -product)});
  }
};

/// One entry of a product.
template <class N>
struct PreciseSum {
  static constexpr int count = is_complex<N> ? 2 : 1;
  Twofold parts[count];

  __device__ void add(N entry, N factor) {
    const Complex<double> a = parts_of(entry);
    const Complex<double> x = parts_of(factor);
    parts[0].add(a.re, x.re);
    if constexpr (is_complex<N>) {
      parts[0].add(-a.im, x.im);
      parts[1].add(a.re, x.im);
      parts[1].add(a.im, x.re);
    }
  }

  __device__ void add_partners(int mask) {
    for (Twofold& part : parts) {
      part.add({from_partner(part.high, mask), from_partner(part.low, mask)});
    }
  }

  /// As `fused`.
  [[nodiscard]] __device__ N rounded(Fusion fusion, const N* x, const N* y) const {
    const Complex<double> given = parts_of(fusion.beta != 0 ? *x : N(0));
    const Complex<double> old = parts_of(fusion.gamma != 0 ? *y : N(0));
    const auto finish = [&](Twofold part, double of_x, double of_y) {
      Twofold sum{0, fusion.alpha * part.low};
      sum.add(fusion.alpha, part.high);
      sum.add(fusion.beta, of_x);
      sum.add(fusion.gamma, of_y);
      return sum.high + sum.low;
    };
    const double real = finish(parts[0], given.re, old.re);
    if constexpr (is_complex<N>) {
      return N(Complex<double>(real, finish(parts[1], given.im, old.im)));
    } else {
      return static_cast<N>(real);
    }
  }
};

template <class N>
struct DenseLines {
  Grid<const N> M;
  bool is_half;

  [[nodiscard]] __host__ __device__ Index count() const { return M.rows; }
  [[nodiscard]] __device__ Index row(Index k) const { return k; }
  [[nodiscard]] __device__ Index first(Index /*i*/) const { return 0; }
  [[nodiscard]] __device__ Index last(Index /*i*/) const { return M.cols; }
  [[nodiscard]] __device__ Index column(Index p) const { return p; }
  [[nodiscard]] __device__ N value(Index i, Index p) const {
    if (!is_half || p < i) {
      return M(i, p);
    }
    return p > i ? conjugated(M(p, i)) : N(Widened<N>(parts_of(M(i, i)).re));
  }
};

/// The rows of up to `window` entries or, given `long_rows`, the others.
template <class N, class I>
struct SparseLines {
  const I* offsets;
  const I* indices;
  const N* values;
  Index window;
  Index candidates;
  const Index* long_rows;

  [[nodiscard]] __host__ __device__ Index count() const { return candidates; }
  /// −1 for a row that is another team's.
  [[nodiscard]] __device__ Index row(Index k) const {
    if (long_rows == nullptr) {
      return last(k) - first(k) <= window ? k : -1;
    }
    return k == 0 || long_rows[k] != long_rows[k - 1] ? long_rows[k] : -1;
  }
  [[nodiscard]] __device__ Index first(Index i) const { return offsets[i]; }
  [[nodiscard]] __device__ Index last(Index i) const { return offsets[i + 1]; }
  [[nodiscard]] __device__ Index column(Index p) const { return indices[p]; }
  [[nodiscard]] __device__ N value(Index /*i*/, Index p) const { return values[p]; }
};

template <class N, class Lines>
__global__ void multiply_lines(Lines A, bool conjugates, int team, Grid<const N> X, Grid<N> Y,
                               Fusion fusion) {
  const Index k = thread_number() / team;
  const Index i = k < A.count() ? A.row(k) : -1;
  const Index lane = thread_number() % team;
  PreciseSum<N> sums[precise_width];
  if (i >= 0) {
    for (Index p = A.first(i) + lane; p < A.last(i); p += team) {
      const N entry = conjugated(A.value(i, p), conjugates);
#pragma unroll
      for (int j = 0; j < precise_width; ++j) {
        if (j < Y.cols) {
          sums[j].add(entry, X(A.column(p), j));
        }
      }
    }
  }
#pragma unroll
  for (int j = 0; j < precise_width; ++j) {
    for (int mask = team / 2; mask > 0 && j < Y.cols; mask /= 2) {
      sums[j].add_partners(mask);
    }
    if (i >= 0 && j < Y.cols && lane == 0) {
      Y(i, j) = sums[j].rounded(fusion, &X(i, j), &Y(i, j));
    }
  }
}

/// Rows have about `length` entries.
template <class T, class Lines>
void multiply_in_teams(const Gpu& gpu, Lines A, Index length, bool conjugates, ConstBlock<T> X,
                       Block<T> Y, Fusion fusion) {
  // Fewer entries for each thread would not repay the exchanges.
  constexpr Index least_entries = 8;
  int team = 1;
  while (team < warp_size && 2 * least_entries * team <= length) {
    team *= 2;
  }
  for (Index left = 0; left < Y.cols; left += precise_width) {
    const Index width = std::min<Index>(precise_width, Y.cols - left);
    launch(gpu, multiply_lines<Native<T>, Lines>, {pieces_of(A.count() * team, usual_threads)}, A,
           conjugates, team, native(X.columns(left, width)), native(Y.columns(left, width)),
           fusion);
  }
}

}  // namespace

template <Scalar T>
void precise_product(const Gpu& gpu, ConstBlock<T> M, bool is_half, bool conjugates,
                     ConstBlock<T> X, Block<T> Y, Fusion fusion) {
  multiply_in_teams<T>(gpu, DenseLines<Native<T>>{native(M), is_half}, M.cols, conjugates, X, Y,
                       fusion);
}

template <Scalar T, SparseIndex I>
void precise_product(const Gpu& gpu, const SparseRows<T, I>& A, bool conjugates, ConstBlock<T> X,
                     Block<T> Y, Fusion fusion) {
  constexpr Index window = SparseRows<T, I>::window;
  const auto lines = [&](Index count, const Index* long_rows) {
    return SparseLines<Native<T>, I>{A.offsets.data, A.indices.data, native(A.values.data),
                                     window,         count,          long_rows};
  };
  multiply_in_teams<T>(gpu, lines(A.rows, nullptr), (A.last - A.first) / A.rows, conjugates, X, Y,
                       fusion);
  multiply_in_teams<T>(gpu, lines(A.long_rows.rows, A.long_rows.data), window, conjugates, X, Y,
                       fusion);
}

#define INSTANTIATE(T)                                                                             \
  template void precise_product<T>(const Gpu&, ConstBlock<T>, bool, bool, ConstBlock<T>, Block<T>, \
                                   Fusion);                                                        \
  template void precise_product(const Gpu&, const SparseRows<T, std::int32_t>&, bool,              \
                                ConstBlock<T>, Block<T>, Fusion);                                  \
  template void precise_product(const Gpu&, const SparseRows<T, std::int64_t>&, bool,              \
                                ConstBlock<T>, Block<T>, Fusion);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail::gpu
