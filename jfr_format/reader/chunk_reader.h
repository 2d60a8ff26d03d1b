// Reads a chunk from any writer. Whatever the bytes are, it does not crash, and
// its time is bounded by their size.
#ifndef JFRW_JFR_FORMAT_READER_CHUNK_READER_H_
#define JFRW_JFR_FORMAT_READER_CHUNK_READER_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jfr_format/chunk.h"
#include "jfr_format/reader/constant_table.h"
#include "jfr_format/reader/parse.h"

namespace jfrw::format {

class Chunk;

// Finding a chunk's constants is most of the cost of opening it. If they are
// skipped, all read as null.
enum class Constants : uint8_t { kRead, kSkip };

// A view of an event, a constant or a field of one, valid within ReadChunk().
// What is missing is null, and reads as 0 or empty.
class ReadValue {
 public:
  ReadValue() = default;

  bool is_null() const { return Resolved().type_ == nullptr; }
  // The id of a constant. Unlike the other accessors, it needs no lookup.
  uint64_t id() const { return id_; }

  const Type* type() const { return type_; }  // Null if the field is missing.

  // The same value, which no longer has to look its constant up.
  ReadValue Resolved() const;

  ReadValue operator[](std::string_view field) const;
  ReadValue At(int field_index) const;  // See Type::IndexOf().

  int64_t Int() const;  // A 32-bit field is extended by its sign.
  // A string, or a type that has nothing but one, such as a symbol. However
  // many values share a long string, it is decoded once and has one address.
  std::string_view Text() const;
  void ForEach(absl::FunctionRef<void(const ReadValue&)> visit) const;
  // A faster ForEach() for structs of varints, such as frames, which also gives
  // the number or id in each field. It refuses an array of anything else.
  void ForEachRow(
      absl::FunctionRef<void(const ReadValue&, std::span<const uint64_t>)>
          visit) const;
  // Parses all of an event, so that any damage in it is reported.
  void Check() const;

  // From the value's first byte to the end of its event, or of a constant's
  // chunk. Empty if it is null.
  std::string_view encoded() const {
    return bytes_.empty() ? Resolved().bytes_ : bytes_;
  }

 private:
  friend class Chunk;
  static ReadValue Of(const Chunk* chunk, const Member& field, ByteReader in);

  const Chunk* chunk_ = nullptr;
  const Type* type_ = nullptr;
  const Member* array_ = nullptr;
  std::string_view
      bytes_;  // From the value on. Empty until a constant is found.
  uint64_t id_ = 0;
};

class Chunk {
 public:
  const ChunkTime& time() const { return time_; }
  // Whether its writer marked it as the last of a recording.
  bool is_final() const { return is_final_; }
  const Metadata& metadata() const { return metadata_; }
  const Type* FindType(std::string_view name) const;  // Or null.

  int64_t ToNanos(int64_t span_in_ticks) const;

  ReadValue Constant(const Type& type, uint64_t id) const;  // Null if none.
  const ConstantTable& ConstantsOf(const Type& type) const;
  // From a value in such a table to the end of the chunk.
  std::string_view BytesFrom(const char* value) const {
    return bytes_.substr(value - bytes_.data());
  }

  // Whether jfrw wrote it. False for a filler, which declares no events.
  bool is_from_jfrw() const { return FindType("jfrw.Clock") != nullptr; }
  // Whether it ends in the pad that jfrw reserves for more events, or is a
  // filler. A file whose last chunk does was cut short, or is still being
  // written.
  bool EndsInUnfinishedPad() const;

  // In file order. Events of undeclared types are skipped.
  void ForEachEvent(
      absl::FunctionRef<void(const Type&, const ReadValue&)> visit) const;

 private:
  friend class ReadValue;
  friend absl::Status ReadChunk(std::string_view, uint64_t,
                                absl::FunctionRef<void(const Chunk&)>,
                                Constants);

  Chunk(std::string_view bytes, Constants constants);
  ByteReader RecordAt(uint64_t offset) const;
  void ReadPools(ByteReader& in);
  std::string_view Decode(ByteReader string) const;

  const std::string_view bytes_;
  ChunkTime time_;
  bool is_final_ = false;
  const char* metadata_record_ = nullptr;
  Metadata metadata_;
  absl::flat_hash_map<const Type*, ConstantTable> constants_;
  const ConstantTable no_constants_;
  // By where each is encoded.
  mutable std::unordered_map<const char*, std::string> decoded_;
};

// DataLoss, with the offset in the file.
absl::Status DamageAt(uint64_t offset, std::string_view what);

// From the header of a chunk that starts at `offset` in its file. Formats 1 and
// 2 are read. Format 0.9 gives Unimplemented, and anything else DataLoss.
absl::StatusOr<uint64_t> ChunkSize(std::string_view header, uint64_t offset);

// Lends the chunk `bytes` to `use`. If `use` reads damaged bytes, an exception
// unwinds it and is returned from here as an error.
absl::Status ReadChunk(std::string_view bytes, uint64_t offset,
                       absl::FunctionRef<void(const Chunk&)> use,
                       Constants constants = Constants::kRead);

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_READER_CHUNK_READER_H_
