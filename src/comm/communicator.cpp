// The public face of the team. A single process has none.
#include "eigenscape/communicator.hpp"

#include "comm/team.hpp"

namespace eigenscape {
namespace {

void check_peer(const detail::TeamPointer& team, int peer) {
  if (!team || peer < 0 || peer >= team->size() || peer == team->rank()) {
    detail::refuse("the peer is ", peer, ". Give the rank of another process.");
  }
}

}  // namespace

Communicator::Communicator(std::unique_ptr<Transport> transport)
    : team_(transport->size() > 1 ? std::make_shared<detail::Team>(std::move(transport))
                                  : nullptr) {}

void Communicator::enter() const {
  if (team_) {
    team_->enter();
  }
}

std::optional<Failure> Communicator::leave(const std::optional<Failure>& own) const {
  return team_ ? team_->leave(own) : std::nullopt;
}

void Communicator::require_same(const std::string& lines) const {
  if (team_) {
    team_->require_same(lines);
  }
}

std::vector<Index> Communicator::from_each(Index own) const {
  return team_ ? team_->from_each(std::vector{own}) : std::vector{own};
}

void Communicator::send(int peer, std::span<const std::byte> bytes) const {
  check_peer(team_, peer);
  // An outgoing parcel is only read.
  team_->exchange({{peer, {const_cast<std::byte*>(bytes.data()), bytes.size()}}}, {});
}

void Communicator::receive(int peer, std::span<std::byte> room) const {
  check_peer(team_, peer);
  team_->exchange({}, {{peer, room}});
}

Traffic Communicator::traffic() const { return team_ ? team_->traffic() : Traffic{}; }

}  // namespace eigenscape
