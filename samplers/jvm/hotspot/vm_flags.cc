#include "samplers/jvm/hotspot/vm_flags.h"

#include "absl/strings/str_cat.h"
#include "samplers/jvm/hotspot/vm_memory.h"

namespace jfrw::jvm {

VmFlags::Flag VmFlags::Find(std::string_view name) const {
  constexpr uint32_t kOriginMask = 0xF;
  const std::string_view type = structs_.SizeOf("JVMFlag") ? "JVMFlag" : "Flag";
  const auto find = [&](std::string_view field) {
    return structs_.Find({absl::StrCat(type, "::", field)});
  };
  const auto size = structs_.SizeOf(type);
  const auto table = find("flags");
  const auto count = find("numFlags");
  const auto name_field = find("_name");
  const auto value_field = find("_addr");
  const auto origin_field = find("_flags");
  if (!size || !table || !count || !name_field || !value_field || !origin_field)
    return {};
  for (size_t i = 0; i < Load(count->address); ++i) {
    const uintptr_t flag = Load(table->address) + i * *size;
    const char* const its_name = Load<const char*>(flag + name_field->offset);
    if (its_name != nullptr && its_name[0] == name[0] && its_name == name) {
      return {Load<bool*>(flag + value_field->offset),
              (Load<uint32_t>(flag + origin_field->offset) & kOriginMask) == 0};
    }
  }
  return {};
}

std::optional<bool> VmFlags::IsOn(std::string_view name) const {
  const Flag flag = Find(name);
  if (flag.value == nullptr) return std::nullopt;
  return *flag.value;
}

void VmFlags::TurnOnByDefault(std::string_view name) const {
  if (const Flag flag = Find(name); flag.is_default) *flag.value = true;
}

}  // namespace jfrw::jvm
