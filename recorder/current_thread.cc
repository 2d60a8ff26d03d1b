#include "recorder/current_thread.h"

#include "recorder/buffers/producer_state.h"
#include "recorder/published_state.h"

namespace jfrw {

using internal::producer_state;

void SetCurrentThread(const Thread* thread) noexcept {
  producer_state.identity.store(thread, std::memory_order_release);
  if (internal::PublishedState* const published =
          thread != nullptr ? internal::ClaimPublishedState()
                            : internal::OwnPublishedState())
    published->has_identity.store(thread != nullptr, std::memory_order_relaxed);
  if (thread == nullptr) producer_state.name_expires = 0;
  for (internal::Lease& lease : producer_state.leases) lease.ready_for = 0;
}

const Thread* CurrentThread() noexcept {
  return producer_state.identity.load(std::memory_order_acquire);
}

bool internal::HasSetIdentity(pid_t thread) noexcept {
  const PublishedState* const published = FindPublishedState(thread);
  return published != nullptr && published->has_identity.load();
}

}  // namespace jfrw
