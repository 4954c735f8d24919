#include "models/completion/tangent.hpp"

#include "core/host_memory.hpp"
#include "operators/matrix_map.hpp"
#include "refine/line_system.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

void orthonormalise_columns(View<double> X) {
  RandomColumns random;
  make_orthonormal<double>(cpu_space<double>(X.rows), X.columns(0, std::min(X.rows, X.cols)),
                           random);
}

}  // namespace

Matrix<double> regressors_of(const Als& als) {
  const Stacking shape = stacking_of(als.seen());
  Matrix<double> F(shape.height(), als.rank() + (als.mean() ? 1 : 0));
  std::fill_n(F.data(), F.rows() * F.cols(), 1.0);
  copy_rows<double>(shape.left(F.view()).columns(0, als.rank()), als.factor(row_side));
  copy_rows<double>(shape.right(F.view()).columns(0, als.rank()), als.factor(column_side));
  return F;
}

void set_factors(Als& als, const Matrix<double>& X) {
  const Stacking shape = stacking_of(als.seen());
  copy_rows<double>(als.factor(row_side), shape.left(X.view()).columns(0, als.rank()));
  copy_rows<double>(als.factor(column_side), shape.right(X.view()).columns(0, als.rank()));
}

Matrix<double> whole_factors(const Als& als) {
  const Index k = als.rank();
  const Index m = als.seen().height;
  Matrix<double> X(m + als.seen().width, k + 2);
  set_submatrix(X, 0, 0, regressors_of(als));
  for (Index line = 0; als.mean() && line < X.rows(); ++line) {
    X(line, k) = line < m ? als.offsets(row_side)(line, 0) + als.mean().value_or(0) : 1;
    X(line, k + 1) = line < m ? 1 : als.offsets(column_side)(line - m, 0);
  }
  return X;
}

Matrix<double> orthonormal_regressors(const Als& als, const Observations& pattern) {
  Matrix<double> F = regressors_of(als);
  for (Index s = 0; s < F.cols(); ++s) {
    for (Index line = 0; line < F.rows(); ++line) {
      F(line, s) = pattern.length(line) > 0 ? F(line, s) : 0;
    }
  }
  orthonormalise_columns(stacking_of(pattern).left(F.view()));
  orthonormalise_columns(stacking_of(pattern).right(F.view()));
  return F;
}

EntryTangent::EntryTangent(const Observations& pattern, const Als& als,
                           const std::optional<Ridges>& ridges, Budget& budget)
    : Tangent({.weights = std::ssize(pattern.indices),
               .dual = pattern.rows,
               .side = std::sqrt(pattern.height * pattern.width),
               .numbers = static_cast<double>(pattern.offsets[pattern.height])}),
      pattern_(pattern),
      als_(als),
      ridges_(ridges),
      budget_(budget),
      shape_(stacking_of(pattern)),
      regressors_(ridges ? regressors_of(als) : orthonormal_regressors(als, pattern)),
      k_(regressors_.cols()),
      stride_((k_ + 7) / 8 * 8),
      factors_(padded(regressors_)),
      damping_(pattern.rows) {
  sizes.step = pattern.rows * k_;
  sizes.cost = k_;
  for (Index line = 0; line < pattern.rows; ++line) {
    damping_[line] = pattern.length(line) > 0 ? 1 / std::sqrt(pattern.length(line)) : 0;
  }
  scale_lines();
}

