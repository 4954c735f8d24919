#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using landscape::Model;

template <class T>
class SimulateTest : public testing::Test {};

TYPED_TEST_SUITE(SimulateTest, Scalars);

TYPED_TEST(SimulateTest, AmpleDataGiveTheShiftedPopulationAfterTheSimulationIsGone) {
  using T = TypeParam;
  const Matrix<T> I = detail::identity<T>(3);
  const auto F = wide(random_matrix<T>(3, 1, 1));
  for (const Model model : {Model::matrix_sensing, Model::matrix_completion, Model::phase_retrieval,
                            Model::quadratic_sensing}) {
    for (const bool design : {true, false}) {
      landscape::SimulationOptions options{.m = 20'001, .design = design};
      if (model == Model::matrix_completion) {
        options = {.p = 1};
      }
      const auto draw = [&] {
        return landscape::simulate<T>(model, random_matrix<T>(3, 1, 1), options);
      };
      const Operator<T> Y = draw().surrogate;

      const auto mean = detail::combination(1, times(F, adjoint(F)), draw().shift, wide(I));

      EXPECT_LT(distance(wide(Y * I), mean), 0.1);
    }
  }
}

}  // namespace
}  // namespace eigenscape::test
