#include <array>
#include <cmath>
#include <map>
#include <set>

#include "core/small.hpp"
#include "eigenscape/pose_graph.hpp"
#include "io/lines.hpp"

namespace eigenscape {
namespace detail {
namespace {

using Pose = Matrix<double>;

constexpr char remark = '#';

struct Record {
  enum Kind { edge, vertex, fix, comment, other } kind;
  Index dimension;
  std::string tag;
};

Record record_of(Lines& lines) {
  std::string tag(lines.word());
  for (char& c : tag) {
    c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  }
  const Index dimension = tag.ends_with("_SE2") ? 2 : 3;
  return {tag == "EDGE_SE2" || tag == "EDGE_SE3:QUAT"       ? Record::edge
          : tag == "VERTEX_SE2" || tag == "VERTEX_SE3:QUAT" ? Record::vertex
          : tag == "FIX"                                    ? Record::fix
          : tag.starts_with(remark)                         ? Record::comment
                                                            : Record::other,
          dimension, tag};
}

/// g2o writes its numbers in the user's locale, and a comma has no other meaning in its files.
std::string with_points(std::string_view contents) {
  std::string changed(contents.substr(contents.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::ranges::replace(changed, ',', '.');
  return changed;
}

double finite(Lines& lines, std::string_view meaning) {
  const auto value = lines.number<double>(meaning);
  if (!std::isfinite(value)) {
    lines.fail("expected ", meaning, " but found ", value, ". Correct or delete that line.");
  }
  return value;
}

Pose read_pose(Lines& lines, Index d) {
  Pose G = identity<double>(d + 1);
  for (Index a = 0; a < d; ++a) {
    G(a, d) = finite(lines, "a coordinate");
  }
  if (d == 2) {
    const double angle = finite(lines, "an angle");
    G(0, 0) = G(1, 1) = std::cos(angle);
    G(0, 1) = -(G(1, 0) = std::sin(angle));
    return G;
  }
  std::array<double, 4> q{};  // x, y, z, w
  std::ranges::generate(q, [&] { return finite(lines, "a part of a quaternion"); });
  const double length = std::hypot(std::hypot(q[0], q[1], q[2]), q[3]);
  if (!std::isnormal(length)) {
    lines.fail("the quaternion has the length ", length, ". No turn is written 0 0 0 1.");
  }
  std::ranges::transform(q, q.begin(), [&](double part) { return part / length; });
  for (Index a = 0; a < 3; ++a) {
    const Index b = (a + 1) % 3;
    const Index c = (a + 2) % 3;
    G(a, a) = 1 - 2 * (q[b] * q[b] + q[c] * q[c]);
    G(a, b) = 2 * (q[a] * q[b] - q[c] * q[3]);
    G(b, a) = 2 * (q[a] * q[b] + q[c] * q[3]);
  }
  return G;
}

/// The matrix 4qqᵀ is linear in the rotation. Its longest column gives q most accurately.
std::array<double, 4> quaternion_of(const Pose& G) {
  std::array<std::array<double, 4>, 4> K{};
  K[3][3] = 1 + G(0, 0) + G(1, 1) + G(2, 2);
  Index longest = 3;
  for (Index a = 0; a < 3; ++a) {
    const Index b = (a + 1) % 3;
    const Index c = (a + 2) % 3;
    K[a][a] = 1 + G(a, a) - G(b, b) - G(c, c);
    K[a][b] = K[b][a] = G(a, b) + G(b, a);
    K[c][3] = K[3][c] = G(b, a) - G(a, b);
    longest = K[a][a] > K[longest][longest] ? a : longest;
  }
  std::array<double, 4> q = K[longest];
  const double unit = std::copysign(2 * std::sqrt(q[longest]), q[3]);
  std::ranges::transform(q, q.begin(), [&](double part) { return part / unit; });
  return q;
}

std::string vertex_line(Index id, const Pose& G) {
  constexpr int enough_digits = 15;
  const Index d = G.rows() - 1;
  std::string line = text(d == 2 ? "VERTEX_SE2 " : "VERTEX_SE3:QUAT ", id);
  const auto write = [&](double value) { line += text(' ', digits(value + 0.0, enough_digits)); };
  std::for_each_n(&G(0, d), d, write);
  if (d == 2) {
    write(std::atan2(G(1, 0), G(0, 0)));
  } else {
    std::ranges::for_each(quaternion_of(G), write);
  }
  return line + '\n';
}

/// 1/tr(I⁻¹). A direction without information makes it zero.
double isotropic(const Lines& lines, const Matrix<double>& information, Index first, Index size) {
  const Matrix<double> block = submatrix(information, first, first, size, size);
  if (const auto R = cholesky(block)) {
    const Matrix<double> root = upper_inverse(*R);
    return 1 / frobenius_inner(root, root);
  }
  constexpr double printed_rounding = 1e-5;
  const double raise = printed_rounding * std::sqrt(frobenius_inner(block, block));
  if (raise > 0 && !cholesky(combination(1, block, raise, identity<double>(size)))) {
    lines.fail("the information on the ", first == 0 ? "translation" : "rotation",
               " is not positive. Write the matrix's upper triangle, row by row.");
  }
  return 0;
}

std::array<double, 2> read_weights(Lines& lines, Index d) {
  const Index size = d == 2 ? 3 : 6;
  Matrix<double> information(size, size);
  for (Index a = 0; a < size; ++a) {
    for (Index b = a; b < size; ++b) {
      information(a, b) = information(b, a) = finite(lines, "an entry of the information matrix");
    }
  }
  return {(d == 2 ? 1 : 1.5) * isotropic(lines, information, d, size - d),
          static_cast<double>(d) * isotropic(lines, information, 0, d)};
}

void expect_end(Lines& lines) {
  if (!lines.rest().empty() && lines.rest().front() != remark) {
    lines.fail("unexpected ", Lines::quoted(lines.word()), " after the record. Correct that line.");
  }
}

/// What a file says beside its edges.
struct Contents {
  PoseGraph graph;
  Index dimension = 0;
  std::map<Index, Pose> vertices;
  std::set<Index> fixed;
  std::map<std::string, Index> others;
};

std::string listed(const std::map<std::string, Index>& counts) {
  constexpr Index most = 5;
  std::string words;
  for (Index shown = 0; const auto& [tag, count] : counts) {
    if (++shown > most) {
      return words + ", and more";
    }
    words += text(words.empty() ? "" : ", ", count, " ", Lines::quoted(tag));
  }
  return words;
}

Contents parse_records(std::string_view contents) {
  Contents found;
  std::vector<double> numbers;
  for (Lines lines(contents); lines.advance();) {
    const Record record = record_of(lines);
    const Index d = record.dimension;
    if (record.kind == Record::other) {
      ++found.others[record.tag];
    } else if (record.kind == Record::fix) {
      while (!lines.rest().empty() && lines.rest().front() != remark) {
        found.fixed.insert(lines.number<Index>("the id of a vertex"));
      }
    } else if (record.kind != Record::comment) {
      if (std::exchange(found.dimension, d) == 5 - d) {
        lines.fail("the file mixes poses in the plane and in space. Give each kind its own file.");
      }
      const auto id = lines.number<Index>("the id of a vertex");
      if (record.kind == Record::vertex) {
        found.vertices[id] = read_pose(lines, d);
      } else {
        found.graph.first.push_back(id);
        found.graph.second.push_back(lines.number<Index>("the id of a vertex"));
        const Pose G = conjugate_transpose(read_pose(lines, d));
        numbers.insert(numbers.end(), G.data(), G.data() + (d + 1) * (d + 1));
        std::ranges::copy(read_weights(lines, d), std::back_inserter(numbers));
      }
      expect_end(lines);
    }
  }
  const Index m = std::ssize(found.graph.first);
  if (m == 0) {
    refuse("it has no record EDGE_SE2 or EDGE_SE3:QUAT",
           found.others.empty() ? "" : text(", but ", listed(found.others)),
           ". Save the graph in g2o's format, with spaces between the numbers.");
  }
  const Index width = std::ssize(numbers) / m;
  Matrix<double> table(width, m);
  std::ranges::copy(numbers, table.data());
  found.graph.relative = conjugate_transpose(submatrix(table, 0, 0, width - 2, m));
  found.graph.weights = conjugate_transpose(submatrix(table, width - 2, 0, 2, m));
  return found;
}

Pose inverse_pose(const Pose& G) {
  const Index d = G.rows() - 1;
  Pose inverse = identity<double>(d + 1);
  const Matrix<double> back = conjugate_transpose(submatrix(G, 0, 0, d, d));
  set_submatrix(inverse, 0, 0, back);
  set_submatrix(inverse, 0, d, scaled(-1, product(back, submatrix(G, 0, d, d, 1))));
  return inverse;
}

/// The solved poses, by their ids, in the frame of the file.
std::map<Index, Pose> in_files_frame(const Contents& file, const Synchronisation& solved) {
  const Index side = file.dimension + 1;
  const auto pose = [&](Index node) {
    Pose G(side, side);
    for (Index at = 0; at < side * side; ++at) {
      G(at / side, at % side) = solved.solution(node, at);
    }
    return G;
  };
  std::map<Index, Pose> frames;
  for (const bool must_be_fixed : {true, false}) {
    for (Index node = 0; node < std::ssize(solved.nodes); ++node) {
      const auto given = file.vertices.find(solved.nodes[node]);
      if (given != file.vertices.end() && !frames.contains(solved.components[node]) &&
          (!must_be_fixed || file.fixed.contains(given->first))) {
        frames[solved.components[node]] = product(given->second, inverse_pose(pose(node)));
      }
    }
  }
  std::map<Index, Pose> poses;
  for (Index node = 0; node < std::ssize(solved.nodes); ++node) {
    const auto frame = frames.find(solved.components[node]);
    poses[solved.nodes[node]] =
        frame == frames.end() ? pose(node) : product(frame->second, pose(node));
  }
  return poses;
}

}  // namespace
}  // namespace detail

PoseGraph parse_pose_graph(std::string_view contents) {
  using namespace detail;
  Contents found = parse_records(with_points(contents));
  PoseGraph& graph = found.graph;
  if (!found.others.empty()) {
    graph.notices.push_back(text("ignored other records: ", listed(found.others)));
  }
  if (found.fixed.size() > 1) {
    graph.notices.push_back(
        text(found.fixed.size(), " vertices are fixed, but only one in each component is held"));
  }
  for (std::size_t e = 0; e < graph.first.size(); ++e) {
    found.vertices.erase(graph.first[e]);
    found.vertices.erase(graph.second[e]);
  }
  if (!found.vertices.empty()) {
    graph.notices.push_back(text("left out vertices without an edge: ", found.vertices.size()));
  }
  return std::move(graph);
}

std::string solved_pose_graph(std::string_view contents, const Synchronisation& solved) {
  using namespace detail;
  const std::string plain = with_points(contents);
  const Contents file = parse_records(plain);
  if (solved.outliers.size() != file.graph.first.size() ||
      solved.solution.cols() != file.graph.relative.cols() ||
      solved.solution.rows() != std::ssize(solved.nodes) ||
      solved.components.size() != solved.nodes.size()) {
    refuse("the solution is not of this pose graph. Synchronise its edges as poses.");
  }
  const std::map<Index, Pose> poses = in_files_frame(file, solved);
  std::string written;
  for (const auto& [id, pose] : poses) {
    written += file.vertices.contains(id) ? "" : vertex_line(id, pose);
  }
  Index edge = 0;
  for (Lines lines(plain); lines.advance();) {
    const std::string_view line = lines.rest();
    const Record::Kind kind = record_of(lines).kind;
    const auto pose =
        kind == Record::vertex ? poses.find(lines.number<Index>("an id")) : poses.end();
    if (pose != poses.end()) {
      written += vertex_line(pose->first, pose->second);
    } else if (kind == Record::comment || kind == Record::other) {
      // These keep their commas.
      written += text(contents.substr(contents.size() - plain.size() + (line.data() - plain.data()),
                                      line.size()),
                      '\n');
    } else if (kind != Record::edge || !solved.outliers[edge++]) {
      written += text(line, '\n');
    }
  }
  return written;
}

}  // namespace eigenscape
