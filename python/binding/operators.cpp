#include <numeric>

#include "eigenscape/optics.hpp"
#include "module.hpp"

namespace eigenscape::binding {
namespace {

using Place = nb::typed<nb::object, std::variant<Device, Communicator>>;

template <class Signature>
using Function = nb::typed<nb::callable, Signature>;

template <class T, class Source>
Operator<T> placed(const Source& source, nb::handle place) {
  const auto make = [&](const auto& where) {
    return without_gil([&] { return Operator<T>(source, where); });
  };
  return nb::isinstance<Device>(place) ? make(nb::cast<Device>(place))
                                       : make(nb::cast<Communicator>(place));
}

AnyOperator dense(const AnyMatrix& A, const Place& device) {
  return with_scalar(A.dtype(), [&]<class T>(T) {
    return AnyOperator{device, placed<T>(view_of<T>(A), device), {A}};
  });
}

AnyOperator sparse(Index rows, Index cols, const AnyVector& offsets, const AnyVector& indices,
                   const AnyVector& values, bool by_rows, const Place& device) {
  const auto wrap = [&]<class T, class I>(T, I) {
    const SparseRef<T, I> A{rows,
                            cols,
                            span_of<I>(offsets),
                            span_of<I>(indices),
                            span_of<T>(values),
                            by_rows ? Order::row_major : Order::column_major};
    return AnyOperator{device, placed<T>(A, device), {}, {offsets, indices, values}};
  };
  return with_scalar(values.dtype(), [&](auto scalar) {
    return offsets.itemsize() == 4 ? wrap(scalar, std::int32_t{}) : wrap(scalar, std::int64_t{});
  });
}

/// Python gets a copy of x, since it may keep or change what it is given.
template <class T>
std::function<void(const Product<T>&)> calling(nb::handle function) {
  return [function](const Product<T>& product) {
    Matrix<T> x(product.x.rows, product.x.cols);
    copy_entries<T>(x.view(), product.x);
    const WithGil acquired;
    const auto y = nb::cast<AnyMatrix>(function(to_numpy(std::move(x))));
    copy_entries(product.y, view_of<T>(y));
  };
}

/// The same on a GPU, where `empty` makes an array of the function's own kind.
template <class T>
std::function<void(const Product<T>&)> calling(nb::handle function, nb::handle empty,
                                               const Device& device) {
  return [function, empty, device](const Product<T>& product) {
    const WithGil acquired;
    const auto x = nb::borrow<Array>(empty(product.x.rows, product.x.cols));
    device.download(output_of<T>(x), product.x);
    const auto y = nb::cast<AnyMatrix>(function(x));
    device.upload(product.y, view_of<T>(y));
  };
}

AnyOperator callback(Index rows, Index cols, const AnyVector& like,
                     const Function<Array(Array)>& apply,
                     const Function<Array(Array)>& apply_adjoint, bool takes_blocks,
                     bool communicates, const Place& device,
                     const Function<Array(Index, Index)>& empty) {
  const auto place = nb::isinstance<Device>(device) ? nb::cast<Device>(device) : Device{};
  return with_scalar(like.dtype(), [&]<class T>(T) {
    const auto call = [&](nb::handle function) {
      return place.is_cpu() ? calling<T>(function) : calling<T>(function, empty, place);
    };
    // NumPy's BLAS has a thread pool, and most callbacks use it.
    const Callback<T> wrapped{rows,         cols, call(apply), call(apply_adjoint),
                              takes_blocks, true, communicates};
    return AnyOperator{
        device, placed<T>(wrapped, device), {}, {}, nb::make_tuple(apply, apply_adjoint, empty)};
  });
}

AnyOperator gram(const AnyOperator& A, const std::optional<AnyVector>& weights) {
  AnyOperator result = A;
  std::visit(
      [&]<class T>(const Operator<T>& typed) {
        result.typed =
            weights ? weighted_gram(typed, span_of<Real<T>>(*weights)) : weighted_gram(typed);
      },
      A.typed);
  if (weights) {
    result.vectors.push_back(*weights);
  }
  return result;
}

AnyOperator adjoint(const AnyOperator& A) {
  AnyOperator result = A;
  std::visit([&](const auto& typed) { result.typed = eigenscape::adjoint(typed); }, A.typed);
  return result;
}

/// The built-in transform along the first `axes`, or else `fallback`, which gets a view of a plane
/// and must not keep it.
template <class T>
PlaneTransform<T> transform_of(const std::vector<Index>& shape, Index axes, nb::handle fallback) {
  if (PlaneTransform<T> built_in = fourier_transform<T>(shape, axes)) {
    return built_in;
  }
  const auto size = std::reduce(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
  return [fallback, size](T* plane, bool inverse) {
    const WithGil acquired;
    fallback(nb::cast(nb::ndarray<nb::numpy, T>(plane, {size}), nb::rv_policy::reference), inverse);
  };
}

/// The way to the planes of a spectrum, which has `places`, is the inverse transform.
AnyOperator masked_transform(const AnyMatrix& masks, const std::vector<Index>& shape,
                             const AnyVector& places, const Function<void(Array, bool)>& fallback) {
  const auto wrap = [&]<class T>(T) {
    const auto call = [fft = transform_of<T>(shape, std::ssize(shape), fallback),
                       is_spectrum = places.size() > 0](T* plane, bool is_adjoint) {
      fft(plane, is_adjoint != is_spectrum);
    };
    const Index size = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
    const Operator<T> A =
        eigenscape::masked_transform<T>({view_of<T>(masks), size, span_of<Index>(places), call});
    return AnyOperator{{}, A, {masks}, {places}, fallback};
  };
  return masks.itemsize() == 8 ? wrap(std::complex<float>{}) : wrap(std::complex<double>{});
}

Index frame_count(Index length, const AnyVector& window, Index hop, Index bins) {
  const std::span<const double> weights = span_of<double>(window);
  return Frames{length, {weights.begin(), weights.end()}, hop, bins}.count();
}

AnyOperator spectrogram(Index length, const AnyVector& window, Index hop, Index bins,
                        const Function<void(Array, bool)>& fallback) {
  const std::span<const double> weights = span_of<double>(window);
  const Frames frames{length, {weights.begin(), weights.end()}, hop, bins};
  const auto fft = transform_of<std::complex<double>>({bins, frames.count()}, 1, fallback);
  return {{}, eigenscape::spectrogram(frames, fft), {}, {}, fallback};
}

std::tuple<Array, Array, Array> pupil(Index rows, Index cols, double wavelength, double pixel,
                                      double aperture, double index, const AnyVector& defocus) {
  Pupil found =
      eigenscape::pupil({rows, cols, wavelength, pixel, aperture, index}, span_of<double>(defocus));
  return {to_numpy(std::move(found.pixels)), to_numpy(std::move(found.places)),
          to_numpy(std::move(found.propagators))};
}

Array multiply(const AnyOperator& A, const AnyMatrix& X) {
  return std::visit(
      [&]<class T>(const Operator<T>& typed) {
        const MatrixRef<T> x = view_of<T>(X);
        return to_numpy(without_gil([&] { return typed * x; }));
      },
      A.typed);
}

}  // namespace

void bind_operators(nb::module_& module) {
  nb::class_<Device>(module, "Device").def(nb::init<>());
  nb::class_<AnyOperator>(module, "Operator").def("multiply", multiply);
  module.def("dense", dense);
  module.def("sparse", sparse);
  module.def("callback", callback);
  module.def("adjoint", adjoint);
  module.def("masked_transform", masked_transform);
  module.def("frame_count", frame_count);
  module.def("spectrogram", spectrogram);
  module.def("pupil", pupil);
  module.def("gram", gram);
}

}  // namespace eigenscape::binding
