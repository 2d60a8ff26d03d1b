#include "samplers/jvm/locks/lock_support_patch.h"

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"

namespace jfrw::jvm {
namespace {

constexpr char kWrapper[] = "java/util/concurrent/locks/JfrwVirtualPark";

struct ParkCall {
  bool is_interface() const { return name == "parkVirtualThread"; }
  std::string_view descriptor() const { return is_timed ? "(J)V" : "()V"; }
  std::string WrapperDescriptor() const {
    return absl::StrCat("(",
                        is_interface() ? absl::StrCat("L", holder, ";") : "",
                        descriptor().substr(1));
  }
  int ArgumentSlots() const {
    return (is_interface() ? 1 : 0) + (is_timed ? 2 : 0);
  }
  // The instruction, given the index of its constant.
  std::string Instruction(size_t method) const {
    ClassBytes out;
    out.U1({is_interface() ? opcode::kInvokeinterface : opcode::kInvokestatic})
        .U2({method});
    if (is_interface()) out.U1({ArgumentSlots(), 0});
    return out.bytes();
  }

  std::string_view holder;
  std::string_view name;
  bool is_timed;
};

// The first two are those of JDK 19 to 23.
constexpr ParkCall kParkCalls[] = {
    {"jdk/internal/misc/VirtualThreads", "park", false},
    {"jdk/internal/misc/VirtualThreads", "park", true},
    {"jdk/internal/access/JavaLangAccess", "parkVirtualThread", false},
    {"jdk/internal/access/JavaLangAccess", "parkVirtualThread", true},
};

ClassFile::Code WrapperCode(const ParkCall& call, ConstantPool& pool) {
  const int blocker = call.ArgumentSlots();  // These two are local variables.
  const int token = blocker + 1;
  ClassFile::Code code{.max_stack = 5,
                       .max_locals = static_cast<size_t>(token) + 2,
                       .hidden = true};
  ClassBytes& out = code.instructions;
  const auto invoke = [&](ClassBytes& to, auto... method) -> ClassBytes& {
    return to.U1({opcode::kInvokestatic}).U2({pool.Method(method...)});
  };
  const auto unless_zero = [&](const ClassBytes& body) {
    out.U1({opcode::kIfeq}).U2({3 + body.size()}).Append(body.bytes());
  };

  invoke(out, "java/lang/Thread", "currentThread", "()Ljava/lang/Thread;");
  invoke(out, "java/util/concurrent/locks/LockSupport", "getBlocker",
         "(Ljava/lang/Thread;)Ljava/lang/Object;")
      .U1({opcode::kAstore, blocker, opcode::kLconst0, opcode::kLstore, token});
  for (const char* type :
       {"java/util/concurrent/locks/AbstractOwnableSynchronizer",
        "java/util/concurrent/locks/StampedLock"}) {
    out.U1({opcode::kAload, blocker, opcode::kInstanceof})
        .U2({pool.Class(type)});
  }
  out.U1({opcode::kIor});
  ClassBytes begin;
  begin.U1({opcode::kAload, blocker});
  unless_zero(invoke(begin, kWrapper, "begin", "(Ljava/lang/Object;)J")
                  .U1({opcode::kLstore, token}));

  const size_t try_start = out.size();
  if (call.is_interface()) out.U1({opcode::kAload0});
  if (call.is_timed) out.U1({opcode::kLload, call.is_interface() ? 1 : 0});
  out.Append(call.Instruction(
      pool.Method(call.holder, call.name, call.descriptor(),
                  call.is_interface() ? ConstantPool::kInterfaceMethodref
                                      : ConstantPool::kMethodref)));
  const size_t try_end = out.size();

  ClassBytes end;
  end.U1({opcode::kLload, token, opcode::kAload, blocker});
  invoke(end, kWrapper, "end", "(JLjava/lang/Object;)V");
  for (const int exit : {opcode::kReturn, opcode::kAthrow}) {
    if (exit == opcode::kAthrow)
      code.exception_table.U2({try_start, try_end, out.size(), 0});
    out.U1({opcode::kLload, token, opcode::kLconst0, opcode::kLcmp});
    unless_zero(end);
    out.U1({exit});
  }
  return code;
}

// Reads a class file. Past its end it gives zeros and empty text.
class ClassReader {
 public:
  explicit ClassReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  size_t Number(size_t size) {
    size_t value = 0;
    for (const char byte : Take(size))
      value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  const char* position() const { return rest_.data(); }

 private:
  std::string_view rest_;
};

// The constants of a class, each without its tag.
class Constants {
 public:
  explicit Constants(ClassReader& in) : entries_(in.Number(2)) {
    for (size_t i = 1; i < entries_.size(); ++i) {
      const size_t tag = in.Number(1);
      entries_[i] = {tag, in.Take(SizeOf(tag, in))};
      if (tag == ConstantPool::kLong || tag == ConstantPool::kDouble) ++i;
    }
  }

