#include "backend/host.hpp"
#include "core/host_memory.hpp"
#include "landscape/simulation/factor.hpp"
#include "operators/compositions.hpp"

namespace eigenscape::landscape {
namespace {

using namespace detail;

void check_amount(Model model, const SimulationOptions& options) {
  if (model == Model::matrix_completion) {
    if (options.m || !options.p) {
      refuse("matrix completion takes p, the chance that an entry is seen, and no m.");
    }
    if (!(*options.p > 0 && *options.p <= 1)) {
      refuse("p is ", *options.p, ". Choose a chance above 0 and at most 1.");
    }
  } else if (options.p || !options.m) {
    refuse("this model takes m, the number of measurements, and no p.");
  } else if (*options.m < 1) {
    refuse("m is ", *options.m, ". Choose at least one measurement.");
  }
}

template <class T>
class Simulator {
 public:
  Simulator(MatrixRef<T> factor, const SimulationOptions& options)
      : options_(options),
        n_(factor.rows),
        m_(options.m.value_or(0)),
        F_(std::make_shared<Matrix<T>>(cpu_space<T>(n_).download(factor))),
        population_(owning(outer_product(as_operator(*F_)), F_)) {}

  /// yᵢ = ⟨Aᵢ, M⟩ and Y = sym(Σ yᵢAᵢ)/m.
  Simulation<T> sensing() {
    reserve(squared(n_) * (3 + (options_.design ? static_cast<double>(m_) : 0)) +
                2 * static_cast<double>(m_),
            "Take fewer measurements, or leave the design out.");
    Matrix<T> M(n_ * n_, 1);
    for (Index p = 0; p < M.rows(); ++p) {
      M(p, 0) = entry(p / n_, p % n_);
    }
    Simulation<T> result{population_, population_};
    Matrix<T> y;
    if (options_.design) {
      data_->samples = gaussian(n_ * n_, m_, 1);
      const Operator<T> A(data_->samples.view());
      result.design = data_->samples.view().transposed();
      y = adjoint(A) * M;
      data_->sum = A * y;
    } else {
      y = sum_without_design(M);
    }
    result.measurements.assign(y.data(), y.data() + m_);
    const Operator<T> sum(MatrixRef<T>{data_->sum.data(), n_, n_, n_, 1});
    result.surrogate = owning(symmetrised(sum, 1 / static_cast<double>(m_)), data_);
    return result;
  }

  /// Each entry is seen with probability p, its mirror image apart from it. Y = sym(P(M))/p.
  Simulation<T> completion(double p) {
    reserve(3 * p * squared(n_), "Choose a smaller p.");
    SparseMatrix<T, std::int64_t>& seen = data_->seen;
    seen = {n_, n_, {0}};
    const double log_unseen = std::log1p(-p);
    for (Index i = 0; i < n_; ++i) {
      poll();
      // The gaps between seen entries are geometric, so the unseen cost nothing.
      const RandomColumn draws({options_.seed, Stream::simulation}, i);
      double place = -1;
      for (Index draw = 0;; ++draw) {
        place += 1 + std::floor(std::log((1 + draws.at<double>(draw)) / 2) / log_unseen);
        if (!(place < static_cast<double>(n_))) {
          break;
        }
        seen.indices.push_back(static_cast<Index>(place));
        seen.values.push_back(entry(i, seen.indices.back()));
      }
      seen.offsets.push_back(std::ssize(seen.values));
    }
    return {
        .population = population_,
        .surrogate = owning(symmetrised(as_operator(seen), seen.values.empty() ? 1 : 1 / p), data_),
        .observed = seen.view()};
  }

  /// yᵢ = ‖Fᴴaᵢ‖² and Y = Σ yᵢaᵢaᵢᴴ/m. The variances are those that give M the coefficient one in
  /// the mean of Y.
  Simulation<T> intensities() {
    reserve(static_cast<double>(m_) * static_cast<double>(n_ + 2 * F_->cols() + 2),
            "Take fewer measurements.");
    const double variance = is_complex<T> ? 1 : std::sqrt(0.5);
    data_->samples = gaussian(n_, m_, variance);
    const MatrixRef<T> design = data_->samples.view().transposed();
    const Operator<T> A(design);
    const Matrix<T> AF = A * *F_;
    std::vector<T> y(m_);
    for (Index i = 0; i < m_; ++i) {
      for (Index j = 0; j < AF.cols(); ++j) {
        y[i] += std::norm(AF(i, j));
      }
      data_->weights.push_back(std::real(y[i]) / static_cast<Real<T>>(m_));
    }
    return {population_, owning(weighted_gram(A, data_->weights), data_),
            (is_complex<T> ? 1 : 0.5) * std::real(inner(*F_, *F_)),
            options_.design ? design : MatrixRef<T>{}, std::move(y)};
  }

