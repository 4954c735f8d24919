#include "refine/clusters.hpp"

#include <numeric>
#include <utility>

#include "backend/host.hpp"
#include "core/jacobi.hpp"
#include "core/small.hpp"

namespace eigenscape::detail {
namespace {

constexpr int most_rounds = 100;

/// Calls act(first row, scores) for chunks of the rows of offsets + points · directions.
template <class Act>
void for_scores(const Matrix<double>& points, const Matrix<double>& directions,
                const std::vector<double>& offsets, Act act) {
  constexpr Index chunk = 128;
  const Cpu cpu;
  const Index k = directions.cols();
  const int parts = cpu.parts_for(points.rows() * points.cols() * k / 8);
  std::vector<double> buffers(parts * chunk * k);
  run_parts(parts, [&](int part) {
    double* scores = buffers.data() + part * chunk * k;
    for_each_chunk(share(points.rows(), part, parts), chunk, [&](Range rows) {
      for (Index c = 0; c < k; ++c) {
        std::fill_n(scores + c * chunk, chunk, offsets[c]);
      }
      cpu.kernels<double>().updates({{points.data() + rows.first, points.rows()},
                                     points.cols(),
                                     rows.size(),
                                     k,
                                     {},
                                     {scores, chunk}},
                                    {directions.data(), directions.rows()});
      act(rows.first, MatrixRef<double>{scores, rows.size(), k, 1, chunk});
    });
  });
}

/// The sum of each label's points, as a column.
Matrix<double> sums_by_label(const Matrix<double>& points, const std::vector<Index>& labels,
                             Index k) {
  Matrix<double> sums(points.cols(), k);
  for (Index j = 0; j < points.cols(); ++j) {
    for (Index i = 0; i < points.rows(); ++i) {
      sums(j, labels[i]) += points(i, j);
    }
  }
  return sums;
}

std::vector<Index> nearest_axes(const Matrix<double>& points, const Matrix<double>& axes) {
  const Index k = axes.cols();
  std::vector<Index> labels(points.rows());
  for_scores(points, axes, std::vector<double>(k), [&](Index first, MatrixRef<double> scores) {
    for (Index i = 0; i < scores.rows; ++i) {
      Index& label = labels[first + i];
      for (Index c = 1; c < k; ++c) {
        label = std::abs(scores(i, c)) > std::abs(scores(i, label)) ? c : label;
      }
    }
  });
  return labels;
}

class Lloyd {
 public:
  explicit Lloyd(const Matrix<double>& points)
      : points_(points), labels_(points.rows()), squares_(points.rows()), gaps_(points.rows()) {
    for (Index j = 0; j < points.cols(); ++j) {
      for (Index i = 0; i < points.rows(); ++i) {
        squares_[i] += points(i, j) * points(i, j);
      }
    }
  }

  /// Each centre is the best of a few points, drawn by their squared distance from the others.
  Matrix<double> seed(Index k, const RandomColumn& draws) {
    const Index n = points_.rows();
    const Index tries = 2 + static_cast<Index>(std::log(static_cast<double>(k)));
    Matrix<double> centres(points_.cols(), k);
    Matrix<double> after(n, tries);
    std::vector<double> marks(n);
    std::ranges::fill(gaps_, 1);
    for (Index c = 0; c < k; ++c) {
      std::partial_sum(gaps_.begin(), gaps_.end(), marks.begin());
      Matrix<double> candidates(points_.cols(), c == 0 ? 1 : tries);
      for (Index t = 0; t < candidates.cols(); ++t) {
        const double mark = marks.back() * (draws.at<double>(c * tries + t) + 1) / 2;
        take(candidates, t,
             std::min<Index>(std::ranges::upper_bound(marks, mark) - marks.begin(), n - 1));
      }
      for_distances(candidates, [&](Index i, Index t, double gap) {
        after(i, t) = c == 0 ? gap : std::min(gap, gaps_[i]);
      });
      std::vector<double> totals(candidates.cols());
      for (Index t = 0; t < candidates.cols(); ++t) {
        totals[t] = std::reduce(&after(0, t), &after(0, t) + n);
      }
      const Index best = std::ranges::min_element(totals) - totals.begin();
      std::copy_n(&after(0, best), n, gaps_.begin());
      set_submatrix(centres, 0, c, select_columns(candidates, {best}));
    }
    return centres;
  }

  /// Moves the centres until they gain little. Returns the sum of squared distances.
  double settle(Matrix<double>& centres, double least_gain) {
    double before = infinity;
    for (int round = 1;; ++round) {
      for_distances(centres, [&](Index i, Index c, double gap) {
        const bool is_nearer = c == 0 || gap < gaps_[i];
        labels_[i] = is_nearer ? c : labels_[i];
        gaps_[i] = is_nearer ? gap : gaps_[i];
      });
      const double total = std::reduce(gaps_.begin(), gaps_.end());
      if (total >= (1 - least_gain) * std::exchange(before, total) || round == most_rounds) {
        return total;
      }
      move(centres);
    }
  }

  [[nodiscard]] const std::vector<Index>& labels() const { return labels_; }