  size_t count() const { return entries_.size(); }

  std::string_view Bytes(size_t index) const {
    return index < count() ? entries_[index].second : "";
  }

  // 0 if the class has no reference to that method.
  size_t Find(const ParkCall& call) const {
    for (size_t i = 1; i < count(); ++i) {
      const size_t tag = entries_[i].first;
      if ((tag == ConstantPool::kMethodref ||
           tag == ConstantPool::kInterfaceMethodref) &&
          Bytes(Link(Link(i, 0), 0)) == call.holder &&
          Bytes(Link(Link(i, 1), 0)) == call.name &&
          Bytes(Link(Link(i, 1), 1)) == call.descriptor()) {
        return i;
      }
    }
    return 0;
  }

 private:
  static size_t SizeOf(size_t tag, ClassReader& in) {
    switch (tag) {
      case ConstantPool::kUtf8:
        return in.Number(2);
      case ConstantPool::kLong:
      case ConstantPool::kDouble:
        return 8;
      case ConstantPool::kMethodHandle:
        return 3;
      case ConstantPool::kClass:
      case ConstantPool::kString:
      case ConstantPool::kMethodType:
        return 2;
      default:
        return 4;
    }
  }

  // The first or second index that a constant holds.
  size_t Link(size_t index, size_t which) const {
    ClassReader in(Bytes(index));
    in.Take(2 * which);
    return in.Number(2);
  }

  std::vector<std::pair<size_t, std::string_view>> entries_;
};

// The bytecode of the methods that park with a blocker. `in` is at the end of
// the constant pool.
std::vector<std::string_view> FindParkingCode(ClassReader& in,
                                              const Constants& constants) {
  in.Take(6);                 // Flags, the class and its superclass.
  in.Take(2 * in.Number(2));  // Interfaces.
  std::vector<std::string_view> found;
  for (int table = 0; table < 2; ++table) {  // Fields, then methods.
    for (size_t members = in.Number(2); members > 0; --members) {
      in.Take(2);
      const std::string_view name = constants.Bytes(in.Number(2));
      const bool parks =
          constants.Bytes(in.Number(2)).starts_with("(Ljava/lang/Object;") &&
          (name == "park" || name == "parkNanos");
      for (size_t attributes = in.Number(2); attributes > 0; --attributes) {
        const bool is_code = constants.Bytes(in.Number(2)) == "Code";
        ClassReader attribute(in.Take(in.Number(4)));
        attribute.Take(4);  // max_stack and max_locals.
        if (parks && is_code)
          found.push_back(attribute.Take(attribute.Number(4)));
      }
    }
  }
  return found;
}

}  // namespace

ClassFile MakeParkWrapper(jlong (*begin)(JNIEnv*, jclass, jobject),
                          void (*end)(JNIEnv*, jclass, jlong, jobject)) {
  ClassFile file(kWrapper);
  file.AddNative("begin", "(Ljava/lang/Object;)J",
                 reinterpret_cast<void*>(begin));
  file.AddNative("end", "(JLjava/lang/Object;)V", reinterpret_cast<void*>(end));
  for (const ParkCall& call : kParkCalls) {
    file.AddMethod("park", call.WrapperDescriptor(),
                   WrapperCode(call, file.pool()));
  }
  return file;
}

absl::StatusOr<std::string> PatchLockSupport(std::string_view original) {
  constexpr size_t kPoolCountOffset = 8;
  ClassReader in(original);
  in.Take(kPoolCountOffset);
  const Constants constants(in);
  const size_t pool_end = in.position() - original.data();
  ConstantPool added(constants.count());
  std::string patched(original);
  int replaced = 0;
  for (const std::string_view code : FindParkingCode(in, constants)) {
    for (const ParkCall& call : kParkCalls) {
      const size_t method = constants.Find(call);
      const std::string old_call = call.Instruction(method);
      const size_t at = code.find(old_call);
      // A second match could be in another instruction's operands.
      if (method == 0 || at == std::string::npos || at != code.rfind(old_call))
        continue;
      ClassBytes new_call;
      new_call.U1({opcode::kInvokestatic})
          .U2({added.Method(kWrapper, "park", call.WrapperDescriptor())});
      while (new_call.size() < old_call.size()) new_call.U1({opcode::kNop});
      patched.replace(code.data() - original.data() + at, old_call.size(),
                      new_call.bytes());
      ++replaced;
    }
  }
  if (replaced != 2) {
    return absl::FailedPreconditionError(
        "LockSupport does not park virtual threads in a way that we know");
  }
  patched.insert(pool_end, added.bytes());
  patched.replace(kPoolCountOffset, 2,
                  ClassBytes().U2({added.count()}).bytes());
  return patched;
}

}  // namespace jfrw::jvm
