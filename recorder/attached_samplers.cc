#include "recorder/attached_samplers.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

absl::StatusOr<Subscription> AttachedSamplers::Add(
    const std::shared_ptr<void>& owner, std::string_view kind,
    std::function<void()> stop) {
  const std::lock_guard lock(mutex_);
  if (!kind.empty() && std::ranges::any_of(entries_, [&](const auto& entry) {
        return entry.second->kind == kind;
      })) {
    return absl::AlreadyExistsError(absl::StrCat(
        "this recorder has a ", kind,
        " sampler running; a second would count everything twice"));
  }
  entries_.emplace(++last_id_,
                   std::make_shared<Entry>(std::string(kind), std::move(stop)));
  return Subscribe({owner, this}, last_id_);
}

void AttachedSamplers::Remove(uint64_t id) noexcept {
  if (!process_.IsCurrent()) return;
  std::unique_lock lock(mutex_);
  const auto entry = entries_.extract(id);
  lock.unlock();
  const std::lock_guard call(entry.mapped()->mutex);
  entry.mapped()->stop = nullptr;
}

void AttachedSamplers::StopAll() {
  std::unique_lock lock(mutex_);
  const auto entries = entries_;
  lock.unlock();
  for (const auto& [id, entry] : entries) {
    const std::lock_guard call(entry->mutex);
    if (entry->stop) NoThrow(entry->stop);
  }
}

}  // namespace jfrw::internal
