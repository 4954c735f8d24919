#include <exception>

#include "api/input.hpp"
#include "batch/small_lanczos.hpp"
#include "certificate/bounds.hpp"
#include "core/text.hpp"
#include "eigenscape/eigenpairs.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Entries between two polls: about a tenth of a second.
constexpr Index entries_at_once = 30'000'000;
/// Setting a matrix up costs as much as so many entries.
constexpr Index entries_of_setup = 1000;
/// However large the matrices, the threads get enough to share.
constexpr Index least_at_once = 16;

template <class T>
Eigenpairs<T> as_result(SmallAnswer<T> answer, const EigenpairOptions<T>& options) {
  const double sign = options.which == Which::smallest ? -1 : 1;
  const std::vector<double>& residuals = answer.residuals;
  const double slack =
      answer.floor +
      std::sqrt(std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0));
  Findings<T> found{{}, options.which, {Verdict::optimal, answer.next_estimate, answer.next_bound}};
  Eigenpairs<T> result;
  for (std::size_t i = 0; i < residuals.size(); ++i) {
    found.pairs.push_back({sign * answer.values[i], residuals[i], slack, answer.floor, true});
    result.values.push_back(static_cast<Real<T>>(sign * answer.values[i]));
    result.residuals.push_back(static_cast<Real<T>>(residuals[i]));
    result.resolved.push_back(std::abs(answer.values[i]) > residuals[i] + answer.floor);
  }
  result.converged.assign(residuals.size(), true);
  result.vectors = std::move(answer.vectors);
  if (options.certify) {
    result.certificate = write_certificate(found);
  }
  result.report = {
      Status::converged, "all converged", "lanczos", answer.products, answer.products, 0, {}};
  return result;
}

template <class T>
bool is_plain(const EigenpairOptions<T>& options) {
  return options.method == Method::automatic && !options.near && !options.mass &&
         !options.inverse && !options.preconditioner && options.start.data == nullptr &&
         !options.max_products && !options.time_limit;
}

}  // namespace
}  // namespace detail

template <Scalar T>
std::vector<Eigenpairs<T>> eigenpairs(const std::vector<MatrixRef<T>>& batch, Index k,
                                      const EigenpairOptions<T>& options) {
  using namespace detail;
  check_options(options);
  if (options.callback) {
    refuse("a batch has no single progress to report. Leave the callback out.");
  }
  if (options.output.data != nullptr) {
    refuse("a batch has no single output. Leave it out.");
  }
  EigenpairOptions<T> each = options;
  each.poll = {};
  const SmallRequest request{k,
                             options.which == Which::smallest ? -1.0 : 1.0,
                             options.which == Which::magnitude,
                             tolerance_of<T>(options.tol),
                             options.certify,
                             options.seed};
  std::vector<Eigenpairs<T>> results(batch.size());
  std::vector<std::exception_ptr> faults(batch.size());
  const auto solve_range = [&](Index i, Index last) {
    try {
      for (SmallSolver<T> quickly = small_lanczos<T>(request); i < last; ++i) {
        const MatrixRef<T> next = i + 1 < last ? batch[i + 1] : MatrixRef<T>{};
        auto answer = is_plain(options) ? quickly(batch[i], next) : std::nullopt;
        results[i] =
            answer ? as_result(*std::move(answer), options) : eigenpairs(batch[i], k, each);
      }
    } catch (const InvalidArgument& error) {
      faults[i] = std::make_exception_ptr(
          InvalidArgument(text("matrix ", i, " (from 0) of the batch: ", error.what())));
    } catch (...) {
      faults[i] = std::current_exception();
    }
  };

  for (Index first = 0, last = 0; first < std::ssize(batch); first = last) {
    if (options.poll) {
      options.poll();
    }
    for (Index entries = 0;
         last < std::ssize(batch) && (entries < entries_at_once || last < first + least_at_once);
         ++last) {
      entries += entries_of_setup + batch[last].rows * batch[last].cols;
    }
    in_parallel(last - first, [&](Index from, Index to) { solve_range(first + from, first + to); });
    for (Index i = first; i < last; ++i) {
      if (faults[i]) {
        std::rethrow_exception(faults[i]);
      }
    }
  }
  return results;
}

#define INSTANTIATE(T)                                                                    \
  template std::vector<Eigenpairs<T>> eigenpairs(const std::vector<MatrixRef<T>>&, Index, \
                                                 const EigenpairOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
