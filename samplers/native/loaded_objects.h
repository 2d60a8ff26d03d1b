// Finds the programs and libraries that the loader has mapped, without its
// locks. Everything here is async-signal-safe.
#ifndef JFRW_SAMPLERS_NATIVE_LOADED_OBJECTS_H_
#define JFRW_SAMPLERS_NATIVE_LOADED_OBJECTS_H_

#include <elf.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "samplers/native/foreign_memory.h"

namespace jfrw::native {

// Valid while the object stays loaded.
struct LoadedObject {
  uintptr_t bias = 0;
  std::span<const Elf64_Phdr> segments;
  std::string_view path;
};

LoadedObject MainProgram() noexcept;
std::optional<LoadedObject> Vdso() noexcept;

// The library that holds `address`. The caller keeps it from being unloaded, as
// a thread does that is running its code. Or else it passes `foreign`, and the
// result points to what that has kept.
std::optional<LoadedObject> FindObject(
    uintptr_t address, ForeignMemory* foreign = nullptr) noexcept;

// From glibc 2.35 the loader has an index for FindObject(). Before that, and on
// musl, it calls SearchLinkMaps(), which makes a system call for each library.
bool LoaderHasIndex() noexcept;
std::optional<LoadedObject> SearchLinkMaps(
    uintptr_t address, ForeignMemory* foreign = nullptr) noexcept;

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_LOADED_OBJECTS_H_
