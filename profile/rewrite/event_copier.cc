#include "profile/rewrite/event_copier.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/context_fields.h"
#include "profile/rewrite/selection.h"

namespace jfrw::rewrite {

namespace {

using format::ReadValue;
using format::Type;

class StringsOf final : public EventStrings {
 public:
  explicit StringsOf(const ReadValue& event) : event_(event) {}

  std::string_view Get(std::string_view field) const override {
    return event_[field].Text();
  }

 private:
  const ReadValue& event_;
};

// async-profiler files its own options under event types too, by other names.
bool IsJdkSetting(std::string_view name) {
  return name == "enabled" || name == "period" || name == "threshold" ||
         name == "throttle" || name == "stackTrace";
}

// Sets the size of the context of the event whose fields are in `out` from
// `start` on. New ids and absent fields change it.
void SetContextSize(const Type& type, int field, size_t start,
                    format::ByteBuffer& out) {
  constexpr size_t kOneByte = 0x80;
  format::ByteReader in(out.view().substr(start));
  for (int i = 0; i < field; ++i) Skip(in, type.fields[i]);
  const size_t size = in.rest().size();
  if (size < kOneByte && in.Byte() < kOneByte)
    out.SetByte(out.size() - size, size);
}

int ContextSizeField(const Type& type) {
  const int index = type.IndexOf(format::kContextSizeField);
  if (index <= 0 || !format::TakesContext(type.name)) return -1;
  const format::Member& field = type.fields[index];
  const bool is_number =
      field.type->form == Type::Form::kVarint && !field.pooled && !field.array;
  return is_number ? index : -1;
}

}  // namespace

absl::StatusOr<uint64_t> EventCopier::CopyAll(
    format::ChunkBuilder::Output output) {
  const size_t held_bytes = choice_.options.overwrite ? 256 << 10 : SIZE_MAX;
  absl::Status status;
  const TimeRange ticks = choice_.ticks;
  if (!IsSpecial(ticks.begin) || !IsSpecial(ticks.end))
    settings_outside_ = SettingsOutside(chunk_, ticks);
  if (choice_.options.start_chunk) choice_.options.start_chunk(chunk_);
  absl::flat_hash_map<const Type*, Handler> handlers;
  const Type* last_type = nullptr;
  const Handler* handler = nullptr;
  uint64_t count = 0;
  chunk_.ForEachEvent([&](const Type& type, const ReadValue& event) {
    if (std::exchange(last_type, &type) != &type) {
      auto known = handlers.find(&type);
      if (known == handlers.end())
        known = handlers.emplace(&type, MakeHandler(type)).first;
      handler = &known->second;
    }
    if (handler->plan == nullptr || !status.ok() || !Copy(*handler, event))
      return;
    ++count;
    if (builder_.events().size() < held_bytes) return;
    values_.CheckSize(builder_.size());
    status = builder_.WriteEvents(output);
  });
  if (!status.ok()) return status;
  return count;
}

EventCopier::Handler EventCopier::MakeHandler(const Type& type) {
  Handler handler{.times = EventTimes(type)};
  if (!type.is_event() || !choice_.types.kept.contains(type.name))
    return handler;
  handler.plan = &values_.PlanOf(type);
  handler.is_description =
      (DescriptionBit(type.name) & choice_.descriptions) != 0;
  handler.context_size_field = ContextSizeField(*handler.plan->to);
  if (choice_.options.keep_events)
    handler.keeps = choice_.options.keep_events(type);
  handler.is_setting = type.name == kActiveSetting;
  for (int i = 0; choice_.options.replace_text && i < std::ssize(type.fields);
       ++i) {
    const format::Member& field = type.fields[i];
    if (field.type->form == Type::Form::kString && !field.array)
      handler.string_fields.push_back(i);
  }
  return handler;
}

bool EventCopier::Copy(const Handler& handler, const ReadValue& event) {
  replacements_.clear();
  const TimeRange time = handler.times(event);
  if (time.begin <= time.end && !time.Overlaps(choice_.ticks)) {
    if (!handler.is_description) return false;
    ReplaceNumber(0, choice_.clock(choice_.ticks.Nearest(time.begin)));
  } else if (const auto& batch = handler.times.batch();
             batch && !CutBatch(*batch, time, event)) {
    return false;
  }
  if (handler.keeps && !handler.keeps(event)) return false;
  if (handler.is_setting && !MapSetting(*handler.plan->from, event))
    return false;
  if (!handler.string_fields.empty()) ReplaceTexts(handler, event);

  format::ByteBuffer& out = builder_.events();
  const size_t start = out.BeginRecord(handler.plan->to->id);
  const size_t fields = out.size();
  values_.Copy(*handler.plan, event.encoded(), replacements_, out);
  if (handler.context_size_field >= 0)
    SetContextSize(*handler.plan->to, handler.context_size_field, fields, out);
  out.EndRecord(start);
  values_.CheckSize(out.size());
  return true;
}

// False if none of its samples is in the range.
bool EventCopier::CutBatch(BatchFields fields, TimeRange time,
                           const ReadValue& event) {
  if (choice_.ticks.begin <= time.begin && time.end <= choice_.ticks.end)
    return true;
  const auto count = static_cast<int32_t>(
      std::clamp<int64_t>(event.At(fields.samples).Int(), 1, INT32_MAX));
  const Batch part = Batch{time, count}.Within(choice_.ticks);
  if (part.count == 0) return false;
  const TickMap& clock = choice_.clock;
  ReplaceNumber(0, clock(part.time.begin));
  ReplaceNumber(fields.samples, part.count);
  ReplaceNumber(
      fields.time_span,
      ConvertSpan(Saturated(__int128_t{part.time.end} - part.time.begin),
                  clock.from_rate(), clock.to_rate()));
  return true;
}

// False if the setting is not to be written.
bool EventCopier::MapSetting(const Type& type, const ReadValue& event) {
  if (settings_outside_.contains(event.encoded().data())) return false;
  const int field = type.IndexOf("id");
  if (field < 0) return true;
  const format::Member& id = type.fields[field];
  if (id.type->form != Type::Form::kVarint || id.array || id.pooled)
    return true;
  // JMC does not load a file with a setting of an undeclared type.
  const Type* const subject =
      chunk_.metadata().types.Find(event.At(field).Int());
  if (subject == nullptr) return false;
  if (choice_.types.supplied_by_others.contains(subject->name) &&
      IsJdkSetting(event["name"].Text())) {
    return false;
  }
  ReplaceNumber(field, static_cast<int64_t>(values_.PlanOf(*subject).to->id));
  return true;
}

void EventCopier::ReplaceTexts(const Handler& handler, const ReadValue& event) {
  const Type& type = *handler.plan->from;
  const StringsOf strings(event);
  for (const int index : handler.string_fields) {
    const format::Member& field = type.fields[index];
    const std::optional<std::string> text =
        choice_.options.replace_text(type.name, field.name, strings);
    if (!text) continue;
    format::ByteBuffer bytes;
    bytes.AddString(*text);
    if (!field.pooled) {
      replacements_.push_back({index, std::string(bytes.view())});
      continue;
    }
    const uint64_t pool = values_.PlanOf(*field.type).to->id;
    const auto [id, is_new] = builder_.Intern(pool, bytes.view());
    if (is_new)
      builder_.constants().BeginEntry(pool, id).AddBytes(bytes.view());
    ReplaceNumber(index, id);
  }
}

void EventCopier::ReplaceNumber(int field, int64_t value) {
  char bytes[format::kMaxVarintSize];
  replacements_.push_back({field, {bytes, format::PutVarint(bytes, value)}});
}

}  // namespace jfrw::rewrite
