// One vector sees one copy of a repeated value, so a Cholesky factorisation proves that it has
// missed none.
#include "batch/small_lanczos.hpp"

#include <array>
#include <numeric>
#include <span>

#include "backend/cpu/cpu.hpp"
#include "backend/cpu/recurrence.hpp"
#include "batch/definiteness.hpp"
#include "core/host_memory.hpp"
#include "core/random.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index largest_size = 512;
/// The rounding floor leaves too few digits of a value that is this many times below the norm.
template <class T>
constexpr double dominant_ratio = std::same_as<Real<T>, float> ? 144 : 3e6;

template <Scalar T>
class SmallLanczos {
  using Single = std::conditional_t<is_complex<T>, std::complex<float>, float>;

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
    tolerated_ = usual_drift();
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
  static constexpr double value_precision = 1e-12;
  /// Squares of entries must stay in range.
  static constexpr double greatest_norm = std::same_as<Real<T>, float> ? 1e12 : 1e100;
  /// Of the norm: a smaller coupling is a breakdown.
  static constexpr double least_coupling = std::same_as<Real<T>, float> ? 1e-3 : 1e-6;

  [[nodiscard]] T* entries(Index j) const { return static_cast<T*>(memory_.get()) + j * stride_; }
  [[nodiscard]] T* basis(Index j) const { return entries(stride_ + j); }
  [[nodiscard]] T* ritz_vector(Index j) const { return basis(n_ + 1 + j); }
  [[nodiscard]] T* spare() const { return ritz_vector(k_); }
  [[nodiscard]] double floor() const { return 100 * epsilon<T> * norm_; }
  [[nodiscard]] double rank(double value) const {
    return request_.both_ends ? std::abs(value) : value;
  }
  [[nodiscard]] double allowed(double value) const {
    const bool is_dominated = dominant_ratio<T> * std::abs(value) < T_.reach();
    return std::max(request_.tol * std::abs(value), is_dominated ? 0 : floor());
  }
  /// What rounding may hide of a residual.
  [[nodiscard]] double least_residual() const { return floor() / 100; }

  /// A loss of orthogonality adds about its own size to a residual. This much suits values down to
  /// a third of the root mean square, which the first product measures.
  [[nodiscard]] double usual_drift() const {
    return std::min(request_.tol / 30, std::sqrt(epsilon<T>));
  }

  /// y += [columns] c.
  void add(const T* columns, Index count, const T* c, T* y, Index from = 0) const {
    kernels_.updates({{columns + from, stride_}, count, stride_ - from, 1, {}, {y + from, 0}},
                     {c, 0});
  }

  /// c ← [columns]ᴴ x.
  void dot(const T* columns, Index count, const T* x, T* c) {
    std::fill_n(sums_.begin(), count, Wide<T>{});
    kernels_.dots({{columns, stride_}, count, stride_, 1, {x, 0}, {}}, {sums_.data(), 0});
    std::transform(sums_.begin(), sums_.begin() + count, c,
                   [](Wide<T> sum) { return static_cast<T>(sum); });
  }

  void project_out(const T* columns, Index count, T* x) {
    T* c = coefficients_.data();
    dot(columns, count, x, c);
    std::transform(c, c + count, c, std::negate{});
    add(columns, count, c, x);
  }

  [[nodiscard]] double length(const T* x) {
    T square;
    dot(x, 1, x, &square);
    return std::sqrt(std::real(square));
  }

  void scale(T* x, Wide<T> factor) const {
    std::for_each_n(x, stride_, [by = static_cast<T>(factor)](T& entry) { entry *= by; });
  }

  /// Each product fetches a share of the next matrix, which then loads from the cache.
  void multiply(const T* x, T* y) {
    const std::size_t share = std::min<std::size_t>(upcoming_.size(), n_ * n_ * sizeof(T) / 20);
    std::fill_n(y, stride_, T{});
    kernels_.small_product({stride_, entries(0), x, y, upcoming_.data(), upcoming_.data() + share});
    upcoming_ = upcoming_.subspan(share);
    ++products_;
  }

