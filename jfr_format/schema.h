#ifndef JFRW_JFR_FORMAT_SCHEMA_H_
#define JFRW_JFR_FORMAT_SCHEMA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "jfr_format/event_type.h"
#include "jfr_format/types.h"

namespace jfrw::format {

// Turns declarations into the types of a metadata record. One thread.
class Schema {
 public:
  Schema();  // With the built-in types.

  // `type` has passed Validate(). The first gets the id kFirstEventType, and
  // the others follow.
  void Add(const EventType& type);

  const TypeSet& types() const { return types_; }

 private:
  Member ToMember(const Field& field);
  void Describe(const std::string& label, const std::string& description,
                std::vector<Annotation>& out);

  TypeSet types_;
  uint64_t next_event_id_;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_SCHEMA_H_
