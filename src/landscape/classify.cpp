#include "geometry/hessian_map.hpp"
#include "landscape/input.hpp"
#include "landscape/matching.hpp"
#include "landscape/session.hpp"
#include "landscape/theorems.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

template <class T>
class Classifier {
 public:
  Classifier(const Operator<T>& M, MatrixRef<T> X, const Options& options)
      : session_(options),
        M_(session_.admit(M)),
        r_(X.cols),
        g_(*M_.map, standard_weights(r_)),
        point_(g_.at(checked_point(g_.manifold(), X))),
        spectrum_(session_.leading(M_, r_ + 1)),
        gap_(spectrum_.gap(r_)),
        thresholds_(r_ == 1 ? sphere_thresholds(gap_) : stiefel_thresholds(gap_, r_)),
        seed_(options.seed) {}

  Classification<T> run() {
    result_.cost = point_.cost * M_.unit + 0.0;
    result_.gradient_norm = point_.gradient_norm * M_.unit;
    result_.indices.resize(r_);
    if (session_.is_sound()) {
      find_curvature();
    }
    if (!session_.is_sound()) {
      result_.report = session_.report();
      result_.message = result_.report.message;
      return std::move(result_);
    }
    for (Index i = 0; i < std::min(r_ + 1, spectrum_.count()); ++i) {
      result_.values.push_back(spectrum_.values[i] * M_.unit);
    }
    result_.gap = gap_ * M_.unit;
    result_.epsilon = thresholds_.epsilon * M_.unit;
    result_.eta = thresholds_.eta * M_.unit;
    find_nearby_point();
    result_.report = session_.report();
    result_.region = region();
    if (result_.ok() && gap_ > 0) {
      apply_theorem();
      apply_lemma();
    }
    result_.message = explain();
    return std::move(result_);
  }

 private:
  [[nodiscard]] const Stiefel<T>& manifold() const { return g_.manifold(); }
  [[nodiscard]] bool is_near_critical() const {
    return point_.gradient_norm <= thresholds_.epsilon;
  }
  /// What rounding adds to a gradient, or to a product with the Hessian.
  [[nodiscard]] double rounding() const { return static_cast<double>(r_) * M_.accuracy.floor(); }

  /// Removes what is normal or turns a phase, and scales to unit length.
  void make_unit_tangent(Block<T> U) const {
    manifold().backend().subtract_product(U, point_.X, manifold().idle_part(point_.X, U));
    manifold().combine(1 / manifold().norm(U), U, 0, U);
  }

  /// A value above the least curvature that does not widen the spectrum much.
  [[nodiscard]] double idle_value() const {
    const Tall<T> U = g_.allocate();
    const Tall<T> H = g_.allocate();
    RandomColumns random{seed_, Stream::input_check, Distribution::gaussian};
    manifold().space().fill_random(U, random);
    make_unit_tangent(U);
    g_.hessian(point_, U, H);
    const double typical = manifold().dot(U, H);
    return typical + std::abs(typical);
  }

  void find_curvature() {
    const auto hessian = std::make_shared<HessianMap<T>>(g_, point_, idle_value());
    const Spectrum<Real<T>> lowest = session_.extreme<Real<T>>(
        hessian, {Which::smallest, rounding(), r_, gap_ > 0 ? gap_ / 100 : infinity});
    if (!session_.is_sound()) {
      return;
    }
    result_.curvature = lowest.values[0] * M_.unit + 0.0;
    result_.curvature_error = lowest.errors[0] * M_.unit;
    if (lowest.values[0] < -lowest.errors[0]) {
      const Block<T> U = hessian->as_block(lowest.vectors, 0);
      make_unit_tangent(U);
      const Tall<T> G = g_.allocate();
      g_.gradient(point_, G);
      manifold().combine(manifold().dot(G, U) > 0 ? -1 : 1, U, 0, U);
      result_.escape = manifold().space().download(U);
    }
  }

  /// Empty unless every column has an index.
  [[nodiscard]] std::vector<Index> omega() const {
    std::vector<Index> indices;
    for (const std::optional<Index>& index : result_.indices) {
      if (!index) {
        return {};
      }
      indices.push_back(*index);
    }
    return indices;
  }

  void find_nearby_point() {
    const Index n = manifold().space().size;
    result_.indices = nearest_indices(manifold().space(), spectrum_, point_);
    const bool is_worth_naming = point_.gradient_norm <= std::max(thresholds_.epsilon, rounding());
    const Index most_products = 2 * session_.products() + 2 * whole_spectrum;
    while (is_worth_naming && omega().empty() && spectrum_.count() < std::min(n, 4 * r_ + 16)) {
      // One at a time, since any further value may lie in a bulk that is slow to resolve.
      auto deeper = session_.try_deeper(
          M_, spectrum_, n <= whole_spectrum ? n : spectrum_.count() + 1, most_products);
      if (!deeper) {
        break;
      }
      spectrum_ = *std::move(deeper);
      result_.indices = nearest_indices(manifold().space(), spectrum_, point_);
    }
    if (!omega().empty()) {
      result_.distance = distance_to_critical<T>(manifold(), spectrum_, point_.X, omega());
    }
  }

  [[nodiscard]] Region region() const {
    if (gap_ == 0) {
      return Region::degenerate;
    }
    if (!is_near_critical()) {
      return point_.gradient_norm > rounding() ? Region::steep : Region::undecided;
    }
    const std::vector<Index> indices = omega();
    if (indices.empty() || std::ranges::max(indices) >= r_) {
      return Region::missed;
    }
    return std::ranges::is_sorted(indices) ? Region::minimum : Region::misordered;
  }