  /// Columns are padded with zeros to whole cache lines, so no kernel has a remainder.
  void resize(Index n) {
    n_ = n;
    stride_ = (n + 7) / 8 * 8;
    const Index count = stride_ * (stride_ + n + k_ + 2);
    memory_ = allocate_host(count * sizeof(T));
    std::fill_n(entries(0), count, T{});
    coefficients_.resize(n + 1);
    sums_.resize(n + 1);
    z_.resize(n * k_);
    start_.assign(stride_, T{});
    const RandomColumn random({request_.seed, Stream::solver}, 0);
    for (Index i = 0; i < n; ++i) {
      start_[i] = random.at<T>(i);
    }
    scale(start_.data(), 1 / length(start_.data()));
  }

  /// Copies A or Aᴴ, whichever is contiguous, takes the first product, and checks that they agree.
  bool load(MatrixRef<T> A) {
    if (A.rows != n_) {
      resize(A.rows);
    }
    if (A.row_stride != 1 && A.col_stride != 1) {
      return false;
    }
    const auto sign = static_cast<Real<T>>(request_.sign);
    for (Index j = 0; j < n_; ++j) {
      if (A.row_stride == 1) {
        std::transform(&A(0, j), &A(0, j) + n_, entries(j), [=](T entry) { return sign * entry; });
      } else {
        std::transform(&A(j, 0), &A(j, 0) + n_, entries(j),
                       [=](T entry) { return sign * conjugate(entry); });
      }
    }
    std::copy_n(start_.data(), stride_, basis(0));
    products_ = 1;  // With Aᴴ, below.
    multiply(basis(0), basis(1));
    std::fill_n(spare(), stride_, T{});
    dot(entries(0), n_, basis(0), spare());
    std::transform(spare(), spare() + n_, basis(1), spare(), std::minus{});
    norm_ = length(basis(1));
    return norm_ > 1 / greatest_norm && norm_ < greatest_norm &&
           length(spare()) <= 30 * epsilon<T> * norm_;
  }

  /// The three-term recurrence, on the product in basis(j + 1). Returns the diagonal entry.
  double recur(Index j) {
    T* w = basis(j + 1);
    T* c = coefficients_.data();
    dot(basis(j), 1, w, c + 1);
    const double diagonal = std::real(c[1]);
    c[0] = static_cast<Real<T>>(-T_.last_coupling());
    c[1] = -std::real(c[1]);
    j > 0 ? add(basis(j - 1), 2, c, w) : add(basis(0), 1, c + 1, w);
    return diagonal;
  }

  /// Ends a step. Returns false at a breakdown.
  bool append(double diagonal) {
    T* w = basis(T_.size() + 1);
    const double coupling = length(w);
    if (!(coupling > least_coupling * norm_)) {
      return false;
    }
    scale(w, 1 / coupling);
    T_.append(diagonal, coupling);
    return true;
  }

