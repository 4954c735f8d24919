// Quadratic sensing, and phase retrieval as its case of rank one.
#include "api/input.hpp"
#include "core/text.hpp"
#include "eigenscape/sensing.hpp"
#include "estimate/climb.hpp"
#include "estimate/confirm.hpp"
#include "estimate/design.hpp"
#include "estimate/low_rank.hpp"
#include "estimate/pipeline.hpp"
#include "estimate/solution_bar.hpp"
#include "models/intensities/amplitudes.hpp"
#include "models/intensities/losses.hpp"
#include "models/intensities/surrogate.hpp"
#include "models/intensities/tangent.hpp"
#include "operators/hosted_map.hpp"
#include "refine/lbfgs.hpp"
#include "refine/vamp.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Up to the first size, forming AᴴA costs little. Up to the second, it is done if need be.
constexpr Index cheap_projection = 256;
constexpr Index largest_projection = 4096;
/// Measurements for each unknown, below which VAMP succeeds where L-BFGS may not.
constexpr double scarce_data = 2.5;
/// The same, below which wrong phases of a complex signal can pass for noise.
constexpr double fewest_to_confirm_phases = 1.45;
/// The smoothed loss only has to find the basin.
constexpr double flat_smoothed_loss = 1e-4;
/// Measured on Gaussian designs: a faint measurement spoils this many of those to spare.
constexpr double cost_of_a_faint_sign = 1.3;
constexpr double least_sure_share = 0.6;

/// Works on the factor Z in coordinates Q, so that the row norms of QZ are the amplitudes.
template <class T>
class IntensityFit {
  using R = Real<T>;

 public:
  IntensityFit(const MapPointer<T>& A, std::span<const R> y, const FitOptions& options,
               const IntensityOptions<T>& model)
      : pipeline_(options),
        budget_(pipeline_.budget()),
        A_(A),
        model_(model),
        data_(y, A->range().size),
        rows_(static_cast<double>(A->range().size)),
        m_(rows_ - static_cast<double>(data_.missing)),
        n_(A->domain().size) {}

  Fit<T, LowRank<T>> run(std::optional<Index> rank, Index highest_rank) {
    const FitOptions& options = pipeline_.options();
    const bool has_start = model_.start.data != nullptr;
    if (has_start) {
      check_start(rank);
      rank = model_.start.cols;
    }
    const Index most = check_rank(
        rank, highest_rank, m_, [&](Index r) { return unknowns(r); }, options.refine);
    if (data_.negatives > 0) {
      pipeline_.notice(text("clamped ", data_.negatives, " negative intensit",
                            data_.negatives == 1 ? "y" : "ies", " at zero"));
    }
    if (data_.missing > 0) {
      pipeline_.notice(
          text("left out ", data_.missing, " missing intensit", data_.missing == 1 ? "y" : "ies"));
    }
    is_of_signal_ = highest_rank == 1;
    IntensitySurrogate<T> surrogate = choose_coordinates(rank == 1);
    const Space<T>& space = working_.Q->domain();
    Matrix<T> Z;
    Refinement found{.is_determined = is_determined_};
    const auto begin = [&](const Matrix<T>& start) {
      Z = space.download(working_.from_signal->apply_to(space.upload(start)));
      found.misfit = rescale(Z);
    };
    const bool climbs = !rank && options.refine;
    if (climbs) {
      begin(pipeline_.trial_start(surrogate, 1).vectors);
      climb(Z, as_factor_model(), most, options.seed, budget_);
      if (!budget_.has_ended()) {
        pipeline_.warm_start(surrogate, Z.cols());
      }
    } else if (has_start) {
      if (pipeline_.bounds_warm_start()) {
        pipeline_.warm_start(surrogate, rank);
      }
      begin(A_->domain().download(A_->domain().upload(model_.start)));
    } else {
      begin(pipeline_.warm_start(surrogate, rank, most).vectors);
    }
    if (options.refine) {
      found = refine(Z, climbs || (has_start && uses_vamp_));
    }
    // The factor itself may be in range where its square is not.
    const Tall<T> F = working_.to_signal->apply_to(Z);
    const double size = std::abs(space.largest_entries(F.columns(0, 1))[0].value);
    const double unit = size > 0 ? size : 1;
    space.backend->scale_columns(F, std::vector<Wide<T>>(F.cols, 1 / unit));
    LowRank<T> solution = balanced<T>(F, F, 1, true);
    space.backend->scale_columns(solution.right.view(),
                                 std::vector<Wide<T>>(F.cols, unit * std::sqrt(data_.mean)));
    solution.left = solution.right;
    return pipeline_.finish(surrogate, std::move(solution), found,
                            [&] { return bound(Z, found.misfit); });
  }

