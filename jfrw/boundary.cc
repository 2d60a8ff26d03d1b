#include "jfrw/boundary.h"

#include "absl/strings/str_cat.h"
#include "jfr_format/utf8.h"

namespace jfrw::c {

jfrw_result Report(const absl::Status& status, jfrw_error* error) noexcept {
  if (status.ok()) return JFRW_OK;
  if (error != nullptr) {
    *std::ranges::copy(
         format::CutUtf8(internal::Explain(status), sizeof error->message - 1),
         error->message)
         .out = '\0';
  }
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kAlreadyExists:
      return JFRW_INVALID_ARGUMENT;
    case absl::StatusCode::kResourceExhausted:
      return JFRW_EXHAUSTED;
    case absl::StatusCode::kDeadlineExceeded:
      return JFRW_TIMED_OUT;
    default:
      return JFRW_FAILED;
  }
}

absl::Status WrongSize(std::string_view type) {
  return absl::InvalidArgumentError(
      absl::StrCat(type, ": set `size` to sizeof(", type,
                   "), and no member that is newer than this library"));
}

}  // namespace jfrw::c
