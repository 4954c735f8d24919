#include "core/control_group.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <optional>
#include <sstream>
#include <utility>

namespace eigenscape::detail {
namespace {

/// For no limit v2 writes "max", and v1 writes −1 or nearly 2⁶³.
std::optional<double> limit_in(std::istream& text) {
  double value = 0;
  return text >> value && value > 0 && value < 0x1p62 ? std::optional(value) : std::nullopt;
}

std::optional<double> limit_in_file(const std::string& path) {
  std::ifstream file(path);
  return limit_in(file);
}

/// The sum of the named counts, in a file with a name and a count on each line.
double sum_of_counts(const std::string& path, std::initializer_list<std::string_view> names) {
  double sum = 0;
  std::ifstream file(path);
  for (std::string name, rest; file >> name && std::getline(file, rest);) {
    if (std::ranges::find(names, name) != names.end()) {
      std::istringstream count(rest);
      sum += limit_in(count).value_or(0);
    }
  }
  return sum;
}

bool lists_controller(const std::string& list, const std::string& controller) {
  return ("," + list + ",").find("," + controller + ",") != std::string::npos;
}

/// mountinfo writes a space or a backslash as three octal digits after a backslash.
std::string unescaped_path(std::string path) {
  for (auto at = path.find('\\'); at != std::string::npos && at + 3 < path.size();
       at = path.find('\\', at + 1)) {
    const int code = 64 * (path[at + 1] - '0') + 8 * (path[at + 2] - '0') + (path[at + 3] - '0');
    path.replace(at, 4, 1, static_cast<char>(code));
  }
  return path;
}

struct Membership {
  std::string group = "/";
  bool is_v1 = false;
};

/// Lines read "4:cpu,cpuacct:/group" in v1 and "0::/group" in v2. Where both are in use, a
/// controller belongs to v1 if that names it.
Membership membership(const std::string& root, const std::string& controller) {
  Membership found;
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, list, group;
       std::getline(file, id, ':') && std::getline(file, list, ':') && std::getline(file, group);) {
    if (lists_controller(list, controller)) {
      return {group, true};
    }
    if (list.empty()) {
      found.group = group;
    }
  }
  return found;
}

/// The folders from `group` up to `top`, the group that is mounted at `point`. A container's mount
/// starts at its own group, and a group outside the process's namespace is written with "..".
std::vector<std::string> folders_up_to(const std::string& top, const std::string& point,
                                       const std::string& group) {
  const std::string above = top == "/" ? "" : top;
  if (!(group + "/").starts_with(above + "/")) {
    return {};
  }
  std::string below = group == "/" ? "" : group.substr(above.size());
  if ((below + "/").starts_with("/../")) {
    return {};
  }
  std::vector<std::string> folders{point + below};
  while (!below.empty()) {
    below.resize(below.rfind('/'));
    folders.push_back(point + below);
  }
  return folders;
}

/// The process's own group first, then each one above it that can be seen.
std::vector<std::string> group_folders(const std::string& root, const std::string& controller) {
  const Membership member = membership(root, controller);
  std::vector<std::string> longest;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // Such as "40 36 0:36 /top /point rw shared:9 - cgroup cgroup rw,memory".
    std::istringstream fields(line);
    std::string skipped;
    std::string top;
    std::string point;
    std::string type;
    std::string options;
    fields >> skipped >> skipped >> skipped >> top >> point;
    while (fields >> skipped && skipped != "-") {
    }
    fields >> type;
    while (fields >> options) {
    }
    if (member.is_v1 ? type == "cgroup" && lists_controller(options, controller)
                     : type == "cgroup2") {
      auto folders = folders_up_to(unescaped_path(top), root + unescaped_path(point), member.group);
      // A later mount may hide this one.
      if (folders.size() > longest.size() && access(folders.front().c_str(), F_OK) == 0) {
        longest = std::move(folders);
      }
    }
  }
  const std::string usual = root + "/sys/fs/cgroup" + (member.is_v1 ? "/" + controller : "");
  return longest.empty() ? folders_up_to("/", usual, member.group) : longest;
}

std::optional<double> quota_of_group(const std::string& folder) {
  std::ifstream both(folder + "/cpu.max");
  const auto quota = both.is_open() ? limit_in(both) : limit_in_file(folder + "/cpu.cfs_quota_us");
  const auto period =
      both.is_open() ? limit_in(both) : limit_in_file(folder + "/cpu.cfs_period_us");
  return quota && period ? std::optional(*quota / *period) : std::nullopt;
}

std::optional<double> memory_of_group(const std::string& folder, bool is_own) {
  if (const auto bytes = limit_in_file(folder + "/memory.max")) {
    return bytes;
  }
  // In v1 a group may leave those below it out of its account.
  const bool applies = is_own || std::ifstream(folder + "/memory.use_hierarchy").get() != '0';
  return applies ? limit_in_file(folder + "/memory.limit_in_bytes") : std::nullopt;
}

}  // namespace

ControlGroup::ControlGroup(std::string root) : root_(std::move(root)) {
  for (const std::string& folder : group_folders(root_, "cpu")) {
    if (const auto cores = quota_of_group(folder); cores && *cores <= cores_) {
      cores_ = *cores;
      quota_folder_ = folder;
    }
  }
  const std::vector<std::string> folders = group_folders(root_, "memory");
  for (const std::string& folder : folders) {
    if (const auto bytes = memory_of_group(folder, folder == folders.front())) {
      bytes_ = std::min(bytes_, *bytes);
      memory_limits_.push_back({folder, *bytes});
    }
  }
  if (!folders.empty()) {
    // v1 also reports the limits of groups above a container's mount.
    const double all =
        sum_of_counts(folders.front() + "/memory.stat", {"hierarchical_memory_limit"});
    bytes_ = all > 0 ? std::min(bytes_, all) : bytes_;
  }
}

const ControlGroup& ControlGroup::own() {
  static const ControlGroup group("");
  return group;
}

double ControlGroup::bytes_left_by_others() const {
  if (memory_limits_.empty()) {
    return bytes_;
  }
  const double own = 1024 * sum_of_counts(root_ + "/proc/self/status", {"RssAnon:", "RssShmem:"});
  const double swap = 1024 * sum_of_counts(root_ + "/proc/meminfo", {"SwapFree:"});
  double left = bytes_;
  for (const auto& [folder, bytes] : memory_limits_) {
    // The group's usage would also count the cache of files, which fills any limit but gives way.
    const std::string counts = folder + "/memory.stat";
    const double in_v1 = sum_of_counts(counts, {"total_rss", "total_shmem"});
    const double held = in_v1 > 0 ? in_v1 : sum_of_counts(counts, {"anon", "shmem"});
    left = std::min(left, bytes - (held - own - swap));
  }
  return std::max(left, 0.0);
}

}  // namespace eigenscape::detail
