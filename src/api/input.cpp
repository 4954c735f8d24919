#include "api/input.hpp"

#include "operators/function_map.hpp"

namespace eigenscape::detail {
namespace {

/// The asymmetry that passes for rounding: that of entries which were computed one by one, or in
/// single precision where noise is taken.
constexpr double rounded_entries = 1e-12;
constexpr double noisy_entries = 1e-6;
/// That of an operator's products must stay well below the tolerance, or else leave four digits.
constexpr double tol_over_asymmetry = 100;
constexpr double noisy_products = 1e-4;
/// A wrong adjoint errs by about its own size, and no rounding by this share of it.
constexpr double adjoint_mismatch = 1e-3;
/// The probes' levels grow as its inverse square, which must not overflow.
constexpr double least_probability = 1e-100;
/// Entries that differ by less than this share would look equal at the usual digits.
constexpr double hidden_difference = 1e-4;
constexpr int usual_digits = 6;

/// Entries that differ by more than this share of their row are no noise of computing. The
/// symmetric part would then have other eigenvalues, and is not advised.
constexpr double structural_difference = 1e-4;

template <class T>
double asymmetry_of_entries(const Demand& demand) {
  return std::max(rounding_floor<T>, demand.takes_noisy_products ? noisy_entries : rounded_entries);
}

/// Where to go with a matrix that is not meant to be Hermitian.
std::string ways_for_unsymmetric(Role role) {
  if (!role.adjective.empty()) {
    return "";
  }
  return " For the eigenvalues of a general matrix use SciPy's eigs, and for its singular values "
         "svd. For a reversible Markov chain P with the stationary distribution p, pass diag(p) P, "
         "with p as the mass; that is symmetric only if the chain is reversible.";
}

/// Within this range of sizes, the check of the whole matrix leaves each row enough digits.
constexpr double even_range = 1e3;

/// The sizes of every `step`-th entry on the diagonal.
template <class T>
std::vector<double> diagonal_sizes(const StoredMatrix<T>& A, Index n, Index step = 1) {
  std::vector<Wide<T>> entries((n + step - 1) / step);
  const auto read = [&]<class Arrays>(const Arrays& X) {
    if constexpr (std::same_as<Arrays, std::monostate>) {
      std::ranges::copy(A.fetch_diagonal(step), entries.begin());
    } else {
      for (Index i = 0; i < n; i += step) {
        if constexpr (std::same_as<Arrays, MatrixRef<T>>) {
          entries[i / step] = X(i, i);
        } else {
          for (Index p = X.offsets[i]; p < X.offsets[i + 1]; ++p) {
            entries[i / step] += X.indices[p] == i ? X.values[p] : T{};
          }
        }
      }
    }
  };
  std::visit(read, A.on_host());
  std::vector<double> sizes(entries.size());
  std::ranges::transform(entries, sizes.begin(), [](Wide<T> entry) { return std::abs(entry); });
  return sizes;
}

/// Scales down each row and column whose size exceeds `level`, so that none hides the others.
template <class T>
bool is_asymmetric_when_levelled(const MapPointer<T>& A, const std::vector<double>& sizes,
                                 double level, const Demand& demand, std::uint64_t seed,
                                 Budget& budget) {
  // That magnifies the rounding of the small rows too.
  constexpr double leeway = 100;
  std::vector<Real<T>> scales(sizes.size());
  std::ranges::transform(sizes, scales.begin(), [&](double size) {
    return static_cast<Real<T>>(std::sqrt(level / std::max(size, level)));
  });
  const Space<T>& space = A->domain();
  const MapPointer<T> D = diagonal_map<T>(space, std::move(scales));
  return measure(product_map(space, D, product_map(space, A, D)), seed, budget).asymmetry >
         std::max(noisy_entries, leeway * asymmetry_of_entries<T>(demand));
}

/// A few huge entries, such as penalties, make any asymmetry elsewhere look like rounding.
template <class T>
void check_beside_huge_entries(const Measured<T>& A, const Demand& demand, std::uint64_t seed,
                               Budget& budget, Role role) {
  constexpr Index samples = 31;
  const Index n = A.map->domain().size;
  if (A.map->domain().team || A.map->entries() == nullptr) {
    return;
  }
  std::vector<double> sample = diagonal_sizes(*A.map->entries(), n, 1 + n / samples);
  const auto median = sample.begin() + (std::ssize(sample) - 1) / 2;
  std::ranges::nth_element(sample, median);
  const double harmless = std::max(even_range, noisy_entries / asymmetry_of_entries<T>(demand));
  if (*median > 0 && harmless * *median * A.scale < 1 &&
      is_asymmetric_when_levelled(A.map, diagonal_sizes(*A.map->entries(), n), *median, demand,
                                  seed, budget)) {
    refuse("the ", role.adjective, "matrix is not ", is_complex<T> ? "Hermitian" : "symmetric",
           " in its rows of usual size, though much larger ones hide that. If those rows are only "
           "rounding errors, average it with its transpose.",
           ways_for_unsymmetric(role));
  }
}

/// Names a pair of entries that disagree: (A − Aᴴ)x shows their row, and that row their column.
template <class T>
[[noreturn]] void refuse_asymmetry(const LinearMap<T>& A, std::uint64_t seed, Role role) {
  const char* property = is_complex<T> ? "Hermitian" : "symmetric";
  const char letter = role.letter;
  const std::string adjoint = text(letter, is_complex<T> ? "^H" : "^T");
  if (!A.is_stored()) {
    refuse("the ", role.adjective, "operator is not ", property, ": x.(", letter, "y) and (",
           letter, "x).y differ for random x and y. Check that it is linear and equals ", adjoint,
           ", or loosen tol if its products are inexact.", ways_for_unsymmetric(role));
  }
  const Space<T>& space = A.domain();
  const Tall<T> work = space.allocate(4);
  RandomColumns random{seed, Stream::input_check};
  space.fill_random(work.columns(3, 1), random);
  const auto widest_gap = [&](ConstBlock<T> vector) {
    const std::vector<double> half{0.5};
    const std::vector<double> minus_half{-0.5};
    A.apply(vector, work.columns(0, 1));
    A.apply_adjoint(vector, work.columns(1, 1));
    A.backend().copy(work.columns(2, 1), work.columns(0, 1));
    A.backend().add_scaled(work.columns(2, 1), work.columns(1, 1), minus_half, half);
    return space.largest_entries(work.columns(2, 1))[0].row;
  };
  const Index i = widest_gap(work.columns(3, 1));
  space.fill_identity(work.columns(3, 1), i);
  const Index j = widest_gap(work.columns(3, 1));
  space.fill_identity(work.columns(3, 1), j);
  const Small<T> row = space.inner(work.columns(3, 1), work.columns(0, 2));
  const T upper = static_cast<T>(conjugate(row(0, 1))) + T{};
  const auto lower = static_cast<T>(row(0, 0));
  const bool is_close = std::abs(upper - conjugate(lower)) < hidden_difference * std::abs(upper);
  const int count = is_close ? std::numeric_limits<Real<T>>::max_digits10 : usual_digits;
  const double largest = std::abs(space.largest_entries(work.columns(1, 1))[0].value);
  const bool is_noise =
      role.is_measurement || std::abs(upper - conjugate(lower)) < structural_difference * largest;
  const bool lacks_twin = upper == T{} || lower == T{};
  const std::string remedy = is_noise
                                 ? text(" If that is noise, pass (", letter, " + ", adjoint, ")/2.")
                                 : ways_for_unsymmetric(role);
  refuse("the ", role.adjective, "matrix is not ", property, ": ", letter, "[", i, ", ", j,
         "] = ", digits(upper, count),
         i == j ? " is not real"
                : text(" but ", letter, "[", j, ", ", i, "] = ", digits(lower, count)),
         " (indices from 0).",
         lacks_twin ? " If only one triangle is stored, fill in the other." : "",
         remedy.empty() && !lacks_twin ? " Check how it was assembled." : remedy);
}

}  // namespace

void check_shape(Index rows, Index cols, Index k) {
  if (rows != cols) {
    refuse("the matrix is ", rows, " x ", cols,
           ", not square. Eigenpairs need a square matrix; svd finds the singular values of any.");
  }
  if (k < 1 || k > rows) {
    refuse("k is ", k, ". For a matrix of size ", rows, ", choose k from 1 to ", rows, ".");
  }
}

void check_limits(std::optional<double> tol, std::optional<Index> max_products,
                  std::optional<double> time_limit) {
  if (tol && !(*tol >= 0 && *tol < 1)) {
    refuse("tol is ", *tol, ". Choose it below 1, or 0 for all that rounding allows.");
  }
  if (max_products && *max_products < 1) {
    refuse("max_products is ", *max_products, ". Choose a positive count.");
  }
  if (time_limit && !(*time_limit >= 0)) {
    refuse("time_limit is ", *time_limit, ". Choose zero or more seconds.");
  }
}

void check_probability(double failure_probability) {
  if (!(failure_probability >= least_probability && failure_probability < 1)) {
    refuse("failure_probability is ", failure_probability, ". Choose it from ", least_probability,
           " to below 1.");
  }
}

template <Scalar T>
Measured<T> check_hermitian(const MapPointer<T>& A, const Demand& demand, std::uint64_t seed,
                            Budget& budget, Role role) {
  Measured<T> measured = measure(A, seed, budget, role);
  const bool is_stored = A->is_stored();
  const bool is_noisy = demand.takes_noisy_products;
  const double of_entries = asymmetry_of_entries<T>(demand);
  const double of_products = is_noisy ? noisy_products : demand.tol / tol_over_asymmetry;
  if (measured.asymmetry > (is_stored ? of_entries : std::max(of_entries, of_products))) {
    refuse_asymmetry<T>(*A, seed, role);
  }
  check_beside_huge_entries(measured, demand, seed, budget, role);
  measured.noise = is_stored ? measured.noise_of_asymmetry() : 0;
  measured.map = as_hermitian(A);
  measured.viewed = A->entries() != nullptr && !A->entries()->is_dense() ? A : nullptr;
  return measured;
}

template <Scalar T>
void check_hermitian_by_mass(const MapPointer<T>& A, const LinearMap<T>& mass, const Demand& demand,
                             std::uint64_t seed, Budget& budget) {
  if (A->domain().team || mass.entries() == nullptr || !A->is_stored()) {
    return;
  }
  const std::vector<double> masses = diagonal_sizes(*mass.entries(), A->domain().size);
  double lightest = infinity;
  for (const double size : masses) {
    lightest = size > 0 ? std::min(lightest, size) : lightest;
  }
  if (std::ranges::max(masses) > even_range * lightest &&
      is_asymmetric_when_levelled(A, masses, lightest, demand, seed, budget)) {
    refuse("the matrix is not ", is_complex<T> ? "Hermitian" : "symmetric",
           " where the mass is small, though it nearly is as a whole. If it is diag(p) P, the "
           "Markov chain P is not reversible. For the eigenvalues of a general matrix use SciPy's "
           "eigs.");
  }
}

template <Scalar T>
void check_adjoint(const LinearMap<T>& A, std::uint64_t seed) {
  RandomColumns random{seed, Stream::input_check};
  const Tall<T> x = A.domain().allocate(2);
  const Tall<T> y = A.range().allocate(2);
  const Tall<T> back = A.domain().allocate(2);
  A.domain().fill_random(x, random);
  A.range().fill_random(y, random);
  A.apply_adjoint(y, back);
  const Tall<T> forth = A.apply_to(x);
  const Small<T> gap = combination(1, A.range().inner(y, forth), -1, A.domain().inner(back, x));
  if (std::sqrt(frobenius_inner(gap, gap)) >
      adjoint_mismatch * std::ranges::max(A.range().norms(forth))) {
    refuse(
        "the operator's two products do not match: y.(Ax) and (A^H y).x differ for random x and "
        "y. Check that the second (rmatvec, apply_adjoint) is the conjugate transpose.");
  }
}

template <Scalar T>
void check_vectors(MatrixRef<T> vectors, const Space<T>& space, std::string_view role) {
  const Index n = space.size;
  if ((vectors.rows != n && vectors.rows != space.local_rows) || vectors.cols < 1 ||
      vectors.cols > n) {
    refuse(role, " is ", vectors.rows, " x ", vectors.cols, ". Pass from 1 to ", n,
           " vectors of length ", n, ", as columns",
           space.team ? text(", or this rank's ", space.local_rows, " rows of them.") : ".");
  }
  const std::vector<Entry<T>> largest = space.largest_entries(space.upload(vectors));
  for (Index j = 0; j < vectors.cols; ++j) {
    if (!is_finite(largest[j].value)) {
      refuse(role, "[", largest[j].row, ", ", j,
             "] (indices from 0) is NaN or infinite. Pass finite vectors.");
    }
  }
}

template <Scalar T>
void check_output(MatrixRef<T> output, Index n, Index k, std::string_view role) {
  if (output.data != nullptr && (output.rows != n || output.cols != k)) {
    refuse(role, " is ", output.rows, " x ", output.cols, ". Make it ", n, " x ", k, ".");
  }
}

#define INSTANTIATE(T)                                                                        \
  template Measured<T> check_hermitian<T>(const MapPointer<T>&, const Demand&, std::uint64_t, \
                                          Budget&, Role);                                     \
  template void check_hermitian_by_mass<T>(const MapPointer<T>&, const LinearMap<T>&,         \
                                           const Demand&, std::uint64_t, Budget&);            \
  template void check_adjoint<T>(const LinearMap<T>&, std::uint64_t);                         \
  template void check_vectors<T>(MatrixRef<T>, const Space<T>&, std::string_view);            \
  template void check_output<T>(MatrixRef<T>, Index, Index, std::string_view);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
