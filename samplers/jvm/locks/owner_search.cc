#include "samplers/jvm/locks/owner_search.h"

#include <cstddef>
#include <thread>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "base/status.h"
#include "base/thread.h"
#include "samplers/core/pacing.h"

namespace jfrw::jvm {

using internal::SteadyClock;

int64_t OwnerSearch::IdAt(uintptr_t address) {
  const JavaThreads::Found found = threads_.Find(address);
  if (found.vm_thread == 0) return 0;
  const int64_t running = monitors_.RunningId(found.vm_thread);
  return running != 0 ? running : found.java_id;
}

OwnerSearch::Result OwnerSearch::Find(uintptr_t waiter, jobject object) {
  const MonitorOwners::Owner owner = monitors_.Read(waiter, object);
  if (owner.java_id != 0) return {owner.java_id};
  if (owner.address != 0) return {IdAt(owner.address)};
  if (owner.object == 0) return {};
  const uintptr_t thread = threads_.FindRecent([&](uintptr_t each) {
    return monitors_.HasInLockStack(each, owner.object);
  });
  if (const int64_t id = thread == 0 ? 0 : IdAt(thread)) return {id};
  return {.unresolved_object = owner.object};
}

void OwnerSearch::Continue(JavaWaits::Index index, int64_t waiter_id,
                           uintptr_t object) {
  constexpr size_t kMostRequests = 4096;
  {
    const std::lock_guard lock(mutex_);
    if (stopped_ || requests_.size() == kMostRequests) return;
    if (!thread_.joinable()) {
      auto started = internal::StartThread(
          "jfrw-owners", [this] { internal::NoThrow([this] { Run(); }); });
      if (!started.ok()) return;
      thread_ = *std::move(started);
    }
    requests_.push_back({index, waiter_id, object});
  }
  wakeup_.Notify();
}

void OwnerSearch::Stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  internal::OwnThread thread = std::move(thread_);
  lock.unlock();
  wakeup_.Notify();
  if (thread.joinable()) thread.join();
}

void OwnerSearch::Run() {
  while (true) {
    std::unique_lock lock(mutex_);
    const std::vector<Request> requests = std::exchange(requests_, {});
    const bool is_last = stopped_;
    lock.unlock();
    const auto rested = internal::Paced(10, [&] { Serve(requests); });
    if (is_last) return;
    std::this_thread::sleep_until(rested);
    wakeup_.WaitUntil(SteadyClock::time_point::max());
  }
}

void OwnerSearch::Serve(const std::vector<Request>& requests) {
  absl::flat_hash_map<uintptr_t, JavaThreads::Identity> owners;  // By object.
  if (requests.empty()) return;
  // The waits may be over before this pass is, but the next ones profit: their
  // owners are likely among the threads that hold some lock.
  std::vector<uintptr_t> holders = threads_.VmThreadList();
  std::erase_if(holders, [&](uintptr_t thread) {
    return !monitors_.HasInLockStack(thread, 0);
  });
  constexpr size_t kMostNoted = 32;
  if (holders.size() <= kMostNoted) {
    for (const uintptr_t thread : holders) threads_.NoteRecent(thread);
  }
  const auto search = [&](uintptr_t object) -> JavaThreads::Identity {
    for (const uintptr_t thread : holders) {
      if (!monitors_.HasInLockStack(thread, object)) continue;
      threads_.NoteRecent(thread);
      const int64_t id = IdAt(thread);
      return id == 0 ? nullptr : threads_.Identify(nullptr, id);
    }
    return nullptr;
  };
  for (const Request& request : requests) {
    waits_.open().Visit(request.index, [&](JavaWait& wait) {
      if (wait.waiter_id != request.waiter_id || wait.parked ||
          wait.has_owner.load()) {
        return;
      }
      const auto [owner, is_new] = owners.try_emplace(request.object);
      if (is_new) owner->second = search(request.object);
      wait.SetOwner(owner->second);
    });
  }
}

}  // namespace jfrw::jvm
