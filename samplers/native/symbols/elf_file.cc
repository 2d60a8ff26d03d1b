#include "samplers/native/symbols/elf_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace jfrw::native {

ElfFile ElfFile::Open(const std::string& path) {
  ElfFile file({});
  // The path may by now name a pipe or a terminal.
  auto opened =
      internal::Descriptor::Open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (opened.ok()) file.descriptor_ = *std::move(opened);
  file.ReadSections();
  return file;
}

size_t ElfFile::Read(uint64_t offset, void* out, size_t size) const {
  if (!descriptor_.valid()) {
    if (offset >= image_.size()) return 0;
    return image_.copy(static_cast<char*>(out), size, offset);
  }
  ssize_t got = 0;
  do {
    got = pread(descriptor_.get(), out, size, static_cast<off_t>(offset));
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
  constexpr size_t kMostSections = 1024;  // A linked file has some 40.
  const auto header = Get<Elf64_Ehdr>(0);
  if (!header || std::memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
      header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_shnum == 0) {
    return;
  }
  sections_.resize(std::min<size_t>(header->e_shnum, kMostSections));
  sections_.resize(Read(header->e_shoff, sections_.data(),
                        sections_.size() * sizeof(Elf64_Shdr)) /
                   sizeof(Elf64_Shdr));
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
