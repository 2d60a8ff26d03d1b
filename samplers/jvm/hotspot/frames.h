// The frames that the HotSpot walker hands to the recorder, beside native ones.
#ifndef JFRW_SAMPLERS_JVM_HOTSPOT_FRAMES_H_
#define JFRW_SAMPLERS_JVM_HOTSPOT_FRAMES_H_

#include <cstdint>

#include "jfr_format/frame_type.h"
#include "recorder/types.h"

namespace jfrw::jvm {

// The top byte of Frame::detail.
enum class FrameKind : uint8_t {
  kJava,        // A method's id; a FrameType over 16 bits of bytecode index.
  kStub,        // An address; the id of its blob's name.
  kRemark,      // A Remark.
  kUnresolved,  // Interpreted and not yet named. Only during a walk.
  kCallTrace,   // From CallTraceStacks, if that takes over.
};

// A placeholder frame that says why frames are missing.
enum class Remark : uint8_t {
  kNoJavaFrames,
  kCallerNotFound,
  kBadPointer,
  kJvmStarting,
  kDeoptimizing,
  kSwitching,
};

constexpr uint64_t Tag(FrameKind kind) {
  return uint64_t{static_cast<uint8_t>(kind)} << 56;
}
constexpr FrameKind KindOf(Frame frame) {
  return static_cast<FrameKind>(frame.detail >> 56);
}

constexpr Frame JavaFrame(uint64_t method, FrameType type,
                          uint16_t bytecode_index) {
  return {method, uint64_t{static_cast<uint8_t>(type)} << 16 | bytecode_index};
}
constexpr Frame StubFrame(uint64_t pc, uint64_t name) {
  return {pc, Tag(FrameKind::kStub) | name};
}
constexpr Frame RemarkFrame(Remark remark) {
  return {static_cast<uint64_t>(remark), Tag(FrameKind::kRemark)};
}

}  // namespace jfrw::jvm

#endif  // JFRW_SAMPLERS_JVM_HOTSPOT_FRAMES_H_
