// Lets a runtime give each sample the name that its thread has at that moment.
#ifndef JFRW_SAMPLERS_CORE_THREAD_NAMES_H_
#define JFRW_SAMPLERS_CORE_THREAD_NAMES_H_

#include <ucontext.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/mapping.h"
#include "recorder/memory_budget.h"
#include "recorder/types.h"
#include "samplers/stack_walker.h"

namespace jfrw::internal {

// The recorder needs a few bytes past its limit to truncate at a UTF-8
// character boundary.
using NameBuffer = std::array<char, kMaxThreadNameBytes + 4>;

class ThreadNameSource {
 public:
  // The calling thread's name, in `buffer` or constant, or nothing if it cannot
  // be read now. `known` is the thread as the sampler knows it. Runs in the
  // signal handler that was given `context`.
  virtual std::optional<std::string_view> Read(
      const ucontext_t& context, const Thread& known,
      NameBuffer& buffer) const noexcept = 0;

  // The same for another thread, on the terms of StackWalker::WalkSleeping().
  virtual std::optional<std::string_view> ReadSleeping(
      const SleepingThread& /*thread*/, const Thread& /*known*/,
      NameBuffer& /*buffer*/) const noexcept {
    return std::nullopt;
  }

  // False if what SetCurrentThread() is given is meant for another recorder.
  virtual bool UsesSetIdentities() const noexcept { return true; }

 protected:
  ~ThreadNameSource() = default;
};

// Room for the names that a source has given. Only a thread whose name differs
// from the known one takes a slot, which counts toward the memory limit.
class ThreadNames {
 public:
  // `source` may be null.
  ThreadNames(const ThreadNameSource* source, MemoryBudget& memory)
      : source_(source),
        uses_set_identities_(source == nullptr || source->UsesSetIdentities()),
        memory_(memory) {}

  // Once, before the rest.
  absl::Status Prepare();

  bool uses_set_identities() const { return uses_set_identities_; }

 private:
  friend class LatestName;
  static constexpr size_t kSlotCount = 4096;
  struct Slot {
    std::atomic<uint32_t> version;  // A seqlock: odd during a write.
    std::atomic<uint32_t> size;
    std::atomic<int64_t> id;  // Virtual threads share a carrier thread.
    NameBuffer text;  // Stored, and loaded by other threads, atomically.
  };

  // Null if there is no room. Both are async-signal-safe.
  Slot* Take() noexcept;
  void Return(Slot* slot) noexcept;

  const ThreadNameSource* const source_;
  const bool uses_set_identities_;
  MemoryBudget& memory_;
  Mapping slots_;
  std::array<std::atomic<bool>, kSlotCount> taken_{};
};

// The last name that the source gave for one thread. That thread's signal
// handler is the only writer, and never waits for a reader.
class LatestName {
 public:
  explicit LatestName(ThreadNames& names) : names_(names) {}
  LatestName(const LatestName&) = delete;
  LatestName& operator=(const LatestName&) = delete;
  ~LatestName() { names_.Return(slot_.load()); }

  const ThreadNames& names() const { return names_; }

  // In the handler: the name of `known`, which is the calling thread. The text
  // is valid until the next call.
  std::string_view Refresh(const ucontext_t& context,
                           const Thread& known) noexcept;

  // Any thread. Nothing if the name that `known` has is the latest.
  std::optional<std::string> Copy(const Thread& known) const;
  // The same, but asks the source first.
  std::optional<std::string> CopyOfSleeping(const SleepingThread& thread,
                                            const Thread& known) const;
  // Any thread, when the known name has been brought up to date.
  void Clear() noexcept { differs_.store(false); }

 private:
  void Store(int64_t id, std::string_view name) noexcept;

  ThreadNames& names_;
  std::atomic<ThreadNames::Slot*> slot_{nullptr};
  std::atomic<bool> differs_{false};  // Only if there is a slot.
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_THREAD_NAMES_H_
