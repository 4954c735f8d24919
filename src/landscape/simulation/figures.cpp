#include "eigenscape/figures.hpp"

#include <bit>
#include <map>
#include <numeric>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "eigenscape/eigenpairs.hpp"
#include "eigenscape/runtime.hpp"
#include "geometry/stiefel.hpp"

namespace eigenscape {
namespace detail {
namespace {

using landscape::Model;
using landscape::Sweep;
using landscape::SweepOptions;
using landscape::Trend;

constexpr Index experiment_size = 100;

Index rank_of(Model model) { return model == Model::phase_retrieval ? 1 : 2; }

/// Truths and seeds that are independent between models, figures and trials.
class Draws {
 public:
  Draws(std::uint64_t seed, Model model, Index figure)
      : random_{seed, Stream::simulation, Distribution::gaussian,
                (4 * figure + static_cast<Index>(model)) << 32} {}

  Matrix<double> unit_columns(Index rows, Index cols) {
    const Space<double> space = cpu_space<double>(rows);
    Matrix<double> U(rows, cols);
    space.fill_random(U.view(), random_);
    std::vector<double> scales = space.norms(U);
    std::ranges::transform(scales, scales.begin(), [](double norm) { return 1 / norm; });
    return scaled_columns(U, scales);
  }

  std::uint64_t seed() {
    const double draw = RandomColumn(random_.take(1), 0).at<double>(0);
    return std::bit_cast<std::uint64_t>(draw);
  }

