#ifndef JFRW_RECORDER_CATALOG_H_
#define JFRW_RECORDER_CATALOG_H_

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "base/owning_process.h"
#include "jfr_format/event_type.h"
#include "jfr_format/metadata.h"
#include "jfr_format/schema.h"
#include "recorder/buffers/event_gate.h"
#include "recorder/buffers/lanes.h"
#include "recorder/layouts.h"
#include "recorder/memory_budget.h"
#include "recorder/options.h"
#include "recorder/setting_values.h"

namespace jfrw::internal {

struct DeclaredEvent {
  bool Has(FieldKind kind) const {
    return std::ranges::count(slots, kind, &Slot::kind) != 0;
  }

  EventGate gate;
  EventType type;
  std::vector<Slot> slots;  // One for each of type.fields, then a context's.
  ValueLayout value_layout;
  std::vector<FieldKind> value_kinds;  // With those of a context.
  const Slot* context_size = nullptr;  // The first slot of a context.
  std::vector<ScalarRule> scalar_rules;
  std::atomic<Period> period{kNoPeriod};  // Of its periodic callbacks.

  // By a setting. Unlike its gate, this does not change when the recorder
  // stops.
  std::atomic<bool> is_turned_off{false};

  // Guarded by the catalog.
  bool is_own = false;  // The recorder's: no setting applies.
  bool throttles_itself = false;
};

// A recorder's state outside the event path: its event types, their settings,
// and the events to repeat in every chunk. Entries are never removed or moved,
// so pointers to them stay valid. Thread-safe; not async-signal-safe.
class Catalog {
 public:
  Catalog(Lanes& lanes, MemoryBudget& budget, const RecorderOptions& options);

  // Declaring an equal type again returns the same gate.
  absl::StatusOr<EventGate*> Declare(const EventType& type);
  absl::Status Declare(const ValueType& type);
  // Exempts the types declared so far from Configure().
  void MarkAllAsOwn();

  // The layout of a declared or standard type of constant.
  absl::StatusOr<const ValueLayout*> ConstantLayout(std::string_view type);

  // Applies all of `settings` or none, to present and future types. Returns
  // warnings about those that it ignores.
  absl::StatusOr<std::vector<std::string>> Configure(
      std::span<const Setting> settings);
  std::optional<Period> ConfiguredPeriod(std::string_view event) const;
  // Gives the type a period, which is `otherwise` unless one is configured.
  absl::StatusOr<const DeclaredEvent*> MakePeriodic(const EventGate& gate,
                                                    Period otherwise);

  absl::Status SetEnabled(EventGate& gate, bool enabled);
  absl::Status SetThreshold(EventGate& gate, std::chrono::nanoseconds limit);
  absl::Status SetSetting(const EventGate& gate, std::string_view name,
                          std::string_view value);
  absl::Status AddToEveryChunk(const EventGate& gate,
                               const EventValues& values);

  // Disables every event permanently, and refuses further changes.
  void Close();

  uint64_t LostEvents() const;

  // Each of these appends the entries that `known` does not have yet.
  void AppendNewEntries(std::vector<const DeclaredEvent*>& known) const;
  void AppendNewEntries(std::vector<const std::vector<uint64_t>*>& known) const;

  // Changes with each type that is added.
  size_t schema_version() const;
  // Adds a metadata record, and returns the version that it has.
  size_t AddMetadata(const format::MetadataStamp& stamp,
                     format::ByteBuffer& out) const;

  struct ActiveSetting {
    uint16_t event_index;
    std::string name;
    std::string value;
  };
  // The settings changed since `version`, which starts at 0 and is updated.
  std::vector<ActiveSetting> SettingsSince(uint64_t& version) const;

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct SettingValue {
    std::string text;
    uint64_t version = 0;
  };

  absl::StatusOr<Lock> LockForChange() const;
  void ApplyFirstSettings(DeclaredEvent& event);
  void Apply(const EventSettings& settings, DeclaredEvent& event);
  void StoreSetting(const EventGate& gate, std::string_view name,
                    std::string_view value);

  const OwningProcess process_;
  const Clock& clock_;
  Lanes& lanes_;
  MemoryBudget& budget_;
  const size_t max_stack_depth_;
  const bool trace_context_;

  mutable std::mutex mutex_;  // Guards what follows.
  bool closed_ = false;
  format::Schema schema_;
  Layouts layouts_;
  std::map<std::string, ValueType, std::less<>> value_types_;
  // By the type's name in lower case.
  std::map<std::string, EventSettings> configured_;
  std::deque<DeclaredEvent> events_;
  absl::flat_hash_map<std::string_view, DeclaredEvent*> by_name_;
  std::map<std::pair<uint16_t, std::string>, SettingValue> settings_;
  uint64_t settings_version_ = 0;
  std::deque<std::vector<uint64_t>> every_chunk_;
};

// A thread record and an event record, for an event that bypasses the lanes.
// Empty if the event is over kMaxEventBytes.
std::vector<uint64_t> BuildRecords(const EventGate& gate,
                                   const EventValues& values);

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_CATALOG_H_
