#pragma once

#include <algorithm>

#include "operators/linear_map.hpp"

namespace eigenscape::detail {

/// A power of two that brings `size` near one, and that T can hold with room to spare.
template <class T>
double reciprocal_scale(double size) {
  constexpr int spare_bits = 12;  // For the sums of a product.
  constexpr int widest = std::numeric_limits<Real<T>>::max_exponent - spare_bits;
  return size > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(size), -widest, widest)) : 1;
}

/// W ← W − VVᴴW. Returns VᴴW.
template <Scalar T>
Small<T> project_out(const Space<T>& space, ConstBlock<T> V, Block<T> W);

/// Replaces W by orthonormal columns Q ⊥ V, and returns the upper triangular R with
/// (I − VVᴴ)W = QR. Where no more than `negligible` is left of a column, Q gets a random direction
/// and R a zero. V and W together must not outnumber the rows. `omitted` grows by a bound on ‖W −
/// QR‖.
template <Scalar T>
Small<T> orthonormalise(const Space<T>& space, ConstBlock<T> V, Block<T> W, double negligible,
                        RandomColumns& random, double* omitted = nullptr);

/// Makes V orthonormal in its order, whatever the sizes of its columns. Random vectors stand in for
/// those that add nothing to the ones before them, and the first of these is returned.
template <Scalar T>
std::optional<Index> make_orthonormal(const Space<T>& space, Block<T> V, RandomColumns& random);

/// The images of V under A, made orthonormal.
template <Scalar T>
Tall<T> orthonormal_images(const LinearMap<T>& A, ConstBlock<T> V, RandomColumns random) {
  Tall<T> images = A.apply_to(V);
  make_orthonormal<T>(A.range(), images, random);
  return images;
}

template <Scalar T>
Tall<T> orthonormal_copy(const Space<T>& space, ConstBlock<T> V, RandomColumns& random) {
  Tall<T> copy = space.copy_of(V);
  make_orthonormal<T>(space, copy, random);
  return copy;
}

/// Gives each column its canonical sign or phase, and returns the factors that did so. With
/// `leeway`, the first of the entries that are about as large as the largest becomes positive.
template <Scalar T>
std::vector<Wide<T>> make_largest_entries_positive(const Space<T>& space, Block<T> X,
                                                   bool leeway = false);

}  // namespace eigenscape::detail
