#ifndef JFRW_SAMPLERS_JVM_NATIVE_MEMORY_JAVA_CALLERS_H_
#define JFRW_SAMPLERS_JVM_NATIVE_MEMORY_JAVA_CALLERS_H_

#include <memory>
#include <utility>

#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_thread_names.h"
#include "samplers/jvm/threads/java_threads.h"
#include "samplers/malloc/malloc_sampler.h"

namespace jfrw::jvm {

// The callers of malloc in a JVM: its own threads, Java threads in any state,
// and threads that it does not know. Nothing here calls into the JVM.
class JavaCallers final : public internal::MallocCallers {
 public:
  JavaCallers(std::shared_ptr<JavaStacks> stacks,
              std::shared_ptr<JavaThreads> threads,
              std::shared_ptr<const JavaThreadNames> names)
      : stacks_(std::move(stacks)),
        threads_(std::move(threads)),
        names_(std::move(names)) {}

  void Identify(
      absl::FunctionRef<void(const Thread*, bool)> use) noexcept override;

  // Only inside Identify()'s `use`.
  WalkResult Walk(uintptr_t return_address,
                  std::span<Frame> frames) noexcept override {
    return stacks_->WalkFrom(return_address, frames);
  }

 private:
  const std::shared_ptr<JavaStacks> stacks_;
  const std::shared_ptr<JavaThreads> threads_;
  const std::shared_ptr<const JavaThreadNames> names_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_NATIVE_MEMORY_JAVA_CALLERS_H_
