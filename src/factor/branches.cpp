#include "factor/branches.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "backend/cpu/cpu.hpp"

namespace eigenscape::detail {
namespace {

/// In multiplications: a front's bookkeeping, the assembly of one of its entries, and all that is
/// done with an entry of L, in a few dozen solves too.
constexpr double work_of_front = 1e4;
constexpr double work_of_assembly = 20;
constexpr double work_of_entry = 400;
/// Less does not repay waking a thread for each solve.
constexpr double least_shared_work = 5e7;
/// Threads share only the updates of the fronts above the subtrees.
constexpr double serial_share = 0.6;

struct Forest {
  std::vector<Index> parents;  ///< A root's is the count.
  std::vector<Index> entries;
  std::vector<double> own;
  std::vector<double> subtrees;  ///< The work of each, and last that of all.

  explicit Forest(const Fronts& fronts) : subtrees(fronts.count() + 1) {
    std::vector<Index> owners(fronts.first_column.back());
    for (Index p = 0; p < fronts.count(); ++p) {
      std::fill_n(owners.begin() + fronts.first_column[p], fronts.width(p), p);
    }
    for (Index p = 0; p < fronts.count(); ++p) {
      const Index width = fronts.width(p);
      const Index border = fronts.height(p) - width;
      const auto h = static_cast<double>(fronts.height(p));
      parents.push_back(border > 0 ? owners[fronts.rows_of(p)[width]] : fronts.count());
      entries.push_back(width * border + width * (width - 1) / 2);
      own.push_back(work_of_front + work_of_entry * static_cast<double>(entries[p]) +
                    work_of_assembly * h * h / 2 + (h * h * h - std::pow(border, 3)) / 6);
      subtrees[p] += own[p];
      subtrees[parents[p]] += subtrees[p];
    }
  }

  /// Subtrees of at most this much work form wave 0, and neighbours are joined up to that.
  [[nodiscard]] std::vector<Branch> cut(double limit) const {
    const Index count = std::ssize(parents);
    std::vector<Branch> branches;
    std::vector<Index> waves(count + 1);   // The latest among each front's children.
    std::vector<Index> trunks(count + 1);  // How many of those are above the limit.
    for (Index first = 0, p = 0; p < count; ++p) {
      const bool is_trunk = subtrees[p] > limit;
      if (!is_trunk && parents[p] < count && subtrees[parents[p]] <= limit) {
        continue;
      }
      const double work = is_trunk ? own[p] : subtrees[p];
      const bool joins =
          !branches.empty() &&
          (is_trunk ? trunks[p] == 1 && branches.back().wave > 0 && parents[p - 1] == p
                    : branches.back().wave == 0 && branches.back().work + work <= limit);
      if (!joins) {
        branches.push_back({{first, first}, is_trunk ? waves[p] + 1 : 0});
      }
      Branch& branch = branches.back();
      branch.work += work;
      for (; first <= p; branch.fronts.last = ++first) {
        branch.entries += entries[first];
      }
      waves[parents[p]] = std::max(waves[parents[p]], branch.wave);
      trunks[parents[p]] += is_trunk ? 1 : 0;
    }
    return branches;
  }
};

/// If each free thread takes the largest subtree that is left.
double time_of(const std::vector<Branch>& branches, int threads) {
  std::vector<double> works;
  double trunk = 0;
  for (const Branch& branch : branches) {
    works.push_back(branch.wave == 0 ? branch.work : 0);
    trunk += branch.work - works.back();
  }
  std::ranges::sort(works, std::greater{});
  std::vector<double> loads(threads);
  for (const double work : works) {
    *std::ranges::min_element(loads) += work;
  }
  return std::ranges::max(loads) + trunk * (serial_share + (1 - serial_share) / threads);
}

}  // namespace

std::vector<Branch> branches_of(const Fronts& fronts, int threads) {
  const Forest forest(fronts);
  const double total = forest.subtrees.back();
  if (threads == 1 || total < least_shared_work) {
    return forest.cut(infinity);
  }
  std::vector<Branch> best;
  for (const double share : {1.1, 0.8, 0.5, 0.25, 0.12, 0.06}) {
    std::vector<Branch> branches = forest.cut(share * total / threads);
    if (best.empty() || time_of(branches, threads) < time_of(best, threads)) {
      best = std::move(branches);
    }
  }
  return best;
}

void run_jobs(Index count, int threads, const Poll& poll,
              const std::function<void(Index, Poller&)>& job) {
  struct Abandoned {};
  constexpr std::chrono::milliseconds between_polls{10};
  std::mutex mutex;
  std::condition_variable done;
  std::exception_ptr failure;
  Index next = 0;
  int working = 0;
  run_parts(
      static_cast<int>(std::clamp<Index>(count, 1, threads)),
      [&, caller = std::this_thread::get_id()](int /*part*/) {
        const bool is_caller = std::this_thread::get_id() == caller;
        const auto look = [&] {
          if (const std::scoped_lock lock(mutex); failure) {
            throw Abandoned{};
          }
          if (is_caller && poll) {
            poll();
          }
        };
        std::unique_lock lock(mutex);
        const auto unlocked = [&](auto work) {
          lock.unlock();
          try {
            work();
            lock.lock();
          } catch (...) {
            lock.lock();
            failure = failure ? failure : std::current_exception();
          }
        };
        for (++working; next < count && !failure;) {
          unlocked([&, mine = next++] {
            Poller poller(look);
            job(mine, poller);
          });
        }
        --working;
        done.notify_all();
        while (is_caller && !done.wait_for(lock, between_polls, [&] { return working == 0; })) {
          unlocked(look);
        }
      });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace eigenscape::detail
