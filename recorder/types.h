// The values that a runtime hands to the recorder.
#ifndef JFRW_RECORDER_TYPES_H_
#define JFRW_RECORDER_TYPES_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace jfrw {

class TraceContext;

// Longer text is cut at a character boundary.
inline constexpr size_t kMaxStringBytes = size_t{32} << 10;
inline constexpr size_t kMaxSymbolBytes = size_t{4} << 10;  // Class, method.
inline constexpr size_t kMaxThreadNameBytes = 1024;
// The largest RecorderOptions::max_stack_depth.
inline constexpr size_t kMaxStackDepth = 4096;
// A larger event is dropped and counted as lost. A field takes 8 bytes plus its
// text, a frame 16.
inline constexpr size_t kMaxEventBytes = size_t{124} << 10;
// How deeply structs, arrays and constants can nest in a value.
inline constexpr size_t kMaxValueDepth = 512;
// A further declaration is refused.
inline constexpr size_t kMaxEventTypes = 4096;

// A position in the runtime's code, which only its FrameResolver understands.
// Equal frames must mean the same position until Recorder::RetireFrames().
// The top byte of `detail` is reserved for our samplers: keep it below 0xF0.
struct Frame {
  uint64_t id = 0;      // A function, say.
  uint64_t detail = 0;  // An offset in it, say.

  bool operator==(const Frame&) const = default;
};

// A thread's identity. It is copied into each event that names it, so there is
// nothing to register or release, and a new name takes effect at once.
struct Thread {
  std::string_view name;
  // The runtime's own id, or 0 for a plain native thread.
  int64_t id = 0;
  // The kernel's id. Leave it 0 for a green thread, which then gets a number
  // made from `id`, because JMC tells threads apart by this field.
  int64_t os_id = 0;
  std::string_view group;
  bool is_virtual = false;
};

// From Recorder::RegisterString() and RegisterStack(). Valid with that recorder
// for as long as it runs; another one refuses them. 0 is null.
struct StringHandle {
  uint64_t value = 0;
};
struct StackHandle {
  uint64_t value = 0;
};

// From Recorder::RegisterConstant(), for fields of that type. 0 is null.
struct ConstantHandle {
  uint64_t value = 0;
};

// Stands for a reading of the recorder's clock during the commit.
inline constexpr int64_t kNow = INT64_MIN;

// What a commit can say beyond the values of its fields. Parts for which the
// event type has no field are ignored.
struct CommitOptions {
  // In ticks. An instant event uses only `start`.
  int64_t start = kNow;
  int64_t end = kNow;
  // Leaf first. Frames past the recorder's depth limit are cut from the root
  // end, and the stack is marked as truncated.
  std::span<const Frame> stack;
  bool truncated = false;    // The caller has already left frames out.
  StackHandle stack_handle;  // Registered or retained. If set, stands for the
                             // two above.
  // Null means the calling thread.
  const Thread* thread = nullptr;
  // Writes the event this many times, for the cost of one commit.
  uint16_t repeat = 1;
  // Set it in a signal handler. The commit then uses room that is kept for
  // those.
  bool from_signal = false;
  // Null means the calling thread's, or none if `thread` is set.
  const TraceContext* context = nullptr;
};

enum class LogLevel : uint8_t { kError, kWarning, kInfo };

}  // namespace jfrw

#endif  // JFRW_RECORDER_TYPES_H_
