#include "tools/agent/callers.h"

#include <poll.h>
#include <sys/socket.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "base/descriptor_thread.h"
#include "base/status.h"
#include "session/setup.h"
#include "tools/control/channel.h"

namespace jfrw::agent {
namespace {

using control::Message;
using internal::DescriptorThread;

// A command's socket, kept where the host cannot close or reuse its number.
class Caller {
 public:
  explicit Caller(std::shared_ptr<DescriptorThread> thread)
      : thread_(std::move(thread)) {}
  ~Caller() { Close(); }

  // Returns errno, or 0. Before the object is shared.
  int Connect(const std::string& path) {
    return thread_->Run([&] {
      internal::Descriptor socket = control::Connect(path, SOCK_SEQPACKET);
      if (!socket.valid()) return errno;
      socket_.emplace(std::move(socket), /*lock=*/false);
      return 0;
    });
  }

  // Also before it is shared. A file that comes with the message is in the
  // thread's table.
  std::optional<Message> Receive() {
    return thread_->Run([&] { return control::Receive(Socket()); });
  }

  bool Send(Message::Kind kind, std::string_view text) {
    const std::lock_guard lock(mutex_);
    const bool sent = thread_ != nullptr && thread_->Run([&] {
      return control::Send(Socket(), kind, text);
    });
    // A perf map may keep a recording's log for long after its end.
    if (kind == Message::kEnded) Close();
    return sent;
  }

  bool IsGone() {
    const std::lock_guard lock(mutex_);
    return thread_ == nullptr || thread_->Run([&] {
      pollfd hangup{.fd = Socket(), .events = POLLRDHUP};
      return poll(&hangup, 1, 0) > 0;
    });
  }

  std::atomic<bool> failed = false;  // Its recording has logged an error.

 private:
  int Socket() { return socket_ ? socket_->Get("") : -1; }

  void Close() {
    if (thread_ != nullptr) thread_->Run([&] { socket_.reset(); });
    thread_ = nullptr;
  }

  std::mutex mutex_;
  std::shared_ptr<DescriptorThread> thread_;        // Null once closed.
  std::optional<internal::HeldDescriptor> socket_;  // Only on that thread.
};

// The JVM attaches agents one at a time.
struct Client {
  std::mutex mutex;
  std::shared_ptr<Caller> caller;
};

Client& CurrentClient() {
  static auto* const client = new Client;
  return *client;
}

void SetCurrentClient(std::shared_ptr<Caller> caller) {
  const std::lock_guard lock(CurrentClient().mutex);
  CurrentClient().caller.swap(caller);
}

// False if it was not sent. Skips `except`, to which the caller sends it
// directly.
bool SendToCurrentClient(LogLevel level, std::string_view text,
                         const Caller* except) {
  const std::lock_guard lock(CurrentClient().mutex);
  Caller* const caller = CurrentClient().caller.get();
  return level != LogLevel::kInfo && caller != nullptr && caller != except &&
         caller->Send(Message::kRemark, text);
}

absl::StatusOr<std::string> Execute(Agent& agent, const Message& message,
                                    const std::shared_ptr<Caller>& caller,
                                    bool follows) {
  const size_t end = std::min(message.text.find('\0'), message.text.size());
  Request request;
  JFRW_ASSIGN_OR_RETURN(request.options,
                        session::ParseOptions(message.text.substr(0, end)));
  request.names_context = NamesContext(message.text.substr(0, end));
  if (end + 1 < message.text.size()) {
    if (!message.file.valid()) {
      return absl::ResourceExhaustedError(
          "the JVM could not receive the output file; it may be out of "
          "descriptors, or a security policy may forbid it");
    }
    request.open_file = {message.text.substr(end + 1), message.file.get()};
  }
  JFRW_ASSIGN_OR_RETURN(const LogFunction log,
                        session::OpenLog(request.options));
  request.log = [caller, log, to_file = !request.options.log.empty()](
                    LogLevel level, std::string_view text) {
    if (level == LogLevel::kError) caller->failed = true;
    bool sent =
        level != LogLevel::kInfo && caller->Send(Message::kRemark, text);
    sent = SendToCurrentClient(level, text, caller.get()) || sent;
    if (!sent || to_file) log(level, text);
  };
  request.on_end = [caller](std::string_view incidents) {
    caller->Send(
        Message::kEnded,
        caller->failed
            ? "the recording ended after an error, and may be incomplete"
            : incidents);
  };
  if (!follows) return agent.Execute(request);
  request.is_abandoned = [caller] { return caller->IsGone(); };
  JFRW_RETURN_IF_ERROR(agent.Execute(request).status());
  return std::string(control::kEndsOnShutdown);
}

}  // namespace

absl::StatusOr<int> ServeCaller(Agent& agent, const std::string& socket_path,
                                bool follows) {
  JFRW_ASSIGN_OR_RETURN(const std::shared_ptr<DescriptorThread> thread,
                        DescriptorThread::Start("jfrw-caller"));
  const auto caller = std::make_shared<Caller>(thread);
  if (const int error = caller->Connect(socket_path)) return error;
  std::optional<Message> message = caller->Receive();
  const absl::Cleanup close = [&] { thread->Run([&] { message.reset(); }); };
  if (!message || message->kind != Message::kRequest) {
    return absl::AbortedError(
        "the jfrw command went away before it said what to do");
  }
  const DescriptorThread::Loan loan(*thread);
  // A follower is not told what another recording logs.
  if (!follows) SetCurrentClient(caller);
  const absl::Cleanup done = [] { SetCurrentClient(nullptr); };
  const auto answer = internal::NoThrow(
      [&] { return Execute(agent, *message, caller, follows); });
  if (answer.ok()) {
    caller->Send(Message::kDone, *answer);
  } else {
    caller->Send(Message::kRefused, internal::Explain(answer.status()));
  }
  return 0;
}

LogFunction AlsoToCaller(LogFunction log) {
  return [log = std::move(log)](LogLevel level, std::string_view text) {
    SendToCurrentClient(level, text, nullptr);
    log(level, text);
  };
}

}  // namespace jfrw::agent
