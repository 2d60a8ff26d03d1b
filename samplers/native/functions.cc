#include "samplers/native/functions.h"

#include <link.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/descriptor_thread.h"
#include "base/status.h"
#include "samplers/native/eh_frame.h"
#include "samplers/native/go_tables.h"
#include "samplers/native/native_stacks.h"
#include "samplers/native/stubs.h"
#include "samplers/native/symbols/function_parts.h"
#include "samplers/native/unwinder.h"

namespace jfrw::native {

namespace {

struct Loaded {
  Module module;
  ModuleFile file;
};

// In the order in which the loader searches them.
std::vector<Loaded> ListModules(Modules& modules) {
  struct Listing {
    Modules& modules;
    std::vector<uint32_t> ids;
  } listing{modules, {}};
  // The callback holds the loader's lock, so it must not throw.
  listing.ids.reserve(Modules::kCapacity);
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t /*size*/, void* data) {
        auto& [table, ids] = *static_cast<Listing*>(data);
        const auto module = table.Find({info->dlpi_addr,
                                        {info->dlpi_phdr, info->dlpi_phnum},
                                        info->dlpi_name});
        if (module) ids.push_back(module->id);
        return ids.size() == ids.capacity() ? 1 : 0;
      },
      &listing);
  std::vector<Loaded> loaded;
  for (const uint32_t id : listing.ids) {
    const std::optional<Module> module = modules.Get(id);
    std::optional<ModuleFile> file = modules.FileOf(id);
    if (module && file) loaded.push_back({*module, *std::move(file)});
  }
  return loaded;
}

void AddParts(const Module& module, const FunctionParts& found, Function& to) {
  for (const auto& [start, size] : found.parts)
    to.parts.insert({module.fingerprint.hash, start, size});
}

// With `as_loader`, only the first definition that is exported.
absl::Status AddNamed(std::span<const Loaded> modules, std::string_view name,
                      bool as_loader, Function& to) {
  for (const auto& [module, file] : modules) {
    const FunctionParts found =
        PartsNamed(ModuleSymbols(file, kDebugDirectory, nullptr), name);
    if (as_loader && !found.is_exported) continue;
    if (found.is_indirect) {
      return absl::InvalidArgumentError(absl::StrCat(
          internal::Quote(name),
          " is an indirect function; give the address that dlsym() returns"));
    }
    AddParts(module, found, to);
    if (as_loader) break;
  }
  if (!to.parts.empty()) return absl::OkStatus();
  return absl::NotFoundError(
      absl::StrCat("no loaded file has a function with the symbol ",
                   internal::Quote(name), "; its file may be stripped"));
}

absl::Status AddAt(std::span<const Loaded> modules, uintptr_t address,
                   Function& to) {
  constexpr int kMaxStubs = 4;
  for (int i = 0; i < kMaxStubs; ++i) {
    const auto holder = std::ranges::find_if(modules, [&](const Loaded& each) {
      return each.module.code.Holds(address);
    });
    if (holder == modules.end()) break;
    const Module& module = holder->module;
    FunctionParts found =
        PartsAt(ModuleSymbols(holder->file, kDebugDirectory, nullptr),
                address - module.bias);
    if (const uintptr_t target =
            found.parts.empty() ? TargetOfStub(address) : 0) {
      if (!IsLazyBinding(target)) {
        address = target;
        continue;
      }
      if (found.import.empty()) break;
      return AddNamed(modules, found.import, /*as_loader=*/true, to);
    }
    if (const auto rule =
            FindRule(module.tables, module.eh_frame_index, address))
      found.parts.push_back({rule->function - module.bias, 1});
    if (const auto go = FindGoFunction(TablesOf(module.go_module), address))
      found.parts.push_back({go->start - module.bias, 1});
    AddParts(module, found, to);
    break;
  }
  if (!to.parts.empty()) return absl::OkStatus();
  return absl::NotFoundError(absl::StrCat(
      "no function of a loaded file is known at 0x", absl::Hex(address)));
}

}  // namespace

bool Function::Contains(Frame frame) const noexcept {
  if (!NativeStacks::IsNative(frame) || (frame.detail & kInPerfMap) != 0)
    return false;
  return std::ranges::any_of(parts, [&](const Part& part) {
    if (frame.id - part.start >= part.size) return false;
    // Not by its id: a module can have several.
    const auto module = modules->Get(static_cast<uint32_t>(frame.detail));
    return module && module->fingerprint.hash == part.build;
  });
}

template <typename Search>
absl::StatusOr<const Function*> Functions::Keep(Search search) {
  JFRW_RETURN_IF_ERROR(process_.Check());
  const std::vector<Loaded> loaded = ListModules(modules_);
  Function function{&modules_, {}};
  JFRW_RETURN_IF_ERROR(
      internal::WithOwnDescriptors([&] { return search(loaded, function); }));
  const std::lock_guard lock(mutex_);
  return &*found_.insert(std::move(function)).first;
}

absl::StatusOr<const Function*> Functions::Named(std::string_view name) {
  if (name.empty() || name.size() > kMaxSymbolBytes)
    return absl::InvalidArgumentError("a symbol has from 1 to 4096 bytes");
  return Keep([&](std::span<const Loaded> loaded, Function& to) {
    return AddNamed(loaded, name, /*as_loader=*/false, to);
  });
}

absl::StatusOr<const Function*> Functions::At(uintptr_t address) {
  return Keep([&](std::span<const Loaded> loaded, Function& to) {
    return AddAt(loaded, address, to);
  });
}

}  // namespace jfrw::native
