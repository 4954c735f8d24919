#include "estimate/uniqueness.hpp"

#include <deque>

namespace eigenscape::detail {
namespace {

/// Well-posed problems pass in a few dozen steps. The eigensolver decides the others.
constexpr Index screening_steps = 150;
constexpr Index projection_steps = 3000;
/// Along a direction with this share of the typical curvature, a misfit of 1e-8 hides an error of
/// 1e-4.
constexpr double least_stiffness = 1e-8;
/// Eigenvalues within this many roundings of zero may be zeros.
constexpr double roundings = 100;

/// The relative errors of the stresses: for the two quick tests, and for the eigensolver.
constexpr double rough_projection_error = 1e-2;
constexpr double definite_projection_error = 1e-5;
constexpr double fine_projection = 1e-6;
/// Fewer need more steps, and more cost more to make.
constexpr std::size_t random_stresses = 3;
/// In fewer dimensions, the errors of `shrinks_away` could line up with a null vector.
constexpr Index fewest_to_shrink = 500;
constexpr Index definite_steps = 30;
constexpr std::size_t remembered_images = 2;
constexpr std::size_t shrinking_steps = 300;
constexpr double most_leak = 0.1;

struct Stress {
  Product matrix;     ///< Empty if there is none.
  double square = 0;  ///< The typical size of Ω².
};

/// A semidefinite operator on the subspace that `project` keeps.
struct Restricted {
  Product H;
  std::function<void(Vector&)> project;
  Index size;
};

class UniquenessTest {
 public:
  UniquenessTest(const Tangent& tangent, const FitOptions& options, Budget& budget)
      : tangent_(tangent),
        budget_(budget),
        random_{options.seed, Stream::certificate},
        doubt_(options.certify ? 1e-4 : 1e-2),
        noise_(roundings * tangent.sizes.rounding) {}

  Rigidity run() {
    const Restricted J = jacobian();
    const double scale = typical(J);
    const double floor = std::max(least_stiffness, noise_) * scale;
    // The stresses would show most of what this misses.
    std::optional<double> least = screen(J, floor, std::sqrt(doubt_));
    Vector lowest;
    least = least ? least : solve(J, scale, floor, lowest);
    if (!least) {
      return ended(Rigidity::flexible, std::move(lowest));
    }
    // A residual hides an error that is larger by the root of the condition.
    const double margin = std::sqrt(std::min(1.0, *least / scale));
    // A null vector comes with i times itself, and a random start seldom misses both.
    const double doubt = tangent_.sizes.is_complex ? std::sqrt(doubt_) : doubt_;
    if (passes_quickly(margin, doubt)) {
      return ended(Rigidity::unique);
    }
    const Restricted S = squared_stresses(std::max(fine_projection * margin, noise_ / 10));
    const double zero = std::max(least_stiffness, noise_) * stress_scale_;
    return screen(S, zero, doubt) || solve(S, stress_scale_, zero, lowest)
               ? ended(Rigidity::unique)
               : ended(Rigidity::ambiguous, std::move(stress_));
  }

  bool is_stiff() {
    // Gaussian designs with ample data stay far above this share of the typical curvature.
    constexpr double softest = 0.04;
    constexpr double doubt = 0.1;
    const Restricted J = jacobian();
    return screen(J, softest * typical(J), doubt).has_value();
  }

 private:
  [[nodiscard]] Restricted jacobian() const {
    return {tangent_.on_steps(&Tangent::normal),
            [this](Vector& step) { tangent_.remove_gauge(step); }, tangent_.sizes.step};
  }

  /// The subspace of a stress matrix that must have no null vector.
  [[nodiscard]] Restricted beside_factors() const {
    return {{}, [this](Vector& v) { tangent_.remove_factors(v); }, tangent_.sizes.dual};
  }

  [[nodiscard]] Rigidity ended(Rigidity::Verdict verdict, Vector witness = {}) const {
    return {budget_.has_ended() ? Rigidity::untested : verdict, std::move(witness)};
  }

