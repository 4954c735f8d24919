// A batch's results, each field as one flat array.
#include <array>

#include "options.hpp"

namespace eigenscape::binding {
namespace {

using AnyStack = nb::ndarray<nb::ro, nb::ndim<3>, nb::device::cpu>;

/// The lists that get(result) gives, one after another.
template <class Results, class Get>
nb::object joined(const Results& results, Get get) {
  using List = std::remove_cvref_t<std::invoke_result_t<Get, decltype(results[0])>>;
  std::vector<std::conditional_t<std::same_as<List, std::vector<bool>>, std::uint8_t,
                                 typename List::value_type>>
      all;
  all.reserve(results.size() * std::invoke(get, results[0]).size());
  for (const auto& result : results) {
    const auto& list = std::invoke(get, result);
    all.insert(all.end(), list.begin(), list.end());
  }
  return to_numpy(std::move(all));
}

template <class T>
nb::dict certificate_fields(const std::vector<Certificate<T>>& all) {
  using C = Certificate<T>;
  nb::dict fields;
  for (const auto& [key, list] : {std::pair{"values", &C::values},
                                  {"residuals", &C::residuals},
                                  {"value_errors", &C::value_errors},
                                  {"vector_errors", &C::vector_errors}}) {
    fields[key] = joined(all, list);
  }
  for (const auto& [key, number] : {std::pair{"next_estimate", &C::next_estimate},
                                    {"next_bound", &C::next_bound},
                                    {"subspace_error", &C::subspace_error},
                                    {"failure_probability", &C::failure_probability}}) {
    fields[key] = joined(all, [at = number](const C& one) { return std::array{one.*at}; });
  }
  nb::list verdicts;
  nb::list messages;
  for (const C& one : all) {
    verdicts.append(name(one.verdict));
    messages.append(one.message);
  }
  fields["verdicts"] = verdicts;
  fields["messages"] = messages;
  fields["products"] = joined(all, [](const C& one) { return std::array{one.products}; });
  return fields;
}

template <class T>
nb::dict to_python(std::vector<Eigenpairs<T>> results) {
  using Result = Eigenpairs<T>;
  nb::dict fields;
  fields["values"] = joined(results, &Result::values);
  fields["residuals"] = joined(results, &Result::residuals);
  fields["converged"] = joined(results, &Result::converged);
  fields["resolved"] = joined(results, &Result::resolved);
  fields["vectors"] = joined(results, [](const Result& one) {
    return std::span(one.vectors.data(), one.vectors.rows() * one.vectors.cols());
  });
  Report total{.message = "every matrix converged", .method = "batch", .history = {}};
  std::vector<Certificate<T>> certificates;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Report& report = results[i].report;
    total.products += report.products;
    total.passes += report.passes;
    if (total.status == Status::converged && report.status != Status::converged) {
      total.status = report.status;
      total.message = "matrix " + std::to_string(i) + " (from 0): " + report.message;
    }
    if (auto& certificate = results[i].certificate) {
      certificates.push_back(*std::move(certificate));
    }
  }
  fields["report"] = report_fields(total);
  fields["certificate"] =
      certificates.empty() ? nb::none() : nb::object(certificate_fields(certificates));
  return fields;
}

/// The stack is not empty.
nb::dict solve(const AnyStack& stack, Index k, const nb::dict& given) {
  return with_scalar(stack.dtype(), [&]<class T>(T) {
    std::vector<MatrixRef<T>> batch(stack.shape(0));
    for (Index i = 0; i < std::ssize(batch); ++i) {
      batch[i] = {elements<T>(stack) + i * stack.stride(0), static_cast<Index>(stack.shape(1)),
                  static_cast<Index>(stack.shape(2)), stack.stride(1), stack.stride(2)};
    }
    const auto options = eigenpair_options<T, EigenpairOptions<T>>(given);
    return to_python(without_gil([&] { return eigenpairs(batch, k, options); }));
  });
}

}  // namespace

void bind_batch(nb::module_& module) { module.def("batch", solve); }

}  // namespace eigenscape::binding
