#include "tools/agent/jfrsync/event_choice.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "samplers/jvm/jfr/event_secrets.h"
#include "samplers/jvm/secrets.h"

namespace jfrw::agent {

EventChoice::EventChoice(const session::Options& options,
                         jvm::JfrSettings& settings) {
  // We mask the JVM's arguments before they are joined with spaces.
  dropped_from_jdk_.insert("jdk.JVMInformation");
  if (options.cpu) {
    // Converters add up the three kinds of sample.
    dropped_from_jdk_.insert({"jdk.ExecutionSample", "jdk.NativeMethodSample",
                              "jdk.CPUTimeSample", "jdk.CPUTimeSamplesLost"});
  }
  if (options.wall) {
    // async-profiler's converter takes these for wall-clock samples, since
    // they have a thread state.
    dropped_from_jdk_.insert({"jdk.ExecutionSample", "jdk.NativeMethodSample"});
  }
  if (options.locks)
    dropped_from_jdk_.insert({"jdk.JavaMonitorEnter", "jdk.ThreadPark"});
  if (options.allocations) {
    // Converters add up the three kinds of allocation too.
    dropped_from_jdk_.insert({"jdk.ObjectAllocationSample",
                              "jdk.ObjectAllocationInNewTLAB",
                              "jdk.ObjectAllocationOutsideTLAB"});
    if (options.allocations->live)
      dropped_from_jdk_.insert("jdk.OldObjectSample");
  }
  // For these the configuration decides. The JDK's have more in them, such as
  // the stack that started a thread.
  std::vector<std::string_view> shared = {"jdk.ThreadStart", "jdk.ThreadEnd"};
  if (options.cpu)
    shared.insert(shared.end(), {"jdk.CPULoad", "jdk.ThreadCPULoad"});
  for (const std::string_view type : shared) {
    (jvm::IsEnabled(settings, type) ? dropped_from_own_ : dropped_from_jdk_)
        .insert(type);
  }
  for (const std::string_view type : dropped_from_jdk_)
    settings[absl::StrCat(type, "#enabled")] = "false";
}

rewrite::Options EventChoice::RewriteOptions() const {
  rewrite::Options options;
  options.keep_type = [*this](size_t input, std::string_view type) {
    return !(input == kOwnInput ? dropped_from_own_ : dropped_from_jdk_)
                .contains(type);
  };
  options.replace_text =
      [](std::string_view type, std::string_view field,
         const rewrite::EventStrings& event) -> std::optional<std::string> {
    const jvm::SecretField* const secret = jvm::FindSecretField(type, field);
    if (secret == nullptr) return std::nullopt;
    const std::string_view text = event.Get(field);
    std::string masked = jvm::MaskValue(event.Get(secret->name_field), text);
    if (masked == text) return std::nullopt;
    return masked;
  };
  return options;
}

}  // namespace jfrw::agent
