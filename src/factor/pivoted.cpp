#include "factor/pivoted.hpp"

#include <numeric>

#include "core/host_memory.hpp"
#include "factor/front.hpp"

namespace eigenscape::detail {
namespace {

/// Powers of two, by name, that bring the largest entry of each row near one (Ruiz 2001). Pivots
/// are then judged whatever the units of their rows.
template <class W>
std::vector<double> balancing_scales(const Entries<W>& A, std::span<const std::int32_t> names,
                                     Poller& poller) {
  // Each sweep halves the exponents that are left.
  constexpr int most_sweeps = 12;
  std::vector<double> scales(A.size, 1);
  std::vector<double> largest(A.size);
  bool changed = true;
  for (int sweep = 0; sweep < most_sweeps && std::exchange(changed, false); ++sweep) {
    A.for_each(poller, [&](Index row, Index col, W value) {
      const double size = rough_size(value) * scales[names[row]] * scales[names[col]];
      largest[names[row]] = std::max(largest[names[row]], size);
    });
    for (Index i = 0; i < A.size; ++i) {
      if (const double size = std::exchange(largest[i], 0); std::isnormal(size)) {
        const int exponent = std::ilogb(size) / 2;
        scales[i] = std::ldexp(scales[i], -exponent);
        changed = changed || exponent != 0;
      }
      poller.count(2);
    }
  }
  return scales;
}

/// Each panel of the plan has a front, which sums its columns of the matrix and what is left of its
/// children's fronts.
template <class W>
class Multifrontal {
 public:
  Multifrontal(const Entries<W>& A, const Elimination& plan, const Poll& poll)
      : A_(A),
        names_(plan.places()),
        poller_(poll),
        panels_(plan.panels(A.size, poller_)),
        scales_(balancing_scales(A, names_, poller_)),
        steps_(std::make_shared<Steps<W>>(scales_)),
        front_(*steps_, poller_),
        position_(A.size) {}

  std::shared_ptr<const Factors<W>> run() {
    if (!A_.is_dense) {
      list_columns();
    }
    for (Index p = 0; p < panels_.count(); ++p) {
      const std::vector<Remainder> children = children_of(p);
      const Index delayed = assemble(children, panels_.rows_of(p));
      add_columns(p);
      const Index summed = delayed + panels_.width(p);
      const Index done = front_.eliminate(summed, delayed);
      const bool is_root = panels_.height(p) == panels_.width(p);
      if (steps_->zero_pivots() > 0 || (is_root && done < summed)) {
        return nullptr;
      }
      if (!is_root) {
        waiting_.push_back(remainder(done, summed));
      }
    }
    steps_->finish(names_, poller_);
    return steps_;
  }

 private:
  /// The Schur complement of a front.
  struct Remainder {
    std::vector<std::int32_t> names;  ///< The summed rows that had to wait, then the border's.
    Index delayed = 0;
    std::vector<W> lower;  ///< Packed by columns.

    [[nodiscard]] std::span<const std::int32_t> border() const {
      return std::span(names).subspan(delayed);
    }
  };

  struct Entry {
    std::int32_t row;
    W value;
  };

  /// The scaled lower triangle, by names.
  template <class Visit>
  void for_each_lower(Visit visit) {
    A_.for_each(poller_, [&](Index row, Index col, W value) {
      if (const std::int32_t i = names_[row], j = names_[col]; i >= j) {
        visit(i, j, value * scales_[i] * scales_[j]);
      }
    });
  }

  void list_columns() {
    column_ends_.resize(A_.size + 1);
    for_each_lower([&](Index /*i*/, Index j, W /*value*/) { ++column_ends_[j + 1]; });
    std::partial_sum(column_ends_.begin(), column_ends_.end(), column_ends_.begin());
    columns_ = std::static_pointer_cast<Entry>(allocate_host(column_ends_.back() * sizeof(Entry)));
    for_each_lower([&](std::int32_t i, Index j, W value) {
      columns_.get()[column_ends_[j]++] = {i, value};
    });
  }

  void add_columns(Index p) {
    const View<W> F = front_.entries();
    if (A_.is_dense) {
      return for_each_lower([&](Index i, Index j, W value) { F(i, j) += value; });
    }
    for (Index j = panels_.first_column[p]; j < panels_.first_column[p + 1]; ++j) {
      for (Index at = j == 0 ? 0 : column_ends_[j - 1]; at < column_ends_[j]; ++at) {
        const Entry& entry = columns_.get()[at];
        F(position_[entry.row], position_[j]) += entry.value;
        poller_.count(1);
      }
    }
  }

