#include "samplers/native/symbols/symbolizer.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "samplers/native/symbols/demangle.h"

namespace jfrw::native {
namespace {

std::string BaseName(std::string path) {
  if (path.starts_with("/proc/self/") && path.ends_with("/exe")) {
    constexpr std::string_view kDeleted = " (deleted)";
    std::string target(PATH_MAX, '\0');
    const ssize_t size = readlink(path.c_str(), target.data(), target.size());
    if (size > 0) path = target.substr(0, size);
    if (path.ends_with(kDeleted)) path.resize(path.size() - kDeleted.size());
  }
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

Symbolizer::Symbolizer(MemoryBudget* memory, std::string debug_directory)
    : memory_(memory), debug_directory_(std::move(debug_directory)) {}

SymbolTable* Symbolizer::Open(const ModuleFile& module) {
  ElfFile file =
      module.image.empty() ? ElfFile::Open(module.path) : ElfFile(module.image);
  Fingerprint own = module.fingerprint;
  if (!file.Matches(own)) return nullptr;
  uint32_t type = file.FirstSection(SHT_SYMTAB) ? SHT_SYMTAB : SHT_DYNSYM;
  if (const auto id = type == SHT_DYNSYM ? file.BuildId() : std::nullopt) {
    std::string name = absl::BytesToHexString(file.Read(id->offset, id->size));
    name.insert(std::min<size_t>(name.size(), 2), "/");
    ElfFile debug = ElfFile::Open(
        absl::StrCat(debug_directory_, "/.build-id/", name, ".debug"));
    const auto debug_id = debug.BuildId();
    if (debug_id && debug_id->hash == id->hash &&
        debug.FirstSection(SHT_SYMTAB)) {
      file = std::move(debug);
      own = *debug_id;
      type = SHT_SYMTAB;
    }
  }
  if (open_.size() == kMostOpenFiles) open_.pop_back();
  open_.push_front(
      {module.fingerprint, module.path, own,
       std::make_unique<SymbolTable>(std::move(file), type, memory_)});
  return open_.front().table.get();
}

SymbolTable* Symbolizer::TableOf(const ModuleFile& module) {
  const auto known = std::ranges::find_if(open_, [&](const OpenFile& open) {
    return open.module == module.fingerprint && open.path == module.path;
  });
  if (known == open_.end()) return Open(module);
  // A file can be overwritten in place while it is open.
  if (!known->table->file().Matches(known->own)) {
    open_.erase(known);
    return Open(module);
  }
  open_.splice(open_.begin(), open_, known);
  return known->table.get();
}

Symbolizer::Name Symbolizer::Find(const ModuleFile& file, uint64_t address) {
  SymbolTable* const table = TableOf(file);
  module_ = BaseName(file.path);
  function_ = table != nullptr ? Demangle(table->NameAt(address)) : "";
  return {module_, function_};
}

}  // namespace jfrw::native
