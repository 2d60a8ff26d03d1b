#include "tools/cli/push/release_memory.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/libc.h"

namespace jfrw::cli {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as
// numbers.
int ReleaseCode(dl_phdr_info* module, size_t /*size*/, void* /*unused*/) {
  const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
  for (const auto& segment : segments) {
    if (segment.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(
             module->dlpi_addr + segment.p_vaddr);
         entry->d_tag != DT_NULL; ++entry) {
      // Relocated code differs from its file.
      if (entry->d_tag == DT_TEXTREL ||
          (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_TEXTREL) != 0))
        return 0;
    }
  }
  const uintptr_t page = sysconf(_SC_PAGESIZE);
  for (const auto& segment : segments) {
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    const uintptr_t begin = (start + page - 1) / page * page;
    const uintptr_t end = (start + segment.p_filesz) / page * page;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 &&
        begin < end)
      madvise(reinterpret_cast<void*>(begin), end - begin, MADV_DONTNEED);
  }
  return 0;
}
// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

void ReleaseMemory() {
  internal::TrimMalloc();
  dl_iterate_phdr(ReleaseCode, nullptr);
}

}  // namespace jfrw::cli
