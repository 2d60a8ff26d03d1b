// The C ABI's settings.

#include <chrono>

#include "jfrw/boundary.h"
#include "recorder/jfc/jfc.h"

namespace c = jfrw::c;

bool jfrw_is_enabled(const jfrw_event* event) {
  return c::Unwrap(event).enabled();
}

bool jfrw_wants_stack(const jfrw_event* event) {
  return c::Unwrap(event).wants_stack();
}

void jfrw_set_enabled(jfrw_event* event, bool enabled) {
  c::Unwrap(event).SetEnabled(enabled);
}

void jfrw_set_threshold(jfrw_event* event, int64_t nanos) {
  c::Unwrap(event).SetThreshold(std::chrono::nanoseconds(nanos));
}

jfrw_result jfrw_set_setting(jfrw_event* event, const char* name,
                             const char* value, jfrw_error* error) {
  const auto set = [&] { return c::Unwrap(event).SetSetting(name, value); };
  return c::Call(error, set, event, name, value);
}

jfrw_result jfrw_configure(jfrw_recorder* recorder, const char* event,
                           const char* name, const char* value,
                           jfrw_error* error) {
  const auto configure = [&] {
    return recorder->recorder->Configure({{event, name, value}});
  };
  return c::Call(error, configure, recorder, event, name, value);
}

jfrw_result jfrw_configure_from_file(jfrw_recorder* recorder, const char* path,
                                     jfrw_error* error) {
  const auto configure = [&] {
    JFRW_ASSIGN_OR_RETURN(const auto settings, jfrw::ReadJfc(path));
    return recorder->recorder->Configure(settings);
  };
  return c::Call(error, configure, recorder, path);
}

int64_t jfrw_configured_period(const jfrw_recorder* recorder,
                               const char* event) {
  if (recorder == nullptr) return 0;
  const auto period = recorder->recorder->ConfiguredPeriod(c::Text(event));
  return period ? period->count() : 0;
}
