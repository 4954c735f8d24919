// Takes the place of the back end's header of this name.
#pragma once

#include "emulator/threads.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __pipeline_memcpy_async emulator::copy_later
#define __pipeline_commit emulator::commit_copies
#define __pipeline_wait_prior(batches) emulator::finish_copies(batches, {__FILE__, __LINE__})
// NOLINTEND(bugprone-reserved-identifier)
#define wait_for_cluster() emulator::wait_for(emulator::Group::cluster, {__FILE__, __LINE__})

namespace eigenscape::detail::gpu {

using emulator::multiply_add;
using emulator::shared_memory;

template <class N>
N* in_block(N* place, unsigned rank) {
  return static_cast<N*>(emulator::in_block(place, rank));
}

}  // namespace eigenscape::detail::gpu
