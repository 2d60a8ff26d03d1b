#include "samplers/jvm/hotspot/methods.h"

#include "samplers/jvm/hotspot/sleep_check.h"
#include "samplers/jvm/hotspot/vm_memory.h"

namespace jfrw::jvm {
namespace {

constexpr uint16_t kNativeModifier = 0x100;
constexpr uint16_t kWrittenModifiers = 0x1DFF;
// Kept beside them: the class is not the bootstrap loader's.
constexpr uint16_t kHasLoader = 0x8000;

// The parts of a method's entry in the ring.
enum Part : uint8_t {
  kClassName,
  kName,
  kDescriptor,
  kModifiers,
  kLines,
  kPartCount
};

// Calls `visit(bytecode_index, line)` for the entries that start before `end`.
// In HotSpot's compressed line number table, a byte holds both deltas, or is
// 0xFF before two numbers, or 0 at the end.
template <typename Visit>
void ReadLines(CompressedReadStream& in, uintptr_t end, Visit visit) {
  uint32_t start = 0;
  uint32_t line = 0;
  while (in.position() < end) {
    const uint8_t byte = in.Byte();
    if (byte == 0) return;
    start += byte == 0xFF ? in.Signed() : byte >> 3;
    line += byte == 0xFF ? in.Signed() : byte & 7;
    visit(static_cast<int32_t>(start), static_cast<int32_t>(line));
  }
}

}  // namespace

uint16_t Methods::HashOf(uintptr_t symbol) const noexcept {
  return Load<uint16_t>(symbol + layout_.symbol.hash);
}

// The addresses come from the entry, so the processor fetches them all at once.
inline bool Methods::IsCurrent(uintptr_t address,
                               const Entry& entry) const noexcept {
  const auto& fields = layout_.const_method;
  return Load(address + layout_.method.const_method) == entry.const_method &&
         Load(entry.const_method + fields.pool) == entry.pool &&
         Load<uint16_t>(entry.const_method + fields.code_size) ==
             entry.code_size &&
         Load<uint16_t>(entry.const_method + fields.name) == entry.name_index &&
         Load<uint16_t>(entry.const_method + fields.descriptor) ==
             entry.descriptor_index &&
         Load(entry.pool + layout_.pool.holder) == entry.holder &&
         Load(entry.holder + layout_.klass.name) == entry.class_name &&
         SymbolAt(layout_, entry.pool, entry.name_index) == entry.name &&
         HashOf(entry.class_name) == entry.class_name_hash &&
         HashOf(entry.name) == entry.name_hash;
}

void Methods::PrefetchChecks(uintptr_t address) const noexcept {
  Entry entry;
  if (!cache_.Find(address, entry)) return;
  for (const uintptr_t place :
       {address + layout_.method.const_method,
        entry.const_method + layout_.const_method.pool,
        entry.const_method + layout_.const_method.name,
        entry.pool + layout_.pool.holder,
        entry.pool + layout_.pool.size + 8 * size_t{entry.name_index},
        entry.holder + layout_.klass.name, entry.class_name, entry.name}) {
    __builtin_prefetch(reinterpret_cast<const void*>(place));
  }
}

Methods::Method Methods::Identify(uintptr_t address) noexcept {
  Entry entry;
  NameRing::Id id = 0;
  if (cache_.Find(address, entry) && IsCurrent(address, entry))
    id = names_.Fresh(entry.id);
  if (id == 0) id = AddEntry(address, entry);
  if (id == 0) return {};
  return {id, entry.const_method + layout_.const_method.size, entry.code_size,
          entry.is_native, entry.role};
}

std::string_view Methods::LineTable(const Entry& entry) const noexcept {
  constexpr uint16_t kHasLineTable = 1;
  if ((Load<uint16_t>(entry.const_method + layout_.const_method.flags) &
       kHasLineTable) == 0) {
    return {};
  }
  const uintptr_t table =
      entry.const_method + layout_.const_method.size + entry.code_size;
  CompressedReadStream in(table, layout_.excluded_bytes);
  ReadLines(in, table + UINT16_MAX, [](int32_t, int32_t) {});
  return {reinterpret_cast<const char*>(table), in.position() - table};
}

NameRing::Id Methods::AddEntry(uintptr_t address, Entry& entry) noexcept {
  const auto& fields = layout_.const_method;
  if (address == 0 || address % 8 != 0) return 0;
  entry.const_method = Load(address + layout_.method.const_method);
  entry.pool = Load(entry.const_method + fields.pool);
  entry.holder = Load(entry.pool + layout_.pool.holder);
  entry.code_size = Load<uint16_t>(entry.const_method + fields.code_size);
  entry.name_index = Load<uint16_t>(entry.const_method + fields.name);
  entry.descriptor_index =
      Load<uint16_t>(entry.const_method + fields.descriptor);
  const int32_t pool_length = Load<int32_t>(entry.pool + layout_.pool.length);
  // The class has another pool by now if it was redefined.
  if (Load(Load(entry.holder + layout_.klass.pool) + layout_.pool.holder) !=
          entry.holder ||
      entry.name_index >= pool_length ||
      entry.descriptor_index >= pool_length) {
    return 0;
  }
  entry.class_name = Load(entry.holder + layout_.klass.name);
  entry.name = SymbolAt(layout_, entry.pool, entry.name_index);
  entry.class_name_hash = HashOf(entry.class_name);
  entry.name_hash = HashOf(entry.name);
  const std::string_view descriptor =
      TextOf(layout_, SymbolAt(layout_, entry.pool, entry.descriptor_index));
  if (!descriptor.starts_with('(')) return 0;
  uint16_t modifiers =
      Load<uint16_t>(address + layout_.method.access_flags) & kWrittenModifiers;
  if (layout_.klass.loader >= 0 &&
      Load(Load(entry.holder + layout_.klass.loader_data) +
           layout_.klass.loader) != 0)
    modifiers |= kHasLoader;
  entry.is_native = (modifiers & kNativeModifier) != 0;
  entry.role = ContinuationRole::kNone;
  if (entry.is_native &&
      TextOf(layout_, entry.class_name) == "jdk/internal/vm/Continuation") {
    if (TextOf(layout_, entry.name) == "enterSpecial")
      entry.role = ContinuationRole::kEnter;
    if (TextOf(layout_, entry.name) == "doYield")
      entry.role = ContinuationRole::kYield;
  }
  const std::string_view class_name = TextOf(layout_, entry.class_name);
  const std::string_view name = TextOf(layout_, entry.name);
  const std::string_view lines = LineTable(entry);
  if (SleepCheck::MayHaveWoken()) return 0;
  const NameRing::Id id =
      names_.Add({class_name,
                  name,
                  descriptor,
                  {reinterpret_cast<const char*>(&modifiers), sizeof modifiers},
                  lines});
  if (SleepCheck::MayHaveWoken()) return 0;
  entry.id = static_cast<uint32_t>(id);
  cache_.Store(address, entry);
  return id;
}

FrameInfo Methods::Describe(NameRing::Id id, int32_t bytecode_index) {
  // Padding, so that decoding a truncated line table stays in bounds.
  constexpr size_t kLongestEntry = 11;
  if (!names_.Read(id, storage_, parts_) || parts_.size() != kPartCount) {
    return {"jfrw", "[name lost; raise memlimit]"};
  }
  const auto modifiers =
      Load<uint16_t>(reinterpret_cast<uintptr_t>(parts_[kModifiers].data()));
  FrameInfo info{.class_name = parts_[kClassName],
                 .method = parts_[kName],
                 .descriptor = parts_[kDescriptor],
                 .bytecode_index = bytecode_index,
                 .modifiers = modifiers & kWrittenModifiers};
  if ((modifiers & kHasLoader) != 0) info.class_loader = {loader_.load()};
  std::string lines(parts_[kLines]);
  lines.append(kLongestEntry, '\0');
  const auto begin = reinterpret_cast<uintptr_t>(lines.data());
  CompressedReadStream in(begin, layout_.excluded_bytes);
  int32_t nearest = -1;
  ReadLines(in, begin + parts_[kLines].size(),
            [&](int32_t start, int32_t line) {
              if (start > bytecode_index || start < nearest ||
                  nearest == bytecode_index)
                return;
              nearest = start;
              info.line = line;
            });
  return info;
}

}  // namespace jfrw::jvm
