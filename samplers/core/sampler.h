#ifndef JFRW_SAMPLERS_CORE_SAMPLER_H_
#define JFRW_SAMPLERS_CORE_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <string>

namespace jfrw::internal {

struct SamplerStatistics {
  uint64_t events = 0;  // That hold a stack.
  std::string summary;  // For `status`, such as "12 lock waits".
};

// What a session needs of a sampler. Hot paths stay in the concrete classes. A
// sampler that has something under way writes it from Recorder::OnFlush().
class Sampler {
 public:
  virtual ~Sampler() = default;

  // Writes its last accounts, and samples no more. Repeats do nothing.
  virtual void Stop() noexcept = 0;

  virtual SamplerStatistics statistics() const = 0;
};

// The floor of an account that needs `bytes_per_thread`. At the default memory
// limit it is enough for 10,000 threads and the runtime's own.
constexpr size_t FloorForThreads(size_t memory_limit, size_t bytes_per_thread) {
  // The first 3 MiB of a limit go to what does not shrink with it.
  constexpr size_t kFixedBytes = size_t{3} << 20;
  constexpr size_t kLimitPerThread = 2900;
  return (memory_limit - kFixedBytes) / kLimitPerThread * bytes_per_thread;
}

}  // namespace jfrw::internal

#endif  // JFRW_SAMPLERS_CORE_SAMPLER_H_
