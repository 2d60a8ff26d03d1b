#ifndef JFRW_RECORDER_SUBSCRIPTION_H_
#define JFRW_RECORDER_SUBSCRIPTION_H_

#include <cstdint>
#include <memory>

namespace jfrw {

namespace internal {
class Hooks;
}

// What a hook from Recorder::OnFlush() is called before.
enum class FlushReason : uint8_t {
  // On the writer thread, which drains nothing until the hook returns.
  kPeriod,    // A flush that nobody asked for.
  kChunkEnd,  // The end of a chunk that has reached its age.
  // On the thread that called Flush(), Dump() or Stop().
  kFlush,
  kDump,
  kStop,
};

// Keeps a hook in place. Destroying it, or assigning to it, waits for a call
// that is under way. It may outlive its recorder.
class [[nodiscard]] Subscription {
 public:
  Subscription() = default;
  Subscription(Subscription&&) = default;
  Subscription& operator=(Subscription&& other) noexcept;
  ~Subscription();

 private:
  friend class internal::Hooks;

  std::shared_ptr<internal::Hooks> hooks_;
  uint64_t id_ = 0;
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_SUBSCRIPTION_H_
