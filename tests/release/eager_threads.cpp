// Stand-ins, put in by the linker's --wrap, that give every race a chance to show.
#include "backend/cpu/cpu.hpp"

namespace eigenscape::test {

using Task = std::function<void(int)>;

int usual_parts(const detail::Cpu& cpu,
                Index work) asm("__real__ZNK10eigenscape6detail3Cpu9parts_forEl");
int eager_parts(const detail::Cpu& cpu,
                Index work) asm("__wrap__ZNK10eigenscape6detail3Cpu9parts_forEl");
void usual_pieces(int parts, int each, const Task& task) asm(
    "__real__ZN10eigenscape6detail10run_piecesEiiRKSt8functionIFviEE");
void dealt_pieces(int parts, int each, const Task& task) asm(
    "__wrap__ZN10eigenscape6detail10run_piecesEiiRKSt8functionIFviEE");
void own_pieces(int parts, int each, const std::function<void(int, int)>& task) asm(
    "__wrap__ZN10eigenscape6detail13run_pieces_byEiiRKSt8functionIFviiEE");

/// The tests' small problems are split among threads as large ones are.
int eager_parts(const detail::Cpu& cpu, Index work) { return usual_parts(cpu, 400 * work); }

/// Otherwise one thread may take every piece, and the shared counters order those that it does not.
void dealt_pieces(int parts, int each, const Task& task) {
  parts > 1 ? detail::run_parts(parts * each, task) : usual_pieces(parts, each, task);
}

void own_pieces(int parts, int each, const std::function<void(int, int)>& task) {
  detail::run_parts(parts, [&](int part) {
    for (int piece = 0; piece < each; ++piece) {
      task(part, part * each + piece);
    }
  });
}

}  // namespace eigenscape::test
