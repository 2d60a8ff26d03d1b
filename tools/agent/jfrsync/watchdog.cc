#include "tools/agent/jfrsync/watchdog.h"

#include <atomic>
#include <cstdint>
#include <future>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "base/thread.h"

namespace jfrw::agent {

absl::Status RunUnlessStalled(std::chrono::milliseconds timeout,
                              std::function<absl::Status(Progress)> work) {
  enum Activity : uint8_t { kIdle, kMoved, kAbandoned };
  struct State {
    std::function<absl::Status(Progress)> work;
    std::promise<absl::Status> result;
    std::atomic<Activity> activity = kIdle;
  };
  const auto state = std::make_shared<State>(std::move(work));
  std::future<absl::Status> done = state->result.get_future();
  const auto body = [state] {
    const auto progress = [&] {
      Activity seen = kIdle;
      state->activity.compare_exchange_strong(seen, kMoved);
      return seen == kAbandoned ? absl::CancelledError() : absl::OkStatus();
    };
    absl::Status status = internal::NoThrow(
        [&] { return std::exchange(state->work, {})(progress); });
    state->result.set_value(std::move(status));
  };
  JFRW_ASSIGN_OR_RETURN(internal::OwnThread thread,
                        internal::StartThread("jfrw-join", body));
  while (done.wait_for(timeout) != std::future_status::ready) {
    if (Activity idle = kIdle;
        state->activity.compare_exchange_strong(idle, kAbandoned)) {
      thread.detach();
      return absl::DeadlineExceededError(
          absl::StrCat("the disk took no data for ", timeout.count(), " ms"));
    }
    state->activity = kIdle;
  }
  thread.join();
  return done.get();
}

}  // namespace jfrw::agent
