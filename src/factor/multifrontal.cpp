#include "factor/multifrontal.hpp"

#include <atomic>

#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {

/// The Schur complement of a front.
template <class W>
struct Complement {
  Nodes names;  ///< The summed rows that had to wait, then the border's.
  Index delayed = 0;
  std::shared_ptr<W> lower;  ///< Packed by columns.

  [[nodiscard]] std::span<const std::int32_t> border() const {
    return std::span(names).subspan(delayed);
  }
};

/// What the workers of one factorisation share.
template <class W>
struct Factorisation {
  const Fronts& fronts;
  const Triangle<W>& triangle;
  const PivotRule<W>& rule;
  const std::vector<double>& scales;  ///< These two are by name, and may be empty.
  const std::vector<double>& moves;
  std::atomic<Index> entries = 0;  ///< Of L, so far.
};

namespace {

template <class W>
class Worker {
 public:
  Worker(Factorisation<W>& job, Poller& poller)
      : job_(job),
        poller_(poller),
        front_(poller),
        position_(std::make_unique_for_overwrite<std::int32_t[]>(job.fronts.first_column.back())) {}

  /// In postorder, a front's children are the latest of these.
  std::vector<Complement<W>> waiting;

  void eliminate(Range fronts, Steps<W>& steps) {
    front_.record_in(steps);
    for (Index p = fronts.first; p < fronts.last; ++p) {
      const Index before = steps.entries;
      const auto rows = job_.fronts.rows_of(p);
      const Index delayed = assemble(children_of(p), rows);
      add_columns({job_.fronts.first_column[p], job_.fronts.first_column[p + 1]});
      const Index summed = delayed + job_.fronts.width(p);
      const Index done =
          job_.rule ? front_.eliminate(summed, job_.rule) : front_.eliminate(summed, delayed);
      const bool is_root = std::ssize(rows) == job_.fronts.width(p);
      if (!job_.rule && (steps.zero_pivots > 0 || (is_root && done < summed))) {
        throw Breakdown{rows[0]};
      }
      if (!is_root) {
        leave(done, summed);
      }
      job_.entries.fetch_add(steps.entries - before, std::memory_order_relaxed);
    }
  }

 private:
  /// How many of the waiting ones they are. Where they have more delayed rows than a front should
  /// hold, as the leaves of a hub may, some are first merged and reduced.
  Index children_of(Index p) {
    const Index room = 2 * job_.fronts.height(p) + 4;
    Index count = 0;
    for (Index delayed = 0; count < std::ssize(waiting); ++count) {
      const Complement<W>& next = waiting.rbegin()[count];
      if (next.border()[0] >= job_.fronts.first_column[p + 1]) {
        break;
      }
      const Index more = next.delayed;
      if (delayed > room) {
        merge(std::exchange(count, 1));
        delayed = 0;
      }
      delayed += more;
      poller_.count(8);
    }
    return count;
  }

  void merge(Index count) {
    Nodes border;
    for (const Complement<W>& part : std::span(waiting).last(count)) {
      Nodes wider;
      std::ranges::set_union(border, part.border(), std::back_inserter(wider));
      border = std::move(wider);
      poller_.count(std::ssize(border));
    }
    const Index delayed = assemble(count, border);
    leave(front_.eliminate(delayed, 0), delayed);
  }

  /// Sums the latest that wait in a front whose rows are their delayed ones, whose number is
  /// returned, and `rows`.
  Index assemble(Index count, std::span<const std::int32_t> rows) {
    const auto parts = std::span(waiting).last(count);
    listed_.clear();
    for (const Complement<W>& part : parts) {
      listed_.insert(listed_.end(), part.names.begin(), part.names.begin() + part.delayed);
    }
    const Index delayed = std::ssize(listed_);
    listed_.insert(listed_.end(), rows.begin(), rows.end());
    if (delayed > 0) {
      foresee(std::ssize(listed_));
    }
    front_.reset(listed_);
    for (std::int32_t i = 0; i < std::ssize(listed_); ++i) {
      position_[listed_[i]] = i;
    }
    std::ranges::for_each(parts, [&](const Complement<W>& part) { add(part); });
    waiting.resize(waiting.size() - count);
    return delayed;
  }

  /// The plan cannot foresee delays. A front is followed by its factors and its complement.
  void foresee(Index height) {
    constexpr double growth_between_checks = 1.05;
    const auto entries = static_cast<double>(job_.entries + height * height);
    if (entries > allowed_entries_) {
      allowed_entries_ = growth_between_checks * entries;
      require_memory(entries * sizeof(W), "factorising with pivoting",
                     "Ask for the largest values, or use a machine with more memory.");
    }
  }

