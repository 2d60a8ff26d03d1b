#ifndef JFRW_BASE_STATUS_H_
#define JFRW_BASE_STATUS_H_

#include <cerrno>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define JFRW_RETURN_IF_ERROR(expression)                                       \
  do {                                                                         \
    if (absl::Status failure_ = (expression); !failure_.ok()) return failure_; \
  } while (false)

#define JFRW_JOIN_TOKENS(a, b) a##b
#define JFRW_JOIN(a, b) JFRW_JOIN_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define JFRW_ASSIGN_OR_RETURN(target, expression)   \
  auto JFRW_JOIN(result_, __LINE__) = (expression); \
  if (!JFRW_JOIN(result_, __LINE__).ok())           \
    return JFRW_JOIN(result_, __LINE__).status();   \
  target = *std::move(JFRW_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

namespace jfrw::internal {

// "<action>: <the system's text for `error`>".
absl::Status SystemError(std::string_view action, int error = errno);

// `text` in quotes, shortened and escaped so that a message stays one line.
std::string Quote(std::string_view text);

// The exception being handled, as an error.
absl::Status CurrentExceptionStatus() noexcept;

// Defers pthread_cancel() for a scope. Cancellation unwinds the stack, and
// aborts the process if it reaches a noexcept function.
class DeferCancellation {
 public:
  DeferCancellation() noexcept;
  DeferCancellation(const DeferCancellation&) = delete;
  DeferCancellation& operator=(const DeferCancellation&) = delete;
  ~DeferCancellation();

 private:
  int previous_ = 0;
};

// Runs `body` to its end and lets no exception escape. Every entry point that
// the host calls uses this. If `body` returns a Status or a StatusOr, an
// exception becomes its error. If it returns nothing, the exception is dropped.
template <typename Body>
auto NoThrow(Body&& body) noexcept -> decltype(body()) {
  const DeferCancellation defer_cancellation;
  try {
    return body();
  } catch (...) {
    if constexpr (!std::is_void_v<decltype(body())>)
      return CurrentExceptionStatus();
  }
}

// The text to show a user for `status`; never empty for an error.
std::string_view Explain(const absl::Status& status) noexcept;

}  // namespace jfrw::internal

#endif  // JFRW_BASE_STATUS_H_
