#include "samplers/jvm/jvmti/known_stack.h"

#include <initializer_list>
#include <string>

#include "absl/strings/str_cat.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {
namespace {

constinit const absl::FunctionRef<void()>* current_body = nullptr;

// The class file (JVMS chapter 4) of:
//
//   final class NAME {
//     static native void callback();
//     static void run() { callback(); }
//   }
std::string ClassFile(std::string_view name) {
  // The constant pool's indexes.
  enum : uint8_t {
    kName = 1,
    kObjectName,
    kCallbackName,
    kRunName,
    kDescriptor,
    kCode,
    kLines,
    kClass,
    kObject,
    kCallbackNameAndType,
    kCallback,
    kPoolSize
  };
  constexpr int kUtf8Tag = 1;
  constexpr int kClassTag = 7;
  constexpr int kMethodTag = 10;
  constexpr int kNameAndTypeTag = 12;
  constexpr int kStatic = 0x8;
  constexpr int kFinal = 0x10;
  constexpr int kNative = 0x100;
  constexpr int kNop = 0;
  constexpr int kInvokeStatic = 0xB8;
  constexpr int kReturn = 0xB1;

  std::string file;
  const auto u1 = [&](std::initializer_list<int> values) {
    for (const int value : values) file.push_back(static_cast<char>(value));
  };
  const auto u2 = [&](std::initializer_list<int> values) {
    for (const int value : values) u1({value >> 8, value});
  };
  u2({0xCAFE, 0xBABE, 0, /*Java 8*/ 52, kPoolSize});
  for (const std::string_view text : std::initializer_list<std::string_view>{
           name, "java/lang/Object", kKnownStack[0].method,
           kKnownStack[1].method, "()V", "Code", "LineNumberTable"}) {
    u1({kUtf8Tag});
    u2({static_cast<int>(text.size())});
    file += text;
  }
  u1({kClassTag, 0, kName, kClassTag, 0, kObjectName});
  u1({kNameAndTypeTag, 0, kCallbackName, 0, kDescriptor});
  u1({kMethodTag, 0, kClass, 0, kCallbackNameAndType});
  u2({kFinal, kClass, kObject, /*interfaces*/ 0, /*fields*/ 0, /*methods*/ 2});
  u2({kStatic | kNative, kCallbackName, kDescriptor, /*attributes*/ 0});
  u2({kStatic, kRunName, kDescriptor, /*attributes*/ 1});
  u2({kCode, /*length*/ 0, 37, /*stack*/ 0, /*locals*/ 0, /*code*/ 0, 5});
  u1({kNop, kInvokeStatic, 0, kCallback, kReturn});
  u2({/*handlers*/ 0, /*attributes*/ 1, kLines, /*length*/ 0, 14, /*lines*/ 3});
  u2({0, 1, 1, kKnownStack[1].line, 4, 2});  // Pairs of bci and line.
  u2({/*attributes*/ 0});
  return file;
}

}  // namespace

void RunOnKnownStack(JNIEnv* jni, absl::FunctionRef<void()> body) {
  const LocalFrame frame(jni);
  // Another copy of the agent may have defined its class in this JVM.
  const std::string name = absl::StrCat(
      kKnownStackClass, absl::Hex(reinterpret_cast<uintptr_t>(&current_body)));
  const std::string file = ClassFile(name);
  jclass type = jni->DefineClass(name.c_str(), nullptr,
                                 reinterpret_cast<const jbyte*>(file.data()),
                                 static_cast<jsize>(file.size()));
  std::string callback_name(kKnownStack[0].method);
  const std::string run_name(kKnownStack[1].method);
  std::string descriptor = "()V";
  void (*const function)(JNIEnv*, jclass) = [](JNIEnv*, jclass) {
    if (current_body != nullptr) (*current_body)();
  };
  const JNINativeMethod callback{callback_name.data(), descriptor.data(),
                                 reinterpret_cast<void*>(function)};
  jmethodID run =
      type == nullptr || jni->RegisterNatives(type, &callback, 1) != JNI_OK
          ? nullptr
          : jni->GetStaticMethodID(type, run_name.c_str(), descriptor.c_str());
  current_body = &body;
  if (run != nullptr) jni->CallStaticVoidMethod(type, run);
  current_body = nullptr;
  jni->ExceptionClear();
}

}  // namespace jfrw::jvm
