#ifndef JFRW_SAMPLERS_JVM_STACKS_HOTSPOT_STACKS_H_
#define JFRW_SAMPLERS_JVM_STACKS_HOTSPOT_STACKS_H_

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "samplers/jvm/hotspot/jvm.h"
#include "samplers/jvm/hotspot/walk.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/stacks/safepoint_bias.h"
#include "samplers/native/native_stacks.h"

namespace jfrw::jvm {

// Mixed Java and native stacks, read from HotSpot's own data.
class HotSpotStacks final : public JavaStacks {
 public:
  // `jvm` must outlive the result.
  static absl::StatusOr<std::shared_ptr<HotSpotStacks>> Create(
      const Jvm& jvm, const Layout& layout, Options options);

  // Fails, with the reason, if this JVM does not match the layout. On an
  // attached thread of a live JVM.
  absl::Status CheckLayout(JNIEnv* jni);

  // After that, and at the latest by OnLive(). A thread that is asleep is
  // walked only once, so after an attach this must precede the first sample.
  absl::Status EnableFullWalks(JNIEnv* jni);

  absl::Status OnLive(JNIEnv* jni, Recorder& recorder) override;
  WalkResult Walk(const ucontext_t& context,
                  std::span<Frame> frames) noexcept override;
  std::optional<WalkResult> WalkSleeping(
      const SleepingThread& thread, std::span<Frame> frames) noexcept override;
  WalkResult WalkFrom(uintptr_t return_address,
                      std::span<Frame> frames) noexcept override;
  WalkResult WalkJavaCaller(std::span<Frame> frames) noexcept override;

  void SetApplicationLoader(ConstantHandle loader) override {
    methods_.set_class_loader(loader);
  }

  bool CanWalkOtherThreads() const noexcept override { return true; }
  WalkResult WalkBlocked(uintptr_t vm_thread, jthread thread,
                         std::span<Frame> frames) noexcept override;
  size_t fixed_bytes() const override {
    return TableBytes() + native::Access::FixedBytes(*native_);
  }
  std::string_view ClassOf(Frame frame, std::string& storage) const override {
    return KindOf(frame) == FrameKind::kJava
               ? names_.ReadFirst(frame.id, storage)
               : "";
  }

  void Begin(MemoryBudget& memory) noexcept override;
  FrameInfo Resolve(Frame frame) override;
  void Expect(std::span<const Frame> frames) override {
    native_->Expect(frames);
  }
  // A small ring could be overwritten between two flushes.
  bool CanWait() const noexcept override {
    return names_.bytes() >= size_t{2} << 20;
  }
  void Finish() noexcept override { native_->Finish(); }

 private:
  struct Memory {
    internal::Mapping names;
    internal::Mapping methods;
    internal::Mapping sites;
  };
  HotSpotStacks(const Jvm& jvm, const Layout& layout, const Options& options,
                std::shared_ptr<NativeStacks> native, Memory memory);

  size_t TableBytes() const {
    return names_.bytes() + methods_.cache_bytes() + sites_.cache_bytes();
  }

  // Lets walks begin. The JVM has its interpreter and signal handlers by now.
  absl::Status EnableWalks(std::optional<WalkTools>& tools,
                           const std::optional<StackChunks>& chunks);
  static void EnableWalksOnceInterpreterExists(
      const std::shared_ptr<HotSpotStacks>& stacks);

  const Jvm& jvm_;
  const Layout layout_;
  const bool native_frames_;
  const bool virtual_threads_;
  const std::shared_ptr<NativeStacks> native_;
  NameRing names_;
  Methods methods_;
  CallSites sites_;
  SafepointBias bias_;
  std::optional<WalkTools> early_tools_;
  std::optional<WalkTools> tools_;
  std::atomic<const WalkTools*> live_tools_{nullptr};

  // Used only by the writer thread.
  std::string text_;
  std::vector<std::string_view> parts_;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_STACKS_HOTSPOT_STACKS_H_
