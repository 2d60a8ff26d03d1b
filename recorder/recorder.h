// The recorder's public interface. docs/embedding.md is the guide to it.
#ifndef JFRW_RECORDER_RECORDER_H_
#define JFRW_RECORDER_RECORDER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jfr_format/event_type.h"
#include "jfr_format/standard_events.h"
#include "recorder/current_thread.h"
#include "recorder/dynamic_event.h"
#include "recorder/event.h"
#include "recorder/memory_budget.h"
#include "recorder/options.h"
#include "recorder/retained_stack.h"
#include "recorder/setting.h"
#include "recorder/subscription.h"
#include "recorder/trace_context.h"

namespace jfrw {

namespace internal {
class Pipeline;
struct RecorderAccess;
}  // namespace internal

// An event type without its value fields; see EventType for the text.
struct EventInfo {
  std::string name;
  std::string label;
  std::string description;
  std::vector<std::string> category;
  bool timed = false;  // Has a duration, and so a threshold.
  bool stack = false;
  bool thread = true;
  std::vector<Annotation> annotations = {};  // NOLINT: may be left out.
};

// A field whose kind comes from its C++ type; see Field.
struct FieldInfo {
  std::string name;
  std::string label;
  Unit unit = Unit::kNone;
  std::string description;
  std::vector<Annotation> annotations = {};  // NOLINT: may be left out.
};

// Events are the caller's; what a recording says about itself is not counted.
struct Statistics {
  uint64_t events_written = 0;  // Handed to the output.
  uint64_t events_lost = 0;
  uint64_t bytes_written = 0;  // Before compression.
  uint64_t chunks_written = 0;
  uint64_t output_errors = 0;
  // How often another program has removed, moved or truncated the output. The
  // events that went with it count as lost, no longer as written.
  uint64_t output_restarts = 0;
  uint64_t stacks_refused = 0;  // By RetainStack().
  uint64_t mistakes =
      0;  // Calls that misused the API. The log has their causes.
};

// One recording. Any thread may call it; a signal handler may call only
// clock(), memory() and RetainStack(). It never throws. In a forked child every
// call fails or does nothing, and the parent's output is left alone.
class Recorder {
 public:
  // Opens the output last, so a mistake in `options` leaves it untouched.
  static absl::StatusOr<std::unique_ptr<Recorder>> Start(
      const RecorderOptions& options) noexcept;

  // Stops, and logs any error. Nothing may still use the recorder or its
  // events, but for its samplers.
  ~Recorder();

  // Declares an event type, at any time, with one FieldInfo for each type:
  //
  //   auto request = recorder.Declare<std::string_view, int64_t>(
  //       {.name = "app.Request", .timed = true},
  //       {"path"}, {.name = "size", .unit = Unit::kBytes});
  //
  // Fails with the reason if it is ill-formed. Declaring the same
  // type again returns the same event.
  template <FieldType... Fields>
  absl::StatusOr<Event<Fields...>> Declare(
      const EventInfo& info,
      const std::conditional_t<true, FieldInfo, Fields>&... fields) noexcept {
    const FieldInfo* const infos[] = {&fields..., nullptr};
    return Typed<Fields...>(DeclareCustom(info, infos, kKinds<Fields...>));
  }

  // Declares one of the JDK's types, such as "jdk.ExecutionSample". `Fields`
  // must match its value fields; a constant such as a GC's name is a string.
  template <FieldType... Fields>
  absl::StatusOr<Event<Fields...>> DeclareStandard(
      std::string_view name) noexcept {
    return Typed<Fields...>(DeclareStandardKinds(name, kKinds<Fields...>));
  }

  // The same for any of them, whatever its fields. StandardEventType() lists
  // those.
  absl::StatusOr<DynamicEvent> DeclareStandard(std::string_view name) noexcept;

  // Declares a type with fields of any kind, or known only at run time.
  absl::StatusOr<DynamicEvent> DeclareDynamic(const EventType& type) noexcept;

  // Declares a struct, constant or annotation for later declarations to name.
  // Those of the JDK need no declaration.
  absl::Status DeclareValueType(const ValueType& type) noexcept;

  // Applies all of `settings`, or none if one has a mistake, to the types that
  // are declared and to those that will be. Until then a type is enabled, with
  // stacks and with no threshold or throttle.
  absl::Status Configure(absl::Span<const Setting> settings) noexcept;

  // For a sampler that keeps its own time: the period that is configured for a
  // type, if that is a time.
  std::optional<std::chrono::nanoseconds> ConfiguredPeriod(
      std::string_view event_name) const noexcept;

