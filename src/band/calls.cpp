// The public calls of band.hpp.
#include "api/within.hpp"
#include "band/methods.hpp"
#include "core/text.hpp"
#include "operators/affine_map.hpp"
#include "transforms/counter.hpp"
#include "transforms/inverter.hpp"

namespace eigenscape {
namespace detail {
namespace {

void check_band(Band band, const TeamPointer& team) {
  if (team) {
    team->require_same(setting("the band's low end", band.low) +
                       setting("its high end", band.high));
  }
  if (!(band.low <= band.high)) {
    refuse("the band runs from ", band.low, " to ", band.high,
           ". Give two numbers, the lower one first.");
  }
}

/// A shift lets the mass matrix be singular, and one pair always fits.
template <class T>
Request<T> factor_request(const Operator<T>& A, const EigenpairOptions<T>& options, double near) {
  Request<T> request{{options}, 1, {.proves_mass = true}};
  request.near = near;
  request.which = Which::magnitude;
  check_request(A, request);
  return request;
}

/// What work(pencil) returns, for matrices that have entries or can be formed.
template <class T, class Work>
auto with_entries(const Operator<T>& A, const FactorOptions<T>& options, double near,
                  std::string_view refusal, Work work) {
  const TeamPointer& team = A.map()->domain().team;
  return jointly(team, [&]() -> std::optional<decltype(work(std::declval<Pencil<T>&>()))> {
    const Request<T> request = factor_request<T>(
        A, {.mass = options.mass, .time_limit = options.time_limit, .poll = options.poll}, near);
    Budget budget = budget_of(request, team);
    Pencil<T> pencil = checked_pencil(A, request, budget);
    check_down_to(std::abs(near), A, request, pencil);
    try {
      budget.check();
      if (A.rows() <= Pencil<T>::largest_formed) {
        pencil.store();
      }
      if (!pencil.has_entries() || pencil.lacks_root()) {
        refuse(refusal);
      }
      return work(pencil);
    } catch (const Interruption&) {
      return std::nullopt;
    }
  });
}

template <class T>
void check_band_options(const EigenpairOptions<T>& options) {
  for (const auto& [is_set, name] : {std::pair{options.which != Which::largest, "which"},
                                     {options.near.has_value(), "near"},
                                     {options.inverse.has_value(), "inverse"},
                                     {options.preconditioner.has_value(), "preconditioner"},
                                     {is_given(options.start), "start"},
                                     {options.method != Method::automatic, "method"},
                                     {is_given(options.output), "output"}}) {
    if (is_set) {
      refuse("a band takes no ", name, ": its two ends say what is wanted. Leave one of them out.");
    }
  }
}

template <class T>
BandPairs<T> find_band(Pencil<T>& pencil, const Request<T>& request, Band band) {
  try {
    pencil.budget().check();
    if (pencil.space().size <= Pencil<T>::worth_storing || pencil.has_singular_mass()) {
      pencil.store();
    }
  } catch (const Interruption&) {
    return {.method = "slicing"};
  }
  if (!pencil.has_entries() && pencil.has_singular_mass()) {
    refuse(
        "the mass matrix is singular, so a band needs factors, which these matrices do not allow. "
        "Pass their entries.");
  }
  return pencil.has_entries() ? band_by_slices(pencil, request, band)
                              : band_by_filter(pencil, request, band);
}

}  // namespace
}  // namespace detail

template <Scalar T>
Eigenpairs<T> eigenpairs(const Operator<T>& A, Band band, const EigenpairOptions<T>& options) {
  using namespace detail;
  const TeamPointer& team = A.map()->domain().team;
  return jointly(team, [&] {
    check_band(band, team);
    check_band_options(options);
    const Request<T> request = factor_request(A, options, 0);
    Budget budget(limits_of(options, request.conventions, default_budget(A.rows(), 0), team));
    Pencil<T> pencil = checked_pencil(A, request, budget);
    check_down_to(std::max({0.0, band.low, -band.high}), A, request, pencil);
    return band_result(pencil, find_band(pencil, request, band), band, options.certify);
  });
}

template <Scalar T>
std::optional<Index> count(const Operator<T>& A, Band band, const FactorOptions<T>& options) {
  using namespace detail;
  check_band(band, {});
  constexpr std::string_view refusal =
      "an exact count needs factors, and these matrices are operators that are too large to form, "
      "or are not in one machine's memory. Pass their entries, or find the pairs in the band.";
  return with_entries(A, options, 0, refusal, [&](Pencil<T>& pencil) {
    const auto [low, high] = Counter<T>(pencil).ends_of(band);
    return high.below - low.below;
  });
}

template <Scalar T>
std::optional<Operator<T>> factorise(const Operator<T>& A, double near,
                                     const FactorOptions<T>& options) {
  using namespace detail;
  constexpr std::string_view refusal =
      "these matrices are operators that are too large to form, or are not in one machine's "
      "memory, so they have no factors. Pass their entries.";
  return with_entries(A, options, near, refusal, [&](Pencil<T>& pencil) {
    const Inverse<T> inverse = Inverter<T>(pencil, nullptr, false).at(near / pencil.unit());
    return Operator<T>(affine(pencil.matrix_scale(), inverse.map));
  });
}

#define INSTANTIATE(T)                                                                     \
  template Eigenpairs<T> eigenpairs(const Operator<T>&, Band, const EigenpairOptions<T>&); \
  template std::optional<Index> count(const Operator<T>&, Band, const FactorOptions<T>&);  \
  template std::optional<Operator<T>> factorise(const Operator<T>&, double,                \
                                                const FactorOptions<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
