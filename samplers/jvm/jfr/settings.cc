#include "samplers/jvm/jfr/settings.h"

#include <unistd.h>

#include <cstddef>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/descriptor.h"
#include "base/status.h"
#include "samplers/jvm/jvmti/java_calls.h"

namespace jfrw::jvm {

namespace {

using internal::Explain;
using internal::Quote;
using Text = std::string_view;

constexpr char kConfiguration[] = "jdk/jfr/Configuration";
constexpr size_t kMaxFileSize = size_t{1} << 20;  // As in the JDK.

absl::Status Mistake(Text config, Text problem) {
  return absl::InvalidArgumentError(
      absl::StrCat("jfrsync=", Quote(config), " ", problem));
}

bool IsTimespan(Text text) {
  if (text == "0" || text == "infinity") return true;
  for (const Text unit : {"ns", "us", "ms", "s", "m", "h", "d"}) {
    if (uint64_t count = 0; absl::ConsumeSuffix(&text, unit))
      return absl::SimpleAtoi(text, &count);
  }
  return false;
}

// The JDK ignores a value that it cannot parse. Returns `value` as the JDK
// spells it, or an error that says what it should be.
absl::StatusOr<std::string> Normalize(Text setting, Text value) {
  std::string lower = absl::AsciiStrToLower(absl::StripAsciiWhitespace(value));
  if (setting == "enabled" || setting == "stackTrace") {
    if (lower == "true" || lower == "false") return lower;
    return absl::InvalidArgumentError("true or false");
  }
  if (setting != "threshold" && setting != "period" && setting != "cutoff")
    return std::string(value);
  for (const Text word : {"everyChunk", "beginChunk", "endChunk"}) {
    if (setting == "period" && absl::EqualsIgnoreCase(word, lower))
      return std::string(word);
  }
  if (IsTimespan(lower)) return lower;
  return absl::InvalidArgumentError("a time such as \"20 ms\"");
}

absl::StatusOr<JfrSettings> SettingsOf(JavaCalls& java, jobject configuration,
                                       Text config) {
  JfrSettings settings;
  jobject map = java.Call(configuration, "getSettings", "()Ljava/util/Map;").l;
  java.ForEach(java.Call(map, "entrySet", "()Ljava/util/Set;").l,
               [&](jobject entry) {
                 const auto get = [&](const char* part) {
                   return java.ToString(
                       java.Call(entry, part, "()Ljava/lang/Object;").l);
                 };
                 settings.emplace(get("getKey"), get("getValue"));
               });
  if (!java.status().ok()) {
    return Mistake(
        config,
        absl::StrCat("is not a valid .jfc file: ",
                     absl::StripAsciiWhitespace(Explain(java.status()))));
  }
  if (settings.empty()) return Mistake(config, "has no settings of events");
  for (auto& [key, value] : settings) {
    // An application may give its own settings any meaning.
    if (!key.starts_with("jdk.") && !key.ends_with("#enabled")) continue;
    const auto normal = Normalize(key.substr(key.find('#') + 1), value);
    if (!normal.ok()) {
      return Mistake(config,
                     absl::StrCat("sets ", Quote(key), " to ", Quote(value),
                                  "; write ", normal.status().message()));
    }
    value = *normal;
  }
  return settings;
}

absl::StatusOr<JfrSettings> LoadFile(JNIEnv* jni, const std::string& path) {
  const auto content = internal::IsStream(path)
                           ? absl::InvalidArgumentError("it is not a file")
                           : internal::ReadFileStart(path, kMaxFileSize + 1);
  if (!content.ok()) {
    return Mistake(path,
                   absl::StrCat("is not default, profile or a .jfc file: ",
                                Explain(content.status())));
  }
  if (content->size() > kMaxFileSize)
    return Mistake(path, "is larger than 1 MiB, the limit of a .jfc file");
  JavaCalls java(jni);
  // The JDK's parser refuses a byte order mark.
  jobject reader =
      java.New("java/io/StringReader", "(Ljava/lang/String;)V",
               java.NewString(absl::StripPrefix(*content, "\xEF\xBB\xBF")));
  return SettingsOf(
      java,
      java.CallStatic(kConfiguration, "create",
                      "(Ljava/io/Reader;)Ljdk/jfr/Configuration;", reader)
          .l,
      path);
}

absl::StatusOr<JfrSettings> LoadConfiguration(JNIEnv* jni,
                                              const std::string& config) {
  // As in the JDK, "profile" is the JDK's even if a file has that name.
  const std::string lower = absl::AsciiStrToLower(config);
  if (lower.ends_with(".jfc") && access(config.c_str(), F_OK) == 0)
    return LoadFile(jni, config);
  for (const Text name : {Text(config), Text(lower)}) {
    JavaCalls java(jni);
    jobject known =
        java.CallStatic(kConfiguration, "getConfiguration",
                        "(Ljava/lang/String;)Ljdk/jfr/Configuration;",
                        java.NewString(absl::StripSuffix(name, ".jfc")))
            .l;
    if (known != nullptr) return SettingsOf(java, known, config);
  }
  return LoadFile(jni, config);
}

absl::StatusOr<JfrSettings> EnableEvents(JNIEnv* jni, Text list) {
  JavaCalls java(jni);
  jobject recorder =
      java.CallStatic("jdk/jfr/FlightRecorder", "getFlightRecorder",
                      "()Ljdk/jfr/FlightRecorder;")
          .l;
  std::map<std::string, std::string> known;  // By their names in lower case.
  java.ForEach(java.Call(recorder, "getEventTypes", "()Ljava/util/List;").l,
               [&](jobject type) {
                 const std::string name = java.ToString(
                     java.Call(type, "getName", "()Ljava/lang/String;").l);
                 known.emplace(absl::AsciiStrToLower(name), name);
               });
  JFRW_RETURN_IF_ERROR(java.status());
  JfrSettings settings;
  for (Text event : absl::StrSplit(list, '+', absl::SkipWhitespace())) {
    event = absl::StripAsciiWhitespace(event);
    const std::string lower = absl::AsciiStrToLower(event);
    const bool is_qualified = absl::StrContains(event, '.');
    const auto found = known.find(is_qualified ? lower : "jdk." + lower);
    // An application's event may not be registered yet.
    if (found != known.end()) {
      event = found->second;
    } else if (!is_qualified || lower.starts_with("jdk.")) {
      return Mistake(list, absl::StrCat("names ", Quote(event),
                                        ", which this JDK does not have; jfr "
                                        "metadata lists its events"));
    }
    settings.emplace(absl::StrCat(event, "#enabled"), "true");
  }
  if (settings.empty())
    return Mistake(list, "names no event; write +jdk.GarbageCollection");
  return settings;
}

}  // namespace

absl::StatusOr<JfrSettings> LoadJfrSettings(JNIEnv* jni,
                                            std::string_view config) {
  return config.starts_with('+') ? EnableEvents(jni, config)
                                 : LoadConfiguration(jni, std::string(config));
}

bool IsEnabled(const JfrSettings& settings, std::string_view event) {
  const auto found = settings.find(absl::StrCat(event, "#enabled"));
  return found != settings.end() && found->second == "true";
}

}  // namespace jfrw::jvm
