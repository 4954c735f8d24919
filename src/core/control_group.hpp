#pragma once

#include <limits>
#include <string>
#include <vector>

namespace eigenscape::detail {

/// What Linux's control groups, v1 or v2, allow a process: the tightest limits of its own group and
/// all above it. A limit that is absent or cannot be read is infinite.
class ControlGroup {
 public:
  /// `root` stands before every path, so that a folder can take the place of /proc and /sys.
  explicit ControlGroup(std::string root);

  /// This process's, read at the first call.
  static const ControlGroup& own();

  /// Seconds of processor time for each second.
  [[nodiscard]] double cores() const { return cores_; }
  /// The group that sets that quota, and whose processes share it.
  [[nodiscard]] const std::string& quota_folder() const { return quota_folder_; }

  [[nodiscard]] double bytes() const { return bytes_; }
  /// The same, less what other processes now hold and the system cannot take back from them.
  [[nodiscard]] double bytes_left_by_others() const;

 private:
  struct MemoryLimit {
    std::string folder;
    double bytes = 0;
  };

  std::string root_;
  std::string quota_folder_;
  double cores_ = std::numeric_limits<double>::infinity();
  double bytes_ = std::numeric_limits<double>::infinity();
  std::vector<MemoryLimit> memory_limits_;
};

}  // namespace eigenscape::detail
