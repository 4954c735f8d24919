#include "backend/cpu/tridiagonal_ends.hpp"

#include <array>
#include <numeric>
#include <stdexcept>

#include "core/random.hpp"

namespace eigenscape::detail {
namespace {

/// Beside a norm of one: how well counts can place a value.
constexpr double resolution = epsilon<double>;
/// Keeps a zero pivot from dividing zero.
constexpr double least_square = 1e-200;
/// Vectors of values that lie further apart are orthogonal to 13 digits as they come.
constexpr double cluster_width = 1e-3;
/// Each solve gains all digits over the gap, but a cluster's start may be poor.
constexpr int solves = 2;
constexpr int solves_in_a_cluster = 3;

/// T − shift = PLU, with rows exchanged for the larger pivot.
class ShiftedFactors {
 public:
  explicit ShiftedFactors(Index size) : rows_(size) {}

  void factorise(std::span<const double> diagonal, std::span<const double> couplings,
                 double shift) {
    double pivot = diagonal[0] - shift;
    double beside = couplings[0];
    for (std::size_t i = 0; i + 1 < rows_.size(); ++i) {
      const double below = diagonal[i + 1] - shift;
      const bool swaps = std::abs(couplings[i]) > std::abs(pivot);
      const double reciprocal = safe_reciprocal(swaps ? couplings[i] : pivot);
      const double multiple = (swaps ? pivot : couplings[i]) * reciprocal;
      rows_[i] = {reciprocal, swaps ? below : beside, swaps ? couplings[i + 1] : 0, multiple,
                  swaps};
      pivot = swaps ? beside - multiple * below : below - multiple * beside;
      beside = swaps ? -multiple * couplings[i + 1] : couplings[i + 1];
    }
    rows_.back() = {safe_reciprocal(pivot)};
  }

  template <class W>
  void solve(W* x) const {
    W carried = x[0];
    for (std::size_t i = 0; i + 1 < rows_.size(); ++i) {
      x[i] = rows_[i].swaps ? x[i + 1] : carried;
      carried = (rows_[i].swaps ? carried : x[i + 1]) - rows_[i].multiple * x[i];
    }
    x[rows_.size() - 1] = carried;
    W next = 0;
    W after = 0;
    for (std::size_t i = rows_.size(); i-- > 0;) {
      x[i] = (x[i] - rows_[i].second * after - rows_[i].first * next) * rows_[i].reciprocal;
      after = std::exchange(next, x[i]);
    }
  }

 private:
  struct Row {
    double reciprocal = 0;
    double first = 0;
    double second = 0;
    double multiple = 0;
    bool swaps = false;
  };

  static double safe_reciprocal(double pivot) {
    return 1 / (std::abs(pivot) < resolution ? std::copysign(resolution, pivot) : pivot);
  }

  std::vector<Row> rows_;
};

}  // namespace

/// More than `place` values rank above its lower end, and no more above its upper.
struct TridiagonalEnds::Bracket {
  struct End {
    double rank;
    double above = 0;
    double positive = 0;  ///< Of those.
  };

  double place;
  End lower;
  End upper;

