#ifndef JFRW_SAMPLERS_CPU_KERNEL_SYMBOLS_H_
#define JFRW_SAMPLERS_CPU_KERNEL_SYMBOLS_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "recorder/frame_resolver.h"

namespace jfrw::internal {

// A frame at an address in the kernel. No host's frame has this detail.
constexpr Frame KernelFrame(uint64_t address) {
  return {address, uint64_t{0xFE} << 56};
}

// The names of the kernel's functions, as they were when it was read.
class KernelSymbols {
 public:
  // Fails if the kernel hides its addresses, or the table is over `max_bytes`.
  static absl::StatusOr<std::shared_ptr<const KernelSymbols>> Read(
      size_t max_bytes, const char* path = "/proc/kallsyms");

  // Empty if no function is there.
  std::string_view NameAt(uint64_t address) const;

  size_t bytes() const {
    return sizeof(uint64_t) * functions_.size() + names_.size();
  }

 private:
  absl::Status ReadLines(size_t max_bytes, const char* path);
  void AddLine(std::string_view line);

  // Sorted. The low 40 bits of an address, over 24 of an offset in `names_`.
  std::vector<uint64_t> functions_;
  std::string names_;  // Each ends in NUL.
};

// Names kernel frames, and leaves the others to `host`.
std::shared_ptr<FrameResolver> WithKernelNames(
    std::shared_ptr<FrameResolver> host,
    std::shared_ptr<const KernelSymbols> symbols);

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CPU_KERNEL_SYMBOLS_H_
