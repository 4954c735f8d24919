#include <zlib.h>

#include <cerrno>
#include <memory>
#include <system_error>

#include "core/host_memory.hpp"
#include "core/scalars.hpp"
#include "core/text.hpp"
#include "eigenscape/matrix_market.hpp"
#include "eigenscape/pose_graph.hpp"

namespace eigenscape {
namespace {

using detail::refuse;

/// zlib passes a file that is not compressed through unchanged.
std::string contents_of(const std::filesystem::path& path, std::size_t enough) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) {
    refuse(std::generic_category().message(errno), ". Check the path.");
  }
  constexpr unsigned chunk = 1U << 18U;
  std::string contents;
  std::error_code has_no_size;
  if (const auto size = std::filesystem::file_size(path, has_no_size);
      !has_no_size && size < enough) {
    require_memory(static_cast<double>(size), "its text", "Use a larger machine.");
    contents.reserve(size + chunk);
  }
  for (int count = 1; count > 0 && contents.size() < enough;) {
    const std::size_t size = contents.size();
    if (size + chunk > contents.capacity()) {
      // A small file may unpack to any size. The text is held while it moves to twice the room.
      require_memory(3 * static_cast<double>(size), "unpacking the start of its text",
                     "Check the file, or unpack it first.");
    }
    contents.resize(size + chunk);
    count = gzread(file.get(), contents.data() + size, chunk);
    contents.resize(size + std::max(count, 0));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) {
    refuse(std::generic_category().message(errno), ". Check the path.");
  }
  if (status != Z_OK) {
    refuse("the compressed data is truncated or damaged. Fetch or write the file again.");
  }
  return contents;
}

template <class Parse>
auto parse_file(const std::filesystem::path& path, std::size_t enough, Parse parse) {
  try {
    return parse(contents_of(path, enough));
  } catch (const InvalidArgument& error) {
    refuse(path.string(), ": ", error.what());
  }
}

}  // namespace

MatrixMarketHeader read_matrix_market_header(const std::filesystem::path& path) {
  return parse_file(path, std::size_t{1} << 24U, parse_matrix_market_header);
}

template <Scalar T>
SparseMatrix<T> read_matrix_market(const std::filesystem::path& path) {
  return parse_file(path, std::string::npos, parse_matrix_market<T>);
}

PoseGraph read_pose_graph(const std::filesystem::path& path) {
  return parse_file(path, std::string::npos, parse_pose_graph);
}

#define INSTANTIATE(T) template SparseMatrix<T> read_matrix_market<T>(const std::filesystem::path&);
EIGENSCAPE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigenscape
