// One vector sees one copy of a repeated value. A certified run proves by a Cholesky factorisation
// that it missed none. An uncertified one perturbs its first product at random, by less than the
// tolerance. That sows every other copy, and the recurrence tells how far each would have grown.
#include "batch/small_lanczos.hpp"

#include <array>
#include <numeric>
#include <span>

#include "backend/cpu/cpu.hpp"
#include "backend/cpu/recurrence.hpp"
#include "core/host_memory.hpp"
#include "core/random.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index largest_size = 512;
/// The chance that a perturbation holds too little of a copy for it to show.
constexpr double chance_of_a_miss = 1e-6;
/// The rounding floor leaves too few digits of a value that is this many times below the norm.
template <class T>
constexpr double dominant_ratio = std::same_as<Real<T>, float> ? 144 : 3e6;

template <Scalar T>
class SmallLanczos {
  using W = Wide<T>;

 public:
  explicit SmallLanczos(const SmallRequest& request) : request_(request), k_(request.k) {}

  std::optional<SmallAnswer<T>> operator()(MatrixRef<T> A, MatrixRef<T> next) {
    const bool is_contiguous =
        next.row_stride + next.col_stride == next.rows + 1 && next.rows == next.cols;
    upcoming_ = {reinterpret_cast<const char*>(next.data),
                 is_contiguous ? next.rows * next.cols * sizeof(T) : 0};
    if (A.rows != A.cols || A.rows > largest_size || k_ < 1 || 4 * k_ > A.rows || !load(A)) {
      return std::nullopt;
    }
    // Another copy of the last value is only a tie.
    perturbation_ = request_.certify || k_ == 1 ? 0 : usual_perturbation();
    if (!iterate()) {
      return std::nullopt;
    }
    SmallAnswer<T> answer{values_, {}, Matrix<T>(n_, k_), floor(), 0, infinity};
    if (!form_vectors(answer) || !(request_.certify ? prove(answer) : has_every_copy(answer))) {
      return std::nullopt;
    }
    answer.products = products_;
    return answer;
  }

 private:
  static constexpr Index panel = 4;  ///< Columns of the Cholesky factor that are made together.
  static constexpr double value_precision = 1e-12;

  [[nodiscard]] W* entries(Index j) const { return static_cast<W*>(memory_.get()) + j * stride_; }
  [[nodiscard]] W* basis(Index j) const { return entries(stride_ + j); }
  [[nodiscard]] W* ritz_vector(Index j) const { return basis(n_ + 1 + j); }
  [[nodiscard]] W* spare() const { return ritz_vector(k_); }
  [[nodiscard]] double floor() const { return 100 * epsilon<T> * norm_; }
  [[nodiscard]] double rank(double value) const {
    return request_.both_ends ? std::abs(value) : value;
  }
  [[nodiscard]] double allowed(double value) const {
    const bool is_dominated = dominant_ratio<T> * std::abs(value) < T_.reach();
    return std::max(request_.tol * std::abs(value), is_dominated ? 0 : floor());
  }
  /// What rounding the vectors to T adds to a residual.
  [[nodiscard]] double least_residual() const { return floor() / 100; }

  /// A perturbation reaches a residual through two cosines of about 1/√n. With six deviations of
  /// those, it must fit beside the iteration's own residual.
  [[nodiscard]] double perturbation_within(double residual) const {
    return residual * std::sqrt(static_cast<double>(n_)) / 14;
  }

  /// It suits values down to a third of the root mean square, which the first product measures.
  [[nodiscard]] double usual_perturbation() const {
    constexpr double loosest_tol = 1e-4;
    return perturbation_within(std::max(std::min(request_.tol, loosest_tol) * norm_ / 3, floor()));
  }

  /// Whether the perturbation can spoil no residual, and could not be what parts two of the values.
  [[nodiscard]] bool bears_perturbation() const {
    const double apart = 10 * perturbation_ + 100 * value_precision * T_.reach();
    for (Index i = 0; i < k_; ++i) {
      if (perturbation_ > perturbation_within(allowed(values_[i])) ||
          (i > 0 && rank(values_[i - 1]) - rank(values_[i]) < apart)) {
        return false;
      }
    }
    return true;
  }

  /// y += [columns] c.
  void add(const W* columns, Index count, const W* c, W* y, Index from = 0) const {
    kernels_.updates({{columns + from, stride_}, count, stride_ - from, 1, {}, {y + from, 0}},
                     {c, 0});
  }

