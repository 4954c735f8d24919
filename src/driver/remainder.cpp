#include "driver/remainder.hpp"

#include <numbers>

#include "certificate/bounds.hpp"
#include "operators/adjoint_map.hpp"
#include "operators/affine_map.hpp"
#include "operators/formed_map.hpp"
#include "operators/gram_map.hpp"
#include "solvers/deflation.hpp"
#include "solvers/spectrum.hpp"

namespace eigenscape::detail {
namespace {

/// A matrix of pure rounding errors has a norm of two to three times their size in a product.
constexpr double norm_of_noise = 3;
/// Residuals cannot be told to fall below this multiple of the noise.
constexpr double floor_of_noise = 5;
/// A value needs this multiple of the noise to have a digit.
constexpr double blur_of_noise = 10;
/// What is left is nothing if it is this many times below the noise, or within as many ε² of the
/// norm.
constexpr double margin_of_nothing = 1000;
/// A stage's least value may be this many times below its top.
constexpr double usual_range = 100;
/// Any product has this many roundoffs of noise, which the usual floor covers.
constexpr double noise_of_a_product = 4;
/// Each pass of a projection leaves ε of what it removes, so the last serves a rest below ε² of the
/// norm.
constexpr int usual_projections = 2;
constexpr int most_projections = 3;

}  // namespace

template <Scalar T>
double noise_along(const LinearMap<T>& A, ConstBlock<T> V) {
  // Unequal weights keep the vectors from cancelling, and each multiple rounds in its own way.
  const auto weight = [](Index i) {
    return 1 + std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
  };
  Small<T> multiples(V.cols, noise_draws);
  Small<T> differences(noise_draws, noise_draws - 1);
  for (Index j = 0; j < noise_draws; ++j) {
    for (Index i = 0; i < V.cols; ++i) {
      multiples(i, j) = weight(i) * weight(j);
    }
    if (j > 0) {
      differences(0, j - 1) = -1;
      differences(j, j - 1) = 1 / weight(j);
    }
  }
  const Tall<T> X = A.domain().allocate(noise_draws);
  A.backend().assign_product(X, V, multiples);
  const Tall<T> Y = A.apply_to(X);
  const Block<T> errors = Y.columns(0, noise_draws - 1);
  A.backend().assign_product(errors, Y, differences);
  return floor_of_noise * std::ranges::max(A.range().norms(errors));
}

template <Scalar T>
Remainder<T>::Remainder(const MapPointer<T>& A, double norm, Tall<T> V, bool is_root,
                        std::uint64_t seed, Budget& budget)
    : A_(A), norm_(norm), V_(std::move(V)), is_root_(is_root), seed_(seed), budget_(budget) {
  turn_to(A);
  // Plain products round each term as the entries were rounded, so their noise shows both.
  const double plain_noise = noise_;
  blur_ = blur_of_noise * plain_noise;
  const MapPointer<T> precise = A->precise();
  has_entries_ = precise != nullptr;
  const bool turns_precise = has_entries_ && rounding_ > rounding_floor<T> * top_;
  if (turns_precise) {
    turn_to(precise);
  }
  is_zero_ = top_ <= std::max(plain_noise / margin_of_nothing,
                              margin_of_nothing * epsilon<T> * epsilon<T> * norm_);
  if (turns_precise && top_ <= norm_of_noise * plain_noise) {
    noise_ = std::max(noise_, top_);  // Nothing in it is worth iterating for.
  }
  measure_leaks();
}

template <Scalar T>
void Remainder<T>::sharpen(double tol, MapPointer<T>& formed) {
  const Space<T>& space = A_->domain();
  const double most = largest_dense_form * largest_dense_form;
  if (rounding_ == 0 || usual_range * noise_ <= tol * top_ || top_ <= norm_of_noise * noise_ ||
      space.team || space.mass || has_entries_ ||
      static_cast<double>(space.size) * static_cast<double>(A_->range().size) > most ||
      !budget_.has_left(2 * space.size)) {
    return;
  }
  formed = formed ? formed : formed_map<T>(*A_, most, [&](Index width) {
    budget_.count_pass(width);
    return budget_.affords(0);
  });
  const MapPointer<T> precise = formed ? formed->precise() : nullptr;
  if (!precise) {
    return;
  }
  // The columns of a composed operator may be noisier than its products outside V.
  const Tall<T> x = space.allocate(1);
  RandomColumns random{seed_, Stream::input_check};
  space.fill_random(x, random);
  budget_.count_pass(1);
  const Tall<T> difference = affine(scale_, map())->apply_to(x);
  DeflatedMap<T>(precise, U_, V_, 0, most_projections).apply_fused(x, difference, {scale_, 0, -1});
  if (A_->range().norms(difference)[0] <= norm_of_noise * noise_ * scale_ * space.norms(x)[0]) {
    const double rounding = rounding_;
    turn_to(owning(precise, formed));
    rounding_ = rounding;
    measure_leaks();
  }
}

template <Scalar T>
MapPointer<T> Remainder<T>::map(double value) const {
  // A product along V is as large as the norm, and must not be left at ε of that.
  const int passes = top_ < epsilon<T> * epsilon<T> * norm_ ? most_projections : usual_projections;
  return std::make_shared<DeflatedMap<T>>(A_, U_, V_, value, passes);
}

template <Scalar T>
Measured<T> Remainder<T>::measured(double value) const {
  if (!is_root_) {
    Measured<T> rest = measure(map(value), seed_, budget_);
    rest.noise = std::max(floor_of_noise * noise_ * rest.scale, rest.noise_of_asymmetry());
    return rest;
  }
  // The square is scaled inside, as it may be too small for T.
  const MapPointer<T> gram =
      std::make_shared<GramMap<T>>(affine(scale_, map(value)), std::span<const Real<T>>{});
  Measured<T> rest = measure(gram, seed_, budget_);
  rest.map = affine(1 / (scale_ * scale_), gram);
  rest.scale *= scale_ * scale_;
  rest.noise = floor_of_noise * noise_ * (top_ + noise_) * rest.scale;
  return rest;
}

template <Scalar T>
double Remainder<T>::tolerable() const {
  return top_ > 0 ? rounding_floor<T> * norm_ / top_ : 0;
}

template <Scalar T>
void Remainder<T>::turn_to(const MapPointer<T>& A) {
  A_ = A;
  if (is_root_) {
    budget_.count_pass(V_.cols);
    U_ = orthonormal_images<T>(*A_, V_, {seed_, Stream::input_check});
  }
  top_ = 0;
  scale_ = measure(map(), seed_, budget_).scale;
  const MapPointer<T> B = affine(scale_, map());
  const MapPointer<T> square =
      is_root_ ? std::make_shared<GramMap<T>>(B, std::span<const Real<T>>{}) : B;
  RandomColumns random = sample_columns(seed_);
  const std::vector<double> ritz =
      few_steps<T>(WorkingMap<T>(square, 1, budget_), extent_steps, random).values;
  const double top = radius_of(ritz);
  top_ = (is_root_ ? std::sqrt(top) : top) / scale_;
  noise_ = std::max(noise_of(*B), is_root_ ? noise_of(AdjointMap<T>(B)) : 0) / scale_;
  // Noise that comes from a few entries is √n times larger for a vector that lives on them.
  const double unusual = std::max(0.0, noise_ - noise_of_a_product * epsilon<T> * top_);
  rounding_ = std::min(norm_of_noise * std::sqrt(static_cast<double>(A_->domain().size)) * unusual,
                       rounding_floor<T> * norm_);
}

/// B(cx) − cBx is all rounding, unless c is a power of two.
template <Scalar T>
double Remainder<T>::noise_of(const LinearMap<T>& B) const {
  const std::vector<double> c(noise_draws, std::numbers::ln2);
  const Tall<T> X = B.domain().allocate(2 * noise_draws);
  const auto plain = [](const Tall<T>& Z) { return Z.columns(0, noise_draws); };
  const auto scaled = [](const Tall<T>& Z) { return Z.columns(noise_draws, noise_draws); };
  RandomColumns random{seed_, Stream::input_check};
  B.domain().fill_random(plain(X), random);
  B.backend().add_scaled(scaled(X), plain(X), c, std::vector<double>(noise_draws, 0));
  budget_.count_pass(X.cols);
  const Tall<T> Y = B.apply_to(X);
  B.backend().add_scaled(scaled(Y), plain(Y), c, std::vector<double>(noise_draws, -1));
  return std::ranges::max(B.range().norms(scaled(Y))) /
         std::ranges::max(B.domain().norms(plain(X)));
}

template <Scalar T>
void Remainder<T>::measure_leaks() {
  const auto outside = [](const Space<T>& space, ConstBlock<T> Q, Block<T> Y) {
    for (int pass = 0; pass < most_projections; ++pass) {
      project_out<T>(space, Q, Y);
    }
    return space.norms(Y);
  };
  budget_.count_pass(V_.cols);
  const Tall<T> AV = A_->apply_to(V_);
  const std::vector<double> values = A_->range().column_inner(U_, AV);
  const std::vector<double> left = outside(A_->range(), U_, AV);
  const std::vector<double> right =
      is_root_ ? outside(A_->domain(), V_, AdjointMap<T>(A_).apply_to(U_)) : left;
  leaks_.clear();
  for (Index j = 0; j < V_.cols; ++j) {
    leaks_.push_back({values[j], left[j], right[j]});
  }
}

/// The Schur complement differs from the deflated matrix by the leaks' squares over their gaps.
template <Scalar T>
double Remainder<T>::error(double value) const {
  double sum = rounding_;
  for (const auto& [deflated_value, left, right] : leaks_) {
    const double gap = std::abs(deflated_value - value);
    // A singular value couples to +σ and to −σ, whose effects cancel as far as it is small.
    const double share = is_root_ ? std::min(1.0, std::abs(value / deflated_value)) : 0;
    sum += value_error(std::sqrt(left * right + share * (left * left + right * right)), gap);
  }
  return sum;
}

#define INSTANTIATE(T)                                                \
  template double noise_along<T>(const LinearMap<T>&, ConstBlock<T>); \
  template class Remainder<T>;
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
