#include <numbers>
#include <numeric>

#include "backend/host.hpp"
#include "eigenscape/optics.hpp"

namespace eigenscape {
namespace detail {

/// Empty if a prime factor is too large.
static std::optional<std::vector<int>> radices_of(Index length) {
  std::vector<int> radices;
  for (const int radix : {4, 2, 3, 5, 7, 11, largest_radix}) {
    for (; length % radix == 0; length /= radix) {
      radices.push_back(radix);
    }
  }
  return length == 1 ? std::optional(radices) : std::nullopt;
}

/// The transforms along one axis of an array of `before` × `length` × `after` entries.
template <class R>
class AxisPlan {
 public:
  AxisPlan(Index before, Index length, Index after, std::vector<int> radices)
      : before_(before), length_(length), after_(after), radices_(std::move(radices)) {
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
    const auto work = allocate_host(strip_bytes * length_);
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

}  // namespace detail

template <Scalar T>
PlaneTransform<T> fourier_transform(std::span<const Index> shape, std::optional<Index> axes) {
  const Index size = std::reduce(shape.begin(), shape.end(), Index{1}, std::multiplies{});
  if (shape.empty() || std::ranges::min(shape) < 1) {
    return {};
  }
  const auto plan = std::make_shared<detail::FourierPlan<Real<T>>>();
  Index before = 1;
  for (const Index length :
       shape.first(std::clamp<Index>(axes.value_or(std::ssize(shape)), 0, std::ssize(shape)))) {
    const std::optional<std::vector<int>> radices = detail::radices_of(length);
    if (!radices || length == size) {
      return {};
    }
    plan->axes.emplace_back(before, length, size / before / length, *radices);
    before *= length;
  }
  return std::bind_front(&detail::FourierPlan<Real<T>>::run, plan);
}

template PlaneTransform<std::complex<float>> fourier_transform(std::span<const Index>,
                                                               std::optional<Index>);
template PlaneTransform<std::complex<double>> fourier_transform(std::span<const Index>,
                                                                std::optional<Index>);

}  // namespace eigenscape
