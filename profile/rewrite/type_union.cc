#include "profile/rewrite/type_union.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jfr_format/context_fields.h"
#include "profile/rewrite/read_input.h"
#include "profile/rewrite/time_map.h"

namespace jfrw::rewrite {

namespace {

using format::Annotation;
using format::Member;
using format::Type;
using Form = Type::Form;
using Kind = TimeUnit::Kind;

constexpr size_t kMaxMetadataBytes = size_t{64} << 20;
constexpr size_t kMaxFields = 4096;  // The reader's limit.
constexpr std::string_view kTimespan = "jdk.jfr.Timespan";

// The JDK reads an empty symbol as null unless it has decoded another string
// before. Pools are written by id, so the frame types come first.
constexpr uint64_t kFrameTypeId = 2;

constexpr std::pair<std::string_view, int64_t> kSpanUnits[] = {
    {"TICKS", TimeUnit::kTicks},
    {"NANOSECONDS", kNanosPerSecond},
    {"MICROSECONDS", 1'000'000},
    {"MILLISECONDS", 1000},
    {"SECONDS", 1}};

const Type& LongType() {
  static const Type kLong{.name = "long", .form = Form::kVarint};
  return kLong;
}

bool IsInteger(const Member& field) {
  return !field.pooled && field.type->form == Form::kVarint;
}

std::string TypeKey(const Type& type) {
  std::string key = absl::StrCat(type.name, "\n", type.super_type);
  // Readers refuse an annotation that lacks a field of its type.
  if (type.super_type == format::kAnnotationSuperType) {
    size_t fields = 0;
    for (const Member& field : type.fields)
      fields += std::hash<std::string_view>()(field.name) + field.array;
    absl::StrAppend(&key, "\n", fields);
  }
  return key;
}

// Equal for the fields of two declarations that can share one field.
std::vector<std::string> FieldKeys(const Type& type) {
  std::vector<std::string> keys;
  absl::flat_hash_map<std::string, int> repeats;
  for (size_t i = 0; i < type.fields.size(); ++i) {
    const Member& field = type.fields[i];
    // Readers take an event's first field as its start, whatever its name.
    const std::string key =
        absl::StrCat(type.is_event() && i == 0 ? "" : field.name, "\n",
                     IsInteger(field) ? "" : field.type->name, "\n",
                     field.type->super_type, "\n", field.pooled, field.array,
                     static_cast<int>(TimeUnit::Of(type, i).kind));
    keys.push_back(absl::StrCat(key, repeats[key]++));
  }
  return keys;
}

}  // namespace

TimeUnit TimeUnit::Of(const Type& type, size_t index) {
  const Member& field = type.fields[index];
  const bool is_integer = IsInteger(field);
  if (field.pooled || (!is_integer && field.type->form != Form::kFloat &&
                       field.type->form != Form::kDouble)) {
    return {};
  }
  const bool may_be_positional = type.is_event() && is_integer && !field.array;
  if (may_be_positional && index == 0) return {Kind::kTickTime};
  if (const Annotation* span = FindAnnotation(field.annotations, kTimespan)) {
    for (const auto& [name, per_second] : kSpanUnits) {
      if (span->value() == name) return {Kind::kSpan, per_second};
    }
  }
  if (may_be_positional && index == 1 && field.name == "duration")
    return {Kind::kSpan};
  const Annotation* time =
      FindAnnotation(field.annotations, "jdk.jfr.Timestamp");
  if (is_integer && time != nullptr && time->value() == "TICKS")
    return {Kind::kTickTime};
  return {};
}

std::string_view TypeUnion::Keep(std::string_view text) {
  bytes_ += text.size() + sizeof(Member);
  if (bytes_ > kMaxMetadataBytes)
    throw LimitExceeded{"the inputs' types take over 64 MiB"};
  const auto known = texts_.find(text);
  if (known != texts_.end()) return *known;
  return *texts_.insert(types_.Keep(std::string(text))).first;
}

TypeUnion::Entry& TypeUnion::EntryOf(const Type& given) {
  Entry& entry = entries_[TypeKey(given)];
  if (entry.type == nullptr) {
    const bool is_first =
        given.name == kFrameTypeName && types_.Find(kFrameTypeId) == nullptr;
    entry.type = &types_.WithId(is_first ? kFrameTypeId : next_id_++);
    entry.type->name = Keep(given.name);
    entry.type->super_type = Keep(given.super_type);
    entry.type->form = given.form;
  }
  return entry;
}

std::vector<Annotation> TypeUnion::Copy(const std::vector<Annotation>& given) {
  std::vector<Annotation> copies;
  for (const Annotation& annotation : given) {
    Keep(annotation.type->name);  // Counts it against the limit.
    Annotation& copy = copies.emplace_back(EntryOf(*annotation.type).type);
    for (const auto& [key, value] : annotation.values)
      copy.values.emplace_back(Keep(key), Keep(value));
  }
  return copies;
}

void TypeUnion::Add(const format::TypeSet& types) {
  // Ids follow the writer's order, in which frequent events have short ones.
  for (const auto& [id, given] : types.by_id()) EntryOf(given);
  for (const auto& [id, given] : types.by_id()) {
    Entry& entry = EntryOf(given);
    Type& type = *entry.type;
    if (type.fields.empty()) type.simple = given.simple;
    AddFields(given, entry);
    if (type.annotations.empty()) type.annotations = Copy(given.annotations);
    if (!type.settings.empty()) continue;
    for (const format::SettingDescriptor& setting : given.settings) {
      type.settings.push_back({Keep(setting.name), EntryOf(*setting.type).type,
                               Keep(setting.default_value),
                               Copy(setting.annotations)});
    }
  }
}

Member TypeUnion::NewField(const Member& given, Entry& entry) {
  std::string name(given.name);
  for (int uses = 0; (uses = ++entry.uses_of_name[name]) > 1;)
    absl::StrAppend(&name, "_", uses);
  return {Keep(name), EntryOf(*given.type).type, given.pooled, given.array,
          Copy(given.annotations)};
}

// A new field goes before the next one that is known, or else last, so that
// readers that go by position find the standard fields.
void TypeUnion::AddFields(const Type& given, Entry& entry) {
  std::vector<Member>& fields = entry.type->fields;
  std::vector<Member> waiting;
  std::vector<int> waiting_serials;
  const auto insert_at = [&](ptrdiff_t index) {
    fields.insert(fields.begin() + index, std::move_iterator(waiting.begin()),
                  std::move_iterator(waiting.end()));
    entry.serials.insert(entry.serials.begin() + index, waiting_serials.begin(),
                         waiting_serials.end());
    waiting.clear();
    waiting_serials.clear();
  };
  const std::vector<std::string> keys = FieldKeys(given);
  for (size_t i = 0; i < keys.size(); ++i) {
    const auto [known, is_new] =
        entry.serial_by_key.try_emplace(keys[i], entry.serial_by_key.size());
    if (is_new) {
      waiting.push_back(NewField(given.fields[i], entry));
      waiting_serials.push_back(known->second);
      continue;
    }
    const ptrdiff_t index =
        std::ranges::find(entry.serials, known->second) - entry.serials.begin();
    Widen(given, i, *entry.type, index);
    insert_at(index);
  }
  insert_at(std::ssize(fields));
  if (fields.size() > kMaxFields)
    throw LimitExceeded{"the types of one name have over 4096 fields in all"};

  // The JDK takes the second field as the duration.
  const int duration = entry.type->IndexOf("duration");
  if (!given.is_event() || given.IndexOf("duration") != 1 || duration <= 1)
    return;
  const auto move_up = [&](auto& list) {
    std::rotate(list.begin() + 1, list.begin() + duration,
                list.begin() + duration + 1);
  };
  move_up(fields);
  move_up(entry.serials);
}

void TypeUnion::Widen(const Type& given, size_t given_index, Type& type,
                      size_t index) {
  const Member& other = given.fields[given_index];
  Member& field = type.fields[index];
  if (field.annotations.empty()) field.annotations = Copy(other.annotations);
  const int64_t rate = TimeUnit::Of(type, index).per_second;
  const int64_t other_rate = TimeUnit::Of(given, given_index).per_second;
  if (IsInteger(field) &&
      (field.type->name != other.type->name || rate != other_rate)) {
    field.type = EntryOf(LongType()).type;
  }
  if (rate == other_rate || rate == TimeUnit::kTicks) return;
  // JMC does not know microseconds.
  const std::string_view unit =
      other_rate == TimeUnit::kTicks ? "TICKS" : "NANOSECONDS";
  for (Annotation& annotation : field.annotations) {
    if (annotation.type->name == kTimespan)
      annotation.values = {{"value", unit}};
  }
}

void TypeUnion::MoveContextLast(Entry& entry) {
  Type& type = *entry.type;
  if (!type.is_event() || type.IndexOf(format::kContextSizeField) <= 0) return;
  for (const Field& field : format::ContextFields()) {
    const int index = type.IndexOf(field.name);
    if (index <= 0) continue;
    const auto move_last = [&](auto& list) {
      std::rotate(list.begin() + index, list.begin() + index + 1, list.end());
    };
    move_last(type.fields);
    move_last(entry.serials);
  }
}

void TypeUnion::Finish() {
  std::vector<Member*> tick_fields;
  for (auto& [key, entry] : entries_) {
    Type& type = *entry.type;
    type.simple &= type.fields.size() == 1;
    MoveContextLast(entry);
    for (size_t i = 0; i < type.fields.size(); ++i) {
      const TimeUnit unit = TimeUnit::Of(type, i);
      if (unit.kind != Kind::kNone && unit.per_second == TimeUnit::kTicks &&
          IsInteger(type.fields[i])) {
        tick_fields.push_back(&type.fields[i]);
      }
    }
  }
  // Ticks of a faster clock may not fit in the field's own type.
  for (Member* field : tick_fields) field->type = EntryOf(LongType()).type;
  types_.DeriveForms();
}

TypeUnion::Match TypeUnion::Find(const Type& given) const {
  const auto found = entries_.find(TypeKey(given));
  if (found == entries_.end()) return {};
  const Entry& entry = found->second;
  std::vector<int> by_serial(entry.serials.size(), -1);
  int index = 0;
  for (const std::string& key : FieldKeys(given)) {
    const auto serial = entry.serial_by_key.find(key);
    if (serial == entry.serial_by_key.end()) return {};
    by_serial[serial->second] = index++;
  }
  Match match{entry.type};
  for (const int serial : entry.serials)
    match.sources.push_back(by_serial[serial]);
  return match;
}

}  // namespace jfrw::rewrite
