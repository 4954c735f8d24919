#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/scalars.hpp"
#include "core/text.hpp"
#include "eigenscape/pca.hpp"

namespace eigenscape {

Index likeliest_rank(std::vector<double> variances, Index samples, Index features, double epsilon) {
  // Centred samples that do not span the features change roles with them: the noise is isotropic
  // either way, and the zeros that the shape forces are no evidence.
  const Index d = std::min(samples - 1, features);
  if (const Index needed = std::max<Index>(d, 1); std::ssize(variances) < needed) {
    detail::refuse("there are ", variances.size(), " variances. Pass all ", needed, ".");
  }
  const auto n = static_cast<double>(d == features ? samples : features);
  const double largest = variances.front();
  if (!(largest > 0)) {
    return 1;
  }
  std::vector<double>& l = variances;
  const double rounding = 100 * static_cast<double>(d) * epsilon * epsilon;
  std::ranges::for_each(l, [&](double& value) { value = std::max(value / largest, rounding); });
  // A tie would make the evidence infinite.
  const auto log_gap = [&](double a, double b) { return std::log(std::max(a - b, epsilon * a)); };

  Index best = 1;
  double most = -detail::infinity;
  double kept = 0;  // The terms that the first k values add for good.
  for (Index k = 1; k < d && l[k - 1] > rounding; ++k) {
    const double last = l[k - 1];
    const auto rest = static_cast<double>(d - k);
    const double noise = std::reduce(l.begin() + k, l.begin() + d) / rest;
    // The prior of a direction, its likelihood, and Laplace's factor for its rest + 1 parameters.
    kept += std::lgamma((rest + 1) / 2) - std::numbers::ln2 - n / 2 * std::log(last) +
            (rest + 1) / 2 * std::log(2 / n);
    // The Hessian has a factor (λᵢ − λⱼ)(1/λⱼ − 1/λᵢ) for i ≤ k and j > i. In its second part, the
    // noise stands for each λⱼ past the k-th.
    for (Index j = k; j < d; ++j) {
      kept -= log_gap(last, l[j]) / 2;
    }
    double against_noise = 0;
    for (Index i = 0; i < k; ++i) {
      kept -= i < k - 1 ? log_gap(1 / last, 1 / l[i]) / 2 : 0;
      against_noise += log_gap(1 / noise, 1 / l[i]);
    }
    if (const double evidence = kept - rest / 2 * (n * std::log(noise) + against_noise);
        evidence > most) {
      most = evidence;
      best = k;
    }
  }
  return best;
}

}  // namespace eigenscape
