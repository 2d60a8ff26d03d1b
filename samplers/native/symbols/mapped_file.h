#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_MAPPED_FILE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_MAPPED_FILE_H_

#include <cstddef>
#include <cstdint>
#include <utility>

namespace jfrw::native {

// Keeps a file readable with neither a descriptor nor a name, by a mapping of
// its first page that grows as more is read. Meant for a deleted file, which
// nobody truncates: a page is checked before it is read, but those are two
// steps.
class MappedFile {
 public:
  // These two give an invalid one if the kernel refuses.
  static MappedFile Of(int descriptor);
  // The file whose first page the loader has mapped read-only at `page`. The
  // caller keeps that from being unmapped. Needs Linux 5.13, but no privilege.
  static MappedFile FromLoadedPage(uintptr_t page);

  MappedFile() = default;
  MappedFile(MappedFile&& other) noexcept { *this = std::move(other); }
  MappedFile& operator=(MappedFile&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(readable_, other.readable_);
    return *this;
  }
  ~MappedFile();

  bool valid() const { return data_ != nullptr; }

  // Returns how many of the bytes there were. The rest of the file's last page
  // reads as zeros.
  size_t Read(uint64_t offset, void* out, size_t size);

  // Takes what was read out of the process's resident set.
  void DropPages();

 private:
  explicit MappedFile(void* page);

  char* data_ = nullptr;
  size_t size_ = 0;
  // Otherwise it has no access, so that tools that read /proc/PID/maps do not
  // take it for a library.
  bool readable_ = false;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_MAPPED_FILE_H_