  // Calls `callback` while `event` is enabled, so that it can commit. `period`
  // is as in Setting, and a configured one takes its place. What it commits at
  // a chunk's start or end is in that chunk.
  //
  // It runs on the writer thread, which drains nothing meanwhile. It must not
  // call Flush(), Dump() or Stop(), nor wait for a thread that does.
  absl::StatusOr<Subscription> OnPeriod(
      const EventBase& event, std::string_view period,
      std::function<void()> callback) noexcept;

  // Copies a value once, for any number of commits. Equal values get the same
  // handle. They are kept until the end, within the memory limit, and a stack's
  // frames must stay resolvable for as long as its handle is used.
  absl::StatusOr<StringHandle> RegisterString(std::string_view text) noexcept;
  absl::StatusOr<StackHandle> RegisterStack(std::span<const Frame> frames,
                                            bool truncated = false) noexcept;
  // `type` is such as "jdk.types.ClassLoader", and `fields` what a field of
  // that type would take.
  absl::StatusOr<ConstantHandle> RegisterConstant(
      std::string_view type, const FieldValue& fields) noexcept;

  // Holds a stack for later commits, however much later. Its frames are named
  // as soon as those of an event would be, and equal stacks share their memory.
  // The result is empty if `frames` is, or if there is no room, which is
  // counted. It takes no lock and does not allocate. Async-signal-safe.
  RetainedStack RetainStack(std::span<const Frame> frames,
                            bool truncated = false) noexcept;

  // Calls `hook` before each flush, dump and stop, so that it can commit what
  // is under way. Calls never overlap. It may commit, but must not call
  // Flush(), Dump(), Stop() or OnFlush(), nor destroy a Subscription.
  absl::StatusOr<Subscription> OnFlush(
      std::function<void(FlushReason)> hook) noexcept;

  // For events that describe the present, such as live objects, which a reader
  // would count again in every later file. Dump() calls `callback` after the
  // hooks above, and what it commits is in that dump only. It runs on the
  // writer thread, with the limits of a periodic callback.
  absl::StatusOr<Subscription> OnDump(std::function<void()> callback) noexcept;

  // Call it before code is freed. On return every earlier commit has the names
  // of its frames, and the resolver will be asked afresh for those with these
  // ids. It waits for the writer thread, but never for the output. A registered
  // stack that has one of them must no longer be used.
  absl::Status RetireFrames(absl::Span<const uint64_t> ids) noexcept;

  // For a sampler. The recorder calls `stop` before it stops itself, and its
  // events, clock and memory stay valid for as long as the result.
  absl::StatusOr<Subscription> AttachSampler(
      std::function<void()> stop) noexcept;
  // Refused while another claim on `kind`, such as "CPU", is held.
  absl::StatusOr<Subscription> ClaimSampling(std::string_view kind) noexcept;

  // Returns when the output has every event whose commit returned before.
  absl::Status Flush() noexcept;

  // Flushes, then copies what a file or repository holds to one new file, which
  // is compressed if its name ends in ".zst". `fd` is as in FileOutput. Unless
  // `last` is 0, the copy starts with the chunk that was open that long ago.
  absl::Status Dump(const std::string& path, int fd = -1,
                    std::chrono::nanoseconds last = {}) noexcept;

  // Stops the samplers, flushes, disables every event and closes the output.
  // Later calls return the same result. A commit that overlaps it may be
  // dropped uncounted.
  absl::Status Stop() noexcept;

  Statistics statistics() const noexcept;
  const Clock& clock() const noexcept;
  size_t max_stack_depth() const noexcept;
  size_t memory_limit() const noexcept;
  bool writes_trace_context() const noexcept;

  // For samplers: the recording's memory limit and its log.
  MemoryBudget& memory() noexcept;
  void Log(LogLevel level, std::string_view message) const noexcept;

 private:
  friend struct internal::RecorderAccess;
  using Gate = absl::StatusOr<internal::EventGate*>;

  template <typename... Fields>
  static constexpr std::array<FieldKind, sizeof...(Fields)> kKinds = {
      *internal::KindOf<Fields>()...};

  template <typename... Fields>
  static absl::StatusOr<Event<Fields...>> Typed(Gate gate) noexcept {
    if (!gate.ok()) return std::move(gate).status();
    Event<Fields...> event;
    event.gate_ = *gate;
    return event;
  }

  explicit Recorder(std::shared_ptr<internal::Pipeline> pipeline);

  Gate DeclareChecked(const EventType& type);
  Gate DeclareCustom(const EventInfo& info, const FieldInfo* const* fields,
                     std::span<const FieldKind> kinds) noexcept;
  Gate DeclareStandardKinds(std::string_view name,
                            std::span<const FieldKind> kinds) noexcept;

  std::shared_ptr<internal::Pipeline> pipeline_;
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_RECORDER_H_
