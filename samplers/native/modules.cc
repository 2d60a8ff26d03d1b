#include "samplers/native/modules.h"

#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/thread.h"
#include "clocks/posix_clock.h"
#include "samplers/readable.h"

namespace jfrw::native {
namespace {

using internal::kPageBytes;

// Another thread may be unloading what we look at, so the kernel reads for us.
// Returns how many bytes there were.
size_t CopyFrom(uintptr_t address, void* out, size_t size) {
  const internal::KeepErrno keep_errno;
  const size_t in_page = std::min(size, kPageBytes - address % kPageBytes);
  const iovec to{out, size};
  const iovec from[] = {
      {reinterpret_cast<void*>(address), in_page},
      {reinterpret_cast<void*>(address + in_page), size - in_page}};
  return std::max<ssize_t>(
      process_vm_readv(internal::CurrentThreadId(), &to, 1, from, 2, 0), 0);
}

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

// All but the id and the fingerprint.
Module Describe(uintptr_t bias, std::span<const Elf64_Phdr> segments) {
  Module module{.bias = bias, .code = {UINTPTR_MAX, 0}};
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_GNU_EH_FRAME)
      module.eh_frame_index = bias + segment.p_vaddr;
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
  return module;
}

std::span<const Elf64_Phdr> SegmentsIn(const char* page) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(page);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
      header.e_phoff % 8 != 0 || header.e_phoff > kPageBytes ||
      header.e_phnum * sizeof(Elf64_Phdr) > kPageBytes - header.e_phoff) {
    return {};
  }
  return {reinterpret_cast<const Elf64_Phdr*>(page + header.e_phoff),
          header.e_phnum};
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
  std::atomic<uintptr_t> code_begin;
  std::atomic<uintptr_t> code_end;
  SharedCopy<Module> module;
  SharedCopy<decltype(path_)> path;
};

bool Module::IsLoaded() const noexcept {
  if (pinned) return true;
  // In pieces, to spare the handler's stack.
  char piece[512];
  uint64_t hash = fingerprint.size;
  for (size_t at = 0; at < fingerprint.size; at += sizeof piece) {
    const size_t size = std::min(fingerprint.size - at, sizeof piece);
    if (CopyFrom(header + fingerprint.offset + at, piece, size) != size)
      return false;
    hash = Fingerprint::Extend(hash, piece, size);
  }
  return hash == fingerprint.hash;
}

size_t Modules::MemorySize() { return kCapacity * sizeof(Slot); }

Modules::Modules(internal::Mapping memory, std::span<const uintptr_t> pinned)
    : memory_(std::move(memory)) {
  auto add = [&](const dl_phdr_info& info) {
    const std::span segments(info.dlpi_phdr, info.dlpi_phnum);
    Module module = Describe(info.dlpi_addr, segments);
    if (module.header == 0) return;
    module.fingerprint =
        TakeFingerprint(reinterpret_cast<const char*>(module.header), segments);
    const bool is_program = last_id_.load() == 0;
    const auto holds = [&](uintptr_t address) {
      return module.code.Holds(address);
    };
    module.pinned = is_program || module.header == getauxval(AT_SYSINFO_EHDR) ||
                    module.header == getauxval(AT_BASE) ||
                    holds(reinterpret_cast<uintptr_t>(&process_vm_readv)) ||
                    holds(reinterpret_cast<uintptr_t>(&CopyFrom)) ||
                    std::ranges::any_of(pinned, holds);
    Add(module, is_program ? "/proc/self/exe" : info.dlpi_name);
  };
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* visit) {
        (*static_cast<decltype(add)*>(visit))(*info);
        return 0;
      },
      &add);
}

Modules::Slot& Modules::SlotOf(uint32_t id) const noexcept {
  return memory_.As<Slot>()[id % kCapacity];
}

Module Modules::Add(Module module, std::string_view path) noexcept {
  // The first modules include those that only the constructor can describe.
  module.id = last_id_.load();
  do {
    ++module.id;
  } while (module.id % kCapacity == 0 ||
           Get(SlotOf(module.id).id.load()).value_or(Module{}).pinned);
  Slot& slot = SlotOf(module.id);
  slot.id.store(0);
  slot.code_begin.store(module.code.begin);
  slot.code_end.store(module.code.end);
  slot.module.Store(&module, sizeof module);
  slot.path.Store(path.data(), std::min(path.size(), sizeof path_ - 1));
  slot.id.store(module.id);
  last_id_.store(module.id);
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

std::optional<Module> Modules::Known(uintptr_t pc) const noexcept {
  for (uint32_t i = 1, end = std::min(last_id_.load() + 1, kCapacity); i < end;
       ++i) {
    const Slot& slot = SlotOf(i);
    if (pc < slot.code_begin.load() || pc >= slot.code_end.load()) continue;
    const std::optional<Module> module = Get(slot.id.load());
    if (module && module->code.Holds(pc) && module->IsLoaded()) return module;
  }
  return std::nullopt;
}

std::optional<Module> Modules::Holding(uintptr_t pc) noexcept {
  std::optional<Module> module = Known(pc);
  if (module || adding_.exchange(true)) return module;
  // Generated code is in no module: spend at most 1% of the time finding that.
  const int64_t started = internal::ReadNanos(CLOCK_MONOTONIC);
  if (started >= next_discovery_) {
    module = Discover(pc);
    const int64_t cost = internal::ReadNanos(CLOCK_MONOTONIC) - started;
    if (!module)
      next_discovery_ = started + 100 * std::min<int64_t>(cost, 1'000'000);
  }
  adding_.store(false);
  return module;
}

std::optional<Module> Modules::Discover(uintptr_t pc) noexcept {
  link_map nearest{};
  link_map entry{.l_next = _r_debug.r_map};
  for (int i = 0; i < 10'000 && entry.l_next != nullptr; ++i) {
    if (CopyFrom(reinterpret_cast<uintptr_t>(entry.l_next), &entry,
                 sizeof entry) != sizeof entry)
      break;
    if (entry.l_addr <= pc && entry.l_addr > nearest.l_addr) nearest = entry;
  }
  // A library's first page, with its header, lies at its bias.
  if (CopyFrom(nearest.l_addr, first_page_, kPageBytes) != kPageBytes)
    return std::nullopt;
  const auto segments = SegmentsIn(first_page_);
  Module module = Describe(nearest.l_addr, segments);
  if (!module.code.Holds(pc) || module.header != nearest.l_addr)
    return std::nullopt;
  module.fingerprint = TakeFingerprint(first_page_, segments);
  const size_t size = CopyFrom(reinterpret_cast<uintptr_t>(nearest.l_name),
                               path_, sizeof path_);
  return Add(module, {path_, strnlen(path_, size)});
}

std::optional<ModuleFile> Modules::FileOf(uint32_t id) const {
  decltype(path_) path;
  const std::optional<Module> module = Get(id);
  SlotOf(id).path.Load(path);
  if (!module || SlotOf(id).id.load() != id) return std::nullopt;
  ModuleFile file{.path = {path, strnlen(path, sizeof path)},
                  .fingerprint = module->fingerprint};
  // The main thread's link goes when that thread exits.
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
