#include "factor/steps.hpp"

#include "backend/cpu/cpu.hpp"
#include "core/host_memory.hpp"
#include "factor/panel_solves.hpp"

namespace eigenscape::detail {
namespace {

template <class W>
Matrix<W> rows_at(View<W> X, std::span<const std::int32_t> places) {
  Matrix<W> picked(std::ssize(places), X.cols);
  for (Index i = 0; i < picked.rows(); ++i) {
    for (Index j = 0; j < X.cols; ++j) {
      picked(i, j) = X(places[i], j);
    }
  }
  return picked;
}

template <class W>
void subtract_at(View<W> X, std::span<const std::int32_t> places, const Matrix<W>& terms) {
  for (Index i = 0; i < terms.rows(); ++i) {
    for (Index j = 0; j < X.cols; ++j) {
      X(places[i], j) -= terms(i, j);
    }
  }
}

}  // namespace

template <class W>
void Steps<W>::add_pivot(double pivot) {
  pivots_.push_back(pivot);
  negative_pivots_ += pivot < 0 ? 1 : 0;
  zero_pivots_ += pivot == 0 ? 1 : 0;
}

template <class W>
void Steps<W>::add_pivot(const Pair<W>& pivot) {
  pairs_.emplace_back(std::ssize(pivots_), pivot.inverse());
  pivots_.insert(pivots_.end(), 2, 1);
  negative_pivots_ += pivot.determinant() < 0 ? 1 : pivot.a < 0 ? 2 : 0;
}

template <class W>
void Steps<W>::begin_stage(Mixing mixing) {
  const Index first = stages_.empty() ? 0 : stages_.back().panels.first_column.back();
  stages_.push_back({std::move(mixing), {{first}, {0}, {0}, {}}, free_.data()});
}

template <class W>
void Steps<W>::add_panel(Names rows, MatrixRef<W> L) {
  const Index count = L.rows * L.cols;
  if (count > std::ssize(free_)) {
    // The size of the factors is not known beforehand, and moving them would double it.
    const Index room = count + entries_ / 4 + 1024;
    memory_.push_back(allocate_host(room * sizeof(W)));
    free_ = {static_cast<W*>(memory_.back().get()), static_cast<std::size_t>(room)};
    begin_stage({});
  }
  for (Index i = 0; i < L.rows; ++i) {
    for (Index j = 0; j < std::min(i, L.cols); ++j) {
      free_[i * L.cols + j] = L(i, j);
    }
  }
  free_ = free_.subspan(count);
  entries_ += count;
  Panels& panels = stages_.back().panels;
  panels.rows.insert(panels.rows.end(), rows.begin(), rows.end());
  panels.first_column.push_back(panels.first_column.back() + L.cols);
  panels.first_row.push_back(std::ssize(panels.rows));
  panels.first_value.push_back(panels.first_value.back() + count);
}

template <class W>
void Steps<W>::add_mixing(Names inner, Names carriers, Matrix<W> M) {
  entries_ += M.rows() * M.cols();
  begin_stage({{inner.begin(), inner.end()}, {carriers.begin(), carriers.end()}, std::move(M)});
}

template <class W>
void Steps<W>::finish(Names names, Poller& poller) {
  std::vector<std::int32_t> place_of(names.size());
  std::vector<double> scales;
  scales.reserve(names.size());
  for (const Stage& stage : stages_) {
    for (Index p = 0; p < stage.panels.count(); ++p) {
      for (const std::int32_t name : stage.panels.rows_of(p).first(stage.panels.width(p))) {
        place_of[name] = static_cast<std::int32_t>(scales.size());
        scales.push_back(scales_[name]);
        poller.count(1);
      }
    }
  }
  scales_ = std::move(scales);
  const auto rename = [&](std::vector<std::int32_t>& rows) {
    for (std::int32_t& row : rows) {
      row = place_of[row];
      poller.count(1);
    }
  };
  for (Stage& stage : stages_) {
    rename(stage.mixing.inner);
    rename(stage.mixing.carriers);
    rename(stage.panels.rows);
  }
  places_.assign(names.begin(), names.end());
  rename(places_);
}

template <class W>
void Steps<W>::forward(View<W> X) const {
  const Kernels<W>& kernels = Cpu{}.kernels<W>();
  scale_rows(X, [&](Index i) { return scales_[i]; });
  for (const auto& [mixing, panels, values] : stages_) {
    if (const Matrix<W>& M = mixing.M; M.cols() > 0) {
      const Matrix<W> carried = rows_at(X, mixing.carriers);
      Matrix<W> terms(M.rows(), X.cols);
      kernels.updates(
          {{M.data(), M.rows()}, M.cols(), M.rows(), X.cols, {}, {terms.data(), M.rows()}},
          {carried.data(), M.cols()});
      subtract_at(X, mixing.inner, terms);
    }
    kernels.lower(panel_job(panels, values, X), true);
  }
}

template <class W>
void Steps<W>::backward(View<W> X) const {
  const Kernels<W>& kernels = Cpu{}.kernels<W>();
  for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
    kernels.lower_adjoint(panel_job(stage->panels, stage->values, X), true);
    if (const Matrix<W>& M = stage->mixing.M; M.cols() > 0) {
      const Matrix<W> inner = rows_at(X, stage->mixing.inner);
      Matrix<W> terms(M.cols(), X.cols);
      kernels.dots({{M.data(), M.rows()}, M.cols(), M.rows(), X.cols, {inner.data(), M.rows()}, {}},
                   {terms.data(), M.cols()});
      subtract_at(X, stage->mixing.carriers, terms);
    }
  }
  scale_rows(X, [&](Index i) { return scales_[i]; });
}

template <class W>
void Steps<W>::divide(View<W> X) const {
  scale_rows(X, [&](Index i) { return 1 / pivots_[i]; });
  for (const auto& [i, inverse] : pairs_) {
    const auto [a, b, d] = inverse;
    for (Index j = 0; j < X.cols; ++j) {
      const W first = X(i, j);
      X(i, j) = a * first + conjugate(b) * X(i + 1, j);
      X(i + 1, j) = b * first + d * X(i + 1, j);
    }
  }
}

template <class W>
void Steps<W>::act(Action /*action*/, View<W> X) const {
  forward(X);
  divide(X);
  backward(X);
}

template <class W>
double Steps<W>::cost() const {
  return cost_of_solve(entries_, std::ssize(pivots_));
}

template class Steps<double>;
template class Steps<std::complex<double>>;

}  // namespace eigenscape::detail
