#include "recorder/buffers/value_packer.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "jfr_format/utf8.h"
#include "recorder/buffers/record_builder.h"

namespace jfrw::internal {
namespace {

bool Names(const NamedValue& value, const Slot& slot) {
  return value.name != nullptr && std::strcmp(value.name, slot.name) == 0;
}

// The first of `values` that has no field of its own.
const char* StrayName(const ValueLayout& layout,
                      std::span<const NamedValue> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const auto slot = std::ranges::find_if(
        layout.slots, [&](const Slot& each) { return Names(values[i], each); });
    if (slot == layout.slots.end() ||
        std::ranges::any_of(values.first(i), [&](const NamedValue& earlier) {
          return Names(earlier, *slot);
        }))
      return values[i].name == nullptr ? "" : values[i].name;
  }
  return "";
}

}  // namespace

bool ValuePacker::Reach(size_t depth) noexcept {
  deepest_ = std::max(deepest_, depth);
  return depth <= kMaxValueDepth || Refuse("the value nests too deeply");
}

bool ValuePacker::PackScalar(const Slot& slot,
                             const FieldValue& value) noexcept {
  const bool is_real = IsReal(slot.kind);
  if (value.tag_ == (is_real ? FieldValue::kReal : FieldValue::kInteger))
    return RangeOf(slot.kind).Holds(value.word_) ? Put(value.word_)
                                                 : Refuse(kOutOfRange);
  if (value.tag_ != FieldValue::kNone) return Refuse(kWrongType);
  if (slot.kind == FieldKind::kThreadState)
    return Put(static_cast<uint64_t>(ThreadState::kRunnable));
  const bool is_time = slot.meaning == Slot::Meaning::kTickTime ||
                       slot.meaning == Slot::Meaning::kEpochTime;
  return Put(is_time && !is_real ? static_cast<uint64_t>(INT64_MIN) : 0);
}

bool ValuePacker::PackText(const FieldValue& value, size_t limit) noexcept {
  if (value.tag_ == FieldValue::kNone) return Put(0);
  if (value.tag_ == FieldValue::kRegisteredText) {
    if (string_tag_ && !IsHandleOf(*string_tag_, value.word_))
      return Refuse(kForeignHandle);
    if (open_constants_ != 0)
      copied_words_ += WordsFor(BytesBehind(value.word_));
    if (8 * (words_ + copied_words_) > kMaxEventBytes)
      words_ += std::exchange(copied_words_, 0);
    return Put(kHandleBit | value.word_);
  }
  if (value.tag_ != FieldValue::kCString && value.tag_ != FieldValue::kText)
    return Refuse(kWrongType);
  const auto* const start = static_cast<const char*>(value.data_);
  if (start == nullptr) return Put(kNullValue);
  const size_t size =
      value.tag_ == FieldValue::kText ? value.word_ : strnlen(start, limit + 1);
  const std::string_view text =
      format::CutUtf8({start, std::min(size, limit + 1)}, limit);
  if (uint64_t* const place = Take(1 + WordsFor(text.size()))) {
    place[WordsFor(text.size())] = 0;  // Equal constants need equal padding.
    *place = text.size();
    std::memcpy(place + 1, text.data(), text.size());
  }
  return true;
}

bool ValuePacker::PackThread(const FieldValue& value) noexcept {
  if (value.tag_ != FieldValue::kThread && value.tag_ != FieldValue::kNone)
    return Refuse(kWrongType);
  if (value.tag_ == FieldValue::kNone || value.data_ == nullptr)
    return Put(kNullValue);
  const ThreadRecord thread(*static_cast<const Thread*>(value.data_));
  if (uint64_t* const place = Take(thread.value_words()))
    thread.WriteValue(place);
  return true;
}

bool ValuePacker::PackHandle(const ValueLayout& type,
                             uint64_t handle) noexcept {
  const auto bits = std::bit_cast<ConstantHandleBits>(handle);
  if (handle != 0 && bits.tag != type.handle_tag)
    return Refuse("the constant is of another type or another recorder");
  return Reach(depth_ + bits.depth) && Put(kHandleBit | handle);
}

