#include "tools/agent/java_api/other_threads.h"

#include <atomic>
#include <cstddef>
#include <cstring>

#include "base/fence.h"
#include "recorder/published_state.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/jvm/threads/virtual_contexts.h"
#include "samplers/jvm/threads/virtual_threads.h"

namespace jfrw::agent {
namespace {

// In OpenTelemetry's thread context record, which is TraceContext's layout.
constexpr size_t kValidOffset = 24;

// It writes no other context, which would stay with a carrier that the thread
// leaves at that instant.
bool ClearIfMounted(JNIEnv* jni, jthread thread, uint64_t span) {
  static auto* const field = jvm::FindField(
      jni, "java/lang/VirtualThread", "carrierThread", "Ljava/lang/Thread;");
  const jvm::LocalFrame frame(jni);
  jthread carrier =
      field == nullptr ? nullptr : jni->GetObjectField(thread, field);
  const auto threads = jvm::EventRoute<jvm::JavaThreads>::Get().ShareAny();
  if (carrier == nullptr || threads == nullptr) return false;
  const jvm::JavaThreads::Identity identity =
      threads->IdentifyQuickly(jni, carrier, jvm::IdOfThread(jni, carrier));
  return identity != nullptr &&
         ReplaceContext(static_cast<pid_t>(identity->get().os_id), span, {});
}

}  // namespace

bool ReplaceContext(pid_t thread, uint64_t old_span,
                    const TraceContext& context) noexcept {
  const internal::PublishedState* const state =
      internal::FindPublishedState(thread);
  if (state == nullptr || state->context.span_id() != old_span) return false;
  auto* const out =
      reinterpret_cast<uint8_t*>(const_cast<TraceContext*>(&state->context));
  const auto* const in = reinterpret_cast<const uint8_t*>(&context);
  const std::atomic_ref valid(out[kValidOffset]);
  valid.store(0);
  if (context.empty()) return true;
  internal::ReleaseFence();
  constexpr size_t kRest = kValidOffset + 1;
  std::memcpy(out, in, kValidOffset);
  std::memcpy(out + kRest, in + kRest, sizeof context - kRest);
  valid.store(in[kValidOffset]);
  return true;
}

void ReplaceVirtualContext(JNIEnv* jni, jthread thread, uint64_t old_span,
                           const TraceContext& context) {
  const auto unmounted =
      jvm::EventRoute<jvm::VirtualContexts>::Get().ShareAny();
  if (unmounted == nullptr) {
    // A thread that is still mounted would bring it into the next recording.
    for (const pid_t carrier : jvm::CarriersInUse())
      ReplaceContext(carrier, old_span, {});
    return;
  }
  const int64_t id = jvm::IdOfThread(jni, thread);
  unmounted->NoteEnded(id, old_span);
  // A switch moves the context between the carrier and the table, and may come
  // between two looks.
  for (int round = 0; round < 3; ++round) {
    const bool is_saved = unmounted->Find(id).span_id() == old_span;
    if (is_saved && !context.empty()) unmounted->Save(id, context);
    // A mounted thread must have no entry.
    if (ClearIfMounted(jni, thread, old_span) || (is_saved && context.empty()))
      unmounted->Forget(id);
  }
}

}  // namespace jfrw::agent
