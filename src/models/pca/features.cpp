#include "models/pca/features.hpp"

#include <array>

#include "backend/entries.hpp"
#include "comm/team.hpp"
#include "core/host_memory.hpp"
#include "core/long_sum.hpp"
#include "operators/function_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape::detail {
namespace {

constexpr double counts_per_sample = 1e4;
/// A mean of more deviations than this is subtracted from a copy, as products would lose digits.
constexpr double heavy_mean = 16;
/// Of a column's squares about its centre. Rounding may leave a constant column this much.
constexpr double least_spread = 100 * epsilon<double>;

/// A copy of X with each entry changed, and with every place of the `filled` columns stored.
template <class T, class Change>
MapPointer<T> changed_copy(const LinearMap<T>& X, Change change,
                           const std::vector<Index>& filled = {}) {
  const Index m = X.range().size;
  const Index n = X.domain().size;
  const BackendPointer<T>& backend = X.domain().backend;
  if (X.entries()->is_dense()) {
    require_memory(2.0 * sizeof(T) * static_cast<double>(m * n), "a copy of the data",
                   "Use a larger machine, or more ranks.");
    const auto copy = std::make_shared<Matrix<T>>(n, m);
    for_each_entry(*X.entries(), [&](Index i, Index j, T x) { (*copy)(j, i) = change(i, j, x); });
    return owning(
        matrix_map<T>(backend, std::as_const(*copy).view().transposed(), X.range().first_row),
        copy);
  }
  require_memory(X.hints().cost / 3 * (sizeof(T) + 4), "a copy of the data",
                 "Use a larger machine, or more ranks.");
  const auto with_indices = [&]<class I>(I) {
    const auto copy = std::make_shared<SparseMatrix<T, I>>(compress<T, I>(m, n, [&](auto add) {
      for_each_entry(*X.entries(), add);
      for (Index p = 0; p < m * std::ssize(filled); ++p) {
        add(p % m, filled[p / m], T{});
      }
    }));
    for (Index i = 0; i < m; ++i) {
      for (Index p = copy->offsets[i]; p < copy->offsets[i + 1]; ++p) {
        copy->values[p] = change(i, copy->indices[p], copy->values[p]);
      }
    }
    return owning(matrix_map<T>(backend, copy->view(), X.range().first_row), copy);
  };
  // A pass costs at least two for each entry, and filling a heavy column less than doubles it.
  const bool is_narrow =
      std::max(X.hints().cost, static_cast<double>(n)) < std::numeric_limits<std::int32_t>::max();
  return is_narrow ? with_indices(std::int32_t{}) : with_indices(std::int64_t{});
}

/// Whether a sparse matrix lists a place twice.
template <class T>
bool has_repeats(const LinearMap<T>& X) {
  if (X.entries()->is_dense()) {
    return false;
  }
  const auto is_sorted = []<class Arrays>(const Arrays& A) {
    bool rises = false;
    if constexpr (requires { A.offsets; }) {
      rises = true;
      for (std::size_t line = 1; line < A.offsets.size(); ++line) {
        for (Index p = A.offsets[line - 1] + 1; p < A.offsets[line]; ++p) {
          rises &= A.indices[p - 1] < A.indices[p];
        }
      }
    }
    return rises;
  };
  if (std::visit(is_sorted, X.entries()->on_host())) {
    return false;
  }
  // Entries come by rows or by columns. Either way, a repeat is the last one seen in both.
  std::vector<Index> last_in_row(X.range().size, -1);
  std::vector<Index> last_in_column(X.domain().size, -1);
  bool repeats = false;
  for_each_entry(*X.entries(), [&](Index i, Index j, T /*x*/) {
    repeats |= std::exchange(last_in_row[i], j) == j;
    repeats |= std::exchange(last_in_column[j], i) == i;
  });
  return repeats;
}

template <class T>
void refuse_unless_finite(const LinearMap<T>& X) {
  if (const std::string place = X.locate_non_finite(); !place.empty()) {
    refuse("X", place,
           " (indices from 0) is NaN or infinite. Leave that sample out, or fill it in.");
  }
}

template <class T>
void sum_over(const Space<T>& samples, std::span<double> values) {
  if (samples.team) {
    samples.team->sum(values);
  }
}

template <class T>
MapPointer<T> log_normalised(const LinearMap<T>& X, const Space<T>& samples,
                             std::vector<std::string>& notices) {
  std::vector<LongSum<double>> sums(X.range().size);
  for_each_entry(*X.entries(), [&](Index i, Index j, T x) {
    if (x < 0) {
      refuse("X[", samples.first_row + i, ", ", j, "] (indices from 0) is ", x,
             ", but log-normalising needs counts. Pass the raw data, or turn it off.");
    }
    sums[i] += x;
  });
  std::vector<double> totals(sums.size());
  std::ranges::transform(sums, totals.begin(), &LongSum<double>::value);
  if (!std::ranges::all_of(totals, is_finite<double>)) {
    refuse_unless_finite(X);
    refuse("the counts of a sample overflow when summed. Scale the data down.");
  }
  auto zeros = static_cast<double>(std::ranges::count(totals, 0.0));
  sum_over(samples, {&zeros, 1});
  if (const auto empty = static_cast<Index>(zeros)) {
    notices.push_back(text(empty, empty == 1 ? " sample has" : " samples have", " no counts"));
  }
  return changed_copy(X, [&](Index i, Index /*j*/, T x) {
    return x > 0 ? static_cast<T>(std::log1p(counts_per_sample * (x / totals[i]))) : T{};
  });
}

enum class Summing { rough, accurate };

/// For each column, `count` sums over its stored entries, to which terms(j, x) gives the terms.
template <Index count, Summing summing, class T, class Terms>
std::array<std::vector<double>, count> column_sums(const LinearMap<T>& X, const Space<T>& samples,
                                                   Terms terms) {
  const Index n = X.domain().size;
  const auto work = static_cast<Index>(X.hints().cost);
  const bool is_host = X.backend().place().is_host();
  const int parts =
      is_host ? static_cast<int>(std::min<Index>(Cpu{}.parts_for(work), 1 + work / (32 * n))) : 1;
  const Index each = count * n;
  std::vector<double> sums(2 * each * parts);
  const auto sweep = [&](int part) {
    double* high = sums.data() + 2 * each * part;
    const auto add_plainly = [&](double* __restrict to, int piece, int pieces) {
      const auto add = [=](Index /*i*/, Index j, T x) {
        for (Index s = 0; const double term : terms(j, x)) {
          to[s++ * n + j] += term;
        }
      };
      for_each_entry(*X.entries(), add, piece, pieces);
    };
    if constexpr (summing == Summing::rough) {
      add_plainly(high, part, parts);
    } else if (is_host && X.entries()->is_dense()) {
      // Whole rows fill every column alike, so a carry after each run costs next to nothing.
      const int runs = static_cast<int>(1 + X.range().size / (parts * longest_run));
      for (int run = 0; run < runs; ++run) {
        add_plainly(high + each, part * runs + run, parts * runs);
        Cpu{}.kernels<double>().carry(high + each, high, each);
      }
    } else {
      const auto add = [=](Index /*i*/, Index j, T x) {
        for (Index s = 0; const double term : terms(j, x)) {
          add_compensated(high[s * n + j], high[each + s * n + j], term);
          ++s;
        }
      };
      for_each_entry(*X.entries(), add, part, parts);
    }
  };
  parts > 1 ? run_parts(parts, sweep) : sweep(0);
  std::array<std::vector<double>, count> totals;
  totals.fill(std::vector<double>(n));
  for (Index p = 0; p < std::ssize(sums); ++p) {
    totals[p / n % count][p % n] += sums[p];
  }
  for (std::vector<double>& total : totals) {
    sum_over(samples, total);
  }
  return totals;
}

/// Sets the centres, their corrections and the deviations, in two passes.
template <class T>
void take_moments(Features<T>& found, const Space<T>& samples) {
  const LinearMap<T>& X = *found.X;
  const Index n = X.domain().size;
  const auto m = static_cast<double>(samples.size);
  // The second pass makes good what this one loses.
  auto [centres, units, stored] =
      column_sums<3, Summing::rough>(X, samples, [share = 1 / m](Index /*j*/, double x) {
        return std::array{share * x, share * std::abs(x), 1.0};
      });
  if (!std::ranges::all_of(units, is_finite<double>)) {
    refuse_unless_finite(X);
  }
  // In units of each column's own size, squares neither overflow nor vanish.
  for (double& unit : units) {
    unit = unit > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(unit), -1000, 1000)) : 1;
  }
  const auto [sums, squares] = column_sums<2, Summing::accurate>(
      X, samples, [centre = centres.data(), unit = units.data()](Index j, double x) {
        const double offset = (x - centre[j]) * unit[j];
        return std::array{offset, offset * offset};
      });
  found.standard = {centres, std::vector<double>(n), std::vector<double>(n)};
  found.deviations.resize(n);
  for (Index j = 0; j < n; ++j) {
    const double of_zero = -centres[j] * units[j];
    const double sum = sums[j] + (m - stored[j]) * of_zero;
    const double square = squares[j] + (m - stored[j]) * of_zero * of_zero;
    const double spread = square - sum * sum / m;
    found.standard.corrections[j] = sum / m / units[j];
    found.deviations[j] =
        spread > least_spread * square ? std::sqrt(spread / (m - 1)) / units[j] : 0;
  }
}

