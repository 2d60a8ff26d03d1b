#include "tools/cli/push/http_client.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/version.h"

namespace jfrw::cli {
namespace {

constexpr size_t kMaxBodyBytes = size_t{64} << 10;
// A request that trickles ends after this many timeouts.
constexpr long kTimeoutsPerRequest = 10;

// The functions that we use. All are in libcurl 7.32, of 2013.
struct Curl {
  decltype(&curl_easy_init) init;
  decltype(&curl_easy_cleanup) cleanup;
  decltype(&curl_easy_setopt) setopt;
  decltype(&curl_easy_getinfo) getinfo;
  decltype(&curl_easy_perform) perform;
  decltype(&curl_easy_strerror) strerror;
  decltype(&curl_slist_append) append;
  decltype(&curl_slist_free_all) free_all;
};

// The library stays loaded: its resolver's threads may outlive a request.
absl::StatusOr<Curl> LoadCurl() {
  void* library = dlopen("libcurl.so.4", RTLD_LAZY);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread.
  const std::string problem = library == nullptr ? dlerror() : "it is not curl";
  if (library == nullptr) library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
  Curl curl{};
  const auto find = [&]<typename Function>(Function& to, const char* name) {
    return (to = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
  };
  if (library != nullptr && find(curl.init, "curl_easy_init") &&
      find(curl.cleanup, "curl_easy_cleanup") &&
      find(curl.setopt, "curl_easy_setopt") &&
      find(curl.getinfo, "curl_easy_getinfo") &&
      find(curl.perform, "curl_easy_perform") &&
      find(curl.strerror, "curl_easy_strerror") &&
      find(curl.append, "curl_slist_append") &&
      find(curl.free_all, "curl_slist_free_all"))
    return curl;
  return absl::FailedPreconditionError(
      absl::StrCat("push needs libcurl.so.4, which did not load (", problem,
                   "); install the package libcurl4 or libcurl"));
}

// Seconds, or a date.
std::optional<absl::Duration> ParseRetryAfter(std::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (uint32_t seconds = 0; absl::SimpleAtoi(text, &seconds))
    return absl::Seconds(seconds);
  absl::Time date;
  if (!absl::ParseTime("%a, %d %b %Y %H:%M:%S GMT", text, &date, nullptr))
    return std::nullopt;
  return std::max(date - absl::Now(), absl::ZeroDuration());
}

bool IsMisconfiguration(CURLcode code) {
  return code == CURLE_PEER_FAILED_VERIFICATION ||
         code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
         code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_NOT_BUILT_IN;
}

class CurlClient final : public HttpClient {
 public:
  CurlClient(const Curl& curl, Options options)
      : curl_(curl),
        options_(std::move(options)),
        handle_(curl.init(), curl.cleanup) {}

  absl::Status Configure() {
    if (handle_ == nullptr)
      return absl::InternalError("libcurl could not be initialized");
    const long millis = absl::ToInt64Milliseconds(options_.timeout);
    const std::string agent = absl::StrCat("jfrw/", internal::kVersion);
    // Its replacement needs libcurl 7.85.
    constexpr auto kProtocols = static_cast<CURLoption>(181);
    Set(kProtocols, long{CURLPROTO_HTTP | CURLPROTO_HTTPS});
    Set(CURLOPT_SSL_VERIFYPEER, 1L);
    Set(CURLOPT_SSL_VERIFYHOST, 2L);
    if (!options_.ca_file.empty()) {
      Set(CURLOPT_CAINFO, options_.ca_file.c_str());
      // This fails only where there is no such folder to turn off.
      curl_.setopt(handle_.get(), CURLOPT_CAPATH, nullptr);
    }
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_USERAGENT, agent.c_str());
    Set(CURLOPT_CONNECTTIMEOUT_MS, millis);
    Set(CURLOPT_TIMEOUT_MS, millis * kTimeoutsPerRequest);
    Set(CURLOPT_ERRORBUFFER, error_);
    Set(CURLOPT_WRITEFUNCTION, &OnBody);
    Set(CURLOPT_WRITEDATA, this);
    Set(CURLOPT_HEADERFUNCTION, &OnHeader);
    Set(CURLOPT_HEADERDATA, this);
    Set(CURLOPT_XFERINFOFUNCTION, &OnProgress);
    Set(CURLOPT_XFERINFODATA, this);
    Set(CURLOPT_NOPROGRESS, 0L);
    return setup_;
  }

  absl::StatusOr<HttpResponse> Post(const std::string& url,
                                    const std::vector<std::string>& headers,
                                    std::string_view body) override {
    // Without "Expect: 100-continue", which costs a round trip.
    const std::unique_ptr<curl_slist, decltype(curl_.free_all)> list(
        curl_.append(nullptr, "Expect:"), curl_.free_all);
    for (const std::string& header : headers) {
      if (list == nullptr ||
          curl_.append(list.get(), header.c_str()) == nullptr)
        return absl::UnavailableError("out of memory");
    }
    Set(CURLOPT_URL, url.c_str());
    Set(CURLOPT_HTTPHEADER, list.get());
    Set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(body.size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): sized above.
    Set(CURLOPT_POSTFIELDS, body.data());
    JFRW_RETURN_IF_ERROR(setup_);

    response_ = {};
    error_[0] = '\0';
    has_headers_ = false;
    transferred_ = 0;
    last_progress_ = Clock::now();
    const CURLcode code = curl_.perform(handle_.get());
    // A status counts even if the body, or the rest of our request, is cut off.
    response_.status = static_cast<int>(Get<long>(CURLINFO_RESPONSE_CODE));
    if (code != CURLE_OK && !(has_headers_ && response_.status >= 200))
      return Failure(code);
    if (const char* const type = Get<char*>(CURLINFO_CONTENT_TYPE))
      response_.content_type = type;
    if (const char* const location = Get<char*>(CURLINFO_REDIRECT_URL))
      response_.location = location;
    return std::move(response_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  template <typename Value>
  void Set(CURLoption option, Value value) {
    const CURLcode code = curl_.setopt(handle_.get(), option, value);
    if (code == CURLE_OK) return;
    setup_.Update(absl::FailedPreconditionError(
        absl::StrCat("this libcurl refuses option ", static_cast<int>(option),
                     ": ", curl_.strerror(code))));
  }

  template <typename Value>
  Value Get(CURLINFO what) const {
    Value value{};
    curl_.getinfo(handle_.get(), what, &value);
    return value;
  }

  absl::Status Failure(CURLcode code) const {
    if (code == CURLE_ABORTED_BY_CALLBACK) {
      if (options_.is_cancelled()) return absl::CancelledError("stopped");
      return absl::UnavailableError(
          absl::StrCat("stalled for ", absl::FormatDuration(options_.timeout)));
    }
    const char* const text = error_[0] != '\0' ? error_ : curl_.strerror(code);
    constexpr long kProxyWantsCredentials = 407;
    return IsMisconfiguration(code) || Get<long>(CURLINFO_HTTP_CONNECTCODE) ==
                                           kProxyWantsCredentials
               ? absl::FailedPreconditionError(text)
               : absl::UnavailableError(text);
  }

  static size_t OnBody(char* bytes, size_t /*one*/, size_t size, void* self) {
    std::string& body = static_cast<CurlClient*>(self)->response_.body;
    const size_t taken = std::min(size, kMaxBodyBytes - body.size());
    body.append(bytes, taken);
    return taken;  // Less than `size` ends the transfer.
  }

  static size_t OnHeader(char* bytes, size_t /*one*/, size_t size, void* self) {
    CurlClient& client = *static_cast<CurlClient*>(self);
    constexpr std::string_view kRetryAfter = "Retry-After:";
    const std::string_view line(bytes, size);
    client.has_headers_ = absl::StripAsciiWhitespace(line).empty();
    if (absl::StartsWithIgnoreCase(line, kRetryAfter)) {
      client.response_.retry_after =
          ParseRetryAfter(line.substr(kRetryAfter.size()));
    }
    return size;
  }

  static int OnProgress(void* self, curl_off_t /*to_receive*/,
                        curl_off_t received, curl_off_t /*to_send*/,
                        curl_off_t sent) {
    CurlClient& client = *static_cast<CurlClient*>(self);
    const Clock::time_point now = Clock::now();
    if (std::exchange(client.transferred_, received + sent) != received + sent)
      client.last_progress_ = now;
    return client.options_.is_cancelled() ||
           absl::FromChrono(now - client.last_progress_) >
               client.options_.timeout;
  }

  const Curl curl_;
  const Options options_;
  absl::Status setup_;

  // Of the current request.
  HttpResponse response_;
  char error_[CURL_ERROR_SIZE] = {};
  bool has_headers_ = false;
  curl_off_t transferred_ = 0;
  Clock::time_point last_progress_;

  // Last, since closing a connection may call back.
  const std::unique_ptr<CURL, decltype(Curl::cleanup)> handle_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpClient>> HttpClient::Create(
    Options options) {
  JFRW_ASSIGN_OR_RETURN(const Curl curl, LoadCurl());
  auto client = std::make_unique<CurlClient>(curl, std::move(options));
  JFRW_RETURN_IF_ERROR(client->Configure());
  return client;
}

}  // namespace jfrw::cli
