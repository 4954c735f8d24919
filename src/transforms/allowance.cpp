#include "transforms/allowance.hpp"

#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {
namespace {

/// A move of this share of the gap is not worth a closer look.
constexpr double negligible_share = 1e-4;
/// What a Rayleigh quotient's own sums may lose.
constexpr double quotient_roundoffs = 10;
/// A value that keeps twelve digits needs no sharper bound.
constexpr double roundoffs_that_matter = 1e4;
/// One block of the kernels.
constexpr Index stiffness_probes = 4;
/// By how much the largest of the probes may fall short of a norm. The backward error that they are
/// multiplied with is itself some ten times too large.
constexpr double probe_shortfall = 3;
/// A tie is an answer only while its margin is of the size of the values' own errors, or no more
/// than this share of them or of a typical row.
constexpr double tie_over_error = 30;
template <class T>
constexpr double tie_share = std::same_as<T, Wide<T>> ? 1e-6 : 3e-3;

/// One if there is no positive entry.
double median_of_positive(std::vector<double> sizes) {
  std::erase(sizes, 0.0);
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return sizes.empty() ? 1 : *middle;
}

template <class T>
class Allowance {
 public:
  Allowance(const Pencil<T>& pencil, const Inverse<T>& inverse, Solution<T>& solution)
      : pencil_(pencil),
        inverse_(inverse),
        space_(pencil.plain_space()),
        X_(solution.vectors),
        found_(solution.findings),
        error_(inverse.map ? inverse.backward_error : rounding_floor<double>),
        values_(solution.eigenvalues()) {}

  void allow_for_found() {
    std::vector<double> residuals;
    std::vector<double> misfits;
    for_each_chunk({0, X_.cols}, widest_group, [&](Range part) {
      const ConstBlock<T> X = X_.columns(part.first, part.size());
      const Tall<T> R =
          pencil_.residuals(X, {values_.begin() + part.first, values_.begin() + part.last});
      std::ranges::copy(space_.norms(R), std::back_inserter(residuals));
      std::ranges::copy(space_.column_inner(X, R), std::back_inserter(misfits));
    });
    const std::vector<double> moves = sensitivities();
    const std::vector<double> perturbed =
        inverse_.perturbations.empty() ? std::vector<double>(X_.cols)
                                       : pencil_.weighted_squares(X_, inverse_.perturbations);
    for (Index i = 0; i < X_.cols; ++i) {
      found_.pairs[i].stated_residual = residuals[i];
      found_.pairs[i].sensitivity = moves[i] * pencil_.unit();
      // The Rayleigh quotient shows what the factors did, unless its own rounding hides that.
      const double shown = 2 * std::abs(misfits[i]) - quotient_roundoffs * epsilon<T> * moves[i];
      found_.pairs[i].rounding +=
          std::max(error_ * moves[i] + 2 * perturbed[i], shown) * pencil_.unit();
    }
  }

  /// A value of a much stiffer part moves further than those found, and may so have passed them.
  void allow_for_others() {
    Judgement<T>& judgement = found_.judgement;
    const bool has_passed =
        judgement.verdict == Verdict::optimal || judgement.verdict == Verdict::tie;
    if (!has_passed || !inverse_.map || !pencil_.has_entries() || X_.cols == space_.size) {
      return;
    }
    Finding& last = found_.pairs.back();
    const double rank = found_.rank(last.value);
    if (rank <= 0) {
      return;
    }
    // As distances from the shift: of the last value, and the least that any other can have.
    const double gain = std::abs(found_.value_map.gain);
    const double distance = gain / rank;
    const double beyond = gain / std::max(judgement.bound, epsilon<T> * rank);
    const double least = least_distance(distance, beyond);
    if (least > distance) {
      return found_.widen_bound(gain / least - gain / beyond);
    }
    const double margin = std::min(distance, beyond) - least;
    const double own =
        last.rounding / pencil_.unit() + found_.value_map.error(last.value, last.slack);
    const double share = std::max(pencil_.setting().demand.tol, tie_share<T>);
    if (margin <= std::max(tie_over_error * own, share * std::max(distance, typical_value()))) {
      judgement.verdict = Verdict::tie;
      judgement.bound = std::max(judgement.bound, rank);
      last.rounding += margin * pencil_.unit();
    } else {
      judgement.verdict = Verdict::undecided;
      judgement.bound = infinity;
      found_.is_too_stiff = true;
    }
  }

