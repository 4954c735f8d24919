#include "../estimate.hpp"
#include "eigenscape/completion.hpp"

namespace eigenscape::binding {
namespace {

Fitted<ResultOf<Completion>> fit_matrix_completion(const AnyOperator& observed,
                                                   std::optional<Index> rank,
                                                   const FitOptions& options,
                                                   const CompletionOptions& model) {
  return fitted<ResultOf<Completion>>(
      without_gil([&] { return matrix_completion(observed.as<double>(), rank, options, model); }));
}

template <class Entry>
std::vector<Entry> vector_of(const AnyVector& array) {
  const std::span<const Entry> entries = span_of<Entry>(array);
  return {entries.begin(), entries.end()};
}

Matrix<double> matrix_of(const AnyMatrix& array) {
  const MatrixRef<double> view = view_of<double>(array);
  Matrix<double> copy(view.rows, view.cols);
  copy_entries(copy.view(), view);
  return copy;
}

void make_predictor(Completion* made, const AnyMatrix& left, const AnyMatrix& right, double mean,
                    const AnyVector& row_offsets, const AnyVector& column_offsets, double ridge,
                    std::optional<double> offset_ridge, std::optional<double> validation_error,
                    const AnyVector& thin_rows, const AnyVector& thin_columns, bool symmetric) {
  new (made) Completion{{matrix_of(left), matrix_of(right)},
                        mean,
                        vector_of<double>(row_offsets),
                        vector_of<double>(column_offsets),
                        ridge,
                        offset_ridge,
                        validation_error,
                        vector_of<Index>(thin_rows),
                        vector_of<Index>(thin_columns),
                        symmetric};
}

/// Python owns a completion's arrays, and may have read them from a file. This is a copy of them.
void bind_predictor(nb::module_& module) {
  nb::class_<Completion>(module, "Predictor")
      .def("__init__", make_predictor, nb::kw_only(), nb::arg("left"), nb::arg("right"),
           nb::arg("mean"), nb::arg("row_offsets"), nb::arg("column_offsets"), nb::arg("ridge"),
           nb::arg("offset_ridge"), nb::arg("validation_error"), nb::arg("thin_rows"),
           nb::arg("thin_columns"), nb::arg("symmetric"))
      .def("predict",
           [](const Completion& fit, const AnyVector& rows, const AnyVector& cols) {
             return to_numpy(fit.predict(span_of<Index>(rows), span_of<Index>(cols)));
           })
      .def("fold_in",
           [](const Completion& fit, const AnyOperator& observed) {
             return ResultOf<Completion>{fit.fold_in(observed.as<double>())};
           })
      .def("top",
           [](const Completion& fit, Index count, const std::optional<AnyOperator>& exclude) {
             return to_numpy(without_gil([&] { return fit.top(count, operand<double>(exclude)); }));
           });
}

void bind_matrix_completion(nb::module_& module) {
  nb::class_<CompletionOptions>(module, "CompletionOptions")
      .def(nb::init<>())
      .def_rw("symmetric", &CompletionOptions::symmetric)
      .def_rw("offsets", &CompletionOptions::offsets)
      .def_rw("ridge", &CompletionOptions::ridge);
  ResultClass<ResultOf<Completion>>(module, "Completion")
      .field(MEMBER(left))
      .field(MEMBER(right))
      .field(MEMBER(mean))
      .field(MEMBER(row_offsets))
      .field(MEMBER(column_offsets))
      .field(MEMBER(ridge))
      .field(MEMBER(offset_ridge))
      .field(MEMBER(validation_error))
      .field(MEMBER(thin_rows))
      .field(MEMBER(thin_columns))
      .field(MEMBER(symmetric));
  bind_predictor(module);
  module.def("matrix_completion", fit_matrix_completion);
}

const Submodule matrix_completion_submodule("matrix_completion", bind_matrix_completion);

}  // namespace
}  // namespace eigenscape::binding