/// Subtracts the means that dwarf their features' spread, which only nearly full columns can have.
template <class T>
void lighten(Features<T>& found, const Space<T>& samples) {
  std::vector<Index> heavy;
  std::vector<T> shifts(found.means.size());
  for (Index j = 0; j < std::ssize(shifts); ++j) {
    if (found.deviations[j] > 0 && std::abs(found.means[j]) > heavy_mean * found.deviations[j]) {
      heavy.push_back(j);
      shifts[j] = static_cast<T>(found.standard.centres[j]);
    }
  }
  if (!heavy.empty()) {
    found.X = changed_copy(
        *found.X, [&](Index /*i*/, Index j, T x) { return x - shifts[j]; }, heavy);
    take_moments(found, samples);
  }
}

}  // namespace

template <std::floating_point T>
Features<T> prepare_features(const MapPointer<T>& X, const Space<T>& samples,
                             const PcaOptions& options) {
  Features<T> found{X, {}, {}, {}, {}};
  if (options.log_normalise) {
    found.X = log_normalised(*X, samples, found.notices);
  } else if (has_repeats(*X)) {
    found.X = changed_copy(*X, [](Index /*i*/, Index /*j*/, T x) { return x; });
  }
  take_moments(found, samples);
  std::ranges::transform(found.standard.centres, found.standard.corrections,
                         std::back_inserter(found.means), std::plus{});
  lighten(found, samples);
  std::ranges::transform(found.deviations, found.standard.factors.begin(), [&](double deviation) {
    return deviation == 0 ? 0 : options.scale ? 1 / deviation : 1;
  });
  if (const auto constant = std::ranges::count(found.deviations, 0.0)) {
    found.notices.push_back(
        text(constant, constant == 1 ? " feature is" : " features are", " constant"));
  }
  return found;
}

template Features<float> prepare_features(const MapPointer<float>&, const Space<float>&,
                                          const PcaOptions&);
template Features<double> prepare_features(const MapPointer<double>&, const Space<double>&,
                                           const PcaOptions&);

}  // namespace eigenscape::detail
