#include "factor/ldl.hpp"

#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"
#include "eigenscape/runtime.hpp"
#include "factor/panel_solves.hpp"

namespace eigenscape::detail {
namespace {

constexpr Index widest_panel = 64;
constexpr Index rows_per_update = 256;

template <class W>
struct PanelFactors final : Factors<W> {
  Panels panels;
  std::vector<std::int32_t> row_places;
  std::shared_ptr<W> values;  ///< Each panel by columns while it is made, and then by rows.
  std::vector<double> pivots;

  void act(Action action, View<W> X) const override {
    const Kernels<W>& kernels = Cpu{}.kernels<W>();
    const PanelJob<W> job = panel_job(panels, values.get(), X);
    const auto scale = [&](auto factor) {
      scale_rows(X, [&](Index i) { return factor(pivots[i]); });
    };
    const auto root = [](double pivot) { return std::sqrt(pivot); };
    const auto reciprocal_root = [](double pivot) { return pivot == 0 ? 0 : 1 / std::sqrt(pivot); };
    switch (action) {
      case Action::solve:
        kernels.lower(job, true);
        scale([](double pivot) { return pivot == 0 ? 0 : 1 / pivot; });
        return kernels.lower_adjoint(job, true);
      case Action::root:
        scale(root);
        return kernels.lower(job, false);
      case Action::root_adjoint:
        kernels.lower_adjoint(job, false);
        return scale(root);
      case Action::solve_root:
        kernels.lower(job, true);
        return scale(reciprocal_root);
      case Action::solve_root_adjoint:
        scale(reciprocal_root);
        return kernels.lower_adjoint(job, true);
    }
  }

  [[nodiscard]] const std::vector<std::int32_t>& places() const override { return row_places; }

  [[nodiscard]] double cost() const override {
    return cost_of_solve(panels.first_value.back(), std::ssize(pivots));
  }

  [[nodiscard]] Index negative_pivots() const override {
    return std::ranges::count_if(pivots, [](double pivot) { return pivot < 0; });
  }

  [[nodiscard]] View<W> panel(Index p) const {
    return {values.get() + panels.first_value[p], panels.height(p), panels.width(p)};
  }

  [[nodiscard]] std::span<const std::int32_t> rows(Index p) const { return panels.rows_of(p); }
};

/// Left-looking: each panel collects the updates of the earlier ones that reach its columns.
template <class W>
class Factoriser {
 public:
  Factoriser(PanelFactors<W>& L, Index n, Poller& poller)
      : L_(L), poller_(poller), owner_(n), position_(n), scales_(n), waiting_(L.panels.count()) {
    for (Index p = 0; p < L.panels.count(); ++p) {
      std::fill_n(owner_.begin() + L.panels.first_column[p], L.panels.width(p), p);
      std::fill_n(L.panel(p).data, L.panels.width(p) * L.panels.height(p), W{});
      poller.count(L.panels.width(p) * L.panels.height(p));
    }
  }

  void assemble(const Entries<W>& A) {
    std::vector<double> row_sums(A.size);
    A.for_each(poller_, [&](Index row, Index col, W value) {
      const Index i = L_.row_places[row];
      const Index j = L_.row_places[col];
      const double size = std::abs(std::real(value)) + std::abs(std::imag(value));
      (i == j ? scales_ : row_sums)[i] += size;
      if (i >= j) {
        const Index first = L_.panels.first_column[owner_[j]];
        const auto rows = L_.rows(owner_[j]);
        const Index at = A.is_dense ? i - first : std::ranges::lower_bound(rows, i) - rows.begin();
        L_.panel(owner_[j])(at, j - first) += value;
      }
    });
    double least = infinity;
    for (Index i = 0; i < A.size; ++i) {
      scales_[i] = scales_[i] > 0 ? scales_[i] : row_sums[i];
      least = scales_[i] > 0 ? std::min(least, scales_[i]) : least;
    }
    std::ranges::replace(scales_, 0, std::isfinite(least) ? least : 1e-15);
  }

  /// Returns false if it gives up. `raise` is the share by which the diagonal is raised.
  bool run(const LdlOptions& options, double raise, Ldl<W>& outcome) {
    const double rounding = options.semidefinite_within;
    // A null vector's pivot holds the rounding and the raise of all its rows.
    const double lost_below = rounding > 0 ? 16 * rounding + 1000 * epsilon<W> + 8 * raise : 0;
    for (Index p = 0; p < L_.panels.count(); ++p) {
      for (Index j = 0; j < L_.panels.width(p); ++j) {
        L_.panel(p)(j, j) += raise * scales_[L_.panels.first_column[p] + j];
      }
      collect_updates(p);
      eliminate(p, lost_below, outcome);
      if (outcome.negative_row && (options.must_be_definite || rounding > 0)) {
        return false;
      }
      pass_on({p, L_.panels.width(p)});
    }
    for (Index p = 0; p < L_.panels.count(); ++p) {
      store_by_rows(L_.panel(p));
    }
    outcome.largest_change += raise;
    return true;
  }

