// Writes the small class files (JVMS chapter 4) that the agent needs.
#ifndef JFRW_SAMPLERS_JVM_JVMTI_CLASS_FILE_H_
#define JFRW_SAMPLERS_JVM_JVMTI_CLASS_FILE_H_

#include <jni.h>

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"

namespace jfrw::jvm {

namespace opcode {
inline constexpr int kNop = 0x00;
inline constexpr int kLconst0 = 0x09;
inline constexpr int kLload = 0x16;
inline constexpr int kAload = 0x19;
inline constexpr int kAload0 = 0x2A;
inline constexpr int kLstore = 0x37;
inline constexpr int kAstore = 0x3A;
inline constexpr int kIor = 0x80;
inline constexpr int kLcmp = 0x94;
inline constexpr int kIfeq = 0x99;
inline constexpr int kReturn = 0xB1;
inline constexpr int kInvokestatic = 0xB8;
inline constexpr int kInvokeinterface = 0xB9;
inline constexpr int kAthrow = 0xBF;
inline constexpr int kInstanceof = 0xC1;
}  // namespace opcode

// Big-endian bytes.
class ClassBytes {
 public:
  ClassBytes& U1(std::initializer_list<int> values);
  ClassBytes& U2(std::initializer_list<size_t> values);
  ClassBytes& Append(std::string_view bytes);
  // `body` after its length in four bytes, as attributes and code have it.
  ClassBytes& Sized(std::string_view body);

  const std::string& bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }

 private:
  std::string bytes_;
};

// Each function adds a constant, and returns its index.
class ConstantPool {
 public:
  enum Tag : uint8_t {
    kUtf8 = 1,
    kLong = 5,
    kDouble = 6,
    kClass = 7,
    kString = 8,
    kMethodref = 10,
    kInterfaceMethodref = 11,
    kNameAndType = 12,
    kMethodHandle = 15,
    kMethodType = 16,
  };

  // `first_index` lets it continue the pool of an existing class.
  explicit ConstantPool(size_t first_index = 1) : count_(first_index) {}

  size_t Utf8(std::string_view text);
  size_t Class(std::string_view name);
  size_t Method(std::string_view holder, std::string_view name,
                std::string_view descriptor, Tag tag = kMethodref);

  size_t count() const { return count_; }  // The last index + 1.
  const std::string& bytes() const { return entries_.bytes(); }

 private:
  size_t count_;
  ClassBytes entries_;
};

// A final class without fields or constructors. Its version is that of Java 5,
// which needs no stack maps.
class ClassFile {
 public:
  struct Code {
    size_t max_stack = 0;
    size_t max_locals = 0;
    ClassBytes instructions;
    // For each: start, end, handler, and 0 to catch everything.
    ClassBytes exception_table;
    // For each: the bytecode index and the line.
    ClassBytes line_numbers;
    bool hidden = false;  // Left out of Java's own stack traces.
  };

  explicit ClassFile(std::string name) : name_(std::move(name)) {}

  ConstantPool& pool() { return pool_; }

  // The methods are static, but for those of Implement().
  void AddMethod(std::string_view name, std::string_view descriptor,
                 const Code& code);
  // The text must outlive Define().
  void AddNative(const char* name, const char* descriptor, void* function);
  // Implements one method of `interface` with a native function. Once.
  void Implement(std::string_view interface, const char* name,
                 const char* descriptor, void* function);

  // Defines the class in the boot loader, and registers its natives. Null if
  // the JVM refuses; no exception is left pending.
  jclass Define(JNIEnv* jni);

 private:
  void DeclareNative(size_t access, const char* name, const char* descriptor,
                     void* function);

  const std::string name_;
  ClassBytes interfaces_;
  ConstantPool pool_;
  size_t method_count_ = 0;
  ClassBytes methods_;
  std::vector<JNINativeMethod> natives_;
};

// Calls `body` under a Java frame of the boot loader, or does nothing if the
// JVM refuses. From any other caller, HotSpot prints a warning when a native
// method in one of the JDK's modules is registered (JDK-8238460). Its local
// references end with it.
void CallFromBootLoader(JNIEnv* jni, absl::FunctionRef<void()> body);

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_JVMTI_CLASS_FILE_H_
