#ifndef JFRW_SAMPLERS_CORE_STANDALONE_SAMPLER_H_
#define JFRW_SAMPLERS_CORE_STANDALONE_SAMPLER_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "base/owning_process.h"
#include "base/status.h"
#include "base/thread.h"
#include "recorder/recorder.h"
#include "samplers/core/thread_registry.h"

namespace jfrw::internal {

// A sampler of threads that a runtime starts itself, with no session: it has a
// registry of its own, and stops with its recorder. Thread-safe. In a forked
// child it does nothing, and must be leaked.
template <typename Core>
class StandaloneSampler {
 public:
  explicit StandaloneSampler(Recorder& recorder)
      : recorder_(recorder), threads_(recorder, nullptr) {}

  // Once. `kind` is as in Recorder::ClaimSampling().
  template <typename Options>
  absl::Status Start(std::string_view kind, const Options& options) {
    JFRW_ASSIGN_OR_RETURN(claim_, recorder_.ClaimSampling(kind));
    JFRW_ASSIGN_OR_RETURN(attachment_,
                          recorder_.AttachSampler([this] { Stop(); }));
    JFRW_ASSIGN_OR_RETURN(core_, Core::Start(recorder_, threads_, options));
    const std::lock_guard lock(stop_mutex_);
    is_running_ = true;
    return absl::OkStatus();
  }

  void Stop() noexcept {
    UnlessForkedChild([&] {
      const std::lock_guard lock(stop_mutex_);
      if (!std::exchange(is_running_, false)) return;
      core_->Stop();
      threads_.Stop();
      claim_ = {};
    });
  }

  void AddCurrentThread() noexcept {
    UnlessForkedChild([&] { threads_.Add(CurrentThreadId()); });
  }

  void RemoveCurrentThread() noexcept {
    UnlessForkedChild([&] { threads_.RemoveCurrent(); });
  }

  void NameThread(const Thread& thread) noexcept {
    if (thread.os_id <= 0 || thread.os_id > INT32_MAX) return;
    UnlessForkedChild([&] {
      threads_.Add(static_cast<pid_t>(thread.os_id),
                   std::make_shared<OwnedThread>(thread));
    });
  }

  bool IsInForkedChild() const noexcept { return !process_.IsCurrent(); }
  Core& core() const noexcept { return *core_; }

 private:
  template <typename Body>
  void UnlessForkedChild(Body body) const noexcept {
    if (!IsInForkedChild()) NoThrow(body);
  }

  Recorder& recorder_;  // It may be gone after Start().
  const OwningProcess process_;
  std::mutex stop_mutex_;  // Guards the next two.
  bool is_running_ = false;
  Subscription claim_;
  Subscription attachment_;  // It keeps the memory accounts of the rest valid.
  ThreadRegistry threads_;
  std::unique_ptr<Core> core_;
};

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_STANDALONE_SAMPLER_H_
