#include "jfr_format/types.h"

#include <algorithm>

namespace jfrw::format {
namespace {

using Form = Type::Form;

Form FormOf(std::string_view name) {
  if (name == "long" || name == "int" || name == "short" || name == "char")
    return Form::kVarint;
  if (name == "boolean" || name == "byte") return Form::kByte;
  if (name == "float") return Form::kFloat;
  if (name == "double") return Form::kDouble;
  return name == "java.lang.String" ? Form::kString : Form::kStruct;
}

bool IsVarint(const Member& field) {
  return !field.array && (field.pooled || field.type->form == Form::kVarint);
}

}  // namespace

std::string_view Annotation::value() const {
  const auto found = std::ranges::find(values, "value", &Attribute::first);
  return found == values.end() ? "" : found->second;
}

const Annotation* FindAnnotation(const std::vector<Annotation>& annotations,
                                 std::string_view name) {
  for (const Annotation& annotation : annotations) {
    if (annotation.type->name == name) return &annotation;
  }
  return nullptr;
}

int Type::IndexOf(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &Member::name);
  return found == fields.end() ? -1 : static_cast<int>(found - fields.begin());
}

Type& TypeSet::WithId(uint64_t id) {
  Type& type = types_[id];
  type.id = id;
  return type;
}

const Type* TypeSet::Find(uint64_t id) const {
  const auto found = types_.find(id);
  return found == types_.end() ? nullptr : &found->second;
}

const Type* TypeSet::Find(std::string_view name) const {
  for (const auto& [id, type] : types_) {
    if (type.name == name) return &type;
  }
  return nullptr;
}

void TypeSet::DeriveForms() {
  for (auto& [id, type] : types_) type.form = FormOf(type.name);
  for (auto& [id, type] : types_) {
    type.all_varints = type.form == Form::kStruct && !type.fields.empty() &&
                       std::ranges::all_of(type.fields, IsVarint);
  }
}

}  // namespace jfrw::format
