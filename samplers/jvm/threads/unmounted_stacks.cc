#include "samplers/jvm/threads/unmounted_stacks.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace jfrw::jvm {
namespace {

// Top bytes of Frame::detail that no walker uses.
constexpr uint64_t kMethodTag = 0x80;  // Over a bytecode index.
constexpr uint64_t kFixedTag = 0x81;   // The id is an index in kFixedFrames.

constexpr FrameInfo kFixedFrames[] = {
    {.class_name = "jfrw",
     .method = "[stack not kept; raise memlimit]",
     .type = FrameType::kNativeCode},
    {.class_name = "jfrw",
     .method = "[method name lost; raise memlimit]",
     .type = FrameType::kNativeCode},
    {.class_name = "jdk/internal/vm/Continuation",
     .method = "enterSpecial",
     .descriptor = "(Ljdk/internal/vm/Continuation;ZZ)V",
     .type = FrameType::kNativeMethod,
     .modifiers = 0x10A},
    {.class_name = "jfrw",
     .method = "[waiting for its first carrier]",
     .type = FrameType::kNativeCode},
};
constexpr Frame kNotKept[] = {{0, kFixedTag << 56}};
constexpr Frame kNameLost{1, kFixedTag << 56};
// Our own walker ends a virtual thread's stack with it, and JVMTI omits it.
constexpr Frame kEnterSpecial{2, kFixedTag << 56};
constexpr Frame kNotYetRun[] = {{3, kFixedTag << 56}};

constexpr size_t kMostSwitchingFrames = 12;

// Gives `walk` room for all that the recorder keeps, and lends `use` the
// result. Most stacks need no allocation.
template <typename Element, typename Walk, typename Use>
auto WithFrames(const Recorder& recorder, Walk walk, Use use) {
  // The recorder marks a stack as truncated if it is given more than it keeps.
  const size_t most = recorder.max_stack_depth() + 1 + kMostSwitchingFrames;
  std::array<Element, 128> shallow;
  std::vector<Element> deep;
  std::span<Element> room =
      std::span(shallow).first(std::min(most, shallow.size()));
  size_t depth = walk(room);
  if (depth == room.size() && depth < most) {
    deep.resize(most);
    depth = walk(room = deep);
  }
  return use(room.first(depth));
}

// Returns the depth, or 0 on failure.
size_t WalkOther(const Vm& vm, jthread thread, std::span<jvmtiFrameInfo> room) {
  const auto most = static_cast<jint>(room.size());
  jvmtiEnv* const jvmti = vm.jvmti();
  if (vm.FeatureVersion() > 21) {
    jint count = 0;
    const jvmtiError error =
        jvmti->GetStackTrace(thread, 0, most, room.data(), &count);
    return error == JVMTI_ERROR_NONE ? count : 0;
  }
  // On JDK 21 that call takes a safepoint, and a list of one does not.
  JvmtiArray<jvmtiStackInfo> info(jvmti);
  if (jvmti->GetThreadListStackTraces(1, &thread, most, info.out()) !=
          JVMTI_ERROR_NONE ||
      info.get() == nullptr) {
    return 0;
  }
  std::copy_n(info.get()->frame_buffer, info.get()->frame_count, room.begin());
  return info.get()->frame_count;
}

}  // namespace

std::span<const Frame> UnmountedStacks::NotKept() { return kNotKept; }
std::span<const Frame> UnmountedStacks::NotYetRun() { return kNotYetRun; }

// The frames that switch threads depend on who walks. So a stack begins at the
// call into VirtualThread, such as park() or sleepNanos().
RetainedStack UnmountedStacks::Retain(std::span<const Frame> frames,
                                      Recorder& recorder) const {
  std::string storage;
  const auto is_switching = [&](Frame frame) {
    if (frame.detail >> 56 == kFixedTag) return false;
    const std::string_view name =
        frame.detail >> 56 == kMethodTag
            ? std::string_view(
                  reinterpret_cast<const Method*>(frame.id)->class_name)
            : stacks_->ClassOf(frame, storage);
    return name == "java/lang/VirtualThread" ||
           name == "jdk/internal/vm/Continuation";
  };
  size_t count = 0;
  while (count < std::min(frames.size(), kMostSwitchingFrames) &&
         is_switching(frames[count])) {
    ++count;
  }
  return recorder.RetainStack(frames.subspan(count == 0 ? 0 : count - 1));
}

RetainedStack UnmountedStacks::TakeOwn(Recorder& recorder) {
  return WithFrames<Frame>(
      recorder, [&](auto room) { return stacks_->WalkJavaCaller(room).depth; },
      [&](auto frames) { return Retain(frames, recorder); });
}