 private:
  void take(Matrix<double>& centres, Index c, Index point) const {
    for (Index j = 0; j < points_.cols(); ++j) {
      centres(j, c) = points_(point, j);
    }
  }

  /// Calls act(point, centre, squared distance), for each point in the order of the centres.
  template <class Act>
  void for_distances(const Matrix<double>& centres, Act act) const {
    std::vector<double> lengths(centres.cols());
    for (Index c = 0; c < centres.cols(); ++c) {
      lengths[c] = std::pow(column_norm(centres, c), 2);
    }
    for_scores(points_, scaled(-2, centres), lengths, [&](Index first, MatrixRef<double> scores) {
      for (Index c = 0; c < scores.cols; ++c) {
        for (Index i = 0; i < scores.rows; ++i) {
          act(first + i, c,
              std::max(0.0, squares_[first + i] + scores.data[i + c * scores.col_stride]));
        }
      }
    });
  }

  /// To the means. A centre without points moves to the point that is served worst.
  void move(Matrix<double>& centres) {
    std::vector<double> counts(centres.cols());
    for (const Index label : labels_) {
      ++counts[label];
    }
    centres = sums_by_label(points_, labels_, centres.cols());
    for (Index c = 0; c < centres.cols(); ++c) {
      if (counts[c] == 0) {
        const auto worst = std::ranges::max_element(gaps_);
        take(centres, c, worst - gaps_.begin());
        *worst = 0;
      }
      counts[c] = 1 / std::max(counts[c], 1.0);
    }
    centres = scaled_columns(std::move(centres), counts);
  }

  const Matrix<double>& points_;
  std::vector<Index> labels_;
  std::vector<double> squares_;
  std::vector<double> gaps_;  ///< Each point's squared distance from its centre.
};

}  // namespace

std::vector<Index> k_means(const Matrix<double>& points, Index k, Index starts,
                           RandomColumns random) {
  const Index n = points.rows();
  const Index size = std::min(n, std::max<Index>(8192, 64 * k));
  const RandomColumn picks(random.take(1), 0);
  Matrix<double> sample(size, points.cols());
  for (Index s = 0; s < size; ++s) {
    // One point from each stretch, so that none is drawn twice.
    const Index first = s * n / size;
    const Index stretch = (s + 1) * n / size - first;
    const Index i =
        first + static_cast<Index>(static_cast<double>(stretch) * (picks.at<double>(s) + 1) / 2);
    for (Index j = 0; j < points.cols(); ++j) {
      sample(s, j) = points(i, j);
    }
  }
  Lloyd trials(sample);
  Matrix<double> best;
  double least = infinity;
  for (Index restart = 0; restart < starts; ++restart) {
    Matrix<double> centres = trials.seed(k, {random, restart});
    if (const double total = trials.settle(centres, 1e-4); restart == 0 || total < least) {
      least = total;
      best = std::move(centres);
    }
  }
  Lloyd all(points);
  all.settle(best, size < n ? 1e-2 : 1e-6);
  return all.labels();
}

std::vector<Index> assign_by_qr(const Matrix<double>& points, Index k) {
  const Index n = points.rows();
  Matrix<double> picked(points.cols(), k);
  Matrix<double> basis(points.cols(), k);
  std::vector<double> left(n);
  for (Index p = 0; p < n * points.cols(); ++p) {
    left[p % n] += points.data()[p] * points.data()[p];
  }
  for (Index c = 0; c < k; ++c) {
    const Index pivot = std::ranges::max_element(left) - left.begin();
    Matrix<double> axis = conjugate_transpose(submatrix(points, pivot, 0, 1, points.cols()));
    set_submatrix(picked, 0, c, axis);
    axis = combination(1, axis, -1, product(basis, product(conjugate_transpose(basis), axis)));
    axis = scaled(1 / std::max(column_norm(axis, 0), 1e-300), axis);
    set_submatrix(basis, 0, c, axis);
    for_scores(points, axis, {0}, [&](Index first, MatrixRef<double> along) {
      for (Index i = 0; i < along.rows; ++i) {
        left[first + i] -= along(i, 0) * along(i, 0);
      }
    });
  }
  // The orthonormal axes nearest to the picked points are their polar factor.
  const auto small = singular_system(product(conjugate_transpose(basis), picked));
  const Matrix<double> axes = product(basis, product(small.left, conjugate_transpose(small.right)));
  return nearest_axes(points, axes);
}

std::vector<Index> discretise(const Matrix<double>& points, Index k) {
  std::vector<Index> labels = assign_by_qr(points, k);
  for (int round = 0; round < most_rounds; ++round) {
    // The axes are the polar factor S (SᵀS)^−½ of the sums, which an empty label leaves undefined.
    const Matrix<double> S = sums_by_label(points, labels, k);
    auto [factors, W] = eigensystem(product(conjugate_transpose(S), S));
    if (factors.front() <= 1e-14 * factors.back()) {
      break;
    }
    std::ranges::for_each(factors, [](double& value) { value = 1 / std::sqrt(value); });
    std::vector<Index> next = nearest_axes(
        points, product(S, product(scaled_columns(W, factors), conjugate_transpose(W))));
    if (next == labels) {
      break;
    }
    labels = std::move(next);
  }
  return labels;
}

}  // namespace eigenscape::detail
