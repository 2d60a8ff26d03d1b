#ifndef JFRW_PROFILE_INTERNER_H_
#define JFRW_PROFILE_INTERNER_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/numeric/int128.h"
#include "jfr_format/reader/chunk_reader.h"
#include "profile/chunk_index.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Turns a chunk's constants into indexes of a profile's names, frames, stacks
// and threads, adding those that are new. It reads each constant once.
class Interner {
 public:
  // With `lines`, frames have their line or library.
  explicit Interner(Profile& profile, bool lines = false);

  // Forgets ids, which mean nothing outside their chunk. With its `index`, a
  // stack that an earlier chunk had is not read again.
  void StartChunk(const format::Chunk& chunk,
                  const ChunkIndex* index = nullptr);

  uint32_t Stack(const format::ReadValue& trace);
  uint32_t Thread(const format::ReadValue& thread);
  Profile::Name Intern(std::string_view text);
  Profile::Name Text(const format::ReadValue& string);
  // Dotted, as in Java's source, and the same in every run.
  Profile::Name ClassName(const format::ReadValue& type);
  // The same for an object's class, which may be an array's, as "byte[]".
  Profile::Name ObjectClassName(const format::ReadValue& type);
  // A copy of `stack` that has `name` as its leaf_class.
  uint32_t WithLeafClass(uint32_t stack, Profile::Name name);

  // `name`, unless it is empty.
  Profile::Name OrUnknown(Profile::Name name) {
    return name != kEmpty ? name : Intern("[unknown]");
  }

 private:
  enum class NameKind : uint8_t { kAsIs, kClass, kObjectClass, kFunction };
  struct MethodConstant {
    Profile::Name class_name;
    Profile::Name name;
    bool is_c_function;
  };
  template <typename Key, typename Value = uint32_t>
  using Map = absl::flat_hash_map<Key, Value>;

  static constexpr Profile::Name kEmpty = 0;
  static constexpr uint32_t kUnread = UINT32_MAX;

  Profile::Name InternNormalized(std::string_view text, NameKind kind);
  MethodConstant Method(const format::ReadValue& method);
  uint32_t Frame(const format::ReadValue& frame, std::span<const uint64_t> row);
  uint32_t NameFrame(const format::ReadValue& method,
                     const format::ReadValue& type, int32_t line);
  uint32_t ReadStack(const format::ReadValue& trace);
  uint32_t AddScratchStack();
  uint32_t MethodIndex(Profile::Method method);

  Profile& profile_;
  const bool lines_;
  Map<std::string_view> names_;
  Map<std::pair<Profile::Name, Profile::Name>> methods_;
  Map<std::tuple<uint32_t, Profile::FrameKind, int32_t, Profile::Name>> frames_;
  Map<uint64_t> stacks_;               // By hash.
  Map<absl::uint128> indexed_stacks_;  // By ChunkIndex::StackHash().
  Map<std::pair<uint32_t, Profile::Name>> stacks_with_class_;
  Map<std::pair<Profile::Name, int64_t>> threads_;
  Profile::Stack scratch_;

  // Of the current chunk.
  int method_field_ = -1;
  int type_field_ = -1;
  int line_field_ = -1;
  const ChunkIndex* index_ = nullptr;
  const format::Type* stack_type_ = nullptr;
  const format::ConstantTable* stack_table_ = nullptr;
  Map<std::pair<const void*, NameKind>> long_texts_;  // By address.
  Map<std::tuple<uint64_t, uint64_t, uint64_t>> frame_ids_;
  Map<uint64_t, Profile::FrameKind> kind_ids_;
  Map<uint64_t, MethodConstant> method_ids_;
  Map<uint64_t> class_ids_;
  Map<uint64_t> object_class_ids_;
  std::vector<uint32_t> stacks_by_position_;
  Map<uint64_t> stack_ids_;  // Those that have no hash.
  Map<uint64_t> thread_ids_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_INTERNER_H_
