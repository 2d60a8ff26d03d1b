#ifndef JFRW_RECORDER_LAYOUTS_H_
#define JFRW_RECORDER_LAYOUTS_H_

#include <cstdint>
#include <map>

#include "jfr_format/types.h"
#include "recorder/buffers/value_layout.h"

namespace jfrw::internal {

// Derives the layouts of a recorder's types. A layout never changes or moves
// once it has been returned. One thread at a time.
class Layouts {
 public:
  Slot SlotFor(const format::Member& field);
  const ValueLayout& LayoutOf(const format::Type& type);

 private:
  std::map<uint64_t, ValueLayout> by_id_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_LAYOUTS_H_
