#include "jfr_format/reader/types.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "jfr_format/utf8.h"

namespace jfrw::format {
namespace {

using Form = ReadType::Form;

constexpr int kMaxDepth = 16;
constexpr size_t kMaxNameBytes = 1024;
constexpr size_t kMaxIdDigits = 20;

// Each half of a surrogate pair takes three bytes, which ToValidUtf8() joins.
void AppendUnit(uint16_t unit, std::string& out) {
  if (unit >= 0x800) out += static_cast<char>(0xE0 | unit >> 12);
  if (unit >= 0x80)
    out += static_cast<char>((unit < 0x800 ? 0xC0 : 0x80) | (unit >> 6 & 0x3F));
  out += static_cast<char>(unit < 0x80 ? unit : 0x80 | (unit & 0x3F));
}

Form FormOf(std::string_view name) {
  if (name == "long" || name == "int" || name == "short" || name == "char")
    return Form::kVarint;
  if (name == "boolean" || name == "byte") return Form::kByte;
  if (name == "float") return Form::kFloat;
  if (name == "double") return Form::kDouble;
  return name == "java.lang.String" ? Form::kString : Form::kStruct;
}

void RenameFromFormat1(std::string& name) {
  constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {
      {"com.oracle.jdk.", "jdk."}, {"com.oracle.jfr.types.", "jdk.types."}};
  for (const auto& [old_prefix, prefix] : kPrefixes) {
    if (name.starts_with(old_prefix))
      name.replace(0, old_prefix.size(), prefix);
  }
}

class MetadataParser {
 public:
  explicit MetadataParser(ByteReader in) : in_(in) {}

  Metadata Parse(uint64_t major_version) {
    if (in_.Varint() != 0) in_.Fail("the header does not point to metadata");
    in_.Varint();
    in_.Varint();
    result_.id = in_.Varint();
    for (size_t count = in_.Count(); count > 0; --count) {
      uint64_t ignored = 0;
      result_.strings.push_back(ReadString(in_, ignored));
      if (major_version == 1) RenameFromFormat1(result_.strings.back());
    }
    Element(nullptr, 0);
    for (auto& [id, type] : result_.types) {
      type.all_varints =
          type.form == Form::kStruct && !type.fields.empty() &&
          std::ranges::all_of(type.fields, [](const ReadField& field) {
            return !field.array &&
                   (field.pooled || field.type->form == Form::kVarint);
          });
      if (type.name.empty()) in_.Fail("a field's type is not declared");
    }
    return std::move(result_);
  }

 private:
  std::string_view String() {
    const uint64_t index = in_.Varint();
    if (index >= result_.strings.size())
      in_.Fail("the metadata names a string that it lacks");
    return result_.strings[index];
  }

  ReadType& TypeWithId(std::string_view text) {
    uint64_t id = 0;
    if (text.size() > kMaxIdDigits || !absl::SimpleAtoi(text, &id))
      in_.Fail("a type's id is not a number");
    result_.types[id].id = id;
    return result_.types[id];
  }

  void Element(ReadType* parent, int depth) {
    if (depth > kMaxDepth) in_.Fail("the metadata is nested too deeply");
    const std::string_view kind = String();
    std::map<std::string_view, std::string_view> attributes;
    for (size_t count = in_.Count(); count > 0; --count) {
      const std::string_view key = String().substr(0, kMaxNameBytes);
      attributes[key] = String();
    }
    const std::string_view name = attributes["name"].substr(0, kMaxNameBytes);
    ReadType* type = nullptr;
    if (kind == "class") {
      type = &TypeWithId(attributes["id"]);
      type->name = name;
      type->form = FormOf(name);
    } else if (kind == "field" && parent != nullptr) {
      if (parent->fields.size() == 4096)
        in_.Fail("a type has more than 4096 fields");
      parent->fields.push_back({name, &TypeWithId(attributes["class"]),
                                attributes.contains("constantPool"),
                                attributes["dimension"] == "1"});
    }
    for (size_t count = in_.Count(); count > 0; --count)
      Element(type, depth + 1);
  }

  ByteReader in_;
  Metadata result_;
};

}  // namespace

int ReadType::IndexOf(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &ReadField::name);
  return found == fields.end() ? -1 : static_cast<int>(found - fields.begin());
}

Metadata ReadMetadata(ByteReader record, uint64_t major_version) {
  return MetadataParser(record).Parse(major_version);
}

void Skip(ByteReader& in, const ReadField& field, int depth) {
  if (field.array && !field.pooled && field.type->all_varints) {
    in.SkipVarints(in.Count() * field.type->fields.size());
    return;
  }
  for (size_t count = field.array ? in.Count() : 1; count > 0; --count) {
    if (field.pooled || field.type->form == Form::kVarint) {
      in.Varint();
    } else {
      Skip(in, *field.type, depth + 1);
    }
  }
}

void Skip(ByteReader& in, const ReadType& type, int depth) {
  switch (type.form) {
    case Form::kVarint:
      in.Varint();
      return;
    case Form::kByte:
    case Form::kFloat:
    case Form::kDouble:
      in.Take(type.form == Form::kByte ? 1 : type.form == Form::kFloat ? 4 : 8);
      return;
    case Form::kString: {
      const uint8_t tag = in.Byte();
      if (tag > 5) in.Fail("a string has an unknown encoding");
      if (tag == 3 || tag == 5) in.Take(in.Varint());
      for (size_t count = tag == 2   ? 1
                          : tag == 4 ? in.Count()
                                     : 0;
           count > 0; --count)
        in.Varint();
      return;
    }
    case Form::kStruct:
      // A value of no bytes would let a small file cost any amount of time.
      if (depth > kMaxDepth || (depth > 0 && type.fields.empty()))
        in.Fail("a type contains itself, or nothing");
      for (const ReadField& field : type.fields) Skip(in, field, depth);
  }
}

std::string ReadString(ByteReader& in, uint64_t& pool_id) {
  const uint8_t tag = in.Byte();
  std::string text;
  if (tag > 5) in.Fail("a string has an unknown encoding");
  if (tag == 2) pool_id = in.Varint();
  if (tag == 3) text = in.Take(in.Varint());
  for (size_t count = tag >= 4 ? in.Count() : 0; count > 0; --count) {
    AppendUnit(tag == 4 ? in.Varint() : in.Byte(), text);
  }
  std::string storage;
  return std::string(ToValidUtf8(text, storage));
}

}  // namespace jfrw::format
