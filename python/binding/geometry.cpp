// The Brockett cost, its derivatives and the Stiefel manifold.
#include "eigenscape/brockett.hpp"
#include "results.hpp"

namespace eigenscape::binding {
namespace {

using Weights = const std::vector<double>&;

/// Returns work(M), which runs without the GIL, with M in its own scalar type.
template <class Work>
auto on_operator(const AnyOperator& M, Work work) {
  return std::visit(
      [&](const auto& typed) { return to_python(without_gil([&] { return work(typed); })); },
      M.typed);
}

/// The same for work(X, U).
template <class Work>
auto on_blocks(const AnyMatrix& X, const AnyMatrix& U, Work work) {
  return with_scalar(X.dtype(), [&]<class T>(T) {
    return to_python(without_gil([&] { return work(view_of<T>(X), view_of<T>(U)); }));
  });
}

void bind_geometry(nb::module_& module) {
  nb::enum_<landscape::Retraction>(module, "Retraction")
      .value("polar", landscape::Retraction::polar)
      .value("qr", landscape::Retraction::qr);
  module.def("cost", [](const AnyOperator& M, const AnyMatrix& X, Weights weights) {
    return on_operator(M, [&]<class T>(const Operator<T>& A) {
      return landscape::cost(A, view_of<T>(X), weights);
    });
  });
  module.def("gradient", [](const AnyOperator& M, const AnyMatrix& X, Weights weights) {
    return on_operator(M, [&]<class T>(const Operator<T>& A) {
      return landscape::gradient(A, view_of<T>(X), weights);
    });
  });
  module.def("hessian",
             [](const AnyOperator& M, const AnyMatrix& X, const AnyMatrix& U, Weights weights) {
               return on_operator(M, [&]<class T>(const Operator<T>& A) {
                 return landscape::hessian(A, view_of<T>(X), view_of<T>(U), weights);
               });
             });
  module.def("project", [](const AnyMatrix& X, const AnyMatrix& Z) {
    return on_blocks(X, Z,
                     []<class T>(MatrixRef<T> x, auto z) { return landscape::project<T>(x, z); });
  });
  module.def("retract", [](const AnyMatrix& X, const AnyMatrix& U, landscape::Retraction method) {
    return on_blocks(
        X, U, [&]<class T>(MatrixRef<T> x, auto u) { return landscape::retract<T>(x, u, method); });
  });
  module.def("distance", [](const AnyMatrix& X, const AnyMatrix& V) {
    return on_blocks(X, V,
                     []<class T>(MatrixRef<T> x, auto v) { return landscape::distance<T>(x, v); });
  });
  module.def("sines", [](const AnyMatrix& X, const AnyMatrix& V) {
    return on_blocks(X, V,
                     []<class T>(MatrixRef<T> x, auto v) { return landscape::sines<T>(x, v); });
  });
}

const Submodule geometry_submodule("geometry", bind_geometry);

}  // namespace
}  // namespace eigenscape::binding
