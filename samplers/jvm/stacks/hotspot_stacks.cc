#include "samplers/jvm/stacks/hotspot_stacks.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/status.h"
#include "recorder/options.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/hotspot/layout_check.h"
#include "samplers/jvm/hotspot/stub_names.h"
#include "samplers/jvm/jvmti/event_route.h"
#include "samplers/malloc/native_walk.h"

namespace jfrw::jvm {
namespace {

using internal::Mapping;

// Indexed by Remark.
constexpr std::string_view kRemarks[] = {
    "[no Java frames]", "[caller not found]",  "[bad pointer]",
    "[JVM starting]",   "[in deoptimization]", "[switching virtual threads]",
};

}  // namespace

absl::StatusOr<std::shared_ptr<HotSpotStacks>> HotSpotStacks::Create(
    const Jvm& jvm, const Layout& layout, Options options) {
  const uintptr_t in_jvm[] = {
      reinterpret_cast<uintptr_t>(jvm.vm.java_vm()->functions->GetEnv)};
  JFRW_ASSIGN_OR_RETURN(auto native, native::Access::Create(in_jvm));
  const size_t cache =
      std::min(std::bit_floor(options.memory_limit) / 64, size_t{2} << 20);
  const size_t caches = 2 * cache + native::Access::FixedBytes(*native);
  const size_t ring = std::bit_floor(
      std::clamp(options.stack_memory - std::min(options.stack_memory, caches),
                 size_t{128} << 10, size_t{128} << 20));
  Memory memory;
  JFRW_ASSIGN_OR_RETURN(memory.names, Mapping::Anonymous(ring));
  JFRW_ASSIGN_OR_RETURN(memory.methods, Mapping::Resident(cache));
  JFRW_ASSIGN_OR_RETURN(memory.sites, Mapping::Resident(cache));
  std::shared_ptr<HotSpotStacks> stacks(new HotSpotStacks(
      jvm, layout, options, std::move(native), std::move(memory)));
  if (jvm.vm.Jni() == nullptr) EnableWalksOnceInterpreterExists(stacks);
  return stacks;
}

// At launch, Java code runs for some tens of milliseconds before the JVM is
// live.
void HotSpotStacks::EnableWalksOnceInterpreterExists(
    const std::shared_ptr<HotSpotStacks>& stacks) {
  using Route = EventRoute<HotSpotStacks>;
  Route::Get().Set(stacks);
  OnInterpreterGenerated(stacks->jvm_.vm, [] {
    Route::Deliver([](HotSpotStacks& self) {
      self.EnableWalks(self.early_tools_, std::nullopt).IgnoreError();
    });
    Route::Get().Set(nullptr);
  });
}

absl::Status HotSpotStacks::EnableWalks(
    std::optional<WalkTools>& tools, const std::optional<StackChunks>& chunks) {
  JFRW_RETURN_IF_ERROR(InstallFaultGuard());
  live_tools_.store(
      &tools.emplace(WalkTools{
          layout_, jvm_.threads, CodeCache(layout_), chunks, methods_, sites_,
          native::Access::UnwinderOf(*native_), virtual_threads_}),
      std::memory_order_release);
  return absl::OkStatus();
}

HotSpotStacks::HotSpotStacks(const Jvm& jvm, const Layout& layout,
                             const Options& options,
                             std::shared_ptr<NativeStacks> native,
                             Memory memory)
    : jvm_(jvm),
      layout_(layout),
      native_frames_(options.native_frames),
      virtual_threads_(options.virtual_threads),
      native_(std::move(native)),
      names_(std::move(memory.names)),
      methods_(layout_, names_, std::move(memory.methods)),
      sites_(layout_, methods_, names_, std::move(memory.sites)),
      bias_(jvm) {}

absl::Status HotSpotStacks::CheckLayout(JNIEnv* jni) {
  static const absl::Status* const result = new absl::Status(jvm::CheckLayout(
      layout_, jvm_.threads, native::Access::UnwinderOf(*native_), jni));
  return *result;
}

absl::Status HotSpotStacks::EnableFullWalks(JNIEnv* jni) {
  if (tools_) return absl::OkStatus();
  return EnableWalks(tools_,
                     StackChunks::Create(jvm_.vm, jvm_.structs, layout_, jni));
}

absl::Status HotSpotStacks::OnLive(JNIEnv* jni, Recorder& recorder) {
  // Before 17, turning the event on while Java code runs can abort the JVM
  // (JDK-8212155). At launch it is on already.
  if (native_frames_ && (layout_.version >= 17 || early_tools_))
    CollectStubNames(jvm_.vm);
  JFRW_RETURN_IF_ERROR(EnableFullWalks(jni));
  return bias_.Start(CodeCache(layout_), recorder);
}

WalkResult HotSpotStacks::Walk(const ucontext_t& context,
                               std::span<Frame> frames) noexcept {
  if (const WalkTools* const tools =
          live_tools_.load(std::memory_order_acquire)) {
    jvm::Walk walk(*tools, native_frames_, native::Cursor(context), frames);
    const WalkResult result = walk.Run();
    bias_.Count(walk.nmethod_between_safepoints());
    return result;
  }
  const WalkResult result =
      native_frames_ ? native_->Walk(context, frames) : WalkResult{1, true};
  if (result.failed)
    frames[result.depth - 1] = RemarkFrame(Remark::kJvmStarting);
  return result;
}

std::optional<WalkResult> HotSpotStacks::WalkSleeping(
    const SleepingThread& thread, std::span<Frame> frames) noexcept {
  if (const WalkTools* const tools =
          live_tools_.load(std::memory_order_acquire)) {
    const auto memory = native::ForeignMemory::Create(thread.os_id);
    if (memory == nullptr) return std::nullopt;
    const native::Cursor start(*memory, thread.pc, thread.sp);
    return jvm::Walk(*tools, native_frames_, start, frames).RunSleeping(thread);
  }
  // The thread keeps this stack for as long as it sleeps. No Java code has
  // run yet, so one that reaches its root is whole.
  std::optional<WalkResult> result = native_->WalkSleeping(thread, frames);
  if (result && !native_frames_) result->depth = 1;
  if (result && result->failed) {
    frames[result->depth - 1] = RemarkFrame(Remark::kJvmStarting);
  } else if (result && !native_frames_) {
    frames[0] = RemarkFrame(Remark::kNoJavaFrames);
  }
  return result;
}

WalkResult HotSpotStacks::WalkFrom(uintptr_t return_address,
                                   std::span<Frame> frames) noexcept {
  if (const WalkTools* const tools =
          live_tools_.load(std::memory_order_acquire)) {
    jvm::Walk walk(*tools, native_frames_, native::Cursor::Here(), frames);
    walk.HideFramesBelow(return_address);
    return walk.Run();
  }
  const WalkResult result =
      native_frames_
          ? internal::WalkNativeFrom(*native_, return_address, frames)
          : WalkResult{1, true};
  if (result.failed && result.depth != 0)
    frames[result.depth - 1] = RemarkFrame(Remark::kJvmStarting);
  return result;
}

WalkResult HotSpotStacks::WalkJavaCaller(std::span<Frame> frames) noexcept {
  return WalkBlocked(jvm_.threads.Current().value_or(0), nullptr, frames);
}

WalkResult HotSpotStacks::WalkBlocked(uintptr_t vm_thread, jthread /*thread*/,
                                      std::span<Frame> frames) noexcept {
  const WalkTools* const tools = live_tools_.load(std::memory_order_acquire);
  if (tools == nullptr || vm_thread == 0) return {.failed = true};
  return jvm::Walk(*tools, vm_thread, frames).Run();
}

void HotSpotStacks::Begin(MemoryBudget& memory) noexcept {
  memory.Charge(TableBytes());
  native_->Begin(memory);
}

FrameInfo HotSpotStacks::Resolve(Frame frame) {
  if (NativeStacks::IsNative(frame)) return native_->Resolve(frame);
  if (KindOf(frame) == FrameKind::kRemark) {
    return {.class_name = "jfrw",
            .method = kRemarks[frame.id],
            .type = FrameType::kNativeCode};
  }
  if (KindOf(frame) == FrameKind::kStub) {
    text_ = StubNameAt(frame.id);
    if (text_.empty() &&
        !names_.Read(frame.detail - Tag(FrameKind::kStub), text_, parts_))
      text_.clear();
    return {
        .class_name = "stub", .method = text_, .type = FrameType::kNativeCode};
  }
  FrameInfo info =
      methods_.Describe(frame.id, static_cast<uint16_t>(frame.detail));
  info.type = static_cast<FrameType>(frame.detail >> 16);
  return info;
}

}  // namespace jfrw::jvm
