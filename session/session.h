#ifndef JFRW_SESSION_SESSION_H_
#define JFRW_SESSION_SESSION_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/wakeup.h"
#include "samplers/core/host.h"
#include "session/jfr_sync.h"
#include "session/options.h"
#include "session/sampler_kinds.h"
#include "session/setup.h"

namespace jfrw::session {

// What the user has asked of a session, and where its messages go.
struct Command {
  Options options;
  LogFunction log;
  // From the jfrw command, in place of `options.file`.
  std::optional<FileOutput> open_file;
  // Starts what `options.jfrsync` asks for. Empty where there is no JVM.
  std::function<absl::StatusOr<std::unique_ptr<JfrSync>>(const Command&)>
      start_jfrsync;
};

// One recording of a host: a recorder, and the samplers that feed it. It is
// synchronous, and its calls must not overlap. The entry point owns the current
// one, its lock and its timeout.
class Session {
 public:
  // What becomes of a recording without samples, such as that of a shell.
  enum class IfEmpty : uint8_t {
    kKeep,
    kLetReplace,  // It is not synced, and a later one does not move it aside.
    kRemove,      // Its file is removed, unless it reports lost samples.
  };

  // Checks the options, plans the memory, opens the output and starts the
  // samplers. `host` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Session>> Start(
      const Command& command, internal::Host& host,
      IfEmpty if_empty = IfEmpty::kKeep);

  // Start() in two steps, for a process that may never need its output. This
  // one starts no thread and touches no file.
  static absl::StatusOr<std::unique_ptr<Session>> Prepare(
      const Command& command, internal::Host& host, IfEmpty if_empty);
  absl::Status Begin(const Command& command);

  // Between the two steps, if the options ask for CPU samples: samples `thread`
  // alone, for Begin() to write. The signal handler calls `on_expiry`.
  absl::Status SampleEarly(pid_t thread, std::function<void()> on_expiry);
  // After SampleEarly(): whether there is CPU time to write. If there is none,
  // destroying the session loses nothing. `is_final` first stops the sampling.
  bool NeedsToBegin(bool is_final);

  // Stops, and logs any error.
  ~Session();

  // Copies the recording, with what is under way, to the command's file. If it
  // names none, or the recording's own, this only flushes.
  absl::Status Dump(const Command& command);

  // Stops the samplers, dumps if the command names another file, and closes the
  // output. If that dump fails, the samplers start again and the session goes
  // on.
  absl::Status Stop(const Command& command = {});

  bool is_running() const { return is_running_; }

  // The repository, or else the file.
  const std::string& destination() const { return outputs_.destination(); }

  // These need a session that has begun.
  Recorder& recorder() const { return *context_->recorder; }
  // Whether no sampler has written a stack.
  bool IsEmpty() const;

  // One line, with the counts of the recorder and of every sampler.
  std::string Describe() const;

  // What other programs have done to the output. Empty if nothing.
  std::string OutputIncidents() const;

 private:
  // A file to dump to. Its path is empty if no copy is wanted.
  struct DumpTarget {
    FileOutput file;
    std::unique_ptr<OutputClaim> claim;
  };

  struct Running {
    SamplerKind kind;
    std::shared_ptr<internal::Sampler> sampler;
  };

  Session(const Command& command, IfEmpty if_empty);

  absl::Status Plan(internal::Host& host, const Command& command);
  absl::Status Open(const Command& command);
  // Around the dump of a stop, these leave out the samplers that follow memory.
  absl::Status StartSamplers(bool after_dump);
  void StopSamplers(bool before_dump);
  absl::Status CloseOutput();
  bool HasWritten() const;
  absl::Status StopAndJoin(JfrSync& jfrsync);
  absl::Status JoinInNewFile(JfrSync& jfrsync);

  absl::StatusOr<DumpTarget> ClaimDumpTarget(const Command& command) const;
  absl::Status DumpTo(const DumpTarget& target,
                      std::chrono::nanoseconds last = {});
  // Whether `path` is one of the files that the recording is writing.
  bool Owns(const std::string& path) const;

  Options options_;
  const LogFunction log_;
  const IfEmpty if_empty_;
  const bool has_open_file_;
  const internal::SteadyClock::time_point started_ =
      internal::SteadyClock::now();
  size_t planned_memory_ = 0;
  Outputs outputs_;
  std::shared_ptr<internal::Sources> sources_;
  std::shared_ptr<internal::SamplerContext> context_;
  std::vector<Running> samplers_;
  std::unique_ptr<JfrSync> jfrsync_;  // May be null.
  Preparations prepared_;
  bool is_running_ = false;
};

}  // namespace jfrw::session

#endif  // JFRW_SESSION_SESSION_H_
