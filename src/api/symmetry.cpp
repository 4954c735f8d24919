#include "api/symmetry.hpp"

#include "operators/function_map.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// The asymmetry that passes for rounding: that of entries which were computed one by one, or in
/// single precision where noise is taken.
constexpr double rounded_entries = 1e-12;
constexpr double noisy_entries = 1e-6;
/// That of an operator's products must stay well below the tolerance, or else leave four digits.
constexpr double tol_over_asymmetry = 100;
constexpr double noisy_products = 1e-4;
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

/// Levelling magnifies the rounding of small rows too, which may not bear on the answer.
constexpr double usual_leeway = 100;

/// Scales down each row and column whose size exceeds `level`, so that none hides the others.
template <class T>
bool is_asymmetric_when_levelled(const MapPointer<T>& A, const std::vector<double>& sizes,
                                 double level, const Demand& demand, std::uint64_t seed,
                                 Budget& budget, double leeway = usual_leeway) {
  // Underflow would look like asymmetry.
  level = std::max<double>(level, std::numeric_limits<Real<T>>::min() / epsilon<T>);
  std::vector<Real<T>> scales(sizes.size());
  std::ranges::transform(sizes, scales.begin(), [&](double size) {
    return static_cast<Real<T>>(std::sqrt(level / std::max(size, level)));
  });
  const Space<T>& space = A->domain();
  const MapPointer<T> D = diagonal_map<T>(space, std::move(scales));
  return measure(product_map(space, D, product_map(space, A, D)), seed, budget).asymmetry >
         std::max(noisy_entries, leeway * asymmetry_of_entries<T>(demand));
}

/// Whether the check of the whole matrix says too little about rows of this size.
template <class T>
bool is_dwarfed(double size, double scale, const Demand& demand) {
  return std::max(even_range, noisy_entries / asymmetry_of_entries<T>(demand)) * size * scale < 1;
}

template <class T>
[[noreturn]] void refuse_hidden_asymmetry(Role role) {
  refuse("the ", role.adjective, "matrix is not ", is_complex<T> ? "Hermitian" : "symmetric",
         " in its smaller rows, though much larger ones hide that. If those rows are only "
         "rounding errors, average it with its transpose.",
         ways_for_unsymmetric(role));
}

/// A few huge entries, such as penalties, make any asymmetry elsewhere look like rounding. A sample
/// shows most such cases before a solve is spent on them.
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
  if (*median > 0 && is_dwarfed<T>(*median, A.scale, demand) &&
      is_asymmetric_when_levelled(A.map, diagonal_sizes(*A.map->entries(), n), *median, demand,
                                  seed, budget)) {
    refuse_hidden_asymmetry<T>(role);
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
void check_hermitian_down_to(double value, const MapPointer<T>& A, double scale,
                             const MapPointer<T>& mass, const Demand& demand, std::uint64_t seed,
                             Budget& budget) {
  const Index n = A->domain().size;
  if (A->domain().team || A->entries() == nullptr) {
    return;
  }
  if (mass && value > 0) {
    value *= mass->entries() ? least_positive(diagonal_sizes(*mass->entries(), n)) : 0;
  }
  if (!is_dwarfed<T>(value, scale, demand)) {
    return;
  }
  const std::vector<double> sizes = diagonal_sizes(*A->entries(), n);
  const double level = std::max(value, least_positive(sizes));
  if (is_dwarfed<T>(level, scale, demand) &&
      is_asymmetric_when_levelled(A, sizes, level, demand, seed, budget, /*leeway=*/1)) {
    refuse_hidden_asymmetry<T>({});
  }
}

template <Scalar T>
void check_hermitian_by_mass(const MapPointer<T>& A, const MapPointer<T>& mass,
                             const Demand& demand, std::uint64_t seed, Budget& budget) {
  if (A->domain().team || mass->entries() == nullptr) {
    return;
  }
  const std::vector<double> masses = diagonal_sizes(*mass->entries(), A->domain().size);
  const double lightest = least_positive(masses);
  const double heaviest = std::ranges::max(masses);
  if (heaviest > 0 && is_dwarfed<T>(lightest, 1 / heaviest, demand) &&
      is_asymmetric_when_levelled(mass, masses, lightest, demand, seed, budget)) {
    refuse_hidden_asymmetry<T>({"mass ", 'B'});
  }
  if (A->is_stored() && heaviest > even_range * lightest &&
      is_asymmetric_when_levelled(A, masses, lightest, demand, seed, budget)) {
    refuse("the matrix is not ", is_complex<T> ? "Hermitian" : "symmetric",
           " where the mass is small, though it nearly is as a whole. If it is diag(p) P, the "
           "Markov chain P is not reversible. For the eigenvalues of a general matrix use SciPy's "
           "eigs.");
  }
}

#define INSTANTIATE(T)                                                                         \
  template Measured<T> check_hermitian<T>(const MapPointer<T>&, const Demand&, std::uint64_t,  \
                                          Budget&, Role);                                      \
  template void check_hermitian_down_to<T>(double, const MapPointer<T>&, double,               \
                                           const MapPointer<T>&, const Demand&, std::uint64_t, \
                                           Budget&);                                           \
  template void check_hermitian_by_mass<T>(const MapPointer<T>&, const MapPointer<T>&,         \
                                           const Demand&, std::uint64_t, Budget&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
