#include "tests/samplers/native/sleepers.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <span>

#include "base/thread.h"
#include "clocks/thread_cpu_clock.h"
#include "samplers/core/context.h"

namespace jfrw::test {
namespace {

constexpr size_t kMostFrames = 512;

struct Request {
  StackWalker& walker;
  const SleepingThread thread;
  const std::function<void(const ucontext_t&)>& also;
  std::vector<Frame> frames{kMostFrames};
  std::optional<WalkResult> result;
  std::atomic<bool> done{false};
};
constinit std::atomic<Request*> pending{nullptr};

void OnSignal(int /*signal*/, siginfo_t* /*info*/, void* raw) {
  Request* const request = pending.exchange(nullptr);
  if (request == nullptr) return;
  const auto& context = *static_cast<const ucontext_t*>(raw);
  // A call that will be restarted is one instruction back.
  if (internal::CurrentThreadId() == request->thread.os_id &&
      internal::StackPointerOf(context) == request->thread.sp &&
      request->thread.pc - internal::ProgramCounterOf(context) <= 4) {
    request->result = request->walker.Walk(context, request->frames);
    if (request->also) request->also(context);
  }
  request->done.store(true);
}

std::string ReadTaskFile(pid_t id, const std::string& name) {
  const std::string path = "/proc/self/task/" + std::to_string(id) + "/" + name;
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return "";
  char text[4096];
  const ssize_t size = read(fd, text, sizeof text);
  close(fd);
  return {text, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

bool Blocks(pid_t id, int signal) {
  const std::string status = ReadTaskFile(id, "status");
  const size_t at = status.find("SigBlk:");
  return at == std::string::npos ||
         (std::strtoull(&status[at + 7], nullptr, 16) >> (signal - 1) & 1) != 0;
}

bool Interrupt(Request& request) {
  const int signal = SIGRTMAX - 3;
  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(signal, &action, nullptr);
  if (Blocks(request.thread.os_id, signal)) return false;
  pending.store(&request);
  syscall(SYS_tgkill, getpid(), request.thread.os_id, signal);
  for (int waits = 0; !request.done.load(); ++waits) {
    if (waits > 2000 && pending.exchange(nullptr) != nullptr) return false;
    usleep(500);
  }
  return request.result.has_value();
}

std::string Path(FrameResolver& resolver, std::span<const Frame> frames,
                 bool with_details) {
  std::string path;
  for (const Frame frame : frames) {
    const FrameInfo info = resolver.Resolve(frame);
    path += info.method;
    if (with_details) {
      path += std::string(info.class_name) +
              std::to_string(info.bytecode_index) + ":" +
              std::to_string(static_cast<int>(info.type));
    }
    path += ";";
  }
  return path;
}

}  // namespace

std::vector<pid_t> OtherThreads() {
  std::vector<pid_t> ids;
  DIR* const folder = opendir("/proc/self/task");
  if (folder == nullptr) return ids;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread uses the DIR.
  while (const dirent* const entry = readdir(folder)) {
    const auto id = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (id != 0 && id != internal::CurrentThreadId()) ids.push_back(id);
  }
  closedir(folder);
  return ids;
}

std::optional<SleepingThread> FindSleeping(pid_t id) {
  const std::string text = ReadTaskFile(id, "syscall");
  if (text.empty() || text[0] < '0' || text[0] > '9') return std::nullopt;
  const size_t pc = text.rfind(' ');
  const size_t sp = text.rfind(' ', pc - 1);
  return SleepingThread{.os_id = id,
                        .pc = std::strtoull(&text[pc], nullptr, 16),
                        .sp = std::strtoull(&text[sp], nullptr, 16)};
}

std::optional<Walks> WalkBothWays(
    StackWalker& walker, FrameResolver& resolver, pid_t id,
    const std::function<void(const ucontext_t&)>& also) {
  const ThreadCpuClock clock = ThreadCpuClock::OfKernelThread(id);
  const auto before = clock.Read();
  const std::optional<SleepingThread> thread = FindSleeping(id);
  if (!thread) return std::nullopt;
  std::vector<Frame> frames(kMostFrames);
  const std::optional<WalkResult> result = walker.WalkSleeping(*thread, frames);
  Request request{walker, *thread, also};
  if (clock.Read() != before || !Interrupt(request) || !request.result)
    return std::nullopt;
  request.frames.resize(request.result->depth);
  Walks walks{*thread, std::nullopt, Path(resolver, request.frames, false)};
  if (!result) return walks;
  frames.resize(result->depth);
  walks.sleeping = Path(resolver, frames, false);
  walks.are_equal =
      result->failed == request.result->failed &&
      Path(resolver, frames, true) == Path(resolver, request.frames, true);
  return walks;
}

}  // namespace jfrw::test
