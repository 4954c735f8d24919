#include "certificate/bounds.hpp"

#include "core/text.hpp"

namespace eigenscape {

std::string_view name(Verdict verdict) {
  switch (verdict) {
    case Verdict::optimal:
      return "optimal";
    case Verdict::tie:
      return "tie";
    case Verdict::saddle:
      return "saddle";
    case Verdict::unconverged:
      return "unconverged";
    case Verdict::undecided:
      break;
  }
  return "undecided";
}

namespace detail {

double value_error(double residual, double gap) {
  return gap > 0 ? 2 * residual * (residual / (gap + std::hypot(gap, 2 * residual)))
                 : residual - gap;
}

namespace {

/// Davis and Kahan's bound on a sine.
double sine_bound(double residual, double gap) { return gap > 0 ? residual / gap : infinity; }

template <class T>
std::string_view tie_advice(double value, double margin) {
  if (std::abs(value) > margin) {
    return ", so the vectors are not unique; another k may avoid that";
  }
  return std::same_as<Real<T>, float>
             ? " or from zero; if such small values matter, use double precision"
             : " or from zero; values this small are below the accuracy of the run";
}

/// What a rank outside the wanted pairs means to the user.
template <class T>
double stated(const Findings<T>& found, double rank) {
  const ValueMap& map = found.value_map;
  const double value = found.which == Which::smallest ? -rank : rank;
  if (!map.pole) {
    const double beyond = map.eigenvalue(value) - found.centre.value_or(0);
    return found.centre && found.which == Which::largest ? -beyond : beyond;
  }
  const double distance = rank > 0 ? std::abs(map.gain) / rank : infinity;
  const double side = (found.which == Which::largest) == (map.gain > 0) ? 1 : -1;
  return found.which == Which::magnitude ? distance
                                         : *map.pole + side * distance - found.centre.value_or(0);
}

template <class T>
bool is_next_above_bound(const Findings<T>& found) {
  // A higher rank is a larger eigenvalue, unless the gain or a pole turns that round.
  const bool rises = (found.which == Which::largest) == (found.value_map.gain > 0);
  const bool has_pole = found.value_map.pole.has_value();
  return found.centre || (found.which == Which::magnitude ? has_pole : rises == has_pole);
}

template <class T>
double most_rounding(const Findings<T>& found) {
  return std::ranges::max(found.pairs, {}, &Finding::rounding).rounding;
}

template <class T>
std::string explain(const Certificate<T>& certificate, const Findings<T>& found) {
  const Index k = found.count();
  const Finding& last = found.pairs.back();
  const double reach = std::max(last.slack, found.judgement.bound - found.rank(last.value));
  const double margin = found.value_map.error(last.value, reach) + most_rounding(found);
  const std::string estimate = digits(certificate.next_estimate, 7);
  const std::string bound = digits(certificate.next_bound, 7);
  const bool is_bounded = std::isfinite(certificate.next_bound);
  const std::string limit =
      found.centre ? text("; no other lies within ", bound, " of the shift")
                   : text("; the next is at ", is_next_above_bound(found) ? "least " : "most ",
                          bound, found.which == Which::magnitude ? " in size" : "");
  const std::string chance =
      certificate.failure_probability > 0
          ? text(" (failure probability at most ", digits(certificate.failure_probability, 2), ")")
          : "";
  switch (certificate.verdict) {
    case Verdict::optimal:
      return text("no ", found.noun, " is missed", chance, is_bounded ? limit : "");
    case Verdict::tie:
      return text("no ", found.noun, " is missed by more than ", digits(margin, 2), chance,
                  ", but value ", k, " is not separated from the next",
                  tie_advice<T>(certificate.values.back(), margin));
    case Verdict::saddle:
      return text(
          found.noun[0] == 'e' ? "an " : "a ", found.noun, " is missed: a vector outside these ",
          found.centre ? text("comes within ", estimate, " of the shift") : "reaches " + estimate,
          ", and value ", k, " is ", digits(certificate.values.back(), 7));
    case Verdict::unconverged:
      return text(k - found.converged(), " of ", k,
                  " residuals exceed the tolerance; solve further or raise tol");
    case Verdict::undecided:
      break;
  }
  if (found.judgement.verdict == Verdict::saddle) {
    return text("rounding in the factors hides whether value ", k,
                " or the next comes first. Try another k");
  }
  if (found.is_too_stiff) {
    return "a part of the matrix is so much stiffer than the rest that rounding in the factors may "
           "hide one of its values. Scale or eliminate the stiff unknowns";
  }
  if (found.is_only_screened) {
    return "probes found no missed eigenvalue, but a proof needs the Cholesky factor of the mass "
           "matrix, which is an operator or too large to factorise";
  }
  return text("the budget ended before a missed ", found.noun, " could be ruled out",
              is_bounded ? limit : "", ". Raise max_products or the time limit, or try another k");
}

/// The bounds that would hold if the operator were exact, with the value errors in its own units.
template <class T>
void bound_errors(const Findings<T>& found, Certificate<T>& certificate) {
  const std::vector<Finding>& pairs = found.pairs;
  const auto gap = [&](Index s) { return found.rank(pairs[s].value) - found.judgement.bound; };
  for (Index s = 0; s < found.count(); ++s) {
    certificate.value_errors.push_back(value_error(pairs[s].slack, gap(s)) + pairs[s].floor);
    // Pairs that were solved for together share a slack, and turn together.
    if (s + 1 == found.count() || pairs[s].slack != pairs[s + 1].slack) {
      certificate.subspace_error += sine_bound(pairs[s].slack, gap(s));
    }
  }
  for (Index s = 0; s < found.count(); ++s) {
    double isolation = gap(s);
    for (Index t = 0; t < found.count(); ++t) {
      const double apart = std::abs(pairs[s].value - pairs[t].value) - certificate.value_errors[t];
      isolation = t == s ? isolation : std::min(isolation, apart);
    }
    certificate.vector_errors.push_back(sine_bound(pairs[s].residual + pairs[s].floor, isolation));
  }
}

/// Factors are exact for a slightly different matrix, which moves values and turns vectors.
template <class T>
void allow_for_rounding(const Findings<T>& found, Certificate<T>& certificate) {
  const std::vector<double>& values = certificate.values;
  const double rounding = most_rounding(found);
  const auto gap_to = [&](double next, Index s) {
    const bool is_size = found.centre || found.which == Which::magnitude;
    const double value = is_size ? std::abs(values[s] - found.centre.value_or(0)) : values[s];
    return std::abs(next - value) - 2 * found.pairs[s].rounding;
  };
  const auto gap = [&](Index s) { return gap_to(certificate.next_bound, s); };
  if (rounding == 0) {
    return;
  }
  for (Index s = 0; s < found.count(); ++s) {
    double isolation = gap(s);
    double move = 0;
    for (Index t = 0; t < found.count(); ++t) {
      const double apart = std::abs(values[s] - values[t]);
      isolation = t == s ? isolation : std::min(isolation, apart);
      // Values that rounding may swap share their allowance.
      move = apart <= found.pairs[t].rounding ? std::max(move, found.pairs[t].rounding) : move;
    }
    certificate.value_errors[s] += move;
    certificate.vector_errors[s] += sine_bound(rounding, isolation - 2 * rounding);
    if (certificate.verdict == Verdict::optimal && gap(s) <= 0) {
      certificate.verdict = Verdict::tie;
    }
  }
  certificate.subspace_error += sine_bound(rounding, gap(found.count() - 1));
  if (certificate.verdict == Verdict::saddle &&
      gap_to(certificate.next_estimate, found.count() - 1) <= 0) {
    certificate.verdict = Verdict::undecided;
  }
  certificate.next_bound += is_next_above_bound(found) ? -rounding : rounding;
}

}  // namespace

template <Scalar T>
Certificate<T> write_certificate(const Findings<T>& found) {
  Certificate<T> certificate;
  certificate.verdict = found.converged() < found.count() && !found.is_untested
                            ? Verdict::unconverged
                            : found.judgement.verdict;
  certificate.failure_probability = found.judgement.failure_probability;
  certificate.next_estimate = stated(found, found.judgement.estimate);
  certificate.next_bound = stated(found, found.judgement.bound + found.pairs.back().floor);
  bound_errors(found, certificate);
  for (Index s = 0; s < found.count(); ++s) {
    const Finding& pair = found.pairs[s];
    certificate.values.push_back(found.value_map.eigenvalue(pair.value));
    certificate.residuals.push_back(pair.stated_residual);
    certificate.value_errors[s] = found.value_map.error(pair.value, certificate.value_errors[s]);
    if (found.value_map.pole) {  // The inverse's floor does not cover the value's own rounding.
      certificate.value_errors[s] += epsilon<T> * std::abs(certificate.values[s]);
    }
  }
  allow_for_rounding(found, certificate);
  if (certificate.verdict == Verdict::tie) {
    certificate.subspace_error = infinity;
  }
  certificate.message = explain(certificate, found);
  return certificate;
}

#define INSTANTIATE(T) template Certificate<T> write_certificate(const Findings<T>&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace detail
}  // namespace eigenscape
