#ifndef JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_
#define JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "recorder/frame_resolver.h"
#include "samplers/stack_walker.h"

namespace jfrw {

namespace native {
class CodeMap;
class Functions;
class PerfMapReader;
class Symbolizer;
class Unwinder;
struct Access;
struct Function;
}  // namespace native

// One frame of NativeStacks::Visit(). The numbers are 0 in the placeholder that
// ends a failed walk.
struct NativeFrame {
  Frame frame;
  uintptr_t address = 0;  // Within the running instruction, or the call.
  uintptr_t stack_pointer = 0;
  uintptr_t frame_pointer = 0;  // rbp, whatever it holds; 0 if it is not known.
};

// A function, valid as long as the NativeStacks that found it. One that is made
// by default contains no frame.
class NativeFunction {
 public:
  // Async-signal-safe.
  bool Contains(Frame frame) const noexcept;

 private:
  friend class NativeStacks;
  const native::Function* function_ = nullptr;
};

// How to find the caller from `offset` in generated code up to the next row's.
// The frame's top is the caller's stack pointer: on x86-64, the address just
// above the return address. On aarch64, read x29 for rbp. It is saved with x30
// just above it, or else both are still in their registers.
struct UnwindRow {
  uint32_t offset = 0;
  uint32_t frame_size = 8;  // From sp to the top. Always set it on aarch64.
  // From the top down to the caller's rbp, or 0 if that is still in rbp.
  uint32_t saved_rbp = 0;
  uint32_t from_rbp = 0;  // Not 0: `frame_size` counts from rbp.
};

struct GeneratedCode {
  const void* start = nullptr;
  size_t length = 0;
  // Its frames are {id, offset in the code}, for the runtime's resolver.
  uint64_t id = 0;
  // By rising offset. Where none applies, the caller is inferred.
  std::span<const UnwindRow> rows;
};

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

  // Nothing if only the thread's registers could tell its callers.
  std::optional<WalkResult> WalkSleeping(
      const SleepingThread& thread, std::span<Frame> frames) noexcept override;

  // The same as Walk() from the function that calls this, less its first `skip`
  // frames. Async-signal-safe.
  WalkResult WalkFromCaller(std::span<Frame> frames, size_t skip = 0) noexcept;

  // Shows each frame to `visit`, leaf first, until that returns false. It
  // starts at `context`, or if that is null `skip` frames above the calling
  // function. Returns false if the walk failed. Async-signal-safe.
  bool Visit(const ucontext_t* context,
             absl::FunctionRef<bool(const NativeFrame&)> visit,
             size_t skip = 0) noexcept;

  // Every loaded function with that symbol, local or exported, or the one that
  // holds an address. Both include parts such as `name.cold`. They read files.
  absl::StatusOr<NativeFunction> FindFunction(std::string_view symbol) noexcept;
  absl::StatusOr<NativeFunction> FunctionAt(const void* address) noexcept;

  // Call these before the code first runs, and before its memory is reused.
  // Thread-safe, beside any walk. Not signal-safe.
  absl::Status RegisterCode(const GeneratedCode& code) noexcept;
  absl::Status UnregisterCode(const void* start) noexcept;

  // Copies memory, or returns false if any of it cannot be read. Another thread
  // may be unmapping it. Async-signal-safe.
  static bool Read(void* to, const void* from, size_t size) noexcept;

  // Whether a frame is one for Resolve().
  static bool IsNative(Frame frame) noexcept {
    return frame.detail >> 56 == 0xFF;
  }

  void Begin(MemoryBudget& memory) noexcept override;
  FrameInfo Resolve(Frame frame) override;
  void Expect(std::span<const Frame> frames) override;
  void Finish() noexcept override;

 private:
  friend struct native::Access;
  explicit NativeStacks(std::unique_ptr<native::Unwinder> unwinder);

  native::Symbolizer& symbols();

  const std::unique_ptr<native::Unwinder> unwinder_;
  const std::unique_ptr<native::CodeMap> registered_;
  const std::unique_ptr<native::Functions> functions_;
  std::unique_ptr<native::PerfMapReader> perf_map_;  // May be null.
  // The writer thread's.
  MemoryBudget* memory_ = nullptr;
  std::unique_ptr<native::Symbolizer> symbols_;
  std::string name_;
};

namespace native {

// For our own hosts. The JVM's walker steps through native frames among its
// own.
struct Access {
  static absl::StatusOr<std::shared_ptr<NativeStacks>> Create(
      std::span<const uintptr_t> pinned);
  // Names generated code from a perf map; see PerfMapReader. Only before the
  // first walk and Begin().
  static void ReadPerfMap(NativeStacks& stacks, std::string path,
                          int64_t not_before);
  // False if the program has no .eh_frame_hdr, as after a plain `gcc -static`.
  static bool ProgramHasUnwindIndex(NativeStacks& stacks);
  // What Begin() charges.
  static size_t FixedBytes(const NativeStacks& stacks);
  static Unwinder& UnwinderOf(NativeStacks& stacks) {
    return *stacks.unwinder_;
  }
};

}  // namespace native
}  // namespace jfrw

#endif  // JFRW_SAMPLERS_NATIVE_NATIVE_STACKS_H_
