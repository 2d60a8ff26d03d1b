#include "tests/tools/cli/push/endpoint.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace jfrw::test {

int64_t Endpoint::Log::Total(const std::string& key) const {
  const auto found = totals.find(key);
  return found == totals.end() ? 0 : found->second;
}

Endpoint::Endpoint()
    : process_({Runfile("../push_endpoint/push_endpoint"), certificate()},
               {.timeout = absl::Minutes(10)}) {
  Command("sync");
}

bool Endpoint::ReadLine() {
  const std::vector<std::string> fields =
      absl::StrSplit(process_.ReadLine(), '\t');
  if (fields[0] == "url") urls_[fields[1]] = fields[2];
  if (fields[0] == "label") log_.labels[fields[1]] = fields[2];
  if (fields[0] == "total") log_.totals[fields[1]] += std::stoll(fields[2]);
  if (fields[0] == "request") {
    log_.requests.push_back({fields[1], std::stoi(fields[2]),
                             std::stoll(fields[3]), std::stoll(fields[4]),
                             fields[5], fields[6], fields[7]});
  }
  return fields[0] != "done";
}

void Endpoint::Command(std::string_view line) {
  process_.WriteLine(line);
  while (ReadLine()) {
  }
}

void Endpoint::Script(std::string_view steps) {
  Command(absl::StrCat("script ", steps));
}

void Endpoint::LimitBodies(int bytes) {
  Command(absl::StrCat("limit ", bytes));
}

const Endpoint::Log& Endpoint::log() {
  Command("sync");
  return log_;
}

const Endpoint::Log& Endpoint::WaitFor(
    const std::function<bool(const Log&)>& is_done) {
  while (!is_done(log_)) ReadLine();
  return log();
}

std::vector<std::string> PushCommand(const std::string& input,
                                     const std::string& url,
                                     const std::vector<std::string>& flags) {
  std::vector<std::string> words = {Runfile("tools/cli/jfrw"),
                                    "push",
                                    input,
                                    "--url",
                                    url,
                                    "--service",
                                    "shop"};
  words.insert(words.end(), flags.begin(), flags.end());
  return words;
}

ProcessOptions PushOptions(const std::vector<std::string>& more) {
  std::vector<std::string> defaults = {
      "LD_LIBRARY_PATH=" + ReadFile(Runfile("../curl_tools/prefix")) + "/lib"};
  for (const char* name :
       {"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
        "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"})
    defaults.push_back(absl::StrCat(name, "="));
  for (const char* name : {"USER", "PASSWORD", "TOKEN", "TENANT"}) {
    defaults.push_back(absl::StrCat("JFRW_PUSH_", name, "="));
    defaults.push_back(absl::StrCat("JFRW_PUSH_", name, "_FILE="));
  }
  ProcessOptions options{.env = more};
  for (const std::string& variable : defaults) {
    const std::string name = variable.substr(0, variable.find('=') + 1);
    if (std::ranges::none_of(more, [&](const std::string& given) {
          return given.starts_with(name);
        }))
      options.env.push_back(variable);
  }
  return options;
}

}  // namespace jfrw::test