  /// c ← [columns]ᴴ x.
  void dot(const W* columns, Index count, const W* x, W* c) const {
    std::fill_n(c, count, W{});
    kernels_.dots({{columns, stride_}, count, stride_, 1, {x, 0}, {}}, {c, 0});
  }

  void project_out(const W* columns, Index count, W* x) {
    W* c = coefficients_.data();
    dot(columns, count, x, c);
    std::transform(c, c + count, c, std::negate{});
    add(columns, count, c, x);
  }

  [[nodiscard]] double length(const W* x) const {
    W square;
    dot(x, 1, x, &square);
    return std::sqrt(std::real(square));
  }

  void scale(W* x, W factor) const {
    std::for_each_n(x, stride_, [&](W& entry) { entry *= factor; });
  }

  /// Each product fetches a share of the next matrix, which then loads from the cache.
  void multiply(const W* x, W* y) {
    const std::size_t share = std::min<std::size_t>(upcoming_.size(), n_ * n_ * sizeof(T) / 20);
    std::fill_n(y, stride_, W{});
    kernels_.small_product({stride_, entries(0), x, y, upcoming_.data(), upcoming_.data() + share});
    upcoming_ = upcoming_.subspan(share);
    ++products_;
  }

  /// Columns are padded with zeros to whole cache lines, so no kernel has a remainder.
  void resize(Index n) {
    n_ = n;
    stride_ = (n + 7) / 8 * 8;
    const Index count = stride_ * (stride_ + n + k_ + 2);
    memory_ = allocate_host(count * sizeof(W));
    std::fill_n(entries(0), count, W{});
    coefficients_.resize(panel * (n + 1));
    z_.resize(n * k_);
    random_.assign(2 * stride_, W{});
    for (const Index j : {0, 1}) {
      W* x = random_.data() + j * stride_;
      const RandomColumn random({request_.seed, Stream::solver}, j);
      for (Index i = 0; i < n; ++i) {
        x[i] = random.at<W>(i);
      }
      project_out(random_.data(), j, x);
      scale(x, 1 / length(x));
    }
  }

  /// Copies A or Aᴴ, whichever is contiguous, takes the first product, and checks that they agree.
  bool load(MatrixRef<T> A) {
    if (A.rows != n_) {
      resize(A.rows);
    }
    if (A.row_stride != 1 && A.col_stride != 1) {
      return false;
    }
    const double sign = request_.sign;
    for (Index j = 0; j < n_; ++j) {
      if (A.row_stride == 1) {
        std::transform(&A(0, j), &A(0, j) + n_, entries(j), [=](W entry) { return sign * entry; });
      } else {
        std::transform(&A(j, 0), &A(j, 0) + n_, entries(j),
                       [=](W entry) { return sign * conjugate(entry); });
      }
    }
    std::copy_n(random_.data(), stride_, basis(0));
    products_ = 1;  // With Aᴴ, below.
    multiply(basis(0), basis(1));
    std::fill_n(spare(), stride_, W{});
    dot(entries(0), n_, basis(0), spare());
    std::transform(spare(), spare() + n_, basis(1), spare(), std::minus{});
    norm_ = length(basis(1));
    return norm_ > 1e-100 && norm_ < 1e100 && length(spare()) <= 30 * epsilon<T> * norm_;
  }

  /// The three-term recurrence, on the product in basis(j + 1). Returns the diagonal entry.
  double recur(Index j) {
    W* w = basis(j + 1);
    W* c = coefficients_.data();
    dot(basis(j), 1, w, c + 1);
    const double diagonal = std::real(c[1]);
    c[0] = -T_.last_coupling();
    c[1] = -diagonal;
    j > 0 ? add(basis(j - 1), 2, c, w) : add(basis(0), 1, c + 1, w);
    return diagonal;
  }

  /// Ends a step. Returns false at a breakdown.
  bool append(double diagonal) {
    W* w = basis(T_.size() + 1);
    const double coupling = length(w);
    if (!(coupling > 1e-6 * norm_)) {
      return false;
    }
    scale(w, 1 / coupling);
    T_.append(diagonal, coupling);
    return true;
  }

  /// A loss of orthogonality well below the perturbation does no harm, so most steps remove only
  /// the part along the start, which the perturbation feeds. Mending the loss takes two full passes
  /// in a row.
  bool step(Index j) {
    const double diagonal = recur(j);
    const double before = T_.last_coupling();
    const double reach = std::max(T_.reach(), norm_) + std::abs(diagonal);
    const double drift = reach * (drifts_[0] + epsilon<W>)+before * drifts_[1];
    const double tolerated = std::min(perturbation_ / norm_ / 10, std::sqrt(epsilon<W>));
    const bool is_full = owes_a_pass_ || !(drift < tolerated * before);
    owes_a_pass_ = is_full && !owes_a_pass_;
    project_out(basis(0), is_full ? j + 1 : 1, basis(j + 1));
    if (!append(diagonal)) {
      return false;
    }
    drifts_ = {is_full ? epsilon<W> : drift / T_.last_coupling(), drifts_[0]};
    return true;
  }

