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
                    const AnyVector& thin_rows, const AnyVector& thin_columns, bool symmetric,
                    const AnyVector& column_scales, const AnyVector& loose_rows,
                    const AnyVector& loose_columns, const AnyVector& widths,
                    const AnyVector& row_leverages, const AnyVector& column_leverages) {
  new (made) Completion{{matrix_of(left), matrix_of(right)},
                        mean,
                        vector_of<double>(row_offsets),
                        vector_of<double>(column_offsets),
                        ridge,
                        offset_ridge,
                        validation_error,
                        vector_of<Index>(thin_rows),
                        vector_of<Index>(thin_columns),
                        symmetric,
                        vector_of<double>(column_scales),
                        vector_of<Index>(loose_rows),
                        vector_of<Index>(loose_columns),
                        {vector_of<double>(widths), vector_of<double>(row_leverages),
                         vector_of<double>(column_leverages)}};
}

/// Python owns a completion's arrays, and may have read them from a file. This is a copy of them.
void bind_predictor(nb::module_& module) {
  nb::class_<Completion>(module, "Predictor")
      .def("__init__", make_predictor, nb::kw_only(), nb::arg("left"), nb::arg("right"),
           nb::arg("mean"), nb::arg("row_offsets"), nb::arg("column_offsets"), nb::arg("ridge"),
           nb::arg("offset_ridge"), nb::arg("validation_error"), nb::arg("thin_rows"),
           nb::arg("thin_columns"), nb::arg("symmetric"), nb::arg("column_scales"),
           nb::arg("loose_rows"), nb::arg("loose_columns"), nb::arg("widths"),
           nb::arg("row_leverages"), nb::arg("column_leverages"))
      .def("predict",
           [](const Completion& fit, const AnyVector& rows, const AnyVector& cols) {
             return to_numpy(fit.predict(span_of<Index>(rows), span_of<Index>(cols)));
           })
      .def("interval",
           [](const Completion& fit, const AnyVector& rows, const AnyVector& cols) {
             auto [lower, upper] = fit.interval(span_of<Index>(rows), span_of<Index>(cols));
             return std::pair{to_numpy(std::move(lower)), to_numpy(std::move(upper))};
           })
      .def("fold_in",
           [](const Completion& fit, const AnyOperator& observed) {
             return ResultOf<Completion>{fit.fold_in(observed.as<double>())};
           })
      .def("top", [](const Completion& fit, Index count, const std::optional<AnyOperator>& exclude,
                     Index least_count) {
        return to_numpy(
            without_gil([&] { return fit.top(count, operand<double>(exclude), least_count); }));
      });
}

void bind_matrix_completion(nb::module_& module) {
  nb::class_<CompletionOptions>(module, "CompletionOptions")
      .def(nb::init<>())
      .def_rw("symmetric", &CompletionOptions::symmetric)
      .def_rw("offsets", &CompletionOptions::offsets)
      .def_rw("ridge", &CompletionOptions::ridge);
  nb::class_<RankTrial>(module, "RankTrial")
      .def_ro("rank", &RankTrial::rank)
      .def_ro("misfit", &RankTrial::misfit)
      .def_ro("validation_error", &RankTrial::validation_error);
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
      .field(MEMBER(symmetric))
      .field(MEMBER(column_scales))
      .field(MEMBER(loose_rows))
      .field(MEMBER(loose_columns))
      .field("widths", [](auto& fit) { return to_python(std::move(fit.spread.rows)); })
      .field("row_leverages",
             [](auto& fit) { return to_python(std::move(fit.spread.row_leverages)); })
      .field("column_leverages",
             [](auto& fit) { return to_python(std::move(fit.spread.column_leverages)); })
      .field(MEMBER(ranks));
  bind_predictor(module);
  module.def("matrix_completion", fit_matrix_completion);
}

const Submodule matrix_completion_submodule("matrix_completion", bind_matrix_completion);

}  // namespace
}  // namespace eigenscape::binding
