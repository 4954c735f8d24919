#include "comm/team.hpp"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdio>
#include <thread>
#include <utility>

#include "core/range.hpp"
#include "core/threads.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {
namespace {

/// MPI counts in 32 bits.
constexpr Index longest_message = Index{1} << 30;
/// Below this many terms, a sum is bound by its messages and not by its bytes.
constexpr Index terms_worth_sharing = 4096;
constexpr double least_patience = 10;

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

template <class Visit>
void for_each_message(const std::vector<Parcel>& parcels, Visit visit) {
  for (const Parcel& parcel : parcels) {
    for_each_chunk({0, std::ssize(parcel.bytes)}, longest_message, [&](Range part) {
      visit(parcel.peer, parcel.bytes.subspan(part.first, part.size()));
    });
  }
}

}  // namespace

Team::Team(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank()), size_(transport_->size()) {
  const std::vector<std::size_t> cores = from_each(std::vector{identity_of_cores()});
  sharing_cores_ = static_cast<int>(std::ranges::count(cores, cores[rank_]));
}

void Team::exchange(const std::vector<Parcel>& outgoing, const std::vector<Parcel>& incoming) {
  for_each_message(outgoing, [&](int peer, std::span<std::byte> bytes) {
    transport_->send(peer, bytes);
    ++traffic_.messages;
    traffic_.bytes += std::ssize(bytes);
  });
  bool is_in_step = true;
  for_each_message(incoming, [&](int peer, std::span<std::byte> room) {
    if (std::ranges::count(failed_peers_, peer) == 0) {
      const std::size_t length = transport_->receive(peer, room);
      is_in_step &= length == room.size();
      if (length == 0) {
        failed_peers_.push_back(peer);
      }
    }
  });
  transport_->flush();
  if (!is_in_step) {
    throw std::runtime_error("the ranks are out of step. Make the same calls on all of them.");
  }
}

/// The items of `count` processes from `first` on, where the last process is followed by the first.
std::vector<Parcel> Team::parcels(int peer, std::byte* items, Index item_bytes,
                                  const Borders& border, int first, int count) const {
  const auto between = [&](int from, int to) {
    return Parcel{(peer + size_) % size_,
                  {items + border(from) * item_bytes, items + border(to) * item_bytes}};
  };
  first %= size_;
  return {between(first, std::min(first + count, size_)),
          between(0, std::max(first + count - size_, 0))};
}

// Bruck's schedule (Bruck, Ho, Kipnis, Upfal and Weathersby 1997) doubles what each process has in
// every round, for any number of them. The sums run it backwards.

void Team::gather(void* items, Index item_bytes, const Borders& border) {
  auto* bytes = static_cast<std::byte*>(items);
  for (int reach = 1; reach < size_; reach *= 2) {
    const int count = std::min(reach, size_ - reach);
    exchange(parcels(rank_ - reach, bytes, item_bytes, border, rank_, count),
             parcels(rank_ + reach, bytes, item_bytes, border, rank_ + reach, count));
  }
}

template <std::floating_point R>
void Team::sum_own(R* items, Index width, const Borders& border) {
  auto* bytes = reinterpret_cast<std::byte*>(items);
  const Index item_bytes = width * Index{sizeof(R)};
  for (auto reach = static_cast<int>(std::bit_floor(size_ - 1U)); reach > 0; reach /= 2) {
    const int count = std::min(reach, size_ - reach);
    const auto kept = parcels(rank_ - reach, bytes, item_bytes, border, rank_, count);
    const std::size_t first = kept[0].bytes.size();
    received_.resize(std::max(received_.size(), first + kept[1].bytes.size()));
    const std::vector<Parcel> terms{
        {kept[0].peer, {received_.data(), first}},
        {kept[1].peer, {received_.data() + first, kept[1].bytes.size()}}};
    exchange(parcels(rank_ + reach, bytes, item_bytes, border, rank_ + reach, count), terms);
    for (const int piece : {0, 1}) {
      auto* sums = reinterpret_cast<R*>(kept[piece].bytes.data());
      std::transform(sums, sums + kept[piece].bytes.size() / sizeof(R),
                     reinterpret_cast<const R*>(terms[piece].bytes.data()), sums, std::plus{});
    }
  }
}

template void Team::sum_own(float*, Index, const Borders&);
template void Team::sum_own(double*, Index, const Borders&);

void Team::sum(std::span<double> values) {
  const Borders border = [count = std::ssize(values), this](int p) {
    return count < terms_worth_sharing ? count * std::min(p, 1) : count * p / size_;
  };
  sum_own(values.data(), 1, border);
  gather(values.data(), sizeof(double), border);
}

