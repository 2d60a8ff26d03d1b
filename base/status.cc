#include "base/status.h"

#include <pthread.h>

#include <exception>
#include <new>
#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

namespace jfrw::internal {

absl::Status SystemError(std::string_view action, int error) {
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(action, ": ", std::generic_category().message(error))};
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxShown = 300;
  return absl::StrCat("\"", absl::Utf8SafeCEscape(text.substr(0, kMaxShown)),
                      text.size() > kMaxShown ? "...\"" : "\"");
}

absl::Status CurrentExceptionStatus() noexcept {
  // A Status without a message does not allocate.
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      throw;
    } catch (const std::exception& error) {
      return absl::InternalError(error.what());  // May run out of memory too.
    }
  } catch (const std::bad_alloc&) {
    return {absl::StatusCode::kResourceExhausted, ""};
  } catch (...) {
    return {absl::StatusCode::kInternal, ""};
  }
}

DeferCancellation::DeferCancellation() noexcept {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &previous_);
}

DeferCancellation::~DeferCancellation() {
  pthread_setcancelstate(previous_, &previous_);
}

std::string_view Explain(const absl::Status& status) noexcept {
  if (status.ok() || !status.message().empty()) return status.message();
  return absl::IsResourceExhausted(status) ? "out of memory"
                                           : "an error without a message";
}

}  // namespace jfrw::internal
