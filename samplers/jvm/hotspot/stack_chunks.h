#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_STACK_CHUNKS_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_STACK_CHUNKS_H_

#include <jni.h>

#include <cstdint>
#include <optional>

#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/jvm/jvmti/vm.h"

namespace jfrw::jvm {

// When a virtual thread resumes, HotSpot thaws only its top few frames onto the
// stack. The last of those returns to the return barrier stub, and the others
// stay frozen in StackChunk objects on the Java heap. This finds them.
//
// Apart from Create(), use it only inside Guarded(). Async-signal-safe.
class StackChunks {
 public:
  // Nothing if the JVM has no such chunks. Initializes no class.
  static std::optional<StackChunks> Create(const Vm& vm,
                                           const VmStructs& structs,
                                           const Layout& layout, JNIEnv* jni);

  // If `pc` is the return barrier, the stack pointer of the frame in which
  // `thread` entered the continuation. Else 0.
  static uintptr_t EntryIfReturnBarrier(uintptr_t pc,
                                        uintptr_t thread) noexcept;

  // The Continuation object of the ContinuationEntry at `entry`.
  static uintptr_t ContinuationOf(uintptr_t entry,
                                  uintptr_t stack_base) noexcept;

  // The nmethod of Continuation.enterSpecial, which owns that frame.
  uintptr_t EntryCode() const noexcept { return Load(entry_code_field_); }

  struct Chunk {
    uintptr_t object = 0;  // 0 after the last.
    uintptr_t sp = 0;
    uintptr_t end = 0;
    // A concurrent collector may have moved it, and reused its memory.
    bool plausible = false;
  };
  // `entry` is in the stack that ends at `stack_base`.
  Chunk First(uintptr_t entry, uintptr_t stack_base) const noexcept {
    return At(ContinuationOf(entry, stack_base) + tail_);
  }
  Chunk Next(const Chunk& chunk) const noexcept {
    return At(chunk.object + parent_);
  }

 private:
  enum class References : uint8_t { kPlain, kCompressed, kColored };

  Chunk At(uintptr_t field) const noexcept;

  uintptr_t entry_code_field_ = 0;
  References references_ = References::kPlain;
  uintptr_t heap_base_ = 0;
  int heap_shift_ = 0;
  // Offsets. Older JDKs have no `bottom`, but `argsize`, the words after it.
  int64_t tail_ = -1;
  int64_t parent_ = -1;
  int64_t size_ = -1;
  int64_t sp_ = -1;
  int64_t bottom_ = -1;
  int64_t arguments_ = -1;
  int64_t frames_ = -1;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_STACK_CHUNKS_H_
