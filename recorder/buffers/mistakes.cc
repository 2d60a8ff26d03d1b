#include "recorder/buffers/mistakes.h"

#include <cstring>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

std::string Mistake::Describe() const {
  return absl::StrCat(subject,
                      field == nullptr ? "" : ", field " + Quote(field), ": ",
                      problem);
}

bool Mistakes::Note(const Mistake& mistake) noexcept {
  count_.fetch_add(1, std::memory_order_relaxed);
  const uint64_t key =
      (reinterpret_cast<uintptr_t>(mistake.problem) * 0x9E3779B97F4A7C15 +
       reinterpret_cast<uintptr_t>(mistake.subject.data()))
          << 1 |
      1;
  for (Kind& kind : kinds_) {
    uint64_t known = kind.key.load();
    if (known == 0 && kind.key.compare_exchange_strong(known, key)) {
      kind.first = mistake;
      if (mistake.field != nullptr) {
        std::memcpy(kind.field, mistake.field,
                    strnlen(mistake.field, sizeof kind.field - 1));
        kind.first.field = kind.field;
      }
      kind.is_unlogged.store(true);
      has_unlogged_.store(true);
      return true;
    }
    if (known == key) break;
  }
  return false;
}

void Mistakes::LogNew() noexcept {
  if (!has_unlogged_.exchange(false)) return;
  for (Kind& kind : kinds_) {
    if (!kind.is_unlogged.exchange(false)) continue;
    // A program may rely on the result alone for these two, and end on any
    // error in its log.
    const bool is_expected =
        is_callers_log_ &&
        (kind.first.problem == kWrongType || kind.first.problem == kWrongCount);
    NoThrow([&] {
      log_(is_expected ? LogLevel::kInfo : LogLevel::kError,
           kind.first.Describe() + " (logged once)");
    });
  }
}

}  // namespace jfrw::internal
