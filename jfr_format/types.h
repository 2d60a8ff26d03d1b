// The types that a chunk declares, as both the reader and the writer see them.
#ifndef JFRW_JFR_FORMAT_TYPES_H_
#define JFRW_JFR_FORMAT_TYPES_H_

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace jfrw::format {

struct Type;

// Text in these structs belongs to their TypeSet.
using Attribute = std::pair<std::string_view, std::string_view>;

struct Annotation {
  const Type* type = nullptr;
  // By the name of the type's field. An array has "NAME-0", "NAME-1" and so on.
  std::vector<Attribute> values;

  std::string_view value() const;  // Of the field "value", or empty.
};

// The first annotation whose type is called `name`, or null.
const Annotation* FindAnnotation(const std::vector<Annotation>& annotations,
                                 std::string_view name);

// A field of a type.
struct Member {
  std::string_view name;
  const Type* type = nullptr;
  bool pooled = false;
  bool array = false;
  std::vector<Annotation> annotations;
};

// Something that can be set for an event type, such as its threshold.
struct SettingDescriptor {
  std::string_view name;
  const Type* type = nullptr;
  std::string_view default_value;
  std::vector<Annotation> annotations;
};

inline constexpr std::string_view kEventSuperType = "jdk.jfr.Event";
inline constexpr std::string_view kAnnotationSuperType =
    "java.lang.annotation.Annotation";

struct Type {
  // How a value is encoded.
  enum class Form : uint8_t {
    kVarint,
    kByte,
    kFloat,
    kDouble,
    kString,
    kStruct
  };

  // The position of a field, or -1.
  int IndexOf(std::string_view field) const;
  bool is_event() const { return super_type == kEventSuperType; }

  uint64_t id = 0;
  std::string_view name;
  std::string_view super_type;
  bool simple = false;  // Readers show its only field in its place.
  std::vector<Member> fields;
  std::vector<Annotation> annotations;
  std::vector<SettingDescriptor> settings;

  // From TypeSet::DeriveForms().
  Form form = Form::kStruct;
  bool all_varints = false;  // Each field is one, as in a stack's frame.
};

// The types of one metadata record. Moving it keeps pointers into it valid.
class TypeSet {
 public:
  TypeSet() = default;
  TypeSet(TypeSet&&) = default;
  TypeSet& operator=(TypeSet&&) = default;

  // Adds a type without a name if there is none with this id.
  Type& WithId(uint64_t id);

  // Each gives null if there is none. The second takes linear time.
  const Type* Find(uint64_t id) const;
  const Type* Find(std::string_view name) const;

  const std::map<uint64_t, Type>& by_id() const { return types_; }

  // A copy of `text` that lives as long as this set.
  std::string_view Keep(std::string text) {
    return text_.emplace_back(std::move(text));
  }

  // Sets `form` and `all_varints`. Call it before values are parsed.
  void DeriveForms();

 private:
  std::map<uint64_t, Type> types_;
  std::deque<std::string> text_;
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_TYPES_H_
