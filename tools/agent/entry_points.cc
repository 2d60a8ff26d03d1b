// What the JVM calls, and how errors get back to the user.

#include <dlfcn.h>
#include <fcntl.h>
#include <jvmti.h>
#include <link.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/libc.h"
#include "base/path.h"
#include "base/status.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/jvmti/java_calls.h"
#include "session/setup.h"
#include "tools/agent/agent.h"
#include "tools/agent/callers.h"
#include "tools/agent/java_api/natives.h"
#include "tools/agent/java_api/otel_extension.h"
#include "tools/control/channel.h"

namespace jfrw::agent {
namespace {

constinit std::atomic<Agent*> the_agent{nullptr};
// The JVM attaches agents one at a time, but a jar may load us meanwhile.
constinit std::mutex making_the_agent;

// A start that was asked for at launch, and waits for the JVM to be live.
std::function<absl::Status()>& DeferredStart() {
  static auto* const start = new std::function<absl::Status()>;
  return *start;
}

absl::StatusOr<session::Options> ParseJvmOptions(std::string_view text) {
  JFRW_ASSIGN_OR_RETURN(session::Options options, session::ParseOptions(text));
  if (options.children) return options;
  return absl::InvalidArgumentError(
      "option children is for native programs; leave it out");
}

absl::StatusOr<std::string> ExecuteForJar(std::string_view text) {
  Request request;
  JFRW_ASSIGN_OR_RETURN(request.options, ParseJvmOptions(text));
  JFRW_ASSIGN_OR_RETURN(const LogFunction log,
                        session::OpenLog(request.options));
  request.log = AlsoToCaller(log);
  request.names_context = NamesContext(text);
  return the_agent.load()->Execute(request);
}

// Repeats do nothing.
void OnLive(Agent& agent, JNIEnv* jni) {
  agent.OnLive(jni);
  ConnectJars(agent.vm(), jni,
              {ExecuteForJar, [] { the_agent.load()->DefaultToContext(); }});
}

void OnVmInit(JNIEnv* jni) {
  OnLive(*the_agent.load(), jni);
  const auto start = std::exchange(DeferredStart(), nullptr);
  if (!start) return;
  const absl::Status status = internal::NoThrow(start);
  if (status.ok()) return;
  // As for any other mistake in the options, the program does not run.
  session::PrintLine(STDERR_FILENO, internal::Explain(status));
  jvm::JavaCalls(jni).CallStatic("java/lang/System", "exit", "(I)V", jint{1});
}

// The loader's name for the first library whose file name starts with `prefix`.
// Empty if there is none.
std::string FindLibrary(std::string_view prefix) {
  struct Search {
    std::string_view prefix;
    const char* found = "";
  } search{prefix};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        auto& each = *static_cast<Search*>(data);
        const std::string_view path = library->dlpi_name;
        if (!path.substr(path.rfind('/') + 1).starts_with(each.prefix))
          return 0;
        each.found = library->dlpi_name;
        return 1;
      },
      &search);
  return search.found;
}

std::string OwnPath() {
  Dl_info self{.dli_fname = "libjfrw_agent.so"};
  dladdr(&the_agent, &self);
  return self.dli_fname;
}

// The command deletes the copy that it has had loaded. Where the loader needs a
// file, later commands name this descriptor, and so load no further copies.
[[gnu::constructor]] void KeepOwnFileOpen() {
  Dl_info self{};
  if (!internal::kLoaderRemembersPaths && dladdr(&the_agent, &self) != 0)
    open(self.dli_fname, O_RDONLY | O_CLOEXEC);
}

// The handle of a copy of the agent that was loaded before this one, or null.
// The JVM loads a new copy once an upgrade has replaced the file, and jfrw.jar
// carries one.
void* FindEarlierAgent() {
  if (the_agent.load() != nullptr) return nullptr;
  const std::string first = FindLibrary(control::kAgentLibrary);
  if (first.empty() || first == OwnPath()) return nullptr;
  return internal::HandleOfLoaded(first.c_str());
}

