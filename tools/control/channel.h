// How the jfrw command talks to the agent. It listens on a socket that the JVM
// can see, and loads the agent with that socket's path as its only option. The
// agent connects, receives a request and the output file, and reports back.
#ifndef JFRW_TOOLS_CONTROL_CHANNEL_H_
#define JFRW_TOOLS_CONTROL_CHANNEL_H_

#include <sys/un.h>

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/descriptor.h"

namespace jfrw::control {

// The socket's path follows it. Another protocol would get another number.
inline constexpr std::string_view kOptionPrefix = "jfrw-control-1:";

// Ends the socket's path if the recording is to end when the command closes its
// end. It is in the path because every agent of this protocol accepts any path.
inline constexpr std::string_view kFollowerSuffix = "-follow.sock";

// The answer to such a start, from an agent that ends the recording when the
// command shuts down its writing side. The agent of 0.1.0 needs a `stop`.
inline constexpr std::string_view kEndsOnShutdown = "ends on shutdown";

// Names a socket in the agent's own folder. A JVM that `jfrw record` launched,
// and that has lost root's rights, gets its request and output file there.
inline constexpr char kLaunchSocketVariable[] = "JFRW_LAUNCH_SOCKET";

// The agent returns this plus errno to the JVM if it cannot reach the socket.
inline constexpr int kCannotConnect = 1000;

// How the file names of our agent, and of OpenJ9's main library, start.
inline constexpr std::string_view kAgentLibrary = "libjfrw_agent";
inline constexpr std::string_view kOpenJ9Library = "libj9vm";

struct Message {
  enum Kind : char {
    kRequest = 'Q',  // The options, a NUL, and the name of `file`.
    kRemark = 'W',   // A warning or error, at any time.
    kDone = 'D',     // With the answer, if any.
    kRefused = 'R',
    kEnded = 'E',  // The recording that this request began; text if it failed.
  };

  Kind kind;
  std::string text;
  internal::Descriptor file;
};

// These take a connected SOCK_SEQPACKET socket. Sending never waits. Receiving
// gives nothing once the other end has gone.
bool Send(int socket, Message::Kind kind, std::string_view text, int file = -1);
std::optional<Message> Receive(int socket);

absl::StatusOr<sockaddr_un> AddressOf(const std::string& path);

// Returns a socket of `type` whose calls give up after ten seconds. It is
// invalid after a failure, and errno says why.
internal::Descriptor Connect(const std::string& path, int type);

}  // namespace jfrw::control

#endif  // JFRW_TOOLS_CONTROL_CHANNEL_H_
