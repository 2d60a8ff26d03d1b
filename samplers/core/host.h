#ifndef JFRW_SAMPLERS_CORE_HOST_H_
#define JFRW_SAMPLERS_CORE_HOST_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "recorder/recorder.h"
#include "samplers/core/sampler.h"
#include "samplers/core/thread_registry.h"
#include "samplers/stack_walker.h"

namespace jfrw {

struct AllocationSamplerOptions;
struct LockSamplerOptions;

namespace internal {

class WallSamples;

// How the stacks of one session are taken and named.
struct Stacks {
  std::shared_ptr<StackWalker> walker;
  std::shared_ptr<FrameResolver> resolver;
  std::shared_ptr<const ThreadNameSource> thread_names;  // May be null.
};

// What the samplers of one session share. The host's callbacks share in owning
// it, since one may still be running when the session ends. A callback that
// blocks lets go of it first.
struct SamplerContext {
  SamplerContext(Stacks made, std::unique_ptr<Recorder> started)
      : stacks(std::move(made)),
        recorder(std::move(started)),
        threads(*recorder, stacks.thread_names.get()) {}

  const Stacks stacks;
  const std::unique_ptr<Recorder> recorder;
  ThreadRegistry threads;
};

// A host's side of one session. Calls do not overlap.
class Sources {
 public:
  virtual ~Sources() = default;

  virtual Stacks stacks() const = 0;
  // What the stacks and the host's own floors take of the memory limit.
  virtual size_t planned_memory() const = 0;

  // One function for each sampler whose events come from the host.
  virtual absl::StatusOr<std::shared_ptr<Sampler>> StartLockSampler(
      const std::shared_ptr<SamplerContext>& context,
      const LockSamplerOptions& options) = 0;

  virtual absl::StatusOr<std::shared_ptr<Sampler>> StartAllocationSampler(
      const std::shared_ptr<SamplerContext>& /*context*/,
      const AllocationSamplerOptions& /*options*/) {
    return absl::UnimplementedError("this program has no managed heap");
  }
  virtual absl::StatusOr<std::shared_ptr<Sampler>> StartNativeMemorySampler(
      const std::shared_ptr<SamplerContext>& /*context*/,
      uint64_t /*interval*/) {
    return absl::UnimplementedError("this program's malloc is not watched");
  }

  // For the time that the host's green threads spend off every kernel thread.
  // Null if it follows none. `samples` outlives the result's Stop().
  virtual absl::StatusOr<std::shared_ptr<Sampler>> StartUnmountedSampler(
      const std::shared_ptr<SamplerContext>& /*context*/,
      const std::shared_ptr<WallSamples>& /*samples*/) {
    return nullptr;
  }

  // From here to Unsubscribe(), the host announces its threads. Each once.
  virtual absl::Status Subscribe(
      const std::shared_ptr<SamplerContext>& context) = 0;
  virtual void Unsubscribe() = 0;
};

// The kind of program that is being recorded: a JVM, or a native one. There is
// one for the life of the process.
class Host {
 public:
  struct Options {
    size_t memory_limit;
    size_t stack_memory;  // The part of that for the walker and the resolver.
    bool samples_in_handlers;  // Some sampler walks stacks in a signal handler.
    bool native_frames;
    bool virtual_threads;  // Give samples the identity of virtual threads.
    bool wall_clock;
    bool trace_context;
    // Prepare() refuses these two if the host cannot give them.
    bool allocations;
    bool native_memory;
  };

  virtual ~Host() = default;

  // Claims the signal for a sampler. `wanted` is as in ClaimSignal().
  virtual absl::StatusOr<int> ReserveSignal(int wanted) = 0;

  // The one of IsDescriptorSignal() that this kind of program needs least.
  virtual int descriptor_signal() const = 0;

  // Called before the output is touched.
  virtual absl::StatusOr<std::shared_ptr<Sources>> Prepare(
      const Options& options) = 0;
};

}  // namespace internal

}  // namespace jfrw

#endif  // JFRW_SAMPLERS_CORE_HOST_H_
