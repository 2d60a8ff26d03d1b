#ifndef JFRW_TOOLS_AGENT_AGENT_H_
#define JFRW_TOOLS_AGENT_AGENT_H_

#include <memory>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "base/wakeup.h"
#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/jvm/jvm_perf_map.h"
#include "samplers/jvm/jvm_recording.h"
#include "session/options.h"

namespace jfrw::agent {

struct Request {
  session::Options options;
  LogFunction log;
  // From the jfrw command, in place of `options.file`.
  std::optional<FileOutput> open_file;
  // Called when the recording that this starts has ended, with what befell its
  // output, if anything did. May be empty.
  std::function<void(std::string_view trouble)> on_end;
  // Polled; that recording ends once this is true. May be empty.
  std::function<bool()> is_abandoned;
  // From -agentpath. Only a mistake in the options is then an error.
  bool at_launch = false;
};

// Carries out commands on the JVM's one recording. Thread-safe, and never
// destroyed.
class Agent {
 public:
  explicit Agent(const jvm::Vm& vm) : jvm_(vm) {}

  // Returns the answer to show the user, if there is one.
  absl::StatusOr<std::string> Execute(const Request& request);

  // On an attached thread, as soon as the JVM is live. Repeats do nothing.
  void OnLive(JNIEnv* jni);
  void OnDeath();

 private:
  struct Running {
    // Whether `path` is one of the files that the recording is writing.
    bool Owns(const std::string& path) const;
    std::string OutputTrouble() const;  // Empty if there was none.

    // Either may be null, but not both.
    std::shared_ptr<jvm::JvmRecording> recording;
    std::shared_ptr<jvm::JvmPerfMap> perf_map;
    std::string destination;
    bool is_repository = false;
    std::string file;  // Holds the whole recording at each flush. May be empty.
    LogFunction log;
    std::function<void(std::string_view)> on_end;
    std::function<bool()> is_abandoned;
    internal::SteadyClock::time_point started;
    std::optional<std::chrono::nanoseconds> timeout;
    internal::Wakeup ended;
  };

  // These need `mutex_`.
  absl::Status Start(const Request& request);
  absl::Status StartRecording(const Request& request, Running& running);
  void GoLive(JNIEnv* jni);
  // Does nothing, and returns false, unless `request` names another file.
  absl::StatusOr<bool> Dump(const Request& request);
  absl::Status Stop(bool log_failure);
  void StopAndLog() { Stop(/*log_failure=*/true).IgnoreError(); }
  std::string Status() const;

  void StopWhenOver(const std::shared_ptr<Running>& running);

  jvm::Jvm jvm_;
  std::mutex mutex_;  // Guards what follows.
  bool live_ = false;
  bool dead_ = false;
  std::shared_ptr<Running> running_;
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_AGENT_H_
