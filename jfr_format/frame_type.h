#ifndef JFRW_JFR_FORMAT_FRAME_TYPE_H_
#define JFRW_JFR_FORMAT_FRAME_TYPE_H_

#include <cstdint>

namespace jfrw {

// How a frame's code was running. The values are the ids in the file, which
// async-profiler's converter relies on.
enum class FrameType : uint8_t {
  kInterpreted = 0,
  kCompiled = 1,
  kInlined = 2,
  kNativeMethod = 3,  // A runtime's method whose body is native code.
  kNativeCode = 4,    // A C, C++ or Rust function, or a generated stub.
  kKernel = 5,
};

// The `state` field of an execution sample.
enum class ThreadState : uint8_t {
  // What async-profiler's converter selects with --cpu.
  kDefault = 1,
  kRunnable = 2,
  kSleeping = 3,
};

}  // namespace jfrw

#endif  // JFRW_JFR_FORMAT_FRAME_TYPE_H_
