#pragma once

#include <numeric>

#include "backend/host.hpp"
#include "eigenscape/ranking.hpp"
#include "estimate/fit_job.hpp"
#include "estimate/krylov.hpp"
#include "estimate/links.hpp"

namespace eigenscape::detail {

/// From the side of a pair's lower item.
struct Tally {
  double wins = 0;
  double losses = 0;
  double ties = 0;

  [[nodiscard]] double games() const { return wins + losses + ties; }
  [[nodiscard]] double won() const { return wins + ties / 2; }
  [[nodiscard]] double lost() const { return losses + ties / 2; }

  Tally& operator+=(const Tally& more) {
    return *this = {wins + more.wins, losses + more.losses, ties + more.ties};
  }
};

/// The comparisons, merged into one term for each pair and setting of the covariates.
class Games {
 public:
  /// @throws InvalidArgument as `ranking` does for bad numbers.
  Games(const Comparisons& given, FitJob& job);

  [[nodiscard]] Index items() const { return pairs.size(); }
  [[nodiscard]] Index covariates() const { return std::ssize(units); }
  [[nodiscard]] std::string name(Index item) const;
  [[nodiscard]] std::string covariate_name(Index c) const;

  /// The terms of a pair.
  [[nodiscard]] Range terms_of(Index pair) const {
    return first_terms_.empty() ? Range{pair, pair + 1}
                                : Range{first_terms_[pair], first_terms_[pair + 1]};
  }
  [[nodiscard]] Tally tally_of(Index pair) const;
  [[nodiscard]] std::span<const double> z(Index term) const {
    return std::span(z_).subspan(term * covariates(), covariates());
  }

  /// Among how many threads the terms are shared.
  [[nodiscard]] int parts() const { return Cpu{}.parts_for(term_work * std::ssize(terms)); }

  /// u = xᵢ − xⱼ + zᵀ(the rest of x).
  [[nodiscard]] double log_odds(const Vector& x, Index term, Index i, Index j) const {
    return std::inner_product(z(term).begin(), z(term).end(), x.data() + items(), x[i] - x[j]);
  }

  /// Calls visit(term, i, j, u) for one share of the terms.
  template <class Visit>
  void for_each(const Vector& x, Visit visit, int part = 0, int parts = 1) const {
    const Range own = share(std::ssize(pairs.links()), part, parts);
    for (Index e = own.first; e < own.last; ++e) {
      const auto [i, j] = pairs.links()[e];
      for (auto [term, last] = terms_of(e); term < last; ++term) {
        visit(term, i, j, log_odds(x, term, i, j));
      }
    }
  }

  /// The sum of summand(term, u), on all threads.
  template <class Summand>
  [[nodiscard]] double sum(const Vector& x, Summand summand) const {
    Vector sums(parts());
    const auto count = static_cast<int>(sums.size());
    run_parts(count, [&](int part) {
      double own = 0;
      for_each(
          x, [&](Index term, Index, Index, double u) { own += summand(term, u); }, part, count);
      sums[part] = own;
    });
    return std::reduce(sums.begin(), sums.end());
  }

  /// The adjoint of u, applied to amount(term, u), on all threads.
  template <class Amount>
  [[nodiscard]] Vector adjoint(const Vector& x, Amount amount) const {
    std::vector<Vector> sums(parts(), Vector(x.size()));
    const auto count = static_cast<int>(sums.size());
    run_parts(count, [&](int part) {
      const auto add = [&](Index term, Index i, Index j, double u) {
        scatter(term, i, j, amount(term, u), sums[part]);
      };
      for_each(x, add, part, count);
    });
    for (int part = 1; part < count; ++part) {
      update(sums[0], 1, sums[part]);
    }
    return std::move(sums[0]);
  }

  /// The adjoint of one term's u.
  void scatter(Index term, Index i, Index j, double amount, Vector& x) const {
    x[i] += amount;
    x[j] -= amount;
    for (Index c = 0; c < covariates(); ++c) {
      x[items() + c] += amount * z(term)[c];
    }
  }

  std::vector<Index> ids;  ///< Ascending.
  LinkGraph pairs;         ///< Each has its lower item first.
  std::vector<Tally> terms;
  std::vector<double> units;  ///< What each covariate was divided by.
  Tally total;

 private:
  /// An exponential takes as long as streaming so many scalars.
  static constexpr Index term_work = 30;

  std::vector<Link> merge_in_a_table(const Numbering& numbering);
  std::vector<Link> merge_by_sorting(const Numbering& numbering);
  [[nodiscard]] Tally tally_in(Index row, bool is_turned) const;

  const Comparisons& given_;
  bool has_shares_ = false;
  std::vector<Index> first_terms_;  ///< Empty without covariates.
  std::vector<double> z_;
};

/// The largest size in each column, or 1 for zeros.
/// @throws InvalidArgument unless there are so many rows, all finite.
std::vector<double> units_of_covariates(MatrixRef<double> covariates, Index rows);

}  // namespace eigenscape::detail
