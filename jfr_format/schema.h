#ifndef JFRW_JFR_FORMAT_SCHEMA_H_
#define JFRW_JFR_FORMAT_SCHEMA_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "jfr_format/event_type.h"
#include "jfr_format/types.h"

namespace jfrw::format {

// Turns declarations into the types of a metadata record. A standard value type
// is added when a declaration first names it. One thread.
class Schema {
 public:
  Schema();  // With the built-in types.

  // Validate(), and also that the types that it names exist and suit their use.
  absl::Status Check(const EventType& type);
  absl::Status Check(const ValueType& type);

  // `type` has passed Check(). The first event type gets the id
  // kFirstEventType, and the others follow.
  const Type& Add(const EventType& type);
  const Type& Add(const ValueType& type);

  // The type of a struct or a constant, or null.
  const Type* FindValueType(std::string_view name);

  const TypeSet& types() const { return types_; }

 private:
  // Of a struct, with the structs in it.
  struct Extent {
    size_t depth = 1;
    size_t fields = 0;
  };

  const Type* Find(std::string_view name);
  Type& NewValueType(std::string_view name);

  // These return the problem, or nothing if there is none.
  std::string AnnotationsProblem(
      const std::vector<jfrw::Annotation>& annotations);
  std::string FieldProblem(const Field& field, std::string_view owner);
  template <typename Declaration>
  std::string Problem(const Declaration& type);
  Extent ExtentOf(const std::vector<Field>& fields);

  Annotation ToAnnotation(const Type& type,
                          const std::vector<std::string>& values);
  template <typename Declaration>
  std::vector<Annotation> AnnotationsOf(const Declaration& declaration);
  Member ToMember(const Field& field);

  TypeSet types_;
  absl::flat_hash_map<std::string_view, const Type*> by_name_;
  absl::flat_hash_map<const Type*, Extent> extents_;
  uint64_t next_event_id_;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_SCHEMA_H_