  Vector start_in(const Restricted& A) {
    Vector v = random_vector(A.size, {random_.take(1), 0});
    A.project(v);
    const double squares = dot(v, v);
    // Nothing but rounding is left if the subspace is empty.
    return squares > epsilon<double> ? v : Vector(A.size);
  }

  double typical(const Restricted& A) {
    const Vector v = start_in(A);
    Vector image(A.size);
    if (budget_.affords(A.H.cost)) {
      A.H.apply(v, image);
    }
    return dot(v, image) / std::max(dot(v, v), 1e-300);
  }

  /// Conjugate gradients cannot shrink what a random right side has along an eigenvalue below their
  /// shift. So if they leave less than `doubt` of one entry, there is none, but for that chance.
  /// Returns about the least eigenvalue, or nothing if the question stays open.
  std::optional<double> screen(const Restricted& A, double floor, double doubt,
                               Index steps = screening_steps) {
    const CgResult found =
        conjugate_gradients(A.H, start_in(A), {doubt / std::sqrt(A.size), steps, floor}, budget_);
    return found.has_converged ? std::optional(found.least) : std::nullopt;
  }

  /// The least eigenvalue if it exceeds the floor. `lowest` becomes its vector.
  std::optional<double> solve(const Restricted& A, double scale, double floor, Vector& lowest) {
    if (!(scale > 0)) {
      return std::nullopt;
    }
    // The shift makes a relative tolerance enough for a zero.
    const auto apply = [&](const Vector& x, Vector& y) {
      Vector inside = x;
      A.project(inside);
      A.H.apply(inside, y);
      update(y, scale + floor, x);
      update(y, -scale, inside);
    };
    const auto pairs =
        extreme_pairs({apply, A.H.cost}, A.size, 1,
                      {.which = Which::smallest, .tol = 1e-2, .seed = random_.seed}, budget_);
    if (!pairs) {
      return std::nullopt;
    }
    lowest.assign(pairs->vectors.data(), pairs->vectors.data() + A.size);
    const double least = pairs->values[0] - pairs->residuals[0] - floor;
    return least > floor ? std::optional(least) : std::nullopt;
  }

  /// The matrix Ω of a stress: the part of these weights that J cannot produce. The factors of
  /// every exact fit lie in its null space.
  Stress stress_from(Vector weights, double accuracy) {
    const Index size = tangent_.sizes.dual;
    if (!budget_.affords(tangent_.sizes.cost + 1)) {
      return {};
    }
    // Measured before the projection, which may leave nothing.
    const Vector v = start_in(beside_factors());
    Vector image(size);
    tangent_.dual(weights).apply(v, image);
    stress_ = tangent_.unexplained(std::move(weights), {accuracy, projection_steps}, budget_);
    return budget_.affords(tangent_.sizes.cost)
               ? Stress{tangent_.dual(stress_), dot(image, image) / std::max(dot(v, v), 1e-300)}
               : Stress{};
  }

  Vector random_weights() { return tangent_.draws({random_.take(1), 0}); }

  bool passes_quickly(double margin, double doubt) {
    if (Vector guess = tangent_.definite_weights(); !guess.empty()) {
      // With ample data this stress is definite, and does it alone.
      const double error = std::max(definite_projection_error, noise_);
      const Stress definite = stress_from(std::move(guess), error * margin);
      if (!definite.matrix.apply) {
        return false;
      }
      const auto apply = [&](const Vector& x, Vector& y) {
        definite.matrix.apply(x, y);
        tangent_.remove_factors(y);
      };
      Restricted D = beside_factors();
      D.H = {apply, definite.matrix.cost};
      const bool is_large = D.size > fewest_to_shrink;
      if (screen(D, 10 * error * std::sqrt(definite.square), doubt,
                 is_large ? definite_steps : screening_steps)) {
        return true;
      }
      if (is_large &&
          shrinks_away(definite, stress_from(random_weights(), error * margin), error, doubt)) {
        return true;
      }
    }
    // The projection's error lifts a zero by its square, so a rough one settles most cases.
    const Restricted S = squared_stresses(rough_projection_error * margin);
    return screen(S, std::pow(10 * rough_projection_error, 2) * stress_scale_, doubt).has_value();
  }

