#include "tools/cli/push/flags.h"

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "jfr_format/utf8.h"
#include "session/values.h"

namespace jfrw::cli {
namespace {

using absl::InvalidArgumentError;
using internal::Quote;

absl::StatusOr<std::string> Text(std::string_view flag, std::string_view text) {
  std::string storage;
  if (format::ToValidUtf8(text, storage) != text)
    return InvalidArgumentError(absl::StrCat(flag, " is not UTF-8"));
  return std::string(absl::StripAsciiWhitespace(text));
}

absl::StatusOr<Service> TakeService(Arguments& arguments) {
  Service service;
  JFRW_ASSIGN_OR_RETURN(const auto name, arguments.TakeValue({"--service"}));
  JFRW_ASSIGN_OR_RETURN(service.name, Text("--service", name.value_or("")));
  if (service.name.empty())
    return InvalidArgumentError("give the service's name with --service");
  JFRW_ASSIGN_OR_RETURN(const auto labels, arguments.TakeValues({"--label"}));
  for (const std::string_view label : labels) {
    const size_t equals = std::min(label.find('='), label.size());
    JFRW_ASSIGN_OR_RETURN(const auto key,
                          Text("--label", label.substr(0, equals)));
    JFRW_ASSIGN_OR_RETURN(
        const auto value,
        Text("--label", label.substr(std::min(equals + 1, label.size()))));
    if (key.empty() || value.empty())
      return InvalidArgumentError("--label " + Quote(label) +
                                  " must be KEY=VALUE, with neither empty");
    if (service.labels.try_emplace(key, value).first->second != value)
      return InvalidArgumentError("--label " + Quote(key) + " has two values");
  }
  return service;
}

absl::Status TakeServer(Arguments& arguments, PushFlags& flags) {
  JFRW_ASSIGN_OR_RETURN(const auto url, arguments.TakeValue({"--url"}));
  if (!url) return InvalidArgumentError("give the server's address with --url");
  JFRW_ASSIGN_OR_RETURN(flags.url, Url::Parse(*url));
  if (!flags.url.query.empty())
    return InvalidArgumentError(
        "the URL must have no query; use --service, --label and "
        "JFRW_PUSH_TOKEN");
  JFRW_ASSIGN_OR_RETURN(const auto given, arguments.TakeValue({"--format"}));
  const std::string format =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(given.value_or("jfr")));
  flags.is_otlp = format == "otlp";
  if (!flags.is_otlp && format != "jfr")
    return InvalidArgumentError("--format must be jfr or otlp");
  JFRW_ASSIGN_OR_RETURN(const auto ca_file, arguments.TakeValue({"--ca-file"}));
  if (ca_file) {
    if (!flags.url.is_secure())
      return InvalidArgumentError("--ca-file needs an https URL");
    JFRW_RETURN_IF_ERROR(internal::ReadFileStart(*ca_file, 1).status());
    flags.ca_file = *ca_file;
  }
  JFRW_ASSIGN_OR_RETURN(const auto timeout, arguments.TakeValue({"--timeout"}));
  if (!timeout) return absl::OkStatus();
  using std::chrono::seconds;
  const auto time =
      session::ParseTime(*timeout, seconds(1), seconds(1), seconds(3600));
  if (!time.ok()) {
    return InvalidArgumentError(absl::StrCat("--timeout ", Quote(*timeout), " ",
                                             time.status().message()));
  }
  flags.timeout = absl::FromChrono(*time);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PushFlags> PushFlags::Take(Arguments& arguments) {
  PushFlags flags;
  JFRW_RETURN_IF_ERROR(TakeServer(arguments, flags));
  JFRW_ASSIGN_OR_RETURN(flags.service, TakeService(arguments));
  JFRW_ASSIGN_OR_RETURN(const auto state, arguments.TakeValue({"--state"}));
  flags.state_folder = state.value_or("");
  flags.follows = arguments.TakeFlag({"--follow"});
  // The value of a flag such as --token=SECRET must not be quoted.
  for (std::string& word : arguments.words()) {
    if (word.starts_with('-')) word = word.substr(0, word.find('='));
    if (absl::StrContains(word, "://"))
      return InvalidArgumentError("give one URL, after --url");
  }
  JFRW_ASSIGN_OR_RETURN(flags.input,
                        arguments.OnlyOperand("a recording or a repository"));
  return flags;
}

}  // namespace jfrw::cli