  /// A part's rows keep their order, so its lower triangle lands in the front's.
  void add(const Complement<W>& part) {
    const Index size = std::ssize(part.names);
    listed_.resize(size);
    std::ranges::transform(part.names, listed_.begin(), [&](Index i) { return position_[i]; });
    const W* entries = part.lower.get();
    for (Index j = 0; j < size; entries += size - ++j) {
      W* column = front_.column(listed_[j]);
      for (Index i = j; i < size; ++i) {
        column[listed_[i]] += entries[i];
      }
      poller_.count(size - j);
    }
  }

  void add_columns(Range columns) {
    const std::vector<double>& scales = job_.scales;
    job_.triangle.for_each(columns, poller_, [&](Index i, Index j, W value) {
      front_.column(position_[j])[position_[i]] +=
          scales.empty() ? value : value * scales[i] * scales[j];
    });
    for (Index j = columns.first; j < columns.last && !job_.moves.empty(); ++j) {
      front_.column(position_[j])[position_[j]] += job_.moves[j] * scales[j] * scales[j];
    }
  }

  void leave(Index done, Index summed) {
    const auto names = front_.names().subspan(done);
    const Index count = std::ssize(names) * (std::ssize(names) + 1) / 2;
    const auto lower = std::static_pointer_cast<W>(allocate_once(count * sizeof(W)));
    for_each_chunk({0, count}, Poller::steps_per_poll, [&](Range part) {
      std::copy_n(front_.column(done) + done + part.first, part.size(), lower.get() + part.first);
      poller_.count(part.size());
    });
    waiting.push_back({{names.begin(), names.end()}, summed - done, lower});
  }

  Factorisation<W>& job_;
  Poller& poller_;
  Front<W> front_;
  std::unique_ptr<std::int32_t[]> position_;  ///< Of each name in the front.
  Nodes listed_;
  double allowed_entries_ = 0;
};

}  // namespace

template <class W>
std::vector<double> Multifrontal<W>::balancing_scales() {
  const std::vector<double> by_name = triangle_.balancing_scales(poller_);
  std::vector<double> scales(by_name.size());
  std::ranges::transform(names_, scales.begin(), [&](Index name) { return by_name[name]; });
  return scales;
}

template <class W>
std::shared_ptr<const Factors<W>> Multifrontal<W>::with_pivoting(const std::vector<double>& scales,
                                                                 const std::vector<double>& moves) {
  const auto by_name = [&](const std::vector<double>& by_row) {
    std::vector<double> list(by_row.size());
    for (std::size_t i = 0; i < by_row.size(); ++i) {
      list[names_[i]] = by_row[i];
    }
    return list;
  };
  try {
    return run({}, by_name(scales), by_name(moves));
  } catch (const Breakdown&) {
    return nullptr;
  }
}

template <class W>
std::shared_ptr<const Factors<W>> Multifrontal<W>::run(const PivotRule<W>& rule,
                                                       const std::vector<double>& scales,
                                                       const std::vector<double>& moves) {
  const int threads = thread_count();
  const std::vector<Branch> branches = branches_of(fronts_, threads);
  std::vector<typename Factors<W>::Part> parts;
  std::vector<Index> subtrees;
  for (const Branch& branch : branches) {
    if (branch.wave == 0) {
      subtrees.push_back(std::ssize(parts));
    }
    parts.push_back(
        {Steps<W>(branch.entries), branch.wave, fronts_.first_column[branch.fronts.last]});
  }
  std::ranges::stable_sort(subtrees, std::greater{}, [&](Index b) { return branches[b].work; });

  Factorisation<W> job{fronts_, triangle_, rule, scales, moves};
  std::vector<std::vector<Complement<W>>> left(branches.size());
  run_jobs(std::ssize(subtrees), threads, poll_, [&](Index turn, Poller& poller) {
    const Index b = subtrees[turn];
    Worker<W> worker(job, poller);
    worker.eliminate(branches[b].fronts, parts[b].steps);
    left[b] = std::move(worker.waiting);
  });
  Worker<W> worker(job, poller_);
  for (std::size_t b = 0; b < branches.size(); ++b) {
    std::ranges::move(left[b], std::back_inserter(worker.waiting));
    if (branches[b].wave > 0) {
      worker.eliminate(branches[b].fronts, parts[b].steps);
    }
  }
  return std::make_shared<Factors<W>>(std::move(parts), names_, scales);
}

template class Multifrontal<double>;
template class Multifrontal<std::complex<double>>;

}  // namespace eigenscape::detail
