#ifndef JFRW_JFR_FORMAT_CHECKPOINT_H_
#define JFRW_JFR_FORMAT_CHECKPOINT_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string_view>

#include "jfr_format/encoding.h"
#include "jfr_format/frame_type.h"
#include "jfr_format/type_ids.h"

namespace jfrw::format {

// Names a constant within its pool. 0 is null. Kept below 2^31, past which
// async-profiler's converter drops samples.
using ConstantId = uint32_t;

// A thread without an OS id gets this plus its Java id, which is above every id
// that the kernel gives out.
inline constexpr int64_t kGreenThreadBase = int64_t{1} << 32;

struct ThreadConstant {
  std::string_view name;
  int64_t os_id = 0;
  int64_t java_id = 0;  // Not positive: the thread is native.
  ConstantId group = 0;
  bool is_virtual = false;
};

struct MethodConstant {
  ConstantId type = 0;
  ConstantId name = 0;
  ConstantId descriptor = 0;
  int32_t modifiers = 0;
};

struct FrameConstant {
  ConstantId method = 0;
  int32_t line = -1;
  int32_t bytecode_index = 0;
  FrameType type = FrameType::kInterpreted;
};

// Collects constants and writes them as one checkpoint record. The caller adds
// an id at most once to a chunk, and everything that it refers to as well.
class Checkpoint {
 public:
  void AddString(ConstantId id, std::string_view text);
  void AddSymbol(ConstantId id, std::string_view text);  // Not empty.
  void AddPackage(ConstantId id, ConstantId name);
  void AddClass(ConstantId id, ConstantId name, ConstantId package,
                ConstantId loader = 0);
  void AddMethod(ConstantId id, const MethodConstant& method);
  void AddThreadGroup(ConstantId id, std::string_view name);
  void AddThread(ConstantId id, const ThreadConstant& thread);

  // Follow with `depth` calls of AddFrame(), leaf first.
  void BeginStack(ConstantId id, bool truncated, size_t depth);
  void AddFrame(const FrameConstant& frame);

  // All frame types and thread states. Once in each chunk.
  void AddEnumerations();

  // A constant of any type. Append its value to the result, before any other
  // call.
  ByteBuffer& BeginEntry(uint64_t type, uint64_t id);

  // The bytes of constants collected.
  size_t size() const {
    return finished_size_ + (open_ == nullptr ? 0 : open_->entries.size());
  }

  // Where Finish() put the record in `out`.
  struct Position {
    size_t record = 0;
    size_t link = 0;  // Nine bytes for the distance to the previous one.
  };

  // Appends the record to `out` and starts an empty one.
  Position Finish(int64_t ticks, ByteBuffer& out);

 private:
  struct Pool {
    ByteBuffer entries;
    size_t count = 0;
  };

  std::map<uint64_t, Pool> pools_;  // By type. None is empty.
  Pool* open_ = nullptr;            // The one that was added to last.
  size_t finished_size_ = 0;        // Of all the other pools.
};

}  // namespace jfrw::format

#endif  // JFRW_JFR_FORMAT_CHECKPOINT_H_