 private:
  /// A finished panel, and the first of its rows whose column it has yet to update.
  struct Source {
    Index panel;
    Index from;
  };

  struct Buffers {
    std::vector<W> coefficients;
    std::vector<W> update;

    /// Threads must not allocate, since that may throw.
    Buffers() {
      coefficients.reserve(widest_panel * widest_panel);
      update.reserve(padded_stride<W>(rows_per_update) * widest_panel);
    }
  };

  [[nodiscard]] Index first_at_least(Source source, Index row) const {
    const auto rows = L_.rows(source.panel);
    return std::lower_bound(rows.begin() + source.from, rows.end(), row) - rows.begin();
  }

  void pass_on(Source source) {
    if (const auto rows = L_.rows(source.panel); source.from < std::ssize(rows)) {
      waiting_[owner_[rows[source.from]]].push_back(source);
    }
  }

  void collect_updates(Index p) {
    const auto rows = L_.rows(p);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      position_[rows[i]] = i;
    }
    const std::vector<Source> sources = std::move(waiting_[p]);
    for (auto next = sources.begin(); next != sources.end();) {
      const auto first = next;
      Index products = 0;
      for (; next != sources.end() && products < products_per_round_; ++next) {
        const View<W> S = L_.panel(next->panel);
        products += (S.rows - next->from) * S.cols * L_.panels.width(p);
        poller_.count(S.rows - next->from);
      }
      subtract_all({first, next}, p, Cpu{}.parts_for(products / 16));
      poller_.count_products(products);
    }
    for (const Source source : sources) {
      pass_on({source.panel, first_at_least(source, L_.panels.first_column[p + 1])});
    }
  }

  /// Threads own different rows of the target, so the sums do not depend on their number.
  void subtract_all(std::span<const Source> sources, Index p, int parts) {
    const auto rows = L_.rows(p);
    buffers_.resize(std::max<std::size_t>(buffers_.size(), parts));
    run_parts(parts, [&](int part) {
      const Range mine = share(std::ssize(rows), part, parts);
      for (Index s = 0; s < std::ssize(sources) && mine.size() > 0; ++s) {
        subtract(sources[s], p, {rows[mine.first], rows[mine.last - 1] + 1}, buffers_[part]);
      }
    });
  }

  /// Subtracts the source's share of LDLᴴ from these rows of panel p.
  void subtract(Source source, Index p, Range rows, Buffers& buffers) const {
    const View<W> S = L_.panel(source.panel);
    const View<W> target = L_.panel(p);
    const auto names = L_.rows(source.panel);
    const double* pivots = L_.pivots.data() + L_.panels.first_column[source.panel];
    const Index reached = first_at_least(source, L_.panels.first_column[p + 1]) - source.from;
    buffers.coefficients.resize(S.cols * reached);
    for (Index j = 0; j < reached; ++j) {
      for (Index c = 0; c < S.cols; ++c) {
        buffers.coefficients[c + j * S.cols] = pivots[c] * conjugate(S(source.from + j, c));
      }
    }
    const Range all{first_at_least(source, rows.first), first_at_least(source, rows.last)};
    for_each_chunk(all, rows_per_update, [&](Range part) {
      const Index stride = padded_stride<W>(part.size());
      buffers.update.assign(stride * reached, W{});
      kernels_.updates({{&S(part.first, 0), S.rows},
                        S.cols,
                        part.size(),
                        reached,
                        {},
                        {buffers.update.data(), stride}},
                       {buffers.coefficients.data(), S.cols});
      for (Index j = 0; j < reached; ++j) {
        W* column = &target(0, position_[names[source.from + j]]);
        for (Index i = 0; i < part.size(); ++i) {
          column[position_[names[part.first + i]]] -= buffers.update[i + j * stride];
        }
      }
    });
  }

  void eliminate(Index p, double lost_below, Ldl<W>& outcome) {
    const View<W> S = L_.panel(p);
    const Index first = L_.panels.first_column[p];
    for (Index j = 0; j < S.cols; ++j) {
      poller_.count(4 + S.rows);
      row_.resize(j);
      for (Index c = 0; c < j; ++c) {
        row_[c] = -L_.pivots[first + c] * conjugate(S(j, c));
      }
      kernels_.updates({{&S(j, 0), S.rows}, j, S.rows - j, 1, {}, {&S(j, j), S.rows}},
                       {row_.data(), j});
      const double pivot = lost_below > 0 ? semidefinite_pivot(p, j, lost_below, outcome)
                                          : usable_pivot(std::real(S(j, j)), first + j, outcome);
      L_.pivots[first + j] = pivot;
      const double reciprocal = pivot == 0 ? 0 : 1 / pivot;
      std::for_each_n(&S(j, j), S.rows - j, [&](W& entry) { entry *= reciprocal; });
    }
  }

