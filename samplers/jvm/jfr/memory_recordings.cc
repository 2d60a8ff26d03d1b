#include "samplers/jvm/jfr/memory_recordings.h"

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::jvm {

namespace {

// Two whole chunks, and more than the JDK's 10 MiB of memory.
constexpr jlong kMaxSize = jlong{32} << 20;

// Its quoted name, if it is running in memory.
std::optional<std::string> NameIfInMemory(JavaCalls& java, jobject recording) {
  const std::string state = java.ToString(
      java.Call(recording, "getState", "()Ljdk/jfr/RecordingState;").l);
  if (state != "RUNNING" || java.Call(recording, "isToDisk", "()Z").z != 0)
    return std::nullopt;
  return internal::Quote(
      java.ToString(java.Call(recording, "getName", "()Ljava/lang/String;").l));
}

}  // namespace

absl::Status CheckNoMemoryRecording(JavaCalls& java, jobject flight_recorder) {
  std::optional<std::string> name;
  java.ForEach(
      java.Call(flight_recorder, "getRecordings", "()Ljava/util/List;").l,
      [&](jobject recording) {
        if (!name) name = NameIfInMemory(java, recording);
      });
  JFRW_RETURN_IF_ERROR(java.status());
  if (!name) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "the recording ", *name,
      " has disk=false, and would lose its events; stop it, or start it with "
      "disk=true"));
}

std::optional<std::string> MoveToDisk(JavaCalls& java, jobject recording) {
  const std::optional<std::string> name = NameIfInMemory(java, recording);
  if (!name) return std::nullopt;
  if (java.Call(recording, "getMaxSize", "()J").j == 0)
    java.Call(recording, "setMaxSize", "(J)V", kMaxSize);
  jobject platform =
      java.Field(recording, "internal", "Ljdk/jfr/internal/PlatformRecording;");
  if (platform == nullptr) return std::nullopt;
  // Its setter refuses a running recording.
  jfieldID to_disk = FindField(java.jni(), "jdk/jfr/internal/PlatformRecording",
                               "toDisk", "Z");
  if (to_disk == nullptr) return std::nullopt;
  java.jni()->SetBooleanField(platform, to_disk, JNI_TRUE);
  return absl::StrCat("the JDK's recording ", *name,
                      " goes to disk despite disk=false, since beside jfrsync "
                      "it would be empty");
}

}  // namespace jfrw::jvm