 private:
  [[nodiscard]] double unknowns(Index rank) const {
    return unknowns_of_rank<T>(rank, n_, n_, true);
  }

  void check_start(std::optional<Index> rank) const {
    check_vectors(model_.start, A_->domain(), "start");
    if (rank && model_.start.cols != *rank) {
      refuse("start has ", model_.start.cols, " columns, but the rank is ", *rank,
             ". Pass one column for each.");
    }
    for (const Entry<T>& entry : A_->domain().largest_entries(A_->domain().upload(model_.start))) {
      if (entry.value == T{}) {
        refuse("start has a column of zeros, which no descent can leave. Pass a rough guess.");
      }
    }
  }

  /// Sets the coordinates of the refinement, and returns the surrogate in those that suit it.
  IntensitySurrogate<T> choose_coordinates(bool is_rank_one) {
    const FitOptions& options = pipeline_.options();
    const Coordinates<T> scaled = scaled_coordinates(A_, options.seed, budget_);
    const GramProbe<T> seen = probe_gram(scaled, options.seed, budget_);
    working_ = seen.diagonal.value_or(scaled);
    const bool wants_vamp =
        is_rank_one && (m_ < scarce_data * unknowns(1) || n_ <= cheap_projection);
    const bool is_cheap = n_ <= cheap_projection && A_->entries() != nullptr;
    if (!seen.diagonal && n_ <= largest_projection && m_ > static_cast<double>(n_) &&
        n_ < budget_.max_products() / 2 &&
        (seen.is_ill_conditioned || (options.refine && (wants_vamp || is_cheap)))) {
      working_ = factored_coordinates(scaled, budget_).value_or(scaled);
      is_factored_ = working_.is_orthonormal;
      if (!is_factored_) {
        is_determined_ = false;
        pipeline_.notice("the columns of A are dependent, so part of the signal is never measured");
      }
    }
    if (!working_.unmeasured.empty()) {
      is_determined_ = false;
      pipeline_.notice(text("A never measures ", working_.unmeasured.size(), " of the ", n_,
                            " entries, which are set to zero"));
    }
    uses_vamp_ = wants_vamp && working_.is_orthonormal && m_ > static_cast<double>(n_);
    // Whitening a Gaussian design would only lose what its norm says.
    const Coordinates<T> spectral = seen.diagonal || seen.is_ill_conditioned ? working_ : scaled;
    for (MapPointer<T>* map : {&working_.Q, &working_.to_signal, &working_.from_signal}) {
      *map = hosted(*map);
    }
    if (options.surrogate == Surrogate::plain) {
      return {{A_, nullptr, nullptr}, data_.amplitudes, Surrogate::plain, data_.mean / m_};
    }
    return {spectral, data_.amplitudes, Surrogate::improved, 1};
  }

  /// Gives Z the scale that fits best, and returns its misfit.
  double rescale(Matrix<T>& Z) {
    const Space<T>& space = working_.Q->domain();
    std::vector<Wide<T>> scales(Z.cols(), 1 / std::abs(space.largest_entries(Z)[0].value));
    space.backend->scale_columns(Z.view(), scales);
    Matrix<T> gradient(Z.rows(), Z.cols());
    const double value = loss(AmplitudeLoss{}, data_.amplitudes)(Z, gradient.view());
    budget_.count_pass(Z.cols());
    // Along the ray the loss is at² − 2ct + 1, and the gradient gives its slope at t = 1.
    const std::vector<double> slopes = space.column_inner(Z, gradient);
    const double slope = std::reduce(slopes.begin(), slopes.end());
    const double a = slope - value + 1;
    const double c = a - slope / 2;
    if (!(a > 0 && c > 0)) {
      return std::sqrt(value);
    }
    space.backend->scale_columns(Z.view(), std::vector<Wide<T>>(Z.cols(), c / a));
    return std::sqrt(std::max(0.0, 1 - c * c / a));
  }

