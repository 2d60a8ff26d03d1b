// The three kinds of interposer. The fast path of each is a subtraction from
// the thread's counter or a load from the filter, and then a tail call.
#ifndef JFRW_TOOLS_PRELOAD_MALLOC_INTERPOSE_H_
#define JFRW_TOOLS_PRELOAD_MALLOC_INTERPOSE_H_

#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/keep_errno.h"
#include "tools/preload/malloc/listener.h"

// Starts the definition of an interposer, which exports.lds must list too.
#define JFRW_EXPORT [[gnu::visibility("default")]]

namespace jfrw::interposers {

// Where the function that this is inlined into returns to.
[[gnu::always_inline]] inline uintptr_t Caller() {
  return reinterpret_cast<uintptr_t>(__builtin_return_address(0));
}

// The next definition of a function (RTLD_NEXT). A constructor looks it up, or
// else an earlier call does.
template <typename Result, typename... Arguments>
class Next {
 public:
  using Function = Result (*)(Arguments...);

  // `stand_in` is used if no later library has the function, and for a call
  // that dlsym() itself makes.
  constexpr Next(const char* name, Function stand_in)
      : name_(name), substitute_(stand_in) {}

  Function Get() {
    const Function function = found();
    return function != nullptr ? function : LookUp();
  }

  // Null before the lookup.
  Function found() const { return function_.load(std::memory_order_relaxed); }
  Function substitute() const { return substitute_; }

 private:
  [[gnu::noinline]] Function LookUp() {
    if (this_thread.is_looking_up) return substitute_;
    const internal::KeepErrno keep_errno;
    this_thread.is_looking_up = true;
    auto function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name_));
    if (function == nullptr) {
      dlerror();  // Or the program's next call would return our error.
      function = substitute_;
    }
    this_thread.is_looking_up = false;
    function_.store(function, std::memory_order_relaxed);
    return function;
  }

  const char* const name_;
  const Function substitute_;
  std::atomic<Function> function_{nullptr};
};

// A function that returns a new block. Its next definition may get the block
// from another of our interposers, as libstdc++'s operator new does and
// tcmalloc's does not. The first call shows which, and only the innermost
// interposer counts.
template <typename... Arguments>
class Allocator : public Next<void*, Arguments...> {
 public:
  using Function = void* (*)(Arguments...);
  using Next<void*, Arguments...>::Next;

  [[gnu::always_inline]] void* Call(size_t bytes, Arguments... arguments) {
    const Function counted = counted_.load(std::memory_order_relaxed);
    if (counted != nullptr) [[likely]] {
      if (!this_thread.counter.Count(bytes) || SkipIfIdle()) [[likely]]
        return counted(arguments...);
      return CallAndSample(arguments..., bytes, Caller());
    }
    if (const Function next = uncounted_.load(std::memory_order_relaxed))
      return next(arguments...);
    return CallAndObserve(arguments..., bytes, Caller());
  }

  // Leaves the counting to whatever the next definition calls.
  void NeverCount() {
    uncounted_.store(this->Get());
    counted_.store(nullptr);
  }

 private:
  [[gnu::noinline]] void* CallAndSample(Arguments... arguments, size_t bytes,
                                        uintptr_t caller) {
    const uint64_t weight = Weigh(bytes);
    void* const block = this->Get()(arguments...);
    ReportAllocation(block, weight, caller);
    return block;
  }

  [[gnu::noinline]] void* CallAndObserve(Arguments... arguments, size_t bytes,
                                         uintptr_t caller) {
    const Function next = this->Get();
    // A new counter sends the next call off the fast path. It biases nothing,
    // since the intervals are memoryless.
    this_thread.counter = {};
    this_thread.last_block = nullptr;
    void* const block = next(arguments...);
    if (block == nullptr || bytes == 0) return block;
    if (block == this_thread.last_block) {
      if (next == this->found()) uncounted_.store(next);
      return block;
    }
    if (next == this->found()) counted_.store(next);
    ReportAllocation(block, this_thread.counter.Count(bytes) ? Weigh(bytes) : 0,
                     caller);
    return block;
  }

  // The next definition is in one of these once that is known.
  std::atomic<Function> counted_{nullptr};
  std::atomic<Function> uncounted_{nullptr};
};

// A function that releases a block. If its next definition calls another of our
// interposers, that finds the block already reported.
template <typename... Rest>
class Deallocator : public Next<void, void*, Rest...> {
 public:
  using Next<void, void*, Rest...>::Next;

  [[gnu::always_inline]] void Call(void* block, Rest... rest) {
    const auto next = this->found();
    if (next != nullptr && !MayBeSampled(block)) [[likely]]
      return next(block, rest...);
    ReportAndCall(block, rest...);
  }

 private:
  [[gnu::noinline]] void ReportAndCall(void* block, Rest... rest) {
    ReportFree(block);
    this->Get()(block, rest...);
  }
};

// A function that moves or resizes a block, which counts as a release and an
// allocation of the whole new size. It returns null if it has failed, or has
// freed the block for a size of 0.
template <typename... Rest>
class Reallocator : public Next<void*, void*, size_t, Rest...> {
 public:
  using Next<void*, void*, size_t, Rest...>::Next;

  [[gnu::always_inline]] void* Call(void* block, size_t bytes, Rest... rest) {
    const auto next = this->found();
    const bool is_due = this_thread.counter.Count(bytes);
    if (next != nullptr && !is_due && !MayBeSampled(block)) [[likely]]
      return next(block, bytes, rest...);
    return CallAndReport(block, bytes, rest..., is_due, Caller());
  }

 private:
  [[gnu::noinline]] void* CallAndReport(void* block, size_t bytes, Rest... rest,
                                        bool is_due, uintptr_t caller) {
    const uint64_t weight = is_due ? Weigh(bytes) : 0;
    const auto next = this->Get();
    PendingFree pending(block);
    void* const moved = next(block, bytes, rest...);
    pending.End(moved != nullptr || bytes == 0);
    ReportAllocation(moved, weight, caller);
    return moved;
  }
};

// A later lookup would take the loader's lock at an arbitrary point in the
// program.
template <typename... Functions>
void LookUpNow(Functions&... functions) {
  (functions.Get(), ...);
}

}  // namespace jfrw::interposers

#endif  // JFRW_TOOLS_PRELOAD_MALLOC_INTERPOSE_H_
