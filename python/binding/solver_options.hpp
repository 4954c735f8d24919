// The solvers' options before the scalar type is known. Each holds the Python objects that its
// typed form views, and `fill` writes that form.
#pragma once

#include "eigenscape/band.hpp"
#include "eigenscape/svd.hpp"
#include "options.hpp"

namespace eigenscape::binding {

/// What `certify`, `eigenpairs` and `svd` all take.
struct AnySolverOptions {
  Which which = Which::largest;
  std::optional<double> tol;
  std::uint64_t seed = 0;
  double failure_probability = CertifyOptions<double>{}.failure_probability;
  std::optional<Index> max_products;
  std::optional<double> time_limit;
  std::function<bool(const Progress&)> callback;
  std::function<void()> poll;

  template <class Options>
  void fill(Options& options) const {
    options.which = which;
    options.tol = tol;
    options.seed = seed;
    options.failure_probability = failure_probability;
    options.max_products = max_products;
    options.time_limit = time_limit;
    options.callback = callback;
    options.poll = poll;
  }
};

struct AnyCertifyOptions : AnySolverOptions {
  std::optional<double> near;
  std::optional<AnyOperator> mass;
  std::optional<AnyOperator> inverse;

  template <template <class> class Options, class T>
  void fill(Options<T>& options) const {
    AnySolverOptions::fill(options);
    options.near = near;
    options.mass = operand<T>(mass);
    options.inverse = operand<T>(inverse);
  }
};

struct AnyEigenpairOptions : AnyCertifyOptions {
  std::optional<AnyOperator> preconditioner;
  std::optional<Array> start;
  bool certify = true;
  Method method = Method::automatic;
  std::optional<Array> output;

  template <class T>
  void fill(EigenpairOptions<T>& options) const {
    AnyCertifyOptions::fill(options);
    options.preconditioner = operand<T>(preconditioner);
    options.start = columns_of<T>(start);
    options.certify = certify;
    options.method = method;
    options.output = output_of<T>(output);
  }
};

struct AnyFactorOptions {
  std::optional<AnyOperator> mass;
  std::optional<double> time_limit;
  std::function<void()> poll;

  template <class T>
  [[nodiscard]] FactorOptions<T> typed() const {
    return {operand<T>(mass), time_limit, poll};
  }
};

struct AnySvdOptions : AnySolverOptions {
  std::optional<Array> start;
  bool certify = true;
  std::optional<Array> left_output;
  std::optional<Array> right_output;

  template <class T>
  void fill(SvdOptions<T>& options) const {
    AnySolverOptions::fill(options);
    options.start = columns_of<T>(start);
    options.certify = certify;
    options.left_output = output_of<T>(left_output);
    options.right_output = output_of<T>(right_output);
  }
};

}  // namespace eigenscape::binding