  template <class Term>
  [[nodiscard]] Loss<T> loss(Term term, std::span<const R> data) const {
    return [Q = working_.Q, filter = intensity_filter<T>(term, data)](MatrixRef<T> Z, View<T> G) {
      return Q->apply_through(Z, G, filter);
    };
  }

  Refinement minimise(Matrix<T>& Z, const Loss<T>& function, double flat,
                      Index most_steps = LbfgsLimits{}.most_steps) {
    return lbfgs<T>(Z, function, Z.cols(), {pipeline_.tol(), flat, rows_ / 2, most_steps}, budget_);
  }

  Refinement descend(Matrix<T>& Z, const SignalPrior<T>* prior = nullptr) {
    const Index first =
        uses_vamp_
            ? vamp<T>(*working_.Q, data_.amplitudes, prior, Z, pipeline_.tol(), budget_)
            : minimise(Z, loss(SmoothedLoss{}, data_.amplitudes), flat_smoothed_loss).iterations;
    Refinement found = fit_amplitudes(Z);
    found.iterations += first;
    found.method = uses_vamp_ ? "vamp" : "lbfgs";
    return found;
  }

  Refinement fit_amplitudes(Matrix<T>& Z) {
    return minimise(Z, loss(AmplitudeLoss{}, data_.amplitudes),
                    flat_loss_of(m_, unknowns(Z.cols())));
  }

  /// The misfit that it returns is still that of the amplitudes.
  Refinement fit_likelihood(Matrix<T>& Z) {
    unclamped_ = data_.unclamped();
    Refinement found = minimise(Z,
                                model_.noise == Noise::gaussian ? loss(GaussianLoss{}, unclamped_)
                                                                : loss(PoissonLoss{}, unclamped_),
                                flat_loss);
    Matrix<T> unused(Z.rows(), Z.cols());
    found.misfit = std::sqrt(loss(AmplitudeLoss{}, data_.amplitudes)(Z, unused.view()));
    return found;
  }

  std::unique_ptr<Tangent> tangent_at(const Matrix<T>& Z) {
    const std::span<const R> y = unclamped_;
    auto tangent = std::make_unique<IntensityTangent<T>>(
        working_, Z, data_.amplitudes, m_,
        y.empty() ? loss_factor(AmplitudeLoss{}, std::span<const R>(data_.amplitudes))
        : model_.noise == Noise::gaussian ? loss_factor(GaussianLoss{}, y)
                                          : loss_factor(PoissonLoss{}, y),
        budget_);
    tangent->is_of_signal = is_of_signal_;
    return tangent;
  }

  FactorModel<T, R> as_factor_model() {
    return {.stacking = {n_},
            .data = data_.amplitudes,
            .numbers = m_,
            .descend = [this](Matrix<T>& Z) { return descend(Z); },
            .settle = [this](Matrix<T>& Z) { return fit_amplitudes(Z); },
            .roughly =
                [this](Matrix<T>& Z) {
                  return minimise(Z, loss(AmplitudeLoss{}, data_.amplitudes), rough_flat,
                                  rough_steps);
                },
            .tangent = [this](const Matrix<T>& Z) { return tangent_at(Z); },
            .is_determined = is_determined_,
            .is_rank_known = is_of_signal_};
  }

