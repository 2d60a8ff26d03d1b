#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "samplers/jvm/hotspot/vm_structs.h"

namespace jfrw::jvm {

// All that the walker knows of HotSpot's data, and the one place that knows how
// versions differ. Members are offsets unless they say otherwise.
struct Layout {
  // Fails, with the reason, if VMStructs lacks what we need. What it does not
  // describe is assumed to be as in JDK 25; see layout_check.h.
  static absl::StatusOr<Layout> Of(const VmStructs& structs);

  // A field that is an int or a u2, depending on the version. 0 if absent.
  struct Integer {
    int32_t offset = -1;
    bool is_u2 = false;
  };

  // How to compute an address from an object: the object's own address or the
  // one in its field `base`, plus the values of its fields `section` and
  // `offset`. Any of the three may be absent.
  struct AddressRule {
    int32_t base = -1;
    Integer section;
    Integer offset;
  };

  int version = 0;

  struct {
    int32_t anchor, stack_base, stack_size, vframe_array_head;
  } thread{};
  struct {
    int32_t sp, pc, fp, in_call_wrapper;
  } anchor{};
  // From a frame pointer.
  struct {
    int32_t sender_sp, method, locals, bytecode, call_wrapper;
  } frame{};

  struct {
    // The addresses of static fields. Before JDK 9 there is one heap.
    uintptr_t heap, heaps, interpreter, call_stub_return;
    int32_t array_length, array_data;
    int32_t heap_memory, heap_segment_map, heap_segment_shift;
    int32_t space_low, space_high, space_limit;
    int32_t queue_buffer, queue_limit;
    int32_t block_used;  // From the blob, which follows its block's header.
    int32_t block_header_size;
  } code{};
  struct {
    int32_t name, size, frame_words;
    int32_t kind;          // Before JDK 25 absent, and the name is used.
    int32_t nmethod_kind;  // A value.
    AddressRule code;
  } blob{};
  struct {
    int32_t method, compile_id, compile_level, original_pc;
    AddressRule stubs, deopt_handler, pcs, pcs_end, scopes, metadata;
  } nmethod{};
  struct {
    // The int that says where the frame data is in the stub's frame is at
    // `origin` plus `frame_data`.
    AddressRule origin;
    int32_t frame_data;
    int32_t anchor;  // In the frame data.
  } upcall_stub{};
  struct {
    int32_t size, pc, scope;
  } pc_desc{};

  struct {
    int32_t const_method, access_flags;
  } method{};
  struct {
    int32_t size, pool, flags, code_size, name, descriptor;
  } const_method{};
  struct {
    int32_t size, length, holder;
  } pool{};
  struct {
    int32_t name, pool;
    // Its ClassLoaderData, and the loader in that. -1 if either is unknown.
    int32_t loader_data = -1, loader = -1;
  } klass{};
  struct {
    int32_t length, hash, text;
  } symbol{};

  // From JDK 20, the UNSIGNED5 encoding avoids zero bytes.
  uint8_t excluded_bytes = 0;
  // Whether a JVMCI compiler, such as Graal, can install nmethods.
  bool jvmci = false;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_
