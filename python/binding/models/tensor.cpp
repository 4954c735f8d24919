#include "eigenscape/tensor.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

using AnyArray = nb::ndarray<nb::ro>;
using Lengths = std::vector<Index>;

/// An array; or the values, the places and the shape of some entries.
Tensor tensor_of(const AnyArray& values, const std::optional<AnyMatrix>& indices,
                 const Lengths& shape) {
  if (indices) {
    return TensorEntries{
        shape, view_of<Index>(*indices), {elements<double>(values), values.size()}};
  }
  const Lengths strides(values.stride_ptr(), values.stride_ptr() + values.ndim());
  if (values.dtype() == nb::dtype<float>()) {
    return TensorRef<float>{elements<float>(values), shape, strides};
  }
  return TensorRef<double>{elements<double>(values), shape, strides};
}

ResultOf<Cp> fit_cp(const AnyArray& values, const std::optional<AnyMatrix>& indices,
                    const Lengths& shape, std::optional<Index> rank, const FitOptions& options,
                    const CpOptions& model) {
  const Tensor X = tensor_of(values, indices, shape);
  return {without_gil([&] { return cp(X, rank, options, model); })};
}

ResultOf<Tucker> fit_tucker(const AnyArray& values, const std::optional<AnyMatrix>& indices,
                            const Lengths& shape, const Lengths& ranks, const FitOptions& options) {
  const Tensor X = tensor_of(values, indices, shape);
  return {without_gil([&] { return tucker(X, ranks, options); })};
}

/// A model at these places, or else everywhere. Python has checked that its parts agree.
template <class Model, std::vector<double> Model::*numbers>
Array evaluate_tensor(const AnyVector& own, const std::vector<AnyMatrix>& factors,
                      const std::optional<AnyMatrix>& indices) {
  Model known;
  known.*numbers = vector_of<double>(own);
  for (const AnyMatrix& given : factors) {
    const MatrixRef<double> factor = view_of<double>(given);
    copy_entries<double>(known.factors.emplace_back(factor.rows, factor.cols).view(), factor);
  }
  return to_numpy(indices ? known.predict(view_of<Index>(*indices)) : known.toarray());
}

template <class Each>
auto each_to_python(std::vector<Each>& list) {
  std::vector<decltype(to_python(std::move(list[0])))> all;
  all.reserve(list.size());
  for (Each& each : list) {
    all.push_back(to_python(std::move(each)));
  }
  return all;
}

template <class Model>
ResultClass<ResultOf<Model>> tensor_class(nb::module_& module, const char* name) {
  return ResultClass<ResultOf<Model>>(module, name)
      .field("factors", [](Model& fit) { return each_to_python(fit.factors); })
      .field("spectral", [](Model& fit) { return each_to_python(fit.spectral); })
      .field(MEMBER(lower_bound))
      .field(MEMBER(report));
}

void bind_tensor(nb::module_& module) {
  nb::class_<CpOptions>(module, "CpOptions")
      .def(nb::init<>())
      .def_rw("nonnegative", &CpOptions::nonnegative)
      .def_rw("ridge", &CpOptions::ridge)
      .def_rw("starts", &CpOptions::starts);
  tensor_class<Cp>(module, "Cp")
      .field(MEMBER(weights))
      .field(MEMBER(errors))
      .field(MEMBER(ridge))
      .field(MEMBER(degenerate))
      .field(MEMBER(agreeing));
  tensor_class<Tucker>(module, "Tucker").field(MEMBER(core));
  module.def("cp", fit_cp);
  module.def("tucker", fit_tucker);
  module.def("evaluate_cp", evaluate_tensor<Cp, &Cp::weights>);
  module.def("evaluate_tucker", evaluate_tensor<Tucker, &Tucker::core>);
}

const Submodule tensor_submodule("tensor", bind_tensor);

}  // namespace
}  // namespace eigenscape::binding
