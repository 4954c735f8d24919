#pragma once

#include "eigenscape/ranking.hpp"
#include "estimate/fit_job.hpp"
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

  /// Calls visit(term, i, j, u), where u = xᵢ − xⱼ + zᵀ(the rest of x).
  template <class Visit>
  void for_each(const std::vector<double>& x, Visit visit) const {
    const double* beta = x.data() + items();
    for (Index e = 0, term = 0; e < std::ssize(pairs.links()); ++e) {
      const auto [i, j] = pairs.links()[e];
      for (const Index last = terms_of(e).last; term < last; ++term) {
        double u = x[i] - x[j];
        for (Index c = 0; c < covariates(); ++c) {
          u += z(term)[c] * beta[c];
        }
        visit(term, i, j, u);
      }
    }
  }

  /// The adjoint of one term's u.
  void scatter(Index term, Index i, Index j, double amount, std::vector<double>& x) const {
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
