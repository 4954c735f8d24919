#include "models/cp/cost.hpp"

namespace eigenscape::detail {

CpCost::CpCost(const Seen& data, Index rank, Budget& job)
    : seen(data), layout(data.shape, rank), budget(job), pass_(data), gradients_(pass_.parts) {
  for (Index n = 0; n < seen.axes(); ++n) {
    others_.resize(others_.size() + (n == pass_.axis ? 0 : 1), n);
  }
}

double CpCost::evaluate(const Vector& x, Vector& gradient, const RandomColumn* noise) {
  budget.spend(1);
  return evaluate_anyway(x, gradient, noise);
}

double CpCost::evaluate_anyway(const Vector& x, Vector& gradient, const RandomColumn* noise) {
  x_ = x.data();
  for (Vector& each : gradients_) {
    each.assign(x.size(), 0);
  }
  gradient.assign(x.size(), 0);
  const double squares = pass_.run(*this, layout.factor(x, pass_.axis).transposed(),
                                   layout.factor(gradient, pass_.axis).transposed(), noise);
  for (const Vector& each : gradients_) {
    update(gradient, 1, each);
  }
  return squares;
}

void CpCost::spread(const Fibres& fibres, View<double> Z) {
  const Index rank = layout.rank;
  with_count(std::ssize(others_), [&](auto count) {
    std::array<Index, most_axes> at{};
    for (Index j = 0; j < fibres.count; ++j) {
      for (Index k = 0; k < count; ++k) {
        at[k] = layout.offset(fibres.places + j * (count + 1), others_[k]);
      }
      for (Index r = 0; r < rank; ++r) {
        double product = x_[at[0] + r];
        for (Index k = 1; k < count; ++k) {
          product *= x_[at[k] + r];
        }
        Z(j, r) = product;
      }
    }
  });
}

void CpCost::gather(const Fibres& fibres, MatrixRef<double> by_z) {
  const Index rank = layout.rank;
  double* gradient = gradients_[fibres.part].data();
  with_count(std::ssize(others_), [&](auto count) {
    std::array<Index, most_axes> at{};
    for (Index j = 0; j < fibres.count; ++j) {
      for (Index k = 0; k < count; ++k) {
        at[k] = layout.offset(fibres.places + j * (count + 1), others_[k]);
      }
      for (Index r = 0; r < rank; ++r) {
        for_cofactors(
            count, by_z(j, r), [&](Index k) { return x_[at[k] + r]; },
            [&](Index k, double rest) { gradient[at[k] + r] += rest; });
      }
    }
  });
}

}  // namespace eigenscape::detail
