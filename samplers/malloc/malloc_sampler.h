#ifndef JFRW_SAMPLERS_MALLOC_MALLOC_SAMPLER_H_
#define JFRW_SAMPLERS_MALLOC_MALLOC_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "samplers/core/host.h"

namespace jfrw::internal {

// What a host knows of the thread that is inside malloc or free. Neither
// function may allocate or wait.
class MallocCallers {
 public:
  virtual ~MallocCallers() = default;

  // Lends `use` the calling thread's identity, or null for the recorder's own
  // idea of it, and whether the thread is working for us.
  virtual void Identify(
      absl::FunctionRef<void(const Thread*, bool is_own)> use) noexcept = 0;

  // The stack from the frame to which `return_address` belongs.
  virtual WalkResult Walk(uintptr_t return_address,
                          std::span<Frame> frames) noexcept = 0;
};

// Whether this process has libjfrw_malloc.so.
bool HasMallocLibrary();

// What the sampler takes beyond NativeMemorySampler::PlannedMemory().
size_t PlannedMallocMemory(size_t memory_limit);

// Feeds a NativeMemorySampler from that library until the result's Stop(). If
// the program's allocator bypasses the library, it logs that as an error.
absl::StatusOr<std::shared_ptr<Sampler>> StartMallocSampler(
    std::shared_ptr<SamplerContext> context, uint64_t interval,
    std::unique_ptr<MallocCallers> callers);

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_MALLOC_MALLOC_SAMPLER_H_