bool Team::any(bool holds) {
  double count = holds ? 1 : 0;
  sum({&count, 1});
  return count > 0;
}

void Team::broadcast(std::span<std::byte> bytes) {
  gather(bytes.data(), std::ssize(bytes), [](int p) { return std::min(p, 1); });
}

void Team::require_same(const std::string& lines) {
  // The length is fixed, so that even different calls stay in step.
  std::string first = lines;
  first.resize(1024);
  broadcast(std::as_writable_bytes(std::span(first)));
  std::istringstream ours(lines);
  std::istringstream theirs(first);
  for (std::string own, other; std::getline(ours, own) && std::getline(theirs, other);) {
    if (own != other) {
      const std::string name = own.substr(0, own.find(": ") + 2);
      if (!other.starts_with(name)) {
        refuse("ranks 0 and ", rank_, " make different calls. Make the same on all.");
      }
      refuse("the ranks differ in ", name, other.substr(name.size()), " on rank 0, but ",
             own.substr(name.size()), " on rank ", rank_, ". Make it the same on all.");
    }
  }
  barrier();
}

void Team::lend(const std::function<void()>& function) {
  barrier();  // The function would wait for ever on a process that has failed before it.
  const double began = seconds_now();
  is_lent_ = true;
  function();
  is_lent_ = false;
  longest_loan_ = std::max(longest_loan_, seconds_now() - began);
}

void Team::enter() {
  if (depth_++ == 0) {
    usual_threads_ = share_cores(sharing_cores_);
  }
}

std::optional<Failure> Team::leave(const std::optional<Failure>& own) {
  if (--depth_ > 0) {
    return std::nullopt;
  }
  set_thread_count(usual_threads_);
  if (own) {
    return settle(failed_peers_.empty() ? own : std::nullopt);
  }
  try {
    barrier();
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    const Failure lost{false, error.what()};
    return settle(failed_peers_.empty() ? std::optional(lost) : std::nullopt).value_or(lost);
  }
}

/// Each process sends its empty message and then its own failure, and discards all before them.
std::optional<Failure> Team::settle(const std::optional<Failure>& own) {
  const std::string sent = own ? (own->is_bad_input ? "i" : "e") + own->message : "-";
  std::vector<bool> has_stopped(size_);
  for (const int peer : std::exchange(failed_peers_, {})) {
    has_stopped[peer] = true;
  }
  std::vector<int> awaited;
  for (int peer = 0; peer < size_; ++peer) {
    if (peer != rank_) {
      transport_->send(peer, {});
      transport_->send(peer, std::as_bytes(std::span(sent)));
      awaited.push_back(peer);
    }
  }
  std::vector<std::string> reports(size_);
  const auto has_reported = [&](int peer) {
    while (const auto length = transport_->peek(peer)) {
      std::string message(*length, '\0');
      transport_->receive(peer, std::as_writable_bytes(std::span(message)));
      if (has_stopped[peer]) {
        reports[peer] = std::move(message);
        return true;
      }
      has_stopped[peer] = message.empty();
    }
    return false;
  };
  // The others may be waiting inside the user's function, for a message that will never come.
  const bool may_be_stuck = std::exchange(is_lent_, false);
  const double deadline = seconds_now() + least_patience + 10 * longest_loan_;
  for (; !awaited.empty(); std::erase_if(awaited, has_reported)) {
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    if (may_be_stuck && seconds_now() > deadline) {
      std::fprintf(stderr, "eigenscape: rank %d: %s\nRank %d is still in the operator: aborting.\n",
                   rank_, sent.c_str() + 1, awaited[0]);
      transport_->abort();
    }
  }
  transport_->flush();
  for (int peer = 0; peer < size_ && !own; ++peer) {
    if (peer != rank_ && reports[peer][0] != '-') {
      return Failure{reports[peer][0] == 'i', text("rank ", peer, ": ", reports[peer].substr(1))};
    }
  }
  return std::nullopt;
}

void Team::leave_after(const std::exception_ptr& thrown) {
  std::optional<Failure> own;
  try {
    if (thrown) {
      std::rethrow_exception(thrown);
    }
  } catch (const std::exception& error) {
    own = {dynamic_cast<const InvalidArgument*>(&error) != nullptr, error.what()};
  } catch (...) {
    own = {false, "an exception of unknown type"};
  }
  if (const std::optional<Failure> other = leave(own)) {
    other->is_bad_input ? refuse(other->message) : throw std::runtime_error(other->message);
  }
}

}  // namespace eigenscape::detail
