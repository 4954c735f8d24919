#include "eigenscape/deconvolution.hpp"

#include "core/text.hpp"
#include "estimate/measurements.hpp"
#include "estimate/pipeline.hpp"
#include "estimate/solution_bar.hpp"
#include "models/deconvolution/linearised.hpp"
#include "models/deconvolution/rivals.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Of the error bar.
constexpr Allowance channel_allowance{1.03};

void check_channel_sizes(Index samples, Index rows, Index symbols, Index taps) {
  if (samples != rows) {
    refuse("y has ", counted(samples, "sample"), ", but the code is ", rows, " x ", symbols,
           ". Give the code a row for each sample, and a column for each symbol of the message.");
  }
  if (taps < 1 || symbols < 1) {
    refuse("taps is ", taps, ", and the code has ", counted(symbols, "column"),
           ". Both must be at least 1.");
  }
  if (taps > samples - symbols) {
    refuse(
        counted(samples, "sample"), " cannot determine ", counted(taps, "tap"), " and ",
        counted(symbols, "symbol"),
        ". Supply at least as many samples as those together, and half as many again to be safe.");
  }
}

/// The warm start, in the channel's coordinates and at the size that fits best.
template <class T>
Matrix<T> first_factors(const Channel<T>& channel, const Matrix<T>& y, const Matrix<T>& vectors) {
  Matrix<T> X = orthogonalised(channel.from_user(vectors), channel.shape);
  Matrix<T> fit(y.rows(), 1);
  channel.add_convolutions(fit.data(), X, channel.signals(X));
  const double gain = frobenius_inner(fit, y) / frobenius_inner(fit, fit);
  return std::isnormal(gain) ? scaled(std::sqrt(std::abs(gain)), X) : X;
}

template <class T>
Deconvolution<T> kernel_and_message(const Matrix<T>& X, Index taps, double unit) {
  Deconvolution<T> found{{X.data(), X.data() + taps}, {X.data() + taps, X.data() + X.rows()}};
  const View<T> kernel{found.kernel.data(), taps, 1};
  const Space<T> space = cpu_space<T>(taps);
  const double length = space.norms(kernel)[0];
  const T phase = make_largest_entries_positive<T>(space, kernel)[0];
  std::ranges::for_each(found.kernel, [&](T& tap) { tap = length > 0 ? tap / length : T{}; });
  std::ranges::for_each(found.message,
                        [&](T& symbol) { symbol = conjugate(symbol * phase) * length * unit; });
  return found;
}

}  // namespace
}  // namespace detail

template <Scalar T>
Fit<T, Deconvolution<T>> blind_deconvolution(std::span<const T> y,
                                             std::type_identity_t<MatrixRef<T>> code, Index taps,
                                             const FitOptions& options) {
  using namespace detail;
  Pipeline<T> pipeline(options);
  Budget& budget = pipeline.budget();
  check_channel_sizes(std::ssize(y), code.rows, code.cols, taps);
  const double largest = check_measurements(y, code.rows, "Supply all samples.");
  const Channel<T> channel(code, taps);
  Matrix<T> u(code.rows, 1);
  std::ranges::transform(y, u.data(), [&](T sample) { return sample / largest; });
  const double norm = column_norm(u, 0);
  u = scaled(1 / norm, u);
  const double unit = largest / channel.unit * norm;
  if (!std::isnormal(unit)) {
    refuse("y and the code differ so much in size that no number holds the message. Rescale one.");
  }

  ChannelSurrogate<T> surrogate(channel, u);
  Matrix<T> X = first_factors(channel, u, pipeline.warm_start(surrogate, 1).vectors);
  const auto method = [&](bool alternates, double flat, Index steps) {
    return [&, alternates, flat, steps](Matrix<T>& point) {
      ChannelSquares<T> problem(channel, u, point, budget);
      try {
        if (alternates) {
          problem.alternate();
        }
      } catch (const Interruption&) {
        return Refinement{Ending::interrupted, infinity, 0, "als"};
      }
      return levenberg_marquardt(problem, {pipeline.tol() / 1000, flat, steps}, budget);
    };
  };
  const FactorModel<T> model{.stacking = channel.shape,
                             .data = {u.data(), y.size()},
                             .numbers = static_cast<double>(reals_of(u).size()),
                             .descend = method(true, 1e-7, 500),
                             .settle = method(false, 1e-7, 500),
                             .roughly = method(false, 1e-2, 20),
                             .tangent = [&](const Matrix<T>& point) {
                               return std::make_unique<ChannelTangent<T>>(channel, u, point,
                                                                          budget);
                             }};
  Refinement found = options.refine ? confirmed_channel(X, model, options, budget) : Refinement{};
  Matrix<T> residual = scaled(-1, u);
  channel.add_convolutions(residual.data(), X, channel.signals(X));
  found.misfit = column_norm(residual, 0);
  return pipeline.finish(surrogate, kernel_and_message(channel.to_user(X), taps, unit), found, [&] {
    const std::unique_ptr<Tangent> tangent = model.tangent(X);
    return found.misfit > exact_misfit<T> &&
                   !pipeline.leaves_only_noise(
                       *tangent, "there may be more taps, or the convolution not circular")
               ? infinity
               : solution_bound(*tangent, channel_allowance, options.seed, budget);
  });
}

#define INSTANTIATE(T)                                                                       \
  template Fit<T, Deconvolution<T>> blind_deconvolution<T>(std::span<const T>, MatrixRef<T>, \
                                                           Index, const FitOptions&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape
