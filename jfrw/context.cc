// The C ABI's trace context.

#include <cstring>

#include "jfrw/boundary.h"

void jfrw_context_set(uint64_t trace_id_high, uint64_t trace_id_low,
                      uint64_t span_id, const char* span_name) {
  jfrw::SetTraceContext(trace_id_high, trace_id_low, span_id,
                        jfrw::c::Text(span_name));
}

void jfrw_context_clear(void) { jfrw::ClearTraceContext(); }

void jfrw_context_save(jfrw_context* context) {
  if (context != nullptr)
    std::memcpy(context, &jfrw::CurrentTraceContext(), sizeof *context);
}

void jfrw_context_restore(const jfrw_context* context) {
  if (context == nullptr) return jfrw::ClearTraceContext();
  jfrw::SetTraceContext(*jfrw::c::Unwrap(context));
}
