// `eigenpairs` of a stack. Each field of its results is one flat array.
#include <algorithm>
#include <ranges>

#include "results.hpp"
#include "solver_options.hpp"

namespace eigenscape::binding {
namespace {

using AnyStack = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;

template <class T>
using Batch = std::vector<Eigenpairs<T>>;

template <class T>
using Certificates = std::vector<Certificate<T>>;

/// The numbers, or the lists of them, that get(result) gives, one after another.
template <class Results, class Get>
Array joined(const Results& results, Get get) {
  using Part = std::remove_cvref_t<decltype(get(results[0]))>;
  if constexpr (std::ranges::range<Part>) {
    using Entry = std::ranges::range_value_t<Part>;
    std::vector<std::conditional_t<std::same_as<Entry, bool>, std::uint8_t, Entry>> all;
    all.reserve(results.size() * get(results[0]).size());
    for (const auto& result : results) {
      const auto& list = get(result);
      all.insert(all.end(), list.begin(), list.end());
    }
    return to_numpy(std::move(all));
  } else {
    return joined(results, [get](const auto& result) { return std::span(&get(result), 1); });
  }
}

/// As `MEMBER`, for that member of all results.
#define JOINED(name) \
#name, [](auto& all) { return joined(all, [](const auto& one) -> const auto& { return one.name; }); }

template <class T>
Array joined_vectors(const Batch<T>& results) {
  return joined(results, [](const Eigenpairs<T>& one) {
    return std::span(one.vectors.data(), one.vectors.rows() * one.vectors.cols());
  });
}

/// It has the status of the first matrix that did not converge.
template <class T>
Report total_report(const Batch<T>& results) {
  Report total{.message = "every matrix converged", .method = "batch", .history = {}};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Report& report = results[i].report;
    total.products += report.products;
    total.passes += report.passes;
    if (total.status == Status::converged && report.status != Status::converged) {
      total.status = report.status;
      total.message = "matrix " + std::to_string(i) + " (from 0): " + report.message;
    }
  }
  return total;
}

template <class T>
std::optional<AnyResult<Certificates>> take_certificates(Batch<T>& results) {
  Certificates<T> all;
  for (Eigenpairs<T>& one : results) {
    if (one.certificate) {
      all.push_back(*std::move(one.certificate));
    }
  }
  return all.empty() ? std::nullopt : std::optional(AnyResult<Certificates>{std::move(all)});
}

template <class T, class Get>
std::vector<std::string_view> words_of(const Certificates<T>& all, Get get) {
  std::vector<std::string_view> words(all.size());
  std::ranges::transform(all, words.begin(), get);
  return words;
}

/// The stack is not empty.
AnyResult<Batch> solve_stack(const AnyStack& stack, Index k, const AnyEigenpairOptions& given) {
  return with_scalar(stack.dtype(), [&]<class T>(T) {
    std::vector<MatrixRef<T>> batch(stack.shape(0));
    for (Index i = 0; i < std::ssize(batch); ++i) {
      batch[i] = {elements<T>(stack) + i * stack.stride(0), static_cast<Index>(stack.shape(1)),
                  static_cast<Index>(stack.shape(2)), stack.stride(1), stack.stride(2)};
    }
    EigenpairOptions<T> options;
    given.fill(options);
    return AnyResult<Batch>{without_gil([&] { return eigenpairs(batch, k, options); })};
  });
}

void bind_batch(nb::module_& module) {
  ResultClass<AnyResult<Certificates>>(module, "Certificates")
      .field("verdicts",
             [](auto& all) { return words_of(all, [](auto& one) { return name(one.verdict); }); })
      .field("messages",
             [](auto& all) {
               return words_of(all, [](auto& one) { return std::string_view(one.message); });
             })
      .field(JOINED(values))
      .field(JOINED(residuals))
      .field(JOINED(next_estimate))
      .field(JOINED(next_bound))
      .field(JOINED(value_errors))
      .field(JOINED(vector_errors))
      .field(JOINED(subspace_error))
      .field(JOINED(failure_probability))
      .field(JOINED(products));
  ResultClass<AnyResult<Batch>>(module, "Batch")
      .field(JOINED(values))
      .field(JOINED(residuals))
      .field(JOINED(converged))
      .field(JOINED(resolved))
      .field("vectors", [](auto& all) { return joined_vectors(all); })
      .field("certificates", [](auto& all) { return take_certificates(all); })
      .field("report", [](auto& all) { return total_report(all); });
  module.def("eigenpairs", solve_stack);
}

const Submodule batch_submodule("batch", bind_batch);

}  // namespace
}  // namespace eigenscape::binding