  /// Takes images under two stress matrices out of a random vector, which leaves any null vector
  /// that they share. Returns whether less than `doubt` of one entry remains. Where the first is
  /// nearly definite, that takes a third of the products that their squares would.
  bool shrinks_away(const Stress& definite, const Stress& other, double error, double doubt) {
    struct Image {
      Vector unit;
      double leak;  ///< The most that the stresses' errors have put into it along a null vector.
    };
    Vector v = start_in(beside_factors());
    double squares = dot(v, v);
    const double enough = squares * doubt * doubt / static_cast<double>(v.size());
    std::deque<Image> earlier;
    // The values of a random stress lie on both sides of zero, so its steps come in pairs.
    const std::array cycle{&definite, &definite, &definite, &other, &other};
    for (std::size_t step = 0; step < shrinking_steps && squares > enough; ++step) {
      const Stress& stress = *cycle[step % cycle.size()];
      if (!stress.matrix.apply || !budget_.affords(stress.matrix.cost)) {
        return false;
      }
      Image image{Vector(v.size()), error * std::sqrt(stress.square * squares)};
      stress.matrix.apply(v, image.unit);
      tangent_.remove_factors(image.unit);
      for (const auto& [unit, leak] : earlier) {
        const double along = dot(image.unit, unit);
        update(image.unit, -along, unit);
        image.leak += std::abs(along) * leak;
      }
      const double length = std::sqrt(dot(image.unit, image.unit));
      if (!(image.leak < most_leak * length)) {
        earlier.clear();
        continue;
      }
      update(image.unit, 1 / length, image.unit, 0);
      update(v, -dot(v, image.unit), image.unit);
      squares = dot(v, v);
      earlier.push_back({std::move(image.unit), image.leak / length});
      if (earlier.size() > remembered_images) {
        earlier.pop_front();
      }
    }
    return squares <= enough;
  }

  /// ΣΩ² over some random stresses. A single Ω has values too near zero.
  Restricted squared_stresses(double accuracy) {
    std::vector<Product> matrices;
    for (std::size_t s = 0; s < random_stresses; ++s) {
      if (Stress stress = stress_from(random_weights(), accuracy); stress.matrix.apply) {
        matrices.push_back(std::move(stress.matrix));
        stress_scale_ = stress.square;
      }
    }
    const Index size = tangent_.sizes.dual;
    const Index cost = matrices.empty() ? 1 : 2 * std::ssize(matrices) * matrices[0].cost;
    const auto project = [this](Vector& v) { tangent_.remove_factors(v); };
    auto apply = [matrices = std::move(matrices), project, once = Vector(size),
                  twice = Vector(size)](const Vector& x, Vector& y) mutable {
      double kept = 0;
      for (const Product& matrix : matrices) {
        matrix.apply(x, once);
        matrix.apply(once, twice);
        update(y, 1, twice, std::exchange(kept, 1));
      }
      project(y);
    };
    return {{std::move(apply), cost}, project, size};
  }

  const Tangent& tangent_;
  Budget& budget_;
  RandomColumns random_;
  double doubt_;  ///< About the chance to miss a null vector.
  double noise_;
  double stress_scale_ = 0;
  Vector stress_;
};

}  // namespace

bool is_stiff(const Tangent& tangent, const FitOptions& options, Budget& budget) {
  return UniquenessTest(tangent, options, budget).is_stiff();
}

Rigidity test_uniqueness(const Tangent& tangent, const FitOptions& options, Budget& budget) {
  return UniquenessTest(tangent, options, budget).run();
}

}  // namespace eigenscape::detail
