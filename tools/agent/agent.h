#ifndef JFRW_TOOLS_AGENT_AGENT_H_
#define JFRW_TOOLS_AGENT_AGENT_H_

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/wakeup.h"
#include "samplers/jvm/jvm_host.h"
#include "samplers/jvm/jvm_perf_map.h"
#include "session/session.h"

namespace jfrw::agent {

struct Request : session::Command {
  // Called when what this starts has ended, with what happened to its output,
  // if anything did. May be empty.
  std::function<void(std::string_view incidents)> on_end;
  // Polled; what this starts ends once it is true. May be empty.
  std::function<bool()> is_abandoned;
  // From -agentpath. Only a mistake in the options is then an error.
  bool at_launch = false;
  // The options say whether they want `context`, so no default applies.
  bool names_context = false;
};

// Whether valid options have `context`, with any value.
bool NamesContext(std::string_view options);

// Carries out commands on the JVM's one session and its perf map, which has a
// life of its own. Thread-safe, and never destroyed.
class Agent {
 public:
  explicit Agent(const jvm::Vm& vm) : host_(vm) {}

  // Returns the answer to show the user, if there is one.
  absl::StatusOr<std::string> Execute(const Request& request);

  // At launch, for a recording that will start once the JVM is live.
  void Expect(const session::Options& options) const {
    if (options.cpu) host_.ExpectCpuSamples();
  }

  // Turns `context` on for later recordings that do not name it. Warns if the
  // running one lacks it.
  void DefaultToContext();

  const jvm::Vm& vm() const { return host_.vm(); }

  // On an attached thread, as soon as the JVM is live. Repeats do nothing.
  void OnLive(JNIEnv* jni);
  void OnDeath();

 private:
  // What ends a session or a perf map without a command, and who is told.
  struct Lifetime {
    explicit Lifetime(const Request& request);

    const LogFunction log;
    const bool names_context;
    const std::function<void(std::string_view)> on_end;
    const std::function<bool()> is_abandoned;
    const internal::SteadyClock::time_point deadline;
    internal::Wakeup ended;
  };
  using SharedLifetime = std::shared_ptr<Lifetime>;

  // These need `mutex_`.
  absl::Status Start(const Request& request);
  absl::StatusOr<std::string> Stop(const Request& request);
  // Logs a failure if the stop was not `requested`. Returns the output's
  // incidents.
  absl::StatusOr<std::string> StopSession(const Request* requested);
  void StopPerfMap();
  void End(const SharedLifetime& lifetime);
  void Watch(const SharedLifetime& lifetime);
  std::string Describe() const;

  void EndWhenOver(const SharedLifetime& lifetime);

  jvm::JvmHost host_;
  std::timed_mutex mutex_;  // Guards what follows.
  bool live_ = false;
  bool dead_ = false;
  bool defaults_to_context_ = false;
  // Each is set together with its lifetime.
  std::unique_ptr<session::Session> session_;
  SharedLifetime session_lifetime_;
  std::shared_ptr<jvm::JvmPerfMap> perf_map_;
  SharedLifetime perf_map_lifetime_;
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_AGENT_H_
