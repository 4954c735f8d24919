#include "eigenscape/matrix_market.hpp"

#include <unistd.h>
#include <zlib.h>

#include "core/host_memory.hpp"
#include "support/reference.hpp"

namespace eigenscape::test {
namespace {

using Complex = std::complex<double>;

/// Row after row.
template <class T>
std::vector<T> entries_of(const SparseMatrix<T>& A) {
  std::vector<T> entries(A.rows * A.cols);
  for (Index i = 0; i < A.rows; ++i) {
    for (Index p = A.offsets[i]; p < A.offsets[i + 1]; ++p) {
      entries[i * A.cols + A.indices[p]] += A.values[p];
    }
  }
  return entries;
}

template <class T = double>
std::vector<T> parsed(const std::string& rest) {
  return entries_of(parse_matrix_market<T>("%%MatrixMarket matrix " + rest));
}

TEST(MatrixMarket, FillsInEachSymmetry) {
  using Reals = std::vector<double>;
  EXPECT_EQ(parsed("array real general\n2 3\n1\n2\n3\n4\n5\n6\n"), (Reals{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(parsed("array integer symmetric\n2 2\n1\n2\n3\n"), (Reals{1, 2, 2, 3}));
  EXPECT_EQ(parsed("array real skew-symmetric\n2 2\n7\n"), (Reals{0, -7, 7, 0}));
  EXPECT_EQ(parsed("COORDINATE Pattern symmetric\r% note\r\r 2 2 1\r 1 2"), (Reals{0, 1, 1, 0}));
  EXPECT_EQ(parsed("coordinate real general\n1 1 2\n1 1 +1.\n1 1 2D0\n"), (Reals{3}));
  EXPECT_EQ(parsed<Complex>("coordinate complex hermitian\n2 2 1\n2 1 1 2\n"),
            (std::vector<Complex>{0, {1, -2}, {1, 2}, 0}));
}

TEST(MatrixMarket, RoundsTinyNumbersAndReadsFortranExponents) {
  const std::string zeros(400, '0');
  for (const auto& [word, value] : std::vector<std::pair<std::string, double>>{
           {"1e-400", 0},
           {"-1.5D-400", 0},
           {"+1e-" + std::string(400, '9'), 0},
           {"0." + zeros + "1", 0},
           {"0." + zeros + "1e+50", 0},
           {"1" + zeros + "e-400", 1},
           {"0e999", 0},
           {"4.9e-324", std::numeric_limits<double>::denorm_min()},
           {"-2.5e-310", -2.5e-310},
           {"+1.5d+03", 1500},
           {"0.25-300", 0.25e-300},
           {"-0.25+300", -0.25e300}}) {
    EXPECT_EQ(parsed("array real general\n1 1\n" + word), std::vector{value}) << word;
  }
  EXPECT_EQ(parsed<float>("array real general\n2 1\n1e-60\n1e-40\n"), (std::vector{0.F, 1e-40F}));
}

TEST(MatrixMarket, NamesOverflow) {
  const std::string zeros(400, '0');
  for (const std::string& word :
       std::vector<std::string>{"1e400", "-1D+400", "0.1+400", "1" + zeros, "1" + zeros + "e-50"}) {
    EXPECT_TRUE(is_refused([&] { return parsed("array real general\n1 1\n" + word); },
                           "too large for double precision"));
  }
  EXPECT_TRUE(is_refused([] { return parsed<float>("array real general\n1 1\n1e39\n"); },
                         "too large for single precision"));
  EXPECT_TRUE(is_refused([&] { return parsed("array real general\n1 1" + zeros); },
                         "too large for an index"));
}

TEST(MatrixMarket, RefusesMalformedFilesByCause) {
  for (const auto& [rest, cause] : std::vector<std::pair<std::string, std::string>>{
           {"coordinate real general\n2 2 3\n1 1 1\n", "ends after 1"},
           {"coordinate real general\n2 2 1\n1 1", "truncated"},
           {"coordinate real general\n2 2 1\n3 1 1\n", "line 3: the row index is 3"},
           {"coordinate real general\n2 2 1\n1 1 1,5\n", "'1,5'"},
           {"coordinate real general\n2 2 1\n1 1 +-1\n", "'+-1'"},
           {"coordinate real general\n2 2 1\n1 1 1.5-3\n", "'1.5-3'"},
           {"coordinate real general\n2 2 1\n1 1 1e-400x\n", "'1e-400x'"},
           {"coordinate real general\n2 2 1\n1 1 1 0\n", "unexpected '0'"},
           {"coordinate real general\n2 2 1\n1 1 1\n2 2 1\n", "more than the 1 entries"},
           {"coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "Keep one triangle"},
           {"coordinate complex general\n1 1 1\n1 1 1 1\n", "is complex"},
           {"array real general\n9000000 9000000\n1\n", "too large"},
           {"coordinate real general\n9 9 9000000000000\n", "too large"},
           {"coordinate quaternion general\n", "'quaternion'"}}) {
    const std::string& contents = rest;
    EXPECT_TRUE(is_refused([&] { return parsed(contents); }, cause));
  }
}

TEST(MatrixMarket, ReadsGzipAndRefusesWhatIsCutShortOrTooLarge) {
  const std::string path = testing::TempDir() + std::to_string(getpid()) + ".mtx.gz";
  gzFile file = gzopen(path.c_str(), "wb");
  gzputs(file, "%%MatrixMarket matrix array real general\n1 2\n1.5\n2.5\n");
  gzclose(file);
  EXPECT_EQ(entries_of(read_matrix_market(path)), (std::vector<double>{1.5, 2.5}));
  EXPECT_TRUE(read_matrix_market_header(path).is_dense);

  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 9);
  EXPECT_TRUE(is_refused([&] { return read_matrix_market(path); }, "truncated or damaged"));
  std::filesystem::resize_file(path, 2 * static_cast<std::uintmax_t>(detail::installed_bytes()));
  EXPECT_TRUE(is_refused([&] { return read_matrix_market(path); }, "its text needs"));
  std::filesystem::remove(path);
  EXPECT_TRUE(is_refused([&] { return read_matrix_market(path); }, "No such file"));
}

}  // namespace
}  // namespace eigenscape::test