  /// Takes them off the stack. Where they have more delayed rows than a front should hold, as the
  /// leaves of a hub may, some are first merged and reduced.
  std::vector<Remainder> children_of(Index p) {
    const Index room = 2 * panels_.height(p) + 4;
    std::vector<Remainder> children;
    Index delayed = 0;
    while (!waiting_.empty() && waiting_.back().border()[0] < panels_.first_column[p + 1]) {
      if (delayed > room) {
        Remainder both = merged(children);
        children.clear();
        children.push_back(std::move(both));
        delayed = 0;
      }
      delayed += waiting_.back().delayed;
      children.push_back(std::move(waiting_.back()));
      waiting_.pop_back();
      poller_.count(8);
    }
    return children;
  }

  Remainder merged(const std::vector<Remainder>& parts) {
    std::vector<std::int32_t> border;
    for (const Remainder& part : parts) {
      std::vector<std::int32_t> wider;
      std::ranges::set_union(border, part.border(), std::back_inserter(wider));
      border = std::move(wider);
      poller_.count(std::ssize(border));
    }
    const Index delayed = assemble(parts, border);
    return remainder(front_.eliminate(delayed, 0), delayed);
  }

  /// Sums them in a front whose rows are the delayed ones, whose number is returned, and `rows`.
  Index assemble(const std::vector<Remainder>& parts, std::span<const std::int32_t> rows) {
    listed_.clear();
    for (const Remainder& part : parts) {
      listed_.insert(listed_.end(), part.names.begin(), part.names.begin() + part.delayed);
    }
    const Index delayed = std::ssize(listed_);
    listed_.insert(listed_.end(), rows.begin(), rows.end());
    // The plan cannot foresee delays. A front is followed by its factors and its remainder.
    const double entries =
        static_cast<double>(steps_->entries()) + 1.5 * std::pow(listed_.size(), 2);
    require_memory(entries * sizeof(W), "factorising with pivoting",
                   "Ask for the largest values, or use a machine with more memory.");
    front_.reset(listed_);
    for (std::int32_t i = 0; i < std::ssize(listed_); ++i) {
      position_[listed_[i]] = i;
    }
    // A part's rows keep their order, so its lower triangle lands in the front's.
    for (const Remainder& part : parts) {
      listed_.resize(part.names.size());
      std::ranges::transform(part.names, listed_.begin(), [&](Index i) { return position_[i]; });
      const W* entry = part.lower.data();
      for (auto j = listed_.begin(); j != listed_.end(); ++j) {
        W* column = &front_.entries()(0, *j);
        std::for_each(j, listed_.end(), [&](Index i) { column[i] += *entry++; });
        poller_.count(listed_.end() - j);
      }
    }
    return delayed;
  }

  Remainder remainder(Index done, Index summed) {
    const View<W> F = front_.entries();
    Remainder rest{{front_.names().begin() + done, front_.names().end()}, summed - done, {}};
    rest.lower.reserve((F.rows - done) * (F.rows - done + 1) / 2);
    for (Index j = done; j < F.rows; ++j) {
      rest.lower.insert(rest.lower.end(), &F(j, j), &F(0, j) + F.rows);
      poller_.count(F.rows - j);
    }
    return rest;
  }

  const Entries<W>& A_;
  std::span<const std::int32_t> names_;  ///< Of each row of the matrix.
  Poller poller_;
  Panels panels_;
  std::vector<double> scales_;
  std::shared_ptr<Steps<W>> steps_;
  Front<W> front_;
  std::vector<std::int32_t> position_;  ///< Of each name in the front.
  std::vector<std::int32_t> listed_;
  std::vector<Index> column_ends_;
  std::shared_ptr<Entry> columns_;
  std::vector<Remainder> waiting_;  ///< In postorder, a front's children are the latest of these.
};

}  // namespace

template <class W>
std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>& A, const Elimination& plan,
                                              const Poll& poll) {
  return Multifrontal<W>(A, plan, poll).run();
}

#define INSTANTIATE(W)                                                                          \
  template std::shared_ptr<const Factors<W>> pivoted_ldl(const Entries<W>&, const Elimination&, \
                                                         const Poll&);
INSTANTIATE(double)
INSTANTIATE(std::complex<double>)

}  // namespace eigenscape::detail
