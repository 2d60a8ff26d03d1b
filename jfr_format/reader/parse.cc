#include "jfr_format/reader/parse.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "jfr_format/utf8.h"

namespace jfrw::format {
namespace {

using Form = Type::Form;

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
      std::string text = ReadString(in_, ignored);
      if (major_version == 1) RenameFromFormat1(text);
      strings_.push_back(result_.types.Keep(std::move(text)));
    }
    Element({}, 0);
    for (const auto& [id, type] : result_.types.by_id()) {
      if (type.name.empty()) in_.Fail("a type is used but not declared");
    }
    result_.types.DeriveForms();
    return std::move(result_);
  }

 private:
  // What an element's children are added to.
  struct Parent {
    Type* type = nullptr;
    std::vector<Annotation>* annotations = nullptr;
  };

  std::string_view String() {
    const uint64_t index = in_.Varint();
    if (index >= strings_.size())
      in_.Fail("the metadata names a string that it lacks");
    return strings_[index];
  }

  // Of the element that was read last. Null data if it has no such attribute.
  std::string_view ValueOf(std::string_view key) const {
    const auto found = std::ranges::find(attributes_, key, &Attribute::first);
    return found == attributes_.end() ? std::string_view() : found->second;
  }
  bool Has(std::string_view key) const {
    return ValueOf(key).data() != nullptr;
  }
  std::string_view Name() const {
    return ValueOf("name").substr(0, kMaxNameBytes);
  }

  Type& TypeIn(std::string_view key) {
    const std::string_view text = ValueOf(key);
    uint64_t id = 0;
    if (text.size() > kMaxIdDigits || !absl::SimpleAtoi(text, &id))
      in_.Fail("a type's id is not a number");
    return result_.types.WithId(id);
  }

  int32_t MillisIn(std::string_view key) const {
    int32_t millis = 0;
    return absl::SimpleAtoi(ValueOf(key).substr(0, kMaxIdDigits), &millis)
               ? millis
               : 0;
  }

  Parent AddClass() {
    Type& type = TypeIn("id");
    type.name = Name();
    type.super_type = ValueOf("superType").substr(0, kMaxNameBytes);
    type.simple = Has("simpleType");
    return {&type, &type.annotations};
  }

  Parent AddField(Type& type) {
    if (type.fields.size() == 4096)
      in_.Fail("a type has more than 4096 fields");
    type.fields.push_back({Name(), &TypeIn("class"), Has("constantPool"),
                           ValueOf("dimension") == "1"});
    return {.annotations = &type.fields.back().annotations};
  }

  Parent AddSetting(Type& type) {
    type.settings.push_back(
        {Name(), &TypeIn("class"), ValueOf("defaultValue")});
    return {.annotations = &type.settings.back().annotations};
  }

  void AddAnnotation(std::vector<Annotation>& annotations) {
    Annotation& annotation = annotations.emplace_back(&TypeIn("class"));
    for (const Attribute& attribute : attributes_) {
      if (attribute.first != "class") annotation.values.push_back(attribute);
    }
  }

  void Element(Parent parent, int depth) {
    if (depth > kMaxDepth) in_.Fail("the metadata is nested too deeply");
    const std::string_view kind = String();
    attributes_.clear();
    for (size_t count = in_.Count(); count > 0; --count) {
      const std::string_view key = String().substr(0, kMaxNameBytes);
      attributes_.emplace_back(key, String());
    }
    Parent self;
    if (kind == "class") {
      // One inside another could move the fields that a parent points to.
      if (open_classes_ != 0) in_.Fail("a type is declared inside another");
      self = AddClass();
    } else if (kind == "field" && parent.type != nullptr) {
      self = AddField(*parent.type);
    } else if (kind == "setting" && parent.type != nullptr) {
      self = AddSetting(*parent.type);
    } else if (kind == "annotation" && parent.annotations != nullptr) {
      AddAnnotation(*parent.annotations);
    } else if (kind == "region") {
      result_.region = {
          MillisIn("gmtOffset"), MillisIn("dst"),
          std::string(ValueOf("locale").substr(0, kMaxNameBytes))};
    }
    const int opened = self.type != nullptr ? 1 : 0;
    open_classes_ += opened;
    for (size_t count = in_.Count(); count > 0; --count)
      Element(self, depth + 1);
    open_classes_ -= opened;
  }

  ByteReader in_;
  std::vector<std::string_view> strings_;
  std::vector<Attribute> attributes_;
  int open_classes_ = 0;
  Metadata result_;
};

}  // namespace

Metadata ReadMetadata(ByteReader record, uint64_t major_version) {
  return MetadataParser(record).Parse(major_version);
}

void Skip(ByteReader& in, const Member& field, int depth) {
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

void Skip(ByteReader& in, const Type& type, int depth) {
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
      if (tag == 2) in.Varint();
      if (tag == 4) in.SkipVarints(in.Count());
      return;
    }
    case Form::kStruct:
      // A value of no bytes would let a small file cost any amount of time.
      if (depth > kMaxDepth || (depth > 0 && type.fields.empty()))
        in.Fail("a type contains itself, or nothing");
      for (const Member& field : type.fields) {
        if (!field.array &&
            (field.pooled || field.type->form == Form::kVarint)) {
          in.Varint();
        } else {
          Skip(in, field, depth);
        }
      }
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
