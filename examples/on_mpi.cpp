// Solves over MPI, where each rank makes only its own rows: mpirun -n 3 on_mpi
#include <eigenscape/eigenscape.hpp>
#include <eigenscape/mpi.hpp>
#include <iomanip>
#include <iostream>

namespace es = eigenscape;

namespace {

/// Rows `first` to `last` of the adjacency matrix of a ring. Its top values are 2, and 2 cos(2π/n)
/// twice.
es::SparseMatrix<double> ring_rows(int n, int first, int last) {
  es::SparseMatrix<double> rows{.rows = last - first, .cols = n, .offsets = {0}};
  for (int i = first; i < last; ++i) {
    rows.indices.insert(rows.indices.end(), {(i + n - 1) % n, (i + 1) % n});
    rows.values.insert(rows.values.end(), {1, 1});
    rows.offsets.push_back(rows.offsets.back() + 2);
  }
  return rows;
}

/// An error on one rank throws on all.
void print_top(const es::SparseMatrix<double>& rows, const es::Communicator& comm, int rank) try {
  const auto top = es::eigenpairs(es::Operator<double>(rows.view(), comm), 3);
  if (rank == 0 && top.ok()) {
    std::cout << std::setprecision(9) << top.values[2] << ": " << top.report.message << '\n';
  }
} catch (const es::InvalidArgument& error) {
  if (rank == 0) {
    std::cout << error.what() << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  int granted = 0;
  int rank = 0;
  int size = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &granted);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const es::Communicator comm = es::mpi(MPI_COMM_WORLD);

  constexpr int n = 360;
  auto rows = ring_rows(n, n * rank / size, n * (rank + 1) / size);
  print_top(rows, comm, rank);
  if (rank == size - 1) {
    rows.indices.back() = n;
  }
  print_top(rows, comm, rank);
  MPI_Finalize();
}
