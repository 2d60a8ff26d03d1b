#ifndef JFRW_TESTS_PROFILE_REWRITE_ANY_CHUNK_H_
#define JFRW_TESTS_PROFILE_REWRITE_ANY_CHUNK_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "jfr_format/checkpoint.h"
#include "jfr_format/chunk.h"
#include "jfr_format/encoding.h"
#include "jfr_format/types.h"

namespace jfrw::test {

// A chunk with types of any shape, and any clock.
class AnyChunk {
 public:
  static constexpr int64_t kSecond = 1'000'000'000;
  static constexpr int64_t kEpoch = 1'700'000'000 * kSecond;

  // A number or an id, or a string.
  using Value = std::variant<int64_t, std::string_view>;
  using Values = std::initializer_list<Value>;

  // `first_type_id` lets two chunks give one id to different types.
  explicit AnyChunk(format::ChunkTime time = {kEpoch, 10 * kSecond, 0, kSecond},
                    uint64_t first_type_id = 2);

  // A field is "TYPE NAME [UNIT]". "*TYPE" is pooled and "TYPE[]" an array.
  // UNIT is "time", or a Timespan's. These return the type's id.
  uint64_t Struct(std::string_view name,
                  const std::vector<std::string>& fields);
  // With "startTime" first.
  uint64_t Event(std::string_view name, std::vector<std::string> fields);

  uint64_t IdOf(std::string_view type) { return Named(type).id; }

  void Add(uint64_t event, Values values);
  void Define(uint64_t type, uint64_t id, Values values);

  // Once.
  std::string Finish();

 private:
  format::Type& Named(std::string_view name);

  const format::ChunkTime time_;
  uint64_t next_type_id_;
  format::TypeSet types_;
  format::Checkpoint constants_;
  format::ByteBuffer records_;
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_PROFILE_REWRITE_ANY_CHUNK_H_
