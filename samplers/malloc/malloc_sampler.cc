#include "samplers/malloc/malloc_sampler.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/owning_process.h"
#include "base/status.h"
#include "clocks/posix_clock.h"
#include "recorder/trace_context.h"
#include "samplers/alloc/native_memory_sampler.h"
#include "samplers/core/stack_buffers.h"
#include "samplers/malloc/hook.h"

// The linker's bounds of this library's code.
extern "C" [[gnu::visibility("hidden")]] const char __ehdr_start[];
extern "C" [[gnu::visibility("hidden")]] const char __etext[];

namespace jfrw::internal {
namespace {

const MallocHook* FindHook() {
  return static_cast<const MallocHook*>(dlsym(RTLD_DEFAULT, kMallocHookSymbol));
}

// That includes our own copy of operator new.
bool IsOwnCode(uintptr_t address) {
  return address >= reinterpret_cast<uintptr_t>(__ehdr_start) &&
         address < reinterpret_cast<uintptr_t>(__etext);
}

// Why the program's malloc is not that of our library.
std::string ExplainBypass() {
  Dl_info owner{};
  const bool is_known = dladdr(dlsym(RTLD_DEFAULT, "malloc"), &owner) != 0;
  return absl::StrCat(
      "nativemem cannot see the allocations of ",
      Quote(program_invocation_short_name), ": its malloc is that of ",
      is_known ? Quote(owner.dli_fname) : "another library",
      "; the allocator must be a shared library, and follow libjfrw_malloc.so "
      "if it is in LD_PRELOAD");
}

class MallocSampler final : public Sampler,
                            public MallocListener,
                            public std::enable_shared_from_this<MallocSampler> {
 public:
  MallocSampler(const MallocHook& hook, std::shared_ptr<SamplerContext> context,
                std::unique_ptr<MallocCallers> callers)
      : hook_(hook),
        context_(std::move(context)),
        callers_(std::move(callers)),
        buffers_(*context_->recorder) {}

  absl::Status Start(uint64_t interval) {
    Recorder& recorder = *context_->recorder;
    JFRW_RETURN_IF_ERROR(buffers_.Prepare());
    JFRW_ASSIGN_OR_RETURN(
        sampler_, NativeMemorySampler::Start(recorder, interval, hook_.filter));
    is_bypassed_ = !hook_.sees_malloc();
    if (is_bypassed_) recorder.Log(LogLevel::kError, ExplainBypass());
    if (hook_.install(this)) {
      while_installed_ = shared_from_this();
      return absl::OkStatus();
    }
    return absl::FailedPreconditionError(
        "another recording of this process has nativemem");
  }

  void Stop() noexcept override {
    if (std::exchange(is_stopped_, true)) return;
    if (hook_.withdraw()) while_installed_.reset();
    sampler_->Stop();
    NoThrow([&] {
      if (is_bypassed_ || statistics().events != 0) return;
      // A wrapper, such as a shell or env, is expected to have none.
      constexpr int64_t kWrapperCpuNanos = 200'000'000;
      const bool is_brief =
          ReadNanos(CLOCK_PROCESS_CPUTIME_ID) < kWrapperCpuNanos;
      context_->recorder->Log(
          is_brief ? LogLevel::kInfo : LogLevel::kWarning,
          "nativemem has no samples: the program allocated little, or has an "
          "allocator of its own that does not call malloc");
    });
  }

  SamplerStatistics statistics() const override {
    return sampler_->statistics();
  }

  uint64_t Weigh(AllocationCounter& counter, size_t size) noexcept override {
    return sampler_->Weigh(counter, size);
  }

  void Record(const void* block, uint64_t weight,
              uintptr_t caller) noexcept override {
    // The child of vfork() or clone() runs no fork handler.
    if (IsOwnCode(caller) || !process_.IsCurrent()) return;
    callers_->Identify([&](const Thread* thread, bool is_own) {
      if (is_own) return;
      const StackBuffers::Loan loan(buffers_);
      // If every buffer is in use, the innermost frames are better than none.
      std::array<Frame, 32> few;
      const std::span<Frame> room = loan.frames().empty() ? few : loan.frames();
      const size_t depth =
          std::min(callers_->Walk(caller, room).depth, room.size());
      sampler_->Record(block, weight,
                       {.stack = room.first(depth),
                        .truncated = depth == room.size(),
                        .thread = thread,
                        .context = &CurrentTraceContext()});
    });
  }

  bool BeginFree(const void* block, Release& release) noexcept override {
    const auto begun = sampler_->BeginFree(block);
    if (begun) release = {begun->slot, begun->time};
    return begun.has_value();
  }

  void EndFree(Release release, bool was_freed) noexcept override {
    const NativeMemorySampler::Release begun{release.slot, release.time};
    if (!was_freed || !process_.IsCurrent()) return sampler_->CancelFree(begun);
    callers_->Identify([&](const Thread* thread, bool /*is_own*/) {
      sampler_->EndFree(begun, thread);
    });
  }

 private:
  const MallocHook& hook_;
  const OwningProcess process_;
  const std::shared_ptr<SamplerContext> context_;
  const std::unique_ptr<MallocCallers> callers_;
  StackBuffers buffers_;
  std::shared_ptr<NativeMemorySampler> sampler_;
  // Keeps this alive for as long as a call may be using it.
  std::shared_ptr<MallocSampler> while_installed_;
  bool is_bypassed_ = false;
  bool is_stopped_ = false;
};

}  // namespace

bool HasMallocLibrary() { return FindHook() != nullptr; }

size_t PlannedMallocMemory(size_t memory_limit) {
  return StackBuffers::PlannedMemory(memory_limit);
}

absl::StatusOr<std::shared_ptr<Sampler>> StartMallocSampler(
    std::shared_ptr<SamplerContext> context, uint64_t interval,
    std::unique_ptr<MallocCallers> callers) {
  const MallocHook* const hook = FindHook();
  if (hook == nullptr)
    return absl::FailedPreconditionError("libjfrw_malloc.so is not loaded");
  auto sampler = std::make_shared<MallocSampler>(*hook, std::move(context),
                                                 std::move(callers));
  JFRW_RETURN_IF_ERROR(sampler->Start(interval));
  return sampler;
}

}  // namespace jfrw::internal
