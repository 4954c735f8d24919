// What several processes do together, and how they fail together.
#pragma once

#include <exception>
#include <functional>
#include <string>
#include <vector>

#include "core/text.hpp"
#include "eigenscape/communicator.hpp"
#include "eigenscape/scalar.hpp"

namespace eigenscape::detail {

struct Parcel {
  int peer;
  std::span<std::byte> bytes;
};

/// Every process must make the same calls, but for `exchange`, between `enter` and `leave`.
///
/// All of them are built on messages between pairs. A process that fails sends each other one an
/// empty message, which turns up in place of whatever that one awaits next. MPI's own collectives
/// could not be left like that, and do not promise every process the same bits.
class Team {
 public:
  /// Process p has the items from border(p) to border(p + 1).
  using Borders = std::function<Index(int)>;

  explicit Team(std::unique_ptr<Transport> transport);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Traffic traffic() const { return traffic_; }

  /// Both sides must know each parcel's length.
  void exchange(const std::vector<Parcel>& outgoing, const std::vector<Parcel>& incoming);
  /// Fills in the other processes' items, of `item_bytes` each.
  void gather(void* items, Index item_bytes, const Borders& border);
  /// Sums this process's items, of `width` reals each, over all processes. The others are spoilt.
  template <std::floating_point R>
  void sum_own(R* items, Index width, const Borders& border);
  /// Replaces the values by their sums over all processes.
  void sum(std::span<double> values);
  [[nodiscard]] bool any(bool holds);
  void barrier() { static_cast<void>(any(false)); }
  /// From process 0.
  void broadcast(std::span<std::byte> bytes);

  /// Each process's items, in order. All have equally many.
  template <class Item>
  [[nodiscard]] std::vector<Item> from_each(const std::vector<Item>& mine) {
    std::vector<Item> all(mine.size() * size_);
    std::copy(mine.begin(), mine.end(), all.begin() + std::ssize(mine) * rank_);
    gather(all.data(), std::ssize(mine) * Index{sizeof(Item)}, [](int p) { return p; });
    return all;
  }

  /// Refuses the first line that differs from process 0's. Each is "name: value".
  void require_same(const std::string& lines);

  /// Runs a user's function that sends messages of its own.
  void lend(const std::function<void()>& function);

  /// These nest. The outermost `leave` waits for all processes, and returns another's failure if
  /// that is why this one must stop.
  void enter();
  [[nodiscard]] std::optional<Failure> leave(const std::optional<Failure>& own);
  /// Leaves after this exception, or none. Throws another's failure if that is why this one must
  /// stop.
  void leave_after(const std::exception_ptr& thrown);

 private:
  [[nodiscard]] std::vector<Parcel> parcels(int peer, std::byte* items, Index item_bytes,
                                            const Borders& border, int first, int count) const;
  [[nodiscard]] std::optional<Failure> settle(const std::optional<Failure>& own);

  std::unique_ptr<Transport> transport_;
  int rank_;
  int size_;
  int sharing_cores_ = 1;
  int usual_threads_ = 1;
  int depth_ = 0;
  std::vector<int> failed_peers_;
  bool is_lent_ = false;
  double longest_loan_ = 0;  ///< Seconds.
  Traffic traffic_;
  std::vector<std::byte> received_;
};

using TeamPointer = std::shared_ptr<Team>;

/// Work that every process does, and that throws on all of them if it does on one. It must be
/// ended. The team may be null.
class JointCall {
 public:
  explicit JointCall(TeamPointer team) : team_(std::move(team)) {
    if (team_) {
      team_->enter();
    }
  }

  /// A handler passes what it has caught, and then throws that on.
  void end(const std::exception_ptr& thrown = {}) const {
    if (team_) {
      team_->leave_after(thrown);
    }
  }

 private:
  TeamPointer team_;
};

/// The result of work that is done as a `JointCall`.
template <class Work>
auto jointly(const TeamPointer& team, Work work) {
  std::optional<decltype(work())> result;
  const JointCall call(team);
  try {
    result.emplace(work());
  } catch (...) {
    call.end(std::current_exception());
    throw;
  }
  call.end();
  return std::move(result).value();
}

/// Tells whether something holds on any process. Empty without a team.
inline std::function<bool(bool)> vote_of(const TeamPointer& team) {
  if (!team) {
    return {};
  }
  return [team](bool holds) { return team->any(holds); };
}

/// A line for `require_same`.
template <class Value>
std::string setting(std::string_view name, const Value& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? setting(name, *value) : setting(name, "none");
  } else if constexpr (std::floating_point<Value>) {
    return setting(name, digits(value, 15));
  } else {
    return text(name, ": ", value, '\n');
  }
}

}  // namespace eigenscape::detail