std::optional<RetainedStack> UnmountedStacks::Take(JNIEnv* jni, jthread thread,
                                                   Recorder& recorder) {
  const auto walk = [&](std::span<jvmtiFrameInfo> room) {
    return WalkOther(vm_, thread, room);
  };
  const auto retain = [&](auto found) -> std::optional<RetainedStack> {
    if (found.empty()) return std::nullopt;
    std::vector<Frame> frames;
    frames.reserve(found.size() + 1);
    for (const jvmtiFrameInfo& each : found)
      frames.push_back(FrameOf(jni, each, recorder));
    if (stacks_->CanWalkOtherThreads()) frames.push_back(kEnterSpecial);
    return Retain(frames, recorder);
  };
  return WithFrames<jvmtiFrameInfo>(recorder, walk, retain);
}

UnmountedStacks::Method UnmountedStacks::Describe(JNIEnv* jni,
                                                  jmethodID id) const {
  jvmtiEnv* const jvmti = vm_.jvmti();
  const LocalFrame frame(jni);
  // First, because the reference keeps the class loaded for the calls after.
  jclass type = nullptr;
  if (jvmti->GetMethodDeclaringClass(id, &type) != JVMTI_ERROR_NONE)
    return {.class_name = "jfrw", .name = "[unloaded method]"};
  Method method{.class_name = NameOfClass(jvmti, type)};
  // JVMTI changes the '+' in the name of a hidden class.
  if (stacks_->CanWalkOtherThreads())
    std::ranges::replace(method.class_name, '.', '+');
  JvmtiArray<char> name(jvmti);
  JvmtiArray<char> descriptor(jvmti);
  jvmti->GetMethodName(id, name.out(), descriptor.out(), nullptr);
  method.name = name.text();
  method.descriptor = descriptor.text();
  jvmti->GetMethodModifiers(id, &method.modifiers);
  jvmtiCapabilities capabilities{};
  capabilities.can_get_line_numbers = 1;
  jvmti->AddCapabilities(&capabilities);
  JvmtiArray<jvmtiLineNumberEntry> lines(jvmti);
  jint count = 0;
  if (jvmti->GetLineNumberTable(id, &count, lines.out()) == JVMTI_ERROR_NONE)
    method.lines.assign(lines.get(), lines.get() + count);
  return method;
}

Frame UnmountedStacks::FrameOf(JNIEnv* jni, const jvmtiFrameInfo& info,
                               Recorder& recorder) {
  std::unique_lock lock(mutex_);
  auto entry = methods_.find(info.method);
  if (entry == methods_.end()) {
    lock.unlock();
    Method method = Describe(jni, info.method);
    const size_t bytes = sizeof method + 96 + method.class_name.size() +
                         method.name.size() + method.descriptor.size() +
                         std::span(method.lines).size_bytes();
    lock.lock();
    if (bytes_ + bytes > kFixedBytes &&
        (bytes_ > recorder.memory_limit() / 16 ||
         !recorder.memory().TryReserve(bytes))) {
      return kNameLost;
    }
    bytes_ += bytes;
    entry = methods_.try_emplace(info.method, std::move(method)).first;
  }
  return {reinterpret_cast<uint64_t>(&entry->second),
          kMethodTag << 56 |
              static_cast<uint16_t>(std::max<jlocation>(info.location, 0))};
}

void UnmountedStacks::Begin(MemoryBudget& memory) noexcept {
  memory.Charge(kFixedBytes);
  stacks_->Begin(memory);
}

FrameInfo UnmountedStacks::Resolve(Frame frame) {
  if (frame.detail >> 56 == kFixedTag) return kFixedFrames[frame.id];
  if (frame.detail >> 56 != kMethodTag) return stacks_->Resolve(frame);
  constexpr jint kNativeModifier = 0x100;
  const Method& method = *reinterpret_cast<const Method*>(frame.id);
  const auto index = static_cast<uint16_t>(frame.detail);
  jvmtiLineNumberEntry best{-1, -1};
  for (const jvmtiLineNumberEntry& each : method.lines) {
    if (each.start_location <= index &&
        each.start_location > best.start_location) {
      best = each;
    }
  }
  return {.class_name = method.class_name,
          .method = method.name,
          .descriptor = method.descriptor,
          .line = best.line_number,
          .bytecode_index = index,
          // JVMTI does not say whether it was compiled.
          .type = (method.modifiers & kNativeModifier) != 0
                      ? FrameType::kNativeMethod
                      : FrameType::kCompiled,
          .modifiers = method.modifiers};
}

}  // namespace jfrw::jvm
