#include "base/mapping.h"

#include <sys/mman.h>

#include "absl/strings/str_cat.h"
#include "base/status.h"

namespace jfrw::internal {

absl::StatusOr<Mapping> Mapping::Anonymous(size_t size) {
  return Create(size, MAP_NORESERVE);
}

absl::StatusOr<Mapping> Mapping::Resident(size_t size) {
  return Create(size, MAP_POPULATE);
}

absl::StatusOr<Mapping> Mapping::Create(size_t size, int flags) {
  void* data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
  if (data == MAP_FAILED) {
    const int error = errno;
    return SystemError(absl::StrCat("cannot map ", size, " bytes"), error);
  }
  // A huge page would make the first touch cost 2 MiB.
  madvise(data, size, MADV_NOHUGEPAGE);
  return Mapping(data, size);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace jfrw::internal
