#include "recorder/writer/value_encoder.h"

#include <cmath>
#include <cstddef>
#include <utility>

#include "jfr_format/java_names.h"
#include "jfr_format/type_ids.h"

namespace jfrw::internal {
namespace {

using Meaning = Slot::Meaning;

}  // namespace

ValueEncoder::ValueEncoder(Constants& constants, const Handles& handles,
                           const TickMap& ticks)
    : constants_(constants), handles_(handles), ticks_(ticks) {
  constants.set_class_loaders([this](uint64_t handle) {
    return RegisteredConstant(format::kClassLoaderType, handle);
  });
}

uint64_t ValueEncoder::InFileTicks(const Slot& slot, uint64_t word) const {
  if (slot.meaning != Meaning::kTickSpan && slot.meaning != Meaning::kTickTime)
    return word;
  const auto convert = [&](int64_t ticks) {
    return slot.meaning == Meaning::kTickSpan ? ticks_.Span(ticks)
                                              : ticks_.Time(ticks);
  };
  if (!IsReal(slot.kind)) return convert(static_cast<int64_t>(word));
  const auto real = std::bit_cast<double>(word);
  if (!(std::abs(real) < 9e18)) return word;
  return std::bit_cast<uint64_t>(
      static_cast<double>(convert(static_cast<int64_t>(real))));
}

std::optional<std::string_view> ValueEncoder::TakeText(
    const uint64_t*& in) const {
  if (*in < kHandleBit) return TakeBytes(in);
  return handles_.strings.Find(*in++ - kHandleBit);
}

void ValueEncoder::EncodeString(const uint64_t*& in, format::ByteBuffer& out) {
  // async-profiler's converter can lose a pooled string inside a constant.
  if (*in > kNullValue && &out != &entries_) {
    const ConstantId id = constants_.RegisteredString(*in++ - kHandleBit);
    return id == 0 ? out.AddNullString() : out.AddPooledString(id);
  }
  const std::optional<std::string_view> text = TakeText(in);
  return text ? out.AddString(*text) : out.AddNullString();
}

template <typename AddFields>
ConstantId ValueEncoder::Intern(Constants::EntryHeader header,
                                AddFields add_fields) {
  const size_t start = entries_.size();
  entries_.AddBytes({reinterpret_cast<const char*>(&header), sizeof header});
  add_fields();
  const ConstantId id = constants_.Encoded(entries_.view().substr(start));
  entries_.Advance(&entries_.view()[start]);
  return id;
}

ConstantId ValueEncoder::TakeTextConstant(const Slot& slot,
                                          const uint64_t*& in) {
  const std::optional<std::string_view> given = TakeText(in);
  const std::string_view text = given.value_or("");
  if (slot.type->type_id != format::kSymbolType)
    return given
               ? Intern({slot.type->type_id}, [&] { entries_.AddString(text); })
               : 0;
  if (slot.meaning == Meaning::kMethodDescriptor &&
      (text.size() > kMaxSymbolBytes || !format::IsMethodDescriptor(text)))
    return constants_.Symbol("()V");
  if (slot.meaning == Meaning::kClassName)
    return constants_.Symbol(text.empty() ? kUnknownName
                                          : Constants::ReadableClassName(text));
  return constants_.Symbol(
      text.empty() && slot.meaning == Meaning::kRequiredName ? kUnknownName
                                                             : text);
}

ConstantId ValueEncoder::TakeConstant(const ValueLayout& type,
                                      const uint64_t*& in) {
  if (*in >= kHandleBit)
    return RegisteredConstant(type.type_id, *in++ - kHandleBit);
  if (*in < kCompoundBit) return constants_.Class(TakeBytes(in));
  in += 2;
  // JDK 17 misreads a real number in a constant whose id the chunk before had.
  return Intern({type.type_id, type.has_reals ? constants_.chunk() : 0, in[-1]},
                [&] {
                  for (const Slot& slot : type.slots)
                    Encode(slot, in, entries_);
                });
}

ConstantId ValueEncoder::RegisteredConstant(uint64_t type_id, uint64_t handle) {
  if (handle == 0) return 0;
  if (std::exchange(registered_chunk_, constants_.chunk()) !=
      constants_.chunk())
    registered_.clear();
  // Only a frame's class loader comes here unchecked.
  const bool is_checked = type_id != format::kClassLoaderType;
  const auto known = registered_.find(handle);
  if (known != registered_.end() && is_checked) return known->second;
  const auto bits = std::bit_cast<ConstantHandleBits>(handle);
  const auto bytes = handles_.constants.Find(bits.index);
  if (!bytes) return 0;
  const auto* in = reinterpret_cast<const uint64_t*>(bytes->data());
  const ValueLayout& type = *std::bit_cast<const ValueLayout*>(*in++);
  if (type.type_id != type_id || type.handle_tag != bits.tag) return 0;
  if (known != registered_.end()) return known->second;
  const ConstantId id = TakeConstant(type, in);
  return registered_[handle] = id;
}

void ValueEncoder::EncodeOne(const Slot& slot, const uint64_t*& in,
                             format::ByteBuffer& out) {
  if (IsScalar(slot.kind))
    return out.Advance(
        PutScalar(slot, *in++, out.Reserve(format::kMaxVarintSize)));
  if (slot.kind == FieldKind::kString) return EncodeString(in, out);
  if (slot.kind == FieldKind::kStruct) {
    in += 2;
    for (const Slot& field : slot.type->slots) Encode(field, in, out);
    return;
  }
  ConstantId id = 0;
  if (slot.kind == FieldKind::kThread) {
    const std::string_view packed = TakeBytes(in);
    id = packed.empty() ? 0 : constants_.Thread(packed);
  } else if (slot.type->is_text) {
    id = TakeTextConstant(slot, in);
  } else {
    id = TakeConstant(*slot.type, in);
    if (id == 0 && slot.meaning == Meaning::kRequiredName)
      id = constants_.Class(kUnknownName);
  }
  out.AddVarint(id);
}

void ValueEncoder::Encode(const Slot& slot, const uint64_t*& in,
                          format::ByteBuffer& out) {
  if (!slot.array) return EncodeOne(slot, in, out);
  const uint64_t count = in[1];
  in += 2;
  out.AddVarint(count);
  for (uint64_t i = 0; i < count; ++i) EncodeOne(slot, in, out);
}

}  // namespace jfrw::internal
