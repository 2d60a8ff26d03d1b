#include "samplers/jvm/stacks/java_stacks.h"

#include <atomic>
#include <optional>
#include <utility>

#include "base/status.h"
#include "samplers/jvm/stacks/call_trace_stacks.h"
#include "samplers/jvm/stacks/hotspot_stacks.h"

namespace jfrw::jvm {
namespace {

// At launch, the layout can be checked only after sampling has begun. If the
// check then fails, this changes from our walker to AsyncGetCallTrace.
class UncheckedStacks final : public JavaStacks {
 public:
  UncheckedStacks(const Jvm& jvm, std::shared_ptr<HotSpotStacks> own)
      : jvm_(jvm), own_(std::move(own)), active_(own_.get()) {}

  absl::Status OnLive(JNIEnv* jni, Recorder& recorder) override {
    if (const absl::Status layout = own_->CheckLayout(jni); !layout.ok()) {
      JFRW_ASSIGN_OR_RETURN(
          fallback_,
          CallTraceStacks::Create(jvm_.vm, jvm_.threads, layout.message()));
      active_.store(fallback_.get(), std::memory_order_release);
    }
    return active().OnLive(jni, recorder);
  }

  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override {
    return active().Walk(context, frames);
  }
  std::optional<WalkResult> WalkSleeping(
      const SleepingThread& thread, std::span<Frame> frames) noexcept override {
    return active().WalkSleeping(thread, frames);
  }
  WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept override {
    return active().WalkJavaCaller(frames);
  }
  WalkResult WalkFrom(uintptr_t return_address,
                      std::span<Frame> frames) noexcept override {
    return active().WalkFrom(return_address, frames);
  }
  void SetApplicationLoader(ConstantHandle loader) override {
    own_->SetApplicationLoader(loader);
  }
  bool CanWalkOtherThreads() const noexcept override {
    return active().CanWalkOtherThreads();
  }
  WalkResult WalkBlocked(uintptr_t vm_thread, jthread thread,
                         std::span<Frame> frames) noexcept override {
    return active().WalkBlocked(vm_thread, thread, frames);
  }
  size_t fixed_bytes() const override { return own_->fixed_bytes(); }
  std::string_view ClassOf(Frame frame, std::string& storage) const override {
    return SourceOf(frame).ClassOf(frame, storage);
  }

  void Begin(MemoryBudget& memory) noexcept override { own_->Begin(memory); }
  FrameInfo Resolve(Frame frame) override {
    return SourceOf(frame).Resolve(frame);
  }
  void Expect(std::span<const Frame> frames) override { own_->Expect(frames); }
  bool CanWait() const noexcept override { return active().CanWait(); }
  void Finish() noexcept override {
    own_->Finish();
    if (&active() != own_.get()) active().Finish();
  }

 private:
  JavaStacks& active() const {
    return *active_.load(std::memory_order_acquire);
  }
  JavaStacks& SourceOf(Frame frame) const {
    return KindOf(frame) == FrameKind::kCallTrace ? active() : *own_;
  }

  const Jvm& jvm_;
  const std::shared_ptr<HotSpotStacks> own_;
  std::shared_ptr<CallTraceStacks> fallback_;
  std::atomic<JavaStacks*> active_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<JavaStacks>> JavaStacks::Create(
    const Jvm& jvm, Options options) {
  const absl::StatusOr<Layout> layout = Layout::Of(jvm.structs);
  absl::Status readable = layout.status();
  if (readable.ok()) {
    JFRW_ASSIGN_OR_RETURN(std::shared_ptr<HotSpotStacks> own,
                          HotSpotStacks::Create(jvm, *layout, options));
    if (jvm.threads.Current().value_or(0) == 0)
      return std::make_shared<UncheckedStacks>(jvm, std::move(own));
    readable = own->CheckLayout(jvm.vm.Jni());
    if (readable.ok()) readable = own->EnableFullWalks(jvm.vm.Jni());
    if (readable.ok()) return own;
  }
  return CallTraceStacks::Create(jvm.vm, jvm.threads, readable.message());
}

}  // namespace jfrw::jvm
