#include "samplers/jvm/jfr/jdk_recording.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status.h"
#include "samplers/jvm/jfr/memory_recordings.h"
#include "samplers/jvm/jvmti/class_file.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/jvmti/java_calls.h"

namespace jfrw::jvm {

// The public API can only copy a recording to a file. Four of the JDK's
// internal classes give its chunks and its clock: PlatformRecorder,
// PlatformRecording, Repository and JVM.

namespace {

using internal::Explain;
using internal::Quote;

constexpr char kFlightRecorder[] = "jdk/jfr/FlightRecorder";
constexpr char kRecording[] = "jdk/jfr/Recording";
constexpr char kJvm[] = "jdk/jfr/internal/JVM";
constexpr uint64_t kMinFreeSpace = uint64_t{64} << 20;

absl::Status NotAttached() {
  return absl::FailedPreconditionError("the JVM refused our thread");
}

// Up to JDK 23 the JDK wraps its paths.
std::string PathFrom(JavaCalls& java, jobject object, const char* getter) {
  const char* descriptor = "()Ljava/nio/file/Path;";
  if (!java.HasMethod(object, getter, descriptor))
    descriptor = "()Ljdk/jfr/internal/SecuritySupport$SafePath;";
  return java.ToString(java.Call(object, getter, descriptor).l);
}

std::string RepositoryPath(JavaCalls& java) {
  return PathFrom(
      java,
      java.CallStatic("jdk/jfr/internal/Repository", "getRepository",
                      "()Ljdk/jfr/internal/Repository;")
          .l,
      "getRepositoryPath");
}

absl::Status MakePrivate(const std::string& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 ||
      (status.st_mode & (S_IRWXG | S_IRWXO)) == 0 ||
      chmod(folder.c_str(), S_IRWXU) == 0) {
    return absl::OkStatus();
  }
  const int error = errno;
  return internal::SystemError(
      absl::StrCat("cannot make ", Quote(folder), " private"), error);
}

absl::StatusOr<uint64_t> HalfOfFreeSpace(const std::string& folder) {
  struct statvfs system{};
  if (statvfs(folder.c_str(), &system) != 0 || system.f_blocks == 0)
    return INT64_MAX;
  const uint64_t available = system.f_bavail * system.f_frsize;
  if (available >= kMinFreeSpace) return available / 2;
  return absl::ResourceExhaustedError(
      absl::StrCat("its repository ", Quote(folder), " has less than ",
                   kMinFreeSpace >> 20, " MiB free"));
}

bool IsRunning(JavaCalls& java, jobject recording) {
  return java.ToString(
             java.Call(recording, "getState", "()Ljdk/jfr/RecordingState;")
                 .l) == "RUNNING";
}

// `recording` has stopped. The folder's name is the repository's and `suffix`.
JdkRecording::Chunks LinkChunks(JavaCalls& java, jobject recording,
                                const char* suffix) {
  const int64_t now = java.CallStatic(kJvm, "counterTime", "()J").j;
  jobject platform =
      java.Field(recording, "internal", "Ljdk/jfr/internal/PlatformRecording;");
  std::vector<std::string> chunks;
  java.ForEach(java.Call(platform, "getChunks", "()Ljava/util/List;").l,
               [&](jobject chunk) {
                 chunks.push_back(PathFrom(java, chunk, "getFile"));
               });
  const std::string repository = RepositoryPath(java);
  JFRW_RETURN_IF_ERROR(java.status());
  return LinkedChunks::Create(repository + suffix, chunks, now);
}

// Runtime.halt() makes JDK 11 copy its repository, unmasked, to the working
// folder. The copy stays if it also serves another recording.
void RemoveCopyMadeByHalt(JavaCalls& java, jobject recorder, time_t since) {
  const std::string path = absl::StrCat("hs_err_pid", getpid(), ".jfr");
  struct stat file{};
  if (lstat(path.c_str(), &file) != 0 || file.st_mtime < since) return;
  int recordings = 0;
  java.ForEach(java.Call(recorder, "getRecordings", "()Ljava/util/List;").l,
               [&](jobject) { ++recordings; });
  if (recordings == 1) unlink(path.c_str());
}

jobject NewMap(JavaCalls& java, const JfrSettings& settings) {
  jobject map = java.New("java/util/HashMap", "()V");
  for (const auto& [key, value] : settings) {
    const LocalFrame frame(java.jni());
    java.Call(map, "put",
              "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
              java.NewString(key), java.NewString(value));
  }
  return map;
}

}  // namespace

