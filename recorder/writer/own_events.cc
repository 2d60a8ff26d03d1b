#include "recorder/writer/own_events.h"

#include <chrono>
#include <utility>

#include "base/status.h"
#include "base/version.h"
#include "jfr_format/standard_events.h"
#include "jfr_format/type_ids.h"

namespace jfrw::internal {
namespace {

EventType ClockType() {
  return {.name = "jfrw.Clock",
          .label = "Recording Clock",
          .category = {"Flight Recorder"},
          .fields = {{"name", FieldKind::kString, "Name"}}};
}

// jdk.DataLoss counts bytes alone, and may not be given more fields.
EventType EventsLostType() {
  return {.name = "jfrw.EventsLost",
          .label = "Events Lost",
          .category = {"Flight Recorder"},
          .fields = {{"eventType", FieldKind::kString, "Event Type"},
                     {"count", FieldKind::kUint64, "Count"}}};
}

EventType OutputLostType() {
  return {.name = "jfrw.OutputLost",
          .label = "Output Lost",
          .category = {"Flight Recorder"},
          .fields = {{"reason", FieldKind::kString, "Reason"},
                     {"count", FieldKind::kUint64, "Count"}}};
}

EventType VersionType() {
  return {.name = "jfrw.Version",
          .label = "jfrw Version",
          .category = {"Flight Recorder"},
          .fields = {{"version", FieldKind::kString, "Version"}}};
}

Value Number(int64_t value) { return {static_cast<uint64_t>(value)}; }

Value Millis(std::chrono::nanoseconds span) {
  return Number(duration_cast<std::chrono::milliseconds>(span).count());
}

}  // namespace

absl::Status OwnEvents::Declare(const RecorderOptions& options,
                                const SinkTraits& sink,
                                int64_t start_epoch_nanos) {
  const auto standard = [&](std::string_view name) {
    return catalog_.Declare(StandardEventType(name).value());
  };
  JFRW_ASSIGN_OR_RETURN(setting_, standard("jdk.ActiveSetting"));
  JFRW_ASSIGN_OR_RETURN(data_loss_, standard("jdk.DataLoss"));
  JFRW_ASSIGN_OR_RETURN(events_lost_, catalog_.Declare(EventsLostType()));
  JFRW_ASSIGN_OR_RETURN(const auto* recording, standard("jdk.ActiveRecording"));
  JFRW_ASSIGN_OR_RETURN(clock_, catalog_.Declare(ClockType()));
  JFRW_ASSIGN_OR_RETURN(output_lost_, catalog_.Declare(OutputLostType()));
  JFRW_ASSIGN_OR_RETURN(const auto* version, catalog_.Declare(VersionType()));

  catalog_.MarkAllAsOwn();

  constexpr int64_t kForever = INT64_MAX;
  const Value description[] = {
      Number(1),
      Value::Text(options.name),
      Value::Text(sink.destination),
      Number(1),
      sink.max_age.count() > 0 ? Millis(sink.max_age) : Number(kForever),
      Millis(options.flush_period),
      {sink.max_size},
      Millis(std::chrono::nanoseconds(start_epoch_nanos)),
      Number(kForever)};
  JFRW_RETURN_IF_ERROR(catalog_.AddToEveryChunk(*recording, description));
  const Value number = Value::Text(kVersion);
  return catalog_.AddToEveryChunk(*version, &number);
}

absl::Status OwnEvents::DescribeClock(std::string_view name) {
  const Value text = Value::Text(name);
  return catalog_.AddToEveryChunk(*clock_, &text);
}

std::vector<uint64_t> OwnEvents::OutputLoss(std::string_view reason,
                                            uint64_t events) const {
  const Value values[] = {Value::Text(reason), {events}};
  return BuildRecords(*output_lost_, values);
}

bool OwnEvents::HasPendingEvents() {
  catalog_.AppendNewEntries(every_chunk_);
  uint64_t version = settings_version_;
  return described_ < every_chunk_.size() ||
         !catalog_.SettingsSince(version).empty();
}

void OwnEvents::Describe(Consumer consume) {
  catalog_.AppendNewEntries(every_chunk_);
  while (described_ < every_chunk_.size()) consume(*every_chunk_[described_++]);
  for (const auto& setting : catalog_.SettingsSince(settings_version_)) {
    const Value values[] = {
        Number(format::kFirstEventType + setting.event_index),
        Value::Text(setting.name), Value::Text(setting.value)};
    consume(BuildRecords(*setting_, values));
  }
}

void OwnEvents::ReportLosses(Consumer consume) {
  const uint64_t total = lanes_.lost_bytes();
  if (total == reported_bytes_) return;
  const Value bytes[] = {{total - reported_bytes_}, {total}};
  reported_bytes_ = total;
  consume(BuildRecords(*data_loss_, bytes));

  catalog_.AppendNewEntries(types_);
  reported_events_.resize(types_.size());
  for (size_t i = 0; i < types_.size(); ++i) {
    const uint64_t lost = types_[i]->gate.lost.load();
    const uint64_t fresh = lost - std::exchange(reported_events_[i], lost);
    const Value values[] = {Value::Text(types_[i]->type.name), {fresh}};
    if (fresh != 0) consume(BuildRecords(*events_lost_, values));
  }
}

}  // namespace jfrw::internal
