#include "tensors/multilinear.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "refine/lbfgs.hpp"
#include "solvers/orthonormalise.hpp"
#include "tensors/residual.hpp"
#include "tensors/unfolding.hpp"

namespace eigenscape::detail {
namespace {

/// The model as one vector: each basis by rows, and then the core with the pass's axis slowest.
/// A fibre's z is the Kronecker product of its rows, times the core.
class MultilinearCost final : FibreModel {
 public:
  MultilinearCost(const Seen& seen, const Shape& ranks) : seen_(seen), pass_(seen), ranks_(ranks) {
    for (Index n = 0; n < seen.axes(); ++n) {
      firsts_.push_back(firsts_.back() + seen.shape[n] * ranks[n]);
      if (n != pass_.axis) {
        others_.push_back(n);
        widths_.push_back(widths_.back() * ranks[n]);
      }
    }
    const double each = 2 * static_cast<double>(ResidualPass::most_fibres) * cells_of(ranks) /
                            static_cast<double>(ranks[pass_.axis]) +
                        cells_of(ranks);
    // A descent keeps some thirty vectors.
    require_memory(8 * (pass_.parts * each + 30 * cells_of(ranks)), "a fit of these ranks",
                   "Choose lower ones.");
    parts_.resize(pass_.parts);
    for (Part& part : parts_) {
      for (const Index width : widths_) {
        part.products.emplace_back(ResidualPass::most_fibres, width);
      }
    }
  }

  [[nodiscard]] Index size() const { return firsts_.back() + widths_.back() * ranks_[pass_.axis]; }

  template <class T>
  [[nodiscard]] View<T> rows(T* x, Index n) const {
    return {x + firsts_[n], ranks_[n], seen_.shape[n]};
  }

  template <class T>
  [[nodiscard]] View<T> core(T* x) const {
    return {x + firsts_.back(), widths_.back(), ranks_[pass_.axis]};
  }

  [[nodiscard]] Vector packed(const Multilinear& model) const {
    Vector x(size());
    for (Index n = 0; n < seen_.axes(); ++n) {
      copy_rows<double>(rows(x.data(), n).transposed(), model.bases[n]);
    }
    const Shape strides = core_strides();
    model.core.for_panels(pass_.axis, true, [&](const FibrePanel& panel) {
      for (Index j = 0; j < panel.entries.rows; ++j) {
        const Index at = std::inner_product(strides.begin(), strides.end(),
                                            panel.places + j * seen_.axes(), Index{0});
        copy_rows<double>(row_range(core(x.data()), {at, at + 1}),
                          row_range(panel.entries, {j, j + 1}));
      }
    });
    return x;
  }

  [[nodiscard]] Multilinear unpacked(const Vector& x) const {
    Multilinear model{{}, Grid::owning({x.begin() + firsts_.back(), x.end()}, ranks_)};
    model.core.strides = core_strides();
    for (Index n = 0; n < seen_.axes(); ++n) {
      copy_rows<double>(model.bases.emplace_back(seen_.shape[n], ranks_[n]).view(),
                        rows(x.data(), n).transposed());
    }
    return model;
  }

  /// The residual's squares, and the gradient of half of them.
  double evaluate(const Vector& x, Vector& gradient) {
    x_ = x.data();
    core_by_rows_ = Matrix<double>(ranks_[pass_.axis], widths_.back());
    copy_rows<double>(core_by_rows_.view().transposed(), core(x_));
    for (Part& part : parts_) {
      part.gradient.assign(size(), 0);
    }
    gradient.assign(size(), 0);
    const double squares =
        pass_.run(*this, rows(x_, pass_.axis), rows(gradient.data(), pass_.axis));
    for (const Part& part : parts_) {
      update(gradient, 1, part.gradient);
    }
    return squares;
  }

 private:
  struct Part {
    std::vector<Matrix<double>> products;  ///< Of the rows of the first 0, 1, … other axes.
    Vector gradient;
    Vector column = Vector(2 * ResidualPass::most_fibres);
  };

  [[nodiscard]] Shape core_strides() const {
    Shape strides(ranks_.size(), widths_.back());
    for (std::size_t k = 0; k < others_.size(); ++k) {
      strides[others_[k]] = widths_[k];
    }
    return strides;
  }

