#include "samplers/native/modules.h"

#include <sys/auxv.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/native/go_tables.h"
#include "samplers/readable.h"

namespace jfrw::native {
namespace {

using internal::kPageBytes;
using ModulePath = char[512];

// The first page holds the build id, in a note of its own, if there is one.
Fingerprint TakeFingerprint(const char* page,
                            std::span<const Elf64_Phdr> segments) {
  uint32_t offset = 0;
  uint32_t size = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD && segment.p_offset == 0 && offset == 0) {
      size = std::min<uint64_t>(segment.p_filesz, kPageBytes);
    }
    if (segment.p_type != PT_NOTE || segment.p_offset > kPageBytes) continue;
    const uint64_t end = std::min(
        segment.p_offset + std::min(segment.p_filesz, kPageBytes), kPageBytes);
    for (uint64_t at = segment.p_offset; at + sizeof(Elf64_Nhdr) <= end;) {
      Elf64_Nhdr note;
      std::memcpy(&note, page + at, sizeof note);
      const uint64_t value =
          at + sizeof note + (note.n_namesz + uint64_t{3}) / 4 * 4;
      at = value + (note.n_descsz + uint64_t{3}) / 4 * 4;
      if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz >= 8 && at <= end) {
        offset = value;
        size = note.n_descsz;
      }
    }
  }
  return {Fingerprint::Hash(page + offset, size), offset, size};
}

// Go's linker writes a note, and without a C linker no .eh_frame_hdr.
// Only a library with that note is sure to stay loaded.
bool MayHoldGo(const Module& module, const char* first_page,
               bool stays_loaded) {
  constexpr std::string_view kNote("\4\0\0\0Go\0\0", 8);  // Type and owner.
  const std::string_view page(first_page, kPageBytes);
  return (stays_loaded && module.eh_frame_index == 0) ||
         page.find(kNote) != page.npos;
}

// All but the id. Nothing if the file's first page is not in memory.
std::optional<Module> DescribeModule(const LoadedObject& object,
                                     ForeignMemory* foreign = nullptr) {
  const uintptr_t bias = object.bias;
  const std::span segments = object.segments;
  Module module{.bias = bias, .code = {UINTPTR_MAX, 0}};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_GNU_EH_FRAME)
      module.eh_frame_index = bias + segment.p_vaddr;
    if (segment.p_type == PT_DYNAMIC) module.dynamic = bias + segment.p_vaddr;
  }
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD) continue;
    const Extent extent{bias + segment.p_vaddr,
                        bias + segment.p_vaddr + segment.p_filesz};
    if ((segment.p_flags & PF_X) != 0) {
      module.code = {std::min(module.code.begin, extent.begin),
                     std::max(module.code.end, extent.end)};
    }
    if ((segment.p_flags & PF_R) == 0) continue;
    if (segment.p_offset == 0 && module.header == 0)
      module.header = extent.begin;
    if (extent.Holds(module.eh_frame_index)) module.tables = extent;
  }
  if (module.header == 0) return std::nullopt;
  const char* const page = View(foreign, module.header, kPageBytes);
  if (page == nullptr) return std::nullopt;
  module.fingerprint = TakeFingerprint(page, segments);
  // The build id, or else the offset of the section headers, which is nearly
  // the file's size.
  module.marker_offset = module.fingerprint.offset != 0
                             ? module.fingerprint.offset & ~3U
                             : offsetof(Elf64_Ehdr, e_shoff);
  std::memcpy(&module.marker, page + module.marker_offset,
              sizeof module.marker);
  if (MayHoldGo(module, page, foreign == nullptr))
    module.go_module = FindGoModule(bias, segments);
  return module;
}

// Whether a library that was described through `foreign` stayed loaded
// meanwhile. If not, its path may have been read after it was freed.
bool IsUnchanged(const LoadedObject& object, const Module& module,
                 ForeignMemory& foreign) {
  const std::optional<LoadedObject> again =
      FindObject(module.code.begin, &foreign);
  if (!again || again->bias != object.bias || again->path != object.path)
    return false;
  const std::optional<Module> now = DescribeModule(*again, &foreign);
  const auto layout = [](const Module& each) {
    return std::tuple(each.code.begin, each.code.end, each.tables.begin,
                      each.tables.end, each.eh_frame_index);
  };
  return now && layout(*now) == layout(module) && module.IsLoaded(&foreign);
}

// Copies words that a writer may be changing; the caller checks afterwards.
template <typename T>
struct SharedCopy {
  void Store(const void* from, size_t size) {
    for (size_t i = 0; i < std::size(words) && 8 * i <= size; ++i) {
      uint64_t word = 0;
      std::memcpy(&word, static_cast<const char*>(from) + 8 * i,
                  std::min<size_t>(size - 8 * i, 8));
      words[i].store(word, std::memory_order_release);
    }
  }
  void Load(T& to) const {
    for (size_t i = 0; i < std::size(words); ++i) {
      const uint64_t word = words[i].load(std::memory_order_acquire);
      std::memcpy(reinterpret_cast<char*>(&to) + 8 * i, &word, 8);
    }
  }

  std::atomic<uint64_t> words[sizeof(T) / 8];
};

}  // namespace

struct Modules::Slot {
  std::atomic<uint32_t> id;  // 0 while it is being written.
  std::atomic<bool> writing;
  std::atomic<uintptr_t> code_begin;
  std::atomic<uintptr_t> code_end;
  SharedCopy<Module> module;
  SharedCopy<ModulePath> path;
};

