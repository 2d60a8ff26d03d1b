#ifndef JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_STACKS_H_
#define JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_STACKS_H_

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/node_hash_map.h"
#include "recorder/recorder.h"
#include "samplers/jvm/stacks/java_stacks.h"

namespace jfrw::jvm {

// The stack with which a virtual thread waits, taken by that thread as it
// resumes or by another while it is unmounted. Both give the same methods. It
// resolves those frames, and passes all others on. Thread-safe.
class UnmountedStacks final : public FrameResolver {
 public:
  static constexpr size_t kFixedBytes = 128 << 10;

  UnmountedStacks(const Vm& vm, std::shared_ptr<JavaStacks> stacks)
      : vm_(vm), stacks_(std::move(stacks)) {}

  // In the thread's mount event. The result is empty if there was no room.
  RetainedStack TakeOwn(Recorder& recorder);

  // On another attached thread. Nothing if `thread` has ended.
  std::optional<RetainedStack> Take(JNIEnv* jni, jthread thread,
                                    Recorder& recorder);

  // Stacks of one frame, which says why there is no other.
  static std::span<const Frame> NotKept();
  static std::span<const Frame> NotYetRun();

  void Begin(MemoryBudget& memory) noexcept override;
  FrameInfo Resolve(Frame frame) override;
  void Expect(std::span<const Frame> frames) override {
    stacks_->Expect(frames);
  }
  bool CanWait() const noexcept override { return stacks_->CanWait(); }
  void Finish() noexcept override { stacks_->Finish(); }

 private:
  // It never changes or moves, so a frame's id is its address.
  struct Method {
    std::string class_name;
    std::string name;
    std::string descriptor;
    jint modifiers = 0;
    std::vector<jvmtiLineNumberEntry> lines;
  };

  Method Describe(JNIEnv* jni, jmethodID id) const;
  Frame FrameOf(JNIEnv* jni, const jvmtiFrameInfo& info, Recorder& recorder);
  RetainedStack Retain(std::span<const Frame> frames, Recorder& recorder) const;

  const Vm& vm_;
  const std::shared_ptr<JavaStacks> stacks_;
  std::mutex mutex_;  // Guards the rest. Its holders make no call to the JVM.
  absl::node_hash_map<jmethodID, Method> methods_;
  size_t bytes_ = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_THREADS_UNMOUNTED_STACKS_H_