 private:
  RandomColumns random_;
};

landscape::Simulation<double> measure(Model model, const Matrix<double>& F, double amount,
                                      std::uint64_t seed) {
  landscape::SimulationOptions options{.seed = seed, .design = false};
  if (model == Model::matrix_completion) {
    options.p = amount;
  } else {
    options.m = static_cast<Index>(amount);
  }
  return landscape::simulate(model, F, options);
}

Matrix<double> minimum(const Operator<double>& M, Index r) {
  Eigenpairs<double> top = eigenpairs(M, r, {.method = Method::lanczos});
  if (!top.ok()) {
    throw std::runtime_error("a figure's eigenproblem failed: " + top.report.message);
  }
  return std::move(top.vectors);
}

double mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

/// The mean of (x − x̄)(y − ȳ).
double covariance(const std::vector<double>& x, const std::vector<double>& y) {
  std::vector<double> products(x.size());
  std::ranges::transform(x, y, products.begin(), [a = mean(x), b = mean(y)](double u, double v) {
    return (u - a) * (v - b);
  });
  return mean(products);
}

std::vector<double> logarithms(std::vector<double> values) {
  std::ranges::transform(values, values.begin(), [](double value) { return std::log(value); });
  return values;
}

double log_slope(const std::vector<double>& x, const std::vector<double>& y) {
  return covariance(logarithms(x), logarithms(y)) / covariance(logarithms(x), logarithms(x));
}

Trend trend(const std::vector<double>& settings, const std::vector<std::vector<double>>& samples) {
  Trend found;
  for (const std::vector<double>& trials : samples) {
    found.means.push_back(mean(trials));
    found.standard_errors.push_back(
        std::sqrt(covariance(trials, trials) / static_cast<double>(trials.size() - 1)));
  }
  found.slope = log_slope(settings, found.means);
  return found;
}

/// Runs task(0) … task(count − 1), each on one thread: the problems are too small to share well.
void run_trials(Index count, const std::function<void()>& poll,
                const std::function<void(Index)>& task) {
  const int threads = thread_count();
  for_each_chunk({0, count}, 2 * Index{threads}, [&](Range batch) {
    std::vector<std::exception_ptr> faults(batch.size());
    run_parts(threads, [&](int part) {
      for (Index i = part; i < batch.size(); i += threads) {
        try {
          task(batch.first + i);
        } catch (...) {
          faults[i] = std::current_exception();
        }
      }
    });
    for (const std::exception_ptr& fault : faults) {
      if (fault) {
        std::rethrow_exception(fault);
      }
    }
    if (poll) {
      poll();
    }
  });
}

/// A trial keeps its U for every setting. simulate(U, setting, seed) makes the measurements.
template <class Simulate>
Sweep sweep(std::vector<double> settings, Index r, Draws draws, const SweepOptions& options,
            Simulate simulate) {
  if (options.trials < 2) {
    refuse("trials is ", options.trials, ". A standard error needs at least 2.");
  }
  std::vector<Matrix<double>> truths;
  std::vector<std::uint64_t> seeds;
  for (Index trial = 0; trial < options.trials; ++trial) {
    truths.push_back(draws.unit_columns(experiment_size, r));
    std::generate_n(std::back_inserter(seeds), settings.size(), [&] { return draws.seed(); });
  }
  std::vector distances(settings.size(), std::vector<double>(options.trials));
  std::vector subspace_distances = distances;
  run_trials(options.trials, options.poll, [&](Index trial) {
    for (std::size_t i = 0; i < settings.size(); ++i) {
      const auto data = simulate(truths[trial], settings[i], seeds[trial * settings.size() + i]);
      const Matrix<double> V = minimum(data.population, r);
      const Matrix<double> X = minimum(data.surrogate, r);
      const std::vector<double> sines = landscape::sines(X, V);
      distances[i][trial] = landscape::distance(X, V);
      subspace_distances[i][trial] = std::hypot(sines.front(), r > 1 ? sines.back() : 0);
    }
  });
  return {settings, trend(settings, distances), trend(settings, subspace_distances)};
}

landscape::Simulation<double> draw_on_sphere(Model model, Draws& draws) {
  Matrix<double> F(3, rank_of(model));
  switch (model) {
    case Model::matrix_sensing:
      F(0, 0) = std::sqrt(2);
      F(1, 1) = 1;
      return measure(model, F, 100, draws.seed());
    case Model::matrix_completion:
      F = draws.unit_columns(3, 2);
      return measure(model, F, 0.8, draws.seed());
    case Model::phase_retrieval:
      F(2, 0) = 1;
      return measure(model, F, 200, draws.seed());
    case Model::quadratic_sensing:
      break;
  }
  F(1, 1) = 2;
  F(2, 0) = 1;
  return measure(model, F, 100, draws.seed());
}

}  // namespace
}  // namespace detail

namespace landscape {

using namespace detail;

Simulation<double> sphere_example(Model model, std::uint64_t seed) {
  Draws draws(seed, model, 1);
  std::multimap<double, Simulation<double>> by_distance;
  for (int draw = 0; draw < 21; ++draw) {
    const Simulation<double> data = draw_on_sphere(model, draws);
    by_distance.emplace(
        distance(minimum(data.surrogate, rank_of(model)), minimum(data.population, rank_of(model))),
        data);
  }
  return std::next(by_distance.begin(), 10)->second;
}

std::vector<double> sphere_costs(const Operator<double>& M, MatrixRef<double> points) {
  const Space<double> space = cpu_space<double>(points.rows);
  std::vector<double> costs = space.column_inner(space.upload(points), M * points);
  std::ranges::transform(costs, costs.begin(), [](double quotient) { return -quotient / 2; });
  return costs;
}

Sweep sweep_samples(Model model, const SweepOptions& options) {
  const bool is_completion = model == Model::matrix_completion;
  Draws draws(options.seed, model, 2);
  Sweep found = sweep(is_completion ? std::vector{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}
                                    : std::vector{2e3, 4e3, 8e3, 16e3, 32e3},
                      rank_of(model), draws, options,
                      [&](const Matrix<double>& U, double amount, std::uint64_t seed) {
                        return measure(model, U, amount, seed);
                      });
  if (is_completion) {
    std::vector<double> noise = found.settings;
    std::ranges::transform(noise, noise.begin(), [](double p) { return std::sqrt((1 - p) / p); });
    found.noise_slope = log_slope(noise, found.subspace_distance.means);
    found.noise_factor =
        std::exp(mean(logarithms(found.subspace_distance.means)) - mean(logarithms(noise)));
  }
  return found;
}

Sweep sweep_gap(Model model, const SweepOptions& options) {
  Draws draws(options.seed, model, 3);
  Sweep found = sweep({0.02, 0.05, 0.1, 0.2, 0.5, 1, 1.5, 1.8}, rank_of(model), draws, options,
                      [&](Matrix<double> U, double t, std::uint64_t seed) {
                        Stiefel<double>(cpu_space<double>(experiment_size)).retract(U.view());
                        const std::vector<double> roots =
                            U.cols() == 1 ? std::vector{std::sqrt(t)}
                                          : std::vector{std::sqrt(2), std::sqrt(2 - t)};
                        return measure(model, scaled_columns(U, roots),
                                       model == Model::matrix_completion ? 0.6 : 6000, seed);
                      });
  const auto falling = [](const std::vector<double>& all) {
    return std::vector(all.begin(), all.begin() + 5);
  };
  for (Trend* curve : {&found.distance, &found.subspace_distance}) {
    curve->slope = log_slope(falling(found.settings), falling(curve->means));
  }
  return found;
}

}  // namespace landscape
}  // namespace eigenscape