  void add_bound(std::string name, std::string statement, double left, double right) {
    result_.bounds.push_back(checked(std::move(name), std::move(statement), left, right));
  }

  void apply_theorem() {
    if (result_.region == Region::steep) {
      return;
    }
    if (result_.region == Region::minimum) {
      add_bound("curvature", "eta <= curvature", result_.eta, result_.curvature);
    } else {
      const double depth = r_ == 1 ? 0.3 : result_.region == Region::missed ? 0.88 : 0.45;
      add_bound("curvature", text("curvature <= -", depth, " d_min"), result_.curvature,
                -depth * result_.gap);
    }
    if (!result_.bounds.back().holds.value_or(true)) {
      result_.region = Region::undecided;
    }
  }

  /// Lemma A.1 or C.1. They hold for any ε above the gradient norm, so they are given the least
  /// that the accuracy of the eigenpairs allows.
  void apply_lemma() {
    const std::vector<Index> indices = omega();
    if (indices.empty()) {
      return;
    }
    const double unit = M_.unit;
    const double G = point_.gradient_norm + std::sqrt(r_) * spectrum_.residual +
                     spectrum_.errors[std::ranges::max(indices)];
    Small<T> misfit = point_.A;
    double worst = 0;
    double outside = 0;
    for (Index s = 0; s < r_; ++s) {
      misfit(s, s) -= spectrum_.values[indices[s]];
      worst = std::max(worst, std::abs(misfit(s, s)));
      outside += std::abs(point_.residual_gram(s, s));
    }
    const double to_minimum = manifold().distance(point_.X, spectrum_.vectors.columns(0, r_));
    const bool is_minimum = std::ranges::is_sorted(indices) && indices.back() == r_ - 1;
    if (r_ == 1) {
      add_bound("values", "|x'Mx - lambda| <= |grad|", worst * unit, G * unit);
      const double drop = spectrum_.values[0] - spectrum_.values[indices[0]];
      if (is_minimum) {
        add_bound("distance", "distance <= sqrt(2 |grad| / d_min)", to_minimum,
                  std::sqrt(2 * G / gap_));
      } else if (2 * G < drop) {
        add_bound("separation", "Lemma A.1's bound <= distance to the minimum",
                  std::sqrt(2 * (1 - G / (drop - G))), to_minimum);
      }
      return;
    }
    const double inside = frobenius_inner(misfit, misfit);
    add_bound("values", "max |x'Mx - lambda| <= 3 |grad|", worst * unit, 3 * G * unit);
    add_bound("matrix", "|X'MX - diag(lambda)| <= 4 |grad|", std::sqrt(inside) * unit,
              4 * G * unit);
    add_bound("residual", "|MX - X diag(lambda)| <= 6 |grad|", std::sqrt(inside + outside) * unit,
              6 * G * unit);
    if (is_minimum) {
      add_bound("distance", "distance <= 12 |grad| / d_min", to_minimum, 12 * G / gap_);
    }
  }

  [[nodiscard]] Index first_missed() const {
    Index i = 0;
    while (std::ranges::count(result_.indices, std::optional(i)) > 0) {
      ++i;
    }
    return i;
  }

  [[nodiscard]] std::string explain() const {
    const std::string by = text(" (", thresholds_.theorem, ")");
    switch (result_.region) {
      case Region::minimum:
        return "near the global minimum: the gradient is small and the cost curves up" + by;
      case Region::misordered:
        return "near a strict saddle: the leading eigenvectors are in the wrong order" + by;
      case Region::missed:
        return text("near a strict saddle: eigenvector ", first_missed(), " (from 0) is missed",
                    by);
      case Region::steep:
        return text("the gradient norm ", digits(result_.gradient_norm, 3),
                    " exceeds epsilon = ", digits(result_.epsilon, 3), ", so ", thresholds_.theorem,
                    " says nothing here; a gradient step lowers the cost");
      case Region::degenerate:
        return text(
            why_theorems_do_not_apply(spectrum_, r_),
            result_.escape.cols() > 0 ? "; the curvature is negative, so this is no minimum" : "");
      case Region::undecided:
        break;
    }
    return text("d_min = ", digits(result_.gap, 3), " is so small that rounding hides the answer",
                precision_advice<T>);
  }

  Session session_;
  Subject<T> M_;
  Index r_;
  Brockett<T> g_;
  Point<T> point_;
  Spectrum<T> spectrum_;
  double gap_;
  Thresholds thresholds_;
  std::uint64_t seed_;
  Classification<T> result_;
};

}  // namespace

std::string_view name(Region region) {
  switch (region) {
    case Region::minimum:
      return "minimum";
    case Region::misordered:
      return "misordered";
    case Region::missed:
      return "missed";
    case Region::steep:
      return "steep";
    case Region::degenerate:
      return "degenerate";
    case Region::undecided:
      break;
  }
  return "undecided";
}

template <Scalar T>
Classification<T> classify(const Operator<T>& M, std::type_identity_t<MatrixRef<T>> X,
                           const Options& options) {
  return Classifier<T>(M, X, options).run();
}

#define INSTANTIATE(T) \
  template Classification<T> classify<T>(const Operator<T>&, MatrixRef<T>, const Options&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
