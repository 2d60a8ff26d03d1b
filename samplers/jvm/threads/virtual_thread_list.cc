#include "samplers/jvm/threads/virtual_thread_list.h"

#include "samplers/jvm/jvmti/java_calls.h"

namespace jfrw::jvm {
namespace {

// Containers nest as deep as a program's StructuredTaskScopes.
constexpr int kMostNesting = 200;

void VisitContainer(JavaCalls& calls, jobject container, int depth,
                    absl::FunctionRef<void(jobject)> visit) {
  constexpr char kStream[] = "()Ljava/util/stream/Stream;";
  calls.ForEach(calls.Call(container, "threads", kStream).l, visit);
  if (depth == kMostNesting) return;
  calls.ForEach(
      calls.Call(container, "children", kStream).l,
      [&](jobject child) { VisitContainer(calls, child, depth + 1, visit); });
}

}  // namespace

jclass VirtualThreadClassIfUsed(const Vm& vm, JNIEnv* jni) {
  jclass type = LoadBootClass(vm, jni, "java/lang/VirtualThread");
  jint status = 0;
  if (type != nullptr) vm.jvmti()->GetClassStatus(type, &status);
  return (status & JVMTI_CLASS_STATUS_INITIALIZED) != 0 ? type : nullptr;
}

absl::Status ForEachVirtualThread(const Vm& vm, JNIEnv* jni,
                                  absl::FunctionRef<void(jthread)> visit) {
  JavaCalls calls(jni);
  jclass type = VirtualThreadClassIfUsed(vm, jni);
  if (type == nullptr) return absl::OkStatus();
  jobject root = calls
                     .CallStatic("jdk/internal/vm/ThreadContainers", "root",
                                 "()Ljdk/internal/vm/ThreadContainer;")
                     .l;
  VisitContainer(calls, root, 0, [&](jobject thread) {
    if (jni->IsInstanceOf(thread, type) != 0) visit(thread);
  });
  return calls.status();
}

}  // namespace jfrw::jvm
