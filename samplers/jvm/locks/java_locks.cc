#include "samplers/jvm/locks/java_locks.h"

#include <array>
#include <bit>
#include <cstddef>
#include <initializer_list>
#include <optional>
#include <utility>

#include "base/static_tls.h"
#include "base/status.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/locks/park_hook.h"
#include "samplers/jvm/locks/virtual_park_hook.h"

namespace jfrw::jvm {
namespace {

using Route = EventRoute<JavaLocks>;

constexpr std::initializer_list<jvmtiEvent> kMonitorEvents = {
    JVMTI_EVENT_MONITOR_CONTENDED_ENTERED, JVMTI_EVENT_MONITOR_CONTENDED_ENTER};

// The first sampler begins a wait last and ends it first, so its times hold
// none of a later one's work.
template <typename Use>
void DeliverBeginning(Use use) {
  Route::DeliverBySlot(use, SlotOrder::kDown);
}

// An entry of a Shard, in a table that may be half empty.
constexpr size_t kBytesPerToken = 40;

uint32_t NextSerial() {
  static constinit std::atomic<uint32_t> count{0};
  return count++ % (1U << 29);
}

// A platform thread's identity is shared, and a virtual one's is a copy.
size_t BytesOf(const JavaThreads::Identity& identity) {
  constexpr size_t kOverhead = sizeof(internal::OwnedThread) + 48;
  return identity != nullptr && identity->get().is_virtual
             ? kOverhead + identity->get().name.size()
             : 0;
}

// Whether it has more than an id, and there is room for that.
bool TryKeep(const JavaThreads::Identity& identity, MemoryAccount& account) {
  const size_t bytes = BytesOf(identity);
  return bytes == 0 ||
         (!identity->get().name.empty() && account.TryReserve(bytes));
}

}  // namespace

JFRW_STATIC_TLS constinit thread_local JavaLocks::Token
    JavaLocks::monitor_tokens_[kMaxSessions]{};

JavaLocks::JavaLocks(const Jvm& jvm,
                     std::shared_ptr<internal::SamplerContext> context,
                     std::shared_ptr<JavaStacks> stacks,
                     std::shared_ptr<JavaThreads> threads)
    : jvm_(jvm),
      context_(std::move(context)),
      stacks_(std::move(stacks)),
      threads_(std::move(threads)),
      serial_(NextSerial()),
      waits_(jvm, *context_->recorder, *stacks_, *threads_),
      owners_(jvm, *threads_, waits_),
      earlier_(jvm, *threads_, waits_, owners_),
      virtual_threads_account_(context_->recorder->memory(),
                               "waiting virtual threads", 64 << 10,
                               context_->recorder->memory_limit() / 8) {}

absl::StatusOr<std::shared_ptr<JavaLocks>> JavaLocks::Create(
    const Jvm& jvm, std::shared_ptr<internal::SamplerContext> context,
    std::shared_ptr<JavaStacks> stacks, std::shared_ptr<JavaThreads> threads,
    const LockSamplerOptions& options) {
  std::shared_ptr<JavaLocks> locks(new JavaLocks(
      jvm, std::move(context), std::move(stacks), std::move(threads)));
  JavaWaits& waits = locks->waits_;
  JFRW_RETURN_IF_ERROR(waits.Prepare(options));
  JFRW_ASSIGN_OR_RETURN(locks->on_flush_, locks->context_->recorder->OnFlush(
                                              [&waits](FlushReason reason) {
                                                waits.WritePending(reason);
                                              }));
  return locks;
}

absl::Status JavaLocks::Subscribe(JNIEnv* jni,
                                  const std::shared_ptr<JavaLocks>& locks) {
  const auto prepare = [](jvmtiEnv* jvmti) {
    jvmtiCapabilities capabilities{};
    capabilities.can_generate_monitor_events = 1;
    jvmtiEventCallbacks callbacks{};
    callbacks.MonitorContendedEnter = [](jvmtiEnv*, JNIEnv* env, jthread thread,
                                         jobject object) {
      DeliverBeginning([&](JavaLocks& self, size_t slot) {
        self.OnMonitorBlocked(env, thread, object, monitor_tokens_[slot]);
      });
    };
    callbacks.MonitorContendedEntered = [](jvmtiEnv*, JNIEnv* env,
                                           jthread thread, jobject object) {
      Route::DeliverBySlot([&](JavaLocks& self, size_t slot) {
        self.OnMonitorEntered(env, thread, object,
                              std::exchange(monitor_tokens_[slot], {}));
      });
    };
    AddVirtualParkCallbacks(callbacks);
    jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
    return Check(jvmti, jvmti->AddCapabilities(&capabilities),
                 "follow its monitors");
  };
  const Vm& vm = locks->jvm_.vm;
  locks->blockers_ = Blockers::Get(jni);
  locks->reads_owners_ = InstallFaultGuard().ok();
  locks->subscribed_at_ = locks->waits_.open().sampler().Begin();
  JFRW_ASSIGN_OR_RETURN(locks->events_, Route::Get().Environment(vm, prepare));
  Route::Get().Add(locks);
  JFRW_RETURN_IF_ERROR(SetEvents(locks->events_, JVMTI_ENABLE, kMonitorEvents));
  absl::Status status;
  if (locks->blockers_ != nullptr) {
    status = HookPark(jni, Park);
    HookVirtualParks(vm, locks->events_, jni,
                     {BeginVirtualPark, EndVirtualPark},
                     [](auto level, auto text) {
                       Route::Deliver([&](JavaLocks& self) {
                         self.context_->recorder->Log(level, text);
                       });
                     });
  } else {
    status = absl::FailedPreconditionError(
        "this JDK's java.util.concurrent is unknown to us, so only monitors "
        "are recorded");
  }
  if (locks->reads_owners_)
    status.Update(locks->earlier_.Find(jni, locks->blockers_));
  return status;
}

void JavaLocks::Stop() noexcept {
  if (stopped_.exchange(true)) return;
  const bool is_last = events_ != nullptr && !Route::Get().HasOtherThan(this);
  internal::NoThrow([&] {
    on_flush_ = {};
    if (is_last) CancelVirtualParkHook(events_);
    earlier_.StopPolling();
    owners_.Stop();
    // While waiters still close their waits, which shows that they have left.
    waits_.WritePending(FlushReason::kStop);
  });
  waits_.open().Stop();
  internal::NoThrow([&] {
    Route::Get().Remove(this);
    if (is_last)
      SetEvents(events_, JVMTI_DISABLE, kMonitorEvents).IgnoreError();
  });
}

jthread JavaLocks::CurrentThread() const {
  jthread thread = nullptr;
  jvm_.vm.jvmti()->GetCurrentThread(&thread);
  return thread;
}

bool JavaLocks::IsOurs(Token token) const {
  return token.sampler == ShortSerial() &&
         (token.is_open == 0 || token.value >> Token::kIndexBits == serial_);
}

JavaLocks::Token JavaLocks::Begin(JNIEnv* jni, jthread thread, JavaWait wait,
                                  bool with_waiter) {
  if (with_waiter) waits_.AddWaiter(jni, thread, wait);
  // End() reads the waiter's name again.
  if (!TryKeep(wait.waiter, virtual_threads_account_)) wait.waiter = nullptr;
  if (!TryKeep(wait.owner, virtual_threads_account_)) {
    wait.owner_id = wait.owner->get().id;
    wait.SetOwner(nullptr);
  }
  const size_t bytes = BytesOf(wait.waiter) + BytesOf(wait.owner);
  wait.reserved_bytes = static_cast<uint32_t>(bytes);
  const int64_t id = wait.waiter_id;
  // The clock is read last, so that our own work is not part of the wait.
  const auto index = waits_.open().Open(wait);
  earlier_.CloseAtLastSight(id);
  if (index) {
    return {.value = uint64_t{serial_} << Token::kIndexBits | *index,
            .is_open = 1,
            .sampler = ShortSerial()};
  }
  if (bytes != 0) virtual_threads_account_.Release(bytes);
  const auto start = static_cast<uint64_t>(waits_.open().sampler().Begin());
  return {.value = start, .sampler = ShortSerial()};
}

void JavaLocks::End(JNIEnv* jni, jthread thread, jobject lock, bool parked,
                    Token token, jthread owner) {
  const bool is_ours = IsOurs(token);
  if (is_ours && token.is_open != 0) {
    return waits_.open().Close(
        token.index(), [&](JavaWait& wait, int64_t since) {
          if (wait.reserved_bytes != 0)
            virtual_threads_account_.Release(wait.reserved_bytes);
          waits_.Finish(jni, thread, wait, since, owner);
        });
  }
  if (is_ours) waits_.open().CloseUntracked();
  if (jni->ExceptionCheck() != 0) return;
  int64_t since = subscribed_at_;
  if (is_ours) {
    constexpr uint64_t kMask = (uint64_t{1} << Token::kValueBits) - 1;
    const auto now = static_cast<uint64_t>(waits_.open().sampler().Begin());
    since = static_cast<int64_t>(now - ((now - token.value) & kMask));
  } else if (!parked || !IsVirtualThread(jni, thread)) {
    return earlier_.CloseNow(jni, thread);
  }
  waits_.Finish(jni, thread, waits_.Describe(jni, thread, lock, parked), since);
}

JavaLocks::Token JavaLocks::BeginPark(JNIEnv* jni, jthread thread,
                                      const Blockers::Contended& contended) {
  JavaWait wait = waits_.Describe(jni, thread, contended.lock, /*parked=*/true);
  const bool with_waiter = waits_.NeedsWaiter(wait);
  if (contended.owner != nullptr && with_waiter) {
    wait.SetOwner(threads_->Identify(jni, contended.owner));
  } else if (contended.owner != nullptr) {
    wait.owner_id = IdOfThread(jni, contended.owner);
    wait.SetOwner(
        threads_->IdentifyQuickly(jni, contended.owner, wait.owner_id));
  }
  return Begin(jni, thread, std::move(wait), with_waiter);
}

void JavaLocks::Park(JNIEnv* jni, jobject unsafe, jboolean absolute,
                     jlong time) {
  std::array<Token, kMaxSessions> tokens{};
  jthread thread = nullptr;
  Blockers::Contended parked_on{};
  DeliverBeginning([&](JavaLocks& self, size_t slot) {
    if (thread == nullptr) {
      thread = self.CurrentThread();
      const auto contended =
          thread == nullptr ? std::nullopt : self.blockers_->Of(jni, thread);
      // A pinned virtual thread parks its carrier, inside our other hook.
      if (contended &&
          (!AreVirtualParksHooked() || self.jvm_.threads.Of(jni, thread) != 0))
        parked_on = *contended;
    }
    if (parked_on.lock != nullptr)
      tokens[slot] = self.BeginPark(jni, thread, parked_on);
  });
  OriginalPark()(jni, unsafe, absolute, time);
  if (parked_on.lock == nullptr) return;
  Route::DeliverBySlot([&](JavaLocks& self, size_t slot) {
    self.End(jni, thread, parked_on.lock, /*parked=*/true, tokens[slot],
             parked_on.owner);
  });
}

jlong JavaLocks::BeginVirtualPark(JNIEnv* jni, jclass /*wrapper*/,
                                  jobject /*blocker*/) {
  Token carried{.value = 1};  // A recording may start before the wait ends.
  jthread thread = nullptr;
  std::optional<Blockers::Contended> contended;
  DeliverBeginning([&](JavaLocks& self, size_t slot) {
    // Once, since the answer can change from one moment to the next.
    if (thread == nullptr) {
      thread = self.CurrentThread();
      if (thread != nullptr) contended = self.blockers_->Of(jni, thread);
    }
    if (!contended) {
      carried = {};
    } else if (slot == 0) {
      carried = self.BeginPark(jni, thread, *contended);
    } else {
      self.BeginUncarriedPark(jni, thread, *contended);
    }
  });
  return std::bit_cast<jlong>(carried);
}

void JavaLocks::EndVirtualPark(JNIEnv* jni, jclass /*wrapper*/, jlong token,
                               jobject blocker) {
  Route::DeliverBySlot([&](JavaLocks& self, size_t slot) {
    jthread thread = self.CurrentThread();
    if (thread == nullptr) return;
    const std::optional<Token> wait =
        slot == 0 ? std::bit_cast<Token>(token)
                  : self.TakeUncarriedToken(jni, thread);
    // No recording may have asked whether the blocker is a lock.
    if (wait && (wait->sampler != 0 || self.blockers_->Of(jni, thread)))
      self.End(jni, thread, blocker, /*parked=*/true, *wait);
  });
}

void JavaLocks::BeginUncarriedPark(JNIEnv* jni, jthread thread,
                                   const Blockers::Contended& contended) {
  if (ReserveToken())
    KeepToken(~IdOfThread(jni, thread), BeginPark(jni, thread, contended));
}

// Without a token the wait began before this sampler, unless that was lost.
std::optional<JavaLocks::Token> JavaLocks::TakeUncarriedToken(JNIEnv* jni,
                                                              jthread thread) {
  const std::optional<Token> token = TakeToken(~IdOfThread(jni, thread));
  return token || has_lost_token_.load() ? token : Token{};
}

bool JavaLocks::ReserveToken() {
  if (virtual_threads_account_.TryReserve(kBytesPerToken)) return true;
  has_lost_token_.store(true);
  waits_.open().sampler().CountLost(1);
  return false;
}

void JavaLocks::KeepToken(int64_t key, Token token) {
  const std::lock_guard lock(ShardOf(key).mutex);
  ShardOf(key).tokens[key] = token;
}

std::optional<JavaLocks::Token> JavaLocks::TakeToken(int64_t key) {
  const std::lock_guard lock(ShardOf(key).mutex);
  const auto entry = ShardOf(key).tokens.extract(key);
  if (entry.empty()) return std::nullopt;
  virtual_threads_account_.Release(kBytesPerToken);
  return entry.mapped();
}

void JavaLocks::OnMonitorBlocked(JNIEnv* jni, jthread thread, jobject object,
                                 Token& of_platform_thread) {
  const uintptr_t vm_thread = jvm_.threads.Current().value_or(0);
  const auto find_owner = [&] {
    return reads_owners_ ? owners_.Find(vm_thread, object)
                         : OwnerSearch::Result{};
  };
  OwnerSearch::Result owner = find_owner();
  JavaWait wait = waits_.Describe(jni, thread, object, /*parked=*/false);
  // A busy monitor is free for moments at a time.
  if (owner.java_id == 0 && owner.unresolved_object == 0) owner = find_owner();
  if (owner.java_id != 0) wait.SetOwner(threads_->Identify(jni, owner.java_id));
  threads_->NoteRecent(vm_thread);  // It is the next owner.
  const int64_t id = wait.waiter_id;
  const bool is_virtual = wait.is_virtual;
  if (is_virtual && !ReserveToken()) return;
  const bool with_waiter = waits_.NeedsWaiter(wait);
  const Token token = Begin(jni, thread, std::move(wait), with_waiter);
  if (is_virtual) {
    KeepToken(id, token);
  } else {
    of_platform_thread = token;
  }
  if (owner.unresolved_object != 0 && token.is_open != 0)
    owners_.Continue(token.index(), id, owner.unresolved_object);
}

// The monitor is held, so this does as little as it can.
void JavaLocks::OnMonitorEntered(JNIEnv* jni, jthread thread, jobject object,
                                 Token token) {
  if (!IsOurs(token) && IsVirtualThread(jni, thread)) {
    const std::optional<Token> kept = TakeToken(IdOfThread(jni, thread));
    if (!kept) return;
    token = *kept;
  }
  earlier_.AwaitInspection();
  End(jni, thread, object, /*parked=*/false, token);
}

}  // namespace jfrw::jvm
