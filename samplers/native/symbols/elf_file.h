#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_

#include <elf.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/descriptor.h"
#include "samplers/native/module_file.h"

namespace jfrw::native {

// Reads an ELF file, whatever its bytes are. It is never mapped, because a
// mapped file that shrinks raises SIGBUS.
class ElfFile {
 public:
  // A file that cannot be opened reads as empty.
  static ElfFile Open(const std::string& path);
  // `image` must outlive this.
  explicit ElfFile(std::string_view image) : image_(image) { ReadSections(); }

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
  // Says where the build id is.
  std::optional<Fingerprint> BuildId() const;

 private:
  void ReadSections();

  std::string_view image_;
  internal::Descriptor descriptor_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_ELF_FILE_H_
