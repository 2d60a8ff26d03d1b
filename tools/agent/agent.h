#ifndef JFRW_TOOLS_AGENT_AGENT_H_
#define JFRW_TOOLS_AGENT_AGENT_H_

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/wakeup.h"
#include "samplers/jvm/jvm_host.h"
#include "samplers/jvm/jvm_perf_map.h"
#include "samplers/jvm/jvmti/undo.h"
#include "session/session.h"

namespace jfrw::agent {

struct Request : session::Command {
  // Called when what this starts has ended, with what happened to its output,
  // if anything did. May be empty.
  std::function<void(std::string_view incidents)> on_end;
  // Polled; what this starts ends once it is true. May be empty. Only such a
  // recording can run beside another, since it needs no stop to name it.
  std::function<bool()> is_abandoned;
  // From -agentpath. Only a mistake in the options is then an error.
  bool at_launch = false;
  // The options say whether they want `context`, so no default applies.
  bool names_context = false;
};

// Whether valid options have `context`, with any value.
bool NamesContext(std::string_view options);

// Carries out commands on the JVM's recordings and its perf map, which has a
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

  // Turns `context` on for later recordings that do not name it. Warns if a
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

  struct Recording {
    std::unique_ptr<session::Session> session;
    SharedLifetime lifetime;
    jvm::Undo spans;
  };
  using Recordings = std::list<Recording>;

  // These need `mutex_`.
  absl::Status CheckRoom(const Request& request) const;
  absl::Status Start(const Request& request);
  absl::Status StartRecording(const Request& request);
  absl::StatusOr<std::string> Stop(const Request& request);
  // Logs a failure if the stop was not `requested`. Returns the output's
  // incidents.
  absl::StatusOr<std::string> StopRecording(Recordings::iterator recording,
                                            const Request* requested);
  std::vector<SharedLifetime> Lifetimes() const;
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
  // Commands go to the first: the one that `start` began, or else the oldest.
  Recordings recordings_;
  std::shared_ptr<jvm::JvmPerfMap>
      perf_map_;  // Set together with its lifetime.
  SharedLifetime perf_map_lifetime_;
};

}  // namespace jfrw::agent

#endif  // JFRW_TOOLS_AGENT_AGENT_H_
