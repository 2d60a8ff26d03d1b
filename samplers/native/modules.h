#ifndef JFRW_SAMPLERS_NATIVE_MODULES_H_
#define JFRW_SAMPLERS_NATIVE_MODULES_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "base/mapping.h"
#include "samplers/native/dwarf_reader.h"
#include "samplers/native/foreign_memory.h"
#include "samplers/native/loaded_objects.h"
#include "samplers/native/module_file.h"

namespace jfrw::native {

// A program or library as it lies in memory.
struct Module {
  // Whether it is still there, given that the calling thread is running code
  // within `code` or passes `foreign`. Async-signal-safe; a system call if not
  // pinned.
  bool IsLoaded(ForeignMemory* foreign = nullptr) const noexcept;

  uint32_t id = 0;  // Rises from 1.
  bool pinned = false;
  uintptr_t bias = 0;  // Added to the addresses in its file.
  uintptr_t header = 0;
  Extent code;
  Extent tables;  // The segment with .eh_frame.
  uintptr_t eh_frame_index = 0;
  uintptr_t dynamic = 0;
  uintptr_t go_module = 0;  // Go's runtime.moduledata, or 0.
  Fingerprint fingerprint;
  // A word of the first page that other modules are unlikely to have.
  uint32_t marker_offset = 0;
  uint32_t marker = 0;
};

// The modules of this process. It takes none of the loader's locks, which a
// forked child may have inherited, and keeps nothing loaded. A module is added
// when a walk first reaches its code. The latest kCapacity are remembered.
class Modules {
 public:
  static constexpr uint32_t kCapacity = 1024;
  static size_t MemorySize();

  // `memory` is zeroed. The modules that hold the addresses in `pinned` are
  // never unloaded, nor are the program, the C library and our own.
  Modules(internal::Mapping memory, std::span<const uintptr_t> pinned);

  // These two are async-signal-safe. `foreign` is for a `pc` of another thread.
  std::optional<Module> Get(uint32_t id) const noexcept;
  std::optional<Module> FindByPc(uintptr_t pc,
                                 ForeignMemory* foreign = nullptr) noexcept;

  // The caller keeps `object` from being unloaded.
  std::optional<Module> Find(const LoadedObject& object) noexcept;

  std::optional<ModuleFile> FileOf(uint32_t id) const;

 private:
  struct Slot;

  Slot& SlotOf(uint32_t id) const noexcept;
  std::optional<Module> FindCached(
      uintptr_t pc, ForeignMemory* foreign = nullptr) const noexcept;
  std::optional<Module> Discover(uintptr_t pc, ForeignMemory* foreign) noexcept;
  Module Add(Module module, std::string_view path) noexcept;

  const internal::Mapping memory_;
  std::atomic<uint32_t> last_id_{0};
  std::atomic<int64_t> next_search_{0};  // On CLOCK_MONOTONIC.
  std::atomic<int64_t> next_foreign_search_{0};
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_MODULES_H_