// The JVM takes attach requests before it has started, but GetEnv() provides
// JVMTI only in the live phase. Its startup does not wait for the Attach
// Listener thread, which this blocks.
void AwaitLivePhase(JavaVM* java_vm) {
  for (int i = 0; i < 1000; ++i) {
    void* jvmti = nullptr;
    const jint result = java_vm->GetEnv(&jvmti, JVMTI_VERSION_1_2);
    if (result == JNI_OK) static_cast<jvmtiEnv*>(jvmti)->DisposeEnvironment();
    if (result != JNI_EDETACHED) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

absl::StatusOr<Agent*> GetAgent(JavaVM* java_vm, bool attaching) {
  const std::lock_guard lock(making_the_agent);
  if (Agent* const agent = the_agent.load()) return agent;
  if (attaching) AwaitLivePhase(java_vm);
  JFRW_ASSIGN_OR_RETURN(const jvm::Vm vm, jvm::Vm::Connect(java_vm));
  Agent* const agent = new Agent(vm);
  the_agent.store(agent);
  jvmtiEventCallbacks callbacks{};
  callbacks.VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) {
    internal::NoThrow([&] { OnVmInit(jni); });
  };
  callbacks.VMDeath = [](jvmtiEnv*, JNIEnv*) {
    internal::NoThrow([] { the_agent.load()->OnDeath(); });
  };
  vm.jvmti()->SetEventCallbacks(&callbacks, sizeof callbacks);
  JFRW_RETURN_IF_ERROR(jvm::SetEvents(
      vm.jvmti(), JVMTI_ENABLE, {JVMTI_EVENT_VM_INIT, JVMTI_EVENT_VM_DEATH}));
  if (attaching) {
    OnLive(*agent, vm.Jni());
  } else if (IsOtelExtensionNamed(vm)) {
    agent->DefaultToContext();
  }
  return agent;
}

std::string ShellWord(std::string_view text) {
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

// jcmd cuts its argument at the first '=' unless it has quotes of its own.
absl::Status WithJcmdAdvice(const absl::Status& status, std::string_view text) {
  return absl::InvalidArgumentError(absl::StrCat(
      status.message(), ". If jcmd dropped it, use two sets of quotes: jcmd ",
      getpid(), " JVMTI.agent_load ", ShellWord(OwnPath()), " ",
      ShellWord(absl::StrCat("\"", text, "=...\""))));
}

// Whether the jfrw command that launched us has opened the output for us.
bool IsServedByLauncher(Agent& agent) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the program has not started yet.
  const char* const name = std::getenv(control::kLaunchSocketVariable);
  if (name == nullptr || geteuid() == 0) return false;
  return ServeCaller(agent, internal::FolderOf(OwnPath()) + name,
                     /*follows=*/false)
             .value_or(-1) == 0;
}

// A child JVM can get the agent both from its parent's arguments and from the
// environment, as JMH's forks do.
bool IsRepeatedAtLaunch(std::string_view text, const LogFunction& log) {
  static const auto* const first = new std::string(text);
  static int loads = 0;
  if (++loads == 1) return false;
  if (text != *first) {
    log(LogLevel::kWarning,
        absl::StrCat("the agent is given twice; it keeps ",
                     internal::Quote(*first), " and ignores ",
                     internal::Quote(text)));
  }
  return true;
}

// Sets `answer` as soon as the options say where messages go.
absl::Status Run(JavaVM* java_vm, std::string_view text, bool attaching,
                 LogFunction& answer) {
  absl::StatusOr<session::Options> options = ParseJvmOptions(text);
  if (attaching && absl::IsOutOfRange(options.status()) &&
      text.find_first_of("=\n\r") == std::string_view::npos) {
    return WithJcmdAdvice(options.status(), text);
  }
  JFRW_RETURN_IF_ERROR(options.status());
  if (!attaching && options->action != session::Action::kStart) {
    return absl::InvalidArgumentError(
        "stop, dump and status are for a running JVM; at launch, write start");
  }
  JFRW_ASSIGN_OR_RETURN(const LogFunction log,
                        session::OpenLog(*options, !attaching));
  // The answer to a command is shown at any level. At launch it goes to stderr,
  // where the JVM says that it cannot start.
  options->log_level = LogLevel::kInfo;
  if (attaching) {
    JFRW_ASSIGN_OR_RETURN(answer, session::OpenLog(*options));
  }
  if (!attaching && IsRepeatedAtLaunch(text, log)) return absl::OkStatus();
  JFRW_ASSIGN_OR_RETURN(Agent* const agent, GetAgent(java_vm, attaching));
  Request request{{.options = *options, .log = AlsoToCaller(log)}};
  request.at_launch = !attaching;
  request.names_context = NamesContext(text);
  const auto execute = [agent, request, answer] {
    if (request.at_launch && IsServedByLauncher(*agent))
      return absl::OkStatus();
    JFRW_ASSIGN_OR_RETURN(const std::string reply, agent->Execute(request));
    if (!reply.empty()) answer(LogLevel::kInfo, reply);
    return absl::OkStatus();
  };
  if (attaching || options->jfrsync.empty()) return execute();
  // Only a live JVM can check the configuration, which precedes the output.
  agent->Expect(*options);
  DeferredStart() = execute;
  return absl::OkStatus();
}

// The command derives its error message from the return code.
absl::StatusOr<jint> ConnectToCommand(JavaVM* java_vm, std::string_view path) {
  JFRW_ASSIGN_OR_RETURN(Agent* const agent,
                        GetAgent(java_vm, /*attaching=*/true));
  JFRW_ASSIGN_OR_RETURN(const int error,
                        ServeCaller(*agent, std::string(path),
                                    path.ends_with(control::kFollowerSuffix)));
  return error == 0 ? JNI_OK : control::kCannotConnect + error;
}

absl::StatusOr<jint> Dispatch(JavaVM* java_vm, char* options, bool attaching,
                              LogFunction& answer) {
  if (!FindLibrary(control::kOpenJ9Library).empty()) {
    answer(LogLevel::kError,
           "this JVM is OpenJ9, and jfrw supports only HotSpot; nothing is "
           "recorded");
    return attaching ? JNI_ERR : JNI_OK;
  }
  if (void* const earlier = attaching ? FindEarlierAgent() : nullptr) {
    if (void* const attach = dlsym(earlier, "Agent_OnAttach")) {
      return reinterpret_cast<decltype(&Agent_OnAttach)>(attach)(
          java_vm, options, nullptr);
    }
  }
  const std::string_view text = options == nullptr ? "" : options;
  if (attaching && text.starts_with(control::kOptionPrefix)) {
    return ConnectToCommand(java_vm,
                            text.substr(control::kOptionPrefix.size()));
  }
  JFRW_RETURN_IF_ERROR(Run(java_vm, text, attaching, answer));
  return JNI_OK;
}

jint Enter(JavaVM* java_vm, char* options, bool attaching) noexcept {
  return internal::NoThrow([&] {
           LogFunction answer = [](LogLevel, std::string_view message) {
             session::PrintLine(STDERR_FILENO, message);
           };
           absl::StatusOr<jint> result = internal::NoThrow(
               [&] { return Dispatch(java_vm, options, attaching, answer); });
           if (!result.ok())
             answer(LogLevel::kError, internal::Explain(result.status()));
           return result;
         })
      .value_or(JNI_ERR);
}

absl::Status LoadForJar(JavaVM* java_vm, JNIEnv* jni) {
  if (!FindLibrary(control::kOpenJ9Library).empty()) {
    return absl::FailedPreconditionError(
        "this JVM is OpenJ9, and jfrw supports only HotSpot");
  }
  if (void* const earlier = FindEarlierAgent()) {
    void* const load = dlsym(earlier, "JNI_OnLoad");
    if (load == nullptr) {
      return absl::FailedPreconditionError(
          absl::StrCat("this JVM has an agent that is too old for jfrw.jar, ",
                       internal::Quote(FindLibrary(control::kAgentLibrary)),
                       "; restart it with a newer one, or with none"));
    }
    // It throws its own failure.
    reinterpret_cast<decltype(&JNI_OnLoad)>(load)(java_vm, nullptr);
    return absl::OkStatus();
  }
  JFRW_ASSIGN_OR_RETURN(Agent* const agent,
                        GetAgent(java_vm, /*attaching=*/true));
  // A Java agent's premain() can come before our VMInit event.
  OnLive(*agent, jni);
  return absl::OkStatus();
}

// A failure becomes the exception of System.load().
void EnterFromJar(JavaVM* java_vm) {
  void* environment = nullptr;
  if (java_vm->GetEnv(&environment, JNI_VERSION_1_6) != JNI_OK) return;
  auto* const jni = static_cast<JNIEnv*>(environment);
  const absl::Status status =
      internal::NoThrow([&] { return LoadForJar(java_vm, jni); });
  if (status.ok()) return;
  if (jclass type = jni->FindClass("java/lang/IllegalStateException"))
    jni->ThrowNew(type, std::string(internal::Explain(status)).c_str());
}

}  // namespace
}  // namespace jfrw::agent

// NOLINTBEGIN(readability-non-const-parameter): the JVM declares these.
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* vm, char* options,
                                    void* /*reserved*/) {
  return jfrw::agent::Enter(vm, options, /*attaching=*/false);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* vm, char* options,
                                      void* /*reserved*/) {
  return jfrw::agent::Enter(vm, options, /*attaching=*/true);
}
// NOLINTEND(readability-non-const-parameter)

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  jfrw::internal::NoThrow([&] { jfrw::agent::EnterFromJar(vm); });
  return JNI_VERSION_1_6;
}
