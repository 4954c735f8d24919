#include "models/cp/starts.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "core/jacobi.hpp"

namespace eigenscape::detail {
namespace {

Matrix<double> inverse_of_square(const Matrix<double>& A) {
  constexpr double least_value = 1e-12;
  auto [values, U, V] = singular_system(A);
  const double floor = std::max(least_value * values[0], 1e-300);
  for (double& value : values) {
    value = 1 / std::max(value, floor);
  }
  return product(scaled_columns(V, values), conjugate_transpose(U));
}

/// Two slices of a core of rank R are F D Gᵀ, with one F and G. So the eigenvectors of their pencil
/// split it into R arrays of rank one, each of which the fibres through its largest entry span.
std::optional<std::vector<Matrix<double>>> pencil_factors(const Grid& core, Index rank) {
  Shape order(core.axes());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](Index n) { return core.shape[n]; });
  if (core.shape[order[1]] < rank || core.shape[order[2]] < 2) {
    return std::nullopt;
  }
  const auto slice = [&](Index k) {
    Matrix<double> S(rank, rank);
    copy_rows<double>(S.view(), {core.owned->data() + k * core.strides[order[2]], rank, rank,
                                 core.strides[order[0]], core.strides[order[1]]});
    return S;
  };
  const auto V = real_eigenvectors(product(inverse_of_square(slice(0)), slice(1)));
  if (!V) {
    return std::nullopt;
  }
  const Grid split = core.times(order[1], *V);
  const Index each = split.strides[order[1]];
  std::vector<Matrix<double>> factors;
  for (const Index length : core.shape) {
    factors.emplace_back(length, rank);
  }
  for (Index r = 0; r < rank; ++r) {
    const double* entries = split.owned->data() + r * each;
    const double* peak = std::max_element(
        entries, entries + each, [](double a, double b) { return std::abs(a) < std::abs(b); });
    if (!std::isnormal(*peak)) {
      return std::nullopt;
    }
    for (Index n = 0; n < core.axes(); ++n) {
      const Index own = (peak - entries) / split.strides[n] % core.shape[n];
      for (Index i = 0; i < core.shape[n] && n != order[1]; ++i) {
        factors[n](i, r) = peak[(i - own) * split.strides[n]] / (n == order[0] ? 1 : *peak);
      }
    }
  }
  factors[order[1]] = conjugate_transpose(inverse_of_square(*V));
  return factors;
}

/// The leading columns of the first take the place of the second's.
void lead_with(const std::vector<Matrix<double>>& leading, std::vector<Matrix<double>>& factors) {
  for (std::size_t n = 0; n < factors.size(); ++n) {
    set_submatrix(factors[n], 0, 0, leading[n]);
  }
}

}  // namespace

CpStarts::CpStarts(CpCost& cost, std::vector<Matrix<double>> bases, bool is_nonnegative,
                   std::uint64_t seed)
    : cost_(cost),
      bases_(std::move(bases)),
      is_nonnegative_(is_nonnegative),
      random_{seed, Stream::refinement, Distribution::gaussian} {
  const Seen& seen = cost.seen;
  if (!seen.grid) {
    return;
  }
  Multilinear model = projected(seen, std::move(bases_), cost.budget);
  constexpr Index imputing_steps = 10;
  if (seen.is_complete()) {
    make_canonical(model);
  } else {
    fit_around_holes(seen, model, imputing_steps, cost.budget);
  }
  bases_ = std::move(model.bases);
  core_ = Seen::whole(model.core);
}

std::vector<Matrix<double>> CpStarts::random_factors(const Shape& shape) {
  std::vector<Matrix<double>> factors;
  for (const Index length : shape) {
    cpu_space<double>(length).fill_random(factors.emplace_back(length, cost_.layout.rank).view(),
                                          random_);
  }
  return factors;
}

Vector CpStarts::from_core() {
  // The ridge keeps a start from diverging, which the core's noise invites.
  constexpr CpGoal polished{1e-3};
  constexpr MarquardtLimits roughly{1e-6, 1e-4, 30};
  constexpr int sweeps_from_random = 10;
  const Index rank = cost_.layout.rank;
  CpCost small(*core_, rank, cost_.budget);
  const auto pencil = is_first_ ? pencil_factors(*core_->grid, rank) : std::nullopt;
  std::vector<Matrix<double>> factors = pencil ? *pencil : random_factors(core_->shape);
  if (is_first_ && !pencil) {
    std::vector<Matrix<double>> axes;
    std::ranges::transform(core_->shape, std::back_inserter(axes), identity<double>);
    lead_with(axes, factors);
  }
  Vector x = small.layout.packed(factors);
  for (int sweep = 0; sweep < (pencil ? 1 : sweeps_from_random) && core_->squares > 0; ++sweep) {
    alternate_factors(small, x, 0, false);
  }
  if (core_->squares > 0) {
    descend_on_factors(small, x, polished, roughly);
  }
  factors = small.layout.unpacked(x);
  std::ranges::transform(bases_, factors, factors.begin(), product<double>);
  cost_.seen.clear_empty_slices(factors);
  return cost_.layout.packed(factors);
}

/// A stronger ridge kills components, and a weaker one lets the first sweeps overfit.
Vector CpStarts::from_scarce_data() {
  constexpr int sweeps = 50;
  constexpr double first_ridge = 0.05;
  constexpr double fading = 0.9;
  const Seen& seen = cost_.seen;
  const auto axes = static_cast<double>(seen.axes());
  const double length =
      std::pow(seen.squares / seen.share() / static_cast<double>(cost_.layout.rank), 0.5 / axes);
  std::vector<Matrix<double>> factors = random_factors(seen.shape);
  if (is_first_) {
    lead_with(bases_, factors);
  }
  for (Matrix<double>& A : factors) {
    Vector gains = column_norms(A);
    std::ranges::transform(gains, gains.begin(), [&](double norm) { return length / norm; });
    A = scaled_columns(std::move(A), gains);
    if (is_nonnegative_) {
      std::for_each_n(A.data(), A.rows() * A.cols(), [](double& a) { a = std::abs(a); });
    }
  }
  seen.clear_empty_slices(factors);
  Vector x = cost_.layout.packed(factors);
  double ridge = first_ridge * seen.share() * std::pow(length, 2 * axes - 2);
  for (int sweep = 0; sweep < sweeps; ++sweep, ridge *= fading) {
    alternate_factors(cost_, x, ridge, is_nonnegative_);
  }
  return x;
}

Vector CpStarts::next() {
  constexpr int nonnegative_sweeps = 10;
  Vector x = core_ ? from_core() : from_scarce_data();
  is_first_ = false;
  if (is_nonnegative_ && core_) {
    std::ranges::transform(x, x.begin(), [](double each) { return std::abs(each); });
    for (int sweep = 0; sweep < nonnegative_sweeps; ++sweep) {
      alternate_factors(cost_, x, 0, true);
    }
  }
  return x;
}

}  // namespace eigenscape::detail
