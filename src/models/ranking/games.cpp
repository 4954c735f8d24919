#include "models/ranking/games.hpp"

#include <atomic>
#include <numeric>

#include "core/text.hpp"
#include "eigenscape/runtime.hpp"

namespace eigenscape::detail {
namespace {

/// A table of all pairs is faster than sorting while it has no more cells for each game.
constexpr Index cells_per_game = 4;
/// Sums of such weights, and their squares, cannot overflow.
constexpr double heaviest = 1e100;

void check_list(std::span<const double> values, Index games, const char* name, double most,
                const char* remedy) {
  if (!values.empty() && std::ssize(values) != games) {
    refuse(name, " has ", values.size(), " entries for ", games, " comparisons. Give one each.");
  }
  const auto is_bad = [most](double value) { return !(value >= 0 && value <= most); };
  if (const auto bad = std::ranges::find_if(values, is_bad); bad != values.end()) {
    refuse(name, "[", bad - values.begin(), "] is ", *bad, ". ", remedy);
  }
}

}  // namespace

std::vector<double> units_of_covariates(MatrixRef<double> covariates, Index rows) {
  if (covariates.cols > 0 && covariates.rows != rows) {
    refuse("the covariates have ", covariates.rows, " rows for ", rows,
           " comparisons. Give a row to each, and a column to each covariate.");
  }
  std::vector<double> units(covariates.cols);
  for (Index c = 0; c < covariates.cols; ++c) {
    for (Index row = 0; row < rows; ++row) {
      if (!std::isfinite(covariates(row, c))) {
        refuse("covariates[", row, ", ", c, "] is ", covariates(row, c),
               ". Fill it in, or leave that comparison out.");
      }
      units[c] = std::max(units[c], std::abs(covariates(row, c)));
    }
  }
  std::ranges::replace(units, 0, 1);
  return units;
}

Games::Games(const Comparisons& given, FitJob& job) : given_(given) {
  const Numbering numbering(given.first, given.second, "comparison");
  const Index m = std::ssize(given.first);
  check_list(given.outcome, m, "outcome", 1, "Pass 1 if the first won, 0 if not, 0.5 for a tie.");
  check_list(given.weights, m, "weights", heaviest, "Pass counts of games, from 0 to 1e100.");
  units = units_of_covariates(given.covariates, m);
  has_shares_ = std::ranges::any_of(
      given.outcome, [](double y) { return std::min(std::abs(y - 0.5), std::min(y, 1 - y)) > 0; });
  if (has_shares_) {
    job.notice("some outcomes are not 0, 0.5 or 1, so all count as shares of wins, and not ties");
  }
  const Index n = numbering.count();
  std::vector<Link> links = units.empty() && n * n <= cells_per_game * m
                                ? merge_in_a_table(numbering)
                                : merge_by_sorting(numbering);
  if (std::erase_if(links, [](Link link) { return link.i == link.j; }) > 0) {
    job.notice("dropped the comparisons of an item with itself");
  }
  if (links.empty()) {
    refuse("no comparison is between two different items, with a weight above 0. Check the input.");
  }
  ids = close_gaps(links, numbering);
  pairs = LinkGraph(std::ssize(ids), std::move(links));
  for (const Tally& term : terms) {
    total += term;
  }
}

Tally Games::tally_in(Index row, bool is_turned) const {
  const double w = given_.weights.empty() ? 1 : given_.weights[row];
  const double y = given_.outcome.empty() ? 1 : given_.outcome[row];
  if (y == 0.5 && !has_shares_) {
    return {0, 0, w};
  }
  const double share = is_turned ? 1 - y : y;
  return {w * share, w * (1 - share), 0};
}

// Both merges list a link without terms for the comparisons of an item with itself.

std::vector<Link> Games::merge_in_a_table(const Numbering& numbering) {
  const Index n = numbering.count();
  const Index m = std::ssize(given_.first);
  const bool is_plain = given_.outcome.empty() && given_.weights.empty();
  // Each thread has a table, which must not cost more than its games.
  const int parts = static_cast<int>(std::clamp<Index>(m / (n * n), 1, Cpu{}.parts_for(m)));
  std::vector<std::vector<double>> tables(parts);
  const Index layers = given_.outcome.empty() ? 1 : 3;
  std::ranges::fill(tables, std::vector<double>(n * n * layers));
  run_parts(parts, [&](int part) {
    double* const cells = tables[part].data();
    const Index* const first = given_.first.data();
    const Index* const second = given_.second.data();
    const auto [begin, end] = share(m, part, parts);
    if (const Index low = numbering.id(0); is_plain && numbering.is_a_range()) {
      for (Index row = begin; row < end; ++row) {
        ++cells[(first[row] - low) * n + (second[row] - low)];
      }
      return;
    }
    for (Index row = begin; row < end; ++row) {
      const Tally tally = tally_in(row, false);
      double* const cell =
          cells + (numbering.place(first[row]) * n + numbering.place(second[row])) * layers;
      cell[0] += tally.wins;
      if (layers > 1) {
        cell[1] += tally.losses;
        cell[2] += tally.ties;
      }
    }
  });
  std::vector<Link> links;
  for (std::int32_t i = 0; i < n; ++i) {
    for (std::int32_t j = i; j < n; ++j) {
      Tally sum;
      for (const std::vector<double>& cells : tables) {
        const double* own = &cells[(i * n + j) * layers];
        const double* turned = &cells[(j * n + i) * layers];
        sum += layers == 1 ? Tally{own[0], turned[0], 0}
                           : Tally{own[0] + turned[1], own[1] + turned[0], own[2] + turned[2]};
      }
      if (sum.games() > 0) {
        links.push_back({i, j});
        terms.insert(terms.end(), i == j ? 0 : 1, sum);
      }
    }
  }
  return links;
}

std::vector<Link> Games::merge_by_sorting(const Numbering& numbering) {
  struct Game {
    std::int32_t higher;
    std::int32_t row;  ///< Its complement if the higher item came first.
  };
  const Index m = std::ssize(given_.first);
  const Index q = covariates();
  require_memory(static_cast<double>(m) * (110 + 8 * static_cast<double>(q)), "the ranking",
                 "Merge repeated games into weights.");
  const auto lower = [&](Index row) {
    return numbering.place(std::min(given_.first[row], given_.second[row]));
  };
  std::vector<Index> offsets(numbering.count() + 2);
  for (Index row = 0; row < m; ++row) {
    ++offsets[lower(row) + 2];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::vector<Game> games(m);
  for (std::int32_t row = 0; row < m; ++row) {
    const Index a = given_.first[row];
    const Index b = given_.second[row];
    games[offsets[lower(row) + 1]++] = {numbering.place(std::max(a, b)), a > b ? ~row : row};
  }
  const auto setting = [&](Game game, Index c) {
    return game.row < 0 ? -given_.covariates(~game.row, c) : given_.covariates(game.row, c);
  };
  const auto comes_before = [&](Game a, Game b) {
    for (Index c = 0; c < q && a.higher == b.higher; ++c) {
      if (setting(a, c) != setting(b, c)) {
        return setting(a, c) < setting(b, c);
      }
    }
    return a.higher < b.higher;
  };
  std::atomic<Index> next = 0;
  run_parts(Cpu{}.parts_for(m), [&](int /*part*/) {
    for (Index i = 0; (i = next++) < numbering.count();) {
      std::sort(games.begin() + offsets[i], games.begin() + offsets[i + 1], comes_before);
    }
  });

  std::vector<Link> links;
  terms.reserve(m);
  for (std::int32_t i = 0; i < numbering.count(); ++i) {
    const Game* last = nullptr;
    for (const Game& game : std::span(games).subspan(offsets[i], offsets[i + 1] - offsets[i])) {
      const Tally tally = tally_in(game.row < 0 ? ~game.row : game.row, game.row < 0);
      if (tally.games() == 0) {
        continue;
      }
      if (last == nullptr || last->higher != game.higher) {
        links.push_back({i, game.higher});
        first_terms_.insert(first_terms_.end(), q > 0 && game.higher != i ? 1 : 0,
                            std::ssize(terms));
      }
      if (game.higher != i) {
        if (last == nullptr || comes_before(*last, game)) {
          terms.emplace_back();
          for (Index c = 0; c < q; ++c) {
            z_.push_back(setting(game, c) / units[c]);
          }
        }
        terms.back() += tally;
      }
      last = &game;
    }
  }
  first_terms_.insert(first_terms_.end(), q > 0 ? 1 : 0, std::ssize(terms));
  return links;
}

Tally Games::tally_of(Index pair) const {
  Tally sum;
  for (Index term = terms_of(pair).first; term < terms_of(pair).last; ++term) {
    sum += terms[term];
  }
  return sum;
}

std::string Games::name(Index item) const {
  const Index id = ids[item];
  return id >= 0 && id < std::ssize(given_.names) ? text("'", given_.names[id], "'") : text(id);
}

std::string Games::covariate_name(Index c) const {
  return c < std::ssize(given_.covariate_names)
             ? text("the covariate '", given_.covariate_names[c], "'")
             : text("covariate ", c);
}

}  // namespace eigenscape::detail
