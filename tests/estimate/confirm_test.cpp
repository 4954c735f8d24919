// Refine-and-confirm, on made-up landscapes whose minima are known.
#include "estimate/confirm.hpp"

#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using detail::Ending;
using detail::Refinement;

class ConfirmTest : public testing::Test {
 protected:
  Refinement run(const detail::LocalMethod<double>& descend) {
    model.descend = model.restart = model.settle = [&](Matrix<double>& point) {
      ++descents;
      return descend(point);
    };
    return detail::refine_and_confirm(X, model, {.certify = false}, budget);
  }

  /// Every start ends at the truth. Shuffled data leave the second misfit.
  detail::LocalMethod<double> one_basin(double misfit, double shuffled) {
    return [=, this](Matrix<double>& point) {
      point = truth;
      return Refinement{.misfit = std::ranges::is_sorted(data) ? misfit : shuffled,
                        .iterations = 1};
    };
  }

  /// Every start is a minimum.
  static detail::LocalMethod<double> flat(double misfit) {
    return [=](Matrix<double>& /*point*/) { return Refinement{.misfit = misfit}; };
  }

  Matrix<double> truth = random_matrix<double>(20, 1, 1);
  Matrix<double> X = random_matrix<double>(20, 1, 2);
  std::vector<double> data{1, 2, 3, 4, 5, 6, 7, 8, 9};
  // The data are scarce, and the fits inexact and uncertified, so that no test needs a tangent.
  detail::FactorModel<double> model{
      .stacking = {20},
      .data = data,
      .numbers = 60,
      .descend = {},
      .roughly = [](Matrix<double>& /*point*/) { return Refinement{}; }};
  detail::Budget budget{{.max_products = 1}};
  int descents = 0;
};

TEST_F(ConfirmTest, AcceptsAndPolishesANoisyFitThatDrawsStartsBack) {
  model.polish = flat(0.25);
  const Refinement found = run(one_basin(0.2, 0.9));
  EXPECT_EQ(found.ending, Ending::stationary);
  EXPECT_EQ(found.misfit, 0.25);
  EXPECT_EQ(found.iterations, descents);
  EXPECT_EQ(distance(X, truth), 0);
  EXPECT_TRUE(std::ranges::is_sorted(data));
}

TEST_F(ConfirmTest, RejectsAFitThatOtherStartsMiss) {
  model.polish = flat(0);
  const Refinement found = run(flat(0.2));
  EXPECT_EQ(found.ending, Ending::rejected);
  EXPECT_TRUE(found.objection.starts_with("other starts"));
}

TEST_F(ConfirmTest, RejectsAFitThatShuffledDataMatch) {
  const Refinement found = run(one_basin(0.2, 0.2));
  EXPECT_EQ(found.ending, Ending::rejected);
  EXPECT_TRUE(found.objection.starts_with("shuffled"));
}

TEST_F(ConfirmTest, RejectsAMisfitOfBarelyEnoughData) {
  model.numbers = 28;
  EXPECT_TRUE(run(one_basin(0.01, 0.9)).objection.starts_with("with only 1.4 measurements"));
}

TEST_F(ConfirmTest, LeavesAMinimumThatALiftImproves) {
  bool is_lifted = false;
  model.roughly = [&](Matrix<double>& point) {
    is_lifted = is_lifted || point.cols() == 3;
    return Refinement{};
  };
  EXPECT_EQ(run([&](Matrix<double>& point) { return flat(is_lifted ? 0.1 : 0.2)(point); }).misfit,
            0.1);
  EXPECT_EQ(X.cols(), 1);
}

}  // namespace
}  // namespace eigenscape::test