 private:
  /// How far each λ may move if every entry changes by its own size. Either of two sets of weights
  /// bounds that, and the second suits a matrix whose rows are in different units.
  std::vector<double> sensitivities() {
    std::vector<double> moves = pencil_.weighted_squares(X_, sizes_);
    bool matters = false;
    for (Index j = 0; j < X_.cols; ++j) {
      matters |= error_ * moves[j] > roundoffs_that_matter * epsilon<double> * std::abs(values_[j]);
    }
    if (matters) {
      std::vector<double> other = pencil_.balanced_row_sizes();
      const std::vector<double> less = pencil_.weighted_squares(X_, other);
      if (std::reduce(less.begin(), less.end()) < std::reduce(moves.begin(), moves.end())) {
        moves = less;
        sizes_ = std::move(other);
      }
    }
    const std::vector<double> of_mass = pencil_.weighted_squares(X_, masses_);
    for (Index j = 0; j < X_.cols; ++j) {
      moves[j] += mass_weight_ * std::abs(values_[j]) * of_mass[j];
    }
    return moves;
  }

  /// The diagonal S with −S ≤ E ≤ S, for the error E of the factors at the last value.
  [[nodiscard]] std::vector<double> row_errors(const std::vector<double>& sizes) const {
    const double size = std::abs(values_.back());
    std::vector<double> errors = inverse_.perturbations;
    errors.resize(sizes_.size());
    for (std::size_t i = 0; i < errors.size(); ++i) {
      errors[i] += error_ * (sizes[i] + mass_weight_ * size * masses_[i]);
    }
    return errors;
  }

  /// What the distance `beyond` may shrink to, by the cheapest bound that keeps the gap.
  [[nodiscard]] double least_distance(double distance, double beyond) const {
    const std::vector<double> errors = row_errors(sizes_);
    double move = pencil_.has_singular_mass() ? infinity : 0;
    for (std::size_t i = 0; i < errors.size() && std::isfinite(move); ++i) {
      move = std::max(move, errors[i] / masses_[i]);
    }
    double least = beyond - move;
    const auto probe = [&](const std::vector<double>& weights) {
      if (const double rise = rise_from_probes(weights); std::isfinite(rise)) {
        least = std::max(least, 1 / (1 / beyond + rise));
      }
    };
    if (move > negligible_share * (beyond - distance)) {
      probe(errors);
    }
    if (least <= distance && distance < beyond) {
      probe(row_errors(pencil_.balanced_row_sizes()));
    }
    // With the shift on a repeated value no probe is finite. A singular mass then counts as if it
    // were spread over all unknowns.
    if (std::isinf(least)) {
      least = beyond - std::ranges::max(errors) / median_of_positive(masses_);
    }
    return least;
  }

  [[nodiscard]] double typical_value() const {
    return median_of_positive(sizes_) / median_of_positive(masses_);
  }

  /// With G the inverse outside the vectors found, its values grow by at most
  /// ‖M^½ G S^½‖² / (1 − ‖S^½ G S^½‖). Gaussian probes bound both norms.
  [[nodiscard]] double rise_from_probes(const std::vector<double>& errors) const {
    std::vector<Real<T>> roots(errors.size());
    std::ranges::transform(errors, roots.begin(),
                           [](double error) { return static_cast<Real<T>>(std::sqrt(error)); });
    const Tall<T> W = space_.allocate(stiffness_probes);
    RandomColumns random{pencil_.setting().seed + 1, Stream::input_check, Distribution::gaussian};
    space_.fill_random(W, random);
    space_.backend->scale_rows(W, roots);
    const Tall<T> MX = pencil_.times_mass(X_);
    // Twice, as the inverse may magnify what is left along X by 1/ε.
    const auto remove = [&](Block<T> Y, ConstBlock<T> along, ConstBlock<T> dual) {
      for (int pass = 0; pass < 2; ++pass) {
        space_.backend->subtract_product(Y, along, space_.inner(dual, Y));
      }
    };
    remove(W, MX, X_);
    const Tall<T> Z = inverse_.map->apply_to(W);
    remove(Z, X_, MX);
    // Under a singular M, rounding can make a square negative.
    const double square =
        std::max(0.0, std::ranges::max(space_.column_inner(Z, pencil_.times_mass(Z))));
    space_.backend->scale_rows(Z, roots);
    const double feedback = probe_shortfall * std::ranges::max(space_.norms(Z));
    return feedback < 1 ? probe_shortfall * probe_shortfall * square / (1 - feedback) : infinity;
  }

  const Pencil<T>& pencil_;
  const Inverse<T>& inverse_;
  const Space<T>& space_;
  ConstBlock<T> X_;
  Findings<T>& found_;
  double error_;
  double mass_weight_ = 1 + pencil_.root_error() / error_;
  std::vector<double> values_;
  std::vector<double> sizes_ = pencil_.matrix_row_sizes();
  std::vector<double> masses_ = pencil_.balanced_mass_sizes();
};

}  // namespace

template <Scalar T>
void allow_for_factors(const Pencil<T>& pencil, const Inverse<T>& inverse, Solution<T>& solution) {
  Allowance<T> allowance(pencil, inverse, solution);
  allowance.allow_for_found();
  allowance.allow_for_others();
}

#define INSTANTIATE(T) \
  template void allow_for_factors(const Pencil<T>&, const Inverse<T>&, Solution<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
