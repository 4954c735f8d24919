#include "tensors/unfolding.hpp"

#include <numeric>

#include "core/text.hpp"
#include "operators/compositions.hpp"

namespace eigenscape::detail {
namespace {

/// Forming the Gram matrix of this length takes as long as the passes of a solve without it.
constexpr Index longest_formed = 2000;
/// Up to this length it is small beside anything.
constexpr Index always_formed = 256;

/// Sums a matrix over the panels.
template <class Add>
Matrix<double> summed(const Grid& grid, Index axis, Index rows, Index cols, Add add) {
  std::vector<Matrix<double>> sums(grid.parts(axis), Matrix<double>(rows, cols));
  grid.for_panels(axis, false,
                  [&](const FibrePanel& panel) { add(panel.entries, sums[panel.part].view()); });
  for (std::size_t part = 1; part < sums.size(); ++part) {
    sums[0] = combination(1, std::move(sums[0]), 1, sums[part]);
  }
  return std::move(sums[0]);
}

Operator<double> formed_gram(const Grid& grid, Index axis, double share) {
  const auto G = std::make_shared<Matrix<double>>(gram_along(grid, axis));
  for (Index i = 0; i < G->rows(); ++i) {
    (*G)(i, i) *= share;
  }
  return owning(Operator<double>(std::as_const(*G).view()), G);
}

/// An entry is seen with the chance `share`, and a pair of them with its square. So the diagonal is
/// multiplied by it.
Operator<double> grid_gram(const Grid& grid, Index axis, double share) {
  const Index n = grid.shape[axis];
  if (n <= always_formed || (n <= longest_formed && n <= grid.fibres(axis))) {
    return formed_gram(grid, axis, share);
  }
  Matrix<double> diagonal(n, 1);
  if (share < 1) {
    diagonal = summed(grid, axis, n, 1, [&](View<double> P, View<double> sum) {
      for (Index i = 0; i < n; ++i) {
        add_inner({&sum(i, 0), 1, 1}, P.columns(i, 1), P.columns(i, 1));
      }
    });
  }
  const auto apply = [=](ConstBlock<double> X, Block<double> Y) {
    const Matrix<double> GX = summed(grid, axis, n, X.cols, [&](View<double> P, View<double> sum) {
      Matrix<double> PX(P.rows, X.cols);
      add_product(PX.view(), P, X);
      add_inner(sum, P, PX);
    });
    for (Index j = 0; j < X.cols; ++j) {
      for (Index i = 0; i < n; ++i) {
        Y(i, j) = GX(i, j) - (1 - share) * diagonal(i, 0) * X(i, j);
      }
    }
  };
  return Operator<double>(
      function_map<double>(cpu_space<double>(n), {.cost = 4 * cells_of(grid.shape)}, apply));
}

/// Values count only up to `largest`.
Operator<double> list_gram(const Seen& seen, Index axis, double largest) {
  const auto compare = [&](Index a, Index b) {
    return seen.compare_fibres(seen.place(a), seen.place(b), axis);
  };
  Shape order(seen.list_size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](Index a, Index b) { return std::is_lt(compare(a, b)); });
  // Only fibres with several entries reach beyond the diagonal.
  const auto fibres = std::make_shared<SparseMatrix<double, Index>>();
  Vector diagonal(seen.shape[axis]);
  fibres->offsets = {0};
  for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
    while (last < order.size() && std::is_eq(compare(order[first], order[last]))) {
      ++last;
    }
    const bool is_alone = last - first == 1;
    for (const Index at : std::span(order).subspan(first, last - first)) {
      const Index i = seen.place(at)[axis];
      const double value = std::clamp(seen.values[at], -largest, largest);
      diagonal[i] += (seen.share() - (is_alone ? 0 : 1)) * value * value;
      if (!is_alone) {
        fibres->indices.push_back(i);
        fibres->values.push_back(value);
      }
    }
    fibres->offsets.resize(fibres->offsets.size() + (is_alone ? 0 : 1), std::ssize(fibres->values));
  }
  fibres->rows = std::ssize(fibres->offsets) - 1;
  fibres->cols = seen.shape[axis];
  const MapPointer<double> rest =
      diagonal_map<double>(cpu_space<double>(fibres->cols), std::move(diagonal));
  if (fibres->rows == 0) {
    return Operator<double>(rest);
  }
  const Operator<double> pairs = owning(weighted_gram(Operator<double>(fibres->view())), fibres);
  return Operator<double>(std::make_shared<SumMap<double>>(1, pairs.map(), 1, rest));
}

