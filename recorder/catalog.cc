#include "recorder/catalog.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/validation.h"

namespace jfrw::internal {
namespace {

constexpr size_t kSettingCost = 256 + 2 * kMaxNameBytes;

// The type is held here, and encoded in the metadata that is queued for output.
size_t MemoryCost(const EventType& type) {
  size_t text = type.name.size() + type.label.size() + type.description.size();
  for (const std::string& level : type.category) text += 32 + level.size();
  for (const Field& field : type.fields) {
    text += field.name.size() + field.label.size() + field.description.size();
  }
  return 1024 + 192 * type.fields.size() + 4 * text;
}

}  // namespace

Catalog::Catalog(const Clock& clock, Lanes& lanes, MemoryBudget& budget,
                 size_t max_stack_depth)
    : clock_(clock),
      lanes_(lanes),
      budget_(budget),
      max_stack_depth_(max_stack_depth) {}

absl::StatusOr<Catalog::Lock> Catalog::LockForChange() const {
  JFRW_RETURN_IF_ERROR(process_.Check());
  Lock lock(mutex_);
  if (closed_) return absl::FailedPreconditionError("the recorder has stopped");
  return lock;
}

absl::StatusOr<EventGate*> Catalog::Declare(const EventType& type) {
  JFRW_RETURN_IF_ERROR(format::Validate(type));
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  const std::string what = "event type " + Quote(type.name);
  if (const auto found = by_name_.find(type.name); found != by_name_.end()) {
    if (found->second->type == type) return &found->second->gate;
    return absl::AlreadyExistsError(
        what + " is already declared differently; use another name");
  }
  if (events_.size() == kMaxEventTypes) {
    return absl::ResourceExhaustedError(absl::StrCat(
        what, ": a recorder has at most ", kMaxEventTypes, " event types"));
  }
  JFRW_RETURN_IF_ERROR(budget_.Reserve(MemoryCost(type), what));

  // Copy first, so that running out of memory leaves no half-made entry.
  EventType copy = type;
  std::vector<FieldKind> kinds;
  for (const Field& field : type.fields) {
    if (TakesValue(field.kind)) kinds.push_back(field.kind);
  }
  DeclaredEvent& event = events_.emplace_back();
  event.type = std::move(copy);
  event.value_kinds = std::move(kinds);

  const auto has = [&](FieldKind kind) {
    return std::ranges::count(type.fields, kind, &Field::kind) != 0;
  };
  EventGate& gate = event.gate;
  gate.timed = has(FieldKind::kDuration);
  gate.index = events_.size() - 1;
  gate.max_stack_depth = has(FieldKind::kStackTrace) ? max_stack_depth_ : 0;
  gate.clock = &clock_;
  gate.value_kinds = event.value_kinds;
  gate.catalog = this;
  lanes_.Connect(gate);
  gate.enabled.store(true);
  by_name_[event.type.name] = &event;
  StoreSetting(gate, "enabled", "true");
  if (gate.timed) StoreSetting(gate, "threshold", "0 ns");
  if (gate.timed && has(FieldKind::kStackTrace)) {
    StoreSetting(gate, "stackTrace", "true");
  }
  return &gate;
}

void Catalog::StoreSetting(const EventGate& gate, std::string_view name,
                           std::string_view value) {
  SettingValue& setting = settings_[{gate.index, std::string(name)}];
  if (setting.version != 0 && setting.text == value) return;
  setting = {std::string(value), ++settings_version_};
}

absl::Status Catalog::SetEnabled(EventGate& gate, bool enabled) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  gate.enabled.store(enabled);
  StoreSetting(gate, "enabled", enabled ? "true" : "false");
  return absl::OkStatus();
}

absl::Status Catalog::SetThreshold(EventGate& gate,
                                   std::chrono::nanoseconds limit) {
  limit = std::max(limit, std::chrono::nanoseconds(0));
  const int64_t ticks = clock_.ToTicks(limit);
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  if (!gate.timed) return absl::OkStatus();
  gate.threshold_ticks.store(ticks);
  StoreSetting(gate, "threshold", absl::StrCat(limit.count(), " ns"));
  return absl::OkStatus();
}

absl::Status Catalog::SetSetting(const EventGate& gate, std::string_view name,
                                 std::string_view value) {
  if (name.empty() || name.size() > kMaxNameBytes ||
      value.size() > kMaxNameBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a setting needs a name, and its name and value have at "
                     "most ",
                     kMaxNameBytes, " bytes each"));
  }
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  if (!settings_.contains({gate.index, std::string(name)})) {
    JFRW_RETURN_IF_ERROR(budget_.Reserve(kSettingCost, "another setting"));
  }
  StoreSetting(gate, name, value);
  return absl::OkStatus();
}

absl::Status Catalog::AddToEveryChunk(const EventGate& gate,
                                      const Value* values) {
  std::vector<uint64_t> records = BuildRecords(gate, values);
  if (records.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat("an event has at most ", kMaxEventBytes, " bytes"));
  }
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  if (!gate.enabled.load()) return absl::OkStatus();
  JFRW_RETURN_IF_ERROR(budget_.Reserve(
      64 + 16 * records.size(), "another event to repeat in every chunk"));
  every_chunk_.push_back(std::move(records));
  return absl::OkStatus();
}

void Catalog::Close() {
  const Lock lock(mutex_);
  closed_ = true;
  for (DeclaredEvent& event : events_) event.gate.enabled.store(false);
}

uint64_t Catalog::LostEvents() const {
  const Lock lock(mutex_);
  uint64_t lost = 0;
  for (const DeclaredEvent& event : events_) lost += event.gate.lost.load();
  return lost;
}

void Catalog::AppendNewEntries(std::vector<const DeclaredEvent*>& known) const {
  const Lock lock(mutex_);
  while (known.size() < events_.size()) known.push_back(&events_[known.size()]);
}

void Catalog::AppendNewEntries(
    std::vector<const std::vector<uint64_t>*>& known) const {
  const Lock lock(mutex_);
  while (known.size() < every_chunk_.size()) {
    known.push_back(&every_chunk_[known.size()]);
  }
}

std::vector<Catalog::Setting> Catalog::SettingsSince(uint64_t& version) const {
  const Lock lock(mutex_);
  std::vector<Setting> changed;
  if (version == settings_version_) return changed;
  for (const auto& [key, value] : settings_) {
    if (value.version > version) {
      changed.push_back({key.first, key.second, value.text});
    }
  }
  version = settings_version_;
  return changed;
}

std::vector<uint64_t> BuildRecords(const EventGate& gate, const Value* values) {
  KernelThreadName name;
  const ThreadRecord thread(IdentifyCaller(name));
  const CommitOptions options;
  const EventRecord event(gate, options, TimeOf(gate, kNow, kNow), values);
  if (event.words() * 8 > kMaxEventBytes) return {};
  std::vector<uint64_t> records(thread.words() + event.words());
  event.Write(thread.Write(records.data()));
  return records;
}

}  // namespace jfrw::internal
