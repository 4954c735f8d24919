// METIS finds each separator. Its own recursion could not be interrupted, takes over the process's
// signals, and orders the last pieces without regard to their borders.
#include "factor/dissection.hpp"

#ifdef EIGENSCAPE_METIS
#include <metis.h>
#include <pthread.h>

#include <array>
#include <cstdlib>
#include <mutex>

#include "factor/minimum_degree.hpp"

namespace eigenscape::detail {
namespace {

/// Minimum degree does as well on pieces of so few nodes, and is much faster.
constexpr Index largest_piece = 400;
/// A first separator with a larger share of the nodes shows a graph that is no mesh.
constexpr double widest_separator = 0.25;
constexpr idx_t in_separator = 2;

/// Gives METIS the C library's random numbers to itself, so that its runs repeat and the program's
/// own sequence goes on undisturbed.
class OwnRandomState {
 public:
  OwnRandomState() = default;
  OwnRandomState(const OwnRandomState&) = delete;
  OwnRandomState& operator=(const OwnRandomState&) = delete;
  ~OwnRandomState() { setstate(before_); }

 private:
  static std::mutex& mutex() {
    static std::mutex shared;
    // A child must not inherit it locked.
    [[maybe_unused]] static const int registered =
        pthread_atfork([] { shared.lock(); }, [] { shared.unlock(); }, [] { shared.unlock(); });
    return shared;
  }

  std::scoped_lock<std::mutex> lock_{mutex()};
  std::array<std::int32_t, 32> state_{};
  char* before_ = initstate(1, reinterpret_cast<char*>(state_.data()), sizeof state_);
};

/// The side of each of these nodes: 0, 1 or `in_separator`. Empty if they have no edges.
/// `numbers` is workspace, and holds −1 for each node.
std::vector<idx_t> bisect(const Graph& graph, const Nodes& piece, Nodes& numbers, Poller& poller) {
  auto size = static_cast<idx_t>(piece.size());
  for (std::int32_t i = 0; i < size; ++i) {
    numbers[piece[i]] = i;
  }
  std::vector<idx_t> offsets{0};
  std::vector<idx_t> neighbours;
  for (const std::int32_t node : piece) {
    for (const std::int32_t other : graph.around(node, poller)) {
      if (other != node && numbers[other] >= 0) {
        neighbours.push_back(numbers[other]);
      }
    }
    offsets.push_back(static_cast<idx_t>(neighbours.size()));
  }
  for (const std::int32_t node : piece) {
    numbers[node] = -1;
  }
  if (neighbours.empty()) {
    return {};
  }
  // METIS cannot poll, and takes about so many steps for each edge.
  poller.count(30 * std::ssize(neighbours));
  std::vector<idx_t> sides(size);
  idx_t separated = 0;
  const OwnRandomState own;
  const int status = METIS_ComputeVertexSeparator(&size, offsets.data(), neighbours.data(), nullptr,
                                                  nullptr, &separated, sides.data());
  return status == METIS_OK ? sides : std::vector<idx_t>{};
}

}  // namespace

std::optional<Nodes> dissection_places(const Graph& graph, Poller& poller) {
  std::vector<Nodes> pieces(1);
  for (std::int32_t node = 0; node < graph.size(); ++node) {
    if (!graph.is_hub(node)) {
      pieces[0].push_back(node);
    }
  }
  Nodes numbers(graph.size(), -1);
  Nodes separators;  // The last to be eliminated come first.
  while (!pieces.empty()) {
    const Nodes piece = std::move(pieces.back());
    pieces.pop_back();
    if (std::ssize(piece) <= largest_piece) {
      continue;
    }
    const std::vector<idx_t> sides = bisect(graph, piece, numbers, poller);
    std::array<Nodes, 3> parts;
    for (Index i = 0; i < std::ssize(sides); ++i) {
      parts.at(sides[i]).push_back(piece[i]);
    }
    const Nodes& separator = parts[in_separator];
    if (parts[0].empty() || parts[1].empty() ||
        (separators.empty() && static_cast<double>(separator.size()) >
                                   widest_separator * static_cast<double>(piece.size()))) {
      continue;
    }
    separators.insert(separators.end(), separator.rbegin(), separator.rend());
    pieces.push_back(std::move(parts[0]));
    pieces.push_back(std::move(parts[1]));
  }
  if (separators.empty()) {
    return std::nullopt;
  }
  return minimum_degree_places(graph, poller, {separators.rbegin(), separators.rend()});
}

}  // namespace eigenscape::detail

#else

std::optional<eigenscape::detail::Nodes> eigenscape::detail::dissection_places(
    const Graph& /*graph*/, Poller& /*poller*/) {
  return std::nullopt;
}

#endif