  /// Most steps leave the basis alone. Mending a loss of orthogonality takes two full passes in a
  /// row.
  bool step(Index j) {
    const double diagonal = recur(j);
    const double before = T_.last_coupling();
    const double reach = std::max(T_.reach(), norm_) + std::abs(diagonal);
    const double drift = reach * (drifts_[0] + epsilon<T>)+before * drifts_[1];
    const bool is_full = owes_a_pass_ || !(drift < tolerated_ * before);
    owes_a_pass_ = is_full && !owes_a_pass_;
    if (is_full) {
      project_out(basis(0), j + 1, basis(j + 1));
    }
    if (!append(diagonal)) {
      return false;
    }
    drifts_ = {is_full ? epsilon<T> : drift / T_.last_coupling(), drifts_[0]};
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
        const auto is_too_small = [&](double value) {
          return allowed(value) < 3 * tolerated_ * norm_;
        };
        if (tolerated_ > 0 && now <= 0 && std::ranges::any_of(values_, is_too_small)) {
          tolerated_ = 0;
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
    T* c = coefficients_.data();
    for (Index i = 0; i < k_; ++i) {
      T* x = ritz_vector(i);
      std::transform(&z_[i * n_], &z_[i * n_] + T_.size(), c,
                     [](double z) { return static_cast<Real<T>>(z); });
      std::fill_n(x, stride_, T{});
      add(basis(0), T_.size(), c, x);
      project_out(ritz_vector(0), i, x);
      const Wide<T> peak =
          *std::max_element(x, x + n_, [](T a, T b) { return std::norm(a) < std::norm(b); });
      scale(x, conjugate(peak) / (std::abs(peak) * length(x)));
      multiply(x, spare());
      c[0] = static_cast<Real<T>>(-values_[i]);
      add(x, 1, c, spare());
      dot(ritz_vector(0), i + 1, spare(), c);
      std::for_each_n(c, i + 1, [&](T entry) { misfit += 2 * std::norm(entry); });
      answer.residuals.push_back(length(spare()) + least_residual());
      if (!(answer.residuals[i] <= allowed(values_[i])) || !is_finite(static_cast<T>(values_[i]))) {
        return false;
      }
      std::copy_n(x, n_, &answer.vectors(0, i));
    }
    // The bounds are meant for the Ritz values of the vectors, which may lie this far off.
    answer.floor += std::sqrt(misfit);
    return true;
  }

  /// Whether side · A lies below t outside the vectors, where it is known to reach `reached`.
  /// Single precision is tried first, if its margin leaves room.
  bool is_bounded_by(double t, double reached, double side) {
    const MatrixRef<T> A{entries(0), n_, n_, 1, stride_};
    const MatrixRef<T> X{ritz_vector(0), n_, k_, 1, stride_};
    DefinitenessClaim<T> claim{A, X, norm_, side, t};
    const double margin = Definiteness<Single>::margin(claim);
    claim.level -= margin;
    if (2 * margin < t - reached && in_single_.holds(claim)) {
      return true;
    }
    claim.level = t;
    claim.level -= Definiteness<Wide<T>>::margin(claim);
    return in_double_.holds(claim);
  }

  bool is_ranked_below(double t, double reached) {
    return is_bounded_by(t, reached, 1) && (!request_.both_ends || is_bounded_by(t, reached, -1));
  }

  bool has_every_copy(const SmallAnswer<T>& answer) {
    const double last = answer.values.back();
    // Another copy of the last value is only a tie.
    return k_ == 1 || is_ranked_below(rank(last) + allowed(last), -infinity);
  }

  bool prove(SmallAnswer<T>& answer) {
    find_values(k_ + 1);
    answer.next_estimate = rank(values_[k_]);
    const double gap = rank(values_[k_ - 1]) - answer.next_estimate;
    const double slack = std::reduce(answer.residuals.begin(), answer.residuals.end(), floor());
    for (const double share : {0.5, 0.97}) {
      const double t = answer.next_estimate + share * gap;
      if ((1 - share) * gap > 2 * slack && is_ranked_below(t, answer.next_estimate)) {
        answer.next_bound = t + floor();
        return true;
      }
    }
    return false;
  }

  SmallRequest request_;
  Index k_;
  const Kernels<T>& kernels_ = Cpu{}.kernels<T>();
  Index n_ = 0;
  Index stride_ = 0;
  std::shared_ptr<void> memory_;
  std::vector<T> start_;
  std::vector<Wide<T>> sums_;
  std::vector<T> coefficients_;
  std::vector<double> z_;
  std::vector<double> values_;
  Recurrence T_;
  std::span<const char> upcoming_;
  double norm_ = 0;
  Definiteness<Single> in_single_;
  Definiteness<Wide<T>> in_double_;
  double tolerated_ = 0;            ///< Of the loss of orthogonality.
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
