#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_

#include <elf.h>
#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/descriptor.h"
#include "samplers/native/module_file.h"
#include "samplers/native/symbols/mapped_file.h"

namespace jfrw::native {

// Reads an ELF file, whatever its bytes are. Inside a host, use it only on a
// DescriptorThread.
class ElfFile {
 public:
  // A file that cannot be opened reads as empty. One that is later deleted or
  // replaced can still be read.
  static ElfFile Open(const std::string& path);
  // A module as it lies in memory, where only its exported symbols are.
  static ElfFile Loaded(const Placement& placement);
  explicit ElfFile(MappedFile file);
  // `image` must outlive this.
  explicit ElfFile(std::string_view image) : image_(image) { ReadSections(); }

  // Gives up the descriptor, or the pages read, until the next Read().
  void Release() const;

  // Returns how many of the bytes there were.
  size_t Read(uint64_t offset, void* out, size_t size) const;
  std::string Read(uint64_t offset, size_t size) const;
  template <typename T>
  std::optional<T> Get(uint64_t offset) const {
    T value;
    if (Read(offset, &value, sizeof value) != sizeof value) return std::nullopt;
    return value;
  }

  bool Matches(const Fingerprint& fingerprint) const;
  std::optional<Elf64_Shdr> Section(uint32_t index) const;
  std::optional<Elf64_Shdr> FirstSection(uint32_t type) const;
  std::optional<Elf64_Shdr> SectionNamed(std::string_view name) const;
  // Says where the build id is.
  std::optional<Fingerprint> BuildId() const;

 private:
  ElfFile() = default;

  // Whether `path_` still leads to the file, which is then open.
  bool Reopen() const;
  void ReadSections();
  void DescribeExports(const Placement& placement);

  std::string_view image_;
  // Reading by descriptor is preferred: a mapped file that shrinks raises
  // SIGBUS.
  std::string path_;
  uint64_t base_ = 0;  // Added to offsets in it.
  std::pair<dev_t, ino_t> identity_;
  mutable internal::Descriptor descriptor_;
  mutable MappedFile mapped_;
  uint32_t section_names_ = 0;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_