  Refinement refine(Matrix<T>& Z, bool may_start_exact) {
    FactorModel<T, R> model = as_factor_model();
    model.may_start_exact = may_start_exact;
    if (is_complex<T> && Z.cols() == 1) {
      model.fewest_to_confirm = fewest_to_confirm_phases;
    }
    // The prior lowers the threshold, but misleads if the signal lies where A is weak.
    if (is_factored_ && m_ < scarce_data * unknowns(1) && uses_vamp_) {
      model.restart = [this, first = Z, calls = 0](Matrix<T>& point) mutable {
        if (calls++ == 0) {
          point = first;
          prior_ = isotropic_prior(working_);
        }
        return descend(point, calls % 4 == 0 ? nullptr : &prior_.value());
      };
    }
    if (model_.noise != Noise::unknown) {
      model.polish = [this](Matrix<T>& point) { return fit_likelihood(point); };
    }
    return refine_and_confirm(Z, model, pipeline_.options(), budget_);
  }

  /// The linearised fit misses two things that grow with the noise.
  double bound(const Matrix<T>& Z, double misfit) {
    if (!is_determined_ || !budget_.affords(Z.cols())) {
      return infinity;
    }
    // Least squares on intensities lean on a few bright ones, whose residuals are too small.
    // A soft twist hangs on a few faint ones, whose phases are uncertain.
    const Allowance allowance{model_.noise == Noise::gaussian ? 1.1 : 1.03, 1.12};
    const std::unique_ptr<Tangent> tangent = tangent_at(Z);
    if (misfit <= exact_misfit<T>) {
      if (const std::optional<double> error = undone_error(*tangent, budget_)) {
        return *error;
      }
    } else if (!is_of_signal_ && !pipeline_.leaves_only_noise(*tangent)) {
      return infinity;
    }
    const double local = solution_bound(*tangent, allowance, pipeline_.options().seed, budget_);
    // Roots of noisy intensities are too small on average, and their fit with them.
    const double bias = unclamped_.empty() ? misfit * misfit / (is_of_signal_ ? 2 : 1) : 0;
    if (is_complex<T> || Z.cols() > 1) {
      return std::hypot(local, bias);
    }
    // A real measurement within the noise may be fitted with the wrong sign, which no Hessian
    // shows.
    const double noise = misfit * std::sqrt(m_ / (m_ - unknowns(1)));
    const auto faint = std::ranges::count_if(data_.amplitudes, [&](R b) { return b < noise; });
    const double sure = 1 - cost_of_a_faint_sign * static_cast<double>(faint) / (m_ - unknowns(1));
    return sure > least_sure_share ? std::hypot(local / sure, bias) : infinity;
  }

  Pipeline<T> pipeline_;
  Budget& budget_;
  MapPointer<T> A_;
  const IntensityOptions<T>& model_;
  Intensities<R> data_;
  double rows_;
  double m_;  ///< Those that are not missing.
  Index n_;
  bool is_of_signal_ = false;
  std::vector<R> unclamped_;  ///< If the noise is known.
  std::optional<SignalPrior<T>> prior_;
  Coordinates<T> working_;
  bool is_factored_ = false;
  bool uses_vamp_ = false;
  bool is_determined_ = true;
};

}  // namespace
}  // namespace detail

template <Scalar T>
Fit<T, LowRank<T>> quadratic_sensing(const Operator<T>& A, std::span<const Real<T>> y,
                                     std::optional<Index> rank, const FitOptions& options,
                                     const IntensityOptions<T>& model) {
  return detail::IntensityFit<T>(A.undivided_map(), y, options, model).run(rank, A.cols());
}

template <Scalar T>
Fit<T, std::vector<T>> phase_retrieval(const Operator<T>& A, std::span<const Real<T>> y,
                                       const FitOptions& options,
                                       const IntensityOptions<T>& model) {
  auto [spectral, M, report, bar] =
      detail::IntensityFit<T>(A.undivided_map(), y, options, model).run(1, 1);
  return {std::move(spectral),
          {M.left.data(), M.left.data() + A.cols()},
          std::move(report),
          std::move(bar)};
}

#define INSTANTIATE(T)                                                                          \
  template Fit<T, LowRank<T>> quadratic_sensing(const Operator<T>&, std::span<const Real<T>>,   \
                                                std::optional<Index>, const FitOptions&,        \
                                                const IntensityOptions<T>&);                    \
  template Fit<T, std::vector<T>> phase_retrieval(const Operator<T>&, std::span<const Real<T>>, \
                                                  const FitOptions&, const IntensityOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
