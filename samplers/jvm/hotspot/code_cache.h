// Views of the code that HotSpot generates. Apart from CodeCache's constructor,
// use them only inside Guarded(). Async-signal-safe.
#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_CODE_CACHE_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_CODE_CACHE_H_

#include <cstddef>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "samplers/jvm/hotspot/layout.h"
#include "samplers/jvm/hotspot/vm_memory.h"
#include "samplers/native/dwarf_reader.h"

namespace jfrw::jvm {

using native::Extent;

// HotSpot's CodeBlob: an nmethod, or one or more stubs.
class CodeBlob {
 public:
  CodeBlob(const Layout& layout, uintptr_t address) noexcept
      : layout_(layout), address_(address) {}

  explicit operator bool() const noexcept { return address_ != 0; }
  uintptr_t address() const noexcept { return address_; }

  const char* name() const noexcept {
    return Load<const char*>(address_ + layout_.blob.name);
  }
  Extent extent() const noexcept {
    return {address_, address_ + Load<int32_t>(address_ + layout_.blob.size)};
  }
  // With the return address. Not positive if the code has no fixed frame.
  int32_t frame_size() const noexcept {
    return 8 * Load<int32_t>(address_ + layout_.blob.frame_words);
  }
  uintptr_t code_begin() const noexcept {
    return Locate(address_, layout_.blob.code);
  }
  bool IsNmethod() const noexcept;

  // Whether native code calls Java through it, by the foreign function API.
  bool IsUpcallStub() const noexcept;
  // Where such a stub, whose frame is at `sp`, saves the thread's anchor.
  uintptr_t SavedAnchor(uintptr_t sp) const noexcept {
    const auto& stub = layout_.upcall_stub;
    return sp + Load<int32_t>(Locate(address_, stub.origin) + stub.frame_data) +
           stub.anchor;
  }

  // The rest is for an nmethod.
  uintptr_t method() const noexcept {
    return Load(address_ + layout_.nmethod.method);
  }
  // The compile id plus 1, which rises with each compilation. 0 once the
  // nmethod is freed.
  uint32_t Identity() const noexcept {
    return Load<uint8_t>(address_ + layout_.code.block_used) != 0
               ? Load<uint32_t>(address_ + layout_.nmethod.compile_id) + 1
               : 0;
  }
  // Whether `pc` is past the method's body, in a call stub or a handler.
  bool InStubs(uintptr_t pc) const noexcept;
  // Whether a JVMCI compiler may have made it. Graal saves rbp in the frame
  // only if the method has a safepoint.
  bool MayBeFromJvmci() const noexcept {
    constexpr uint8_t kFullOptimization = 4;
    return layout_.jvmci &&
           Load<uint8_t>(address_ + layout_.nmethod.compile_level) ==
               kFullOptimization;
  }
  // Where a deoptimized frame keeps the return address that was replaced.
  int32_t original_pc_offset() const noexcept {
    return Load<int32_t>(address_ + layout_.nmethod.original_pc);
  }

  // A PcDesc covers the code that ends at its pc. `scope` is its
  // scope_decode_offset, which locates a ScopeDesc; 0 is none.
  struct PcDesc {
    uint32_t scope = 0;
    bool exact = false;  // Its pc is the one asked for.
  };
  PcDesc FindPcDescAtOrAfter(uintptr_t pc) const noexcept;

  // A position in a method. `outer` locates the ScopeDesc of the caller into
  // which it is inlined, or is 0.
  struct ScopeDesc {
    uint32_t outer;
    uintptr_t method;
    uint16_t bytecode_index;
  };
  ScopeDesc DecodeScopeDesc(uint32_t scope) const noexcept;

 private:
  const Layout& layout_;
  const uintptr_t address_;
};

class CodeCache {
 public:
  // Once the JVM is live.
  explicit CodeCache(const Layout& layout);

  bool Holds(uintptr_t pc) const noexcept { return all_.Holds(pc); }
  uintptr_t begin() const noexcept { return all_.begin; }
  Extent interpreter() const noexcept { return interpreter_; }
  // Where Java code returns to when native code has called it.
  uintptr_t call_stub_return() const noexcept { return call_stub_return_; }

  CodeBlob Find(uintptr_t pc) const noexcept;

  // Calls `visit` for each nmethod until it returns false. Use it outside
  // Guarded(): it guards each call itself, since it takes no lock and an
  // nmethod may be freed meanwhile.
  void ForEachNmethod(absl::FunctionRef<bool(const CodeBlob&)> visit) const;

 private:
  struct Heap {
    Extent reserved;
    uintptr_t committed_end_field;
    uintptr_t segment_map;
    int segment_shift;
  };
  void AddHeap(uintptr_t heap);

  const Layout& layout_;
  Extent all_{UINTPTR_MAX, 0};
  Extent interpreter_;
  uintptr_t call_stub_return_;
  size_t heap_count_ = 0;
  Heap heaps_[4] = {};
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_CODE_CACHE_H_
