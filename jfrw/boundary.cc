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

const char* ReadCommitOptions(const jfrw_commit_options* options,
                              CommitOptions& out) noexcept {
  constexpr uint64_t kKnownFlags =
      JFRW_COMMIT_FROM_SIGNAL | JFRW_COMMIT_HAS_END | JFRW_COMMIT_TRUNCATED;
  const auto given = options == nullptr ? std::nullopt : CopyIn(*options);
  if (!given)
    return "the options are null, or their `size` is not "
           "sizeof(jfrw_commit_options)";
  if (given->flags > kKnownFlags) return "the options have unknown flags";
  if (given->frames == nullptr && given->depth != 0) return kDepthWithoutFrames;
  out.end = (given->flags & JFRW_COMMIT_HAS_END) != 0 ? given->end : kNow;
  out.stack = Frames(given->frames, given->depth);
  out.truncated = (given->flags & JFRW_COMMIT_TRUNCATED) != 0;
  out.stack_handle = {given->stack_handle};
  out.thread = given->thread;
  out.context = Unwrap(given->context);
  out.from_signal = (given->flags & JFRW_COMMIT_FROM_SIGNAL) != 0;
  return nullptr;
}

absl::Status WrongSize(std::string_view type) {
  return absl::InvalidArgumentError(
      absl::StrCat(type, ": set `size` to sizeof(", type,
                   "), and no member that is newer than this library"));
}

}  // namespace jfrw::c
