#include "eigenscape/pca.hpp"

#include <numeric>

#include "api/within.hpp"
#include "comm/team.hpp"
#include "estimate/error_bar.hpp"
#include "models/pca/features.hpp"
#include "operators/affine_map.hpp"
#include "operators/centred_map.hpp"
#include "operators/distributed_map.hpp"
#include "operators/function_map.hpp"
#include "operators/gram_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

constexpr Index fewest_samples_to_split = 10;

/// ZᵀZ for the standardised samples Z, scaled to a norm near one.
template <class T>
class SampleCovariance final : public SampledSurrogate<T> {
 public:
  /// `spread` is the Frobenius norm of Z.
  SampleCovariance(const Features<T>& features, const Space<T>& samples, double spread, Index k,
                   bool will_split)
      : Z_(std::make_shared<CentredMap<T>>(distributed(features.X, samples),
                                           features.standard.factors)),
        scale_(reciprocal_scale<T>(spread)),
        standard_(features.standard) {
    const HostArrays<T> arrays = features.X->entries()->on_host();
    const Index m = Z_->range().size;
    const Index n = Z_->domain().size;
    // Forming costs as much as n / 80 passes, and the error bar needs hundreds for each vector.
    if (const auto* dense = std::get_if<MatrixRef<T>>(&arrays);
        dense && m >= 2 * n && n <= (will_split ? 4000 : 1500) + 40 * k) {
      dense_ = *dense;
      std::ranges::for_each(standard_.factors, [&](double& factor) { factor *= scale_; });
      std::vector<Index> all(samples.local_rows);
      std::iota(all.begin(), all.end(), 0);
      formed_ = formed_from(all);
    }
  }

  [[nodiscard]] const MapPointer<T>& standardised() const { return Z_; }
  [[nodiscard]] double scale() const { return scale_; }
  [[nodiscard]] bool is_formed() const { return formed_.rows() > 0; }

  [[nodiscard]] MapPointer<T> whole() const override {
    return is_formed() ? stored(formed_) : weighted({});
  }

  [[nodiscard]] MapPointer<T> half(const RandomColumns& signs, Index split, double side) override {
    const RandomColumn draws(signs, split);
    const Index m = Z_->range().local_rows;
    const Index first = Z_->range().first_row;
    if (!is_formed()) {
      weights_.resize(m);
      for (Index i = 0; i < m; ++i) {
        weights_[i] = static_cast<T>(1 + side * std::copysign(1.0, draws.at<double>(first + i)));
      }
      return weighted(weights_);
    }
    if (std::exchange(split_, split) != split) {
      std::vector<Index> positive;
      for (Index i = 0; i < m; ++i) {
        if (draws.at<double>(first + i) > 0) {
          positive.push_back(i);
        }
      }
      of_positive_ = formed_from(positive);
    }
    half_ = combination(1 - side, formed_, 2 * side, of_positive_);
    return as_hermitian(stored(half_));
  }

 private:
  [[nodiscard]] MapPointer<T> stored(const Matrix<T>& C) const {
    const Space<T>& space = Z_->domain();
    return distributed(matrix_map<T>(space.backend, space.own_rows(C)), space);
  }
  [[nodiscard]] Matrix<T> formed_from(const std::vector<Index>& rows) const {
    Matrix<T> C = form_covariance(dense_, rows, standard_);
    if (const TeamPointer& team = Z_->range().team) {
      std::vector<double> sums(C.data(), C.data() + C.rows() * C.cols());
      team->sum(sums);
      std::ranges::transform(sums, C.data(), [](double sum) { return static_cast<T>(sum); });
    }
    return C;
  }
  [[nodiscard]] MapPointer<T> weighted(std::span<const T> weights) const {
    return std::make_shared<GramMap<T>>(affine<T>(scale_, Z_), weights);
  }

  MapPointer<T> Z_;
  double scale_;
  Standardiser standard_;
  std::vector<T> weights_;
  MatrixRef<T> dense_;
  Matrix<T> formed_;
  Matrix<T> of_positive_;
  Matrix<T> half_;
  Index split_ = -1;
};

template <class T>
void check_samples(const Operator<T>& X, Index k, const PcaOptions& options) {
  if (const TeamPointer& team = X.map()->range().team) {
    team->require_same(
        setting("the call", "pca") + setting("k", k) + setting("scale", options.scale) +
        setting("log_normalise", options.log_normalise) + setting("error_bar", options.error_bar) +
        setting("max_products", options.max_products));
  }
  const Index most = std::min(X.rows(), X.cols());
  if (!X.map()->is_stored()) {
    refuse(
        "pca needs the entries of X. Pass a dense or a sparse matrix, or call svd on an operator.");
  }
  if (X.rows() < 2) {
    refuse("there is 1 sample, and no variance. Pass at least two, as rows.");
  }
  if (k < 1 || k > most) {
    refuse("k is ", k, ". For ", X.rows(), " samples of ", X.cols(),
           " features, choose k from 1 to ", most, ".");
  }
  if (options.error_bar && X.rows() < fewest_samples_to_split) {
    refuse("there are ", X.rows(), " samples, but an error bar needs ", fewest_samples_to_split,
           ". Turn it off, or supply more.");
  }
}

