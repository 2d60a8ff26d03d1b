#include "tools/cli/push/uploader.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "tools/cli/terminal.h"

namespace jfrw::cli {
namespace {

using Kind = Uploader::Answer::Kind;

// Pyroscope's default limit is 4 MB a second.
constexpr double kBytesPerSecond = 3e6;
constexpr int kMaxRedirects = 5;
constexpr int kImpatientTries = 6;
constexpr absl::Duration kLongestBackoff = absl::Seconds(30);
constexpr absl::Duration kLongestRetryAfter = absl::Minutes(10);
// An upload that crashes the server must not hold up the rest for ever.
constexpr int kMaxInternalErrors = 20;
constexpr size_t kMaxShownBytes = 300;

// Pyroscope gives 400 or 422 for these.
bool SaysTooLarge(std::string_view text) {
  return absl::StrContains(text, "exceeds the size limit") ||
         absl::StrContains(text, "exceeds the samples count limit") ||
         absl::StrContains(text, "size exceeds");
}

// Any upload would get one of these.
std::optional<std::string_view> MistakeBehind(int status) {
  if (status == 401 || status == 403) return "check the credentials";
  if (status == 407) return "check the proxy's credentials";
  if (status == 404 || status == 405 || status == 415)
    return "check --url and --format";
  if (status / 100 == 3) return "give the new address as --url";
  return std::nullopt;
}

}  // namespace

std::string Uploader::Shown(std::string_view foreign_text) const {
  std::string text = credentials_.Hide(foreign_text);
  std::ranges::replace_if(text, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&text);
  return absl::StrCat(format::CutUtf8(text, kMaxShownBytes),
                      text.size() > kMaxShownBytes ? "..." : "");
}

// Only 307 and 308 are followed, since the others turn a POST into a GET.
absl::StatusOr<HttpResponse> Uploader::Post(const Upload& upload) {
  Url url = options_.url;
  bool is_trusted = true;
  for (int redirects = 0; redirects <= kMaxRedirects; ++redirects) {
    std::vector<std::string> headers = upload.headers;
    if (is_trusted) {
      const std::vector<std::string>& more = credentials_.Headers();
      headers.insert(headers.end(), more.begin(), more.end());
    }
    const std::string& query = url.query.empty() ? upload.query : url.query;
    absl::StatusOr<HttpResponse> response = http_.Post(
        absl::StrCat(url.origin, url.path, query.empty() ? "" : "?", query),
        headers, upload.body);
    if (!response.ok()) {
      return absl::Status(response.status().code(),
                          Shown(response.status().message()));
    }
    if (response->status != 307 && response->status != 308) return response;
    const absl::StatusOr<Url> next = Url::Parse(response->location);
    if (!next.ok() || (url.is_secure() && !next->is_secure())) {
      return absl::FailedPreconditionError(
          absl::StrCat("it redirects to an address that is not ",
                       url.is_secure() ? "https" : "http or https"));
    }
    is_trusted &= next->origin == options_.url.origin;
    if (!is_trusted && credentials_.AreIn(response->location)) {
      return absl::FailedPreconditionError(
          "it redirects to another host, with credentials in the address");
    }
    url = *next;
  }
  return absl::FailedPreconditionError("it redirects too many times");
}

// The errors are as from HttpClient::Post().
absl::StatusOr<Uploader::Answer> Uploader::Judge(
    const HttpResponse& response) const {
  const int status = response.status;
  if (status / 100 == 2) {
    if (absl::StartsWithIgnoreCase(response.content_type, "text/html") &&
        !response.body.empty())
      return absl::FailedPreconditionError(
          "it answers with a web page; check --url and the credentials");
    const std::optional<std::string> rejection =
        protocol_.RejectionIn(response);
    if (!rejection) return Answer{Kind::kAccepted};
    return Answer{Kind::kRefused, "rejected: " + Shown(*rejection)};
  }
  const std::string text = protocol_.ErrorIn(response);
  const std::string reason =
      absl::StrCat("HTTP ", status, text.empty() ? "" : ": ", Shown(text));
  if (protocol_.Retries(status)) return absl::UnavailableError(reason);
  if (const auto advice = MistakeBehind(status))
    return absl::FailedPreconditionError(absl::StrCat(reason, "; ", *advice));
  return Answer{
      status == 413 || SaysTooLarge(text) ? Kind::kTooLarge : Kind::kRefused,
      reason};
}

absl::Duration Uploader::Backoff(int failures,
                                 std::optional<absl::Duration> asked) {
  // A server that always says 0 is still spared.
  const absl::Duration first =
      asked ? absl::Milliseconds(50) : absl::Seconds(1);
  const absl::Duration wait =
      std::min(first * (1 << std::min(failures - 1, 10)), kLongestBackoff);
  // Spread, so that a fleet does not come back all at once.
  return std::min(asked.value_or(absl::ZeroDuration()), kLongestRetryAfter) +
         wait * std::uniform_real_distribution(0.75, 1.25)(random_);
}

absl::StatusOr<Uploader::Answer> Uploader::Send(const Upload& upload) {
  const std::string& origin = options_.url.origin;
  int internal_errors = 0;
  for (int failures = 0;;) {
    shutdown_.Sleep(next_start_ - Uptime());
    if (shutdown_.IsOver()) return absl::CancelledError("stopped");
    next_start_ = Uptime() + absl::Seconds(static_cast<double>(upload.size) /
                                           kBytesPerSecond);
    const absl::StatusOr<HttpResponse> response = Post(upload);
    if (absl::IsCancelled(response.status())) return response.status();
    absl::StatusOr<Answer> answer =
        response.ok() ? Judge(*response) : response.status();
    if (answer.ok()) {
      if (failures > 0) Say(origin + " answers again");
      return answer;
    }
    const std::string problem(answer.status().message());
    if (response.ok() && response->status == 500 &&
        ++internal_errors == kMaxInternalErrors)
      return Answer{Kind::kRefused, problem};
    const std::string message =
        absl::StrCat("cannot send to ", origin, ": ", problem);
    ++failures;
    if (!options_.is_patient &&
        (!absl::IsUnavailable(answer.status()) || failures == kImpatientTries))
      return absl::UnavailableError(message);
    options_.on_failure();
    const absl::Duration wait =
        Backoff(failures, response.ok() ? response->retry_after : std::nullopt);
    // Ever more seldom, through a long outage.
    if (failures <= 4 || (failures & (failures - 1)) == 0) {
      Say(absl::StrFormat("%s; trying again in %.1f s", message,
                          absl::ToDoubleSeconds(wait)));
    }
    next_start_ = std::max(next_start_, Uptime() + wait);
  }
}

}  // namespace jfrw::cli
