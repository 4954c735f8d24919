#include "core/control_group.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <fstream>

namespace eigenscape::test {
namespace {

/// A folder that stands in for /proc and /sys.
class ControlGroupTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void put(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root_ + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }

  void join(const std::string& groups, const std::string& mounts) const {
    put("/proc/self/cgroup", groups);
    put("/proc/self/mountinfo", "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" + mounts);
  }

  void join_v2(const std::string& group) const {
    join("0::" + group, "30 22 0:26 / /cg rw shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate");
  }

  [[nodiscard]] detail::ControlGroup group() const { return detail::ControlGroup(root_); }

 private:
  std::string root_ = testing::TempDir() + "eigenscape-groups-" + std::to_string(getpid());
};

TEST_F(ControlGroupTest, TakesTheTightestOfNestedGroupsAsUnderSlurm) {
  join_v2("/slurm/job_7/step_0/task_0");
  put("/cg/slurm/memory.max", "9000");
  put("/cg/slurm/cpu.max", "250000 100000");
  put("/cg/slurm/job_7/memory.max", "4000");
  put("/cg/slurm/job_7/cpu.max", "200000 50000");
  put("/cg/slurm/job_7/step_0/memory.max", "6000");
  put("/cg/slurm/job_7/step_0/task_0/memory.max", "max");
  put("/cg/slurm/job_7/step_0/task_0/cpu.max", "max 100000");
  put("/cg/slurm/job_8/memory.max", "10");
  EXPECT_EQ(group().bytes(), 4000);
  EXPECT_EQ(group().cores(), 2.5);
  EXPECT_TRUE(group().quota_folder().ends_with("/cg/slurm"));
}

TEST_F(ControlGroupTest, FindsEachControllerOfVersion1BesideVersion2) {
  join("0::/other\n5:cpuset:/other\n4:cpu,cpuacct:/a:b/c\n3:memory:/job/step\n1:name=systemd:/",
       "30 22 0:26 / /unified rw - cgroup2 cgroup2 rw\n"
       "31 22 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
       "32 22 0:28 / /cpu\\040time rw - cgroup cgroup rw,cpuacct,cpu\n"
       "33 22 0:29 / /memory rw - cgroup  rw,memory");
  put("/unified/other/memory.max", "10");
  put("/cpu time/a:b/cpu.cfs_quota_us", "50000");
  put("/cpu time/a:b/cpu.cfs_period_us", "100000");
  put("/cpu time/a:b/c/cpu.cfs_quota_us", "-1");
  put("/cpu time/a:b/c/cpu.cfs_period_us", "100000");
  put("/memory/job/memory.limit_in_bytes", "5000");
  put("/memory/job/step/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_EQ(group().cores(), 0.5);
  EXPECT_EQ(group().bytes(), 5000);
  put("/memory/job/memory.use_hierarchy", "0");
  EXPECT_TRUE(std::isinf(group().bytes()));
}

TEST_F(ControlGroupTest, StartsAtTheGroupThatAContainerHasMounted) {
  join("3:memory:/pods/one/inner",
       "32 22 0:29 /pods/on /neighbour ro - cgroup cgroup rw,memory\n"
       "33 22 0:29 /pods/one /memory ro - cgroup cgroup rw,memory");
  put("/neighboure/inner/memory.limit_in_bytes", "10");
  put("/memory/pods/memory.limit_in_bytes", "20");
  put("/memory/memory.limit_in_bytes", "7000");
  put("/memory/inner/memory.limit_in_bytes", "8000");
  EXPECT_EQ(group().bytes(), 7000);
  put("/memory/inner/memory.stat", "cache 5\nhierarchical_memory_limit 3000");
  EXPECT_EQ(group().bytes(), 3000);
}

TEST_F(ControlGroupTest, HeedsTheTopOfANamespaceOnlyFromInside) {
  put("/cg/memory.max", "7000");
  put("/cg/cpu.max", "300000 100000");
  join_v2("/");
  EXPECT_EQ(group().bytes(), 7000);
  EXPECT_EQ(group().cores(), 3);
  put("/other/memory.max", "10");
  join_v2("/../other");
  EXPECT_TRUE(std::isinf(group().bytes()));
}

TEST_F(ControlGroupTest, LooksInTheUsualPlaceWithoutAListOfMounts) {
  put("/sys/fs/cgroup/memory.max", "7000");
  EXPECT_EQ(group().bytes(), 7000);
  put("/proc/self/cgroup", "3:memory:/docker/1f");
  put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "6000");
  EXPECT_EQ(group().bytes(), 6000);
}

TEST_F(ControlGroupTest, TakesWhatCannotBeReadAsNoLimit) {
  EXPECT_TRUE(std::isinf(group().bytes_left_by_others()));
  join("nonsense\n0::/job", "- -\n\n30 22 0:26 / /cg rw - cgroup2 cgroup2 rw\n31 22 0:26 /\\ /\\0");
  put("/cg/job/memory.max", "");
  put("/cg/job/cpu.max", "100000 0");
  put("/cg/cpu.max", "100000");
  EXPECT_TRUE(std::isinf(group().bytes()));
  EXPECT_TRUE(std::isinf(group().cores()));
  join_v2("no slash");
  EXPECT_TRUE(std::isinf(group().bytes()));
}

TEST_F(ControlGroupTest, CountsWhatOthersHoldButNeitherCacheNorWhatCanBeSwapped) {
  join_v2("/pod/own");
  put("/proc/self/status", "Name:\tanon 5\nRssAnon:\t  1 kB\nRssFile:\t 9 kB\nRssShmem:\t  1 kB");
  put("/cg/pod/own/memory.max", "8000");
  put("/cg/pod/own/memory.current", "8000");
  put("/cg/pod/own/memory.stat", "anon 1000\nfile 7000\nshmem 1000\nanon_thp 900");
  EXPECT_EQ(group().bytes_left_by_others(), 8000);
  put("/cg/pod/memory.max", "10000");
  put("/cg/pod/memory.stat", "anon 6024\nfile 3976\nshmem 1024");
  EXPECT_EQ(group().bytes_left_by_others(), 5000);
  EXPECT_EQ(group().bytes(), 8000);
  put("/proc/meminfo", "SwapTotal: 9 kB\nSwapFree: 2 kB");
  EXPECT_EQ(group().bytes_left_by_others(), 5000 + 2048);
}

TEST_F(ControlGroupTest, CountsWhatOthersHoldInVersion1) {
  join("3:memory:/job", "33 22 0:29 / /memory rw - cgroup cgroup rw,memory");
  put("/memory/job/memory.limit_in_bytes", "9000");
  put("/memory/job/memory.stat", "shmem 7\ntotal_cache 7000\ntotal_rss 2000\ntotal_shmem 500");
  EXPECT_EQ(group().bytes_left_by_others(), 6500);
}

}  // namespace
}  // namespace eigenscape::test
