#ifndef JFRW_PROFILE_REWRITE_TYPE_UNION_H_
#define JFRW_PROFILE_REWRITE_TYPE_UNION_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "jfr_format/types.h"

namespace jfrw::rewrite {

// What a field says about time.
struct TimeUnit {
  enum class Kind : uint8_t { kNone, kTickTime, kSpan };
  static constexpr int64_t kTicks = 0;

  // Of the field at `index`.
  static TimeUnit Of(const format::Type& type, size_t index);

  Kind kind = Kind::kNone;
  int64_t per_second = kTicks;  // For a span.
};

// One set of types that can hold the values of many.
//
// Types of one name become one type with the fields of all, each in its
// writer's order. A field that is an integer of two widths becomes a long, and
// a span in two units takes the finer. If its declarations differ in any other
// way, the later one becomes a field of its own, as "NAME_2". The fields of
// a trace context stay last.
class TypeUnion {
 public:
  // Throws LimitExceeded.
  void Add(const format::TypeSet& types);

  // Call it after the last Add().
  void Finish();

  const format::TypeSet& types() const { return types_; }

  struct Match {
    const format::Type* type = nullptr;  // Null if `given` was never added.
    // For each of its fields, the index of the field in `given`, or -1.
    std::vector<int> sources;
  };
  Match Find(const format::Type& given) const;

 private:
  struct Entry {
    format::Type* type = nullptr;
    // A field's serial number stays the same when others are inserted.
    absl::flat_hash_map<std::string, int> serial_by_key;
    std::vector<int> serials;  // In the order of the type's fields.
    absl::flat_hash_map<std::string, int> uses_of_name;
  };

  Entry& EntryOf(const format::Type& given);
  void AddFields(const format::Type& given, Entry& entry);
  static void MoveContextLast(Entry& entry);
  format::Member NewField(const format::Member& given, Entry& entry);
  void Widen(const format::Type& given, size_t given_index, format::Type& type,
             size_t index);
  std::vector<format::Annotation> Copy(
      const std::vector<format::Annotation>& given);
  std::string_view Keep(std::string_view text);

  format::TypeSet types_;
  std::unordered_map<std::string, Entry> entries_;  // By TypeKey().
  absl::flat_hash_set<std::string_view> texts_;     // In `types_`.
  size_t bytes_ = 0;                                // Of all uses of them.
  uint64_t next_id_ = 3;
};

inline constexpr std::string_view kFrameTypeName = "jdk.types.FrameType";

}  // namespace jfrw::rewrite

#endif  // JFRW_PROFILE_REWRITE_TYPE_UNION_H_
