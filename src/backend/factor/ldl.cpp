#include "backend/factor/ldl.hpp"

#include "backend/cpu/cpu.hpp"
#include "backend/host_memory.hpp"

namespace eigenscape::detail {
namespace {

template <class W>
struct PanelFactors final : Factors<W> {
  Panels panels;
  std::vector<std::int32_t> row_places;
  std::shared_ptr<W> values;  ///< Each panel by columns while it is made, and then by rows.
  std::vector<double> pivots;

  void act(Action action, View<W> X) const override {
    const Kernels<W>& kernels = Cpu{}.kernels<W>();
    const PanelJob<W> job{panels.count(),
                          panels.first_column.data(),
                          panels.first_row.data(),
                          panels.first_value.data(),
                          panels.rows.data(),
                          values.get(),
                          X.cols,
                          X.data};
    const auto scale = [&](auto factor) {
      for (Index i = 0; i < X.rows; ++i) {
        const double by = factor(pivots[i]);
        std::for_each_n(&X(i, 0), X.cols, [by](W& entry) { entry *= by; });
      }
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
    return 4 * static_cast<double>(panels.first_value.back()) +
           40 * static_cast<double>(pivots.size());
  }

  [[nodiscard]] View<W> panel(Index p) const {
    return {values.get() + panels.first_value[p], panels.height(p), panels.width(p)};
  }

  [[nodiscard]] std::span<const std::int32_t> rows(Index p) const {
    return std::span(panels.rows).subspan(panels.first_row[p], panels.height(p));
  }
};

/// Left-looking: each panel collects the updates of the earlier ones that reach its columns.
template <class W>
class Factoriser {
 public:
  Factoriser(PanelFactors<W>& L, Index n)
      : L_(L), owner_(n), position_(n), scales_(n), waiting_(L.panels.count()) {
    for (Index p = 0; p < L.panels.count(); ++p) {
      std::fill_n(owner_.begin() + L.panels.first_column[p], L.panels.width(p), p);
    }
  }

  void assemble(const Entries<W>& A) {
    std::vector<double> row_sums(A.size);
    A.visit([&](Index row, Index col, W value) {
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

  /// Returns false if it gives up.
  bool run(const LdlOptions& options, Ldl<W>& outcome) {
    for (Index p = 0; p < L_.panels.count(); ++p) {
      if (options.poll && (p % 1024 == 0 || L_.panels.height(p) > 256)) {
        options.poll();
      }
      collect_updates(p);
      eliminate(p, options.semidefinite_within, outcome);
      if (outcome.negative_row && (options.must_be_definite || options.semidefinite_within > 0)) {
        return false;
      }
      pass_on({p, L_.panels.width(p)});
    }
    for (Index p = 0; p < L_.panels.count(); ++p) {
      store_by_rows(L_.panel(p));
    }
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
    Index work = 0;
    for (const Source source : sources) {
      work += (L_.panels.height(source.panel) - source.from) * L_.panels.width(source.panel);
    }
    // Threads own different rows of the target, so the sums do not depend on their number.
    const int parts = Cpu{}.parts_for(work * L_.panels.width(p) / 16);
    buffers_.resize(std::max<std::size_t>(buffers_.size(), parts));
    run_parts(parts, [&](int part) {
      const Range mine = share(std::ssize(rows), part, parts);
      for (Index s = 0; s < std::ssize(sources) && mine.size() > 0; ++s) {
        subtract(sources[s], p, {rows[mine.first], rows[mine.last - 1] + 1}, buffers_[part]);
      }
    });
    for (const Source source : sources) {
      pass_on({source.panel, first_at_least(source, L_.panels.first_column[p + 1])});
    }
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
    for_each_chunk(all, 256, [&](Range part) {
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

  void eliminate(Index p, double rounding, Ldl<W>& outcome) {
    const View<W> S = L_.panel(p);
    const Index first = L_.panels.first_column[p];
    for (Index j = 0; j < S.cols; ++j) {
      row_.resize(j);
      for (Index c = 0; c < j; ++c) {
        row_[c] = -L_.pivots[first + c] * conjugate(S(j, c));
      }
      kernels_.updates({{&S(j, 0), S.rows}, j, S.rows - j, 1, {}, {&S(j, j), S.rows}},
                       {row_.data(), j});
      if (rounding > 0 && is_lost(p, j, rounding)) {
        std::fill_n(&S(j, j), S.rows - j, W{});
        ++outcome.zero_pivots;
        outcome.singular_row = outcome.singular_row ? *outcome.singular_row : row_at(first + j);
        continue;
      }
      L_.pivots[first + j] = usable_pivot(std::real(S(j, j)), first + j, outcome);
      const double reciprocal = 1 / L_.pivots[first + j];
      std::for_each_n(&S(j, j), S.rows - j, [&](W& entry) { entry *= reciprocal; });
    }
  }

  /// Beside a pivot d, a semidefinite matrix with a unit diagonal has entries up to √d.
  [[nodiscard]] bool is_lost(Index p, Index j, double rounding) const {
    const View<W> S = L_.panel(p);
    const auto rows = L_.rows(p);
    const double level = (16 * rounding + 1000 * epsilon<W>)*scales_[rows[j]];
    bool lost = std::abs(S(j, j)) <= level;
    for (Index i = j + 1; lost && i < S.rows; ++i) {
      lost = std::norm(S(i, j)) <= level * scales_[rows[i]];
    }
    return lost;
  }

  [[nodiscard]] Index row_at(Index place) const {
    return std::ranges::find(L_.row_places, place) - L_.row_places.begin();
  }

  double usable_pivot(double pivot, Index place, Ldl<W>& outcome) const {
    const double rounding = epsilon<W> * scales_[place];
    if (!(pivot >= -100 * rounding)) {
      outcome.negative_row = outcome.negative_row ? *outcome.negative_row : row_at(place);
      return pivot;
    }
    if (pivot <= 100 * rounding && !outcome.singular_row) {
      outcome.singular_row = row_at(place);
    }
    return std::max(pivot, rounding);
  }

  void store_by_rows(View<W> S) {
    row_.assign(S.data, S.data + S.rows * S.cols);
    for (Index i = 0; i < S.rows; ++i) {
      for (Index j = 0; j < S.cols; ++j) {
        S.data[i * S.cols + j] = row_[i + j * S.rows];
      }
    }
  }

  PanelFactors<W>& L_;
  const Kernels<W>& kernels_ = Cpu{}.kernels<W>();
  std::vector<Index> owner_;     ///< The panel of each column.
  std::vector<Index> position_;  ///< Of each row in the panel at hand.
  std::vector<double> scales_;   ///< Against which each pivot is judged.
  std::vector<std::vector<Source>> waiting_;
  std::vector<Buffers> buffers_;
  std::vector<W> row_;
};

}  // namespace

template <class W>
Ldl<W> factorise(const Entries<W>& A, const Elimination& plan, const LdlOptions& options) {
  const auto L = std::make_shared<PanelFactors<W>>();
  L->panels = plan.panels();
  L->row_places = plan.places();
  L->pivots.resize(A.size);
  const Index count = L->panels.first_value.back();
  L->values = std::static_pointer_cast<W>(allocate_host(count * sizeof(W)));
  std::fill_n(L->values.get(), count, W{});

  Factoriser<W> factoriser(*L, A.size);
  factoriser.assemble(A);
  Ldl<W> outcome;
  if (factoriser.run(options, outcome)) {
    outcome.factors = L;
  }
  return outcome;
}

#define INSTANTIATE(W) \
  template Ldl<W> factorise(const Entries<W>&, const Elimination&, const LdlOptions&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