void EntryTangent::scale_lines() {
  require_memory(8 * static_cast<double>(sizes.step * k_), "the test of the completion",
                 "Choose a smaller rank.");
  scalings_.resize(sizes.step * k_);
  Vector used(pattern_.rows);
  pattern_.for_lines([&, k = k_](Range lines) {
    for (Index line = lines.first; line < lines.last; ++line) {
      double* G = &scalings_[line * k * k];
      for (Index p = pattern_.offsets[line]; p < pattern_.offsets[line + 1]; ++p) {
        const double* f = &factors_[pattern_.indices[p] * stride_];
        for (Index a = 0; a < k; ++a) {
          for (Index b = 0; b <= a; ++b) {
            G[a * k + b] += f[a] * f[b];
          }
        }
      }
      for (Index s = 0; s < k; ++s) {
        G[s * k + s] += ridge(line, s);
      }
      invert_cholesky_factor(G, k);
      // The trace of the line's hat matrix.
      for (Index a = 0; a < k; ++a) {
        used[line] += G[a * k + a] > 0 ? 1 : 0;
        for (Index b = 0; b <= a; ++b) {
          used[line] -= ridge(line, b) * G[a * k + b] * G[a * k + b];
        }
      }
    }
  });
  const double all = std::reduce(used.begin(), used.end());
  sizes.unknowns = all - std::pow(all / static_cast<double>(pattern_.rows), 2);
}

double EntryTangent::ridge(Index line, Index s) const {
  if (!ridges_) {
    return 0;
  }
  return s < als_.rank() ? ridges_->factors
                         : ridges_->offsets[line < pattern_.height ? row_side : column_side];
}

View<double> EntryTangent::as_lines(Vector& padded) const {
  return {padded.data(), pattern_.rows, k_, stride_, 1};
}

Vector EntryTangent::padded(MatrixRef<double> lines) const {
  Vector values(lines.rows * stride_);
  copy_rows<double>(as_lines(values), lines);
  return values;
}

Vector EntryTangent::unscaled(const Vector& step) const {
  Vector steps(factors_.size());
  for_rows(Cpu{}, pattern_.rows, k_ * k_, [&](Range lines) {
    for (Index i = lines.first; i < lines.last; ++i) {
      if (ridges_ || damping_[i] > 0) {
        times_triangle(&scalings_[i * k_ * k_], k_, true, &step[i * k_], &steps[i * stride_]);
      }
    }
  });
  return steps;
}

Vector EntryTangent::scaled_sums(const Vector& sums) const {
  Vector step(sizes.step);
  for_rows(Cpu{}, pattern_.rows, k_ * k_, [&](Range lines) {
    for (Index i = lines.first; i < lines.last; ++i) {
      if (ridges_ || damping_[i] > 0) {
        times_triangle(&scalings_[i * k_ * k_], k_, false, &sums[i * stride_], &step[i * k_]);
      }
    }
  });
  return step;
}

void EntryTangent::run(LineTangentJob job) const {
  budget_.count_pass(k_);
  job.offsets = pattern_.offsets.data();
  job.indices = pattern_.indices.data();
  job.width = k_;
  job.stride = stride_;
  job.factors = factors_.data();
  pattern_.for_lines([&](Range lines) {
    LineTangentJob mine = job;
    mine.first = lines.first;
    mine.last = lines.last;
    Cpu{}.table->tangent_lines(mine);
  });
}

Vector EntryTangent::forth(const Vector& step) const {
  const Vector steps = unscaled(step);
  Vector images(sizes.weights);
  LineTangentJob job{};
  job.steps = steps.data();
  job.images = images.data();
  run(job);
  return images;
}

Vector EntryTangent::back(const Vector& weights) const {
  Vector sums(factors_.size());
  LineTangentJob job{};
  job.weights = weights.data();
  job.sums = sums.data();
  run(job);
  return scaled_sums(sums);
}

void EntryTangent::normal(const Vector& step, Vector& result) const {
  Vector steps = unscaled(step);
  Vector sums(steps.size());
  LineTangentJob job{};
  job.steps = steps.data();
  job.sums = sums.data();
  run(job);
  if (!ridges_) {
    add_gauge_penalty(steps, sums);
  }
  for (Index line = 0; ridges_ && line < pattern_.rows; ++line) {
    for (Index s = 0; s < k_; ++s) {
      sums[line * stride_ + s] += ridge(line, s) * steps[line * stride_ + s];
    }
  }
  result = scaled_sums(sums);
}

