#include "eigenscape/pca.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

struct HeldPcaOptions : PcaOptions {
  std::optional<Array> held_start;  ///< What `start` is to view.
};

using AnyPca = ResultOf<Pca<float>, Pca<double>>;

AnyPca find_components(const AnyOperator& X, Index k, const HeldPcaOptions& given) {
  PcaOptions options = given;
  options.start = columns_of<double>(given.held_start);
  const bool is_single = std::holds_alternative<Operator<float>>(X.typed);
  return without_gil([&] {
    return is_single ? AnyPca{pca(X.as<float>(), k, options)}
                     : AnyPca{pca(X.as<double>(), k, options)};
  });
}

void bind_pca(nb::module_& module) {
  analysis_options_class<HeldPcaOptions>(module, "PcaOptions")
      .def_rw("scale", &PcaOptions::scale)
      .def_rw("log_normalise", &PcaOptions::log_normalise)
      .def_rw("start", &HeldPcaOptions::held_start);
  analysis_class<AnyPca>(module, "Pca")
      .field(MEMBER(scores))
      .field(MEMBER(components))
      .field(MEMBER(singular_values))
      .field(MEMBER(explained_variance))
      .field(MEMBER(explained_variance_ratio))
      .field(MEMBER(total_variance))
      .field(MEMBER(mean))
      .field(MEMBER(scale))
      .field(MEMBER(lost));
  module.def("pca", find_components);
  module.def("likeliest_rank", likeliest_rank, nb::call_guard<WithoutGil>());
}

const Submodule pca_submodule("pca", bind_pca);

}  // namespace
}  // namespace eigenscape::binding
