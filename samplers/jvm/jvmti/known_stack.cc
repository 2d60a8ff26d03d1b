#include "samplers/jvm/jvmti/known_stack.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "samplers/jvm/jvmti/class_file.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {
namespace {

constinit const absl::FunctionRef<void()>* current_body = nullptr;

void CallBody(JNIEnv* /*jni*/, jclass /*self*/) {
  if (current_body != nullptr) (*current_body)();
}

}  // namespace

// The class has `static native void callback();` and
// `static void run() { callback(); }`.
void RunOnKnownStack(JNIEnv* jni, absl::FunctionRef<void()> body) {
  const LocalFrame frame(jni);
  // Another copy of the agent may have defined its class in this JVM.
  const std::string name = absl::StrCat(
      kKnownStackClass, absl::Hex(reinterpret_cast<uintptr_t>(&current_body)));
  const std::string callback_name(kKnownStack[0].method);
  const std::string run_name(kKnownStack[1].method);
  ClassFile file(name);
  file.AddNative(callback_name.c_str(), "()V",
                 reinterpret_cast<void*>(&CallBody));
  ClassFile::Code code;
  code.instructions.U1({opcode::kNop, opcode::kInvokestatic})
      .U2({file.pool().Method(name, callback_name, "()V")})
      .U1({opcode::kReturn});
  code.line_numbers.U2({0, 1, 1, kKnownStack[1].line, 4, 2});
  file.AddMethod(run_name, "()V", code);

  jclass type = file.Define(jni);
  jmethodID run = type == nullptr
                      ? nullptr
                      : jni->GetStaticMethodID(type, run_name.c_str(), "()V");
  current_body = &body;
  if (run != nullptr) jni->CallStaticVoidMethod(type, run);
  current_body = nullptr;
  jni->ExceptionClear();
}

}  // namespace jfrw::jvm