/// The gradient of c‖UᵀΔ_left − Δ_rightᵀV‖², with the c that gives the gauge a typical curvature.
void EntryTangent::add_gauge_penalty(Vector& steps, Vector& sums) const {
  Matrix<double> E(k_, k_);
  std::array<double, 2> live{};
  // Both calls visit(line, a, b), where the line's factor a meets its step b in this entry of E.
  const auto for_terms = [&](auto visit) {
    for (Index line = 0; line < pattern_.rows; ++line) {
      const bool is_row = line < pattern_.height;
      for (Index a = 0; a < k_ && damping_[line] > 0; ++a) {
        const double factor = (is_row ? 1 : -1) * factors_[line * stride_ + a];
        for (Index b = 0; b < k_; ++b) {
          visit(factor, line * stride_ + b, is_row ? E(a, b) : E(b, a));
        }
      }
    }
  };
  for (Index line = 0; line < pattern_.rows; ++line) {
    live[line < pattern_.height ? row_side : column_side] += damping_[line] > 0 ? 1 : 0;
  }
  const double weight = sizes.numbers / live[0] / live[1] / 2;
  for_terms([&](double factor, Index at, double& entry) { entry += factor * steps[at]; });
  for_terms([&](double factor, Index at, double entry) { sums[at] += weight * factor * entry; });
}

void EntryTangent::remove_gauge(Vector& step) const {
  for (Index line = 0; !ridges_ && line < pattern_.rows; ++line) {
    if (damping_[line] == 0) {
      std::fill_n(&step[line * k_], k_, 0.0);
    }
  }
}

Matrix<double> EntryTangent::coefficients() const {
  Matrix<double> X = regressors_of(als_);
  if (als_.mean()) {
    copy_rows<double>(shape_.left(X.view()).columns(k_ - 1, 1), als_.offsets(row_side));
    copy_rows<double>(shape_.right(X.view()).columns(k_ - 1, 1), als_.offsets(column_side));
  }
  return X;
}

Vector EntryTangent::residual() const {
  Vector r(sizes.weights);
  pattern_.for_entries([&](Index line, Index p) {
    const auto [i, j] = std::minmax<Index>({line, pattern_.indices[p]});
    r[p] = pattern_.values[p] - als_.entry(i, j - pattern_.height);
  });
  return r;
}

Vector EntryTangent::draws(const RandomColumn& source) const {
  // Mirror images in a symmetric matrix are one measurement.
  const Index shift = als_.seen().is_symmetric ? pattern_.height : 0;
  Vector values(sizes.weights);
  pattern_.for_entries([&](Index line, Index p) {
    const auto [i, j] = std::minmax<Index>({line, pattern_.indices[p]});
    values[p] = source.at<double>(std::min(i, j - shift) * pattern_.rows + std::max(i, j - shift));
  });
  return values;
}

Product EntryTangent::dual(Vector weights) const {
  pattern_.for_entries(
      [&](Index line, Index p) { weights[p] *= damping_[line] * damping_[pattern_.indices[p]]; });
  const auto values = std::make_shared<Vector>(std::move(weights));
  const Operator<double> S(
      SparseRef<double>{pattern_.rows, pattern_.rows, pattern_.offsets, pattern_.indices, *values});
  return {[this, values, S](const Vector& x, Vector& y) {
    budget_.count_pass(1);
    S.map()->apply(as_column<double>(x), {y.data(), std::ssize(y), 1});
  }};
}

Vector EntryTangent::evened(Vector weights) const {
  // A line's own weights are mixed with this many typical ones.
  constexpr double mixed_entries = 2;
  const double typical = dot(weights, weights) / static_cast<double>(weights.size());
  Vector gains(pattern_.rows, mixed_entries * typical);
  pattern_.for_entries([&](Index line, Index p) { gains[line] += weights[p] * weights[p]; });
  for (Index line = 0; line < pattern_.rows; ++line) {
    const double count = static_cast<double>(pattern_.length(line)) + mixed_entries;
    gains[line] = typical > 0 ? std::sqrt(count * typical / gains[line]) : 0;
  }
  pattern_.for_entries(
      [&](Index line, Index p) { weights[p] *= gains[line] * gains[pattern_.indices[p]]; });
  return weights;
}

