#ifndef JFRW_RECORDER_DYNAMIC_EVENT_H_
#define JFRW_RECORDER_DYNAMIC_EVENT_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "recorder/event.h"
#include "recorder/field_value.h"

namespace jfrw {

// An event type that may have fields of any kind. It commits as Event does, but
// checks its values at run time.
class DynamicEvent : public EventBase {
 public:
  // One value for each field that takes one.
  using Values = absl::Span<const FieldValue>;

  CommitResult Commit(Values values) const noexcept {
    return CommitSince(kNow, values);
  }

  CommitResult CommitSince(int64_t start, Values values) const noexcept {
    if (!enabled()) return CommitResult::kNotRecorded;
    if (!AreFittingScalars(values)) return CommitWith({.start = start}, values);
    return internal::CommitScalars(*gate_, start, values.size(),
                                   [values](uint64_t* out) {
                                     for (const FieldValue& value : values)
                                       *out++ = value.word_;
                                   });
  }

  CommitResult CommitWith(const CommitOptions& options,
                          Values values) const noexcept {
    return CommitFields(options, FieldValue::List(values));
  }

  // Takes any of the fields, in any order:
  //
  //   summary.CommitNamed({}, {{"gcId", 7}, {"when", "After GC"}});
  CommitResult CommitNamed(const CommitOptions& options,
                           absl::Span<const NamedValue> values) const noexcept {
    return CommitFields(options, FieldValue::Named(values));
  }

  // As in Event. `fields` is a FieldValue::List() or Named().
  absl::Status CommitToEveryChunk(const FieldValue& fields) const noexcept;

 private:
  bool AreFittingScalars(Values values) const noexcept {
    const std::span<const internal::ScalarRule> rules = gate_->scalar_rules;
    if (!gate_->has_only_scalars || values.size() != rules.size()) return false;
    for (size_t i = 0; i < rules.size(); ++i) {
      if (values[i].tag_ !=
              (rules[i].is_real ? FieldValue::kReal : FieldValue::kInteger) ||
          !rules[i].range.Holds(values[i].word_))
        return false;
    }
    return true;
  }

  CommitResult CommitFields(const CommitOptions& options,
                            const FieldValue& fields) const noexcept;
};

}  // namespace jfrw

#endif  // JFRW_RECORDER_DYNAMIC_EVENT_H_
