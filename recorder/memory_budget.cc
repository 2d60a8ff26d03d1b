#include "recorder/memory_budget.h"

#include "absl/strings/str_cat.h"

namespace jfrw {

bool MemoryBudget::TryReserve(size_t bytes) noexcept {
  size_t reserved = reserved_.load();
  do {
    if (bytes > total_ / 3 * 2 - reserved) return false;
  } while (!reserved_.compare_exchange_weak(reserved, reserved + bytes));
  return true;
}

absl::Status MemoryBudget::Reserve(size_t bytes, std::string_view for_what) {
  if (TryReserve(bytes)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the memory limit leaves no room for ", for_what, "; raise memlimit"));
}

}  // namespace jfrw
