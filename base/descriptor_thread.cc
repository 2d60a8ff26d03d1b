#include "base/descriptor_thread.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/static_tls.h"
#include "base/status.h"
#include "base/thread.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-*): TSan's name.
extern "C" [[gnu::weak]] void __tsan_init();

namespace jfrw::internal {
namespace {

// Dynamic TLS would wait for the dynamic loader's lock, which the caller may
// hold.
JFRW_STATIC_TLS constinit thread_local bool is_descriptor_thread = false;
JFRW_STATIC_TLS constinit thread_local bool has_own_table = false;

JFRW_STATIC_TLS constinit thread_local DescriptorThread* lender = nullptr;

bool KernelHasCloseRange() {
  utsname system{};
  uname(&system);
  const std::vector<std::string> parts =
      absl::StrSplit(system.release, absl::ByAnyChar(".-+"));
  std::pair<int, int> version;
  return parts.size() >= 2 && absl::SimpleAtoi(parts[0], &version.first) &&
         absl::SimpleAtoi(parts[1], &version.second) &&
         version >= std::pair{5, 9};
}

bool UnshareByCloseRange(int kept) {
  constexpr long kCloseRange = 436;  // The same on every processor.
  constexpr unsigned kUnshare = 2;   // CLOSE_RANGE_UNSHARE.
  if (syscall(kCloseRange, kept + 1, ~0U, kUnshare) != 0) return false;
  if (kept > 0) syscall(kCloseRange, 0, kept - 1, 0);
  return true;
}

// Close the copied descriptors, or a socket that the host closes would stay
// open. A POSIX record lock belongs to a descriptor table, so closing the
// copies releases none of the host's locks.
bool UnshareAndCloseEach(int kept) {
  if (unshare(CLONE_FILES) != 0) return false;
  close(kept == 0 ? 1 : 0);  // Frees a descriptor for opendir().
  const std::string path =
      absl::StrCat("/proc/self/task/", CurrentThreadId(), "/fd");
  if (DIR* const folder = opendir(path.c_str())) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread uses the DIR.
    while (const dirent* const entry = readdir(folder)) {
      int fd = -1;
      if (absl::SimpleAtoi(entry->d_name, &fd) && fd != kept &&
          fd != dirfd(folder)) {
        close(fd);
      }
    }
    closedir(folder);
    return true;
  }
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int fd = 0; std::cmp_less(fd, std::min<rlim_t>(limit.rlim_cur, 1 << 20));
       ++fd) {
    if (fd != kept) close(fd);
  }
  return true;
}

// Docker's seccomp filter refuses unshare(). An allow list that is older than
// close_range() may kill its caller, so on an old kernel that call is tried
// last.
bool UnshareDescriptors(int kept) {
  // ThreadSanitizer treats equal descriptor numbers as one file, and would
  // report races.
  if (__tsan_init != nullptr) return false;
  if (KernelHasCloseRange())
    return UnshareByCloseRange(kept) || UnshareAndCloseEach(kept);
  return UnshareAndCloseEach(kept) || UnshareByCloseRange(kept);
}

// A message that libc writes to stderr must not land in a file of ours.
void OccupyStandardDescriptors() {
  int fd = -1;
  do {
    fd = open("/", O_PATH | O_CLOEXEC);
  } while (fd >= 0 && fd < STDERR_FILENO);
  if (fd > STDERR_FILENO) close(fd);
}

// The first time that glibc's malloc shrinks a thread's arena, it reads
// /proc/sys/vm/overcommit_memory. Trigger that read now, so that it does not
// happen later on a thread of ours that shares the host's descriptor table.
void ShrinkMallocArenaOnce() {
  static constinit std::atomic_flag done;
  if (done.test_and_set()) return;
  // Each is below M_MMAP_THRESHOLD, so it comes from the arena.
  void* volatile blocks[4];
  for (void* volatile& block : blocks) block = std::malloc(100 << 10);
  for (void* const block : blocks) std::free(block);
}

}  // namespace

absl::StatusOr<std::unique_ptr<DescriptorThread>> DescriptorThread::Start(
    const char* name, int kept) {
  if (kept >= 0 && lender != nullptr)
    return lender->Run([&] { return Start(name, kept); });
  std::unique_ptr<DescriptorThread> self(new DescriptorThread);
  JFRW_ASSIGN_OR_RETURN(self->thread_,
                        StartThread(name, [&self = *self] { self.Serve(); }));
  self->Run([&] {
    // A handler of the host's would find none of its descriptors here. A
    // guarded read needs the faults, even if the creator has blocked them.
    const sigset_t blocked = AllSignalsButFaults();
    pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
    is_descriptor_thread = true;
    const bool unshared = UnshareDescriptors(std::max(kept, -1));
    has_own_table = unshared;
    if (kept >= 0) {
      self->kept_.emplace(
          Descriptor(unshared ? kept : fcntl(kept, F_DUPFD_CLOEXEC, 0)),
          /*lock=*/false);
    }
    if (unshared) OccupyStandardDescriptors();
    ShrinkMallocArenaOnce();
  });
  return self;
}

void DescriptorThread::SetBackgroundWork(std::function<void()> work) {
  background_work_ = std::move(work);
}

void DescriptorThread::Request() noexcept {
  requested_.store(true);
  called_.Notify();
}

void DescriptorThread::End() {
  if (!thread_.joinable()) return;
  const DeferCancellation defer_cancellation;
  ending_.store(true);
  called_.Notify();
  thread_.join();
}

DescriptorThread::Loan::Loan(DescriptorThread& from) { lender = &from; }
DescriptorThread::Loan::~Loan() { lender = nullptr; }

bool DescriptorThread::IsCurrent() { return is_descriptor_thread; }
bool DescriptorThread::HasOwnTable() { return has_own_table; }

void DescriptorThread::Call(absl::FunctionRef<void()> work) {
  if (thread_.IsCurrent()) return work();
  const std::lock_guard lock(callers_);
  work_.store(&work);
  called_.Notify();
  while (work_.load() != nullptr)
    returned_.WaitUntil(SteadyClock::time_point::max());
  if (thrown_) std::rethrow_exception(std::exchange(thrown_, nullptr));
}

void DescriptorThread::Serve() {
  while (!ending_.load()) {
    if (absl::FunctionRef<void()>* const work = work_.load()) {
      try {
        (*work)();
      } catch (...) {
        thrown_ = std::current_exception();
      }
      work_.store(nullptr);
      returned_.Notify();
    }
    if (requested_.exchange(false)) background_work_();
    called_.WaitUntil(SteadyClock::time_point::max());
  }
  kept_.reset();  // The kernel would close it only after join() has returned.
}

}  // namespace jfrw::internal
