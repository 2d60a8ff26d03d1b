#include "base/descriptor_thread.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <stdexcept>
#include <vector>

#include "base/descriptor.h"
#include "tests/support/files.h"

namespace jfrw::internal {
namespace {

// Makes close_range() fail on the calling thread and those that it starts.
bool HideCloseRange() {
  constexpr uint32_t kCloseRange = 436;
  sock_filter program[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kCloseRange, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(program), program};
  constexpr int kNoNewPrivileges = 38;
  return prctl(kNoNewPrivileges, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

std::unique_ptr<DescriptorThread> Start(bool has_close_range, int kept = -1) {
  std::unique_ptr<DescriptorThread> result;
  std::thread([&] {
    if (!has_close_range && !HideCloseRange()) return;
    result = DescriptorThread::Start("test", kept).value();
  }).join();
  REQUIRE(result != nullptr);
  return result;
}

TEST_CASE("one number is two files, the host's and ours") {
  const auto thread = Start(GENERATE(true, false));
  const test::TempDir dir;
  const Descriptor host =
      *Descriptor::Open(dir.Path("host"), O_WRONLY | O_CREAT);
  CHECK(thread->Run([&] {
    const int fd = creat(dir.Path("ours").c_str(), 0600);
    return fd > STDERR_FILENO && dup2(fd, host.get()) == host.get() &&
           write(host.get(), "ours", 4) == 4 && close(host.get()) == 0;
  }));
  CHECK(write(host.get(), "host", 4) == 4);
  CHECK(test::ReadFile(dir.Path("host")) == "host");
  CHECK(test::ReadFile(dir.Path("ours")) == "ours");
}

TEST_CASE("only the kept descriptor outlives the host's close") {
  int kept[2];
  int other[2];
  REQUIRE(pipe2(other, O_NONBLOCK) == 0);
  REQUIRE(pipe2(kept, O_NONBLOCK) == 0);
  const Descriptor kept_reader(kept[0]);
  const Descriptor other_reader(other[0]);
  const auto thread = Start(GENERATE(true, false), kept[1]);
  close(kept[1]);
  close(other[1]);
  CHECK(thread->Run([&] { return write(thread->kept(), "x", 1); }) == 1);
  char byte = 0;
  CHECK(read(kept[0], &byte, 1) == 1);
  CHECK(read(other[0], &byte, 1) == 0);
}

TEST_CASE("a descriptor passes from one table to another") {
  const test::TempDir dir;
  const auto lender = Start(/*has_close_range=*/true);
  const int fd =
      lender->Run([&] { return creat(dir.Path("a").c_str(), 0600); });
  const DescriptorThread::Loan loan(*lender);
  const auto thread = DescriptorThread::Start("test", fd).value();
  CHECK(lender->Run([&] { return close(fd); }) == 0);
  CHECK(thread->Run([&] { return write(thread->kept(), "x", 1); }) == 1);
  CHECK(test::ReadFile(dir.Path("a")) == "x");
}

TEST_CASE("calls from many threads run one at a time, and may nest or throw") {
  const auto thread = Start(/*has_close_range=*/true);
  int count = 0;
  std::vector<std::thread> callers(4);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int i = 0; i < 200; ++i)
        thread->Run([&] { thread->Run([&] { ++count; }); });
    });
  }
  for (std::thread& caller : callers) caller.join();
  CHECK(count == 800);
  CHECK_THROWS_AS(thread->Run([] { throw std::range_error(""); }),
                  std::range_error);
  CHECK(thread->Run(DescriptorThread::IsCurrent));
  CHECK_FALSE(DescriptorThread::IsCurrent());
}

}  // namespace
}  // namespace jfrw::internal
