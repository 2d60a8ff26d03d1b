// The native side of Sleeping.java. It walks the JVM's blocked threads from a
// thread like the wall-clock sampler's, and again by signals.

#include <alloca.h>
#include <jvmti.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/thread.h"
#include "clocks/thread_cpu_clock.h"
#include "samplers/jvm/hotspot/fault_guard.h"
#include "samplers/jvm/stacks/java_stacks.h"
#include "samplers/jvm/threads/java_thread_names.h"
#include "tests/samplers/native/sleepers.h"

namespace jfrw::test {
namespace {

struct Tools {
  explicit Tools(const jvm::Vm& vm)
      : jvm(vm), names(jvm, /*virtual_threads=*/true) {}

  jvm::Jvm jvm;
  jvm::JavaThreadNames names;
  std::shared_ptr<jvm::JavaStacks> stacks;
  std::unique_ptr<Recorder> recorder;
  std::unique_ptr<internal::DescriptorThread> thread;
};
Tools* tools = nullptr;

// A line for each thread, with tabs between the verdict, its name read both
// ways, and its frames found both ways.
std::string CompareAll() {
  return tools->thread->Run([] {
    std::string lines;
    for (const pid_t id : OtherThreads()) {
      std::string kernel_name =
          internal::ReadFileStart(absl::StrCat("/proc/self/task/", id, "/comm"),
                                  64)
              .value_or("\n");
      kernel_name.pop_back();
      const Thread known{.name = kernel_name};
      internal::NameBuffer buffers[2];
      std::optional<std::string_view> signalled;
      std::optional<Walks> walks;
      for (int tries = 0; tries < 50 && !walks; ++tries, usleep(1000)) {
        walks = WalkBothWays(
            *tools->stacks, *tools->stacks, id, [&](const ucontext_t& context) {
              signalled = tools->names.Read(context, known, buffers[0]);
            });
      }
      if (!walks) continue;
      absl::StrAppend(
          &lines, walks->are_equal ? "equal" : "different", "\t",
          tools->names.ReadSleeping(walks->thread, known, buffers[1])
              .value_or("?"),
          "\t", signalled.value_or("?"), "\t",
          walks->sleeping.value_or("declined"), "\t", walks->signalled, "\n");
    }
    return lines;
  });
}

// No callee saves its frame pointer, and its frame's size varies.
[[gnu::noipa, gnu::no_sanitize_address]] void Pause(size_t bytes) {
  void* const memory = alloca(bytes);
  do {
    asm volatile("" : : "r"(memory) : "memory");
  } while (syscall(SYS_pause) < 0);
}

std::atomic<pid_t> target{0};
std::atomic<bool> is_chasing{false};
std::thread chaser;
std::string chased;

// Walks the target from where it last slept, whether or not it still does.
// Notes the stacks that a sampler would keep, with their classes.
void Chase() {
  while (is_chasing.load()) {
    const pid_t id = target.load();
    const ThreadCpuClock clock = ThreadCpuClock::OfKernelThread(id);
    const auto before = clock.Read();
    const auto thread = FindSleeping(id);
    if (!thread) continue;
    for (int i = 0; i < 40; ++i) {
      Frame frames[128];
      const auto result = tools->stacks->WalkSleeping(*thread, frames);
      internal::NameBuffer name;
      tools->names.ReadSleeping(*thread, {}, name);
      if (i % 20 != 0) continue;
      if (!before || clock.Read() != before) {
        chased += "woke\n";
        continue;
      }
      chased += !result ? "declined " : result->failed ? "failed " : "kept ";
      for (size_t depth = 0; result && depth < result->depth; ++depth)
        absl::StrAppend(&chased,
                        tools->stacks->Resolve(frames[depth]).class_name, ";");
      chased += "\n";
    }
  }
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the JVM finds them by name.
extern "C" {

JNIEXPORT void JNICALL Java_Sleeping_start(JNIEnv* jni, jclass /*caller*/,
                                           jboolean native_frames) {
  JavaVM* vm = nullptr;
  jni->GetJavaVM(&vm);
  jvm::Vm connected = jvm::Vm::Connect(vm).value();
  connected.OnLive(jni);
  tools = new Tools(connected);
  tools->jvm.threads.FindTlsKey(tools->jvm.vm, jni);
  jvm::JavaStacks::Options options{};
  options.native_frames = native_frames != 0;
  options.memory_limit = options.stack_memory = 64 << 20;
  tools->stacks = jvm::JavaStacks::Create(tools->jvm, options).value();
  tools->recorder =
      Recorder::Start({.output = CallbackOutput{[](std::string_view) {
                         return absl::OkStatus();
                       }}})
          .value();
  tools->thread = internal::DescriptorThread::Start("walker").value();
  if (!tools->stacks->OnLive(jni, *tools->recorder).ok() ||
      !tools->names.ReadLayout(jni).ok()) {
    jni->FatalError("cannot read this JVM");
  }
}

JNIEXPORT jboolean JNICALL Java_Sleeping_survivesFault(JNIEnv* /*jni*/,
                                                       jclass /*caller*/) {
  const bool completed = tools->thread->Run([] {
    static volatile uintptr_t word = 4096;
    return jvm::Guarded(nullptr, [] { word = jvm::Load(word); });
  });
  return completed ? JNI_FALSE : JNI_TRUE;
}

JNIEXPORT jstring JNICALL Java_Sleeping_compare(JNIEnv* jni,
                                                jclass /*caller*/) {
  return jni->NewStringUTF(CompareAll().c_str());
}

// The VM thread iterates over the heap while all Java threads are stopped.
JNIEXPORT jstring JNICALL Java_Sleeping_compareAtSafepoint(JNIEnv* jni,
                                                           jclass /*caller*/) {
  jvmtiEnv* const jvmti = tools->jvm.vm.jvmti();
  jvmtiCapabilities capabilities{};
  capabilities.can_tag_objects = 1;
  jvmti->AddCapabilities(&capabilities);
  jvmtiHeapCallbacks callbacks{};
  callbacks.heap_iteration_callback = [](jlong, jlong, jlong*, jint,
                                         void* lines) -> jint {
    *static_cast<std::string*>(lines) = CompareAll();
    return JVMTI_VISIT_ABORT;
  };
  std::string lines;
  jvmti->IterateThroughHeap(0, nullptr, &callbacks, &lines);
  return jni->NewStringUTF(lines.c_str());
}

JNIEXPORT void JNICALL Java_Sleeping_block(JNIEnv* /*jni*/, jclass /*caller*/,
                                           jint bytes) {
  Pause(bytes);
  asm volatile("");  // No tail call.
}

JNIEXPORT void JNICALL Java_Sleeping_becomeTarget(JNIEnv* /*jni*/,
                                                  jclass /*caller*/) {
  target.store(internal::CurrentThreadId());
  if (!is_chasing.exchange(true))
    chaser = std::thread([] { tools->thread->Run(Chase); });
}

JNIEXPORT jstring JNICALL Java_Sleeping_endChase(JNIEnv* jni,
                                                 jclass /*caller*/) {
  is_chasing.store(false);
  chaser.join();
  return jni->NewStringUTF(chased.c_str());
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace jfrw::test
