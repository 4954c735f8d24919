#include "models/completion/spread.hpp"

#include <numeric>

namespace eigenscape::detail {
namespace {

/// A little over 95%, as the warm start has seen the held-out entries.
constexpr double coverage = 0.952;
constexpr double gaussian_factor = 1.96;
/// A row's own residuals are mixed with this many typical ones.
constexpr double typical_entries = 10;
/// A residual that the fit has shrunk by more says nothing of the noise.
constexpr double most_inflation = 3;
constexpr int most_doubt_steps = 60;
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
  const double noise = std::sqrt(als.measure().fitted / seen.offsets[m]);
  const auto leverages = [&](Side side) {
    return leverages_of(als, side, ridges, mean_squares(als.factor(side), noise));
  };
  Spread scatter{{}, leverages(row_side), leverages(column_side)};
  std::vector<double> squares(m + 1);
  std::vector<double> counts(m + 1);
  for_rows(Cpu{}, m, als.rank() * seen.offsets[m] / m + 1, [&](Range rows) {
    for (Index i = rows.first; i < rows.last; ++i) {
      for (Index p = als.fitted(i).first; p < als.fitted(i).last; ++p, ++counts[i]) {
        // The fit has taken its share out of a residual.
        const double term = std::pow(error_at(als, i, p), 2) *
                            std::min(variance_at(scatter, seen, i, p), most_inflation);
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

std::vector<double> leverages_of(const Als& als, Side side, const Ridges& ridges,
                                 const std::vector<double>& prior) {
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
    std::ranges::fill(sums, 0);
    for (Index p = entries.first; p < entries.last; ++p) {
      const double* f = &F(seen.indices[p] - first, 0);
      std::transform(f, f + F.cols, sums.begin(), sums.begin(),
                     [](double factor, double sum) { return sum + factor * factor; });
    }
    // Each entry tells a direction less, the more the others are in doubt (Marchenko and Pastur).
    double& doubt = leverages[i] = infinity;
    for (int step = 0; step < most_doubt_steps; ++step) {
      const double worth = 1 / (1 + doubt);
      double sum =
          als.mean() ? 1 / (worth * static_cast<double>(entries.size()) + ridges.offsets[side]) : 0;
      for (Index s = 0; s < F.cols; ++s) {
        sum += typical[s] * prior[s] / (1 + worth * sums[s] * prior[s]);
      }
      if (std::exchange(doubt, sum) < 1.02 * sum) {
        break;
      }
    }
  }
  return leverages;
}

std::vector<double> mean_squares(MatrixRef<double> F, double noise) {
  // The squares of an exact fit's noise must stay in range.
  const double variance = std::max(noise * noise, 1e-40);
  std::vector<double> squares(F.cols);
  for (Index i = 0; i < F.rows; ++i) {
    for (Index s = 0; s < F.cols; ++s) {
      squares[s] += F(i, s) * F(i, s) / variance / static_cast<double>(F.rows);
    }
  }
  return squares;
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
