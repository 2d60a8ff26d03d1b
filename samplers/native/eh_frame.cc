#include "samplers/native/eh_frame.h"

#include <algorithm>
#include <cstring>

namespace jfrw::native {
namespace {

// Tables that stay mapped, and are read in place.
struct InPlace {
  // A reader of at least `size` bytes, if the tables have them.
  DwarfReader At(uintptr_t address, size_t /*size*/) const {
    return {memory, address};
  }
  static int32_t Offset(uintptr_t place) {
    int32_t offset = 0;
    std::memcpy(&offset, reinterpret_cast<const void*>(place), sizeof offset);
    return offset;
  }

  Extent memory;
};

// The same for tables that may be unmapped at any time.
struct Copied {
  DwarfReader At(uintptr_t address, size_t size) const {
    size = memory.Holds(address) ? std::min(size, memory.end - address) : 0;
    const auto copy = reinterpret_cast<uintptr_t>(
        size != 0 ? foreign.Keep(address, size) : nullptr);
    return {{copy, copy == 0 ? 0 : copy + size}, copy};
  }
  int32_t Offset(uintptr_t place) const {
    int32_t offset = 0;
    const char* const page = place % 4 == 0 ? foreign.PageOf(place) : nullptr;
    if (page != nullptr) {
      std::memcpy(&offset, page + place % internal::kPageBytes, sizeof offset);
    } else {
      foreign.Copy(&offset, place, sizeof offset);
    }
    return offset;
  }

  Extent memory;
  ForeignMemory& foreign;
};

// The address of the last FDE that starts at or before `pc`, or 0.
template <typename Tables>
uintptr_t SearchEhFrameHdr(const Tables& tables, uintptr_t index,
                           uintptr_t pc) {
  constexpr uint8_t kOffsetsFromIndex = 0x3B;  // What every linker writes.
  constexpr size_t kLongestHeader = 24;
  DwarfReader in = tables.At(index, kLongestHeader);
  const uintptr_t header = in.position();
  const uint8_t version = in.Byte();
  const uint8_t section_encoding = in.Byte();
  const uint8_t count_encoding = in.Byte();
  const uint8_t table_encoding = in.Byte();
  in.Pointer(section_encoding);
  uint64_t count = in.Pointer(count_encoding);
  uintptr_t first = index + (in.position() - header);
  if (version != 1 || table_encoding != kOffsetsFromIndex || count == 0 ||
      count > UINT32_MAX || !in.ok() ||
      !tables.memory.Holds(first, 8 * count)) {
    return 0;
  }
  const auto address_at = [&](uintptr_t place) {
    return index + tables.Offset(place);
  };
  // An 8-ary search, so that the cache misses overlap.
  while (count >= 8) {
    const uint64_t step = count / 8;
    uint64_t below = 0;
    for (uint64_t i = 1; i < 8; ++i)
      below += address_at(first + 8 * i * step) <= pc ? 1 : 0;
    first += 8 * below * step;
    count -= 7 * step;
  }
  while (count > 1) {
    const uint64_t half = count / 2;
    first += address_at(first + 8 * half) <= pc ? 8 * half : 0;
    count -= half;
  }
  return address_at(first + 4);
}

template <typename Tables>
DwarfReader EntryAt(const Tables& tables, uintptr_t address) {
  const auto size = tables.At(address, 4).template Fixed<uint32_t>();
  return tables.At(address + 4, size).Take(size);
}

struct Cie {
  DwarfReader instructions;
  uint64_t code_factor = 0;
  int64_t data_factor = 0;
  uint8_t pointer_encoding = 0;
  uint8_t return_column = 0;
  bool has_augmentation = false;
  bool is_signal_frame = false;
};

Cie ReadCie(DwarfReader in) {
  Cie cie{in};
  if (in.Fixed<uint32_t>() != 0) in.Fail();
  const uint8_t version = in.Byte();
  DwarfReader letters = in;
  while (in.Byte() != 0) {
  }
  cie.code_factor = in.Unsigned();
  cie.data_factor = in.Signed();
  const uint64_t column = version == 1 ? in.Byte() : in.Unsigned();
  if (kHasLinkRegister ? column >= kSp : column != kPc) in.Fail();
  cie.return_column = static_cast<uint8_t>(column);
  const uint8_t first_letter = letters.Byte();
  cie.has_augmentation = first_letter == 'z';
  if (cie.has_augmentation) {
    DwarfReader data = in.Take(in.Unsigned());
    for (uint8_t letter = letters.Byte(); letter != 0;
         letter = letters.Byte()) {
      if (letter == 'R') cie.pointer_encoding = data.Byte();
      if (letter == 'L') data.Byte();
      if (letter == 'P') data.Pointer(data.Byte() & 0x0F);
      if (letter == 'S') cie.is_signal_frame = true;
    }
  } else if (first_letter != 0) {
    in.Fail();
  }
  cie.instructions = in;
  return cie;
}

template <typename Tables>
std::optional<FunctionRule> FindRuleIn(const Tables& tables, uintptr_t index,
                                       uintptr_t pc) {
  const uintptr_t entry = SearchEhFrameHdr(tables, index, pc);
  if (entry == 0) return std::nullopt;
  DwarfReader fde = EntryAt(tables, entry);
  const uintptr_t link = entry + 4;
  const uintptr_t moved_by = fde.position() - link;  // If it is a copy.
  const Cie cie = ReadCie(EntryAt(tables, link - fde.Fixed<uint32_t>()));
  const bool is_relative = (cie.pointer_encoding & 0x70) != 0;
  const uintptr_t start =
      fde.Pointer(cie.pointer_encoding) - (is_relative ? moved_by : 0);
  const uint64_t size = fde.Pointer(cie.pointer_encoding & 0x0F);
  if (cie.has_augmentation) fde.Take(fde.Unsigned());
  if (!fde.ok() || !cie.instructions.ok() || pc - start >= size)
    return std::nullopt;
  // A signal trampoline's FDE starts one instruction early, because unwinders
  // look up a return address minus 1.
  if (cie.is_signal_frame)
    return FunctionRule{start + kInstructionAlignment,
                        {.kind = UnwindRule::kSignal},
                        static_cast<uint32_t>(size - kInstructionAlignment)};
  const FrameProgram program{
      cie.instructions, fde, start, cie.code_factor, cie.data_factor,
      cie.return_column};
  return FunctionRule{start, program.RuleAt(pc), static_cast<uint32_t>(size)};
}

}  // namespace

std::optional<FunctionRule> FindRule(Extent memory, uintptr_t index,
                                     uintptr_t pc,
                                     ForeignMemory* foreign) noexcept {
  return foreign == nullptr ? FindRuleIn(InPlace{memory}, index, pc)
                            : FindRuleIn(Copied{memory, *foreign}, index, pc);
}

}  // namespace jfrw::native
