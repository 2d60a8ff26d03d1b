// The catalog's settings: those that the caller sets, and those configured.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/java_names.h"
#include "recorder/catalog.h"

namespace jfrw::internal {
namespace {

constexpr size_t kSettingCost = 256 + 2 * kMaxNameBytes;
constexpr size_t kConfiguredTypeCost = 192;

std::string KeyOf(std::string_view event) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(event));
}

std::string Located(const Setting& setting, std::string_view message) {
  return absl::StrCat(setting.origin, setting.origin.empty() ? "" : ": ",
                      "event type ", Quote(setting.event), ": ", message);
}

}  // namespace

void Catalog::StoreSetting(const EventGate& gate, std::string_view name,
                           std::string_view value) {
  SettingValue& setting = settings_[{gate.index, std::string(name)}];
  if (setting.version != 0 && setting.text == value) return;
  setting = {std::string(value), ++settings_version_};
  lanes_.EndRest();
}

void Catalog::Apply(const EventSettings& settings, DeclaredEvent& event) {
  EventGate& gate = event.gate;
  if (settings.threshold && gate.timed) {
    const std::chrono::nanoseconds limit = *settings.threshold;
    gate.threshold_ticks.store(clock_.ToTicks(limit));
    StoreSetting(
        gate, "threshold",
        limit == limit.max() ? "infinity" : absl::StrCat(limit.count(), " ns"));
  }
  if (settings.stack_trace && event.Has(FieldKind::kStackTrace)) {
    gate.max_stack_depth.store(*settings.stack_trace ? max_stack_depth_ : 0);
    StoreSetting(gate, "stackTrace", *settings.stack_trace ? "true" : "false");
  }
  if (settings.throttle && !event.throttles_itself) {
    const auto [count, per] = *settings.throttle;
    lanes_.SetThrottle(
        gate, count,
        per.count() == 0 ? 0 : std::max<int64_t>(clock_.ToTicks(per), 1));
    StoreSetting(gate, "throttle", settings.throttle->Text());
  }
  const bool is_periodic = event.period.load() != kNoPeriod;
  if (settings.period && is_periodic) {
    event.period.store(*settings.period);
    StoreSetting(gate, "period", PeriodText(*settings.period));
  }
  if (settings.enabled) {
    gate.enabled.store(*settings.enabled);
    event.is_turned_off.store(!*settings.enabled && !event.is_own);
    StoreSetting(gate, "enabled", *settings.enabled ? "true" : "false");
  }
  if (is_periodic) lanes_.wakeup().Notify();
}

void Catalog::ApplyFirstSettings(DeclaredEvent& event) {
  Apply({.enabled = true,
         .stack_trace = event.gate.timed ? std::optional(true) : std::nullopt,
         .threshold = std::chrono::nanoseconds(0)},
        event);
  const auto configured = configured_.find(KeyOf(event.type.name));
  if (configured != configured_.end()) Apply(configured->second, event);
}

absl::StatusOr<std::vector<std::string>> Catalog::Configure(
    std::span<const Setting> settings) {
  std::map<std::string, EventSettings> changes;
  std::vector<std::string> warnings;
  for (const Setting& setting : settings) {
    const std::string key = KeyOf(setting.event);
    const absl::Status status =
        format::IsQualifiedName(key) && key.size() <= kMaxNameBytes
            ? changes[key].Set(setting)
            : absl::InvalidArgumentError(
                  "the name must look like a Java class name");
    if (status.ok()) continue;
    if (!absl::IsUnimplemented(status))
      return absl::InvalidArgumentError(Located(setting, status.message()));
    warnings.push_back(Located(setting, status.message()));
  }
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  size_t cost = 0;
  for (const auto& [key, change] : changes) {
    if (!configured_.contains(key)) cost += kConfiguredTypeCost + key.size();
  }
  JFRW_RETURN_IF_ERROR(budget_.Reserve(cost, "the settings"));
  for (const Setting& setting : settings)
    configured_[KeyOf(setting.event)].Set(setting).IgnoreError();
  for (DeclaredEvent& event : events_) {
    const auto change = changes.find(KeyOf(event.type.name));
    if (change != changes.end() && !event.is_own) Apply(change->second, event);
  }
  return warnings;
}

std::optional<Period> Catalog::ConfiguredPeriod(std::string_view event) const {
  const Lock lock(mutex_);
  const auto found = configured_.find(KeyOf(event));
  return found == configured_.end() ? std::nullopt : found->second.period;
}

absl::StatusOr<const DeclaredEvent*> Catalog::MakePeriodic(
    const EventGate& gate, Period otherwise) {
  if (gate.catalog != this)
    return absl::InvalidArgumentError(
        "the event is not one of this recorder's");
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  DeclaredEvent& event = events_[gate.index];
  const auto configured = configured_.find(KeyOf(event.type.name));
  event.period.store(configured == configured_.end()
                         ? otherwise
                         : configured->second.period.value_or(otherwise));
  Apply({.period = event.period.load()}, event);
  return &event;
}

absl::Status Catalog::SetEnabled(EventGate& gate, bool enabled) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  Apply({.enabled = enabled}, events_[gate.index]);
  return absl::OkStatus();
}

absl::Status Catalog::SetThreshold(EventGate& gate,
                                   std::chrono::nanoseconds limit) {
  JFRW_ASSIGN_OR_RETURN(const Lock lock, LockForChange());
  Apply({.threshold = std::max(limit, std::chrono::nanoseconds(0))},
        events_[gate.index]);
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
  if (name == "throttle") {
    events_[gate.index].throttles_itself = true;
    lanes_.SetThrottle(events_[gate.index].gate, 0, 0);
  }
  StoreSetting(gate, name, value);
  return absl::OkStatus();
}

std::vector<Catalog::ActiveSetting> Catalog::SettingsSince(
    uint64_t& version) const {
  const Lock lock(mutex_);
  std::vector<ActiveSetting> changed;
  if (version == settings_version_) return changed;
  for (const auto& [key, value] : settings_) {
    if (value.version > version) {
      changed.push_back({key.first, key.second, value.text});
    }
  }
  version = settings_version_;
  return changed;
}

}  // namespace jfrw::internal
