#include "samplers/native/go_tables.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "samplers/native/registers.h"
#include "samplers/readable.h"

namespace jfrw::native {

namespace {

// A table's magic number, padding, instruction size and pointer size.
constexpr uint64_t kHeaderOfGo118 = 0x08000000FFFFFFF0 | kInstructionAlignment
                                                             << 48;
constexpr uint64_t kHeaderOfGo120 = kHeaderOfGo118 + 1;

struct Slice {
  Extent extent() const { return {data, data + length}; }

  uintptr_t data;
  uint64_t length;
  uint64_t capacity;
};

// The start of runtime.moduledata.
struct ModuleData {
  uintptr_t header;
  Slice funcnametab, cutab, filetab, pctab, pclntable, ftab;
  uintptr_t findfunctab, minpc, maxpc, text;
};

// Other threads may be writing the data that is searched.
[[gnu::no_sanitize_address, gnu::no_sanitize_thread]] uint64_t WordAt(
    uintptr_t address) {
  return *reinterpret_cast<const uint64_t*>(address);
}

// A program is pairs of a change in the value and a length of code.
std::optional<int32_t> ValueAt(DwarfReader program, uint64_t offset) {
  uint32_t value = -1;
  for (uint64_t end = 0; program.more();) {
    const auto change = static_cast<uint32_t>(program.Unsigned());
    if (change == 0 && end != 0) break;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += program.Unsigned() * kInstructionAlignment;
    if (offset < end) return static_cast<int32_t>(value);
  }
  return std::nullopt;
}

}  // namespace

uintptr_t FindGoModule(uintptr_t bias,
                       std::span<const Elf64_Phdr> segments) noexcept {
  const auto is_loaded = [&](uintptr_t address, uint64_t size) {
    return std::ranges::any_of(segments, [&](const Elf64_Phdr& segment) {
      const uintptr_t start = bias + segment.p_vaddr;
      return segment.p_type == PT_LOAD && (segment.p_flags & PF_R) != 0 &&
             Extent{start, start + segment.p_filesz}.Holds(address, size);
    });
  };
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (~segment.p_flags & (PF_R | PF_W)) != 0)
      continue;
    const uintptr_t start = bias + segment.p_vaddr;
    uintptr_t checked = start & ~(internal::kPageBytes - 1);
    for (uintptr_t at = (start + 7) / 8 * 8;
         at + sizeof(ModuleData) <= start + segment.p_filesz; at += 8) {
      // A program may have made a guard page of some of its data.
      for (; checked < at + sizeof(ModuleData);
           checked += internal::kPageBytes) {
        if (!internal::IsReadable(checked)) return 0;
      }
      // The names follow the header closely.
      const uintptr_t header = WordAt(at);
      if (WordAt(at + 8) - header - 64 > 192 || header % 8 != 0 ||
          !is_loaded(header, 8) ||
          (WordAt(header) != kHeaderOfGo118 &&
           WordAt(header) != kHeaderOfGo120)) {
        continue;
      }
      const GoTables tables = TablesOf(at);
      if (std::ranges::all_of(
              std::array{tables.names, tables.values, tables.functions},
              [&](Extent each) {
                return is_loaded(each.begin, each.end - each.begin);
              })) {
        return at;
      }
    }
  }
  return 0;
}

GoTables TablesOf(uintptr_t go_module) noexcept {
  if (go_module == 0) return {};
  const auto& module = *reinterpret_cast<const ModuleData*>(go_module);
  // The index has one more entry, for the end of the last function.
  return {.text = module.text,
          .names = module.funcnametab.extent(),
          .values = module.pctab.extent(),
          .functions = module.pclntable.extent(),
          .count = static_cast<uint32_t>(module.ftab.length - 1),
          .flags_offset = WordAt(module.header) == kHeaderOfGo118 ? 37U : 41U};
}

std::optional<GoFunction> FindGoFunction(const GoTables& tables,
                                         uintptr_t pc) noexcept {
  constexpr uint64_t kNameOffset = 4;
  constexpr uint64_t kFrameSizesOffset = 16;
  constexpr uint32_t kTopFrame = 1;
  constexpr uint32_t kWritesSp = 2;
  const auto word = [&](uint64_t offset) {
    return DwarfReader(tables.functions, tables.functions.begin + offset)
        .Fixed<uint32_t>();
  };
  const uint64_t wanted = pc - tables.text;
  uint64_t first = 0;
  uint64_t end = tables.count;
  if (end == 0 || wanted < word(0) || wanted >= word(8 * end))
    return std::nullopt;
  while (end - first > 1) {
    const uint64_t middle = (first + end) / 2;
    (word(8 * middle) <= wanted ? first : end) = middle;
  }
  const uint64_t start = word(8 * first);
  const uint64_t record = word(8 * first + 4);
  // C code that Go's own linker has placed has an entry, but no sizes.
  const uint32_t sizes = word(record + kFrameSizesOffset);
  const std::optional<int32_t> frame_bytes =
      ValueAt({tables.values, tables.values.begin + sizes}, wanted - start);
  const uintptr_t name = tables.names.begin + word(record + kNameOffset);
  if (sizes == 0 || !frame_bytes || *frame_bytes < 0 ||
      *frame_bytes > 1 << 30 || !tables.names.Holds(name)) {
    return std::nullopt;
  }
  const auto* const text = reinterpret_cast<const char*>(name);
  const uint32_t flags = word(record + tables.flags_offset - 1) >> 8;
  return GoFunction{tables.text + start,
                    {text, strnlen(text, tables.names.end - name)},
                    *frame_bytes,
                    (flags & kTopFrame) != 0,
                    (flags & kWritesSp) != 0};
}

}  // namespace jfrw::native