bool ValuePacker::PackCompound(const Slot& slot, const FieldValue& value,
                               bool as_array) noexcept {
  if (!Reach(++depth_)) return false;
  const size_t start = words_;
  uint64_t* const header = Take(1);
  if (as_array) {
    if (value.tag_ != FieldValue::kList && value.tag_ != FieldValue::kNone)
      return Refuse(kWrongType);
    const auto* const elements = static_cast<const FieldValue*>(value.data_);
    const size_t count = value.tag_ == FieldValue::kList ? value.word_ : 0;
    if (elements == nullptr && count != 0) return Refuse("the values are null");
    Put(count);
    for (size_t i = 0; i < count && !is_too_large(); ++i) {
      const FieldValue& element = elements[i];
      // The JDK's parser fails on a null among constants that have fields.
      const bool is_null = element.tag_ == FieldValue::kNone ||
                           (element.tag_ == FieldValue::kRegisteredConstant &&
                            element.word_ == 0);
      const bool is_filled_in =
          is_null && slot.kind == FieldKind::kConstant && !slot.type->is_text;
      if (!(is_filled_in ? PackCompound(slot, {}, false)
                         : PackOne(slot, element)))
        return false;
    }
  } else {
    const bool has_id =
        value.tag_ == FieldValue::kDistinct && value.data_ != nullptr;
    Put(has_id ? value.word_ : 0);
    const size_t outside = std::exchange(
        open_constants_,
        open_constants_ + (slot.kind == FieldKind::kStruct ? 0 : 1));
    if (!PackFields(
            *slot.type,
            has_id ? *static_cast<const FieldValue*>(value.data_) : value))
      return false;
    open_constants_ = outside;
  }
  if (header != nullptr) *header = kCompoundBit | 8 * (words_ - start - 1);
  --depth_;
  return true;
}

inline bool ValuePacker::PackOne(const Slot& slot,
                                 const FieldValue& value) noexcept {
  if (IsScalar(slot.kind)) return PackScalar(slot, value);
  if (slot.kind == FieldKind::kString) return PackText(value, kMaxStringBytes);
  if (slot.kind == FieldKind::kThread) return PackThread(value);
  if (slot.kind == FieldKind::kStruct) return PackCompound(slot, value, false);
  if (slot.type->is_text) return PackText(value, kMaxStringBytes);
  if (value.tag_ == FieldValue::kNone) {
    // One of JMC's rules throws on an event whose class is null.
    return slot.kind == FieldKind::kClass && depth_ == 0
               ? PackText(kUnknownName, kMaxSymbolBytes)
               : Put(kNullValue);
  }
  if (value.tag_ == FieldValue::kRegisteredConstant)
    return PackHandle(*slot.type, value.word_);
  const bool is_name =
      slot.kind == FieldKind::kClass &&
      (value.tag_ == FieldValue::kCString || value.tag_ == FieldValue::kText);
  return is_name ? PackText(value, kMaxSymbolBytes)
                 : PackCompound(slot, value, false);
}

bool ValuePacker::Pack(const Slot& slot, const FieldValue& value) noexcept {
  return slot.array ? PackCompound(slot, value, true) : PackOne(slot, value);
}

inline bool ValuePacker::PackField(const ValueLayout& layout, const Slot& slot,
                                   const FieldValue& value) noexcept {
  if (is_too_large() || Pack(slot, value)) return true;
  if (mistake_.subject.empty())
    mistake_ = {mistake_.problem, layout.name, slot.name};
  return false;
}

bool ValuePacker::PackNamed(const ValueLayout& layout,
                            std::span<const NamedValue> values) noexcept {
  constexpr FieldValue kNoValue;
  size_t used = 0;
  for (const Slot& slot : layout.slots) {
    // In the order of the fields, each is found at the first try.
    const NamedValue* found = nullptr;
    for (size_t i = 0;
         i < values.size() && used < values.size() && found == nullptr; ++i) {
      const NamedValue& value =
          values[used + i < values.size() ? used + i
                                          : used + i - values.size()];
      if (Names(value, slot)) found = &value;
    }
    if (found != nullptr) ++used;
    if (!PackField(layout, slot, found != nullptr ? found->value : kNoValue))
      return false;
  }
  if (used == values.size()) return true;
  mistake_ = {"there is no such field, or it is given twice", layout.name,
              StrayName(layout, values)};
  return false;
}

bool ValuePacker::PackFields(const ValueLayout& layout,
                             const FieldValue& fields) noexcept {
  const size_t count = fields.word_;
  if (fields.tag_ == FieldValue::kNone) return PackNamed(layout, {});
  if (fields.tag_ != FieldValue::kList && fields.tag_ != FieldValue::kNamed) {
    mistake_ = {"it takes a list of values, or named ones", layout.name};
  } else if (fields.data_ == nullptr && count != 0) {
    mistake_ = {"the values are null", layout.name};
  } else if (fields.tag_ == FieldValue::kNamed) {
    return PackNamed(layout, {static_cast<const NamedValue*>(fields.data_),
                              std::min(count, kMaxFields + 1)});
  } else if (count != layout.slots.size()) {
    mistake_ = {kWrongCount, layout.name};
  } else {
    const auto* value = static_cast<const FieldValue*>(fields.data_);
    return std::ranges::all_of(layout.slots, [&](const Slot& slot) {
      return PackField(layout, slot, *value++);
    });
  }
  return false;
}

}  // namespace jfrw::internal
