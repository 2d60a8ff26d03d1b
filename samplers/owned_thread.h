#ifndef JFRW_SAMPLERS_OWNED_THREAD_H_
#define JFRW_SAMPLERS_OWNED_THREAD_H_

#include <string>

#include "recorder/types.h"

namespace jfrw::internal {

// A Thread that owns its strings.
class OwnedThread {
 public:
  explicit OwnedThread(const Thread& thread)
      : name_(thread.name.substr(0, kMaxThreadNameBytes + 4)),
        group_(thread.group.substr(0, kMaxThreadNameBytes + 4)),
        thread_{name_, thread.id, thread.os_id, group_, thread.is_virtual} {}
  OwnedThread(const OwnedThread& other) : OwnedThread(other.get()) {}
  OwnedThread& operator=(const OwnedThread&) = delete;

  const Thread& get() const noexcept { return thread_; }

 private:
  // The recorder needs a few bytes past its limit to truncate at a UTF-8
  // character boundary.
  const std::string name_;
  const std::string group_;
  const Thread thread_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_OWNED_THREAD_H_
