#include "profile/stack_hashes.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/hash/hash.h"

namespace jfrw::profile {
namespace {

using format::ByteReader;
using format::ConstantTable;
using format::Member;
using format::Type;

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
        table_(chunk.ConstantsOf(type)),
        hash_one_(hash_one),
        hashes_(table_.positions()) {}

  uint64_t Of(uint64_t id) {
    const size_t position = table_.PositionOf(id);
    return hashes_[position] != 0 ? hashes_[position] : Compute(position);
  }

 private:
  [[gnu::noinline]] uint64_t Compute(size_t position) {
    const char* const value = table_.ValueAt(position);
    return hashes_[position] =
               value == nullptr
                   ? 1
                   : hash_one_(table_.IdAt(position),
                               ByteReader(chunk_.BytesFrom(value))) |
                         1;
  }

  const format::Chunk& chunk_;
  const ConstantTable& table_;
  HashOne hash_one_;
  std::vector<uint64_t> hashes_;
};

// Whether `type` starts with these fields, each the id of a constant.
bool StartsWithIds(const Type& type,
                   std::initializer_list<std::string_view> names) {
  return type.fields.size() >= names.size() &&
         std::equal(names.begin(), names.end(), type.fields.begin(),
                    [](std::string_view name, const Member& field) {
                      return field.name == name && field.pooled && !field.array;
                    });
}

bool IsPlain(const Member& field, std::string_view name, Type::Form form) {
  return field.name == name && field.type->form == form && !field.pooled &&
         !field.array;
}

// The types of a stack, as every known writer lays them out.
struct Layout {
  static std::optional<Layout> Of(const format::Chunk& chunk);

  const Type *stack, *frame, *kind, *method, *holder, *symbol;
};

std::optional<Layout> Layout::Of(const format::Chunk& chunk) {
  const Type* const stack = chunk.FindType(kStackType);
  const Type* const frame = chunk.FindType("jdk.types.StackFrame");
  if (stack == nullptr || frame == nullptr || stack->fields.size() != 2 ||
      !IsPlain(stack->fields[0], "truncated", Type::Form::kByte))
    return std::nullopt;
  const Member& frames = stack->fields[1];
  const int kind = frame->IndexOf("type");
  if (frames.name != "frames" || frames.type != frame || !frames.array ||
      frames.pooled || !frame->all_varints ||
      kind + 1 != std::ssize(frame->fields) ||
      !StartsWithIds(*frame, {"method"}) || kind < 0 ||
      !frame->fields[kind].pooled)
    return std::nullopt;
  const Type* const method = frame->fields[0].type;
  if (!StartsWithIds(*method, {"type", "name", "descriptor"}))
    return std::nullopt;
  const Type* const holder = method->fields[0].type;
  const Type* const symbol = method->fields[1].type;
  if (!StartsWithIds(*holder, {"classLoader", "name"}) ||
      holder->fields[1].type != symbol || method->fields[2].type != symbol ||
      symbol->fields.size() != 1 ||
      !IsPlain(symbol->fields[0], "string", Type::Form::kString))
    return std::nullopt;
  return Layout{stack, frame, frame->fields[kind].type, method, holder, symbol};
}

}  // namespace

std::vector<absl::uint128> HashStacks(const format::Chunk& chunk, bool lines) {
  const std::optional<Layout> layout = Layout::Of(chunk);
  if (!layout) return {};
  const auto [first_factor, second_factor, first_seed, second_seed] = Key();
  // A text is hashed once, however many constants share it.
  absl::flat_hash_map<const char*, uint64_t> shared_texts;
  const auto hash_text = [&](const Type& type, uint64_t id) {
    const std::string_view text = chunk.Constant(type, id).Text();
    const auto [known, is_new] = shared_texts.try_emplace(text.data());
    if (is_new) known->second = absl::HashOf(text);
    return known->second;
  };
  ConstantHashes kinds(chunk, *layout->kind, [&](uint64_t id, ByteReader) {
    return Fold(hash_text(*layout->kind, id) ^ second_seed, first_factor);
  });
  ConstantHashes symbols(
      chunk, *layout->symbol, [&](uint64_t id, ByteReader in) -> uint64_t {
        constexpr uint8_t kUtf8 = 3;
        return in.Byte() == kUtf8 ? absl::HashOf(in.Take(in.Varint()))
                                  : ~hash_text(*layout->symbol, id);
      });
  ConstantHashes classes(chunk, *layout->holder, [&](uint64_t, ByteReader in) {
    in.Varint();
    return symbols.Of(in.Varint());
  });
  ConstantHashes methods(chunk, *layout->method, [&](uint64_t, ByteReader in) {
    uint64_t hash = Fold(first_seed ^ classes.Of(in.Varint()), second_factor);
    hash = Fold(hash ^ symbols.Of(in.Varint()), second_factor);
    return Fold(hash ^ symbols.Of(in.Varint()), second_factor);
  });

  std::array<uint64_t, 16> first_kinds{};
  for (size_t id = 0; id < first_kinds.size(); ++id)
    first_kinds[id] = kinds.Of(id);
  const int line = lines ? layout->frame->IndexOf("lineNumber") : -1;
  const ConstantTable& table = chunk.ConstantsOf(*layout->stack);
  std::vector<absl::uint128> hashes(table.positions());
  const size_t field_count = layout->frame->fields.size();
  for (size_t position = 0; position < hashes.size(); ++position) {
    const char* const value = table.ValueAt(position);
    if (value == nullptr) continue;
    ByteReader in(chunk.BytesFrom(value));
    uint64_t first = first_seed + (in.Byte() != 0 ? 1 : 0);
    uint64_t second = second_seed;
    for (size_t count = in.Count(); count > 0; --count) {
      ByteReader frame = in;
      const auto [method, kind] = in.FirstAndLast(field_count);
      uint64_t hash =
          methods.Of(method) +
          (kind < first_kinds.size() ? first_kinds[kind] : kinds.Of(kind));
      if (line >= 0) {
        frame.SkipVarints(line);
        hash += frame.Varint() * first_factor;
      }
      first = Fold(first ^ hash, first_factor);
      second = Fold(second + hash, second_factor);
    }
    hashes[position] = absl::MakeUint128(first, second | 1);
  }
  return hashes;
}

}  // namespace jfrw::profile
