#include "recorder/memory_budget.h"

#include <cstring>

#include "absl/strings/str_cat.h"

namespace jfrw {
namespace {

absl::Status NoRoom(std::string_view for_what) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "the memory limit leaves no room for ", for_what, "; raise memlimit"));
}

size_t Remainder(size_t total, size_t taken) {
  return total - std::min(total, taken);
}

}  // namespace

bool MemoryBudget::TryPromise(size_t bytes) noexcept {
  size_t promised = promised_.load();
  do {
    if (bytes > Remainder(Reservable(total_), promised)) return false;
  } while (!promised_.compare_exchange_weak(promised, promised + bytes));
  return true;
}

bool MemoryBudget::TryReserve(size_t bytes) noexcept {
  if (!TryPromise(bytes)) return false;
  reserved_ += bytes;
  return true;
}

absl::Status MemoryBudget::Reserve(size_t bytes, std::string_view for_what) {
  return TryReserve(bytes) ? absl::OkStatus() : NoRoom(for_what);
}

void MemoryBudget::Charge(size_t bytes) noexcept {
  promised_ += bytes;
  reserved_ += bytes;
}

void MemoryBudget::Release(size_t bytes) noexcept {
  reserved_ -= bytes;
  promised_ -= bytes;
}

size_t MemoryBudget::unreserved() const noexcept {
  return Remainder(total_, reserved_.load(std::memory_order_relaxed));
}

MemoryAccount::MemoryAccount(MemoryBudget& budget, std::string_view name,
                             size_t floor, size_t ceiling) noexcept
    : budget_(budget), name_(name), ceiling_(ceiling) {
  // A large floor is mostly unused, and must not starve the small ones after
  // it.
  const size_t spared = budget.total_ / (floor > budget.total_ / 16 ? 5 : 40);
  do {
    floor_ = std::min(floor, Remainder(MemoryBudget::Reservable(budget.total_),
                                       budget.promised_.load() + spared));
  } while (!budget.TryPromise(floor_));
}

MemoryAccount::~MemoryAccount() {
  Release(reserved_.load());
  budget_.promised_ -= floor_;
}

bool MemoryAccount::TryReserve(size_t bytes) noexcept {
  for (size_t reserved = reserved_.load();;) {
    if (bytes > ceiling_ - reserved) return false;
    const size_t more = PromiseFor(reserved + bytes) - PromiseFor(reserved);
    if (more != 0 && !budget_.TryPromise(more)) return false;
    if (reserved_.compare_exchange_weak(reserved, reserved + bytes)) break;
    budget_.promised_ -= more;
  }
  budget_.reserved_ += bytes;
  return true;
}

absl::Status MemoryAccount::Reserve(size_t bytes) {
  return TryReserve(bytes) ? absl::OkStatus() : NoRoom(name_);
}

void MemoryAccount::Release(size_t bytes) noexcept {
  const size_t reserved = reserved_.fetch_sub(bytes);
  budget_.reserved_ -= bytes;
  budget_.promised_ -= PromiseFor(reserved) - PromiseFor(reserved - bytes);
}

}  // namespace jfrw