  [[nodiscard]] View<double> level(const Fibres& fibres, std::size_t k) {
    return {parts_[fibres.part].products[k].data(), fibres.count, widths_[k]};
  }

  /// Column c of the basis of axis n, at the fibres.
  const double* column_at(const Fibres& fibres, Index n, Index c) {
    double* column = parts_[fibres.part].column.data();
    for (Index j = 0; j < fibres.count; ++j) {
      column[j] = rows(x_, n)(c, fibres.places[j * seen_.axes() + n]);
    }
    return column;
  }

  void spread(const Fibres& fibres, View<double> Z) override {
    std::fill_n(level(fibres, 0).data, fibres.count, 1);
    for (std::size_t k = 0; k < others_.size(); ++k) {
      const View<double> from = level(fibres, k);
      for (Index c = 0; c < ranks_[others_[k]]; ++c) {
        const double* u = column_at(fibres, others_[k], c);
        for (Index p = 0; p < from.cols; ++p) {
          std::transform(u, u + fibres.count, &from(0, p),
                         &level(fibres, k + 1)(0, c * from.cols + p), std::multiplies{});
        }
      }
    }
    std::fill_n(Z.data, Z.rows * Z.cols, 0);
    add_product(Z, level(fibres, others_.size()), core(x_));
  }

  /// Each level is replaced by the gradient with respect to it, from the top down.
  void gather(const Fibres& fibres, MatrixRef<double> by_z) override {
    Part& part = parts_[fibres.part];
    const View<double> top = level(fibres, others_.size());
    add_inner(core(part.gradient.data()), top, by_z);
    std::fill_n(top.data, top.rows * top.cols, 0);
    add_product(top, by_z, core_by_rows_);
    double* sums = part.column.data() + ResidualPass::most_fibres;
    for (std::size_t k = others_.size(); k-- > 0;) {
      const Index n = others_[k];
      const View<double> below = level(fibres, k);
      const auto add_products = [&](double* to, const double* a, const double* b) {
        for (Index j = 0; j < fibres.count; ++j) {
          to[j] += a[j] * b[j];
        }
      };
      const auto above = [&](Index c, Index p) {
        return &level(fibres, k + 1)(0, c * below.cols + p);
      };
      for (Index c = 0; c < ranks_[n]; ++c) {
        std::fill_n(sums, fibres.count, 0);
        for (Index p = 0; p < below.cols; ++p) {
          add_products(sums, above(c, p), &below(0, p));
        }
        for (Index j = 0; j < fibres.count; ++j) {
          rows(part.gradient.data(), n)(c, fibres.places[j * seen_.axes() + n]) += sums[j];
        }
      }
      std::fill_n(below.data, below.rows * below.cols, 0);
      for (Index c = 0; c < ranks_[n] && k > 0; ++c) {
        const double* u = column_at(fibres, n, c);
        for (Index p = 0; p < below.cols; ++p) {
          add_products(&below(0, p), above(c, p), u);
        }
      }
    }
  }