void EntryTangent::remove_factors(Vector& v) const {
  const auto is_live = [](double damping) { return damping > 0; };
  const auto middle = damping_.begin() + pattern_.height;
  const Side side = std::count_if(damping_.begin(), middle, is_live) <=
                            std::count_if(middle, damping_.end(), is_live)
                        ? row_side
                        : column_side;
  const Range lines = pattern_.lines(side);
  if (nulls_.cols() == 0) {
    nulls_ = Matrix<double>(lines.size(), k_);
    for (Index s = 0; s < k_; ++s) {
      for (Index i = lines.first; i < lines.last; ++i) {
        nulls_(i - lines.first, s) = regressors_(i, s) * std::sqrt(pattern_.length(i));
      }
    }
    orthonormalise_columns(nulls_.view());
  }
  for (Index i = 0; i < pattern_.rows; ++i) {
    v[i] = i >= lines.first && i < lines.last && damping_[i] > 0 ? v[i] : 0;
  }
  project_out<double>(cpu_space<double>(lines.size()), nulls_, {&v[lines.first], lines.size(), 1});
}

Vector EntryTangent::shrinkage(const RandomColumn& source) const {
  if (!ridges_) {
    return {};
  }
  // Another line's coefficients, with either sign, are a draw from the prior that the fit suggests.
  const Matrix<double> X = coefficients();
  Vector sums(factors_.size());
  for (Index line = 0; line < pattern_.rows; ++line) {
    const Range among = pattern_.lines(line < pattern_.height ? row_side : column_side);
    const double draw = source.at<double>(line % als_.seen().rows);
    const auto other = static_cast<Index>(std::abs(draw) * static_cast<double>(among.size()));
    for (Index s = 0; s < k_; ++s) {
      sums[line * stride_ + s] = std::copysign(ridge(line, s), draw) * X(among.first + other, s);
    }
  }
  return scaled_sums(sums);
}

Matrix<double> EntryTangent::change(const Vector& step) const {
  Vector steps = unscaled(step);
  const View<double> D = as_lines(steps);
  const Range rows = pattern_.lines(row_side);
  const Range columns = pattern_.lines(column_side);
  Matrix<double> X(pattern_.rows, 2 * k_);
  copy_rows<double>(row_range(X.view(), rows).columns(0, k_), row_range(D, rows));
  copy_rows<double>(row_range(X.view(), columns).columns(0, k_), shape_.right(regressors_.view()));
  copy_rows<double>(row_range(X.view(), rows).columns(k_, k_), shape_.left(regressors_.view()));
  copy_rows<double>(row_range(X.view(), columns).columns(k_, k_), row_range(D, columns));
  return X;
}

Matrix<double> EntryTangent::in_units(Matrix<double> X) const {
  if (!column_scales.empty()) {
    cpu_backend<double>()->scale_rows(shape_.right(X.view()), column_scales);
  }
  return X;
}

double EntryTangent::inner(const Vector& a, const Vector& b) const {
  const Matrix<double> whole = in_units(whole_factors(als_));
  return matrix_inner(in_units(change(a)), in_units(change(b)), shape_) /
         matrix_inner(whole, whole, shape_);
}

void EntryTangent::move(Als& als, const Vector& step) const {
  const Vector steps = unscaled(step);
  for (const Side side : {row_side, column_side}) {
    const View<double> F = als.factor(side);
    for (Index i = 0; i < F.rows; ++i) {
      const double* change = &steps[(pattern_.lines(side).first + i) * stride_];
      std::transform(change, change + k_, &F(i, 0), &F(i, 0), std::plus{});
    }
  }
}

}  // namespace eigenscape::detail
