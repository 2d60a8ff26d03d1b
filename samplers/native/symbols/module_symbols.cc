#include "samplers/native/symbols/module_symbols.h"

#include <algorithm>
#include <utility>

#include "samplers/native/symbols/find_file.h"
#include "samplers/native/symbols/xz.h"

namespace jfrw::native {
namespace {

Fingerprint OfHeader(const ElfFile& file) {
  const std::string header = file.Read(0, sizeof(Elf64_Ehdr));
  return {Fingerprint::Hash(header.data(), header.size()), 0,
          sizeof(Elf64_Ehdr)};
}

}  // namespace

ModuleSymbols::ModuleSymbols(ModuleFile module,
                             const std::string& debug_directory,
                             MemoryBudget* memory)
    : module_(std::move(module)),
      memory_(memory),
      table_file_(module_.fingerprint) {
  std::string path;
  std::optional<ElfFile> file = FindModuleFile(module_, path);
  if (!file) return;
  if (file->FirstSection(SHT_SYMTAB)) {
    table_.emplace(*std::move(file), SHT_SYMTAB, memory_);
  } else if (auto debug = FindDebugFile(*file, path, debug_directory)) {
    table_file_ = debug->BuildId().value_or(OfHeader(*debug));
    table_.emplace(*std::move(debug), SHT_SYMTAB, memory_);
  } else {
    UnpackDebugData(*file);
    table_.emplace(*std::move(file), SHT_DYNSYM, memory_);
  }
}

ModuleSymbols::~ModuleSymbols() {
  if (memory_ != nullptr) memory_->Release(debug_data_.size());
}

void ModuleSymbols::UnpackDebugData(const ElfFile& file) {
  constexpr size_t kMaxBytes = 256 << 20;
  const size_t limit = std::min(
      memory_ != nullptr ? memory_->unreserved() : SIZE_MAX, kMaxBytes);
  const auto section = file.SectionNamed(".gnu_debugdata");
  if (!section || section->sh_size > limit) return;
  std::string image =
      DecompressXz(file.Read(section->sh_offset, section->sh_size), limit);
  if (image.empty() ||
      (memory_ != nullptr && !memory_->TryReserve(image.size())))
    return;
  debug_data_ = std::move(image);
  debug_table_.emplace(ElfFile(debug_data_), SHT_SYMTAB, memory_);
}

bool ModuleSymbols::IsCurrent() const {
  return table_ ? table_->file().Matches(table_file_)
                : !ElfFile::Open(module_.path).Matches(module_.fingerprint);
}

std::string ModuleSymbols::NameAt(uint64_t address, bool starts_function) {
  if (!table_) return {};
  SymbolTable::Match match = table_->At(address, starts_function);
  if (!match.is_sized && debug_table_) {
    SymbolTable::Match other = debug_table_->At(address, starts_function);
    if (other.is_sized || match.name.empty()) match = std::move(other);
  }
  return std::move(match.name);
}

std::vector<const SymbolTable*> ModuleSymbols::tables() const {
  std::vector<const SymbolTable*> tables;
  if (table_) tables.push_back(&*table_);
  if (debug_table_) tables.push_back(&*debug_table_);
  return tables;
}

void ModuleSymbols::Release() const {
  if (table_) table_->file().Release();
}

}  // namespace jfrw::native
