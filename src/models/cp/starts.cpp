#include "models/cp/starts.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "core/jacobi.hpp"
#include "models/cp/scarce.hpp"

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
  CpFactors factors;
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

/// Until little but noise is left, since weak components show only then. Returns the misfit.
double impute_roughly(const Seen& seen, Multilinear& model, Budget& budget) {
  constexpr Index steps_in_a_round = 10;
  constexpr int most_fillings = 20;
  constexpr double clear_fall = 0.8;
  double misfit = infinity;
  for (int round = 0; round < most_fillings; ++round) {
    const Refinement found = fit_around_holes(seen, model, steps_in_a_round, budget);
    if (found.ending != Ending::slow || !(found.misfit < clear_fall * misfit)) {
      return found.misfit;
    }
    misfit = found.misfit;
  }
  return misfit;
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
  if (seen.is_complete()) {
    make_canonical(model);
  } else {
    // What is left then may be a component that errors in the holes have hidden.
    constexpr double faint_misfit = 0.02;
    may_hide_more_ = impute_roughly(seen, model, cost.budget) < faint_misfit;
  }
  bases_ = std::move(model.bases);
  core_ = Seen::whole(model.core);
}

Vector CpStarts::from_core() {
  constexpr MarquardtLimits roughly{1e-6, 1e-4, 30};
  constexpr int sweeps_from_random = 10;
  const Index rank = cost_.layout.rank;
  CpCost small(*core_, rank, cost_.budget);
  Vector x;
  if (const auto pencil = made_ == 0 ? pencil_factors(*core_->grid, rank) : std::nullopt) {
    x = small.layout.packed(*pencil);
    alternate_factors(small, x, 0, false);
  } else {
    x = small.layout.packed(random_factors(core_->shape, rank, random_));
    for (int sweep = 0; sweep < sweeps_from_random; ++sweep) {
      alternate_factors(small, x, 0, false);
    }
  }
  if (core_->squares > 0) {
    descend_on_factors(small, x, {}, roughly);
    // The core's noise invites a start to diverge. A ridge from the outset would kill weak
    // components.
    if (is_degenerate(small, x)) {
      descend_on_factors(small, x, {taming_ridge}, roughly);
    }
  }
  CpFactors factors = small.layout.unpacked(x);
  std::ranges::transform(bases_, factors, factors.begin(), product<double>);
  cost_.seen.clear_empty_slices(factors);
  return cost_.layout.packed(factors);
}

/// No descent leaves a component that is zero along several axes.
void CpStarts::revive(Vector& x) {
  constexpr double dead = 1e-9;
  constexpr double newborn = 1e-4;
  constexpr int sweeps = 3;
  const CpLayout& layout = cost_.layout;
  const Vector weights = layout.balance(x);
  const double size = std::sqrt(cost_.seen.squares);
  if (std::ranges::min(weights) > dead * size) {
    return;
  }
  CpFactors fresh = random_factors(layout.shape, layout.rank, random_);
  cost_.seen.clear_empty_slices(fresh);
  const double length = std::pow(newborn * size, 1 / static_cast<double>(layout.axes()));
  for (Index n = 0; n < layout.axes(); ++n) {
    for (Index r = 0; r < layout.rank; ++r) {
      for (Index i = 0; i < layout.shape[n] && weights[r] <= dead * size; ++i) {
        layout.factor(x, n)(i, r) =
            length * (is_nonnegative_ ? std::abs(fresh[n](i, r)) : fresh[n](i, r));
      }
    }
  }
  for (int sweep = 0; sweep < sweeps && !is_nonnegative_; ++sweep) {
    alternate_factors(cost_, x, 0, false);
  }
}

Vector CpStarts::next() {
  constexpr int nonnegative_sweeps = 10;
  // Holes may have misled the bases and the core, so every other start ignores them.
  const bool is_free = !cost_.seen.is_complete() && made_ % 2 == (core_ ? 1 : 0) && made_ > 0;
  const bool is_grown = core_ ? may_hide_more_ && made_ == 2 : made_ == 1;
  const bool is_thinned = is_free || (!core_ && !is_grown);
  Vector x = is_thinned
                 ? thinned_start(cost_, is_free ? CpFactors{} : bases_, is_nonnegative_, random_)
             : is_grown ? grown_start(cost_, random_)
                        : from_core();
  ++made_;
  revive(x);
  if (is_nonnegative_ && !is_thinned) {
    std::ranges::transform(x, x.begin(), [](double each) { return std::abs(each); });
    for (int sweep = 0; sweep < nonnegative_sweeps; ++sweep) {
      alternate_factors(cost_, x, 0, true);
    }
  }
  return x;
}

}  // namespace eigenscape::detail