template <class T>
Matrix<T> start_of(const PcaOptions& options) {
  Matrix<T> start(options.start.rows, options.start.cols);
  for (Index j = 0; j < start.cols(); ++j) {
    for (Index i = 0; i < start.rows(); ++i) {
      start(i, j) = static_cast<T>(options.start(i, j));
    }
  }
  return start;
}

template <class T>
Pca<T> principal_components(const Operator<T>& X, Index k, const PcaOptions& options) {
  check_samples(X, k, options);
  const Space<T>& samples = X.map()->range();
  Budget budget = budget_of(options, samples.team);
  Features<T> features =
      prepare_features(samples.team ? X.map()->own_rows() : X.map(), samples, options);
  const auto freedom = static_cast<double>(X.rows() - 1);
  Pca<T> result;
  double deviation = 0;
  for (Index j = 0; j < X.cols(); ++j) {
    deviation = std::hypot(deviation, features.deviations[j] * features.standard.factors[j]);
    result.scale.push_back(options.scale && features.deviations[j] > 0 ? features.deviations[j]
                                                                       : 1);
  }
  result.total_variance = deviation * deviation;
  if (!is_finite(static_cast<T>(result.total_variance))) {
    refuse("the variance overflows the data's number type. Scale the data down, or turn scale on.");
  }

  SampleCovariance<T> covariance(features, samples, deviation * std::sqrt(freedom), k,
                                 options.error_bar);
  const Index enough =
      options.max_products.value_or(default_budget(std::min(X.rows(), X.cols()), k));
  Budget solve(budget, {.max_products = share_of(budget, enough)});
  const Matrix<T> start = start_of<T>(options);
  Svd<T> triplets = svd_within<T>(
      solve, Operator<T>(covariance.standardised()), k,
      {.tol = options.tol, .start = start, .certify = options.certify, .seed = options.seed},
      {covariance.scale(), covariance.is_formed() ? covariance.whole() : nullptr});
  if (options.error_bar && budget.affords(1)) {
    const Index varying = X.cols() - std::ranges::count(features.deviations, 0.0);
    const Index most =
        std::min({std::max<Index>(48, 2 * k), X.rows() / 3, std::max<Index>(varying - 1, 0)});
    result.significance =
        significance<T>(covariance, triplets.right, most, varying, options.seed, budget);
    // Halves agree on a direction without variance, but it is no component.
    for (Index j = 0; result.significance && j < k; ++j) {
      if (!triplets.resolved[j]) {
        result.significance->bounds[j] = 1;
        result.significance->gaps_resolved[j] = false;
      }
    }
  }
  result.notices = std::move(features.notices);
  // Centring takes one dimension from the samples.
  result.lost = std::max<Index>(0, triplets.lost - (k == X.rows() ? 1 : 0));
  if (result.lost > 0) {
    result.notices.push_back(text(result.lost,
                                  result.lost == 1 ? " component is" : " components are",
                                  " lost in the rounding of the data"));
  }
  if (options.error_bar && !result.significance) {
    result.notices.emplace_back(no_error_bar);
  }

  for (Index j = 0; j < k; ++j) {
    const T value = triplets.values[j];
    T* column = triplets.left.data() + j * triplets.left.rows();
    std::transform(column, column + triplets.left.rows(), column,
                   [&](T entry) { return value * entry; });
    const double spread = value / std::sqrt(freedom);
    result.explained_variance.push_back(static_cast<T>(spread * spread));
    result.explained_variance_ratio.push_back(
        static_cast<T>(deviation > 0 ? std::min(std::pow(spread / deviation, 2), 1.0) : 0));
  }
  result.scores = std::move(triplets.left);
  result.components = std::move(triplets.right);
  result.singular_values = std::move(triplets.values);
  result.mean = std::move(features.means);
  result.certificate = std::move(triplets.certificate);
  result.report = std::move(triplets.report);
  count_whole_job(result.report, budget);
  return result;
}

}  // namespace
}  // namespace detail

template <std::floating_point T>
Pca<T> pca(const Operator<T>& X, Index k, const PcaOptions& options) {
  return detail::jointly(X.map()->range().team,
                         [&] { return detail::principal_components(X, k, options); });
}

template Pca<float> pca(const Operator<float>&, Index, const PcaOptions&);
template Pca<double> pca(const Operator<double>&, Index, const PcaOptions&);

}  // namespace eigenscape
