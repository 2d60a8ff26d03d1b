#ifndef JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_
#define JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "samplers/core/host.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/locks/blockers.h"
#include "samplers/jvm/locks/earlier_waits.h"
#include "samplers/jvm/locks/java_waits.h"
#include "samplers/jvm/locks/owner_search.h"

namespace jfrw::jvm {

// The lock sampler of a JVM: turns monitor events and parks into waits. A
// thread that is blocked holds only a token, so it keeps nothing alive.
class JavaLocks final : public internal::Sampler {
 public:
  static absl::StatusOr<std::shared_ptr<JavaLocks>> Create(
      const Jvm& jvm, std::shared_ptr<internal::SamplerContext> context,
      std::shared_ptr<JavaStacks> stacks, std::shared_ptr<JavaThreads> threads,
      const LockSamplerOptions& options);

  // Routes the JVM's events to `locks` until Stop(), once the JVM is live.
  static absl::Status Subscribe(JNIEnv* jni,
                                const std::shared_ptr<JavaLocks>& locks);

  void Stop() noexcept override;
  internal::SamplerStatistics statistics() const override {
    return waits_.open().statistics();
  }

 private:
  // Carries a wait from its beginning to its end. All 0 is no wait.
  struct Token {
    static constexpr int kValueBits = 53;
    static constexpr int kIndexBits = 24;

    // For an open wait, its index under the sampler's whole serial. If there
    // was no room, the low bits of the start time.
    uint64_t value : kValueBits;
    uint64_t is_open : 1;
    uint64_t sampler : 10;  // From its serial, or 0 if none was running.

    JavaWaits::Index index() const { return value & ((1 << kIndexBits) - 1); }
  };

  // The tokens of virtual threads, which can resume on another carrier. The key
  // is the Java id for a monitor, and its complement for a park.
  struct alignas(64) Shard {
    std::mutex mutex;
    absl::flat_hash_map<int64_t, Token> tokens;
  };

  JavaLocks(const Jvm& jvm, std::shared_ptr<internal::SamplerContext> context,
            std::shared_ptr<JavaStacks> stacks,
            std::shared_ptr<JavaThreads> threads);

  // All that follows runs on the thread that waits.
  static void Park(JNIEnv* jni, jobject unsafe, jboolean absolute, jlong time);
  static jlong BeginVirtualPark(JNIEnv* jni, jclass wrapper, jobject blocker);
  static void EndVirtualPark(JNIEnv* jni, jclass wrapper, jlong token,
                             jobject blocker);
  void OnMonitorBlocked(JNIEnv* jni, jthread thread, jobject object,
                        Token& of_platform_thread);
  void OnMonitorEntered(JNIEnv* jni, jthread thread, jobject object,
                        Token token);

  // A virtual thread carries one token through a park: that of the route's
  // first slot. These are for the samplers in the others.
  void BeginUncarriedPark(JNIEnv* jni, jthread thread,
                          const Blockers::Contended& contended);
  std::optional<Token> TakeUncarriedToken(JNIEnv* jni, jthread thread);

  // Counts a lost wait if there is no room for a token.
  bool ReserveToken();
  void KeepToken(int64_t key, Token token);
  std::optional<Token> TakeToken(int64_t key);

  jthread CurrentThread() const;
  Token BeginPark(JNIEnv* jni, jthread thread,
                  const Blockers::Contended& contended);
  Token Begin(JNIEnv* jni, jthread thread, JavaWait wait, bool with_waiter);
  bool IsOurs(Token token) const;
  uint32_t ShortSerial() const { return serial_ % 1023 + 1; }
  void End(JNIEnv* jni, jthread thread, jobject lock, bool parked, Token token,
           jthread owner = nullptr);
  Shard& ShardOf(int64_t key) {
    return shards_[static_cast<uint64_t>(key) % shards_.size()];
  }

  // The platform thread's between the two monitor events, by the route's slot.
  static thread_local Token monitor_tokens_[kMaxSessions];

  const Jvm& jvm_;
  const std::shared_ptr<internal::SamplerContext> context_;
  const std::shared_ptr<JavaStacks> stacks_;
  const std::shared_ptr<JavaThreads> threads_;
  const uint32_t serial_;
  JavaWaits waits_;
  OwnerSearch owners_;
  EarlierWaits earlier_;
  MemoryAccount virtual_threads_account_;
  std::array<Shard, 32> shards_;
  Subscription on_flush_;
  std::atomic<bool> stopped_{false};
  std::atomic<bool> has_lost_token_{false};
  // These are set before the first event.
  jvmtiEnv* events_ = nullptr;
  const Blockers* blockers_ = nullptr;
  bool reads_owners_ = false;
  int64_t subscribed_at_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_LOCKS_JAVA_LOCKS_H_
