#include "models/completion/surrogate.hpp"

#include <numeric>

#include "api/result.hpp"
#include "operators/affine_map.hpp"
#include "operators/composed_map.hpp"

namespace eigenscape::detail {

CompletionSurrogate::CompletionSurrogate(const Observations& seen, const Baseline* baseline,
                                         Surrogate kind)
    : seen_(seen), values_(seen.values), whole_(with_values(values_)) {
  if (baseline != nullptr) {
    std::vector<double> shifts(seen.rows, baseline->mean / 2);
    for (const Side side : {row_side, column_side}) {
      const Range lines = seen.lines(side);
      for (Index i = 0; i < lines.size(); ++i) {
        shifts[lines.first + i] += baseline->offsets[side][i] / (seen.is_symmetric ? 2 : 1);
      }
    }
    seen.for_entries(
        [&](Index line, Index p) { values_[p] -= shifts[line] + shifts[seen.indices[p]]; });
  }
  if (kind == Surrogate::plain) {
    return;
  }
  std::vector<double> S(seen.rows);
  seen.for_entries([&](Index line, Index p) { S[line] += values_[p] * values_[p]; });
  for (Index side = 0; side < (seen.is_symmetric ? 1 : 2); ++side) {
    const Range lines = seen.lines(static_cast<Side>(side));
    const std::span<double> norms = std::span(S).subspan(lines.first, lines.size());
    std::ranges::for_each(norms, [](double& norm) { norm = std::sqrt(norm); });
    const double mean = std::reduce(norms.begin(), norms.end()) / static_cast<double>(norms.size());
    std::ranges::for_each(
        norms, [&](double& norm) { norm = mean > 0 ? std::sqrt((norm / mean + 1) / 2) : 1; });
  }
  seen.for_entries([&](Index line, Index p) { values_[p] /= S[line] * S[seen.indices[p]]; });
  lift_ = std::make_shared<DiagonalMap<double>>(whole_->domain(), std::move(S));
}

MapPointer<double> CompletionSurrogate::rescaled(SparseRef<double> entries) const {
  return affine(seen_.unit / seen_.share_seen(), Operator<double>(entries).map());
}

MapPointer<double> CompletionSurrogate::with_values(const std::vector<double>& values) const {
  return rescaled({seen_.rows, seen_.cols, seen_.offsets, seen_.indices, values});
}

MapPointer<double> CompletionSurrogate::half(const RandomColumns& signs, Index split, double side) {
  if (!half_) {
    half_values_.resize(values_.size());
    half_ = with_values(half_values_);
  }
  const RandomColumn draws(signs, split);
  seen_.for_entries([&](Index line, Index p) {
    half_values_[p] = values_[p] * (1 + side * std::copysign(1.0, seen_.draw(draws, line, p)));
  });
  return half_;
}

std::optional<Dilation<double>> CompletionSurrogate::as_dilation() {
  if (seen_.is_symmetric) {
    return std::nullopt;
  }
  const bool is_adjoint = seen_.width >= seen_.height;
  const Range lines = seen_.lines(is_adjoint ? column_side : row_side);
  const Range others = seen_.lines(is_adjoint ? row_side : column_side);
  const auto counted_from = [](Index origin, std::span<const std::int32_t> numbers) {
    std::vector<std::int32_t> shifted(numbers.size());
    std::ranges::transform(numbers, shifted.begin(), [&](Index number) {
      return static_cast<std::int32_t>(number - origin);
    });
    return shifted;
  };
  const Range entries{seen_.offsets[lines.first], seen_.offsets[lines.last]};
  block_offsets_ =
      counted_from(entries.first, std::span(seen_.offsets).subspan(lines.first, lines.size() + 1));
  block_indices_ =
      counted_from(others.first, std::span(seen_.indices).subspan(entries.first, entries.size()));
  const SparseRef<double> B{lines.size(), others.size(), block_offsets_, block_indices_,
                            std::span(values_).subspan(entries.first, entries.size())};
  return Dilation<double>{rescaled(B), is_adjoint};
}

void CompletionSurrogate::settle(Eigenpairs<double>& pairs) const {
  if (!lift_) {
    return;
  }
  const Space<double>& space = whole_->domain();
  const Tall<double> SX = lift_->apply_to(pairs.vectors);
  const auto [negated, V] = eigensystem(scaled(-1, space.inner(SX, whole_->apply_to(SX))));
  std::ranges::transform(negated, pairs.values.begin(), std::negate{});
  space.backend->assign_product(pairs.vectors.view(), pairs.vectors, V);
  make_largest_entries_positive<double>(space, pairs.vectors.view());
}

}  // namespace eigenscape::detail
