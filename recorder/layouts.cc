#include "recorder/layouts.h"

#include <atomic>
#include <string_view>

#include "jfr_format/type_ids.h"
#include "recorder/buffers/record.h"

namespace jfrw::internal {
namespace {

using enum FieldKind;
using Meaning = Slot::Meaning;

uint32_t NewHandleTag() {
  static constinit std::atomic<uint32_t> count{0};
  return 1 + count.fetch_add(1) % ((1 << 23) - 1);
}

FieldKind KindOf(const format::Member& field) {
  constexpr struct {
    std::string_view type;
    FieldKind kind;
    FieldKind if_unsigned = kind;
  } kKinds[] = {{"boolean", kBool},
                {"byte", kInt8, kUint8},
                {"short", kInt16, kUint16},
                {"int", kInt32, kUint32},
                {"long", kInt64, kUint64},
                {"char", kChar},
                {"float", kFloat},
                {"double", kDouble},
                {"java.lang.String", kString},
                {"java.lang.Class", kClass},
                {"java.lang.Thread", kThread},
                {"jdk.types.ThreadState", kThreadState},
                {"jdk.types.StackTrace", kStackTrace}};
  for (const auto& [type, kind, if_unsigned] : kKinds) {
    if (type == field.type->name)
      return FindAnnotation(field.annotations, "jdk.jfr.Unsigned") != nullptr
                 ? if_unsigned
                 : kind;
  }
  return field.pooled ? kConstant : kStruct;
}

Meaning MeaningOf(const format::Member& field) {
  if (const auto* time = FindAnnotation(field.annotations, "jdk.jfr.Timestamp"))
    return time->value() == "TICKS" ? Meaning::kTickTime : Meaning::kEpochTime;
  const auto* span = FindAnnotation(field.annotations, "jdk.jfr.Timespan");
  return span != nullptr && span->value() == "TICKS" ? Meaning::kTickSpan
                                                     : Meaning::kPlain;
}

}  // namespace

Slot Layouts::SlotFor(const format::Member& field) {
  Slot slot{
      .kind = KindOf(field), .array = field.array, .meaning = MeaningOf(field)};
  slot.name = field.name.data();  // NOLINT: it views a whole string.
  if (slot.kind == kStruct || slot.kind == kConstant || slot.kind == kClass)
    slot.type = &LayoutOf(*field.type);
  return slot;
}

const ValueLayout& Layouts::LayoutOf(const format::Type& type) {
  const auto [entry, is_new] = by_id_.try_emplace(type.id);
  ValueLayout& layout = entry->second;
  if (!is_new) return layout;
  layout = {.name = type.name,
            .type_id = static_cast<uint32_t>(type.id),
            .is_text = type.simple,
            .handle_tag = NewHandleTag()};
  for (const format::Member& field : type.fields) {
    Slot slot = SlotFor(field);
    if (type.id == format::kMethodType) {
      if (field.name == "name" || field.name == "type")
        slot.meaning = Meaning::kRequiredName;
      if (field.name == "descriptor") slot.meaning = Meaning::kMethodDescriptor;
    }
    if (type.id == format::kClassType && field.name == "name")
      slot.meaning = Meaning::kClassName;
    layout.has_reals |=
        IsReal(slot.kind) || (slot.kind == kStruct && slot.type->has_reals);
    layout.slots.push_back(slot);
  }
  return layout;
}

}  // namespace jfrw::internal