bool Module::IsLoaded(ForeignMemory* foreign) const noexcept {
  if (pinned) return true;
  if (foreign != nullptr) {
    const char* const copy =
        foreign->Keep(header + fingerprint.offset, fingerprint.size);
    return copy != nullptr &&
           Fingerprint::Hash(copy, fingerprint.size) == fingerprint.hash;
  }
  // Another thread may be unmapping whatever is now at this address, so the
  // first read is a system call, which cannot fault.
  return internal::HoldsWord(header + marker_offset, marker) &&
         Fingerprint::Hash(
             reinterpret_cast<const char*>(header + fingerprint.offset),
             fingerprint.size) == fingerprint.hash;
}

size_t Modules::MemorySize() { return kCapacity * sizeof(Slot); }

Modules::Modules(internal::Mapping memory, std::span<const uintptr_t> pinned)
    : memory_(std::move(memory)) {
  const auto pin = [&](const std::optional<LoadedObject>& object) {
    if (!object) return;
    std::optional<Module> module = DescribeModule(*object);
    if (!module || FindCached(module->code.begin)) return;
    module->pinned = true;
    Add(*module, object->path);
  };
  pin(MainProgram());
  pin(Vdso());
  if (const uintptr_t loader = getauxval(AT_BASE)) pin(FindObject(loader));
  pin(FindObject(reinterpret_cast<uintptr_t>(&getauxval)));
  pin(FindObject(reinterpret_cast<uintptr_t>(&DescribeModule)));
  for (const uintptr_t address : pinned) pin(FindObject(address));
}

Modules::Slot& Modules::SlotOf(uint32_t id) const noexcept {
  return memory_.As<Slot>()[id % kCapacity];
}

// Two threads that find a new module at once each add it, which does no harm.
Module Modules::Add(Module module, std::string_view path) noexcept {
  do {
    module.id = last_id_.fetch_add(1) + 1;
  } while (module.id % kCapacity == 0 ||
           Get(SlotOf(module.id).id.load()).value_or(Module{}).pinned);
  Slot& slot = SlotOf(module.id);
  if (slot.writing.exchange(true)) return module;
  slot.id.store(0);
  slot.code_begin.store(module.code.begin);
  slot.code_end.store(module.code.end);
  slot.module.Store(&module, sizeof module);
  slot.path.Store(path.data(), std::min(path.size(), sizeof(ModulePath) - 1));
  slot.id.store(module.id);
  slot.writing.store(false);
  return module;
}

std::optional<Module> Modules::Get(uint32_t id) const noexcept {
  const Slot& slot = SlotOf(id);
  if (id == 0 || slot.id.load() != id) return std::nullopt;
  Module module;
  slot.module.Load(module);
  if (slot.id.load() != id) return std::nullopt;
  return module;
}

std::optional<Module> Modules::FindCached(
    uintptr_t pc, ForeignMemory* foreign) const noexcept {
  for (uint32_t i = 1, end = std::min(last_id_.load() + 1, kCapacity); i < end;
       ++i) {
    const Slot& slot = SlotOf(i);
    if (pc < slot.code_begin.load() || pc >= slot.code_end.load()) continue;
    const std::optional<Module> module = Get(slot.id.load());
    if (module && module->code.Holds(pc) && module->IsLoaded(foreign))
      return module;
  }
  return std::nullopt;
}

std::optional<Module> Modules::FindByPc(uintptr_t pc,
                                        ForeignMemory* foreign) noexcept {
  if (const std::optional<Module> module = FindCached(pc, foreign))
    return module;
  return Discover(pc, foreign);
}

std::optional<Module> Modules::Find(const LoadedObject& object) noexcept {
  const std::optional<Module> module = DescribeModule(object);
  if (!module || module->code.end == 0) return std::nullopt;
  if (const auto known = FindCached(module->code.begin)) return known;
  return Add(*module, object.path);
}

// Out of line, so that its locals are not on the stack while rules are read.
[[gnu::noinline]] std::optional<Module> Modules::Discover(
    uintptr_t pc, ForeignMemory* foreign) noexcept {
  // Generated code is in no module: spend at most 1% of the time finding that.
  const int64_t started = internal::ReadNanos(CLOCK_MONOTONIC);
  std::atomic<int64_t>& next_search =
      foreign == nullptr ? next_search_ : next_foreign_search_;
  if (started < next_search.load()) return std::nullopt;
  const std::optional<LoadedObject> object = FindObject(pc, foreign);
  const std::optional<Module> module =
      object ? DescribeModule(*object, foreign) : std::nullopt;
  if (object && module && module->code.Holds(pc) &&
      (foreign == nullptr || IsUnchanged(*object, *module, *foreign)))
    return Add(*module, object->path);
  if (!LoaderHasIndex()) {
    const int64_t cost = internal::ReadNanos(CLOCK_MONOTONIC) - started;
    next_search.store(started + 100 * std::min<int64_t>(cost, 1'000'000));
  }
  return std::nullopt;
}

std::optional<ModuleFile> Modules::FileOf(uint32_t id) const {
  ModulePath path;
  const std::optional<Module> module = Get(id);
  SlotOf(id).path.Load(path);
  if (!module || SlotOf(id).id.load() != id) return std::nullopt;
  ModuleFile file{.path = {path, strnlen(path, sizeof path)},
                  .fingerprint = module->fingerprint,
                  .loaded = {.header = module->header,
                             .bias = module->bias,
                             .dynamic = module->dynamic,
                             .pinned = module->pinned}};
  // /proc/self/exe stops working when the main thread exits.
  if (id == 1)
    file.path = "/proc/self/task/" +
                std::to_string(internal::CurrentThreadId()) + "/exe";
  if (module->header == getauxval(AT_SYSINFO_EHDR)) {
    const auto* const header =
        reinterpret_cast<const Elf64_Ehdr*>(module->header);
    file.image = {reinterpret_cast<const char*>(header),
                  header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)};
  }
  return file;
}

}  // namespace jfrw::native
