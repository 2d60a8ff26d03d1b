#include "samplers/jvm/hotspot/vm_structs.h"

#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"

namespace jfrw::jvm {
namespace {

template <typename T>
T At(const char* entry, int64_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), entry + offset, sizeof(T));
  return value;
}

std::string_view TextAt(const char* entry, int64_t offset) {
  const char* const text = At<const char*>(entry, offset);
  return text == nullptr ? "" : text;
}

}  // namespace

VmStructs::VmStructs(const Vm& vm) {
  bool complete = true;
  const auto exported = [&](std::string_view table, std::string_view what) {
    const void* const symbol =
        vm.Symbol(absl::StrCat("gHotSpotVM", table, what).c_str());
    complete = complete && symbol != nullptr;
    return symbol != nullptr ? static_cast<const char*>(symbol) : nullptr;
  };
  const auto number = [&](std::string_view table, std::string_view what) {
    const char* const symbol = exported(table, absl::StrCat("Entry", what));
    return symbol == nullptr ? 0 : At<int64_t>(symbol, 0);
  };
  const auto read = [&](std::string_view table, std::string_view name,
                        std::string_view value) {
    const char* const symbol = exported(table, "s");
    return Table{symbol == nullptr ? nullptr : At<const char*>(symbol, 0),
                 number(table, "ArrayStride"), number(table, name),
                 number(table, value)};
  };
  fields_ = read("Struct", "TypeNameOffset", "OffsetOffset");
  types_ = read("Type", "TypeNameOffset", "SizeOffset");
  constants_ = read("IntConstant", "NameOffset", "ValueOffset");
  field_name_ = number("Struct", "FieldNameOffset");
  field_type_ = number("Struct", "TypeStringOffset");
  field_address_ = number("Struct", "AddressOffset");
  if (!complete) fields_ = types_ = constants_ = {};
}

const char* VmStructs::Table::Next(std::string_view wanted,
                                   const char* from) const {
  if (entries == nullptr) return nullptr;
  for (const char* entry = from == nullptr ? entries : from;; entry += stride) {
    const char* const text = At<const char*>(entry, name);
    if (text == nullptr) return nullptr;
    if (text[0] == wanted[0] && text == wanted) return entry;
  }
}

std::optional<VmStructs::Field> VmStructs::Find(
    std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const size_t colons = name.rfind("::");
    const std::string_view type = name.substr(0, colons);
    for (const char* entry = fields_.Next(type); entry != nullptr;
         entry = fields_.Next(type, entry + fields_.stride)) {
      if (TextAt(entry, field_name_) == name.substr(colons + 2)) {
        return Field{At<int64_t>(entry, fields_.value),
                     At<uintptr_t>(entry, field_address_),
                     TextAt(entry, field_type_)};
      }
    }
  }
  return std::nullopt;
}

std::optional<int64_t> VmStructs::SizeOf(std::string_view type) const {
  const char* const entry = types_.Next(type);
  if (entry == nullptr) return std::nullopt;
  return At<int64_t>(entry, types_.value);
}

std::optional<int64_t> VmStructs::Constant(std::string_view name) const {
  const char* const entry = constants_.Next(name);
  if (entry == nullptr) return std::nullopt;
  return At<int32_t>(entry, constants_.value);
}

}  // namespace jfrw::jvm