  /// Sets the first `count` values in the order of their rank.
  void find_values(Index count) {
    values_.resize(count, T_.reach());
    for (Index i = 0, top = 0; i < count; ++i) {
      const double upper = T_.eigenvalue(top, values_[i], value_precision);
      const double lower = request_.both_ends
                               ? T_.eigenvalue(T_.size() - 1 - (i - top), -upper, value_precision)
                               : upper;
      values_[i] = rank(lower) > rank(upper) ? lower : upper;
      top += values_[i] == upper ? 1 : 0;
    }
    norm_ = std::max({norm_, std::abs(values_[0]), T_.reach() / 3});
  }

  double excess() {
    find_values(k_);
    double worst = 0;
    for (Index i = 0; i < k_; ++i) {
      const double aim = std::max(allowed(values_[i]) - least_residual(), least_residual());
      worst = std::max(worst, T_.eigenvector(values_[i], &z_[i * n_]) / aim);
    }
    return worst;
  }

  bool iterate() {
    T_.clear();
    values_.clear();
    drifts_ = {};
    owes_a_pass_ = false;
    if (const W perturbation = perturbation_; perturbation_ > 0) {
      add(random_.data() + stride_, 1, &perturbation, basis(1));
    }
    double earlier = 0;
    for (Index j = 0, tested = 0, next_test = k_ + 12; j + 1 < n_; ++j) {
      if (j > 0) {
        multiply(basis(j), basis(j + 1));
      }
      if (!step(j)) {
        return false;
      }
      if (j >= next_test || j + 2 == n_) {
        const double now = std::log(excess() / 0.9);
        if (perturbation_ > 0 && !bears_perturbation()) {
          perturbation_ = 0;
          multiply(basis(0), basis(1));
          return iterate();
        }
        if (now <= 0) {
          return true;
        }
        // Convergence speeds up as it goes, so the next test comes before the forecast.
        const double rate = (earlier - now) / static_cast<double>(j - tested);
        const double ahead = tested > 0 && rate > 0 ? 0.8 * now / rate : now / 2;
        next_test = j + std::lround(std::clamp(ahead, 1.0, static_cast<double>(j) / 2));
        tested = j;
        earlier = now;
      }
    }
    return false;
  }

  /// Returns whether they pass the test, and are orthogonal.
  bool form_vectors(SmallAnswer<T>& answer) {
    double misfit = 0;
    W* c = coefficients_.data();
    for (Index i = 0; i < k_; ++i) {
      W* x = ritz_vector(i);
      std::copy_n(&z_[i * n_], T_.size(), c);
      std::fill_n(x, stride_, W{});
      add(basis(0), T_.size(), c, x);
      project_out(ritz_vector(0), i, x);
      const W peak =
          *std::max_element(x, x + n_, [](W a, W b) { return std::norm(a) < std::norm(b); });
      scale(x, conjugate(peak) / (std::abs(peak) * length(x)));
      multiply(x, spare());
      c[0] = -values_[i];
      add(x, 1, c, spare());
      dot(ritz_vector(0), i + 1, spare(), c);
      std::for_each_n(c, i + 1, [&](W entry) { misfit += 2 * std::norm(entry); });
      answer.values[i] +=
          perturbation_ > 0 ? std::real(c[i]) : 0;  // The Rayleigh quotient is free of it.
      answer.residuals.push_back(length(spare()) + least_residual());
      if (!(answer.residuals[i] <= allowed(values_[i])) || !is_finite(static_cast<T>(values_[i]))) {
        return false;
      }
      std::transform(x, x + n_, &answer.vectors(0, i), [](W e) { return static_cast<T>(e); });
    }
    // The bounds are meant for the Ritz values of the vectors, which may lie this far off.
    answer.floor += std::sqrt(misfit);
    return true;
  }

