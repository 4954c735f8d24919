#include <exception>

#include "backend/host.hpp"
#include "core/text.hpp"
#include "eigenscape/optics.hpp"
#include "operators/linear_map.hpp"

namespace eigenscape {
namespace detail {
namespace {

/// Each thread takes whole planes, so that one stays in cache from its mask to its way back.
template <class T>
class MaskedTransformMap final : public LinearMap<T> {
 public:
  explicit MaskedTransformMap(MaskedTransform<T> parts)
      : LinearMap<T>(cpu_space<T>(parts.masks.rows),
                     cpu_space<T>(parts.plane_size * parts.masks.cols)),
        parts_(std::move(parts)),
        n_(parts_.masks.rows),
        size_(parts_.plane_size),
        threads_(
            static_cast<int>(std::min<Index>(parts_.masks.cols, Cpu{}.parts_for(size_ * 10)))) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override {
    for_planes([&](int /*part*/, Index plane) {
      for (Index j = 0; j < X.cols; ++j) {
        forth(plane, &X(0, j), &Y(plane * size_, j));
      }
    });
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    sum_back(Y, [&](Index plane, View<T> image) {
      copy_rows<T>(image, row_range(X, {plane * size_, (plane + 1) * size_}));
    });
  }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    for (Index j = 0; j < X.cols; ++j) {
      apply_through(X.columns(j, 1), Y.columns(j, 1), [&](Index first, View<T> image) {
        for (Index i = 0; i < image.rows && !weights.empty(); ++i) {
          image.data[i] *= weights[first + i];
        }
        return 0.0;
      });
    }
  }

  double apply_through(ConstBlock<T> X, Block<T> Y, const RowFilter<T>& filter) const override {
    std::vector<double> sums(parts_.masks.cols);
    sum_back(Y, [&](Index plane, View<T> image) {
      for (Index j = 0; j < X.cols; ++j) {
        forth(plane, &X(0, j), &image(0, j));
      }
      sums[plane] = filter(plane * size_, image);
    });
    return std::reduce(sums.begin(), sums.end());
  }

  [[nodiscard]] Hints hints() const override {
    return {.width = 1, .cost = 25 * static_cast<double>(this->range().size)};
  }

 private:
  template <class Visit>
  void for_planes(Visit visit) const {
    std::vector<std::exception_ptr> failures(threads_);
    run_parts(threads_, [&](int part) {
      try {
        for (Index plane = part; plane < parts_.masks.cols; plane += threads_) {
          visit(part, plane);
        }
      } catch (...) {
        failures[part] = std::current_exception();
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) {
        std::rethrow_exception(failure);
      }
    }
  }

  void mask(Index plane, const T* x, T* y, bool conjugates, bool adds) const {
    using R = Real<T>;
    Cpu{}.kernels<T>().planes.mask({reinterpret_cast<const R*>(&parts_.masks(0, plane)),
                                    reinterpret_cast<const R*>(x), reinterpret_cast<R*>(y), n_,
                                    conjugates, adds});
  }

  void forth(Index plane, const T* x, T* image) const {
    std::vector<T> packed(parts_.places.size());
    mask(plane, x, packed.empty() ? image : packed.data(), false, false);
    std::fill_n(image, packed.empty() ? 0 : size_, T{});
    for (Index i = 0; i < std::ssize(packed); ++i) {
      image[parts_.places[i]] = packed[i];
    }
    parts_.transform(image, false);
  }

  /// It overwrites the image.
  void back(Index plane, T* image, T* sum, bool adds) const {
    parts_.transform(image, true);
    std::vector<T> packed(parts_.places.size());
    std::ranges::transform(parts_.places, packed.begin(),
                           [&](Index place) { return image[place]; });
    mask(plane, packed.empty() ? image : packed.data(), sum, true, adds);
  }

  /// Y ← Aᴴ of the image that fill(plane, its rows) writes.
  template <class Fill>
  void sum_back(Block<T> Y, Fill fill) const {
    const Index each = (size_ + n_) * Y.cols;
    const auto buffers = scratch_.borrow<T>(threads_ * each);
    const auto sums_of = [&](int part) {
      return View<T>{buffers.data() + part * each + size_ * Y.cols, n_, Y.cols};
    };
    for_planes([&](int part, Index plane) {
      const View<T> images{buffers.data() + part * each, size_, Y.cols};
      fill(plane, images);
      for (Index j = 0; j < Y.cols; ++j) {
        back(plane, &images(0, j), part == 0 ? &Y(0, j) : &sums_of(part)(0, j), plane != part);
      }
    });
    const std::vector<double> ones(Y.cols, 1);
    for (int part = 1; part < threads_; ++part) {
      this->backend().add_scaled(Y, sums_of(part), ones, ones);
    }
  }

  MaskedTransform<T> parts_;
  Index n_;
  Index size_;
  int threads_;
  Scratch scratch_;
};

}  // namespace
}  // namespace detail

template <Scalar T>
Operator<T> masked_transform(MaskedTransform<T> parts) {
  const bool fits = parts.places.empty() ? parts.masks.rows == parts.plane_size
                                         : parts.masks.rows == std::ssize(parts.places);
  if (!fits || parts.masks.rows * parts.masks.cols == 0 ||
      (parts.masks.rows > 1 && parts.masks.row_stride != 1) ||
      std::ranges::any_of(parts.places,
                          [&](Index place) { return place < 0 || place >= parts.plane_size; })) {
    detail::refuse("the masks do not fit planes of ", parts.plane_size, " pixels.");
  }
  if (!parts.transform) {
    detail::refuse("the masks have no transform. Pass an FFT.");
  }
  return Operator<T>(std::make_shared<detail::MaskedTransformMap<T>>(std::move(parts)));
}

template Operator<std::complex<float>> masked_transform(MaskedTransform<std::complex<float>>);
template Operator<std::complex<double>> masked_transform(MaskedTransform<std::complex<double>>);

}  // namespace eigenscape
