#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "eigenscape/scalar.hpp"

namespace eigenscape {

namespace detail {
class Team;
}

/// Messages between processes. Those from one to another arrive in order. Implement it to run
/// the solvers over something other than `eigenscape/mpi.hpp`.
class Transport {
 public:
  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Returns at once. The bytes stay in use until `flush`.
  virtual void send(int peer, std::span<const std::byte> bytes) = 0;
  virtual void flush() = 0;
  /// Waits for the peer's next message, and returns its length.
  virtual std::size_t receive(int peer, std::span<std::byte> room) = 0;
  /// The length of the peer's next message, if that has arrived.
  virtual std::optional<std::size_t> peek(int peer) = 0;
  /// Ends every process.
  virtual void abort() = 0;
};

/// Why a process has stopped.
struct Failure {
  bool is_bad_input = false;  ///< Whether it was an `InvalidArgument`.
  std::string message;
};

/// What a process has sent.
struct Traffic {
  Index messages = 0;
  Index bytes = 0;
};

/// Processes that share the rows of a matrix; `eigenscape/mpi.hpp` makes one. All of them must make
/// the same calls on it in the same order, from one thread each.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<Transport> transport);

  /// Work between these two fails on all processes if it does on one, and leaves none waiting.
  /// Pass `leave` this process's failure, if any. They nest: the outermost `leave` waits for all
  /// processes, and returns another's failure if that is why this one must stop.
  void enter() const;
  [[nodiscard]] std::optional<Failure> leave(const std::optional<Failure>& own) const;

  // The next four belong between `enter` and `leave`, and throw if another process has failed.

  /// Each line is "name: value", and all of them take less than 1,024 bytes.
  /// @throws InvalidArgument at the first line that differs from process 0's.
  void require_same(const std::string& lines) const;
  /// Every process's number, in the order of their ranks.
  [[nodiscard]] std::vector<Index> from_each(Index own) const;
  /// Only the two processes call these, with equally many bytes.
  /// @throws InvalidArgument unless `peer` is the rank of another process.
  void send(int peer, std::span<const std::byte> bytes) const;
  void receive(int peer, std::span<std::byte> room) const;

  /// Since the communicator was made, the solvers' messages included.
  [[nodiscard]] Traffic traffic() const;

  /// Internal. Null for a single process.
  [[nodiscard]] const std::shared_ptr<detail::Team>& team() const { return team_; }

 private:
  std::shared_ptr<detail::Team> team_;
};

}  // namespace eigenscape
