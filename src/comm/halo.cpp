#include "comm/halo.hpp"

#include <bit>
#include <utility>

#include "core/long_sum.hpp"

namespace eigenscape::detail {
namespace {

Parcel parcel_of(int peer, std::span<Index> numbers) {
  return {peer, std::as_writable_bytes(numbers)};
}

}  // namespace

Halo::Halo(TeamPointer team, std::vector<Index> borders)
    : team_(std::move(team)),
      borders_(std::move(borders)),
      rows_(borders_.back()),
      own_{borders_[team_->rank()], borders_[team_->rank() + 1]} {}

template <SparseIndex I>
std::vector<I> Halo::narrow_to(std::span<const I> columns) {
  // A bit for each row, and a count for each word of them, cost far less than sorting the columns.
  std::vector<std::uint64_t> marks(borders_.back() / 64 + 1);
  const auto bit = [](std::size_t row) { return std::uint64_t{1} << (row % 64); };
  for (const std::size_t row : columns) {
    marks[row / 64] |= bit(row);
  }
  for (Index row = own_.first; row < own_.last; ++row) {
    marks[row / 64] &= ~bit(row);
  }
  std::vector<Index> foreign;
  std::vector<Index> before(marks.size());
  for (Index word = 0; word < std::ssize(marks); ++word) {
    before[word] = own_.size() + std::ssize(foreign);
    for (std::uint64_t left = marks[word]; left != 0; left &= left - 1) {
      foreign.push_back(64 * word + std::countr_zero(left));
    }
  }
  std::vector<I> places(columns.size());
  std::ranges::transform(columns, places.begin(), [&, own = own_](std::size_t row) {
    const std::size_t among_own = row - own.first;
    const std::size_t among_all =
        before[row / 64] + std::popcount(marks[row / 64] & (bit(row) - 1));
    return static_cast<I>(among_own < static_cast<std::size_t>(own.size()) ? among_own : among_all);
  });
  connect(std::move(foreign));
  return places;
}

void Halo::connect(std::vector<Index> foreign) {
  const int size = team_->size();
  std::vector<Index> wanted(size);
  std::vector<Index> owed(size);
  std::vector<Parcel> counts_out;
  std::vector<Parcel> counts_in;
  std::vector<Parcel> requests;
  for (int peer = 0; peer < size; ++peer) {
    const std::span rows(std::ranges::lower_bound(foreign, borders_[peer]),
                         std::ranges::lower_bound(foreign, borders_[peer + 1]));
    wanted[peer] = std::ssize(rows);
    if (peer != team_->rank()) {
      counts_out.push_back(parcel_of(peer, {&wanted[peer], 1}));
      counts_in.push_back(parcel_of(peer, {&owed[peer], 1}));
    }
    if (!rows.empty()) {
      const Index first = own_.size() + (rows.data() - foreign.data());
      sources_.push_back({peer, {{first, first + wanted[peer]}}, wanted[peer]});
      requests.push_back(parcel_of(peer, rows));
    }
  }
  team_->exchange(counts_out, counts_in);

  std::vector<std::vector<Index>> asked(size);
  std::vector<Parcel> arrivals;
  for (int peer = 0; peer < size; ++peer) {
    asked[peer].resize(owed[peer]);
    arrivals.push_back(parcel_of(peer, asked[peer]));
  }
  team_->exchange(requests, arrivals);
  for (int peer = 0; peer < size; ++peer) {
    Link link{peer, {}, owed[peer]};
    for (const Index global : asked[peer]) {
      const Index row = global - own_.first;
      if (link.runs.empty() || link.runs.back().last != row) {
        link.runs.push_back({row, row});
      }
      ++link.runs.back().last;
    }
    if (link.rows > 0) {
      readers_.push_back(std::move(link));
    }
  }
  is_whole_ = false;
  own_ = {0, own_.size()};
  rows_ = own_.size() + std::ssize(foreign);
}

Team::Borders Halo::borders() const {
  return [this](int p) { return borders_[p]; };
}

std::vector<Parcel> Halo::parcels(const std::vector<Link>& links, void* extended, Index row_bytes,
                                  bool may_use_block) const {
  const auto is_direct = [&](const Link& link) { return may_use_block && link.runs.size() == 1; };
  std::size_t needed = 0;
  for (const Link& link : links) {
    needed += is_direct(link) ? 0 : link.rows * row_bytes;
  }
  packed_.resize(std::max(packed_.size(), needed));
  std::vector<Parcel> found;
  std::byte* free = packed_.data();
  for (const Link& link : links) {
    const Index length = link.rows * row_bytes;
    std::byte* first = is_direct(link)
                           ? static_cast<std::byte*>(extended) + link.runs[0].first * row_bytes
                           : std::exchange(free, free + length);
    found.push_back({link.peer, {first, first + length}});
  }
  return found;
}

template <std::floating_point R>
void Halo::fill(R* extended, Index width) const {
  const Index row_bytes = width * Index{sizeof(R)};
  if (is_whole_) {
    return team_->gather(extended, row_bytes, borders());
  }
  const std::vector<Parcel> outgoing = parcels(readers_, extended, row_bytes, true);
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    auto* to = reinterpret_cast<R*>(outgoing[i].bytes.data());
    if (readers_[i].runs.size() > 1) {
      for (const Range run : readers_[i].runs) {
        to = std::copy(extended + run.first * width, extended + run.last * width, to);
      }
    }
  }
  team_->exchange(outgoing, parcels(sources_, extended, row_bytes, true));
}

template <std::floating_point R>
void Halo::add_back(R* extended, Index width) const {
  if (is_whole_) {
    return team_->sum_own(extended, width, borders());
  }
  const Index row_bytes = width * Index{sizeof(R)};
  const std::vector<Parcel> incoming = parcels(readers_, extended, row_bytes, false);
  team_->exchange(parcels(sources_, extended, row_bytes, true), incoming);
  // A hub's row gets a term from every process. A few terms lose too little to repay the memory.
  constexpr std::size_t few = 32;
  std::vector<R> lost(readers_.size() > few ? own_.size() * width : 0);
  for (std::size_t i = 0; i < readers_.size(); ++i) {
    const auto* terms = reinterpret_cast<const R*>(incoming[i].bytes.data());
    for (const Range run : readers_[i].runs) {
      for (Index p = run.first * width; p < run.last * width; ++p) {
        if (lost.empty()) {
          extended[p] += *terms++;
        } else {
          add_compensated(extended[p], lost[p], *terms++);
        }
      }
    }
  }
  std::transform(lost.begin(), lost.end(), extended, extended, std::plus{});
}

template std::vector<std::int32_t> Halo::narrow_to(std::span<const std::int32_t>);
template std::vector<std::int64_t> Halo::narrow_to(std::span<const std::int64_t>);
template void Halo::fill(float*, Index) const;
template void Halo::fill(double*, Index) const;
template void Halo::add_back(float*, Index) const;
template void Halo::add_back(double*, Index) const;

}  // namespace eigenscape::detail
