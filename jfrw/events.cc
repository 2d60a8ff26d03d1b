// The C ABI's commits. A jfrw_value has the bits of a FieldValue.

#include <bit>

#include "jfrw/at_exit.h"
#include "jfrw/boundary.h"

struct jfrw_subscription {
  jfrw::Subscription subscription;
};

namespace jfrw::c {
namespace {

static_assert(JFRW_NOW == kNow);
static_assert(sizeof(jfrw_value) == sizeof(FieldValue));
static_assert(sizeof(jfrw_named_value) == sizeof(NamedValue));

DynamicEvent::Values Values(const jfrw_value* values, size_t count) {
  return {reinterpret_cast<const FieldValue*>(values), count};
}

jfrw_result Refuse(DynamicEvent event, const char* problem) {
  event.CountMistake(problem);
  return JFRW_INVALID_ARGUMENT;
}

// Not inlined into jfrw_commit(), so that a disabled event saves no registers.
[[gnu::noinline]] jfrw_result CommitEnabled(DynamicEvent event, int64_t start,
                                            const jfrw_value* values,
                                            size_t count) {
  if (values == nullptr && count != 0)
    return Refuse(event, "the values are null");
  return ToResult(event.CommitSince(start, Values(values, count)));
}

}  // namespace
}  // namespace jfrw::c

namespace c = jfrw::c;

int64_t jfrw_begin(const jfrw_event* event) { return c::Unwrap(event).Begin(); }

jfrw_result jfrw_commit(jfrw_event* event, int64_t start,
                        const jfrw_value* values, size_t count) {
  const jfrw::DynamicEvent type = c::Unwrap(event);
  if (!type.enabled()) return JFRW_NOT_RECORDED;
  return c::CommitEnabled(type, start, values, count);
}

jfrw_result jfrw_commit_with(jfrw_event* event, int64_t start,
                             const jfrw_commit_options* options,
                             const jfrw_value* values, size_t count) {
  const jfrw::DynamicEvent type = c::Unwrap(event);
  if (!type.enabled()) return JFRW_NOT_RECORDED;
  jfrw::CommitOptions given{.start = start};
  if (const char* problem = c::ReadCommitOptions(options, given))
    return c::Refuse(type, problem);
  return c::ToResult(type.CommitWith(given, c::Values(values, count)));
}

jfrw_result jfrw_commit_named(jfrw_event* event, int64_t start,
                              const jfrw_commit_options* options,
                              const jfrw_named_value* values, size_t count) {
  const jfrw::DynamicEvent type = c::Unwrap(event);
  if (!type.enabled()) return JFRW_NOT_RECORDED;
  jfrw::CommitOptions given{.start = start};
  if (const char* problem =
          options == nullptr ? nullptr : c::ReadCommitOptions(options, given))
    return c::Refuse(type, problem);
  return c::ToResult(type.CommitNamed(
      given, {reinterpret_cast<const jfrw::NamedValue*>(values), count}));
}

jfrw_result jfrw_commit_to_every_chunk(jfrw_event* event, jfrw_value fields,
                                       jfrw_error* error) {
  const auto commit = [&] {
    return c::Unwrap(event).CommitToEveryChunk(
        std::bit_cast<jfrw::FieldValue>(fields));
  };
  return c::Call(error, commit, event);
}

jfrw_result jfrw_on_period(jfrw_recorder* recorder, jfrw_event* event,
                           const char* period, void (*callback)(void* context),
                           void* context, jfrw_subscription** subscription,
                           jfrw_error* error) {
  const auto subscribe = [&] {
    *subscription = nullptr;
    JFRW_ASSIGN_OR_RETURN(
        auto made, recorder->recorder->OnPeriod(c::Unwrap(event), period, [=] {
          if (!c::IsGone(context)) callback(context);
        }));
    *subscription = new jfrw_subscription{std::move(made)};
    return absl::OkStatus();
  };
  return c::Call(error, subscribe, recorder, event, period, callback,
                 subscription);
}

void jfrw_subscription_free(jfrw_subscription* subscription) {
  delete subscription;
}
