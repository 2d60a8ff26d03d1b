#ifndef JFRW_TESTS_TOOLS_CLI_PUSH_ENDPOINT_H_
#define JFRW_TESTS_TOOLS_CLI_PUSH_ENDPOINT_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/support/files.h"    // IWYU pragma: export
#include "tests/support/process.h"  // IWYU pragma: export

namespace jfrw::test {

// Servers on 127.0.0.1 that decode uploads with Grafana's parser and the
// OpenTelemetry Collector's, and apply Pyroscope's default limits.
class Endpoint {
 public:
  struct Request {
    std::string server;
    int status = 0;  // 0 if it got no answer.
    int64_t body_bytes = 0;
    int64_t millis = 0;  // Since the endpoint started.
    std::string authorization;
    std::string tenant;
    std::string proxy_authorization;
  };

  // What has been reported so far.
  struct Log {
    // By "TYPE", "TYPE in LEAF", "TYPE LABEL=VALUE" for span names and for ids
    // that end in c0ffee, and "duplicates" for the profiles that are in none.
    std::map<std::string, int64_t> totals;
    std::map<std::string, std::string> labels;
    std::vector<Request> requests;

    int64_t Total(const std::string& key) const;
  };

  Endpoint();

  // "main", "other", "tls", or "proxy", which answers in the server's place.
  const std::string& Url(const std::string& server = "main") const {
    return urls_.at(server);
  }
  std::string certificate() const { return dir_.Path("certificate.pem"); }

  // One word for each of the next requests: "ok", "STATUS",
  // "STATUS:RETRY_AFTER", "drop", "stall", "hold" (takes the upload, then
  // stalls), "redirect:SERVER", "location:URL", "echo" (401 with the
  // credentials), "page" or "partial".
  void Script(std::string_view steps);
  // Larger bodies then get 413.
  void LimitBodies(int bytes);

  // With every request that has been answered.
  const Log& log();
  const Log& WaitFor(const std::function<bool(const Log&)>& is_done);

 private:
  void Command(std::string_view line);
  bool ReadLine();  // False for the end of a command.

  TempDir dir_;
  Process process_;
  std::map<std::string, std::string> urls_;
  Log log_;
};

// `jfrw push INPUT --url URL --service shop FLAGS`.
std::vector<std::string> PushCommand(
    const std::string& input, const std::string& url,
    const std::vector<std::string>& flags = {});

// The pinned libcurl, none of this machine's proxies or credentials, and
// `more`.
ProcessOptions PushOptions(const std::vector<std::string>& more = {});

}  // namespace jfrw::test

#endif  // JFRW_TESTS_TOOLS_CLI_PUSH_ENDPOINT_H_
