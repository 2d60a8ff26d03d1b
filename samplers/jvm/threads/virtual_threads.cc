#include "samplers/jvm/threads/virtual_threads.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <list>
#include <mutex>
#include <span>
#include <string_view>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/static_tls.h"
#include "base/thread.h"
#include "recorder/current_thread.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/jvm/threads/virtual_contexts.h"
#include "samplers/jvm/threads/virtual_identity.h"

namespace jfrw::jvm {
namespace {

using ContextRoute = EventRoute<VirtualContexts>;
using ListenerRoute = EventRoute<SwitchListener>;

struct Events {
  jvmtiEnv* jvmti = nullptr;
  jint mount = 0;
  jint unmount = 0;
  pthread_key_t carrier_key = 0;
};
constinit Events events;  // Set once, before any callback.
// By the listeners' slot. Each is set once, before a listener has that slot.
constinit jvmtiEnv* storage[kMaxSessions] = {};

// What a mount does. A bit is set only while the events are on.
constexpr uint32_t kIdentity = 1;
constexpr uint32_t kContext = 2;
constexpr uint32_t kListener = 4;
constinit std::atomic<uint32_t> duties{0};

constinit std::mutex control;  // Held to change `duties` and what follows.
constinit bool are_events_on = false;
// Not null while the first context is to turn the events on.
constinit std::atomic<const Vm*> awaiting_context{nullptr};

// What a session has asked for.
struct User {
  uint32_t duties;
  std::shared_ptr<Recorder> recorder;  // Only with kContext.
};
std::list<User>& Users() {
  static auto* const users = new std::list<User>;
  return *users;
}

// A carrier increments its count before it reads `duties`. So if all counts are
// zero after that is cleared, no carrier will take on anything of a virtual
// thread's.
struct alignas(64) Count {
  std::atomic<int> carriers{0};
};
constinit Count entered[16];

std::atomic<int>& OwnCount() {
  return entered[internal::ShardOfCurrentThread()].carriers;
}

bool IsAnyCarrierEntered() {
  return std::ranges::any_of(
      entered, [](const Count& count) { return count.carriers.load() != 0; });
}

struct CarrierIds {
  static CarrierIds& Get() {
    static auto* const all = new CarrierIds;
    return *all;
  }

  std::mutex mutex;
  std::vector<pid_t> ids;
};

// What a carrier has of the virtual thread that is mounted on it. Keeping it
// here, and not with each virtual thread, makes a million of those cost no
// memory. Only the carrier uses it.
class Carrier {
 public:
  // Returns the duties. Unless there are none, Leave() is due at the unmount.
  uint32_t Enter() {
    if (!is_entered_) ++OwnCount();
    is_entered_ = true;
    const uint32_t now = duties.load();
    if (now == 0) Leave();
    return now;
  }

  void TakeIdentity(JNIEnv* jni, jthread thread, int64_t java_id) {
    mounted_.Read(jni, thread, java_id);
    SetCurrentThread(&mounted_.get());
  }

  // From here to Leave(), CurrentTraceContext() is the virtual thread's.
  void LendContext() {
    if (std::exchange(lends_context_, true)) return;
    has_own_context_ = !CurrentTraceContext().empty();
    if (!has_own_context_) return;
    own_context_ = CurrentTraceContext();
    ClearTraceContext();
  }
  bool lends_context() const { return lends_context_; }

  void Leave() {
    if (!std::exchange(is_entered_, false)) return;
    if (std::exchange(lends_context_, false))
      has_own_context_ ? SetTraceContext(own_context_) : ClearTraceContext();
    if (CurrentThread() == &mounted_.get()) SetCurrentThread(nullptr);
    --OwnCount();
  }

  int64_t starting_id = 0;  // From a start event to the mount that follows.
  std::array<uintptr_t, kMaxSessions> notes{};  // For Switch, by slot.

