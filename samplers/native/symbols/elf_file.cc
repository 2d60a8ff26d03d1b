#include "samplers/native/symbols/elf_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/thread.h"

namespace jfrw::native {

namespace {

// The path may by now name a pipe or a terminal.
internal::Descriptor OpenRegular(const std::string& path,
                                 std::pair<dev_t, ino_t>& identity) {
  auto opened =
      internal::Descriptor::Open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  struct stat status{};
  if (!opened.ok() || fstat(opened->get(), &status) != 0 ||
      !S_ISREG(status.st_mode)) {
    return internal::Descriptor();
  }
  identity = {status.st_dev, status.st_ino};
  return *std::move(opened);
}

// The table's chains end at the last symbol.
uint64_t CountByGnuHash(const ElfFile& file, uint64_t table) {
  struct Header {
    uint32_t buckets;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
  };
  constexpr uint32_t kMostBuckets = 1 << 22;
  const auto header = file.Get<Header>(table);
  if (!header || header->buckets > kMostBuckets) return 0;
  const uint64_t start =
      table + sizeof *header + uint64_t{8} * header->filter_words;
  std::vector<uint32_t> buckets(header->buckets);
  file.Read(start, buckets.data(), 4 * buckets.size());
  uint64_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
  if (last < header->first_symbol) return 0;
  const uint64_t chains = start + 4 * buckets.size();
  while ((file.Get<uint32_t>(chains + 4 * (last - header->first_symbol))
              .value_or(1) &
          1) == 0) {
    ++last;
  }
  return last + 1;
}

}  // namespace

ElfFile ElfFile::Open(const std::string& path) {
  ElfFile file;
  file.descriptor_ = OpenRegular(path, file.identity_);
  if (!file.descriptor_.valid()) return file;
  file.path_ = path;
  file.mapped_ = MappedFile::Of(file.descriptor_.get());
  file.ReadSections();
  return file;
}

ElfFile ElfFile::Loaded(const Placement& placement) {
  // Reads through /proc, which cannot fault if the module is unloaded
  // meanwhile.
  ElfFile file;
  file.path_ =
      absl::StrCat("/proc/self/task/", internal::CurrentThreadId(), "/mem");
  file.base_ = placement.header;
  file.DescribeExports(placement);
  return file;
}

ElfFile::ElfFile(MappedFile file) : mapped_(std::move(file)) { ReadSections(); }

void ElfFile::Release() const {
  descriptor_ = internal::Descriptor();
  mapped_.DropPages();
}

bool ElfFile::Reopen() const {
  if (descriptor_.valid() || path_.empty()) return descriptor_.valid();
  std::pair<dev_t, ino_t> identity;
  internal::Descriptor opened = OpenRegular(path_, identity);
  if (identity == identity_ || !mapped_.valid())
    descriptor_ = std::move(opened);
  return descriptor_.valid();
}

size_t ElfFile::Read(uint64_t offset, void* out, size_t size) const {
  if (!Reopen()) {
    if (mapped_.valid()) return mapped_.Read(offset, out, size);
    if (offset >= image_.size()) return 0;
    return image_.copy(static_cast<char*>(out), size, offset);
  }
  ssize_t got = 0;
  do {
    got =
        pread(descriptor_.get(), out, size, static_cast<off_t>(base_ + offset));
  } while (got < 0 && errno == EINTR);
  return got < 0 ? 0 : got;
}

std::string ElfFile::Read(uint64_t offset, size_t size) const {
  std::string bytes(size, '\0');
  bytes.resize(Read(offset, bytes.data(), size));
  return bytes;
}

bool ElfFile::Matches(const Fingerprint& fingerprint) const {
  const std::string bytes = Read(fingerprint.offset, fingerprint.size);
  return !bytes.empty() && bytes.size() == fingerprint.size &&
         Fingerprint::Hash(bytes.data(), bytes.size()) == fingerprint.hash;
}

void ElfFile::ReadSections() {
  constexpr size_t kMaxSections = 1024;  // A linked file has some 40.
  const auto header = Get<Elf64_Ehdr>(0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_shnum == 0) {
    return;
  }
  section_names_ = header->e_shstrndx;
  sections_.resize(std::min<size_t>(header->e_shnum, kMaxSections));
  sections_.resize(Read(header->e_shoff, sections_.data(),
                        sections_.size() * sizeof(Elf64_Shdr)) /
                   sizeof(Elf64_Shdr));
}

// Section headers are not loaded, so this makes two from the dynamic section.
void ElfFile::DescribeExports(const Placement& placement) {
  constexpr size_t kMaxEntries = 4096;
  Elf64_Shdr symbols{.sh_type = SHT_DYNSYM, .sh_link = 1};
  Elf64_Shdr names{.sh_type = SHT_STRTAB};
  for (size_t i = 0; i < kMaxEntries; ++i) {
    const auto entry =
        Get<Elf64_Dyn>(placement.dynamic - base_ + i * sizeof(Elf64_Dyn));
    if (!entry || entry->d_tag == DT_NULL) break;
    const uint64_t value = entry->d_un.d_val;
    // The loader has added the bias, unless the section is read-only.
    const uint64_t offset =
        (value >= base_ ? value : value + placement.bias) - base_;
    if (entry->d_tag == DT_SYMTAB) symbols.sh_offset = offset;
    if (entry->d_tag == DT_STRTAB) names.sh_offset = offset;
    if (entry->d_tag == DT_STRSZ) names.sh_size = value;
    if (entry->d_tag == DT_HASH)
      symbols.sh_size =
          Get<uint32_t>(offset + 4).value_or(0) * sizeof(Elf64_Sym);
    if (entry->d_tag == DT_GNU_HASH)
      symbols.sh_size = CountByGnuHash(*this, offset) * sizeof(Elf64_Sym);
  }
  sections_ = {symbols, names};
}

std::optional<Elf64_Shdr> ElfFile::Section(uint32_t index) const {
  return index < sections_.size() ? std::optional(sections_[index])
                                  : std::nullopt;
}

std::optional<Elf64_Shdr> ElfFile::FirstSection(uint32_t type) const {
  for (uint32_t i = 0; const auto section = Section(i); ++i) {
    if (section->sh_type == type) return section;
  }
  return std::nullopt;
}

std::optional<Elf64_Shdr> ElfFile::SectionNamed(std::string_view name) const {
  constexpr uint64_t kMaxBytes = 64 << 10;
  const auto table = Section(section_names_);
  if (!table) return std::nullopt;
  const std::string names =
      Read(table->sh_offset, std::min(table->sh_size, kMaxBytes));
  for (const Elf64_Shdr& section : sections_) {
    if (section.sh_name < names.size() && name == &names[section.sh_name])
      return section;
  }
  return std::nullopt;
}

std::optional<Fingerprint> ElfFile::BuildId() const {
  constexpr uint32_t kLongest = 64;
  for (uint32_t i = 0; const auto section = Section(i); ++i) {
    if (section->sh_type != SHT_NOTE) continue;
    const auto note = Get<Elf64_Nhdr>(section->sh_offset);
    if (!note || note->n_type != NT_GNU_BUILD_ID ||
        note->n_namesz != sizeof ELF_NOTE_GNU || note->n_descsz > kLongest) {
      continue;
    }
    const auto offset = static_cast<uint32_t>(
        section->sh_offset + sizeof *note + sizeof ELF_NOTE_GNU);
    const std::string id = Read(offset, note->n_descsz);
    if (id.size() < 8) continue;
    return Fingerprint{Fingerprint::Hash(id.data(), id.size()), offset,
                       static_cast<uint32_t>(id.size())};
  }
  return std::nullopt;
}

}  // namespace jfrw::native
