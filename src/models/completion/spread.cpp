#include "models/completion/spread.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

/// A little over 95%, as the warm start has seen the held-out entries.
constexpr double coverage = 0.952;
constexpr double gaussian_factor = 1.96;
/// A row's own residuals are mixed with this many typical ones.
constexpr double typical_entries = 10;
/// Fewer errors give no quantile to trust, and more give no better one.
constexpr std::size_t fewest_errors = 100;
constexpr Index most_errors = 200'000;

double error_at(const Als& als, Index row, Index p) {
  const Observations& seen = als.seen();
  return seen.values[p] - als.entry(row, seen.indices[p] - seen.lines(column_side).first);
}

double variance_at(const Spread& spread, const Observations& seen, Index row, Index p) {
  return 1 + spread.row_leverages[row] +
         spread.column_leverages[seen.indices[p] - seen.lines(column_side).first];
}

/// With each row's RMS noise in place of its width.
Spread scatter_of(const Als& als, const Ridges& ridges) {
  const Observations& seen = als.seen();
  const Index m = seen.height;
  Spread scatter{{}, leverages_of(als, row_side, ridges), leverages_of(als, column_side, ridges)};
  std::vector<double> squares(m + 1);
  std::vector<double> counts(m + 1);
  for_rows(Cpu{}, m, als.rank() * seen.offsets[m] / m + 1, [&](Range rows) {
    for (Index i = rows.first; i < rows.last; ++i) {
      for (Index p = als.fitted(i).first; p < als.fitted(i).last; ++p, ++counts[i]) {
        // The fit has taken its share out of a residual.
        const double term = std::pow(error_at(als, i, p), 2) * variance_at(scatter, seen, i, p);
        squares[i] += std::isfinite(term) ? term : 0;
      }
    }
  });
  const double typical =
      std::reduce(squares.begin(), squares.end()) / std::reduce(counts.begin(), counts.end());
  for (Index i = 0; i <= m; ++i) {
    squares[i] =
        std::sqrt((squares[i] + typical_entries * typical) / (counts[i] + typical_entries));
  }
  scatter.rows = std::move(squares);
  return scatter;
}

double coverage_factor(const Als& als, const Spread& scatter) {
  const Observations& seen = als.seen();
  const Index step = als.holds_out() ? 1 : seen.offsets[seen.height] / most_errors + 1;
  std::vector<double> errors;
  for (Index i = 0; i < seen.height; ++i) {
    const Range entries =
        als.holds_out() ? Range{als.fitted(i).last, seen.offsets[i + 1]} : als.fitted(i);
    for (Index p = (entries.first + step - 1) / step * step; p < entries.last; p += step) {
      const double variance = variance_at(scatter, seen, i, p);
      const double error = std::abs(error_at(als, i, p)) * (als.holds_out() ? 1 : variance);
      if (const double ratio = error / scatter.rows[i] / std::sqrt(variance);
          std::isfinite(ratio)) {
        errors.push_back(ratio);
      }
    }
  }
  if (errors.empty()) {
    return gaussian_factor;
  }
  const auto place = static_cast<Index>(coverage * static_cast<double>(errors.size() + 1));
  const auto at = errors.begin() + std::min(place, std::ssize(errors) - 1);
  std::ranges::nth_element(errors, at);
  return errors.size() < fewest_errors ? std::max(*at, gaussian_factor) : *at;
}

}  // namespace

std::vector<double> leverages_of(const Als& als, Side side, const Ridges& ridges) {
  const Observations& seen = als.seen();
  const Side across = side == row_side ? column_side : row_side;
  const View<double> F = als.factor(across);
  const Range lines = seen.lines(side);
  const Index first = seen.lines(across).first;
  std::vector<double> typical(F.cols);
  for (Index j = 0; j < F.rows; ++j) {
    const double share = static_cast<double>(seen.length(first + j)) / seen.offsets[seen.height];
    for (Index s = 0; s < F.cols; ++s) {
      typical[s] += share * F(j, s) * F(j, s);
    }
  }
  std::vector<double> leverages(lines.size() + 1);
  std::vector<double> sums(F.cols);
  for (Index i = 0; i <= lines.size(); ++i) {
    const Range entries = i < lines.size() ? als.fitted(lines.first + i) : Range{0, 0};
    std::ranges::fill(sums, ridges.factors);
    for (Index p = entries.first; p < entries.last; ++p) {
      const double* f = &F(seen.indices[p] - first, 0);
      std::transform(f, f + F.cols, sums.begin(), sums.begin(),
                     [](double factor, double sum) { return sum + factor * factor; });
    }
    leverages[i] =
        als.mean() ? 1 / (static_cast<double>(entries.size()) + ridges.offsets[side]) : 0;
    for (Index s = 0; s < F.cols; ++s) {
      leverages[i] += typical[s] > 0 ? typical[s] / sums[s] : 0;
    }
  }
  return leverages;
}

Spread spread_of(const Als& als, const Ridges& ridges) {
  Spread spread = scatter_of(als, ridges);
  const double factor = coverage_factor(als, spread);
  for (double& width : spread.rows) {
    width *= factor;
  }
  return spread;
}

}  // namespace eigenscape::detail