struct JdkRecording::Shared {
  // The last owner is an attached thread.
  ~Shared() {
    JNIEnv* const jni = vm.Jni();
    if (jni == nullptr) return;
    jni->DeleteGlobalRef(recorder);
    jni->DeleteGlobalRef(recording);
  }

  // Once the recording has stopped. Beside the repository, which the JDK
  // deletes with all that is in it.
  const Chunks& FinalChunks(JavaCalls& java) {
    if (!final_chunks) final_chunks = LinkChunks(java, recording, ".jfrw-");
    return *final_chunks;
  }

  const Vm vm;
  LogFunction log;
  jobject recorder = nullptr;  // The PlatformRecorder.
  jobject recording = nullptr;
  std::optional<Chunks> final_chunks;
};

JdkRecording::JdkRecording(const Vm& vm)
    : vm_(vm), shared_(std::make_shared<Shared>(vm)) {}

absl::Status JdkRecording::CheckAvailable(const Vm& vm) {
  const std::string version = vm.Property("java.vm.specification.version");
  if (int feature = 0; !absl::SimpleAtoi(version, &feature) || feature < 11) {
    return absl::FailedPreconditionError(
        "jfrsync needs JDK 11 or later, and this is " + version);
  }
  if (vm.Jni() == nullptr) return NotAttached();
  JavaCalls java(vm.Jni());
  if (FindClass(java.jni(), kFlightRecorder) == nullptr) {
    return absl::FailedPreconditionError(
        "jfrsync needs the module jdk.jfr, which this JVM has not loaded");
  }
  java.CallStatic(kFlightRecorder, "getFlightRecorder",
                  "()Ljdk/jfr/FlightRecorder;");
  if (java.status().ok()) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      "jfrsync cannot use the JDK's recorder: ", Explain(java.status())));
}

absl::StatusOr<std::unique_ptr<JdkRecording>> JdkRecording::Start(
    const Vm& vm, const Options& options) {
  if (vm.Jni() == nullptr) return NotAttached();
  JavaCalls java(vm.Jni());
  std::unique_ptr<JdkRecording> self(new JdkRecording(vm));
  const absl::Status status = self->Begin(java, options);
  if (status.ok()) return self;
  return absl::FailedPreconditionError(absl::StrCat(
      "jfrsync cannot start the JDK's recorder: ", Explain(status)));
}

absl::Status JdkRecording::Begin(JavaCalls& java, const Options& options) {
  JNIEnv* const jni = java.jni();
  jobject flight_recorder =
      java.CallStatic(kFlightRecorder, "getFlightRecorder",
                      "()Ljdk/jfr/FlightRecorder;")
          .l;
  JFRW_RETURN_IF_ERROR(CheckNoMemoryRecording(java, flight_recorder));
  jobject recorder = java.Field(flight_recorder, "internal",
                                "Ljdk/jfr/internal/PlatformRecorder;");
  shared_->log = options.log;
  java.CallStatic(kJvm, "counterTime", "()J");
  repository_ = RepositoryPath(java);
  JFRW_RETURN_IF_ERROR(java.status());
  shared_->recorder = jni->NewGlobalRef(recorder);
  jvm_class_ = static_cast<jclass>(jni->NewGlobalRef(FindClass(jni, kJvm)));
  counter_time_ = jni->GetStaticMethodID(jvm_class_, "counterTime", "()J");
  JFRW_ASSIGN_OR_RETURN(max_size_,
                        HalfOfFreeSpace(internal::FolderOf(repository_)));
  if (options.max_size != 0) max_size_ = std::min(max_size_, options.max_size);

  // The JDK creates the folder with its first chunk, which another user could
  // open at once. So that chunk is of a recording without events.
  if (access(repository_.c_str(), F_OK) != 0) {
    jobject empty = java.New(kRecording, "()V");
    java.Call(empty, "start", "()V");
    JavaCalls(jni).Call(empty, "close", "()V");
    repository_ = RepositoryPath(java);
    JFRW_RETURN_IF_ERROR(java.status());
  }
  JFRW_RETURN_IF_ERROR(MakePrivate(repository_));

  jobject recording = java.New(kRecording, "()V");
  shared_->recording = jni->NewGlobalRef(recording);
  java.Call(recording, "setName", "(Ljava/lang/String;)V",
            java.NewString("jfrsync"));
  java.Call(recording, "setSettings", "(Ljava/util/Map;)V",
            NewMap(java, options.settings));
  java.Call(recording, "setMaxSize", "(J)V", static_cast<jlong>(max_size_));
  if (options.max_age.count() != 0) {
    java.Call(recording, "setMaxAge", "(Ljava/time/Duration;)V",
              java.CallStatic("java/time/Duration", "ofNanos",
                              "(J)Ljava/time/Duration;",
                              static_cast<jlong>(options.max_age.count()))
                  .l);
  }
  JFRW_RETURN_IF_ERROR(java.status());

  static auto* const listener_class = [jni] {
    ClassFile file("jfrw/RecordingListener");
    file.Implement("jdk/jfr/FlightRecorderListener", "recordingStateChanged",
                   "(Ljdk/jfr/Recording;)V",
                   reinterpret_cast<void*>(OnStateChanged));
    return static_cast<jclass>(jni->NewGlobalRef(file.Define(jni)));
  }();
  if (listener_class == nullptr)
    return absl::FailedPreconditionError("the JVM refused our class");
  jobject listener = jni->AllocObject(listener_class);
  jni->ExceptionClear();
  listener_ = jni->NewGlobalRef(listener);
  EventRoute<Shared>::Get().Add(shared_);
  java.CallStatic(kFlightRecorder, "addListener",
                  "(Ljdk/jfr/FlightRecorderListener;)V", listener_);
  java.Call(recording, "start", "()V");
  return java.status();
}

