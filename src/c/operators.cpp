#include <algorithm>
#include <vector>

#include "c/handle.hpp"

namespace eigenscape::detail {
namespace {

/// `make` is given a zero of the number type, and returns the handle's contents.
template <class Make>
int make_handle(int type, Index rows, Index cols, eigenscape_operator** handle, Make make) {
  return as_code([&] {
    require_given(handle, "the place for the operator");
    *handle = nullptr;
    if (rows < 1 || cols < 1) {
      refuse("the matrix is ", rows, " x ", cols, ". Give it at least one row and one column.");
    }
    const auto contents = [&]() -> eigenscape_operator {
      switch (type) {
        case EIGENSCAPE_FLOAT:
          return make(float{});
        case EIGENSCAPE_DOUBLE:
          return make(double{});
        case EIGENSCAPE_COMPLEX_FLOAT:
          return make(std::complex<float>{});
        case EIGENSCAPE_COMPLEX_DOUBLE:
          return make(std::complex<double>{});
        default:
          refuse("type is ", type, ". Pass EIGENSCAPE_DOUBLE, or another of the four types.");
      }
    };
    *handle = std::make_unique<eigenscape_operator>(contents()).release();
    return EIGENSCAPE_OK;
  });
}

template <class I>
struct CsrPattern {
  std::span<const I> offsets;
  std::span<const I> indices;
  std::shared_ptr<std::vector<I>> copy = {};
};

template <class I>
CsrPattern<I> counted_from_zero(Index rows, Index cols, const I* offsets, const I* indices) {
  require_given(offsets, "offsets");
  const I base = offsets[0];
  if ((base != 0 && base != 1) || !std::is_sorted(offsets, offsets + rows + 1)) {
    refuse("the ", rows + 1, " offsets must start at 0 or 1, and never fall. Check them, and that ",
           "they are integers of ", 8 * sizeof(I), " bits.");
  }
  const Index count = offsets[rows] - base;
  if (count > 0) {
    require_given(indices, "indices");
  }
  if (base == 0) {
    return {{offsets, offsets + rows + 1}, {indices, indices + count}};
  }
  const I* stray = std::find_if(indices, indices + count, [&](I j) { return j < 1 || j > cols; });
  if (stray != indices + count) {
    refuse("index ", stray - indices + 1, " is ", *stray,
           ". The offsets start at 1, so the indices must run from 1 to ", cols, ".");
  }
  auto copy = std::make_shared<std::vector<I>>(rows + 1 + count);
  const auto less_one = [](I i) { return i - 1; };
  const auto middle = std::transform(offsets, offsets + rows + 1, copy->begin(), less_one);
  std::transform(indices, indices + count, middle, less_one);
  return {{copy->begin(), middle}, {middle, copy->end()}, copy};
}

template <class I>
int make_csr(int type, Index rows, Index cols, const I* offsets, const I* indices,
             const void* values, eigenscape_operator** A) {
  return make_handle(type, rows, cols, A, [&]<class T>(T) -> eigenscape_operator {
    const CsrPattern<I> pattern = counted_from_zero(rows, cols, offsets, indices);
    if (!pattern.indices.empty()) {
      require_given(values, "values");
    }
    const std::span entries(static_cast<const T*>(values), pattern.indices.size());
    return {pattern.copy,
            Operator<T>(SparseRef<T, I>{rows, cols, pattern.offsets, pattern.indices, entries})};
  });
}

template <class T>
std::function<void(const Product<T>&)> as_product(eigenscape_product function, void* context) {
  if (function == nullptr) {
    return {};
  }
  return [=](const Product<T>& product) {
    const auto& [x, y, device, stream] = product;
    // Fortran declares x(ldx, count), which must hold a lone column too.
    const int code = function(context, x.cols, x.data, std::max(x.col_stride, x.rows), y.data,
                              std::max(y.col_stride, y.rows));
    if (code != 0) {
      throw CallbackFailure(text("the callback returned ", code, "."));
    }
  };
}

}  // namespace
}  // namespace eigenscape::detail

int eigenscape_dense(int type, int64_t rows, int64_t cols, const void* entries, int order,
                     int64_t stride, eigenscape_operator** A) {
  using namespace eigenscape;
  return detail::make_handle(type, rows, cols, A, [&]<class T>(T) -> eigenscape_operator {
    detail::require_given(entries, "entries");
    const bool by_rows = order == EIGENSCAPE_ROW_MAJOR;
    if (!by_rows && order != EIGENSCAPE_COLUMN_MAJOR) {
      detail::refuse("order is ", order, ". Pass EIGENSCAPE_ROW_MAJOR or EIGENSCAPE_COLUMN_MAJOR.");
    }
    if (const Index length = by_rows ? cols : rows; stride < length) {
      detail::refuse("stride is ", stride, ". Pass at least ", length, ", the length of a ",
                     by_rows ? "row." : "column.");
    }
    return {nullptr, Operator<T>(MatrixRef<T>{static_cast<const T*>(entries), rows, cols,
                                              by_rows ? stride : 1, by_rows ? 1 : stride})};
  });
}

int eigenscape_csr(int type, int64_t rows, int64_t cols, const int32_t* offsets,
                   const int32_t* indices, const void* values, eigenscape_operator** A) {
  return eigenscape::detail::make_csr(type, rows, cols, offsets, indices, values, A);
}

int eigenscape_csr64(int type, int64_t rows, int64_t cols, const int64_t* offsets,
                     const int64_t* indices, const void* values, eigenscape_operator** A) {
  return eigenscape::detail::make_csr(type, rows, cols, offsets, indices, values, A);
}

int eigenscape_callback(int type, int64_t rows, int64_t cols, eigenscape_product apply,
                        eigenscape_product apply_adjoint, void* context, int takes_blocks,
                        eigenscape_operator** A) {
  using namespace eigenscape;
  return detail::make_handle(type, rows, cols, A, [&]<class T>(T) -> eigenscape_operator {
    detail::require_given(apply, "apply");
    return {nullptr, Operator<T>(Callback<T>{rows, cols, detail::as_product<T>(apply, context),
                                             detail::as_product<T>(apply_adjoint, context),
                                             takes_blocks != 0})};
  });
}

void eigenscape_free(eigenscape_operator* A) { delete A; }
