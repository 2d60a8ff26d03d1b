// What the sampler reads from the host's programs and libraries.

#include <elf.h>

#include <cstring>

#include "jfr_format/utf8.h"
#include "samplers/native/eh_frame.h"
#include "samplers/native/go_tables.h"
#include "samplers/native/inferred_rule.h"
#include "samplers/native/perf_map_reader.h"
#include "samplers/native/symbols/demangle.h"
#include "samplers/native/symbols/function_parts.h"
#include "samplers/native/symbols/symbolizer.h"
#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace jfrw::fuzz {
namespace {

using namespace std::string_literals;

template <typename... Parts>
std::string BytesOf(const Parts&... parts) {
  return (std::string(reinterpret_cast<const char*>(&parts), sizeof parts) +
          ...);
}

std::string SmallElf(uint32_t table_type) {
  const char names[16] = "\0f\0_ZN1a1bEv";
  const Elf64_Sym symbols[] = {{1, STT_FUNC, 0, 1, 0x100, 0x100},
                               {3, STT_FUNC, 0, 1, 0x180, 0x10}};
  const uint32_t note[] = {4, 8, NT_GNU_BUILD_ID, 0x554E47, 1, 2};
  constexpr size_t kNames = sizeof(Elf64_Ehdr);
  constexpr size_t kSymbols = kNames + sizeof names;
  constexpr size_t kNote = kSymbols + sizeof symbols;
  const Elf64_Shdr sections[] = {
      {.sh_type = SHT_STRTAB, .sh_offset = kNames, .sh_size = sizeof names},
      {.sh_type = table_type, .sh_offset = kSymbols, .sh_size = sizeof symbols},
      {.sh_type = SHT_NOTE, .sh_offset = kNote, .sh_size = sizeof note}};
  const Elf64_Ehdr header{.e_ident = {0x7F, 'E', 'L', 'F', ELFCLASS64},
                          .e_shoff = kNote + sizeof note,
                          .e_shnum = std::size(sections)};
  return BytesOf(header, names, symbols, note, sections);
}

bool NameFunctions(std::string_view image) {
  if (image.size() < 8) return false;
  const std::string_view id = image.substr(0, 8);
  const native::ModuleFile file{
      "lib.so", image, {native::Fingerprint::Hash(id.data(), id.size()), 0, 8}};
  MemoryBudget none(0);
  native::Symbolizer indexing(nullptr, "/nonexistent");
  native::Symbolizer scanning(&none, "/nonexistent");
  bool named = false;
  for (const uint64_t address : {0x100UL, 0x185UL, 0xFFFFFFFFUL, 1UL << 40}) {
    const std::string_view name = indexing.Find(file, address).function;
    Require(name == scanning.Find(file, address).function,
            "a name does not depend on the memory limit");
    named = named || !name.empty();
  }
  const native::ModuleSymbols symbols(file, "/nonexistent", nullptr);
  native::PartsNamed(symbols, "f");
  native::PartsAt(symbols, 0x185);
  return named;
}

std::vector<std::string> Symbols() {
  return {"_ZN3foo3barIiEEvRKSt6vectorIT_SaIS2_EE.isra.0",
          "_ZZN1a1bEvENKUlvE_clEv",
          "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE",
          "_RINvNtC3std3mem8align_ofRShE", "_RNvXs_NtC1a1bNtB4_1SNtB4_1T1f"};
}

bool Demangles(std::string_view symbol) {
  const std::string name = native::Demangle(symbol);
  Require(name.size() <= symbol.size() + (1 << 20), "a name stays small");
  return name != symbol;
}

// An index of one function at offset 0x1000, its CIE, and its FDE.
std::string UnwindTables(const std::string& program) {
  const std::string index = "\x01\x1B\x03\x3B" + BytesOf(16, 1, 0x1000, 44);
  const std::string cie =
      BytesOf(20, 0) + "\x01zR\0\x01\x78\x10\x01\x1B\x0C\x07\x08\x90\x01\0\0"s;
  const auto size = static_cast<uint32_t>(13 + program.size());
  return index + cie + BytesOf(size, 28, 0x1000 - 52, 0x40, '\0') + program;
}

std::vector<std::string> Tables() {
  return {UnwindTables("\x41\x0E\x10\x86\x02\x43\x0D\x06\x0A\x50\xC6\x0B"),
          UnwindTables("\x0F\x0B\x77\x08\x80\0\x3F\x1A\x3B\x2A\x33\x24\x22"s),
          UnwindTables("\x10\x06\x02\x76\0\x0F\x03\x76\x78\x06"s)};
}

bool FindRules(std::string_view tables) {
  const auto begin = reinterpret_cast<uintptr_t>(tables.data());
  bool found = false;
  for (const uintptr_t offset : {0x1000, 0x1003, 0x103F}) {
    const auto entry =
        native::FindRule({begin, begin + tables.size()}, begin, begin + offset);
    if (!entry) continue;
    const native::UnwindRule& rule = entry->rule;
    const bool has_base = rule.kind == native::UnwindRule::kOffset ||
                          rule.kind == native::UnwindRule::kIndirect;
    Require(!has_base || rule.base < native::kPc, "a rule names a register");
    found = found || has_base;
  }
  return found;
}

// An index of one function of 0x40 bytes, its record, its name and its sizes.
std::vector<std::string> GoTables() {
  const uint32_t record[11] = {0, 60, 0, 0, 62};
  return {BytesOf(0, 16, 0x40, 0, record) + "f\0\x02\x01\x10\x3F\0"s};
}

bool FindGoFunctions(std::string_view bytes) {
  const auto begin = reinterpret_cast<uintptr_t>(bytes.data());
  const native::Extent all{begin, begin + bytes.size()};
  bool found = false;
  for (const uint32_t count : {1U, 5U, ~0U}) {
    const auto function =
        native::FindGoFunction({0x1000, all, all, all, count, 41}, 0x1020);
    if (!function) continue;
    Require(all.Holds(reinterpret_cast<uintptr_t>(function->name.data()),
                      function->name.size()),
            "a name lies in the table");
    found = true;
  }
  return found;
}

#ifdef __x86_64__
constexpr std::string_view kCall("\xE8\0\0\0\0", 5);
constexpr char kTrap = '\xCC';
std::vector<std::string> MachineCode() {
  return {"\x55\x48\x89\xE5\xC9\xC3", "\x74\x01\xCC\x48\x83\xC4\x10\x5D\xC3"};
}
#else
constexpr std::string_view kCall("\0\0\0\x94", 4);
constexpr char kTrap = 0;
// mov sp, x29 or cbz x0, .+4; then ldp x29, x30, [sp], #16; ret
std::vector<std::string> MachineCode() {
  return {BytesOf(0x910003BF, 0xA8C17BFD, 0xD65F03C0),
          BytesOf(0xB4000020, 0xA8C17BFD, 0xD65F03C0)};
}
#endif

// Only the start of the input is code, and traps surround it. Every word of the
// stack is a return address.
bool InferRules(std::string_view bytes) {
  std::string code(4096, kTrap);
  code.replace(0, kCall.size(), kCall);
  bytes.copy(&code[64], 2048);
  const auto start = reinterpret_cast<uintptr_t>(code.data());
  const std::vector<uintptr_t> stack(64, start + kCall.size());
  ucontext_t context{};
  const auto set = [&](uint8_t number, const void* address) {
    std::memcpy(&native::RegisterIn(context, number), &address, sizeof address);
  };
  set(native::kPc, &code[64]);
  set(native::kSp, stack.data());
  set(native::kFp, &stack[8]);
  native::Cursor cursor(context);
  native::InferenceState state;
  const native::UnwindRule rule = native::InferRule(cursor, state);
  if (rule.kind == native::UnwindRule::kNone ||
      rule.kind == native::UnwindRule::kSignal)
    return false;
  Require(cursor.Get(rule.base) + rule.offset > cursor.sp,
          "a caller's frame is higher");
  return true;
}

std::vector<std::string> PerfMaps() {
  return {"1000 20 f\n0x1008 0x4 g h\r\n1010 100 JS:*f /a.js:1\n"};
}

bool NameGeneratedCode(std::string_view text) {
  static const test::TempDir dir;
  const std::string path = dir.Path("perf.map");
  test::WriteFile(path, "");
  native::PerfMapReader reader(path, 0);
  std::string name;
  for (const size_t size : {text.size() / 2, text.size(), text.size()}) {
    test::WriteFile(path, text.substr(0, size));
    const auto frame = reader.FrameAt(0x1010, reader.CurrentVersion());
    name = frame ? reader.NameOf(*frame) : "";
    Require(name.find_first_of("\n\x1B") == std::string::npos,
            "a name has no control character");
  }
  return !name.empty();
}

}  // namespace

const Target kGoTables = {"go_tables", GoTables, FindGoFunctions};
const Target kMachineCode = {"machine_code", MachineCode, InferRules};
const Target kPerfMap = {"perf_map", PerfMaps, NameGeneratedCode};
const Target kElf = {
    "elf",
    [] { return std::vector{SmallElf(SHT_SYMTAB), SmallElf(SHT_DYNSYM)}; },
    NameFunctions};
const Target kDemangle = {"demangle", Symbols, Demangles};
const Target kEhFrame = {"eh_frame", Tables, FindRules};

}  // namespace jfrw::fuzz
