#include "samplers/native/symbols/mapped_file.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "samplers/readable.h"

namespace jfrw::native {

using internal::kPageBytes;

MappedFile::MappedFile(void* page)
    : data_(page == MAP_FAILED ? nullptr : static_cast<char*>(page)),
      size_(kPageBytes) {}

MappedFile::~MappedFile() {
  if (valid()) munmap(data_, size_);
}

MappedFile MappedFile::Of(int descriptor) {
  return MappedFile(
      mmap(nullptr, kPageBytes, PROT_NONE, MAP_PRIVATE, descriptor, 0));
}

MappedFile MappedFile::FromLoadedPage(uintptr_t page) {
  // MREMAP_DONTUNMAP moves the page to a second mapping of the same file. The
  // first mapping stays, and reads the page from the file again.
  constexpr long kDontUnmap = 4;
  const size_t size = getpagesize();  // All of it moves, and may be patched.
  auto* const copy = reinterpret_cast<void*>(
      syscall(SYS_mremap, page, size, size, MREMAP_MAYMOVE | kDontUnmap, 0L));
  if (copy == MAP_FAILED) return {};
  if (!internal::IsReadable(page) ||
      std::memcmp(copy, reinterpret_cast<void*>(page), size) != 0) {
    // A debugger or the like has patched the page, so move it back.
    syscall(SYS_mremap, copy, size, size, long{MREMAP_MAYMOVE | MREMAP_FIXED},
            page);
    return {};
  }
  mprotect(copy, size, PROT_NONE);
  return MappedFile(copy);
}

size_t MappedFile::Read(uint64_t offset, void* out, size_t size) {
  constexpr uint64_t kLargestFile = uint64_t{1} << 36;
  if (offset > kLargestFile || size > kLargestFile) return 0;
  if (offset + size > size_) {
    const size_t larger = std::bit_ceil(offset + size);
    void* const moved = mremap(data_, size_, larger, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return 0;
    data_ = static_cast<char*>(moved);
    size_ = larger;
  }
  if (!readable_) readable_ = mprotect(data_, size_, PROT_READ) == 0;
  size_t done = 0;
  while (done < size) {
    const char* const from = data_ + offset + done;
    if (!internal::IsReadable(reinterpret_cast<uintptr_t>(from))) break;
    const size_t part =
        std::min(size - done, kPageBytes - (offset + done) % kPageBytes);
    std::memcpy(static_cast<char*>(out) + done, from, part);
    done += part;
  }
  return done;
}

void MappedFile::DropPages() {
  if (!std::exchange(readable_, false)) return;
  madvise(data_, size_, MADV_DONTNEED);
  mprotect(data_, size_, PROT_NONE);
}

}  // namespace jfrw::native