  /// `width` columns of the factor, from `first` on, lose their part of weight · CCᴴ.
  void subtract_outer(const W* columns, Index count, double weight, Index first, Index width) {
    const Index top = first / 8 * 8;
    W* c = coefficients_.data();
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < count; ++i) {
        c[i + j * count] = -weight * conjugate(columns[first + j + i * stride_]);
      }
    }
    kernels_.updates(
        {{columns + top, stride_}, count, stride_ - top, width, {}, {basis(first) + top, stride_}},
        {c, count});
  }

  /// Whether tI − side · A + cXXᴴ is positive definite, which puts side · A below t outside X.
  bool is_bounded_by(double t, double side) {
    for (Index first = 0; first < n_; first += panel) {
      const Index width = std::min(panel, n_ - first);
      const Index top = first / 8 * 8;
      for (Index j = first; j < first + width; ++j) {
        std::transform(entries(j) + top, entries(j) + stride_, basis(j) + top,
                       [&](W entry) { return -side * entry; });
        basis(j)[j] += t;
      }
      subtract_outer(ritz_vector(0), k_, -4 * norm_, first, width);
      subtract_outer(basis(0), first, 1, first, width);
      for (Index j = first; j < first + width; ++j) {
        W* column = basis(j);
        if (!(std::real(column[j]) > 0)) {
          return false;
        }
        const double factor = 1 / std::sqrt(std::real(column[j]));
        std::for_each(column + top, column + stride_, [&](W& entry) { entry *= factor; });
        subtract_outer(column, 1, 1, j + 1, first + width - j - 1);
      }
    }
    return true;
  }

  bool is_ranked_below(double t) {
    return is_bounded_by(t, 1) && (!request_.both_ends || is_bounded_by(t, -1));
  }

  /// Whether any other copy would have outgrown a unit vector, and so cannot exist. That may take
  /// some more steps, which need no orthogonality.
  bool outgrows_copies() {
    const double seed = perturbation_ * chance_of_a_miss / std::sqrt(static_cast<double>(n_));
    // The factorisation costs as much as n / 6 of them.
    const Index last = std::min(n_, T_.size() + n_ / 6);
    for (double before = 0;;) {
      double least = infinity;
      for (Index i = 0; i + 1 < k_; ++i) {
        least = std::min(least, T_.growth(values_[i], seed));
      }
      const Index j = T_.size();
      if (least >= 1 || j == last || least * std::pow(least / before, last - j) < 1) {
        return least >= 1;
      }
      multiply(basis(j), basis(j + 1));
      if (!append(recur(j))) {
        return false;
      }
      before = least;
    }
  }

  bool has_every_copy(const SmallAnswer<T>& answer) {
    const double last = answer.values.back();
    return k_ == 1 || (perturbation_ > 0 && outgrows_copies()) ||
           is_ranked_below(rank(last) + allowed(last));
  }

  bool prove(SmallAnswer<T>& answer) {
    find_values(k_ + 1);
    answer.next_estimate = rank(values_[k_]);
    const double gap = rank(values_[k_ - 1]) - answer.next_estimate;
    const double slack = std::reduce(answer.residuals.begin(), answer.residuals.end(), floor());
    for (const double share : {0.5, 0.97}) {
      const double t = answer.next_estimate + share * gap;
      if ((1 - share) * gap > 2 * slack && is_ranked_below(t)) {
        answer.next_bound = t + floor();
        return true;
      }
    }
    return false;
  }

  SmallRequest request_;
  Index k_;
  const Kernels<W>& kernels_ = Cpu{}.kernels<W>();
  Index n_ = 0;
  Index stride_ = 0;
  std::shared_ptr<void> memory_;
  std::vector<W> random_;  ///< The start, and the direction of the perturbation.
  std::vector<W> coefficients_;
  std::vector<double> z_;
  std::vector<double> values_;
  Recurrence T_;
  std::span<const char> upcoming_;
  double norm_ = 0;
  double perturbation_ = 0;
  std::array<double, 2> drifts_{};  ///< Bounds on the last two vectors' overlap with the earlier.
  bool owes_a_pass_ = false;
  Index products_ = 0;
};

}  // namespace

template <Scalar T>
SmallSolver<T> small_lanczos(const SmallRequest& request) {
  return SmallLanczos<T>(request);
}

void in_parallel(Index count, const std::function<void(Index, Index)>& work) {
  const int parts = static_cast<int>(std::min<Index>(count, thread_count()));
  const int each = static_cast<int>(std::clamp<Index>(count / (16 * Index{parts}), 1, 8));
  run_pieces(parts, each, [&](int piece) {
    work(count * piece / (Index{parts} * each), count * (piece + 1) / (Index{parts} * each));
  });
}

#define INSTANTIATE(T) template SmallSolver<T> small_lanczos<T>(const SmallRequest&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
