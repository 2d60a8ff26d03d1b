#include "recorder/dynamic_event.h"

#include "base/status.h"
#include "recorder/buffers/value_packer.h"

namespace jfrw {

CommitResult DynamicEvent::CommitFields(
    const CommitOptions& options, const FieldValue& fields) const noexcept {
  if (!enabled()) return CommitResult::kNotRecorded;
  internal::ValuePacker measure;
  if (!measure.PackFields(*gate_->value_layout, fields))
    return CommitResult::kWrongValues;
  return internal::Commit(*gate_, options, {fields, measure.words()})
             ? CommitResult::kRecorded
             : CommitResult::kNotRecorded;
}

absl::Status DynamicEvent::CommitToEveryChunk(
    const FieldValue& fields) const noexcept {
  if (gate_->value_layout == nullptr) return Repeat(nullptr);
  internal::ValuePacker measure;
  if (measure.PackFields(*gate_->value_layout, fields))
    return Repeat({fields, measure.words()});
  return internal::NoThrow(
      [&] { return absl::InvalidArgumentError(measure.mistake().Describe()); });
}

}  // namespace jfrw
