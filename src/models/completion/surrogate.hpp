#pragma once

#include "eigenscape/fit.hpp"
#include "estimate/sampled_surrogate.hpp"
#include "models/completion/ridge_path.hpp"

namespace eigenscape::detail {

/// The entries seen, less any baseline and with zeros for the others, over the share seen: Y.
/// The improved form is S⁻¹YS⁻¹, where S² grows with the norm of a row, so that a few heavy rows
/// cannot capture the eigenvectors. It views its arguments.
class CompletionSurrogate final : public SampledSurrogate<double> {
 public:
  CompletionSurrogate(const Observations& seen, const Baseline* baseline, Surrogate kind);

  [[nodiscard]] MapPointer<double> whole() const override { return whole_; }
  [[nodiscard]] MapPointer<double> half(const RandomColumns& signs, Index split,
                                        double side) override;
  [[nodiscard]] MapPointer<double> lift() const override { return lift_; }
  [[nodiscard]] std::optional<Dilation<double>> as_dilation() override;

  /// Makes lifted pairs the best pairs of Y in their span.
  void settle(Eigenpairs<double>& pairs) const;

 private:
  [[nodiscard]] MapPointer<double> rescaled(SparseRef<double> entries) const;
  [[nodiscard]] MapPointer<double> with_values(const std::vector<double>& values) const;

  const Observations& seen_;
  std::vector<double> values_;
  std::vector<double> half_values_;
  std::vector<std::int32_t> block_offsets_;
  std::vector<std::int32_t> block_indices_;
  MapPointer<double> whole_;
  MapPointer<double> half_;
  MapPointer<double> lift_;
};

}  // namespace eigenscape::detail
