#include "tools/cli/record/platform.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/descriptor.h"

namespace jfrw::cli {
namespace {

// Empty unless `start` is that of an ELF file.
std::string ProcessorOf(std::string_view start) {
  Elf32_Ehdr header{};  // Elf64_Ehdr has the fields that we read in its place.
  if (!start.starts_with(ELFMAG) || start.size() < sizeof header) return "";
  std::memcpy(&header, start.data(), sizeof header);
  if (header.e_ident[EI_DATA] != ELFDATA2LSB) return "a big-endian processor";
  const bool is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
  switch (header.e_machine) {
    case EM_X86_64:
      return is_64_bit ? "x86-64" : "x32";
    case EM_AARCH64:
      return is_64_bit ? "aarch64" : "32-bit Arm";
    case EM_386:
      return "32-bit x86";
    case EM_ARM:
      return "32-bit Arm";
    default:
      return absl::StrCat("ELF machine ", header.e_machine);
  }
}

// Shorter than `size` if the file ends first.
std::string ReadAt(const internal::Descriptor& file, uint64_t offset,
                   size_t size) {
  std::string bytes(size, '\0');
  const ssize_t count =
      pread(file.get(), bytes.data(), size, static_cast<off_t>(offset));
  bytes.resize(count < 0 ? 0 : count);
  return bytes;
}

template <typename T>
std::optional<T> ReadStruct(const internal::Descriptor& file, uint64_t offset) {
  const std::string bytes = ReadAt(file, offset, sizeof(T));
  if (bytes.size() != sizeof(T)) return std::nullopt;
  T value{};
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

// The path of a 64-bit program's dynamic loader. Empty if it has none.
std::string LoaderOf(const internal::Descriptor& file) {
  const auto header = ReadStruct<Elf64_Ehdr>(file, 0);
  if (!header || header->e_ident[EI_CLASS] != ELFCLASS64) return "";
  for (size_t i = 0; i < header->e_phnum; ++i) {
    const auto segment =
        ReadStruct<Elf64_Phdr>(file, header->e_phoff + i * sizeof(Elf64_Phdr));
    if (!segment) break;
    if (segment->p_type != PT_INTERP) continue;
    const std::string path = ReadAt(file, segment->p_offset, 4096);
    return path.substr(0, path.find('\0'));
  }
  return "";
}

// By the name of a loader or a C library. Debian calls musl's file libc.so.
std::optional<Libc> LibcNamed(std::string_view name) {
  if (name.starts_with("ld-musl-") || name == "libc.so") return Libc::kMusl;
  if (name.starts_with("ld-linux") || name == "libc.so.6" ||
      name.starts_with("libc-2.")) {
    return Libc::kGlibc;
  }
  return std::nullopt;
}

// Alpine's compatibility packages put musl's loader in the place of glibc's, or
// a stub that runs it. Either has that name in it.
bool LeadsToMusl(const std::string& loader) {
  return absl::StrContains(
      internal::ReadFileStart(loader, 4 << 20).value_or(""), "/ld-musl-");
}

Platform ReadPlatform(const std::string& path, int scripts_left) {
  if (struct stat status{};
      stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return {};
  }
  const internal::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  const std::string start = ReadAt(file, 0, 256);
  if (start.starts_with("#!") && scripts_left > 0) {
    const std::vector<std::string> words = absl::StrSplit(
        start.substr(2), absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
    return words.empty() ? Platform()
                         : ReadPlatform(words[0], scripts_left - 1);
  }
  Platform platform{.processor = ProcessorOf(start)};
  if (platform.processor.empty()) return platform;
  // A loader has no loader, and can be run as a program.
  std::string loader = LoaderOf(file);
  if (loader.empty()) loader = path;
  platform.libc = LibcNamed(loader.substr(loader.rfind('/') + 1));
  if (platform.libc == Libc::kGlibc && LeadsToMusl(loader))
    platform.libc = Libc::kMusl;
  return platform;
}

}  // namespace

// The linker's name for our own ELF header.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char __ehdr_start[];

std::string OwnProcessor() {
  return ProcessorOf({__ehdr_start, sizeof(Elf64_Ehdr)});
}

Platform PlatformOfProgram(const std::string& path) {
  constexpr int kMaxNestedScripts = 5;  // As in Linux.
  return ReadPlatform(path, kMaxNestedScripts);
}

Platform PlatformOfJvm(const Target& target) {
  Platform platform;
  std::string jvm;
  for (const MappedFile& file :
       target.MappedFiles().value_or(std::vector<MappedFile>())) {
    if (file.name() == "libjvm.so" && !file.deleted) jvm = file.path;
    // A JVM for glibc on Alpine also maps musl, for the libraries it finds
    // there.
    if (const auto libc = LibcNamed(file.name());
        libc && platform.libc != Libc::kGlibc) {
      platform.libc = libc;
    }
  }
  // Under user-mode emulation the program is the emulator, so it comes second.
  if (!jvm.empty()) platform.processor = ProcessorOf(target.ReadFile(jvm));
  if (platform.processor.empty())
    platform.processor =
        PlatformOfProgram(PathOf(target.proc) + "/exe").processor;
  return platform;
}

}  // namespace jfrw::cli
