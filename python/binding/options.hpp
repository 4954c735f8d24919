// The solvers' options from a dictionary, which must outlive them.
#pragma once

#include "eigenscape/eigenpairs.hpp"
#include "runs.hpp"

namespace eigenscape::binding {

template <class T>
MatrixRef<T> columns(nb::handle array) {
  return array.is_none() ? MatrixRef<T>{} : view_of<T>(nb::cast<AnyMatrix>(array, false));
}

template <class T>
std::optional<Operator<T>> operand(nb::handle wrapped) {
  if (wrapped.is_none()) {
    return std::nullopt;
  }
  return std::get<Operator<T>>(nb::cast<const AnyOperator&>(wrapped).typed);
}

template <class Options>
Options judging_options(const nb::dict& given) {
  auto options = run_options<Options>(given);
  options.which = static_cast<Which>(nb::cast<int>(given["which"]));
  options.failure_probability = nb::cast<double>(given["failure_probability"]);
  return options;
}

template <class T, class Options>
Options solving_options(const nb::dict& given) {
  auto options = judging_options<Options>(given);
  options.start = columns<T>(given["start"]);
  options.certify = nb::cast<bool>(given["certify"]);
  return options;
}

template <class T, class Options>
void set_pencil(Options& options, const nb::dict& given) {
  options.near = nb::cast<std::optional<double>>(given["near"]);
  options.mass = operand<T>(given["mass"]);
  options.inverse = operand<T>(given["inverse"]);
}

template <class T, class Options>
Options eigenpair_options(const nb::dict& given) {
  auto options = solving_options<T, Options>(given);
  set_pencil<T>(options, given);
  options.preconditioner = operand<T>(given["preconditioner"]);
  options.output = output_of<T>(given["output"]);
  options.method = static_cast<Method>(nb::cast<int>(given["method"]));
  return options;
}

}  // namespace eigenscape::binding
