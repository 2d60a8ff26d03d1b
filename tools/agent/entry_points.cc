// What the JVM calls, and how errors get back to the user.

#include <dlfcn.h>
#include <jvmti.h>
#include <unistd.h>

#include <atomic>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/status.h"
#include "samplers/jvm/event_route.h"
#include "tools/agent/agent.h"
#include "tools/agent/callers.h"
#include "tools/control/channel.h"
#include "tools/options/setup.h"

namespace jfrw::tools {
namespace {

// The JVM loads and attaches agents one at a time.
constinit std::atomic<Agent*> the_agent{nullptr};

template <typename Call>
void FromCallback(Call call) noexcept {
  internal::NoThrow([&] {
    call(*the_agent.load());
    return absl::OkStatus();
  }).IgnoreError();
}

absl::StatusOr<Agent*> GetAgent(JavaVM* java_vm, bool attaching) {
  if (Agent* const agent = the_agent.load()) return agent;
  JFRW_ASSIGN_OR_RETURN(const jvm::Vm vm, jvm::Vm::Connect(java_vm));
  Agent* const agent = new Agent(vm);
  the_agent.store(agent);
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) {
    FromCallback([&](Agent& each) { each.OnLive(jni); });
  };
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) {
    FromCallback([](Agent& each) { each.OnDeath(); });
  };
  vm.jvmti()->SetEventCallbacks(&callbacks, sizeof callbacks);
  JFRW_RETURN_IF_ERROR(jvm::SetEvents(
      vm.jvmti(), JVMTI_ENABLE, {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH}));
  if (attaching) agent->OnLive(vm.Jni());
  return agent;
}

std::string ShellWord(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

// jcmd cuts its argument at the first '=' unless it has quotes of its own.
absl::Status WithJcmdAdvice(const absl::Status& status, std::string_view text) {
  Dl_info self{.dli_fname = "libjfrw_agent.so"};
  dladdr(&the_agent, &self);
  return absl::InvalidArgumentError(absl::StrCat(
      status.message(), ". If jcmd dropped it, use two sets of quotes: jcmd ",
      getpid(), " JVMTI.agent_load ", ShellWord(self.dli_fname), " ",
      ShellWord(absl::StrCat("\"", text, "=...\""))));
}

// Sets `answer` as soon as the options say where messages go.
absl::Status Run(JavaVM* java_vm, std::string_view text, bool attaching,
                 LogFunction& answer) {
  if (attaching && text.starts_with(control::kOptionPrefix)) {
    JFRW_ASSIGN_OR_RETURN(Agent* const agent, GetAgent(java_vm, attaching));
    return ServeCaller(*agent,
                       std::string(text.substr(control::kOptionPrefix.size())));
  }
  absl::StatusOr<Options> options = ParseOptions(text);
  if (attaching && absl::IsOutOfRange(options.status()) &&
      text.find_first_of("=\n\r") == std::string_view::npos) {
    return WithJcmdAdvice(options.status(), text);
  }
  JFRW_RETURN_IF_ERROR(options.status());
  if (!attaching && options->action != Action::kStart) {
    return absl::InvalidArgumentError(
        "stop, dump and status are for a running JVM; at launch, write start");
  }
  JFRW_ASSIGN_OR_RETURN(const LogFunction log, OpenLog(*options, !attaching));
  // The answer to a command is shown at any level. At launch it goes to stderr,
  // where the JVM says that it cannot start.
  options->log_level = LogLevel::kInfo;
  if (attaching) {
    JFRW_ASSIGN_OR_RETURN(answer, OpenLog(*options));
  }
  JFRW_ASSIGN_OR_RETURN(Agent* const agent, GetAgent(java_vm, attaching));
  JFRW_ASSIGN_OR_RETURN(const std::string reply,
                        agent->Execute({.options = *options,
                                        .log = AlsoToCaller(log),
                                        .at_launch = !attaching}));
  if (!reply.empty()) answer(LogLevel::kInfo, reply);
  return absl::OkStatus();
}

jint Enter(JavaVM* java_vm, const char* text, bool attaching) noexcept {
  const absl::Status result = internal::NoThrow([&] {
    LogFunction answer = [](LogLevel, std::string_view message) {
      PrintLine(STDERR_FILENO, message);
    };
    absl::Status status = internal::NoThrow([&] {
      return Run(java_vm, text == nullptr ? "" : text, attaching, answer);
    });
    if (!status.ok()) answer(LogLevel::kError, internal::Explain(status));
    return status;
  });
  return result.ok() ? JNI_OK : JNI_ERR;
}

}  // namespace
}  // namespace jfrw::tools

// NOLINTBEGIN(readability-non-const-parameter): the JVM declares these.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options,
                                    void* /*reserved*/) {
  return jfrw::tools::Enter(vm, options, /*attaching=*/false);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options,
                                      void* /*reserved*/) {
  return jfrw::tools::Enter(vm, options, /*attaching=*/true);
}
// NOLINTEND(readability-non-const-parameter)
