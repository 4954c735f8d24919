// What only a GPU has: kernels that need large matrices, device pointers, streams and little
// memory.
#include "eigenscape/cuda.hpp"

#include <cstdlib>
#include <thread>

#include "backend/cuda/kernels.hpp"
#include "support/devices.hpp"

namespace eigenscape::test {
namespace {

namespace gpu = detail::gpu;

template <class T>
Matrix<T> noise(Index rows, Index cols, std::uint64_t seed) {
  Matrix<T> A(rows, cols);
  detail::cpu_backend<T>()->fill_random(A.view(), {seed}, 0);
  return A;
}

template <class T>
Small<T> sum_of(const gpu::Gpu& card, const gpu::Terms<T>& terms) {
  const auto Y = backend<T>()->allocate(terms.first.rows, terms.first.cols, Order::column_major);
  gpu::Elementwise<T>::add_up(card, terms, Y, Y, {});
  return get(*backend<T>(), Y);
}

template <class T>
class CudaTest : public testing::Test {
 protected:
  std::shared_ptr<gpu::Gpu> card = std::make_shared<gpu::Gpu>(0, nullptr);
};
TYPED_TEST_SUITE(CudaTest, Scalars, );

TYPED_TEST(CudaTest, TheProductFromOneTriangleMatchesTheCpu) {
  using R = Real<TypeParam>;
  // The least size that gives each processor a tile, and one with ragged tiles.
  constexpr Index side = 512;
  Index tiles_down = 1;
  while (tiles_down * (tiles_down + 1) / 2 < this->card->card().processors) {
    ++tiles_down;
  }
  const Index n = tiles_down * side + (is_complex<TypeParam> ? 0 : 19);
  const auto S = plus_adjoint(noise<R>(n, n, 1));
  const auto there = put(*backend<R>(), S);
  for (const Index width : {is_complex<TypeParam> ? 1 : 5, 8}) {
    const auto X = noise<R>(n, width, 2);
    const auto terms = gpu::symmetric_product<R>(*this->card, there, put(*backend<R>(), X));
    if (!terms) {
      GTEST_SKIP() << "This card leaves the product to cuBLAS.";
    }
    EXPECT_LT(distance(sum_of(*this->card, *terms), wide(as_operator(S) * X)), 100 * epsilon<R>);
  }
}

TYPED_TEST(CudaTest, TheGramProductInOnePassMatchesTheCpu) {
  using T = TypeParam;
  constexpr Index block = 20'480 / sizeof(T);
  for (const auto& [n, width] : {std::array<Index, 2>{block - 3, 1}, {2 * block + 5, 2}}) {
    const auto S = noise<T>(n, 2051, 1);
    const auto X = noise<T>(n, width, 2);
    const auto weights = noise<Real<T>>(2051, 1, 3);
    const auto w = detail::as_span(weights.view());
    const auto terms =
        gpu::gram_product<T>(*this->card, put(*backend<T>(), S),
                             put(*backend<Real<T>>(), weights).data, put(*backend<T>(), X));
    if (!terms) {
      GTEST_SKIP() << "This card leaves the product to cuBLAS.";
    }
    const Matrix<T> A = adjoint(S);
    EXPECT_LT(distance(sum_of(*this->card, *terms), wide(weighted_gram(as_operator(A), w) * X)),
              100 * epsilon<T>);
    const Operator<T> by_rows(S.view().transposed(), device);
    EXPECT_LT(distance(wide(weighted_gram(by_rows, w) * X),
                       wide(weighted_gram(as_operator(S.view().transposed()), w) * X)),
              100 * epsilon<T>);
  }
}

TYPED_TEST(CudaTest, LongSparseRowsMatchTheCpuWhereverTheyStart) {
  using T = TypeParam;
  constexpr int cols = 3001;
  SparseMatrix<T> A{0, cols, {3}, {-1, -1, -1}};
  for (const int length : {509, 0, 513, 511, 1024, 512, 700, 700, 1, 0, 40'000, 2, 600}) {
    for (int p = 0; p < length; ++p) {
      A.indices.push_back(p % 3 == 0 ? 7 : p * 37 % cols);
    }
    A.offsets.push_back(static_cast<int>(A.indices.size()));
    ++A.rows;
  }
  const auto values = noise<T>(std::ssize(A.indices), 1, 1);
  A.values.assign(values.data(), values.data() + values.rows());
  for (const Index width : {1, 2, 3, 8, 19}) {
    const auto X = noise<T>(cols, width, 2);
    EXPECT_LT(distance(wide(placed(A) * X), wide(as_operator(A) * X)), 300 * epsilon<T>);
    EXPECT_LT(distance(wide(weighted_gram(placed(A)) * X), wide(weighted_gram(as_operator(A)) * X)),
              1000 * epsilon<T>);
  }
  // A row that two teams took would add the old Y twice.
  const auto fused = [&](const detail::Backend<T>& where) {
    const auto Y = put(where, noise<T>(A.rows, 5, 3));
    where.store(A.view())->precise()->multiply(put(where, noise<T>(cols, 5, 2)), Y, {2, 0, -1},
                                               false);
    return get(where, Y);
  };
  EXPECT_LT(distance(fused(*backend<T>()), fused(*detail::cpu_backend<T>())), 2 * epsilon<T>);
}

TYPED_TEST(CudaTest, SolvesInPlaceOnTheCallersStream) {
  using T = TypeParam;
  constexpr Index n = 700;
  const auto A = plus_adjoint(noise<T>(n, n, 1));
  const auto there = put(*backend<T>(), A);
  const auto output = put(*backend<T>(), Matrix<T>(n, 30));
  cudaStream_t stream = nullptr;
  gpu::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const auto top = eigenpairs(Operator<T>(there, cuda(0, stream)), 30, {.output = output});

  gpu::check(cudaStreamDestroy(stream));
  ASSERT_TRUE(top.ok()) << top.report.message;
  EXPECT_EQ(top.vectors.cols(), 0);
  const Small<T> V = get(*backend<T>(), output);
  const std::vector<double> values(top.values.begin(), top.values.end());
  EXPECT_LT(distance(times(wide(A), V), detail::scaled_columns(V, values)),
            10 * std::sqrt(epsilon<T>));
  EXPECT_NEAR(values[29], eigenpairs(A, 30).values[29], 1e4 * epsilon<T>);
}

TEST(Cuda, ABlockOverTheBuffersSizeIsRotatedInPlace) {
  const auto A = noise<float>(2'200'003, 17, 1);
  const auto C = wide(noise<float>(17, 16, 2));
  const auto there = put(*backend<float>(), A);
  backend<float>()->assign_product(there.columns(1, 16), there, C);
  Matrix<float> expected(A.rows(), 16);
  detail::cpu_backend<float>()->assign_product(expected.view(), A, C);
  EXPECT_LT(distance(get(*backend<float>(), there.columns(1, 16)), wide(expected)), 1e-6);
}

TEST(Cuda, RunningOutOfMemoryLeaksNothingAndTheNextCallWorks) {
  const auto in_use = [] {
    const gpu::Gpu card(0, nullptr);
    card.wait();
    std::uint64_t bytes = 0;
    gpu::check(cudaMemPoolGetAttribute(card.card().pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
    return bytes;
  };
  constexpr Index k = 2000;
  const auto n = static_cast<Index>(gpu::Gpu(0, nullptr).card().memory_bytes / sizeof(double) / k);
  const SparseMatrix<double> zero{n, n, std::vector<int>(n + 1)};
  EXPECT_TRUE(is_refused([&] { return eigenpairs(placed(zero), k); }, "out of memory"));
  EXPECT_EQ(in_use(), 0);
  EXPECT_TRUE(eigenpairs(placed(zero), 2).ok());
  EXPECT_EQ(in_use(), 0);
}

TEST(Cuda, ResultsOnTheGpuAreThereWhenTheCallReturns) {
  const auto from = put(*backend<double>(), noise<double>(1000, 3, 1));
  const auto to = put(*backend<double>(), Matrix<double>(1000, 3));
  backend<double>()->download(to, from);
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaSuccess);
}

TEST(Cuda, SentNumbersMayChangeAtOnce) {
  const auto card = std::make_shared<gpu::Gpu>(0, nullptr);
  std::vector<double> numbers{1, 2, 3};
  const auto sent = card->send<double>(numbers);
  numbers.assign(3, 0);
  EXPECT_EQ(card->fetch<double>(sent), (std::vector<double>{1, 2, 3}));
}

template <class... Parameters>
void call_driver(const char* name, Parameters... arguments) {
  void* address = nullptr;
  gpu::check(cudaGetDriverEntryPointByVersion(name, &address, 13'000, cudaEnableDefault));
  ASSERT_EQ(reinterpret_cast<CUresult (*)(Parameters...)>(address)(arguments...), CUDA_SUCCESS);
}

int last_gpu() {
  int count = 0;
  gpu::check(cudaGetDeviceCount(&count));
  return count - 1;
}

/// Through cuBLAS, cuSOLVER and cuSPARSE.
bool solves_on(int number) {
  const auto A = plus_adjoint(noise<double>(150, 150, 1));
  const auto S = compressed(A.view().columns(0, 5));
  return eigenpairs(Operator<double>(A.view(), cuda(number)), 60).ok() &&
         svd(Operator<double>(S.view(), cuda(number)), 1).ok();
}

TEST(Cuda, ASolveOnAnotherGpuMakesNoContextOnTheFirst) {
  if (last_gpu() == 0) {
    GTEST_SKIP() << "There is only one GPU.";
  }
  const auto opens_first = [] {
    unsigned flags = 0;
    int is_active = 1;
    if (solves_on(1)) {
      call_driver("cuDevicePrimaryCtxGetState", CUdevice{0}, &flags, &is_active);
    }
    return is_active;
  };
  // This style starts the program afresh.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("EIGENSCAPE_OPENS_NO_GPU", "1", 1);
  EXPECT_EXIT(std::_Exit(opens_first()), testing::ExitedWithCode(0), "");
  unsetenv("EIGENSCAPE_OPENS_NO_GPU");
}

TEST(Cuda, ASolveLeavesTheThreadsContextAsItWas) {
  const auto context = [] {
    CUcontext current = nullptr;
    call_driver("cuCtxGetCurrent", &current);
    return current;
  };
  const auto solve = [&] {
    CUcontext before = context();
    EXPECT_TRUE(solves_on(last_gpu()));
    EXPECT_EQ(context(), before);
  };
  // A new thread has none, and gets that of GPU 0 from any call that we leave to the default.
  std::thread([&] {
    solve();
    gpu::check(cudaSetDevice(0));
    solve();
  }).join();
}

TEST(Cuda, NamesWhatIsWrongWithADeviceOrItsArrays) {
  const auto A = detail::identity<std::complex<double>>(9);
  EXPECT_TRUE(is_refused([] { return cuda(99); }, "there is no GPU 99"));
  EXPECT_TRUE(
      is_refused([] { return gpu::check(cudaErrorInsufficientDriver); }, "Update the driver"));
  EXPECT_TRUE(is_refused([&] { return eigenpairs(placed(A), 1, {.mass = as_operator(A)}); },
                         "another device"));
  const auto there = put(*backend<double>(), Matrix<double>(9, 1));
  const MatrixRef<std::complex<double>> askew{
      reinterpret_cast<std::complex<double>*>(there.data + 1), 2, 2};
  EXPECT_TRUE(is_refused([&] { return Operator(askew, device); }, "multiple of 16 bytes"));
}

}  // namespace
}  // namespace eigenscape::test
