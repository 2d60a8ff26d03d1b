#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "samplers/jvm/hotspot/vm_structs.h"

namespace jfrw::jvm {

// All that the walker knows of HotSpot's data, and the one place that knows how
// versions differ. Members are offsets unless they say otherwise.
struct Layout {
  // Fails, with the reason, for a JVM that we do not know.
  static absl::StatusOr<Layout> Of(const VmStructs& structs);

  // An address that an object gives: the object's own or the one in its field
  // `base`, plus the int in its field `offset`. Either may be absent.
  struct Place {
    int32_t base = -1;
    int32_t offset = -1;
  };

  int version = 0;

  struct {
    int32_t anchor, stack_base, stack_size, deoptimizing;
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
    int32_t kind;          // Absent before JDK 25, when the name tells.
    int32_t nmethod_kind;  // A value.
    Place code;
  } blob{};
  struct {
    int32_t method, compile_id, original_pc;
    Place stubs, pcs, pcs_end, scopes, metadata;
  } nmethod{};
  struct {
    int32_t size, pc, scope;
  } pc_descriptor{};

  struct {
    int32_t constant_part, access_flags;
  } method{};
  struct {
    int32_t size, pool, flags, code_size, name, descriptor;
  } const_method{};
  struct {
    int32_t size, length, holder;
  } pool{};
  struct {
    int32_t name, pool;
  } klass{};
  struct {
    int32_t length, hash, text;
  } symbol{};

  // From JDK 20, compressed numbers avoid zero bytes.
  uint8_t excluded_bytes = 0;
};

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_LAYOUT_H_
