#include "samplers/jvm/jvmti/class_file.h"

#include "base/status.h"

namespace jfrw::jvm {

namespace {

constexpr size_t kAccPublic = 0x1;
constexpr size_t kAccStatic = 0x8;
constexpr size_t kAccFinal = 0x10;
constexpr size_t kAccSuper = 0x20;
constexpr size_t kAccNative = 0x100;

}  // namespace

ClassBytes& ClassBytes::U1(std::initializer_list<int> values) {
  for (const int value : values) bytes_.push_back(static_cast<char>(value));
  return *this;
}

ClassBytes& ClassBytes::U2(std::initializer_list<size_t> values) {
  for (const size_t value : values)
    U1({static_cast<uint8_t>(value >> 8), static_cast<uint8_t>(value)});
  return *this;
}

ClassBytes& ClassBytes::Append(std::string_view bytes) {
  bytes_ += bytes;
  return *this;
}

ClassBytes& ClassBytes::Sized(std::string_view body) {
  return U2({body.size() >> 16, body.size()}).Append(body);
}

size_t ConstantPool::Utf8(std::string_view text) {
  entries_.U1({kUtf8}).U2({text.size()}).Append(text);
  return count_++;
}

size_t ConstantPool::Class(std::string_view name) {
  const size_t text = Utf8(name);
  entries_.U1({kClass}).U2({text});
  return count_++;
}

size_t ConstantPool::Method(std::string_view holder, std::string_view name,
                            std::string_view descriptor, Tag tag) {
  const size_t type = Class(holder);
  const size_t name_text = Utf8(name);
  const size_t descriptor_text = Utf8(descriptor);
  entries_.U1({kNameAndType}).U2({name_text, descriptor_text});
  entries_.U1({tag}).U2({type, count_++});
  return count_++;
}

void ClassFile::AddMethod(std::string_view name, std::string_view descriptor,
                          const Code& code) {
  ClassBytes lines;
  lines.U2({code.line_numbers.size() / 4}).Append(code.line_numbers.bytes());
  ClassBytes attribute;
  attribute.U2({code.max_stack, code.max_locals})
      .Sized(code.instructions.bytes())
      .U2({code.exception_table.size() / 8})
      .Append(code.exception_table.bytes())
      .U2({/*attributes*/ 1, pool_.Utf8("LineNumberTable")})
      .Sized(lines.bytes());
  ++method_count_;
  methods_
      .U2({kAccStatic, pool_.Utf8(name), pool_.Utf8(descriptor),
           /*attributes*/ code.hidden ? 2U : 1U, pool_.Utf8("Code")})
      .Sized(attribute.bytes());
  if (!code.hidden) return;
  ClassBytes annotations;
  annotations.U2({1, pool_.Utf8("Ljdk/internal/vm/annotation/Hidden;"), 0});
  methods_.U2({pool_.Utf8("RuntimeVisibleAnnotations")})
      .Sized(annotations.bytes());
}

void ClassFile::AddNative(const char* name, const char* descriptor,
                          void* function) {
  DeclareNative(kAccStatic, name, descriptor, function);
}

void ClassFile::Implement(std::string_view interface, const char* name,
                          const char* descriptor, void* function) {
  interfaces_.U2({pool_.Class(interface)});
  DeclareNative(kAccPublic, name, descriptor, function);
}

void ClassFile::DeclareNative(size_t access, const char* name,
                              const char* descriptor, void* function) {
  ++method_count_;
  methods_.U2({access | kAccNative, pool_.Utf8(name), pool_.Utf8(descriptor),
               /*attributes*/ 0});
  natives_.push_back(
      {const_cast<char*>(name), const_cast<char*>(descriptor), function});
}

jclass ClassFile::Define(JNIEnv* jni) {
  constexpr size_t kJava5 = 49;
  const size_t self = pool_.Class(name_);
  const size_t super = pool_.Class("java/lang/Object");
  ClassBytes file;
  file.U2({0xCAFE, 0xBABE, 0, kJava5, pool_.count()})
      .Append(pool_.bytes())
      .U2({kAccFinal | kAccSuper, self, super, interfaces_.size() / 2})
      .Append(interfaces_.bytes())
      .U2({/*fields*/ 0, method_count_})
      .Append(methods_.bytes())
      .U2({/*attributes*/ 0});
  jclass type =
      jni->DefineClass(name_.c_str(), nullptr,
                       reinterpret_cast<const jbyte*>(file.bytes().data()),
                       static_cast<jsize>(file.size()));
  const bool is_ready =
      type != nullptr &&
      jni->RegisterNatives(type, natives_.data(),
                           static_cast<jint>(natives_.size())) == JNI_OK;
  jni->ExceptionClear();
  return is_ready ? type : nullptr;
}

void CallFromBootLoader(JNIEnv* jni, absl::FunctionRef<void()> body) {
  using Body = absl::FunctionRef<void()>;
  static auto* const type = [&] {
    void (*const call)(JNIEnv*, jclass, jlong) = [](JNIEnv*, jclass, jlong at) {
      internal::NoThrow(*reinterpret_cast<const Body*>(at));
    };
    ClassFile file("jfrw/BootCaller");
    file.AddNative("callBody", "(J)V", reinterpret_cast<void*>(call));
    // HotSpot looks at the caller of the topmost Java frame.
    ClassFile::Code code{.max_stack = 2, .max_locals = 2};
    code.instructions.U1({opcode::kLload, 0, opcode::kInvokestatic})
        .U2({file.pool().Method("jfrw/BootCaller", "callBody", "(J)V")})
        .U1({opcode::kReturn});
    file.AddMethod("call", "(J)V", code);
    return static_cast<jclass>(jni->NewGlobalRef(file.Define(jni)));
  }();
  jmethodID call =
      type == nullptr ? nullptr : jni->GetStaticMethodID(type, "call", "(J)V");
  if (call != nullptr)
    jni->CallStaticVoidMethod(type, call, reinterpret_cast<jlong>(&body));
  jni->ExceptionClear();
}

}  // namespace jfrw::jvm
