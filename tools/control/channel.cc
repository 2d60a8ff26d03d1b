#include "tools/control/channel.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/keep_errno.h"
#include "base/libc.h"
#include "base/status.h"

namespace jfrw::control {
namespace {

constexpr size_t kMaxMessage = size_t{72} << 10;

struct Envelope {
  explicit Envelope(std::string& bytes) : data{bytes.data(), bytes.size()} {}

  iovec data;
  alignas(cmsghdr) char attachment[CMSG_SPACE(sizeof(int))] = {};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = attachment,
                // With the padding, a second descriptor would fit.
                .msg_controllen = CMSG_LEN(sizeof(int))};
};

}  // namespace

bool Send(int socket, Message::Kind kind, std::string_view text, int file) {
  std::string bytes(1, kind);
  bytes += text.substr(0, kMaxMessage - 1);
  Envelope envelope(bytes);
  cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof file);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  if (file < 0) envelope.header.msg_controllen = 0;
  return TEMP_FAILURE_RETRY(sendmsg(socket, &envelope.header,
                                    MSG_DONTWAIT | MSG_NOSIGNAL)) > 0;
}

std::optional<Message> Receive(int socket) {
  std::string bytes(kMaxMessage, '\0');
  Envelope envelope(bytes);
  const ssize_t size =
      TEMP_FAILURE_RETRY(recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC));
  if (size <= 0) return std::nullopt;
  int file = -1;
  const cmsghdr* const rights = CMSG_FIRSTHDR(&envelope.header);
  if (rights != nullptr && rights->cmsg_type == SCM_RIGHTS)
    std::memcpy(&file, CMSG_DATA(rights), sizeof file);
  return Message{static_cast<Message::Kind>(bytes[0]),
                 bytes.substr(1, size - 1), internal::Descriptor(file)};
}

absl::StatusOr<sockaddr_un> AddressOf(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return internal::SystemError(
        "cannot use the socket " + internal::Quote(path), ENAMETOOLONG);
  }
  path.copy(address.sun_path, path.size());
  return address;
}

internal::Descriptor Connect(const std::string& path, int type) {
  const absl::StatusOr<sockaddr_un> address = AddressOf(path);
  if (!address.ok()) {
    errno = ENAMETOOLONG;
    return internal::Descriptor();
  }
  internal::Descriptor fd(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!fd.valid()) return fd;
  const timeval patience{10, 0};
  setsockopt(fd.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  setsockopt(fd.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  if (TEMP_FAILURE_RETRY(connect(fd.get(),
                                 reinterpret_cast<const sockaddr*>(&*address),
                                 sizeof *address)) != 0) {
    const internal::KeepErrno keep_errno;
    fd = internal::Descriptor();
  }
  return fd;
}

}  // namespace jfrw::control
