#include "models/completion/units.hpp"

#include <numeric>

#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// The deviations of columns in one unit seldom span more.
constexpr double widest_span = 30;
/// No Gaussian loading exceeds their median by this factor.
constexpr double largest_loading = 8;
/// A column that varies by less than this share of the largest entry is a constant.
constexpr double constant_column = 1e-12;

/// The logarithm of a variance from n values, without its bias, and that estimate's own variance.
struct LogVariance {
  double value = 0;
  double doubt = infinity;
};

std::span<const double> column_of(const Observations& seen, Index j) {
  return std::span(seen.values)
      .subspan(seen.offsets[seen.height + j], seen.length(seen.height + j));
}

double mean_of(std::span<const double> values) {
  return std::reduce(values.begin(), values.end()) /
         std::max(1.0, static_cast<double>(values.size()));
}

LogVariance log_variance(std::span<const double> values) {
  const auto n = static_cast<double>(values.size());
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) {
    squares += (value - mean) * (value - mean);
  }
  if (n < 2 || !(squares > n * std::pow(constant_column, 2))) {
    return {};
  }
  // The first terms of digamma and trigamma at (n − 1)/2.
  const double h = (n - 1) / 2;
  return {std::log(squares / (n - 1)) + 1 / (2 * h) + 1 / (12 * h * h),
          1 / h + 1 / (2 * h * h) + 1 / (6 * h * h * h)};
}

template <class Term>
double mean_over_held_out(const Observations& seen, Term term) {
  double sum = 0;
  double count = 0;
  for (Index i = 0; i < seen.height && !seen.fitted_ends.empty(); ++i) {
    for (Index p = seen.fitted_ends[i]; p < seen.offsets[i + 1]; ++p, ++count) {
      sum += term(i, seen.indices[p] - seen.lines(column_side).first, seen.values[p]);
    }
  }
  return sum / std::max(count, 1.0);
}

}  // namespace

std::vector<double> column_scales_of(const Observations& seen) {
  std::vector<LogVariance> logs;
  double count = 0;
  double mean = 0;
  for (Index j = 0; j < seen.width; ++j) {
    logs.push_back(log_variance(column_of(seen, j)));
    count += std::isfinite(logs.back().doubt) ? 1 : 0;
    mean += logs.back().value;
  }
  if (count < 2) {
    return {};
  }
  mean /= count;
  // Empirical Bayes: a short column's variance says little.
  double real = 0;
  for (const auto [value, doubt] : logs) {
    real += std::isfinite(doubt) ? (std::pow(value - mean, 2) - doubt) / count : 0;
  }
  real = std::max(real, 0.0);
  std::vector<double> scales;
  scales.reserve(logs.size());
  for (const auto [value, doubt] : logs) {
    scales.push_back(std::exp(real / (real + doubt) * (value - mean) / 2));
  }
  const auto [least, most] = std::ranges::minmax(scales);
  if (most <= widest_span * least) {
    return {};
  }
  // A constant column has only its size to show its unit.
  for (Index j = 0; j < seen.width; ++j) {
    if (const Index line = seen.height + j;
        !std::isfinite(logs[j].doubt) && seen.length(line) > 0) {
      const double size = std::abs(seen.values[seen.offsets[line]]) / std::exp(mean / 2);
      scales[j] = std::max(size, least);
    }
  }
  return scales;
}

std::vector<double> centre_columns(Observations& seen) {
  std::vector<double> means(seen.width);
  for (Index j = 0; j < seen.width; ++j) {
    means[j] = mean_of(column_of(seen, j));
  }
  seen.for_entries([&](Index line, Index p) {
    seen.values[p] -= means[std::max<Index>(line, seen.indices[p]) - seen.height];
  });
  for (double& mean : means) {
    mean *= seen.unit;
  }
  const double gain = reciprocal_scale<double>(
      std::abs(std::ranges::max(seen.values, {}, [](double value) { return std::abs(value); })));
  for (double& value : seen.values) {
    value *= gain;
  }
  seen.unit /= gain;
  return means;
}

double offset_ratio(const Observations& seen, std::span<const double> scales) {
  double whole = 0;
  double about_means = 0;
  for (Index j = 0; j < seen.width; ++j) {
    const double mean = mean_of(column_of(seen, j));
    const double weight = scales.empty() ? 1 : 1 / (scales[j] * scales[j]);
    for (const double value : column_of(seen, j)) {
      whole += weight * value * value;
      about_means += weight * (value - mean) * (value - mean);
    }
  }
  // Constant columns leave nothing to fit once they are centred.
  return about_means > constant_column * constant_column * whole ? std::sqrt(whole / about_means)
                                                                 : 1;
}

void divide_columns(Observations& seen, std::span<const double> scales) {
  seen.for_entries([&](Index line, Index p) {
    seen.values[p] /= scales[std::max<Index>(line, seen.indices[p]) - seen.height];
  });
}

bool are_plainly_mixed(std::vector<double> scales) {
  std::ranges::sort(scales);
  const double median = scales[scales.size() / 2];
  // Among n loadings, one is about n times smaller than the others by chance.
  return scales.back() > largest_loading * median ||
         median > widest_span * static_cast<double>(scales.size()) * scales.front();
}

double unevenness_ratio(const Als& als, std::span<const double> scales, bool is_divided) {
  const Observations& seen = als.seen();
  // The sums for the variance of log RMS residuals, divided and not.
  std::array<double, 2> sums{};
  std::array<double, 2> squares{};
  double count = 0;
  for (Index j = 0; j < seen.width; ++j) {
    const Index line = seen.height + j;
    double errors = 0;
    for (Index p = seen.offsets[line]; p < seen.offsets[line + 1]; ++p) {
      errors += std::pow(seen.values[p] - als.entry(seen.indices[p], j), 2);
    }
    if (errors > 0 && seen.length(line) > als.rank() + 1) {
      const double divided = std::log(errors / static_cast<double>(seen.length(line))) / 2 -
                             (is_divided ? 0 : std::log(scales[j]));
      const std::array logs{divided, divided + std::log(scales[j])};
      for (const int way : {0, 1}) {
        sums[way] += logs[way];
        squares[way] += logs[way] * logs[way];
      }
      ++count;
    }
  }
  return (squares[1] * count - sums[1] * sums[1]) / (squares[0] * count - sums[0] * sums[0]);
}

double mean_log_error(const Als& als) {
  return mean_over_held_out(als.seen(), [&](Index i, Index j, double value) {
    return std::log(std::abs(value - als.entry(i, j)) + epsilon<double>);
  });
}

double mean_log_scale(const Observations& seen, std::span<const double> scales) {
  return mean_over_held_out(
      seen, [&](Index /*i*/, Index j, double /*value*/) { return std::log(scales[j]); });
}

}  // namespace eigenscape::detail
