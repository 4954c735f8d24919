#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace eigenscape {

namespace detail {

class Team;

/// Messages between processes. Those from one to another arrive in order.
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

}  // namespace detail

/// Processes that share the rows of a matrix; `eigenscape/mpi.hpp` makes one. All of them must make
/// the same calls on it in the same order, from one thread each.
class Communicator {
 public:
  explicit Communicator(std::unique_ptr<detail::Transport> transport);

  /// Internal. Null for a single process.
  [[nodiscard]] const std::shared_ptr<detail::Team>& team() const { return team_; }

 private:
  std::shared_ptr<detail::Team> team_;
};

}  // namespace eigenscape
