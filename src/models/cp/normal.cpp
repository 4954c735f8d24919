// For complete data, the part of a step that is orthogonal to its own factor meets no other, and
// the rest is a dense problem of at most axes · rank² unknowns. That inverse is exact, swamp or
// not. With holes it is the preconditioner, for slices that are weighted by their counts.
#include "models/cp/normal.hpp"

#include <numeric>

#include "backend/host.hpp"
#include "solvers/orthonormalise.hpp"

namespace eigenscape::detail {
namespace {

/// Calls visit(part, count of axes, the offsets of its rows) for each listed place.
template <class Visit>
void for_listed(const CpCost& cost, int parts, Visit visit) {
  with_count(cost.seen.axes(), [&](auto count) {
    run_parts(parts, [&](int part) {
      const auto [first, last] = share(cost.seen.list_size(), part, parts);
      std::array<Index, most_axes> at{};
      for (Index entry = first; entry < last; ++entry) {
        for (Index n = 0; n < count; ++n) {
          at[n] = cost.layout.offset(cost.seen.place(entry), n);
        }
        visit(part, count, at);
      }
    });
  });
}

int parts_for_list(const CpCost& cost) {
  return Cpu{}.parts_for(cost.seen.list_size() * cost.seen.axes() * cost.layout.rank);
}

/// The root of gain · G + shift. Rounding may have left G a little indefinite.
Matrix<double> shifted_root(const Matrix<double>& G, double gain, double shift) {
  constexpr double growth = 100;
  for (; std::isfinite(shift); shift = std::max(growth * shift, 1e-300)) {
    Matrix<double> shifted = scaled(gain, G);
    for (Index i = 0; i < G.rows(); ++i) {
      shifted(i, i) += shift;
    }
    if (std::optional<Matrix<double>> root = cholesky(shifted)) {
      return *std::move(root);
    }
  }
  return identity<double>(G.rows());
}

}  // namespace

std::vector<Matrix<double>> row_blocks(const CpCost& cost, const Vector& x, Index axis) {
  const CpLayout& layout = cost.layout;
  const Index rank = layout.rank;
  const Matrix<double> whole =
      cost.seen.grid ? hadamard(layout.grams(x), axis) : Matrix<double>(rank, rank);
  if (cost.seen.is_complete()) {
    return {whole};
  }
  const int parts = parts_for_list(cost);
  // A sum takes the z of several entries of its slice at once. Those are rows of `pending`.
  struct Slices {
    Vector sums;
    Vector pending;
    Shape counts;
  };
  const Index slices = layout.shape[axis];
  const Index batch = std::clamp<Index>(cost.seen.list_size() / parts / slices / 4 * 4, 4, 32);
  std::vector<Slices> all(
      parts, {Vector(slices * rank * rank), Vector(slices * rank * batch), Shape(slices)});
  const auto flush = [&](Slices& mine, Index i) {
    const MatrixRef<double> Z{&mine.pending[i * rank * batch], mine.counts[i], rank, 1, batch};
    add_inner({&mine.sums[i * rank * rank], rank, rank}, Z, Z);
    mine.counts[i] = 0;
  };
  for_listed(cost, parts, [&](int part, auto count, const auto& at) {
    Slices& mine = all[part];
    const Index i = at[axis] / rank - layout.first_rows[axis];
    double* z = &mine.pending[i * rank * batch + mine.counts[i]];
    for (Index r = 0; r < rank; ++r) {
      double product = 1;
      for (Index n = 0; n < count; ++n) {
        product *= n == axis ? 1 : x[at[n] + r];
      }
      z[r * batch] = product;
    }
    if (++mine.counts[i] == batch) {
      flush(mine, i);
    }
  });
  std::vector<Matrix<double>> blocks(slices, whole);
  const double sign = cost.seen.grid ? -1 : 1;
  for (Slices& part : all) {
    for (Index i = 0; i < slices; ++i) {
      flush(part, i);
      for (Index p = 0; p < rank * rank; ++p) {
        blocks[i].data()[p] += sign * part.sums[i * rank * rank + p];
      }
    }
  }
  return blocks;
}

CpNormal::CpNormal(const CpCost& cost, const Vector& x)
    : cost_(cost), layout_(cost.layout), x_(x), grams_(layout_.grams(x)) {
  const Seen& seen = cost.seen;
  for (Index n = 0; n < layout_.axes(); ++n) {
    for (Index m = 0; m < layout_.axes(); ++m) {
      couplings_.push_back(hadamard(grams_, n, m));
    }
    blocks_.push_back(row_blocks(cost, x, n));
    for (Index r = 0; r < layout_.rank; ++r) {
      typical_ += couplings_[n * (layout_.axes() + 1)](r, r);
    }
    const double mean = seen.count / static_cast<double>(seen.shape[n]);
    for (const double count : seen.slice_counts[n]) {
      row_weights_.push_back(count > 0 ? std::sqrt(mean / count) : 0);
    }
  }
  typical_ *= seen.share() / static_cast<double>(layout_.axes() * layout_.rank);
  form_span();
}

void CpNormal::form_span() {
  const Index rank = layout_.rank;
  Shape firsts{0};
  for (const Index length : layout_.shape) {
    firsts.push_back(firsts.back() + std::min(length, rank) * rank);
  }
  // Its factors must not take longer than the hundred steps that they spare, whose operations are
  // five times as slow.
  constexpr double steps_spared = 500;
  constexpr Index largest_span = 3000;
  const auto size = static_cast<double>(firsts.back());
  const Index step_work = 4 * (layout_.size() + cost_.seen.list_size() * layout_.axes()) * rank;
  if (firsts.back() > largest_span ||
      size * size * size / 3 > steps_spared * static_cast<double>(step_work + 10'000)) {
    return;
  }
  std::vector<Matrix<double>> inside = layout_.unpacked(x_);
  std::vector<Matrix<double>> grams;
  RandomColumns random;
  for (Index n = 0; n < layout_.axes(); ++n) {
    Matrix<double>& A = inside[n];
    for (Index i = 0; i < A.rows(); ++i) {
      const double weight = row_weights_[layout_.first_rows[n] + i];
      for (Index r = 0; r < rank; ++r) {
        A(i, r) = weight > 0 ? A(i, r) / weight : 0;
      }
    }
    Matrix<double> Q = A.rows() > rank ? A : identity<double>(A.rows());
    make_orthonormal<double>(cpu_space<double>(Q.rows()), Q.view(), random);
    A = product(bases_.emplace_back(conjugate_transpose(Q)), A);
    grams.push_back(product(conjugate_transpose(A), A));
  }
  within_spans_ = Matrix<double>(firsts.back(), firsts.back());
  for (Index n = 0; n < layout_.axes(); ++n) {
    for (Index m = 0; m <= n; ++m) {
      const Matrix<double> C = hadamard(grams, n, m);
      for (Index q = 0; q < firsts[m + 1] - firsts[m]; ++q) {
        const Index j = q / rank;
        const Index s = q % rank;
        double* column = &within_spans_(firsts[n], firsts[m] + q);
        for (Index i = 0; i < inside[n].rows(); ++i) {
          for (Index r = 0; r < rank; ++r) {
            *column++ = C(r, s) * (m < n ? inside[n](i, s) * inside[m](j, r) : i == j ? 1 : 0);
          }
        }
      }
    }
  }
}

void CpNormal::multiply(const Vector& v, Vector& image) const {
  image.assign(v.size(), 0);
  const Index axes = layout_.axes();
  std::vector<Matrix<double>> overlaps;
  for (Index n = 0; n < axes && cost_.seen.grid; ++n) {
    overlaps.push_back(cross_rows(layout_.factor(v, n), layout_.factor(x_, n)));
  }
  for (Index n = 0; n < axes && cost_.seen.grid; ++n) {
    Matrix<double> sum(layout_.rank, layout_.rank);
    for (Index m = 0; m < axes; ++m) {
      for (Index p = 0; p < sum.rows() * sum.cols() && m != n; ++p) {
        sum.data()[p] += couplings_[n * axes + m].data()[p] * overlaps[m].data()[p];
      }
    }
    add_turned_rows(layout_.factor(image, n), layout_.factor(v, n), couplings_[n * axes + n]);
    add_turned_rows(layout_.factor(image, n), layout_.factor(x_, n), sum);
  }
  if (!cost_.seen.is_complete()) {
    add_listed(v, image);
  }
}

void CpNormal::add_listed(const Vector& v, Vector& image) const {
  const Index rank = layout_.rank;
  const int parts = parts_for_list(cost_);
  std::vector<Vector> sums(parts, Vector(v.size()));
  const double* x = x_.data();
  const double* step = v.data();
  for_listed(cost_, parts, [&](int part, auto count, const auto& at) {
    double change = 0;
    for (Index r = 0; r < rank; ++r) {
      double product = x[at[0] + r];
      double slope = step[at[0] + r];
      for (Index n = 1; n < count; ++n) {
        slope = slope * x[at[n] + r] + product * step[at[n] + r];
        product *= x[at[n] + r];
      }
      change += slope;
    }
    double* sum = sums[part].data();
    for (Index r = 0; r < rank; ++r) {
      for_cofactors(
          count, change, [&](Index n) { return x[at[n] + r]; },
          [&](Index n, double rest) { sum[at[n] + r] += rest; });
    }
  });
  for (const Vector& sum : sums) {
    update(image, cost_.seen.grid ? -1 : 1, sum);
  }
}

void CpNormal::factorise(double shift) {
  shift_ = shift;
  block_roots_.assign(layout_.axes(), {});
  for (Index n = 0; n < layout_.axes(); ++n) {
    for (Index i = 0; i < std::ssize(blocks_[n]); ++i) {
      const double gain = std::pow(row_weights_[layout_.first_rows[n] + i], 2);
      block_roots_[n].push_back(shifted_root(blocks_[n][i], gain, gain > 0 ? gain * shift : 1));
    }
  }
  if (!bases_.empty()) {
    span_root_ = shifted_root(within_spans_, cost_.seen.share(), shift);
  }
}

void CpNormal::apply_rough_inverse(Vector& v) const {
  const Index rank = layout_.rank;
  const auto weigh = [&] {
    for (Index row = 0; row < std::ssize(row_weights_); ++row) {
      std::for_each_n(&v[row * rank], rank, [by = row_weights_[row]](double& each) { each *= by; });
    }
  };
  // A factor's rows are the columns of its transpose, which the kernels take.
  const auto add_in_span = [&](Index n, MatrixRef<double> coefficients) {
    add_product(layout_.factor(v, n).transposed(), coefficients, bases_[n]);
  };
  const auto take_out_span = [&](Index n) {
    Matrix<double> taken = cross_rows(layout_.factor(v, n), bases_[n].view().transposed());
    add_in_span(n, scaled(-1, taken));
    return taken;
  };
  weigh();
  Vector inside;
  for (Index n = 0; n < layout_.axes(); ++n) {
    if (!bases_.empty()) {
      const Matrix<double> taken = take_out_span(n);
      inside.insert(inside.end(), taken.data(), taken.data() + rank * taken.cols());
    }
    const std::vector<Matrix<double>>& roots = block_roots_[n];
    for (Index i = 0; i < layout_.shape[n]; ++i) {
      cholesky_solve(roots[roots.size() > 1 ? i : 0], &layout_.factor(v, n)(i, 0));
    }
  }
  if (!bases_.empty()) {
    cholesky_solve(span_root_, inside.data());
    for (Index n = 0, first = 0; n < layout_.axes(); first += rank * bases_[n++].rows()) {
      take_out_span(n);
      add_in_span(n, {&inside[first], rank, bases_[n].rows()});
    }
  }
  weigh();
}

CgResult CpNormal::solve(Vector b, double shift, const CgLimits& limits, const Vector& free) {
  if (shift != shift_) {
    factorise(shift);
  }
  const auto keep_free = [&](Vector& v) {
    std::transform(free.begin(), free.end(), v.begin(), v.begin(), std::multiplies{});
  };
  const Product H{[&](const Vector& v, Vector& image) {
    cost_.budget.count_pass(1);
    multiply(v, image);
    update(image, shift, v);
    keep_free(image);
  }};
  keep_free(b);
  CgResult found = conjugate_gradients(H, std::move(b), limits, cost_.budget, [&](Vector& v) {
    apply_rough_inverse(v);
    keep_free(v);
  });
  if (cost_.budget.has_ended()) {
    throw Interruption();
  }
  return found;
}

}  // namespace eigenscape::detail
