// The C ABI's trace context, for a program that calls it. The program's own
// libjfrw.so, if it has one, gets each call too.

#include <dlfcn.h>

#include <atomic>
#include <cstring>

#include "jfrw/jfrw.h"
#include "recorder/trace_context.h"

namespace {

// A guarded static could deadlock with a caller that holds the loader's lock.
template <auto kOurs>
decltype(kOurs) NextDefinition(const char* name) {
  static constinit std::atomic<decltype(kOurs)> next{kOurs};
  if (next.load() == kOurs)
    next.store(reinterpret_cast<decltype(kOurs)>(dlsym(RTLD_NEXT, name)));
  return next.load();
}

}  // namespace

void jfrw_context_set(uint64_t trace_id_high, uint64_t trace_id_low,
                      uint64_t span_id, const char* span_name) {
  auto* const next = NextDefinition<jfrw_context_set>("jfrw_context_set");
  if (next != nullptr) next(trace_id_high, trace_id_low, span_id, span_name);
  jfrw::SetTraceContext(trace_id_high, trace_id_low, span_id,
                        span_name == nullptr ? "" : span_name);
}

void jfrw_context_clear(void) { jfrw_context_restore(nullptr); }

void jfrw_context_save(jfrw_context* context) {
  if (context != nullptr)
    std::memcpy(context, &jfrw::CurrentTraceContext(), sizeof *context);
}

void jfrw_context_restore(const jfrw_context* context) {
  auto* const next =
      NextDefinition<jfrw_context_restore>("jfrw_context_restore");
  if (next != nullptr) next(context);
  if (context == nullptr) return jfrw::ClearTraceContext();
  jfrw::SetTraceContext(*reinterpret_cast<const jfrw::TraceContext*>(context));
}
