#include "samplers/jvm/stacks/call_trace_stacks.h"

#include <cstring>
#include <iterator>

#include "absl/strings/str_cat.h"
#include "base/status.h"
#include "samplers/jvm/hotspot/frames.h"
#include "samplers/jvm/jvmti/method_ids.h"
#include "samplers/native/cursor.h"
#include "samplers/native/registers.h"

namespace jfrw::jvm {
namespace {

struct CallFrame {
  jint bytecode_index;
  jmethodID method;
};
static_assert(sizeof(CallFrame) == sizeof(Frame));

// Indexed by the negated result of AsyncGetCallTrace.
constexpr std::string_view kReasons[] = {
    "[no Java frames]",
    "[class load events are off]",
    "[in garbage collection]",
    "[outside Java, no frame found]",
    "[outside Java, not walkable]",
    "[in Java, no frame found]",
    "[in Java, not walkable]",
    "[unknown thread state]",
    "[thread is exiting]",
    "[in deoptimization]",
    "[at a safepoint]",
    "[unknown failure]",
};

// Marks a frame whose id is an index in kReasons.
constexpr uint64_t kReasonDetail = Tag(FrameKind::kCallTrace) | uint64_t{1}
                                                                    << 32;

Frame MethodFrame(jmethodID method, int64_t bytecode_index) {
  return {reinterpret_cast<uint64_t>(method),
          Tag(FrameKind::kCallTrace) | static_cast<uint32_t>(bytecode_index)};
}

// Asks for the events that AsyncGetCallTrace depends on.
absl::Status Subscribe(const Vm& vm) {
  JFRW_ASSIGN_OR_RETURN(jvmtiEnv* const jvmti, vm.NewEnvironment());
  jvmtiCapabilities capabilities{};
  capabilities.can_generate_compiled_method_load_events = 1;
  jvmti->AddCapabilities(&capabilities);
  jvmtiEventCallbacks callbacks{};
  callbacks.ClassLoad = [](jvmtiEnv*, JNIEnv*, jthread, jclass) {};
  callbacks.ClassPrepare = [](jvmtiEnv* env, JNIEnv* jni, jthread,
                              jclass type) {
    MethodIds::Get().Add(env, jni, type);
  };
  // Makes the compilers record PcDescs between safepoints, as
  // DebugNonSafepoints does.
  callbacks.CompiledMethodLoad = [](jvmtiEnv*, jmethodID, jint, const void*,
                                    jint, const jvmtiAddrLocationMap*,
                                    const void*) {};
  jvmti->SetEventCallbacks(&callbacks, sizeof callbacks);
  const auto enable = [&](jvmtiEvent event) {
    return jvmti->SetEventNotificationMode(JVMTI_ENABLE, event, nullptr);
  };
  enable(JVMTI_EVENT_COMPILED_METHOD_LOAD);
  enable(JVMTI_EVENT_CLASS_LOAD);
  return Check(jvmti, enable(JVMTI_EVENT_CLASS_PREPARE),
               "follow class loading");
}

}  // namespace

struct CallTraceStacks::Trace {
  JNIEnv* jni;
  jint count;
  void* frames;
};

absl::StatusOr<std::shared_ptr<CallTraceStacks>> CallTraceStacks::Create(
    const Vm& vm, const VmThreads& threads, std::string_view reason) {
  const std::string unknown =
      absl::StrCat("we cannot read this JVM's stacks ourselves: ", reason);
  void* const function = vm.Symbol("AsyncGetCallTrace");
  if (function == nullptr) {
    return absl::FailedPreconditionError(
        unknown +
        "; and it has no AsyncGetCallTrace, so it cannot be profiled");
  }
  // The events stay on: an environment cannot be disposed of without a race.
  static const absl::Status* const subscribed = new absl::Status(Subscribe(vm));
  JFRW_RETURN_IF_ERROR(*subscribed);
  return std::shared_ptr<CallTraceStacks>(
      new CallTraceStacks(vm, threads, reinterpret_cast<GetCallTrace>(function),
                          unknown + "; using AsyncGetCallTrace, which fails "
                                    "more often and gives no native frames"));
}

absl::Status CallTraceStacks::OnLive(JNIEnv* jni, Recorder& recorder) {
  recorder.Log(LogLevel::kWarning, warning_);
  const LocalFrame frame(jni);
  JvmtiArray<jclass> classes(vm_.jvmti());
  jint count = 0;
  vm_.jvmti()->GetLoadedClasses(&count, classes.out());
  for (jclass type : std::span(classes.get(), count)) {
    MethodIds::Get().Add(vm_.jvmti(), jni, type);
  }
  live_.store(true, std::memory_order_release);
  return absl::OkStatus();
}

WalkResult CallTraceStacks::WalkBlocked(uintptr_t /*vm_thread*/, jthread thread,
                                        std::span<Frame> frames) noexcept {
  // A jvmtiFrameInfo is a method and a position, as our frames are.
  static_assert(sizeof(jvmtiFrameInfo) == sizeof(Frame));
  jint count = 0;
  const jvmtiError error = vm_.jvmti()->GetStackTrace(
      thread, 0, static_cast<jint>(frames.size()),
      reinterpret_cast<jvmtiFrameInfo*>(frames.data()), &count);
  for (Frame& frame : frames.first(count))
    frame = MethodFrame(reinterpret_cast<jmethodID>(frame.id),
                        static_cast<int64_t>(frame.detail));
  return {.depth = static_cast<size_t>(count),
          .failed = error != JVMTI_ERROR_NONE};
}

WalkResult CallTraceStacks::Walk(const ucontext_t& context,
                                 std::span<Frame> frames) noexcept {
  Trace trace{nullptr, 0, frames.data()};
  if (live_.load(std::memory_order_acquire) && threads_.Current() != 0) {
    trace.jni = vm_.Jni();
  }
  if (trace.jni != nullptr) {
    get_call_trace_(&trace, static_cast<jint>(frames.size()), &context);
  }
  if (trace.count <= 0) {
    const uint64_t reason =
        std::min<uint64_t>(-int64_t{trace.count}, std::size(kReasons) - 1);
    frames[0] = {reason, kReasonDetail};
    return {.depth = 1, .failed = reason != 0};
  }
  for (Frame& frame : frames.first(trace.count)) {
    CallFrame call;
    std::memcpy(&call, &frame, sizeof call);
    frame = MethodFrame(call.method, call.bytecode_index);
  }
  return {.depth = static_cast<size_t>(trace.count)};
}

WalkResult CallTraceStacks::WalkFrom(uintptr_t /*return_address*/,
                                     std::span<Frame> frames) noexcept {
  ucontext_t context{};  // musl has no getcontext().
  const native::Cursor here = native::Cursor::Here();
  const auto set = [&](uint8_t number, uintptr_t value) {
    std::memcpy(&native::RegisterIn(context, number), &value, sizeof value);
  };
  set(native::kPc, here.pc);
  set(native::kSp, here.sp);
  set(native::kFp, here.fp);
  return Walk(context, frames);
}

std::string_view CallTraceStacks::ClassOf(Frame frame,
                                          std::string& storage) const {
  const LocalFrame locals(vm_.Jni());
  jclass type = nullptr;
  vm_.jvmti()->GetMethodDeclaringClass(reinterpret_cast<jmethodID>(frame.id),
                                       &type);
  return storage = NameOfClass(vm_.jvmti(), type);
}

FrameInfo CallTraceStacks::Resolve(Frame frame) {
  if (frame.detail == kReasonDetail) {
    return {.class_name = "jfrw",
            .method = kReasons[frame.id],
            .type = FrameType::kNativeCode};
  }
  return methods_.Describe(reinterpret_cast<jmethodID>(frame.id),
                           static_cast<int32_t>(frame.detail));
}

}  // namespace jfrw::jvm
