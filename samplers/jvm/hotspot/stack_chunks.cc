#include "samplers/jvm/hotspot/stack_chunks.h"

#include "samplers/jvm/hotspot/processor.h"
#include "samplers/jvm/hotspot/vm_flags.h"
#include "samplers/jvm/hotspot/vm_memory.h"

namespace jfrw::jvm {
namespace {

// The JDK's own Unsafe, which JNI may call. Each call gives -1 on failure.
class Unsafe {
 public:
  explicit Unsafe(JNIEnv* jni)
      : jni_(jni), type_(FindClass(jni, "jdk/internal/misc/Unsafe")) {
    if (type_ == nullptr) return;
    jfieldID field =
        jni->GetStaticFieldID(type_, "theUnsafe", "Ljdk/internal/misc/Unsafe;");
    jni->ExceptionClear();
    if (field != nullptr) instance_ = jni->GetStaticObjectField(type_, field);
  }

  jlong FieldOffset(jclass holder, const char* name) const {
    return Call("objectFieldOffset", "(Ljava/lang/Class;Ljava/lang/String;)J",
                holder, jni_->NewStringUTF(name));
  }

  jlong ReadLong(jobject object, jlong offset) const {
    return Call("getLong", "(Ljava/lang/Object;J)J", object, offset);
  }

 private:
  template <typename Second>
  jlong Call(const char* name, const char* descriptor, jobject first,
             Second second) const {
    jlong result = -1;
    if (instance_ != nullptr && jni_->ExceptionCheck() == 0) {
      jmethodID method = jni_->GetMethodID(type_, name, descriptor);
      if (method != nullptr)
        result = jni_->CallLongMethod(instance_, method, first, second);
    }
    if (jni_->ExceptionCheck() == 0) return result;
    jni_->ExceptionClear();
    return -1;
  }

  JNIEnv* const jni_;
  jclass type_;
  jobject instance_ = nullptr;
};

// The address of the field in which a method of `klass` keeps its compiled
// code, or 0.
uintptr_t CodeField(const VmStructs& structs, const Layout& layout, jlong klass,
                    std::string_view name) {
  const auto methods = structs.Find({"InstanceKlass::_methods"});
  const auto elements =
      structs.Find({"Array<Method*>::_data[0]", "Array<Method*>::_data"});
  const auto code = structs.Find({"Method::_code"});
  if (klass <= 0 || !methods || !elements || !code) return 0;
  const uintptr_t array = Load(klass + methods->offset);
  for (int64_t i = 0; i < Load<int32_t>(array); ++i) {
    const uintptr_t method = Load(array + elements->offset + 8 * i);
    const uintptr_t const_method = Load(method + layout.method.const_method);
    const uintptr_t symbol =
        SymbolAt(layout, Load(const_method + layout.const_method.pool),
                 Load<uint16_t>(const_method + layout.const_method.name));
    if (TextOf(layout, symbol) == name) return method + code->offset;
  }
  return 0;
}

}  // namespace

std::optional<StackChunks> StackChunks::Create(const Vm& vm,
                                               const VmStructs& structs,
                                               const Layout& layout,
                                               JNIEnv* jni) {
  const LocalFrame frame(jni);
  const auto klass_field = structs.Find({"java_lang_Class::_klass_offset"});
  const auto size_field = structs.Find({"Klass::_layout_helper"});
  const auto base = structs.Find(
      {"CompressedOops::_base", "CompressedOops::_narrow_oop._base"});
  const auto shift = structs.Find(
      {"CompressedOops::_shift", "CompressedOops::_narrow_oop._shift"});
  if (!klass_field || !size_field || !base || !shift) return std::nullopt;
  jclass continuation = LoadBootClass(vm, jni, "jdk/internal/vm/Continuation");
  jclass chunk = LoadBootClass(vm, jni, "jdk/internal/vm/StackChunk");
  if (continuation == nullptr || chunk == nullptr) return std::nullopt;

  const Unsafe unsafe(jni);
  StackChunks out;
  out.tail_ = unsafe.FieldOffset(continuation, "tail");
  out.parent_ = unsafe.FieldOffset(chunk, "parent");
  out.size_ = unsafe.FieldOffset(chunk, "size");
  out.sp_ = unsafe.FieldOffset(chunk, "sp");
  out.bottom_ = unsafe.FieldOffset(chunk, "bottom");
  if (out.bottom_ < 0) out.arguments_ = unsafe.FieldOffset(chunk, "argsize");
  const auto klass_of = [&](jclass type) {
    return unsafe.ReadLong(type, Load<int32_t>(klass_field->address));
  };
  const jlong klass = klass_of(chunk);
  out.entry_code_field_ =
      CodeField(structs, layout, klass_of(continuation), "enterSpecial");
  if (out.entry_code_field_ == 0 || out.tail_ < 0 || out.parent_ < 0 ||
      out.size_ < 0 || out.sp_ < 0 || (out.bottom_ < 0 && out.arguments_ < 0) ||
      klass <= 0) {
    return std::nullopt;
  }
  // The frames follow the fields. The low bits of the size are flags.
  out.frames_ = Load<int32_t>(klass + size_field->offset) & ~7;

  const VmFlags flags(structs);
  if (flags.IsOn("UseCompressedOops").value_or(false)) {
    out.references_ = References::kCompressed;
    out.heap_base_ = Load(base->address);
    out.heap_shift_ = Load<int32_t>(shift->address);
  } else if (flags.IsOn("UseZGC").value_or(false) &&
             flags.IsOn("ZGenerational").value_or(true)) {
    out.references_ = References::kColored;
  }
  return out;
}

uintptr_t StackChunks::EntryIfReturnBarrier(uintptr_t pc,
                                            uintptr_t thread) noexcept {
  // VMStructs has neither the return barrier nor JavaThread::_cont_entry, but
  // no other code at a return address starts by loading the stack pointer from
  // the thread.
  const std::optional<int32_t> field = processor::StackPointerField(pc);
  return field && thread != 0 ? Load(thread + *field) : 0;
}

uintptr_t StackChunks::ContinuationOf(uintptr_t entry,
                                      uintptr_t stack_base) noexcept {
  // VMStructs lacks `_cont`. It follows `_parent`, which is the first word in
  // JDK 19 and the second in JDK 21. A parent is null or further up the stack.
  const uintptr_t second = Load(entry + 8);
  const bool is_parent = second == 0 || (second > entry && second < stack_base);
  return is_parent ? Load(entry + 16) : second;
}

StackChunks::Chunk StackChunks::At(uintptr_t field) const noexcept {
  uintptr_t object = references_ == References::kCompressed
                         ? Load<uint32_t>(field)
                         : Load(field);
  if (object != 0 && references_ == References::kCompressed) {
    object = heap_base_ + (object << heap_shift_);
  } else if (object != 0 && references_ == References::kColored) {
    object = processor::WithoutColor(object);
  }
  if (object == 0) return {};
  const int64_t size = Load<int32_t>(object + size_);
  const int64_t sp = Load<int32_t>(object + sp_);
  const int64_t end = bottom_ >= 0 ? Load<int32_t>(object + bottom_)
                                   : size - Load<int32_t>(object + arguments_);
  const uintptr_t frames = object + frames_;
  return {object, frames + 8 * sp, frames + 8 * end,
          0 < sp && sp <= size && 0 < end && end <= size};
}

}  // namespace jfrw::jvm
