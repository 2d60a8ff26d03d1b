#include "profile/class_names.h"

#include <cstddef>
#include <utility>

#include "absl/strings/str_replace.h"
#include "jfr_format/reader/stable_name.h"
#include "jfr_format/script_names.h"

namespace jfrw::profile {
namespace {

constexpr size_t kMaxDimensions = 255;
constexpr std::pair<std::string_view, std::string_view> kPrimitives[] = {
    {"B", "byte"}, {"C", "char"}, {"D", "double"}, {"F", "float"},
    {"I", "int"},  {"J", "long"}, {"S", "short"},  {"Z", "boolean"}};

// Empty unless `descriptor` is a primitive's or a class's.
std::string ElementName(std::string_view descriptor) {
  for (const auto& [letter, name] : kPrimitives) {
    if (descriptor == letter) return std::string(name);
  }
  if (!descriptor.starts_with('L') || !descriptor.ends_with(';')) return "";
  return DottedClassName(descriptor.substr(1, descriptor.size() - 2));
}

}  // namespace

std::string DottedClassName(std::string_view name) {
  return absl::StrReplaceAll(format::StableName(name), {{"/", "."}});
}

std::string SourceClassName(std::string_view name) {
  const size_t dimensions = name.find_first_not_of('[');
  if (dimensions == 0) {
    const std::string stable = format::StableName(name);
    const bool is_script = format::IsScriptPath(stable) ||
                           stable.find_first_of(" :<[") != std::string::npos;
    return is_script ? std::string(name) : DottedClassName(name);
  }
  std::string text =
      dimensions > kMaxDimensions ? "" : ElementName(name.substr(dimensions));
  if (text.empty()) return std::string(name);
  for (size_t i = 0; i < dimensions; ++i) text += "[]";
  return text;
}

}  // namespace jfrw::profile
