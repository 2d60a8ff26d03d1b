#ifndef JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_
#define JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "recorder/frame_resolver.h"
#include "samplers/stack_walker.h"

namespace jfrw {

namespace native {
class Symbolizer;
class Unwinder;
struct Access;
}  // namespace native

// Walks and names the stacks of C, C++ and Rust code, which needs no frame
// pointers. Give it to one recorder as its resolver, and to its samplers as
// their walker. A runtime with frames of its own can delegate to it.
class NativeStacks final : public StackWalker, public FrameResolver {
 public:
  static absl::StatusOr<std::shared_ptr<NativeStacks>> Create() noexcept;
  ~NativeStacks() override;

  // A walk that fails ends in a frame that says so.
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override;

  // The same from the function that calls this, less its first `skip` frames.
  // Async-signal-safe.
  WalkResult WalkFromCaller(std::span<Frame> frames, size_t skip = 0) noexcept;

  // Whether a frame is one for Resolve().
  static bool IsNative(Frame frame) noexcept {
    return frame.detail >> 56 == 0xFF;
  }

  void Begin(MemoryBudget& memory) noexcept override;
  FrameInfo Resolve(Frame frame) override;
  void Finish() noexcept override;

 private:
  friend struct native::Access;
  explicit NativeStacks(std::unique_ptr<native::Unwinder> unwinder);

  const std::unique_ptr<native::Unwinder> unwinder_;
  // The writer thread's.
  MemoryBudget* memory_ = nullptr;
  std::unique_ptr<native::Symbolizer> symbols_;
};

namespace native {

// For the JVM's walker, which steps through native frames among its own.
struct Access {
  static absl::StatusOr<std::shared_ptr<NativeStacks>> Create(
      std::span<const uintptr_t> pinned);
  // What Begin() charges.
  static size_t FixedBytes(const NativeStacks& stacks);
  static Unwinder& UnwinderOf(NativeStacks& stacks) {
    return *stacks.unwinder_;
  }
};

}  // namespace native
}  // namespace jfrw

#endif  // JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_
