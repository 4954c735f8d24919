#include "backend/cpu/sliced_octets.hpp"

#include <utility>

#include "backend/cpu/host_block.hpp"

namespace eigenscape::detail {
namespace {

static_assert(Octets::width == octet);

template <class T>
class SlicedOctets final : public Octets {
 public:
  SlicedOctets(const SlicedRows<T>& slices, GatherTerms terms, MatrixRef<T> vectors, const Cpu& cpu)
      : slices_(slices), terms_(terms), cpu_(cpu), rows_(vectors.rows) {
    // The factor goes into the values, which may else be out of a float's range.
    const std::span<const T> values = slices.values();
    if (!values.empty()) {
      values_ = host_block<float>(std::ssize(values), 1, Order::column_major);
      narrow({values.data(), values_.rows, 1}, std::exchange(terms_.alpha, 1), values_);
    }
    const Index groups = (vectors.cols + octet_group - 1) / octet_group;
    vectors_ = host_block<float>(rows_, groups * octet_group, Order::column_major);
    narrow(vectors, 1, vectors_);
    scaled_ = terms.scaling != nullptr ? SlicedOctets::allocate() : Tall<float>{};
  }

  [[nodiscard]] Tall<float> allocate() const override {
    return host_block<float>(rows_, octet, Order::row_major);
  }

  void fill_random(View<float> Y, RandomColumns source) const override {
    const RandomColumn column(source, 0);
    sweep(0, [&](Range rows, double* /*sums*/) {
      for (Index p = rows.first * octet; p < rows.last * octet; ++p) {
        Y.data[p] = column.at<float>(p);
      }
    });
  }

  void multiply(MatrixRef<float> X, View<float> Y) const override {
    if (terms_.scaling != nullptr) {
      sweep(0, [&](Range rows, double* /*sums*/) {
        for (Index i = rows.first; i < rows.last; ++i) {
          const auto factor = static_cast<float>(terms_.scaling[i]);
          std::transform(&X(i, 0), &X(i, 0) + octet, &scaled_(i, 0),
                         [=](float entry) { return factor * entry; });
        }
      });
      X = scaled_;
    }
    run_pieces(slices_.parts(), slices_.windows_each(), [&](int window) {
      cpu_.table->slices32(slices_.template job<float>(window, values_.data, octet, X.data),
                           Y.data + slices_.rows_of(window).first * octet, terms_);
    });
  }

  Numbers combine(View<float> Y, const Numbers& a, MatrixRef<float> X, const Numbers& b,
                  MatrixRef<float> Z) const override {
    const std::vector<float> of_y(a.begin(), a.end());
    const std::vector<float> of_x(b.begin(), b.end());
    const std::vector<double> sums = sweep(octet, [&](Range rows, double* products) {
      const Index i = rows.first;
      cpu_.table->octets.combine({&Y(i, 0), &X(i, 0), &Z(i, 0), rows.size()}, of_y.data(),
                                 of_x.data(), products);
    });
    Numbers products;
    std::ranges::copy(sums, products.begin());
    return products;
  }

  void project_out(View<float> Y) const override {
    const std::vector<double> dots = sweep(vectors_.cols * octet, [&](Range rows, double* sums) {
      for (Index j = 0; j < vectors_.cols; j += octet_group) {
        cpu_.table->octets.dots({&vectors_(rows.first, j), vectors_.col_stride}, &Y(rows.first, 0),
                                rows.size(), sums + j * octet);
      }
    });
    std::vector<float> factors(dots.size());
    std::ranges::transform(dots, factors.begin(),
                           [](double dot) { return -static_cast<float>(dot); });
    sweep(0, [&](Range rows, double* /*sums*/) {
      for (Index j = 0; j < vectors_.cols; j += octet_group) {
        cpu_.table->octets.updates({&vectors_(rows.first, j), vectors_.col_stride},
                                   &factors[j * octet], rows.size(), &Y(rows.first, 0));
      }
    });
  }

 private:
  /// Columns that `from` lacks become zeros.
  void narrow(MatrixRef<T> from, double factor, View<float> to) const {
    for_rows(cpu_, to.rows, to.cols, [&](Range rows) {
      for (Index j = 0; j < to.cols; ++j) {
        if (j >= from.cols) {
          std::fill_n(&to(rows.first, j), rows.size(), 0.0F);
          continue;
        }
        std::transform(&from(rows.first, j), &from(rows.first, j) + rows.size(), &to(rows.first, j),
                       [=](T entry) { return static_cast<float>(factor * entry); });
      }
    });
  }

  /// Calls visit(rows, sums) for runs of rows, on the threads that multiply them, and returns the
  /// totals of `count` sums.
  template <class Visit>
  std::vector<double> sweep(Index count, Visit visit) const {
    constexpr Index line = 64 / sizeof(double);
    const Index stride = count + line;
    const int each = slices_.windows_each();
    std::vector<double> sums(slices_.parts() * stride);
    run_parts(slices_.parts(), [&](int part) {
      const Range mine{slices_.rows_of(part * each).first,
                       slices_.rows_of((part + 1) * each - 1).last};
      for_each_chunk(mine, 2 * longest_run, [&](Range rows) { visit(rows, &sums[part * stride]); });
    });
    for (Index p = stride; p < std::ssize(sums); ++p) {
      sums[p % stride] += sums[p];
    }
    sums.resize(count);
    return sums;
  }

  const SlicedRows<T>& slices_;
  GatherTerms terms_;
  Cpu cpu_;
  Index rows_;
  Tall<float> values_;
  Tall<float> vectors_;
  Tall<float> scaled_;
};

}  // namespace

template <class T>
OctetsPointer sliced_octets(const SlicedRows<T>& slices, GatherTerms terms, MatrixRef<T> vectors,
                            const Cpu& cpu) {
  return std::make_unique<SlicedOctets<T>>(slices, terms, vectors, cpu);
}

template OctetsPointer sliced_octets(const SlicedRows<float>&, GatherTerms, MatrixRef<float>,
                                     const Cpu&);
template OctetsPointer sliced_octets(const SlicedRows<double>&, GatherTerms, MatrixRef<double>,
                                     const Cpu&);

}  // namespace eigenscape::detail
