#pragma once

namespace eigenscape::detail {

/// Whether this process may have inherited OpenMP's record of threads from a parent. The threads
/// themselves do not survive a fork, so a parallel region would wait for them for ever.
bool has_inherited_openmp();

}  // namespace eigenscape::detail
