#include "operators/distributed_map.hpp"

#include "backend/host.hpp"
#include "comm/halo.hpp"
#include "operators/function_map.hpp"
#include "operators/matrix_map.hpp"

namespace eigenscape::detail {
namespace {

template <class T>
Space<T> columns_of(const Space<T>& range, Index cols) {
  const auto border = [&](int p) { return cols * p / range.team->size(); };
  const int rank = range.team->rank();
  return cols == range.size ? range
                            : Space<T>{range.backend, cols, border(rank + 1) - border(rank),
                                       border(rank), range.team};
}

/// Plans rest on hints, so every process must have the same.
Hints joint_hints(Team& team, const Hints& own) {
  Hints joint = own;
  joint.cost = 0;
  joint.waits_for_arithmetic = false;
  for (const Hints& each : team.from_each(std::vector{own})) {
    joint.width = std::max(joint.width, each.width);
    joint.cost += each.cost;
    joint.is_streamed |= each.is_streamed;
  }
  return joint;
}

template <class T>
class DistributedMap final : public LinearMap<T> {
 public:
  DistributedMap(MapPointer<T> rows, const Space<T>& range)
      : LinearMap<T>(columns_of(range, rows->domain().size), range),
        rows_(std::move(rows)),
        local_(rows_),
        halo_(range.team, borders_of(*range.team, this->domain().local_rows)) {
    if (rows_->entries() != nullptr) {
      std::visit([&](const auto& arrays) { narrow_halo(arrays); }, rows_->entries()->on_host());
    }
    hints_ = joint_hints(*range.team, local_->hints());
    if (!halo_.is_whole()) {
      hints_.spare_rows = halo_.rows() - halo_.own().size();
    }
  }

  /// The same layout, with another form of the local matrix.
  DistributedMap(const DistributedMap& plain, MapPointer<T> local)
      : LinearMap<T>(plain.domain(), plain.range()),
        rows_(plain.rows_),
        local_(std::move(local)),
        halo_(plain.halo_),
        hints_(plain.hints_) {}

  void apply(ConstBlock<T> X, Block<T> Y) const override { apply_fused(X, Y, {}); }

  void apply_fused(ConstBlock<T> X, Block<T> Y, Fusion fusion) const override {
    // The kernels take βX from the first rows, where only a narrow halo has this process's own.
    if (halo_.is_whole() && fusion.beta != 0 && fusion.gamma == 0) {
      // As γY, the shift joins the sum before that is rounded.
      this->backend().copy(Y, X);
      std::swap(fusion.beta, fusion.gamma);
    }
    const double beta = halo_.is_whole() ? std::exchange(fusion.beta, 0) : 0;
    with_halo(X, [&](ConstBlock<T> extended) {
      if (Y.rows > 0) {
        local_->apply_fused(extended, Y, fusion);
      }
    });
    if (beta != 0) {
      this->backend().add_scaled(Y, X, std::vector(X.cols, beta), std::vector(X.cols, 1.0));
    }
  }

  void apply_adjoint(ConstBlock<T> X, Block<T> Y) const override {
    sum_into(Y, [&](Block<T> terms) { local_->apply_adjoint(X, terms); });
  }

  void apply_gram(ConstBlock<T> X, Block<T> Y, std::span<const Real<T>> weights) const override {
    with_halo(X, [&](ConstBlock<T> extended) {
      sum_into(Y, [&](Block<T> terms) { local_->apply_gram(extended, terms, weights); });
    });
  }

  /// In a product with the adjoint, each process's share is rounded before they are summed.
  [[nodiscard]] MapPointer<T> precise() const override {
    const MapPointer<T> local = is_stored() ? local_->precise() : nullptr;
    return local ? std::make_shared<DistributedMap>(*this, local) : nullptr;
  }

  [[nodiscard]] Hints hints() const override { return hints_; }
  [[nodiscard]] bool is_stored() const override { return rows_->is_stored(); }
  [[nodiscard]] MapPointer<T> own_rows() const override { return rows_; }
  [[nodiscard]] std::string locate_non_finite() const override {
    return rows_->locate_non_finite();
  }

 private:
  static constexpr Index reals_each = is_complex<T> ? 2 : 1;

  template <class Arrays>
  void narrow_halo(const Arrays& /*dense*/) {}

  template <class I>
  void narrow_halo(const SparseRef<T, I>& A) {
    Team& team = *this->range().team;
    const Index first = A.offsets.front();
    const Index count = A.offsets.back() - first;
    auto entries = static_cast<double>(count);
    team.sum({&entries, 1});
    // The rows of a tall table use nearly every column, and one sum needs the fewest messages.
    const bool is_table =
        A.cols != this->range().size && entries > 4.0 * team.size() * static_cast<double>(A.cols);
    if (team.any(A.order != Order::row_major) || is_table) {
      return;
    }
    const auto pattern = std::make_shared<SparseMatrix<T, I>>();
    pattern->indices = halo_.narrow_to(A.indices.subspan(first, count));
    std::ranges::transform(A.offsets, std::back_inserter(pattern->offsets),
                           [&](I offset) { return static_cast<I>(offset - first); });
    const SparseRef<T, I> renumbered{A.rows, halo_.rows(), pattern->offsets, pattern->indices,
                                     A.values.subspan(first, count)};
    local_ = owning(matrix_map<T>(this->range().backend, renumbered), pattern);
  }

  [[nodiscard]] View<T> extended_at(T* data, Index cols) const {
    return {data, halo_.rows(), cols, cols, 1};
  }

  template <class Use>
  void with_halo(ConstBlock<T> X, Use use) const {
    const bool has_room = !halo_.is_whole() && X.col_stride == 1 && X.row_stride == X.cols;
    const auto copy = input_.borrow<T>(has_room ? 0 : halo_.rows() * X.cols);
    const View<T> extended = extended_at(has_room ? const_cast<T*>(X.data) : copy.data(), X.cols);
    if (!has_room) {
      this->backend().copy(row_range(extended, halo_.own()), X);
    }
    halo_.fill(reinterpret_cast<Real<T>*>(extended.data), reals_each * X.cols);
    // A user's function is promised columns.
    is_stored() ? use(extended) : use(local_->domain().copy_of(extended));
  }

  /// Sums what `make` sets on each process.
  template <class Make>
  void sum_into(Block<T> Y, Make make) const {
    const auto memory = output_.borrow<T>(halo_.rows() * Y.cols);
    const View<T> terms = extended_at(memory.data(), Y.cols);
    if (this->range().local_rows == 0) {
      std::fill_n(terms.data, terms.rows * terms.cols, T{});
    } else if (is_stored()) {
      make(terms);
    } else {
      const Tall<T> columns = local_->domain().allocate(Y.cols);
      make(columns);
      this->backend().copy(terms, columns);
    }
    halo_.add_back(reinterpret_cast<Real<T>*>(terms.data), reals_each * Y.cols);
    this->backend().copy(Y, row_range(terms, halo_.own()));
  }

  MapPointer<T> rows_;
  MapPointer<T> local_;  ///< The same, with the columns in the halo's order.
  Halo halo_;
  Hints hints_;
  Scratch input_;
  Scratch output_;
};

}  // namespace

template <Scalar T>
MapPointer<T> distributed(MapPointer<T> rows, const Space<T>& range) {
  return range.team ? std::make_shared<DistributedMap<T>>(std::move(rows), range) : rows;
}

#define INSTANTIATE(T) template MapPointer<T> distributed(MapPointer<T>, const Space<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
