#include "eigenscape/completion.hpp"
#include "eigenscape/sensing.hpp"
#include "options.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

FitOptions fit_options(const nb::dict& given) {
  auto options = run_options<FitOptions>(given);
  options.surrogate = static_cast<Surrogate>(nb::cast<int>(given["surrogate"]));
  options.error_bar = nb::cast<bool>(given["error_bar"]);
  options.refine = nb::cast<bool>(given["refine"]);
  options.certify = nb::cast<bool>(given["certify"]);
  return options;
}

template <class T>
nb::object solution_fields(std::vector<T> signal) {
  return to_numpy(std::move(signal));
}

template <class T>
nb::dict solution_fields(LowRank<T> M) {
  nb::dict fields;
  fields["left"] = to_numpy(std::move(M.left));
  fields["right"] = to_numpy(std::move(M.right));
  return fields;
}

nb::dict solution_fields(Completion fit) {
  nb::dict fields = solution_fields(LowRank<double>{std::move(fit.left), std::move(fit.right)});
  fields["mean"] = fit.mean;
  fields["row_offsets"] = to_numpy(std::move(fit.row_offsets));
  fields["column_offsets"] = to_numpy(std::move(fit.column_offsets));
  fields["ridge"] = fit.ridge;
  fields["offset_ridge"] = fit.offset_ridge;
  fields["validation_error"] = fit.validation_error;
  fields["thin_rows"] = to_numpy(std::move(fit.thin_rows));
  fields["thin_columns"] = to_numpy(std::move(fit.thin_columns));
  fields["symmetric"] = fit.symmetric;
  return fields;
}

template <class T, class Solution>
nb::dict fit_fields(Fit<T, Solution> fit) {
  nb::dict report = report_fields(fit.report);
  report["misfit"] = fit.report.misfit;
  report["recovered"] = fit.report.recovered;
  report["iterations"] = fit.report.iterations;
  report["notices"] = nb::tuple(nb::cast(fit.report.notices));
  nb::dict fields;
  fields["spectral"] = fit.spectral ? nb::object(as_fields(*std::move(fit.spectral))) : nb::none();
  fields["solution"] = solution_fields(std::move(fit.solution));
  fields["report"] = report;
  fields["error_bar"] = fit.error_bar ? nb::object(bar_fields(*fit.error_bar)) : nb::none();
  return fields;
}

/// `given` has a rank unless the model is phase retrieval.
nb::dict fit_intensities(const AnyOperator& A, const AnyVector& y, const nb::dict& given) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const FitOptions options = fit_options(given);
        const IntensityOptions<T> model{static_cast<Noise>(nb::cast<int>(given["noise"])),
                                        columns<T>(given["start"])};
        const auto data = span_of<Real<T>>(y);
        if (!given.contains("rank")) {
          return fit_fields(
              without_gil([&] { return phase_retrieval(typed, data, options, model); }));
        }
        const auto rank = nb::cast<std::optional<Index>>(given["rank"]);
        return fit_fields(
            without_gil([&] { return quadratic_sensing(typed, data, rank, options, model); }));
      },
      A.typed);
}

nb::dict fit_linear(const AnyOperator& A, const AnyVector& y, const nb::dict& given) {
  const FitOptions options = fit_options(given);
  const auto rank = nb::cast<std::optional<Index>>(given["rank"]);
  const SensingOptions model{nb::cast<std::optional<Index>>(given["rows"]),
                             nb::cast<std::optional<bool>>(given["semidefinite"])};
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const auto data = span_of<T>(y);
        return fit_fields(
            without_gil([&] { return matrix_sensing(typed, data, rank, options, model); }));
      },
      A.typed);
}

nb::dict fit_entries(const AnyOperator& observed, const nb::dict& given) {
  const FitOptions options = fit_options(given);
  const auto rank = nb::cast<std::optional<Index>>(given["rank"]);
  const CompletionOptions model{nb::cast<std::optional<bool>>(given["symmetric"]),
                                nb::cast<bool>(given["offsets"]),
                                nb::cast<std::optional<double>>(given["ridge"])};
  const auto& Y = std::get<Operator<double>>(observed.typed);
  return fit_fields(without_gil([&] { return matrix_completion(Y, rank, options, model); }));
}

template <class Entry>
std::vector<Entry> vector_at(const nb::dict& fields, const char* name) {
  const auto entries = span_of<Entry>(nb::cast<AnyVector>(fields[name], false));
  return {entries.begin(), entries.end()};
}

Matrix<double> matrix_at(const nb::dict& fields, const char* name) {
  const MatrixRef<double> view = columns<double>(fields[name]);
  Matrix<double> copy(view.rows, view.cols);
  copy_entries(copy.view(), view);
  return copy;
}

Completion completion_of(const nb::dict& fields) {
  return {{matrix_at(fields, "left"), matrix_at(fields, "right")},
          nb::cast<double>(fields["mean"]),
          vector_at<double>(fields, "row_offsets"),
          vector_at<double>(fields, "column_offsets"),
          nb::cast<double>(fields["ridge"]),
          nb::cast<std::optional<double>>(fields["offset_ridge"]),
          nb::cast<std::optional<double>>(fields["validation_error"]),
          vector_at<Index>(fields, "thin_rows"),
          vector_at<Index>(fields, "thin_columns"),
          nb::cast<bool>(fields["symmetric"])};
}

}  // namespace

void bind_fits(nb::module_& module) {
  module.def("fit_intensities", fit_intensities);
  module.def("fit_linear", fit_linear);
  module.def("fit_entries", fit_entries);
  module.def("predict", [](const nb::dict& fields, const AnyVector& rows, const AnyVector& cols) {
    return to_numpy(completion_of(fields).predict(span_of<Index>(rows), span_of<Index>(cols)));
  });
  module.def("fold_in", [](const nb::dict& fields, const AnyOperator& observed) {
    return solution_fields(
        completion_of(fields).fold_in(std::get<Operator<double>>(observed.typed)));
  });
  module.def(
      "top",
      [](const nb::dict& fields, Index count, nb::handle exclude) {
        const Completion fit = completion_of(fields);
        const auto seen = operand<double>(exclude);
        return to_numpy(without_gil([&] { return fit.top(count, seen); }));
      },
      nb::arg("fields"), nb::arg("count"), nb::arg("exclude").none());
}

}  // namespace eigenscape::binding