 private:
  struct Data {
    Matrix<T> samples;  ///< One in each column.
    Matrix<T> sum;      ///< Σ yᵢAᵢ, row after row.
    std::vector<Real<T>> weights;
    SparseMatrix<T, std::int64_t> seen;
  };

  static double squared(Index n) { return static_cast<double>(n) * static_cast<double>(n); }

  static void reserve(double entries, std::string_view remedy) {
    require_memory(entries * sizeof(T), "the simulation", remedy);
  }

  /// tr(AᴴB).
  static Wide<T> inner(const Matrix<T>& A, const Matrix<T>& B) {
    const Index size = A.rows() * A.cols();
    return cpu_backend<T>()->inner({A.data(), size, 1}, {B.data(), size, 1})(0, 0);
  }

  void poll() const {
    if (options_.poll) {
      options_.poll();
    }
  }

  [[nodiscard]] T entry(Index i, Index j) const {
    T sum = 0;
    for (Index s = 0; s < F_->cols(); ++s) {
      sum += (*F_)(i, s) * conjugate((*F_)(j, s));
    }
    return sum;
  }

  /// Complex entries are circular, and `variance` is the mean of their squared modulus.
  Matrix<T> gaussian(Index rows, Index cols, double variance) {
    // A complex draw gives two real ones for the price of one.
    using Pair = std::complex<Real<T>>;
    constexpr Index batch = 120'000;
    const auto backend = cpu_backend<Pair>();
    const auto scale = static_cast<Real<T>>(std::sqrt(variance / (is_complex<T> ? 2 : 1)));
    const Index reals = rows * cols * (is_complex<T> ? 2 : 1);
    Matrix<T> G(rows, cols);
    Matrix<Pair> pairs(std::min(batch, reals + 1) / 2, 1);
    const auto* drawn = reinterpret_cast<const Real<T>*>(pairs.data());
    for_each_chunk({0, reals}, batch, [&](Range range) {
      poll();
      backend->fill_random(pairs.view(), random_.take(1), 0);
      std::transform(drawn, drawn + range.size(),
                     reinterpret_cast<Real<T>*>(G.data()) + range.first,
                     [&](Real<T> draw) { return scale * draw; });
    });
    return G;
  }

  /// With u = M/‖M‖, Aᵢ = conj(zᵢ)u + Bᵢ, where zᵢ = yᵢ/‖M‖ and the Gaussian Bᵢ ⊥ u are
  /// independent. So Σ yᵢAᵢ has the distribution of ‖z‖²M + ‖z‖‖M‖B, with one more such B. Returns
  /// y.
  Matrix<T> sum_without_design(const Matrix<T>& M) {
    Matrix<T> y = gaussian(m_, 1, 1);
    const double z = std::sqrt(std::real(inner(y, y)));
    const double size = std::sqrt(frobenius_inner(M, M));
    Matrix<T>& sum = data_->sum = gaussian(n_ * n_, 1, 1);
    const Wide<T> along = size > 0 ? inner(M, sum) / size : 0;
    for (Index p = 0; p < sum.rows(); ++p) {
      sum(p, 0) =
          static_cast<T>(z * (z - along) * Wide<T>(M(p, 0)) + z * size * Wide<T>(sum(p, 0)));
    }
    cpu_backend<T>()->scale_columns(y.view(), std::vector<Wide<T>>{size});
    return y;
  }

  const SimulationOptions& options_;
  Index n_;
  Index m_;
  std::shared_ptr<Matrix<T>> F_;
  Operator<T> population_;
  std::shared_ptr<Data> data_ = std::make_shared<Data>();
  RandomColumns random_{options_.seed, Stream::simulation, Distribution::gaussian};
};

}  // namespace

template <Scalar T>
Simulation<T> simulate(Model model, std::type_identity_t<MatrixRef<T>> factor,
                       const SimulationOptions& options) {
  check_factor(model, factor);
  check_amount(model, options);
  Simulator<T> simulator(factor, options);
  if (model == Model::matrix_completion) {
    return simulator.completion(options.p.value_or(1));
  }
  return model == Model::matrix_sensing ? simulator.sensing() : simulator.intensities();
}

#define INSTANTIATE(T) \
  template Simulation<T> simulate<T>(Model, MatrixRef<T>, const SimulationOptions&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::landscape
