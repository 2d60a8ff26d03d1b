#include "samplers/native/symbols/find_file.h"

#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/after_fork.h"
#include "base/path.h"
#include "base/thread.h"
#include "samplers/readable.h"

namespace jfrw::native {
namespace {

std::string WithoutDeleted(absl::string_view path) {
  return std::string(absl::StripSuffix(path, " (deleted)"));
}

// A line of /proc/self/maps.
struct FileMapping {
  std::string range;  // As in /proc/self/map_files.
  bool is_writable;
  std::string path;
};

// Nothing unless the start of a file is mapped at `address`.
std::optional<FileMapping> MappingAt(uintptr_t address) {
  constexpr size_t kMaxBytes = 64 << 20;
  const std::string text =
      "\n" + internal::ReadFileStart(
                 absl::StrCat("/proc/self/task/", internal::CurrentThreadId(),
                              "/maps"),
                 kMaxBytes)
                 .value_or("");
  const size_t start =
      text.find(absl::StrCat("\n", absl::Hex(address, absl::kZeroPad8), "-"));
  if (start == std::string::npos) return std::nullopt;
  const std::string line =
      text.substr(start + 1, text.find('\n', start + 1) - start - 1);
  // Range, permissions, offset, device, inode and path.
  const std::vector<std::string> fields =
      absl::StrSplit(line, absl::MaxSplits(' ', 5));
  if (fields.size() < 6 || fields[2] != "00000000" || fields[4] == "0")
    return std::nullopt;
  return FileMapping{
      absl::StrCat(absl::Hex(address), "-",
                   absl::Hex(std::strtoull(&fields[0][fields[0].find('-') + 1],
                                           nullptr, 16))),
      fields[1].find('w') != std::string::npos,
      WithoutDeleted(absl::StripLeadingAsciiWhitespace(fields[5]))};
}

// Only while nothing can unmap the module.
MappedFile MapLoadedFile(const ModuleFile& module) {
  const uintptr_t header = module.loaded.header;
  const Fingerprint& wanted = module.fingerprint;
  uint32_t magic = 0;
  std::memcpy(&magic, ELFMAG, sizeof magic);
  const bool is_loaded =
      internal::HoldsWord(header, magic) &&
      Fingerprint::Hash(reinterpret_cast<const char*>(header + wanted.offset),
                        wanted.size) == wanted.hash;
  return is_loaded ? MappedFile::FromLoadedPage(header) : MappedFile();
}

MappedFile RecoverFile(const ModuleFile& module) {
  if (module.loaded.pinned) return MapLoadedFile(module);
  // dlclose() unmaps under the lock that dl_iterate_phdr() holds. In a forked
  // child, that lock may be held for ever.
  if (internal::IsForkedChild()) return {};
  struct Search {
    const ModuleFile& module;
    MappedFile file;
  } search{module};
  dl_iterate_phdr(
      [](dl_phdr_info*, size_t, void* data) {
        auto& self = *static_cast<Search*>(data);
        self.file = MapLoadedFile(self.module);
        return 1;
      },
      &search);
  return std::move(search.file);
}

// The checksum that a .gnu_debuglink holds.
uint32_t Crc32Of(const ElfFile& file) {
  static constexpr auto kTable = [] {
    std::array<uint32_t, 256> table{};
    for (uint32_t byte = 0; byte < table.size(); ++byte) {
      table[byte] = byte;
      for (int bit = 0; bit < 8; ++bit)
        table[byte] = table[byte] >> 1 ^ table[byte] % 2 * 0xEDB88320;
    }
    return table;
  }();
  uint32_t crc = UINT32_MAX;
  for (uint64_t offset = 0;;) {
    const std::string bytes = file.Read(offset, 64 << 10);
    if (bytes.empty()) return ~crc;
    for (const char byte : bytes)
      crc = kTable[static_cast<uint8_t>(crc ^ byte)] ^ crc >> 8;
    offset += bytes.size();
  }
}

}  // namespace

std::string RealPath(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  if (realpath(path.c_str(), real.data()) != nullptr) {
    return real.substr(0, real.find('\0'));
  }
  // A link in /proc to a file that is gone.
  const ssize_t size = readlink(path.c_str(), real.data(), real.size());
  return size > 0 ? WithoutDeleted(real.substr(0, size)) : path;
}

std::optional<ElfFile> FindModuleFile(const ModuleFile& module,
                                      std::string& path) {
  path = module.path;
  ElfFile file =
      module.image.empty() ? ElfFile::Open(module.path) : ElfFile(module.image);
  const auto is_it = [&](ElfFile candidate) {
    file = std::move(candidate);
    return file.Matches(module.fingerprint);
  };
  if (file.Matches(module.fingerprint)) return file;
  if (module.loaded.header == 0) return std::nullopt;
  if (const auto mapping = MappingAt(module.loaded.header)) {
    path = mapping->path;
    // Only root may open what is in map_files.
    if (is_it(ElfFile::Open(path)) ||
        is_it(ElfFile::Open("/proc/self/map_files/" + mapping->range)) ||
        (!mapping->is_writable && is_it(ElfFile(RecoverFile(module))))) {
      return file;
    }
  }
  if (is_it(ElfFile::Loaded(module.loaded))) return file;
  return std::nullopt;
}

std::optional<ElfFile> FindDebugFile(const ElfFile& file,
                                     const std::string& path,
                                     const std::string& debug_directory) {
  std::vector<std::string> candidates;
  const std::optional<Fingerprint> id = file.BuildId();
  if (id) {
    std::string name = absl::BytesToHexString(file.Read(id->offset, id->size));
    name.insert(std::min<size_t>(name.size(), 2), "/");
    candidates.push_back(
        absl::StrCat(debug_directory, "/.build-id/", name, ".debug"));
  }
  // A base name, padding and a checksum.
  std::optional<uint32_t> crc;
  const auto link = file.SectionNamed(".gnu_debuglink");
  if (link && link->sh_size >= 8 && link->sh_size <= PATH_MAX) {
    crc = file.Get<uint32_t>(link->sh_offset + link->sh_size - 4);
    std::string name = file.Read(link->sh_offset, link->sh_size - 4);
    name.resize(std::strlen(name.c_str()));
    const std::string folder = internal::FolderOf(RealPath(path));
    // Where GDB looks.
    for (const std::string& place :
         {folder, folder + ".debug/", debug_directory + folder}) {
      candidates.push_back(place + name);
    }
  }
  for (const std::string& candidate : candidates) {
    ElfFile debug = ElfFile::Open(candidate);
    if (!debug.FirstSection(SHT_SYMTAB)) continue;
    const std::optional<Fingerprint> debug_id = debug.BuildId();
    if (id && debug_id ? id->hash == debug_id->hash
                       : crc && crc == Crc32Of(debug)) {
      return debug;
    }
  }
  return std::nullopt;
}

}  // namespace jfrw::native
