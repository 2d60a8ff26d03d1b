#include "recorder/dynamic_event.h"

#include "base/status.h"
#include "recorder/buffers/lanes.h"
#include "recorder/buffers/value_packer.h"

namespace jfrw {
namespace {

internal::ValuePacker MeasurerFor(const internal::EventGate& gate) {
  return internal::ValuePacker(
      HandleTag(gate.recorder_serial, internal::HandleKind::kString));
}

}  // namespace

CommitResult DynamicEvent::CommitFields(
    const CommitOptions& options, const FieldValue& fields) const noexcept {
  if (!enabled()) return CommitResult::kNotRecorded;
  internal::ValuePacker measure = MeasurerFor(*gate_);
  if (!measure.PackFields(*gate_->value_layout, fields))
    return gate_->lanes->Refuse(measure.mistake());
  return internal::Commit(*gate_, options, {fields, measure.words()});
}

absl::Status DynamicEvent::CommitToEveryChunk(
    const FieldValue& fields) const noexcept {
  if (gate_->value_layout == nullptr) return Repeat(nullptr);
  internal::ValuePacker measure = MeasurerFor(*gate_);
  if (measure.PackFields(*gate_->value_layout, fields))
    return Repeat({fields, measure.words()});
  return internal::NoThrow(
      [&] { return absl::InvalidArgumentError(measure.mistake().Describe()); });
}

}  // namespace jfrw
