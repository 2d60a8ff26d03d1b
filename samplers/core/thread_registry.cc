#include "samplers/core/thread_registry.h"

#include <dirent.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/core/pacing.h"
#include "samplers/core/sampler.h"

namespace jfrw::internal {
namespace {

using namespace std::chrono_literals;

// With its node in the map, and an identity of the usual length.
constexpr size_t kBytesPerThread = sizeof(KernelThread) + 48 + 160;

constexpr char kTasks[] = "/proc/self/task";

// Costs the same however many there are.
size_t ThreadCount() {
  struct stat status{};
  return stat(kTasks, &status) == 0 ? status.st_nlink - 2 : 0;
}

absl::StatusOr<std::vector<pid_t>> ListThreads() {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(kTasks), closedir);
  if (folder == nullptr) return SystemError("cannot list /proc/self/task");
  std::vector<pid_t> ids;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours alone.
  while (const dirent* const entry = readdir(folder.get())) {
    pid_t id = 0;
    if (absl::SimpleAtoi(entry->d_name, &id)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace

size_t ThreadRegistry::PlannedMemory(size_t memory_limit) {
  return FloorForThreads(memory_limit, kBytesPerThread);
}

absl::Status ThreadRegistry::Observe(ThreadObserver& observer) {
  {
    const std::scoped_lock lock(poll_mutex_, mutex_);
    observers_.push_back(&observer);
    for (auto& [id, thread] : threads_) observer.OnAdded(thread);
  }
  wakeup_.Notify();  // Ends a rest.
  return thread_.joinable() ? absl::OkStatus() : Start();
}

void ThreadRegistry::Unobserve(ThreadObserver& observer) {
  const std::scoped_lock lock(poll_mutex_, mutex_);
  if (std::erase(observers_, &observer) == 0) return;
  for (auto& [id, thread] : threads_) observer.OnRemoved(thread);
}

absl::Status ThreadRegistry::Start() {
  JFRW_RETURN_IF_ERROR(names_.Prepare());
  JFRW_ASSIGN_OR_RETURN(files_, DescriptorThread::Start("jfrw-proc"));
  {
    const std::lock_guard lock(mutex_);
    account_.emplace(recorder_.memory(), "more threads",
                     PlannedMemory(recorder_.memory_limit()));
  }
  JFRW_RETURN_IF_ERROR(files_->Run([&] { return Scan().status(); }));
  const auto run = [this] {
    const absl::Status status = NoThrow([this] {
      Run();
      return absl::OkStatus();
    });
    if (!status.ok()) recorder_.Log(LogLevel::kError, Explain(status));
  };
  JFRW_ASSIGN_OR_RETURN(thread_, StartThread("jfrw-sampler", run));
  return absl::OkStatus();
}

void ThreadRegistry::Stop() {
  stopping_.store(true);
  wakeup_.Notify();
  if (thread_.joinable()) thread_.join();
  files_.reset();
  const std::lock_guard lock(mutex_);
  threads_.clear();
  account_.reset();
}

void ThreadRegistry::Run() {
  Add(CurrentThreadId());
  auto next_scan = SteadyClock::now();
  auto eager_until = next_scan;
  const auto count_has_changed = [&] {
    const size_t count = ThreadCount();
    const std::lock_guard lock(mutex_);
    return count != threads_.size() + refused_.load();
  };
  while (!stopping_.load()) {
    const auto now = SteadyClock::now();
    {
      const std::lock_guard lock(poll_mutex_);
      for (ThreadObserver* observer : observers_) observer->Poll(now);
    }
    const bool could_scan = now >= next_scan;
    if (could_scan &&
        (scan_requested_.exchange(false) || count_has_changed())) {
      next_scan = files_->Run([&] {
        return Paced(100, [&] {
          // After one unannounced thread, more tend to follow.
          if (Scan().value_or(0) > 0) eager_until = now + 100ms;
        });
      });
    }
    if (now < eager_until) {
      wakeup_.WaitUntil(now + 5ms);
    } else {
      wakeup_.WaitUntil(now + (could_scan && TryToRest() ? 10s : 100ms));
    }
  }
}

bool ThreadRegistry::TryToRest() {
  const std::lock_guard lock(poll_mutex_);
  return observers_.size() == 1 && observers_[0]->Rest(wakeup_);
}

absl::StatusOr<size_t> ThreadRegistry::Scan() {
  JFRW_ASSIGN_OR_RETURN(const std::vector<pid_t> ids, ListThreads());
  // A listing can skip a thread while others start and exit.
  ForEach([&](const KernelThread& thread) {
    return std::ranges::binary_search(ids, thread.id()) ||
           ThreadExists(thread.id());
  });
  size_t added = 0;
  size_t refused = 0;
  for (const pid_t id : ids) {
    const std::lock_guard lock(mutex_);
    if (threads_.contains(id) || !ThreadExists(id)) continue;
    ++(Insert(id) != nullptr ? added : refused);
  }
  refused_.store(refused);
  most_refused_.store(std::max(most_refused_.load(), refused));
  return added;
}

std::vector<pid_t> ThreadRegistry::Ids() {
  const std::lock_guard lock(mutex_);
  std::vector<pid_t> ids;
  ids.reserve(threads_.size());
  for (const auto& [id, thread] : threads_) ids.push_back(id);
  return ids;
}

void ThreadRegistry::ForEach(absl::FunctionRef<bool(KernelThread&)> visit) {
  for (const pid_t id : Ids()) Visit(id, visit);
}

bool ThreadRegistry::Visit(pid_t id,
                           absl::FunctionRef<bool(KernelThread&)> visit) {
  const std::lock_guard lock(mutex_);
  const auto entry = threads_.find(id);
  if (entry == threads_.end()) return false;
  if (visit(entry->second)) return true;
  Erase(entry);
  return false;
}

KernelThread* ThreadRegistry::Insert(pid_t id) {
  if (!account_ || !account_->TryReserve(kBytesPerThread)) return nullptr;
  KernelThread& thread = threads_.try_emplace(id, id, names_).first->second;
  for (ThreadObserver* observer : observers_) observer->OnAdded(thread);
  return &thread;
}

void ThreadRegistry::Erase(Threads::iterator entry) {
  for (ThreadObserver* observer : observers_)
    observer->OnRemoved(entry->second);
  threads_.erase(entry);
  if (account_) account_->Release(kBytesPerThread);
}

bool ThreadRegistry::HasExited(const KernelThread& thread) {
  return !ThreadExists(thread.id()) ||
         std::ranges::any_of(observers_, [&](ThreadObserver* observer) {
           return observer->HasExited(thread);
         });
}

void ThreadRegistry::Reap(size_t count) {
  for (count = std::min(count, threads_.size()); count > 0; --count) {
    auto entry = threads_.upper_bound(last_reaped_);
    if (entry == threads_.end()) entry = threads_.begin();
    last_reaped_ = entry->first;
    if (HasExited(entry->second)) Erase(entry);
  }
}

void ThreadRegistry::Add(pid_t id,
                         std::shared_ptr<const OwnedThread> identity) {
  const std::lock_guard lock(mutex_);
  if (!account_) return;
  // Threads can exit unannounced faster than scans find that. Checking three
  // for each that is added keeps the exited fewer than the live.
  Reap(3);
  const auto known = threads_.find(id);
  KernelThread* thread = known == threads_.end() ? nullptr : &known->second;
  if (thread != nullptr && HasExited(*thread)) {  // The id was reused.
    Erase(known);
    thread = nullptr;
  }
  if (thread == nullptr) thread = Insert(id);
  if (thread != nullptr && identity != nullptr)
    thread->SetIdentity(std::move(identity));
}

void ThreadRegistry::DetachCurrent() {
  const std::lock_guard lock(mutex_);
  const auto entry = threads_.find(CurrentThreadId());
  if (entry == threads_.end()) return;
  for (ThreadObserver* observer : observers_)
    observer->OnLeaving(entry->second);
  entry->second.SetIdentity(nullptr);
}

void ThreadRegistry::RemoveCurrent() {
  const std::lock_guard lock(mutex_);
  const auto entry = threads_.find(CurrentThreadId());
  if (entry == threads_.end()) return;
  for (ThreadObserver* observer : observers_)
    observer->OnLeaving(entry->second);
  Erase(entry);
}

}  // namespace jfrw::internal
