#pragma once

#include "comm/team.hpp"
#include "core/range.hpp"
#include "eigenscape/sparse.hpp"

namespace eigenscape::detail {

/// The rows of a spread block that this process's part of a matrix reads, and the messages that
/// fetch them. An extended block has those rows, each of `width` contiguous reals.
class Halo {
 public:
  /// All rows, in their order. Process p owns those from borders[p] to borders[p + 1].
  Halo(TeamPointer team, std::vector<Index> borders);

  /// From now on, only this process's own rows, and after them those that `columns` names. Returns
  /// the place of each column among them.
  template <SparseIndex I>
  [[nodiscard]] std::vector<I> narrow_to(std::span<const I> columns);

  [[nodiscard]] bool is_whole() const { return is_whole_; }
  [[nodiscard]] Index rows() const { return rows_; }
  /// Where this process's own rows lie.
  [[nodiscard]] Range own() const { return own_; }

  /// Fetches the other rows from their owners.
  template <std::floating_point R>
  void fill(R* extended, Index width) const;
  /// Adds the other rows to their owners' own.
  template <std::floating_point R>
  void add_back(R* extended, Index width) const;

 private:
  /// Rows that go to one process, or come from it.
  struct Link {
    int peer;
    std::vector<Range> runs = {};
    Index rows = 0;
  };

  void connect(std::vector<Index> foreign);
  [[nodiscard]] Team::Borders borders() const;
  /// A link of several runs gets its place in `packed_`, unless it can use the block itself.
  [[nodiscard]] std::vector<Parcel> parcels(const std::vector<Link>& links, void* extended,
                                            Index row_bytes, bool may_use_block) const;

  TeamPointer team_;
  std::vector<Index> borders_;
  bool is_whole_ = true;
  Index rows_;
  Range own_;
  std::vector<Link> sources_;
  std::vector<Link> readers_;
  mutable std::vector<std::byte> packed_;
};

}  // namespace eigenscape::detail
