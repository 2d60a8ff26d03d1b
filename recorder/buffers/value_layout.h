#ifndef JFRW_RECORDER_BUFFERS_VALUE_LAYOUT_H_
#define JFRW_RECORDER_BUFFERS_VALUE_LAYOUT_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "jfr_format/event_type.h"

namespace jfrw::internal {

// Of a class or a method that the caller has not named.
inline constexpr std::string_view kUnknownName = "unknown";

struct ValueLayout;

// What packing and encoding need to know about a field.
struct Slot {
  enum class Meaning : uint8_t {
    kPlain,
    kTickSpan,
    kTickTime,
    kEpochTime,
    // Readers fail on a class or a method without these.
    kRequiredName,
    kClassName,
    kMethodDescriptor,
  };

  FieldKind kind = FieldKind::kInt64;
  bool array = false;
  Meaning meaning = Meaning::kPlain;
  const ValueLayout* type = nullptr;  // Of a struct, a constant or a class.
  const char* name = "";
};

// The fields of a struct or a constant, or those of an event that take a value.
struct ValueLayout {
  std::string_view name;
  uint32_t type_id = 0;
  bool is_text = false;     // It is one string, and is given as that.
  bool has_reals = false;   // In its fields, or in those of its structs.
  uint32_t handle_tag = 0;  // Unlike that of other types and other recorders.
  std::vector<Slot> slots;
};

// The bits of a ConstantHandle. The last is clear, as kHandleBit needs.
struct ConstantHandleBits {
  uint64_t index : 30;
  uint64_t depth : 10;  // Of its value.
  uint64_t tag : 23;
  uint64_t unused : 1;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_BUFFERS_VALUE_LAYOUT_H_