  const Seen& seen_;
  ResidualPass pass_;
  Shape ranks_;
  Shape firsts_{0};
  Shape others_;
  Shape widths_{1};
  std::vector<Part> parts_;
  const double* x_ = nullptr;
  Matrix<double> core_by_rows_;
};

/// The scale of each unknown that would make all curvatures one, if the holes were spread evenly
/// within each slice. That of an empty slice is zero.
Vector whitening(const Seen& seen, const MultilinearCost& cost,
                 const std::vector<Vector>& lengths) {
  // A component that has yet to grow must not take long steps.
  constexpr double least_length = 1e-3;
  const double unit = std::sqrt(seen.squares / seen.share());
  Vector scales(cost.size(), unit);
  for (Index n = 0; n < seen.axes(); ++n) {
    const View<double> rows = cost.rows(scales.data(), n);
    for (Index i = 0; i < rows.cols; ++i) {
      const double weight = seen.slice_counts[n][i] * static_cast<double>(rows.cols) / seen.count;
      for (Index c = 0; c < rows.rows; ++c) {
        const double length = std::max(lengths[n][c], least_length * unit);
        rows(c, i) = weight > 0 ? unit / length / std::sqrt(weight) : 0;
      }
    }
  }
  return scales;
}

}  // namespace

Shape by_compression(const Shape& shape, const Shape& ranks) {
  Shape order(ranks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, [&](Index a, Index b) { return ranks[a] * shape[b] < ranks[b] * shape[a]; });
  return order;
}

Multilinear projected(const Seen& seen, std::vector<Matrix<double>> bases, Budget& budget) {
  Shape ranks;
  for (const Matrix<double>& U : bases) {
    ranks.push_back(U.cols());
  }
  budget.spend(1);
  if (seen.is_complete()) {
    Multilinear model{std::move(bases), *seen.grid};
    for (const Index n : by_compression(seen.shape, ranks)) {
      model.core = model.core.times(n, model.bases[n]);
    }
    return model;
  }
  MultilinearCost cost(seen, ranks);
  Vector x =
      cost.packed({std::move(bases), Grid::owning(Vector(std::llround(cells_of(ranks))), ranks)});
  Vector gradient;
  cost.evaluate(x, gradient);
  // At a zero core only the core has a gradient, and along it the cost is a parabola.
  const Vector slope = gradient;
  Vector probe = x;
  update(probe, -1 / seen.share(), slope);
  budget.spend(1);
  cost.evaluate(probe, gradient);
  const double curvature = dot(slope, slope) - dot(slope, gradient);
  update(x, curvature > 0 ? -dot(slope, slope) / curvature / seen.share() : 0, slope);
  return cost.unpacked(x);
}

std::vector<Vector> make_canonical(Multilinear& model) {
  RandomColumns random;
  for (Index n = 0; n < model.core.axes(); ++n) {
    Matrix<double>& U = model.bases[n];
    const Matrix<double> given = U;
    const Space<double> space = cpu_space<double>(U.rows());
    make_orthonormal<double>(space, U.view(), random);
    model.core = model.core.times(n, space.inner(given, U));
  }
  std::vector<Vector> lengths;
  for (Index n = 0; n < model.core.axes(); ++n) {
    Matrix<double>& U = model.bases[n];
    const auto [values, V] = eigensystem(scaled(-1, gram_along(model.core, n)));
    U = product(U, V);
    const Vector signs =
        make_largest_entries_positive<double>(cpu_space<double>(U.rows()), U.view());
    model.core = model.core.times(n, scaled_columns(V, signs));
    std::ranges::transform(values, std::back_inserter(lengths.emplace_back()),
                           [](double value) { return std::sqrt(std::max(-value, 0.0)); });
  }
  return lengths;
}

double cost_of(const Seen& seen, const Multilinear& model) {
  MultilinearCost cost(seen, model.ranks());
  Vector gradient;
  return cost.evaluate(cost.packed(model), gradient) / seen.squares;
}

Refinement fit_around_holes(const Seen& seen, Multilinear& model, Index most_steps,
                            Budget& budget) {
  // After so many steps the bases have turned, and the scales are chosen again.
  constexpr Index steps_in_a_round = 30;
  constexpr LbfgsLimits limits{.misfit = 1e-10, .flat = 1e-8, .first_step = 0.25};
  MultilinearCost cost(seen, model.ranks());
  Refinement found{Ending::slow};
  while (found.ending == Ending::slow && found.iterations < most_steps && budget.affords(1)) {
    const Vector scales = whitening(seen, cost, make_canonical(model));
    const Vector start = cost.packed(model);
    Vector x = start;
    Vector gradient;
    const auto move_to = [&](const double* step) {
      for (Index p = 0; p < cost.size(); ++p) {
        x[p] = scales[p] > 0 ? start[p] + scales[p] * step[p] : 0;
      }
    };
    const auto loss = [&](const double* step, double* by_step) {
      move_to(step);
      const double squares = cost.evaluate(x, gradient);
      for (Index p = 0; p < cost.size(); ++p) {
        by_step[p] = 2 * scales[p] * gradient[p] / seen.squares;
      }
      return std::isfinite(dot(gradient, gradient)) ? squares / seen.squares : infinity;
    };
    Vector step(cost.size());
    LbfgsLimits round = limits;
    round.most_steps = std::min(steps_in_a_round, most_steps - found.iterations);
    const Index before = found.iterations;
    found = lbfgs_on_reals<double>(step, loss, 1, round, budget);
    found.iterations += before;
    move_to(step.data());
    model = cost.unpacked(x);
  }
  make_canonical(model);
  return found;
}

}  // namespace eigenscape::detail
