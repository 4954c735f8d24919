// CSR and CSC arrays are refused if and only if they are broken. The others multiply correctly.
#include <array>
#include <limits>

#include "backend/cpu/cpu_backend.hpp"
#include "eigenscape/error.hpp"
#include "fuzz/targets.hpp"

namespace eigenscape::fuzz {
namespace {

/// Turns the fuzzer's bytes into choices. Past their end it gives zeros.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : bytes_(bytes) {}

  int below(int count) {
    return at_ < bytes_.size() ? static_cast<unsigned char>(bytes_[at_++]) % count : 0;
  }

  /// Mostly `sound`, and now and then a neighbour of it or an edge of the type.
  template <class I>
  I or_faulty(Index sound) {
    constexpr Index most = std::numeric_limits<I>::max();
    const std::array<Index, 8> faults{sound + 1, sound - 1, -1,           most,
                                      most - 1,  -most - 1, most / 2 + 1, sound + (Index{1} << 32)};
    const int choice = below(256);
    return static_cast<I>(choice < 248 ? sound : faults[choice - 248]);
  }

 private:
  std::string_view bytes_;
  std::size_t at_ = 0;
};

/// Whole numbers, so that every sum is exact in any order and precision.
template <class T>
T small_number(Index seed) {
  T value = static_cast<Real<T>>(seed * 5 % 7 - 3);
  if constexpr (detail::is_complex<T>) {
    value.imag(static_cast<Real<T>>(seed % 3 - 1));
  }
  return value;
}

template <class T, class I>
bool is_sound(const SparseRef<T, I>& A) {
  const bool by_rows = A.order == Order::row_major;
  const Index lines = by_rows ? A.rows : A.cols;
  if (std::min(A.rows, A.cols) < 0 || std::max(A.rows, A.cols) > Index{1} << 48 ||
      std::ssize(A.offsets) - 1 != lines || A.offsets[0] < 0 ||
      A.offsets[lines] > std::min(std::ssize(A.indices), std::ssize(A.values))) {
    return false;
  }
  for (Index line = 0; line < lines; ++line) {
    if (A.offsets[line] > A.offsets[line + 1]) {
      return false;
    }
  }
  return std::all_of(A.indices.begin() + A.offsets[0], A.indices.begin() + A.offsets[lines],
                     [&](I index) { return index >= 0 && index < (by_rows ? A.cols : A.rows); });
}

template <class T, class I>
Matrix<T> plain_product(const SparseRef<T, I>& A, const Matrix<T>& X, bool of_adjoint) {
  Matrix<T> Y(of_adjoint ? A.cols : A.rows, X.cols());
  for (Index line = 0; line + 1 < std::ssize(A.offsets); ++line) {
    for (Index p = A.offsets[line]; p < A.offsets[line + 1]; ++p) {
      const bool lines_are_outputs = (A.order == Order::row_major) != of_adjoint;
      const Index to = lines_are_outputs ? line : A.indices[p];
      const Index from = lines_are_outputs ? A.indices[p] : line;
      const T value = of_adjoint ? detail::conjugate(A.values[p]) : A.values[p];
      for (Index j = 0; j < X.cols(); ++j) {
        Y(to, j) += value * X(from, j);
      }
    }
  }
  return Y;
}

template <class T, class I>
void check_products(const SparseRef<T, I>& A, const detail::StoredMatrix<T>& stored, Index width) {
  const auto block = [&](Index rows) {
    Matrix<T> X(rows, width);
    std::generate_n(X.data(), rows * width, [p = rows]() mutable { return small_number<T>(++p); });
    return X;
  };
  const auto is_equal = [&](const Matrix<T>& Y, const Matrix<T>& expected) {
    return std::equal(Y.data(), Y.data() + Y.rows() * width, expected.data());
  };
  const Matrix<T> X = block(A.cols);
  const Matrix<T> U = block(A.rows);
  const Matrix<T> AX = plain_product(A, X, false);
  Matrix<T> image = U;
  Matrix<T> back = X;
  stored.multiply(X, image.view(), {}, false);
  require(is_equal(image, AX), "the product matches plain loops");
  // Its lines stand for the rows, symmetric or not.
  if (const auto form = A.rows == A.cols ? stored.hermitian_form() : nullptr) {
    form->multiply(X, image.view(), {}, true);
    require(is_equal(image, plain_product(A, X, A.order != Order::row_major)),
            "the product by slices or by the pattern matches plain loops");
  }
  stored.multiply_adjoint(U, back.view());
  require(is_equal(back, plain_product(A, U, true)), "the adjoint's product matches plain loops");
  // The sums of the Gram product may outgrow the whole numbers of single precision.
  if (sizeof(Real<T>) == 8 && stored.multiply_gram(X, back.view(), {}, false)) {
    require(is_equal(back, plain_product(A, AX, true)), "the Gram product matches plain loops");
  }
}

template <class T, class I>
void build_and_check(Choices& choices) {
  const bool by_rows = choices.below(2) == 0;
  const Index width = 1 + choices.below(18);
  const detail::Cpu cpu{
      .threads = 1 + choices.below(3), .work_per_thread = 1, .streams = choices.below(2) == 1};
  const int lines = 1 + choices.below(20);
  const int length = choices.below(2) == 0 ? lines : 1 + choices.below(40);
  const int longest = choices.below(16) == 15 ? 250 : 8;  // Long lines have kernels of their own.
  const auto claimed_lines = choices.or_faulty<Index>(lines);
  const auto claimed_length = choices.or_faulty<Index>(length);

  std::vector<I> offsets(std::clamp<Index>(choices.or_faulty<Index>(lines + 1), 0, lines + 2));
  Index entries = 0;
  for (I& offset : offsets) {
    entries += choices.below(longest);
    offset = choices.or_faulty<I>(entries);
  }
  std::vector<I> indices(std::clamp<Index>(choices.or_faulty<Index>(entries), 0, entries + 1));
  std::vector<T> values(std::clamp<Index>(choices.or_faulty<Index>(entries), 0, entries + 1));
  std::ranges::generate(indices, [&] { return choices.or_faulty<I>(choices.below(length)); });
  std::ranges::generate(values, [p = entries]() mutable { return small_number<T>(++p); });
  const SparseRef<T, I> A{by_rows ? claimed_lines : claimed_length,
                          by_rows ? claimed_length : claimed_lines,
                          offsets,
                          indices,
                          values,
                          by_rows ? Order::row_major : Order::column_major};

  std::shared_ptr<const detail::StoredMatrix<T>> stored;
  try {
    stored = detail::cpu_matrix(A, cpu);
  } catch (const InvalidArgument&) {
    require(!is_sound(A), "sound arrays are accepted");
    return;
  }
  require(is_sound(A), "broken arrays are refused");
  // Operators refuse an empty side, and the back end a block that memory cannot hold.
  if (std::min(A.rows, A.cols) > 0 && claimed_length < 100) {
    check_products(A, *stored, width);
  }
}

template <class T>
void with_either_index(Choices& choices) {
  choices.below(2) == 0 ? build_and_check<T, std::int32_t>(choices)
                        : build_and_check<T, std::int64_t>(choices);
}

}  // namespace

void sparse_arrays(std::string_view bytes) {
  const std::array targets{with_either_index<float>, with_either_index<double>,
                           with_either_index<std::complex<float>>,
                           with_either_index<std::complex<double>>};
  Choices choices(bytes);
  targets[choices.below(4)](choices);
}

}  // namespace eigenscape::fuzz