  /// Zero if the whole column is lost. Beside a small pivot d it may have entries up to √d, which
  /// are not.
  double semidefinite_pivot(Index p, Index j, double lost_below, Ldl<W>& outcome) const {
    const View<W> S = L_.panel(p);
    const auto rows = L_.rows(p);
    const double pivot = std::real(S(j, j));
    double size = std::abs(pivot) / scales_[rows[j]];
    if (size <= lost_below) {
      note_first(outcome.singular_row, rows[j]);
    }
    for (Index i = j + 1; i < S.rows && size <= lost_below; ++i) {
      size = std::max(
          size, std::abs(S(i, j)) / std::sqrt(scales_[rows[i]]) / std::sqrt(scales_[rows[j]]));
    }
    if (size <= lost_below) {
      ++outcome.zero_pivots;
      outcome.largest_change = std::max(outcome.largest_change, size);
      return 0;
    }
    if (!(pivot > 0)) {
      note_first(outcome.negative_row, rows[j]);
    }
    return pivot;
  }

  void note_first(std::optional<Index>& row, Index place) const {
    if (!row) {
      row = std::ranges::find(L_.row_places, place) - L_.row_places.begin();
    }
  }

  double usable_pivot(double pivot, Index place, Ldl<W>& outcome) const {
    const double rounding = epsilon<W> * scales_[place];
    if (!(pivot >= -100 * rounding)) {
      note_first(outcome.negative_row, place);
      return pivot;
    }
    if (pivot <= 100 * rounding) {
      note_first(outcome.singular_row, place);
    }
    return std::max(pivot, rounding);
  }

  void store_by_rows(View<W> S) {
    poller_.count(S.rows * S.cols);
    row_.assign(S.data, S.data + S.rows * S.cols);
    for (Index i = 0; i < S.rows; ++i) {
      for (Index j = 0; j < S.cols; ++j) {
        S.data[i * S.cols + j] = row_[i + j * S.rows];
      }
    }
  }

  PanelFactors<W>& L_;
  Poller& poller_;
  Index products_per_round_ = Poller::products_per_round * thread_count();
  const Kernels<W>& kernels_ = Cpu{}.kernels<W>();
  std::vector<Index> owner_;     ///< The panel of each column.
  std::vector<Index> position_;  ///< Of each row in the panel at hand.
  std::vector<double> scales_;   ///< Against which each pivot is judged.
  std::vector<std::vector<Source>> waiting_;
  std::vector<Buffers> buffers_;
  std::vector<W> row_;
};

template <class W>
Ldl<W> try_factors(const Entries<W>& A, const std::shared_ptr<PanelFactors<W>>& L,
                   const LdlOptions& options, double raise, Poller& poller) {
  Factoriser<W> factoriser(*L, A.size, poller);
  factoriser.assemble(A);
  Ldl<W> outcome;
  if (factoriser.run(options, raise, outcome)) {
    outcome.factors = L;
  }
  return outcome;
}

}  // namespace

template <class W>
Ldl<W> factorise(const Entries<W>& A, const Elimination& plan, const LdlOptions& options) {
  const auto L = std::make_shared<PanelFactors<W>>();
  Poller poller(options.poll);
  L->panels = plan.panels(widest_panel, poller);
  L->row_places = plan.places();
  L->pivots.resize(A.size);
  const Index count = L->panels.first_value.back();
  L->values = std::static_pointer_cast<W>(allocate_host(count * sizeof(W)));

  Ldl<W> outcome = try_factors(A, L, options, 0, poller);
  // Small pivots magnify rounding without bound, so a negative one proves nothing until the
  // diagonal is raised past the rounding of a whole row. Long rows need the larger raises.
  for (const double raise : {2, 16, 128}) {
    if (!outcome.factors && options.semidefinite_within > 0) {
      const std::optional<Index> failed_at = outcome.negative_row;
      outcome = try_factors(A, L, options, raise * (options.semidefinite_within + 2 * epsilon<W>),
                            poller);
      outcome.singular_row = outcome.singular_row ? outcome.singular_row : failed_at;
    }
  }
  return outcome;
}

#define INSTANTIATE(W) \
  template Ldl<W> factorise(const Entries<W>&, const Elimination&, const LdlOptions&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
