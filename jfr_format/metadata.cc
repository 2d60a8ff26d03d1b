#include "jfr_format/metadata.h"

#include <cstddef>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "jfr_format/type_ids.h"

namespace jfrw::format {
namespace {

// Encodes the tree of elements. A false attribute is left out, because the JDK
// takes any value as true.
class MetadataRecord {
 public:
  explicit MetadataRecord(size_t class_count) {
    Open("root", 2);
    Open("metadata", class_count);
  }

  void Add(const Type& type) {
    Set("id", type.id);
    Set("name", type.name);
    if (!type.super_type.empty()) Set("superType", type.super_type);
    if (type.simple) Set("simpleType", "true");
    Open("class",
         type.annotations.size() + type.fields.size() + type.settings.size());
    Add(type.annotations);
    for (const Member& field : type.fields) Add(field);
    for (const SettingDescriptor& setting : type.settings) Add(setting);
  }

  void Finish(const MetadataStamp& stamp, ByteBuffer& out) {
    const Region& region = stamp.region;
    Set("gmtOffset", region.gmt_offset_millis);
    if (region.dst_millis != 0) Set("dst", region.dst_millis);
    if (!region.locale.empty()) Set("locale", region.locale);
    Open("region", 0);
    const size_t record = out.BeginRecord(kMetadataRecord);
    out.AddVarint(stamp.ticks);
    out.AddVarint(0);  // Duration.
    out.AddVarint(stamp.id);
    out.AddVarint(indexes_.size());
    out.AddBytes(strings_.view());
    out.AddBytes(tree_.view());
    out.EndRecord(record);
  }

 private:
  void Add(const Member& field) {
    Set("name", field.name);
    Set("class", field.type->id);
    if (field.pooled) Set("constantPool", "true");
    if (field.array) Set("dimension", "1");
    Open("field", field.annotations.size());
    Add(field.annotations);
  }

  void Add(const SettingDescriptor& setting) {
    Set("name", setting.name);
    Set("class", setting.type->id);
    Set("defaultValue", setting.default_value);
    Open("setting", setting.annotations.size());
    Add(setting.annotations);
  }

  void Add(const std::vector<Annotation>& annotations) {
    for (const Annotation& annotation : annotations) {
      Set("class", annotation.type->id);
      for (const auto& [key, value] : annotation.values) Set(key, value);
      Open("annotation", 0);
    }
  }

  // Gives the next element an attribute.
  void Set(std::string_view key, const absl::AlphaNum& value) {
    attributes_.push_back(IndexOf(key));
    attributes_.push_back(IndexOf(value.Piece()));
  }

  void Open(std::string_view element, size_t child_count) {
    tree_.AddVarint(IndexOf(element));
    tree_.AddVarint(attributes_.size() / 2);
    for (const size_t index : attributes_) tree_.AddVarint(index);
    attributes_.clear();
    tree_.AddVarint(child_count);
  }

  size_t IndexOf(std::string_view text) {
    const auto [entry, added] = indexes_.try_emplace(text, indexes_.size());
    if (added) strings_.AddString(text);
    return entry->second;
  }

  absl::flat_hash_map<std::string, size_t> indexes_;
  std::vector<size_t> attributes_;  // Keys and values in turn.
  ByteBuffer strings_;
  ByteBuffer tree_;
};

}  // namespace

void AddMetadata(const MetadataStamp& stamp, const TypeSet& types,
                 ByteBuffer& out) {
  MetadataRecord record(types.by_id().size());
  for (const auto& [id, type] : types.by_id()) record.Add(type);
  record.Finish(stamp, out);
}

}  // namespace jfrw::format
