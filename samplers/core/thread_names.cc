#include "samplers/core/thread_names.h"

#include <thread>

#include "base/status.h"

namespace jfrw::internal {

absl::Status ThreadNames::Prepare() {
  if (source_ == nullptr) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(slots_, Mapping::Anonymous(kSlotCount * sizeof(Slot)));
  return absl::OkStatus();
}

ThreadNames::Slot* ThreadNames::Take() noexcept {
  if (!memory_.TryReserve(sizeof(Slot))) return nullptr;
  for (size_t i = 0; i < kSlotCount; ++i) {
    if (!taken_[i].load() && !taken_[i].exchange(true))
      return slots_.As<Slot>() + i;
  }
  memory_.Release(sizeof(Slot));
  return nullptr;
}

void ThreadNames::Return(Slot* slot) noexcept {
  if (slot == nullptr) return;
  taken_[slot - slots_.As<Slot>()].store(false);
  memory_.Release(sizeof(Slot));
}

void LatestName::Store(int64_t id, std::string_view name) noexcept {
  ThreadNames::Slot* slot = slot_.load();
  if (slot == nullptr) slot = names_.Take();
  if (slot == nullptr) return;
  slot_.store(slot);
  if (id != slot->id.load() ||
      name != std::string_view(slot->text.data(), slot->size.load())) {
    slot->version.fetch_add(1);
    for (size_t i = 0; i < name.size(); ++i)
      std::atomic_ref(slot->text[i]).store(name[i], std::memory_order_release);
    slot->size.store(name.size());
    slot->id.store(id);
    slot->version.fetch_add(1);
  }
  differs_.store(true);
}

// Out of line, so that the buffer is off the stack before the walk begins.
[[gnu::noinline]] std::string_view LatestName::Refresh(
    const ucontext_t& context, const Thread& known) noexcept {
  if (names_.source_ == nullptr) return known.name;
  NameBuffer buffer;
  const auto name = names_.source_->Read(context, known, buffer);
  if (name == known.name) {
    Clear();
  } else if (name) {
    Store(known.id, *name);
  }
  if (!differs_.load()) return known.name;
  const ThreadNames::Slot& slot = *slot_.load();
  if (slot.id.load() != known.id) return known.name;
  return {slot.text.data(), slot.size.load()};
}

std::optional<std::string> LatestName::Copy(const Thread& known) const {
  if (!differs_.load()) return std::nullopt;
  ThreadNames::Slot& slot = *slot_.load();
  for (;; std::this_thread::yield()) {
    const uint32_t version = slot.version.load();
    if (slot.id.load() != known.id) return std::nullopt;
    std::string name(slot.size.load(), '\0');
    for (size_t i = 0; i < name.size(); ++i)
      name[i] = std::atomic_ref(slot.text[i]).load(std::memory_order_acquire);
    if (version % 2 == 0 && slot.version.load() == version) return name;
  }
}

std::optional<std::string> LatestName::CopyOfSleeping(
    const SleepingThread& thread, const Thread& known) const {
  if (names_.source_ == nullptr) return std::nullopt;
  NameBuffer buffer;
  const auto name = names_.source_->ReadSleeping(thread, known, buffer);
  if (!name) return Copy(known);
  if (*name == known.name) return std::nullopt;
  return std::string(*name);
}

}  // namespace jfrw::internal
