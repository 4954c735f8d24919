#include "eigenscape/coils.hpp"

#include "../estimate.hpp"

namespace eigenscape::binding {
namespace {

using AnyCoilMaps = ResultOf<CoilMaps<std::complex<float>>, CoilMaps<std::complex<double>>>;

/// Calls visit(T{}) with the array's complex type.
template <class Visit>
auto with_complex(const AnyVector& array, Visit visit) {
  return array.dtype() == nb::dtype<std::complex<float>>() ? visit(std::complex<float>{})
                                                           : visit(std::complex<double>{});
}

AnyCoilMaps fit_coil_maps(const AnyVector& samples, Index coils, Index rows, Index cols,
                          const FitOptions& options, const CoilOptions& model) {
  return with_complex(samples, [&]<class T>(T) {
    const KSpace<T> kspace{span_of<T>(samples), coils, rows, cols};
    return AnyCoilMaps{without_gil([&] { return coil_maps(kspace, options, model); })};
  });
}

Array predict_kspace(const AnyVector& maps, const AnyVector& image, Index sets, Index coils,
                     Index rows, Index cols) {
  return with_complex(maps, [&]<class T>(T) {
    CoilMaps<T> known;
    std::tie(known.sets, known.coils, known.rows, known.cols) = std::tie(sets, coils, rows, cols);
    known.maps = vector_of<T>(maps);
    known.image = vector_of<T>(image);
    return to_numpy(known.predict());
  });
}

void bind_coils(nb::module_& module) {
  nb::class_<CoilOptions>(module, "CoilOptions")
      .def(nb::init<>())
      .def_rw("size", &CoilOptions::size)
      .def_rw("calibration", &CoilOptions::calibration)
      .def_rw("sets", &CoilOptions::sets)
      .def_rw("threshold", &CoilOptions::threshold)
      .def_rw("crop", &CoilOptions::crop)
      .def_rw("ridge", &CoilOptions::ridge);
  ResultClass<AnyCoilMaps>(module, "CoilMaps")
      .field(MEMBER(maps))
      .field(MEMBER(values))
      .field(MEMBER(image))
      .field(MEMBER(validation_error))
      .field(MEMBER(size))
      .field(MEMBER(calibration))
      .field(MEMBER(threshold))
      .field(MEMBER(crop))
      .field(MEMBER(ridge))
      .field(MEMBER(spectral))
      .field(MEMBER(report));
  module.def("coil_maps", fit_coil_maps);
  module.def("predict", predict_kspace);
}

const Submodule coils_submodule("coils", bind_coils);

}  // namespace
}  // namespace eigenscape::binding
