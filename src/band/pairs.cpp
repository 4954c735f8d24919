#include "band/pairs.hpp"

#include "api/result.hpp"
#include "core/text.hpp"
#include "solvers/ritz_pairs.hpp"

namespace eigenscape::detail {
namespace {

double sine_bound(const Mode& mode, double gap) {
  return gap > 0 ? mode.tilt + mode.spread / gap : infinity;
}

template <class T>
std::string verdict_in_words(const BandPairs<T>& found, Verdict verdict) {
  const Index count = std::ssize(found.modes);
  const std::string held =
      text("the band holds ", count, count == 1 ? " eigenvalue" : " eigenvalues");
  std::string proof = found.count
                          ? text(held, " by the count of negative pivots, and none is missed")
                          : text(held, ", and none is missed (failure probability at most ",
                                 digits(found.failure_probability, 2), ")");
  switch (verdict) {
    case Verdict::optimal:
      return proof;
    case Verdict::tie:
      return proof + ", but one is not separated from a value outside; another end may avoid that";
    case Verdict::unconverged:
      return text(std::ranges::count(found.modes, false, &Mode::passes), " of ", count,
                  " residuals exceed the tolerance; solve further or raise tol");
    default:
      if (found.count && count < *found.count) {
        return text("the run ended with ", count, " of the band's ", *found.count, " pairs found");
      }
      return found.count
                 ? "the values found do not bear out the count, as rounding has decided some. "
                   "Check that each unknown has stiffness or mass"
                 : "a missed eigenvalue could not be ruled out. Raise any limits, and pass "
                   "matrices by their entries";
  }
}

template <class T>
Certificate<T> band_certificate(const BandPairs<T>& found, Band band, double unit) {
  const std::vector<Mode>& modes = found.modes;
  Certificate<T> certificate;
  bool is_separated = true;
  for (std::size_t i = 0; i < modes.size(); ++i) {
    const Mode& mode = modes[i];
    const double outside =
        found.is_proven ? std::min(mode.value - found.below, found.above - mode.value) : 0;
    double nearest = outside;
    for (const std::size_t j : {i - 1, i + 1}) {
      if (j < modes.size()) {
        nearest = std::min(nearest, std::abs(mode.value - modes[j].value) - modes[j].error);
      }
    }
    is_separated = is_separated && outside > mode.error;
    certificate.values.push_back(mode.value * unit);
    certificate.value_errors.push_back(mode.error * unit);
    certificate.vector_errors.push_back(sine_bound(mode, nearest));
    certificate.subspace_error = std::hypot(certificate.subspace_error, sine_bound(mode, outside));
  }
  certificate.verdict = !std::ranges::all_of(modes, &Mode::passes) ? Verdict::unconverged
                        : !found.is_proven                         ? Verdict::undecided
                        : is_separated                             ? Verdict::optimal
                                                                   : Verdict::tie;
  if (certificate.verdict != Verdict::optimal) {
    certificate.subspace_error = infinity;
  }
  const double under = std::isinf(found.below) ? infinity : band.low - found.below * unit;
  const double over = std::isinf(found.above) ? infinity : found.above * unit - band.high;
  certificate.next_estimate = infinity;
  certificate.next_bound = found.is_proven ? std::max(0.0, std::min(under, over)) : 0;
  certificate.failure_probability = found.failure_probability;
  certificate.message = verdict_in_words(found, certificate.verdict);
  return certificate;
}

}  // namespace

template <Scalar T>
Eigenpairs<T> band_result(const Pencil<T>& pencil, BandPairs<T> found, Band band, bool certify) {
  const Space<T>& space = pencil.plain_space();
  const Index count = std::ssize(found.modes);
  const double stretch = std::sqrt(pencil.mass_scale());
  Eigenpairs<T> result;
  std::vector<double> values;
  for (const Mode& mode : found.modes) {
    values.push_back(mode.value);
    result.values.push_back(static_cast<Real<T>>(mode.value * pencil.unit() + 0.0));
    result.converged.push_back(mode.passes);
    result.resolved.push_back(std::abs(mode.value) > std::max(mode.error, mode.blur));
    if (!is_finite(result.values.back())) {
      refuse("eigenvalue ", values.size(),
             " overflows the matrix's number type. Scale the matrix down.");
    }
  }
  Certificate<T> certificate = band_certificate(found, band, pencil.unit());
  for_each_chunk({0, count}, widest_group, [&](Range part) {
    const Block<T> X = found.vectors.columns(part.first, part.size());
    const Tall<T> R = pencil.residuals(X, {&values[part.first], &values[part.first] + part.size()});
    for (const double residual : space.norms(R)) {
      certificate.residuals.push_back(residual * stretch / pencil.matrix_scale());
      result.residuals.push_back(static_cast<Real<T>>(certificate.residuals.back()));
    }
    space.backend->scale_columns(X, std::vector<Wide<T>>(X.cols, stretch));
    make_largest_entries_positive<T>(space, X);
  });
  result.vectors = count > 0 ? space.deliver(found.vectors.columns(0, count))
                             : Matrix<T>(space.delivered_rows(), 0);

  Report& report = result.report = pencil.budget().report();
  if (certificate.ok()) {
    report.status = Status::converged;
  } else if (report.status == Status::converged && certificate.verdict == Verdict::unconverged) {
    report.status = Status::stagnated;
  }
  report.method = found.method;
  report.message = text(std::ranges::count(result.converged, true), " of ",
                        found.count.value_or(count), " pairs converged after ", report.products,
                        " products", found.remark, why_it_ended(report.status, false));
  if (certify) {
    result.certificate = std::move(certificate);
  }
  return result;
}

#define INSTANTIATE(T) \
  template Eigenpairs<T> band_result(const Pencil<T>&, BandPairs<T>, Band, bool);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape::detail
