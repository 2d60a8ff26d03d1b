#include "profile/stack_hashes.h"

#include <array>
#include <cstdint>
#include <random>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace jfrw::profile {
namespace {

using format::ConstantTable;
using format::ReadValue;
using format::Type;

constexpr size_t kMaxFrameFields = 8;

const std::array<uint64_t, 4>& Key() {
  static const std::array<uint64_t, 4> key = [] {
    std::random_device device;
    std::mt19937_64 random(uint64_t{device()} << 32 | device());
    return std::array<uint64_t, 4>{random() | 1, random() | 1, random(),
                                   random()};
  }();
  return key;
}

uint64_t Fold(uint64_t a, uint64_t b) {
  const __uint128_t product = __uint128_t{a} * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Hashes the constants of one type, each when it is first asked for.
template <typename HashOne>
class ConstantHashes {
 public:
  ConstantHashes(const format::Chunk& chunk, const Type& type, HashOne hash_one)
      : chunk_(chunk),
        type_(type),
        table_(chunk.ConstantsOf(type)),
        hash_one_(hash_one),
        hashes_(table_.positions()) {}

  uint64_t Of(uint64_t id) {
    const size_t position = table_.PositionOf(id);
    uint64_t& hash = hashes_[position];
    if (hash == 0) [[unlikely]]
      hash = hash_one_(chunk_.Constant(type_, id)) | 1;
    return hash;
  }

 private:
  const format::Chunk& chunk_;
  const Type& type_;
  const ConstantTable& table_;
  HashOne hash_one_;
  std::vector<uint64_t> hashes_;
};

// A long text is hashed once, however many constants share it.
class TextHashes {
 public:
  uint64_t Of(std::string_view text) {
    constexpr size_t kLong = 256;
    if (text.size() < kLong) return absl::HashOf(text);
    const auto [known, is_new] = long_.try_emplace(text.data());
    if (is_new) known->second = absl::HashOf(text);
    return known->second;
  }

 private:
  absl::flat_hash_map<const char*, uint64_t> long_;
};

bool IsField(const Type& type, size_t index, std::string_view name) {
  return index < type.fields.size() && type.fields[index].name == name;
}

// The type of a frame, if stacks have the layout of every known writer.
const Type* FrameTypeOf(const Type& stack) {
  if (stack.fields.size() != 2 || !IsField(stack, 0, "truncated") ||
      !IsField(stack, 1, "frames"))
    return nullptr;
  const format::Member& truncated = stack.fields[0];
  const format::Member& frames = stack.fields[1];
  const bool is_usual = truncated.type->form == Type::Form::kByte &&
                        !truncated.array && !truncated.pooled && frames.array &&
                        !frames.pooled && frames.type->all_varints &&
                        frames.type->fields.size() <= kMaxFrameFields;
  return is_usual ? frames.type : nullptr;
}

}  // namespace

std::vector<absl::uint128> HashStacks(const format::Chunk& chunk, bool lines) {
  const Type* const stack = chunk.FindType(kStackType);
  const Type* const frame = stack == nullptr ? nullptr : FrameTypeOf(*stack);
  if (frame == nullptr || frame != chunk.FindType("jdk.types.StackFrame"))
    return {};
  const int method = frame->IndexOf("method");
  const int kind = frame->IndexOf("type");
  const int line = lines ? frame->IndexOf("lineNumber") : -1;
  if (method < 0 || kind < 0 || !frame->fields[method].pooled ||
      !frame->fields[kind].pooled)
    return {};

  TextHashes texts;
  ConstantHashes methods(
      chunk, *frame->fields[method].type, [&](const ReadValue& value) {
        return absl::HashOf(Key()[2], texts.Of(value["type"]["name"].Text()),
                            texts.Of(value["name"].Text()),
                            texts.Of(value["descriptor"].Text()));
      });
  ConstantHashes kinds(chunk, *frame->fields[kind].type,
                       [&](const ReadValue& value) {
                         return absl::HashOf(Key()[3], texts.Of(value.Text()));
                       });
  const auto [first_factor, second_factor, first_seed, second_seed] = Key();
  const ConstantTable& table = chunk.ConstantsOf(*stack);
  std::vector<absl::uint128> hashes(table.positions());
  const size_t field_count = frame->fields.size();
  for (size_t position = 0; position < hashes.size(); ++position) {
    const char* const value = table.ValueAt(position);
    if (value == nullptr) continue;
    format::ByteReader in(chunk.BytesFrom(value));
    uint64_t first = first_seed + (in.Byte() != 0 ? 1 : 0);
    uint64_t second = second_seed;
    for (size_t count = in.Count(); count > 0; --count) {
      uint64_t row[kMaxFrameFields];
      in.Varints({row, field_count});
      uint64_t hash = methods.Of(row[method]) + kinds.Of(row[kind]);
      if (line >= 0) hash += row[line] * first_factor;
      first = Fold(first ^ hash, first_factor);
      second = Fold(second + hash, second_factor);
    }
    hashes[position] = absl::MakeUint128(first, second | 1);
  }
  return hashes;
}

}  // namespace jfrw::profile