 private:
  bool is_entered_ = false;
  bool lends_context_ = false;
  bool has_own_context_ = false;
  VirtualIdentity mounted_;
  TraceContext own_context_;
};

JFRW_STATIC_TLS constinit thread_local Carrier* own_carrier = nullptr;

// Null if memory has run out.
Carrier* ClaimCarrier() {
  if (own_carrier == nullptr) {
    own_carrier = new (std::nothrow) Carrier;
    pthread_setspecific(events.carrier_key, own_carrier);
    if (own_carrier == nullptr) return nullptr;
    internal::NoThrow([] {
      const std::lock_guard lock(CarrierIds::Get().mutex);
      CarrierIds::Get().ids.push_back(internal::CurrentThreadId());
    });
  }
  return own_carrier;
}

void OnStart(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  if (Carrier* const carrier = ClaimCarrier())
    carrier->starting_id = IdOfThread(jni, thread);
}

// Each listener's `take_over` tells the next, so all of them see the mount
// before the carrier changes.
void TellOfMount(const ListenerRoute::Targets& listeners, size_t slot,
                 Carrier& carrier, const Switch& event, bool is_first,
                 absl::FunctionRef<void()> take_over) {
  while (slot < kMaxSessions && listeners[slot] == nullptr) ++slot;
  if (slot == kMaxSessions) return take_over();
  bool has_passed_on = false;
  const auto pass_on = [&] {
    if (!std::exchange(has_passed_on, true))
      TellOfMount(listeners, slot + 1, carrier, event, is_first, take_over);
  };
  internal::NoThrow([&] {
    listeners[slot]->OnMount({storage[slot], event.jni, event.thread,
                              event.java_id, carrier.notes[slot]},
                             is_first, pass_on);
  });
  pass_on();
}

// The JVM declares the callbacks of extension events as variadic.
void OnMount(jvmtiEnv* jvmti, JNIEnv* jni, jthread thread) {
  Carrier* const carrier = ClaimCarrier();
  if (carrier == nullptr) return;
  const int64_t starting_id = std::exchange(carrier->starting_id, 0);
  carrier->notes = {};
  carrier->Leave();
  const uint32_t now = carrier->Enter();
  if (now == 0) return;
  const int64_t id = IdOfThread(jni, thread);
  const auto take_over = [&] {
    if ((now & kContext) != 0) {
      carrier->LendContext();
      ContextRoute::Deliver([&](VirtualContexts& all) { all.Restore(id); });
    }
    if ((now & kIdentity) != 0) carrier->TakeIdentity(jni, thread, id);
  };
  if ((now & kListener) == 0) return take_over();
  TellOfMount(ListenerRoute::Get().ShareAll(), 0, *carrier,
              {jvmti, jni, thread, id, carrier->notes[0]}, id == starting_id,
              take_over);
}

void OnUnmount(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  Carrier* const carrier = ClaimCarrier();
  if (carrier == nullptr) return;
  const uint32_t now = duties.load();
  const bool saves_context = (now & kContext) != 0 &&
                             carrier->lends_context() &&
                             !CurrentTraceContext().empty();
  const int64_t id =
      saves_context || (now & kListener) != 0 ? IdOfThread(jni, thread) : 0;
  if (saves_context) {
    ContextRoute::Deliver(
        [&](VirtualContexts& all) { all.Save(id, CurrentTraceContext()); });
  }
  if ((now & kListener) != 0) {
    ListenerRoute::DeliverBySlot([&](SwitchListener& listener, size_t slot) {
      listener.OnUnmount(
          {storage[slot], jni, thread, id, carrier->notes[slot]});
    });
  }
  carrier->notes = {};
  carrier->Leave();
}

// It follows the thread's last unmount event.
void OnEnd(jvmtiEnv* /*jvmti*/, JNIEnv* jni, jthread thread) {
  const uint32_t now = duties.load();
  if ((now & (kContext | kListener)) == 0) return;
  const int64_t id = IdOfThread(jni, thread);
  if ((now & kContext) != 0)
    ContextRoute::Deliver([&](VirtualContexts& all) { all.Forget(id); });
  if ((now & kListener) != 0) {
    ListenerRoute::DeliverBySlot([&](SwitchListener& listener, size_t slot) {
      uintptr_t note = 0;
      listener.OnEnd({storage[slot], jni, thread, id, note});
    });
  }
}

absl::Status SupportVirtualThreads(jvmtiEnv* jvmti) {
  jvmtiCapabilities capabilities{};
  capabilities.can_support_virtual_threads = 1;
  return Check(jvmti, jvmti->AddCapabilities(&capabilities),
               "follow virtual threads");
}

absl::Status Prepare(jvmtiEnv* jvmti) {
  Events found{jvmti};
  JvmtiArray<jvmtiExtensionEventInfo> all(jvmti);
  jint count = 0;
  jvmti->GetExtensionEvents(&count, all.out());
  for (const jvmtiExtensionEventInfo& info : std::span(all.get(), count)) {
    const JvmtiArray<char> id(jvmti, info.id);
    const JvmtiArray<char> description(jvmti, info.short_description);
    const JvmtiArray<jvmtiParamInfo> parameters(jvmti, info.params);
    for (const jvmtiParamInfo& parameter :
         std::span(info.params, info.param_count)) {
      const JvmtiArray<char> name(jvmti, parameter.name);
    }
    if (id.text().ends_with(".VirtualThreadMount"))
      found.mount = info.extension_event_index;
    if (id.text().ends_with(".VirtualThreadUnmount"))
      found.unmount = info.extension_event_index;
  }
  if (found.mount == 0 || found.unmount == 0) {
    return absl::UnimplementedError(
        "this JVM has no virtual threads to follow");
  }
  JFRW_RETURN_IF_ERROR(SupportVirtualThreads(jvmti));
  const int error = pthread_key_create(&found.carrier_key, [](void* carrier) {
    static_cast<Carrier*>(carrier)->Leave();
    own_carrier = nullptr;
    delete static_cast<Carrier*>(carrier);
    internal::NoThrow([] {
      const std::lock_guard lock(CarrierIds::Get().mutex);
      std::erase(CarrierIds::Get().ids, internal::CurrentThreadId());
    });
  });
  if (error != 0)
    return internal::SystemError("cannot follow virtual threads", error);
  events = found;
  storage[0] = jvmti;
  jvmtiEventCallbacks callbacks{};
  callbacks.VirtualThreadStart = OnStart;
  callbacks.VirtualThreadEnd = OnEnd;
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  jvmti->SetExtensionEventCallback(
      events.mount, reinterpret_cast<jvmtiExtensionEvent>(&OnMount));
  jvmti->SetExtensionEventCallback(
      events.unmount, reinterpret_cast<jvmtiExtensionEvent>(&OnUnmount));
  return absl::OkStatus();
}

// Only the events that `wanted` needs, since each slows the JVM.
absl::Status EnableEvents(uint32_t wanted) {
  const auto enable = [](jint event) {
    return SetEvents(events.jvmti, JVMTI_ENABLE,
                     {static_cast<jvmtiEvent>(event)});
  };
  if (wanted != kIdentity)
    JFRW_RETURN_IF_ERROR(enable(JVMTI_EVENT_VIRTUAL_THREAD_END));
  JFRW_RETURN_IF_ERROR(enable(events.unmount));
  JFRW_RETURN_IF_ERROR(enable(events.mount));
  return (wanted & kListener) != 0 ? enable(JVMTI_EVENT_VIRTUAL_THREAD_START)
                                   : absl::OkStatus();
}

void DisableEvents() {
  SetEvents(events.jvmti, JVMTI_DISABLE,
            {JVMTI_EVENT_VIRTUAL_THREAD_START, JVMTI_EVENT_VIRTUAL_THREAD_END,
             static_cast<jvmtiEvent>(events.mount),
             static_cast<jvmtiEvent>(events.unmount)})
      .IgnoreError();
}

// Needs `control`.
absl::Status AddDuties(const Vm& vm, uint32_t wanted) {
  JFRW_RETURN_IF_ERROR(
      EventRoute<Events>::Get().Environment(vm, Prepare).status());
  are_events_on = true;
  JFRW_RETURN_IF_ERROR(EnableEvents(wanted));
  duties |= wanted;
  return absl::OkStatus();
}

// Needs `control`.
void BeginToCarryContexts() {
  const Vm* const vm = awaiting_context.load();
  if (vm == nullptr) return;
  const absl::Status status = AddDuties(*vm, kContext);
  awaiting_context.store(nullptr);
  if (status.ok()) return;
  ContextRoute::Deliver([&](VirtualContexts& all) {
    all.recorder().Log(LogLevel::kWarning,
                       absl::StrCat("virtual threads get no trace context: ",
                                    internal::Explain(status)));
  });
}

// For a thread whose mount was not followed. Whether it may set a context.
[[gnu::cold]] bool LendContextLate() noexcept {
  if (awaiting_context.load() != nullptr) {
    internal::NoThrow([] {
      const std::lock_guard lock(control);
      BeginToCarryContexts();
    });
  }
  if ((duties.load() & kContext) == 0) return false;
  Carrier* const carrier = ClaimCarrier();
  if (carrier == nullptr || (carrier->Enter() & kContext) == 0) return false;
  carrier->LendContext();
  return true;
}

// Needs `control`. A carrier needs the unmount event to get its own name and
// context back. If a virtual thread stays mounted for longer than this wait,
// the events stay enabled.
void DisableEventsOnceCarriersLeave() {
  for (int millis = 0; are_events_on && millis < 50; ++millis) {
    if (!IsAnyCarrierEntered()) {
      are_events_on = false;
      return DisableEvents();
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Needs `control`. Gives the table of contexts to one of the sessions that want
// it, or drops it.
void AssignContexts() {
  std::shared_ptr<Recorder> payer;
  for (const User& user : Users()) {
    if (user.recorder != nullptr &&
        (payer == nullptr ||
         user.recorder->memory_limit() > payer->memory_limit()))
      payer = user.recorder;
  }
  if (payer != nullptr) {
    return ContextRoute::Deliver(
        [&](VirtualContexts& all) { all.MoveTo(payer); });
  }
  awaiting_context.store(nullptr);
  ContextRoute::Deliver([](VirtualContexts& all) { all.LogLosses(); });
  ContextRoute::Get().Set(nullptr);
}

void RemoveUser(std::list<User>::iterator user) {
  const std::lock_guard lock(control);
  Users().erase(user);
  uint32_t wanted = 0;
  for (const User& each : Users()) wanted |= each.duties;
  const uint32_t left = duties &= wanted;
  AssignContexts();
  if (left == 0) return DisableEventsOnceCarriersLeave();
  if ((left & kListener) != 0) return;
  SetEvents(events.jvmti, JVMTI_DISABLE, {JVMTI_EVENT_VIRTUAL_THREAD_START})
      .IgnoreError();
  if (left != kIdentity) return;
  SetEvents(events.jvmti, JVMTI_DISABLE, {JVMTI_EVENT_VIRTUAL_THREAD_END})
      .IgnoreError();
}

// Needs `control`.
Undo AddUser(User user) {
  const auto added = Users().insert(Users().end(), std::move(user));
  AssignContexts();
  return Undo([added] { RemoveUser(added); });
}

absl::StatusOr<Undo> Follow(const Vm& vm, uint32_t wanted) {
  const std::lock_guard lock(control);
  JFRW_RETURN_IF_ERROR(AddDuties(vm, wanted));
  return AddUser({wanted});
}

}  // namespace

absl::StatusOr<Undo> FollowVirtualThreads(const Vm& vm) {
  return Follow(vm, kIdentity);
}

absl::StatusOr<Undo> EnableSwitchListener(const Vm& vm) {
  return Follow(vm, kIdentity | kListener);
}

absl::StatusOr<jvmtiEnv*> AddSwitchListener(
    const Vm& vm, const std::shared_ptr<SwitchListener>& listener) {
  static_assert(kMaxSessions == 2);
  // On JDK 21 each environment costs memory for every virtual thread.
  if (storage[1] == nullptr && ListenerRoute::Get().HasOtherThan(nullptr)) {
    JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti, vm.NewEnvironment());
    JFRW_RETURN_IF_ERROR(SupportVirtualThreads(jvmti));
    storage[1] = jvmti;
  }
  return storage[ListenerRoute::Get().Add(listener)];
}

void RemoveSwitchListener(const SwitchListener& listener) {
  ListenerRoute::Get().Remove(&listener);
}

Undo CarryVirtualThreadContexts(const Vm& vm,
                                std::shared_ptr<Recorder> recorder) {
  const std::lock_guard lock(control);
  if (ContextRoute::Get().ShareAny() == nullptr) {
    ContextRoute::Get().Set(std::make_shared<VirtualContexts>(recorder));
    awaiting_context.store(&vm);
    // A thread may have been mounted, with a context, since the last recording.
    if (are_events_on) BeginToCarryContexts();
  }
  return AddUser({kContext, std::move(recorder)});
}

std::vector<pid_t> CarriersInUse() {
  if (!IsAnyCarrierEntered()) return {};
  const std::lock_guard lock(CarrierIds::Get().mutex);
  return CarrierIds::Get().ids;
}

void SetVirtualThreadContext(uint64_t trace_id_high, uint64_t trace_id_low,
                             uint64_t span_id,
                             std::string_view span_name) noexcept {
  const bool is_empty =
      (trace_id_high | trace_id_low | span_id | span_name.size()) == 0;
  if (own_carrier == nullptr || !own_carrier->lends_context()) {
    if (is_empty || !LendContextLate()) return;
  }
  // After a stop, a context from before it must not reach the next recording.
  if (is_empty || (duties.load(std::memory_order_relaxed) & kContext) == 0)
    return ClearTraceContext();
  SetTraceContext(trace_id_high, trace_id_low, span_id, span_name);
}

TraceContext UnmountedContextOf(int64_t java_id) noexcept {
  TraceContext context;
  ContextRoute::Deliver(
      [&](VirtualContexts& all) { context = all.Find(java_id); });
  return context;
}

}  // namespace jfrw::jvm