Eigenpairs<double> gram_pairs(const Operator<double>& G, Index k, Index enough,
                              const EigenpairOptions<double>& solve, Budget& budget) {
  Eigenpairs<double> pairs = pairs_for_job(budget, enough, G, k, solve, {.seeks_digits = false});
  if (budget.has_ended()) {
    throw Interruption();
  }
  return pairs;
}

/// Complete data are solved in full, for the bound. Holes leave so much noise in the matrix that a
/// rough answer serves, unless it is the last.
Eigenpairs<double> pairs_along(const Seen& seen, Index axis, Index k, const FitOptions& options,
                               Budget& budget) {
  budget.spend(1);
  const bool is_rough = options.refine && !seen.is_complete();
  // Among few entries, two large ones in a fibre would make a leading vector by themselves.
  constexpr double typical_size = 1;
  const Operator<double> G = seen.grid ? grid_gram(*seen.grid, axis, seen.share())
                                       : list_gram(seen, axis, is_rough ? typical_size : infinity);
  const bool is_quick = G.map()->is_stored() || G.rows() <= always_formed;
  const Index enough = is_quick || !options.refine ? default_budget(G.rows(), k)
                       : is_rough                  ? 60 + 20 * k
                                                   : 400 + 100 * k;
  constexpr double tol_with_holes = 1e-2;
  return gram_pairs(G, k, enough,
                    {.tol = is_rough ? std::optional(tol_with_holes) : std::nullopt,
                     .certify = options.certify && !is_rough,
                     .seed = options.seed},
                    budget);
}

}  // namespace

Matrix<double> gram_along(const Grid& grid, Index axis) {
  constexpr Index band = 16;
  const Index n = grid.shape[axis];
  return mirror_lower(summed(grid, axis, n, n, [&](View<double> P, View<double> sum) {
    for_each_chunk({0, n}, band, [&](Range cols) {
      add_inner(row_range(sum.columns(cols.first, cols.size()), {cols.first, n}),
                P.columns(cols.first, n - cols.first), P.columns(cols.first, cols.size()));
    });
  }));
}

Eigenpairs<double> leading_along(const Grid& grid, Index axis, const Matrix<double>& guess,
                                 Budget& budget) {
  // The cost errs by the square of this.
  constexpr double tol = 1e-6;
  return gram_pairs(grid_gram(grid, axis, 1), guess.cols(), default_budget(0, guess.cols()),
                    {.tol = tol, .start = guess, .certify = false}, budget);
}

std::vector<Matrix<double>> rough_bases(const Seen& seen, const Shape& ranks, std::uint64_t seed,
                                        Budget& budget) {
  std::vector<Matrix<double>> bases;
  for (Index n = 0; n < seen.axes(); ++n) {
    bases.push_back(pairs_along(seen, n, ranks[n], {.seed = seed}, budget).vectors);
  }
  return bases;
}

void spectral_bases(const Seen& seen, const Shape& ranks, FitJob& job, TensorFit& fit) {
  for (Index n = 0; n < seen.axes(); ++n) {
    const Eigenpairs<double>& pairs =
        fit.spectral.emplace_back(pairs_along(seen, n, ranks[n], job.options(), job.budget()));
    job.note_start(pairs.ok());
    if (seen.is_complete() && pairs.ok()) {
      // Each value may lie too low by its residual, and all sums are rounded.
      constexpr double rounding = 1e-13;
      const double kept = std::reduce(pairs.values.begin(), pairs.values.end()) +
                          std::reduce(pairs.residuals.begin(), pairs.residuals.end());
      const double tail = 1 - kept / seen.squares - rounding;
      fit.lower_bound = std::max(fit.lower_bound, std::sqrt(std::max(tail, 0.0)));
    }
  }
}

std::vector<Matrix<double>> bases_of(const TensorFit& fit) {
  std::vector<Matrix<double>> bases;
  std::ranges::transform(fit.spectral, std::back_inserter(bases), &Eigenpairs<double>::vectors);
  return bases;
}

Shape shape_of_fit(const TensorFit& fit) {
  Shape shape;
  std::ranges::transform(fit.factors, std::back_inserter(shape), &Matrix<double>::rows);
  return shape;
}

std::string misfit_in_words(const Refinement& found, double lower_bound) {
  return text(
      found.is_exact<double>() ? "fitted exactly, with a misfit of " : "a misfit of ",
      digits(found.misfit, 4),
      lower_bound > 0 ? text(", where no such model is below ", digits(lower_bound, 4)) : "");
}

}  // namespace eigenscape::detail
