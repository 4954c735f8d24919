// The eigenproblems of one analysis, solved under one budget.
#pragma once

#include "eigenscape/certificate.hpp"
#include "eigenscape/landscape.hpp"
#include "landscape/spectrum.hpp"
#include "solvers/problem.hpp"

namespace eigenscape::detail {

/// A user's matrix, checked and scaled.
template <Scalar T>
struct Subject {
  MapPointer<T> map;
  double unit = 1;  ///< Turns a value of `map` into one of the user's.
  Accuracy accuracy;
};

/// One extreme eigenvalue of a map that is built from the users' matrices.
struct Extreme {
  Which which = Which::largest;
  double rounding = 0;       ///< The error of a product.
  Index products = 1;        ///< How many products with the users' matrices one product takes.
  double needed = infinity;  ///< A residual that is needed, however wide the spectrum is.
};

class Session {
 public:
  explicit Session(const landscape::Options& options);

  /// The result counts its products here, so it must not outlive this. A refusal starts with
  /// `role`, if there is one.
  template <Scalar T>
  Subject<T> admit(const Operator<T>& M, std::string_view role = {});

  /// At least the k ≥ 2 largest pairs, and all of them if that is as cheap. The last may be rough.
  template <Scalar T>
  Spectrum<T> leading(Subject<T>& M, Index k);

  /// k pairs, starting from those that are known, if the count of products stays within `most`.
  /// Failing to get them is no fault.
  template <Scalar T>
  std::optional<Spectrum<T>> try_deeper(Subject<T>& M, const Spectrum<T>& known, Index k,
                                        Index most);

  template <Scalar T>
  Spectrum<T> extreme(const MapPointer<T>& A, const Extreme& end);

  /// Whether every solve was converged and certified.
  [[nodiscard]] bool is_sound() const { return status_ == Status::converged; }
  [[nodiscard]] Index products() const { return budget_.products(); }
  [[nodiscard]] Report report() const;

 private:
  struct Wanted {
    Index k = 1;
    Which which = Which::largest;
    Index most_products = std::numeric_limits<Index>::max();
    Index products = 1;  ///< As in `Extreme`.
    /// Residuals need only reach this share of the spectrum's width, or `needed` if that is less.
    double resolution = 0;
    double needed = infinity;
  };

  /// What is left for one solve.
  [[nodiscard]] Index products_for(Index size, const Wanted& wanted) const;

  /// Raises the estimate of the norm in `accuracy`.
  template <Scalar T>
  Spectrum<T> run(const MapPointer<T>& A, Accuracy& accuracy, const Wanted& wanted,
                  ConstBlock<T> start = {});

  /// Whether the last solve succeeded. If not, that is forgotten.
  bool forgive() { return std::exchange(status_, Status::converged) == Status::converged; }

  landscape::Options options_;
  Budget budget_;
  Status status_ = Status::converged;
  std::string method_;
  std::uint64_t solves_ = 0;
};

/// Up to this size a whole spectrum is found where it is wanted.
inline constexpr Index whole_spectrum = 2000;

}  // namespace eigenscape::detail
