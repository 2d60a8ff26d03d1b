#include "samplers/alloc/live_events.h"

#include <algorithm>

#include "base/status.h"

namespace jfrw::internal {

absl::Status LiveEvents::Declare(Recorder& recorder) {
  using enum FieldKind;
  JFRW_ASSIGN_OR_RETURN(old_object_,
                        recorder.DeclareStandard("jdk.OldObjectSample"));
  // The converter reads the fields by position.
  JFRW_ASSIGN_OR_RETURN(
      live_object_,
      recorder.DeclareDynamic(
          {.name = "profiler.LiveObject",
           .label = "Live Object",
           .category = {"Java Virtual Machine", "Profiling"},
           .fields = {EventThreadField(),
                      StackTraceField(),
                      {"objectClass", kClass, "Object Class"},
                      {"allocationSize", kInt64, "Sample Weight", Unit::kBytes},
                      {"allocationTime", kInt64, "Allocation Time",
                       Unit::kTickTime}}}));
  return absl::OkStatus();
}

void LiveEvents::Write(const LiveObject& object, int64_t now,
                       uint64_t live_bytes) const noexcept {
  constexpr int32_t kNoArray = INT32_MIN;
  const CommitOptions options{.start = now,
                              .end = now,
                              .stack_handle = object.stack.handle(),
                              .thread = &object.thread.get()};
  old_object_.CommitNamed(
      options, {{"allocationTime", object.allocated_at},
                {"objectSize", object.size},
                {"objectAge", std::max<int64_t>(now - object.allocated_at, 0)},
                {"lastKnownHeapUsage", live_bytes},
                {"object", FieldValue::Named({{"address", object.id},
                                              {"type", object.class_name}})},
                {"arrayElements",
                 object.array_length < 0 ? kNoArray : object.array_length}});
  const auto weight = static_cast<int64_t>(std::min(object.weight, 0x1p62));
  live_object_.CommitWith(options,
                          {object.class_name, weight, object.allocated_at});
}

}  // namespace jfrw::internal
