#include "recorder/handle_store.h"

#include <bit>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "jfr_format/type_ids.h"
#include "recorder/buffers/value_packer.h"

namespace jfrw::internal {

absl::StatusOr<uint64_t> HandleStore::Add(std::string_view bytes) {
  constexpr size_t kOverhead = 160;
  const std::lock_guard lock(mutex_);
  if (const auto found = handles_.find(bytes); found != handles_.end()) {
    return found->second;
  }
  JFRW_RETURN_IF_ERROR(budget_.Reserve(kOverhead + bytes.size(), what_));
  const std::string& kept = values_.emplace_back(bytes);
  return handles_[kept] =
             tag_ << 32 | SizeClassBits(bytes.size()) | values_.size();
}

std::optional<std::string_view> HandleStore::Find(uint64_t handle) const {
  const uint64_t index = (handle & ~kSizeClassMask) - (tag_ << 32) - 1;
  const std::lock_guard lock(mutex_);
  if (index >= values_.size()) return std::nullopt;
  return values_[index];
}

absl::StatusOr<ConstantHandle> Handles::AddConstant(const ValueLayout& type,
                                                    const FieldValue& fields) {
  const Slot slot{.kind = type.type_id == format::kClassType
                              ? FieldKind::kClass
                              : FieldKind::kConstant,
                  .type = &type};
  ValuePacker measure(strings.tag());
  if (!measure.Pack(slot, fields)) {
    Mistake mistake = measure.mistake();
    if (mistake.subject.empty()) mistake.subject = type.name;
    return absl::InvalidArgumentError(mistake.Describe());
  }
  // The padding pays for the registered strings that the writer copies into it.
  std::vector<uint64_t> words(1 + measure.words() + measure.copied_words());
  words[0] = std::bit_cast<uint64_t>(&type);
  ValuePacker packer({&words[1], measure.words()});
  if (8 * measure.words() > kMaxEventBytes || !packer.Pack(slot, fields) ||
      packer.words() != measure.words())
    return absl::InvalidArgumentError(
        absl::StrCat("a constant has at most ", kMaxEventBytes, " bytes"));
  if (words[1] >= kHandleBit) return ConstantHandle{words[1] - kHandleBit};
  JFRW_ASSIGN_OR_RETURN(
      const uint64_t index,
      constants.Add(
          {reinterpret_cast<const char*>(words.data()), 8 * words.size()}));
  return std::bit_cast<ConstantHandle>(
      ConstantHandleBits{.index = index & 0xFFFFFFF,
                         .depth = packer.deepest() & 0x3FF,
                         .tag = type.handle_tag & 0x7FFFFF});
}

}  // namespace jfrw::internal
