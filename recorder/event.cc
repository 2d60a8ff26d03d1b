#include "recorder/event.h"

#include "base/status.h"
#include "recorder/catalog.h"

namespace jfrw {
namespace {

using internal::Catalog;
using internal::EventGate;

template <typename Change>
absl::Status WithCatalog(const EventGate& gate, Change change) noexcept {
  return internal::NoThrow([&] {
    if (gate.catalog == nullptr) {
      return absl::FailedPreconditionError("the event was never declared");
    }
    return change(*gate.catalog);
  });
}

}  // namespace

// These two fail only where there is nothing to record to.
void EventBase::SetEnabled(bool enabled) const noexcept {
  WithCatalog(*gate_, [&](Catalog& catalog) {
    return catalog.SetEnabled(*gate_, enabled);
  }).IgnoreError();
}

void EventBase::SetThreshold(
    std::chrono::nanoseconds threshold) const noexcept {
  WithCatalog(*gate_, [&](Catalog& catalog) {
    return catalog.SetThreshold(*gate_, threshold);
  }).IgnoreError();
}

void EventBase::CountLost(uint64_t count) const noexcept {
  if (enabled())
    gate_->lanes->CountLost(*gate_, count, 2 + gate_->value_kinds.size());
}

void EventBase::CountMistake(const char* problem) const noexcept {
  if (enabled()) gate_->lanes->Refuse({problem, gate_->value_layout->name});
}

absl::Status EventBase::SetSetting(std::string_view name,
                                   std::string_view value) const noexcept {
  return WithCatalog(*gate_, [&](Catalog& catalog) {
    return catalog.SetSetting(*gate_, name, value);
  });
}

absl::Status EventBase::Repeat(internal::EventValues values) const noexcept {
  return WithCatalog(*gate_, [&](Catalog& catalog) {
    return catalog.AddToEveryChunk(*gate_, values);
  });
}

}  // namespace jfrw