  [[nodiscard]] double width() const { return upper.rank - lower.rank; }
};

TridiagonalEnds::TridiagonalEnds(std::span<const double> diagonal,
                                 std::span<const double> couplings, bool by_size, const Cpu& cpu)
    : kernels_(*cpu.table),
      by_size_(by_size),
      size_(std::ssize(diagonal)),
      diagonal_(size_),
      couplings_(size_),
      squares_(size_) {
  std::copy_n(couplings.begin(), size_ - 1, couplings_.begin());
  double reach = std::numeric_limits<double>::min();
  for (Index i = 0; i < size_; ++i) {
    const double row =
        std::abs(diagonal[i]) + std::abs(couplings_[i]) + (i > 0 ? std::abs(couplings_[i - 1]) : 0);
    if (!std::isfinite(row)) {
      throw std::runtime_error("the dense eigensolver did not converge");
    }
    reach = std::max(reach, row);
  }
  scale_ = std::ldexp(2.0, std::ilogb(reach));
  for (Index i = 0; i < size_; ++i) {
    diagonal_[i] = diagonal[i] / scale_;
    couplings_[i] /= scale_;
    squares_[i] = std::max(couplings_[i] * couplings_[i], least_square);
  }
}

/// One sweep counts at points that the brackets share out evenly. There are few enough for that.
void TridiagonalEnds::narrow(std::vector<Bracket>& brackets) const {
  const Index points = sturm_lanes / (by_size_ ? 2 : 1);
  const Index each = points / std::ssize(brackets);
  std::array<double, sturm_lanes> shifts{};
  std::array<double, sturm_lanes> counts{};
  const double spacing = 1 / static_cast<double>(each + 1);
  for (Index lane = 0; const Bracket& bracket : brackets) {
    for (Index j = 1; j <= each; ++j) {
      shifts[lane++] = bracket.lower.rank + bracket.width() * (static_cast<double>(j) * spacing);
    }
  }
  if (by_size_) {
    std::transform(shifts.begin(), shifts.begin() + points, shifts.begin() + points, std::negate{});
  }
  kernels_.count_above({diagonal_.data(), squares_.data(), size_}, shifts.data(), counts.data());
  for (Index first = 0; Bracket & bracket : brackets) {
    for (Index lane = first; lane < first + each; ++lane) {
      const double negative = by_size_ ? static_cast<double>(size_) - counts[points + lane] : 0;
      const Bracket::End end{shifts[lane], counts[lane] + negative, counts[lane]};
      if (end.above <= bracket.place) {
        bracket.upper = end;
        break;
      }
      bracket.lower = end;
    }
    first += each;
  }
}

std::vector<double> TridiagonalEnds::values(Range places, bool and_last) const {
  const auto all = static_cast<double>(size_);
  std::vector<double> found;
  const Index group = sturm_lanes / (by_size_ ? 2 : 1);
  for_each_chunk({places.first, places.last + (and_last ? 1 : 0)}, group, [&](Range chunk) {
    std::vector<Bracket> brackets;
    for (Index place = chunk.first; place < chunk.last; ++place) {
      brackets.push_back({place < places.last ? static_cast<double>(place) : all - 1,
                          {by_size_ ? 0.0 : -1.0, all, all},
                          {1}});
    }
    while (std::ranges::max(brackets, {}, &Bracket::width).width() > resolution) {
      narrow(brackets);
    }
    for (const auto& [place, lower, upper] : brackets) {
      // Of values that are equal in size, the positive come first.
      const bool is_positive = place - upper.above < lower.positive - upper.positive;
      found.push_back((is_positive ? scale_ : -scale_) * (lower.rank + upper.rank) / 2);
    }
  });
  return found;
}

Matrix<double> TridiagonalEnds::vectors(std::span<const double> values) const {
  Matrix<double> Z(size_, std::ssize(values));
  ShiftedFactors factors(size_);
  const auto dot = [&](const double* x, const double* y) {
    return std::transform_reduce(x, x + size_, y, 0.0);
  };
  double shift = -infinity;
  for (Index j = 0, first = 0; j < Z.cols(); ++j) {
    // Equal shifts would magnify the same vector again.
    shift = std::max(values[j] / scale_, shift + 4 * resolution);
    factors.factorise(diagonal_, couplings_, shift);
    while (values[j] - values[first] > cluster_width * scale_) {
      ++first;
    }
    double* z = &Z(0, j);
    const RandomColumn start({}, j);
    for (Index i = 0; i < size_; ++i) {
      z[i] = start.at<double>(i);
    }
    for (int turn = first < j ? solves_in_a_cluster : solves; turn > 0; --turn) {
      factors.solve(z);
      for (Index other = first; other < j; ++other) {
        const double along = dot(&Z(0, other), z);
        std::transform(z, z + size_, &Z(0, other), z,
                       [=](double own, double theirs) { return own - along * theirs; });
      }
      const double factor = 1 / std::sqrt(dot(z, z));
      std::for_each_n(z, size_, [=](double& entry) { entry *= factor; });
    }
  }
  return Z;
}

template <class W>
void TridiagonalEnds::solve(std::span<const double> values, Matrix<W>& X) const {
  ShiftedFactors factors(size_);
  for (Index j = 0; j < X.cols(); ++j) {
    factors.factorise(diagonal_, couplings_, values[j] / scale_);
    std::for_each_n(&X(0, j), size_, [&](W& entry) { entry /= scale_; });
    factors.solve(&X(0, j));
  }
}

template void TridiagonalEnds::solve(std::span<const double>, Matrix<double>&) const;
template void TridiagonalEnds::solve(std::span<const double>, Matrix<std::complex<double>>&) const;

}  // namespace eigenscape::detail
