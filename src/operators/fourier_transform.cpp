#include "operators/fourier_transform.hpp"

#include <numbers>
#include <numeric>

#include "backend/host.hpp"

namespace eigenscape {
namespace detail {

/// The largest prime comes last, where it needs no twiddle factors.
static std::vector<int> radices_of(Index length) {
  std::vector<int> radices;
  for (; length % 4 == 0; length /= 4) {
    radices.push_back(4);
  }
  for (Index radix = 2; length > 1; radix = radix * radix > length ? length : radix + 1) {
    for (; length % radix == 0; length /= radix) {
      radices.push_back(static_cast<int>(radix));
    }
  }
  return radices;
}

/// The transforms along one axis of an array of `before` × `length` × `after` entries.
template <class R>
class AxisPlan {
 public:
  AxisPlan(Index before, Index length, Index after)
      : before_(before), length_(length), after_(after), radices_(radices_of(length)) {
    for (Index k = 0; k < length; ++k) {
      const double cycles = static_cast<double>(k) / static_cast<double>(length);
      roots_.emplace_back(std::polar(1.0, -2 * std::numbers::pi * cycles));
      Index place = 0;
      Index rest = k;
      for (const int radix : radices_) {
        place = place * radix + rest % radix;
        rest /= radix;
      }
      places_.push_back(place);
    }
    places_.push_back(0);
  }

  void run(std::complex<R>* plane, bool is_inverse) const {
    const auto work =
        allocate_host(strip_bytes * (length_ + (radices_.empty() ? 0 : radices_.back())));
    // The lines of the last axis lie one after another, and those of the others side by side.
    const bool is_last = after_ == 1;
    FourierJob<R> job{.data = reinterpret_cast<R*>(plane),
                      .length = length_,
                      .step = after_,
                      .lines = is_last ? before_ : after_,
                      .line_stride = is_last ? length_ : 1,
                      .radices = radices_.data(),
                      .roots = reinterpret_cast<const R*>(roots_.data()),
                      .places = places_.data(),
                      .is_inverse = is_inverse,
                      .scale = static_cast<R>(1 / std::sqrt(length_)),
                      .work = static_cast<R*>(work.get())};
    const R* end = job.data + 2 * before_ * length_ * after_;
    for (; job.data < end; job.data += 2 * job.lines * length_) {
      Cpu{}.kernels<R>().planes.transform(job);
    }
  }

 private:
  Index before_;
  Index length_;
  Index after_;
  std::vector<int> radices_;
  std::vector<std::complex<R>> roots_;
  std::vector<Index> places_;
};

template <class R>
struct FourierPlan {
  std::vector<AxisPlan<R>> axes;

  void run(std::complex<R>* plane, bool is_inverse) const {
    for (const AxisPlan<R>& axis : axes) {
      axis.run(plane, is_inverse);
    }
  }
};

template <Scalar T>
PlaneTransform<T> transform_along(std::span<const Index> shape, Index axes) {
  const auto plan = std::make_shared<FourierPlan<Real<T>>>();
  Index before = 1;
  Index after = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  for (const Index length : shape.first(axes)) {
    after /= length;
    plan->axes.emplace_back(std::exchange(before, before * length), length, after);
  }
  return std::bind_front(&FourierPlan<Real<T>>::run, plan);
}

template PlaneTransform<std::complex<float>> transform_along(std::span<const Index>, Index);
template PlaneTransform<std::complex<double>> transform_along(std::span<const Index>, Index);

}  // namespace detail

template <Scalar T>
PlaneTransform<T> fourier_transform(std::span<const Index> shape, std::optional<Index> axes) {
  // A butterfly costs the square of its radix.
  constexpr int largest_quick_radix = 13;
  const Index size = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  if (shape.empty() || std::ranges::min(shape) < 1) {
    return {};
  }
  const Index count = std::clamp<Index>(axes.value_or(std::ssize(shape)), 0, std::ssize(shape));
  const auto is_slow = [&](Index length) {
    return length == size ||
           (length > 1 && detail::radices_of(length).back() > largest_quick_radix);
  };
  return std::ranges::any_of(shape.first(count), is_slow)
             ? PlaneTransform<T>{}
             : detail::transform_along<T>(shape, count);
}

template PlaneTransform<std::complex<float>> fourier_transform(std::span<const Index>,
                                                               std::optional<Index>);
template PlaneTransform<std::complex<double>> fourier_transform(std::span<const Index>,
                                                                std::optional<Index>);

}  // namespace eigenscape