JdkRecording::~JdkRecording() {
  internal::NoThrow([&] {
    EventRoute<Shared>::Get().Remove(shared_.get());
    JNIEnv* const jni = vm_.Jni();
    if (jni == nullptr) return;
    // After the shutdown hook, JDK 11 would log each chunk that is gone.
    JavaCalls java(jni);
    java.Synchronized(shared_->recorder, [&] {
      if (IsRunning(java, shared_->recording) ||
          access(RepositoryPath(java).c_str(), F_OK) == 0) {
        java.Call(shared_->recording, "close", "()V");
      }
    });
    if (listener_ != nullptr) {
      JavaCalls(jni).CallStatic(kFlightRecorder, "removeListener",
                                "(Ljdk/jfr/FlightRecorderListener;)Z",
                                listener_);
    }
    jni->DeleteGlobalRef(listener_);
    jni->DeleteGlobalRef(jvm_class_);
  });
}

void JdkRecording::OnStateChanged(JNIEnv* jni, jobject /*listener*/,
                                  jobject recording) {
  EventRoute<Shared>::Deliver([&](Shared& shared) {
    JavaCalls java(jni);
    java.Synchronized(shared.recorder, [&] {
      if (jni->IsSameObject(recording, shared.recording) != 0) {
        if (!IsRunning(java, recording)) shared.FinalChunks(java);
      } else if (IsRunning(java, shared.recording)) {
        if (const auto warning = MoveToDisk(java, recording))
          shared.log(LogLevel::kWarning, *warning);
      }
    });
  });
}

std::function<int64_t()> JdkRecording::TickReader() const {
  return [this, jni = vm_.Jni()]() -> int64_t {
    if (jni == nullptr) return 0;
    const jlong ticks = jni->CallStaticLongMethod(jvm_class_, counter_time_);
    if (jni->ExceptionCheck() == 0) return ticks;
    jni->ExceptionClear();
    return 0;
  };
}

absl::Status JdkRecording::Rotate() {
  JavaCalls java(vm_.Jni());
  java.Synchronized(shared_->recorder, [&] {
    if (IsRunning(java, shared_->recording))
      java.Call(shared_->recorder, "rotateDisk", "()V");
  });
  return java.status();
}

absl::Status JdkRecording::KeepPrivate() {
  JavaCalls java(vm_.Jni());
  const std::string repository = RepositoryPath(java);
  JFRW_RETURN_IF_ERROR(java.status());
  return MakePrivate(repository);
}

JdkRecording::Chunks JdkRecording::Collect(bool stops) {
  if (vm_.Jni() == nullptr) return NotAttached();
  JavaCalls java(vm_.Jni());
  Chunks chunks;
  java.Synchronized(shared_->recorder, [&] {
    jobject recording = shared_->recording;
    const bool is_running = IsRunning(java, recording);
    if (is_running && !stops) {
      jobject copy =
          java.Call(recording, "copy", "(Z)Ljdk/jfr/Recording;", JNI_TRUE).l;
      chunks = LinkChunks(java, copy, "/.jfrw-");
      JavaCalls(java.jni()).Call(copy, "close", "()V");
      return;
    }
    if (is_running) {
      java.Call(recording, "stop", "()Z");
      RemoveCopyMadeByHalt(java, shared_->recorder, start_time_);
    }
    chunks = shared_->FinalChunks(java);
  });
  JFRW_RETURN_IF_ERROR(java.status());
  return chunks;
}

}  // namespace jfrw::jvm
