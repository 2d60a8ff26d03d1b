#ifndef JFRW_BASE_DESCRIPTOR_H_
#define JFRW_BASE_DESCRIPTOR_H_

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace jfrw::internal {

// Owns a file descriptor. Inside a host, see base/descriptor_thread.h.
class Descriptor {
 public:
  // open(2) with O_CLOEXEC added. The error names the path.
  static absl::StatusOr<Descriptor> Open(const std::string& path, int flags);

  explicit Descriptor(int fd = -1) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  int get() const { return fd_; }
  bool valid() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Up to `limit` bytes from the start of a file, such as one in /proc.
// Starts a DescriptorThread for that, unless it is called on one.
absl::StatusOr<std::string> ReadFileStart(const std::string& path,
                                          size_t limit);

// The descriptor named by a path such as "/dev/stdout", or -1.
int NamedDescriptor(std::string_view path);

// Whether `path` names a descriptor, a FIFO or a device. None may be replaced.
bool IsStream(const std::string& path);

}  // namespace jfrw::internal

#endif  // JFRW_BASE_DESCRIPTOR_H_
