#include "recorder/handle_store.h"

#include "base/status.h"

namespace jfrw::internal {

absl::StatusOr<uint64_t> HandleStore::Add(std::string_view bytes) {
  constexpr size_t kOverhead = 160;
  const std::lock_guard lock(mutex_);
  if (const auto found = handles_.find(bytes); found != handles_.end()) {
    return found->second;
  }
  JFRW_RETURN_IF_ERROR(budget_.Reserve(kOverhead + bytes.size(), what_));
  const std::string& kept = values_.emplace_back(bytes);
  return handles_[kept] = tag_ << 32 | values_.size();
}

std::optional<std::string_view> HandleStore::Find(uint64_t handle) const {
  const uint64_t index = handle - (tag_ << 32) - 1;
  const std::lock_guard lock(mutex_);
  if (index >= values_.size()) return std::nullopt;
  return values_[index];
}

}  // namespace jfrw::internal
