#ifndef JFRW_RECORDER_WRITER_CONSTANTS_H_
#define JFRW_RECORDER_WRITER_CONSTANTS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "jfr_format/builder/intern_table.h"
#include "jfr_format/checkpoint.h"
#include "recorder/frame_resolver.h"
#include "recorder/handle_store.h"
#include "recorder/memory_budget.h"

namespace jfrw::internal {

inline Frame FrameAt(std::string_view frame_bytes, size_t index) {
  Frame frame;
  std::memcpy(&frame, frame_bytes.data() + index * sizeof frame, sizeof frame);
  return frame;
}

using format::ConstantId;
using format::InternTable;

// Turns what events refer to into constant ids. Invariant: an id that it
// returns, and all that its constant refers to, has been added to a checkpoint
// of the present chunk exactly once. The writer only.
class Constants {
 public:
  // Ids start again from 1 when the tables are cleared with one past this.
  static constexpr ConstantId kRestartId = 1U << 30;

  // `resolver` may be null. `first_id` lets a test start near kRestartId.
  Constants(FrameResolver* resolver, const Handles& handles,
            MemoryBudget& budget, ConstantId first_id = 1);

  // JMC fails on a name that starts as an array's does, and is not one.
  static std::string_view ReadableClassName(std::string_view name);

  // Each returns 0 for null.
  ConstantId Thread(std::string_view packed_thread);
  ConstantId Class(std::string_view name);
  ConstantId Stack(std::string_view frame_bytes, bool truncated);
  ConstantId RegisteredStack(uint64_t handle);
  ConstantId RegisteredString(uint64_t handle);
  ConstantId Symbol(std::string_view text);

  // Any other constant. `entry` is an EntryHeader, then its encoded fields.
  struct EntryHeader {
    uint32_t type_id;
    uint32_t chunk;  // If it gets a new id in each chunk, and otherwise 0.
    uint64_t distinguishing_id;
  };
  ConstantId Encoded(std::string_view entry);

  // Turns the handle of a frame's class loader into its id.
  void set_class_loaders(std::function<ConstantId(uint64_t)> class_loaders) {
    class_loaders_ = std::move(class_loaders);
  }

  // Names `frame` now, and keeps its names through any clearing of the tables
  // until Unpin() has been called as often. False if there is no room.
  bool Pin(Frame frame);
  void Unpin(Frame frame);

  // Whether the resolver has named a frame since the last call.
  bool TakeNamedFrames() { return std::exchange(has_named_frames_, false); }
  // Notes which of these frames have no names yet. False once there are enough.
  bool Expect(std::string_view frame_bytes);
  // Passes them to FrameResolver::Expect().
  void AnnounceExpected();

  // Forgets the frames with these ids. Each that is pinned keeps its names and
  // its pins under a new frame, which the result gives.
  using FrameKey = std::pair<uint64_t, uint64_t>;
  using Aliases = absl::flat_hash_map<FrameKey, Frame>;
  Aliases Retire(std::span<const uint64_t> ids);

  // Call it when a retained stack is cut or freed.
  void ForgetStack(uint64_t handle) { stack_handles_.erase(handle); }

  format::Checkpoint& checkpoint() { return checkpoint_; }

  // True when the tables have outgrown the budget: end the chunk.
  bool full() const { return full_; }

  // Updates full(). The budget can shrink while the tables stand still.
  void CheckBudget();

  // The most bytes of names that one stack may add to a checkpoint, or to full
  // tables. Its other frames are cut, until later stacks have added theirs.
  void set_names_per_stack(size_t bytes) { names_per_stack_ = bytes; }

  // Only between chunks.
  void ClearIfFull();
  // Returns true if ids have started again, which readers accept only with a
  // new metadata id.
  bool BeginChunk();

  // Differs from chunk to chunk, and is never 0.
  uint32_t chunk() const { return chunk_; }

 private:
  enum Table : uint8_t {
    kSymbols,
    kStrings,
    // These three also have Encoded() entries, which are longer.
    kPackages,  // A symbol.
    kClasses,   // A NamedClass.
    kMethods,   // A MethodConstant.
    kLocations,
    kStacks,  // Locations, then whether it is truncated.
    kGroups,
    kThreads,
    kOtherConstants,
    kTableCount,
  };

  struct Pinned {
    uint32_t count;
    uint32_t bytes;  // Of its copy while the tables are cleared.
  };

  size_t PinCapacity() const;
  void SetLocation(FrameKey frame, ConstantId location);
  void IndexById(FrameKey frame);
  // The text is valid until the tables are cleared.
  FrameInfo InfoOf(ConstantId location) const;
  // How many frames at the root `frame_bytes` shares with the last stack.
  size_t CommonBase(std::string_view frame_bytes) const;
  ConstantId InternStack(std::string_view frame_bytes, bool truncated);
  // Interns `stack_`, which holds only locations.
  ConstantId InternLocations(bool truncated);
  ConstantId Locate(Frame frame);
  ConstantId InternLocation(const FrameInfo& info);
  ConstantId InternClass(std::string_view name, ConstantHandle loader = {});
  ConstantId InternSymbol(std::string_view text);

  // Each adds the constant to the checkpoint unless this chunk has it.
  ConstantId UseSymbol(ConstantId id);
  ConstantId UseClass(ConstantId id);
  ConstantId UseMethod(ConstantId id);
  ConstantId UseStack(ConstantId id);

  bool FirstUse(Table table, ConstantId id);
  size_t Memory() const;
  size_t Content() const;

  FrameResolver* const resolver_;
  const Handles& handles_;
  MemoryBudget& budget_;
  std::function<ConstantId(uint64_t)> class_loaders_;
  format::Checkpoint checkpoint_;
  uint32_t chunk_ = 0;
  bool full_ = false;
  size_t content_when_full_ = 0;
  bool restarted_ = false;
  size_t names_per_stack_ = SIZE_MAX / 2;
  std::array<InternTable, kTableCount> tables_;
  absl::flat_hash_map<FrameKey, ConstantId> locations_;
  absl::flat_hash_map<FrameKey, Pinned> pinned_;  // Each is in `locations_`.
  // The details of each of the runtime's ids, from the first Retire() on.
  std::optional<absl::flat_hash_map<uint64_t, std::vector<uint64_t>>> details_;
  uint64_t last_alias_ = 0;
  size_t pinned_bytes_ = 0;
  size_t extra_pin_bytes_ = 0;  // Twice this is reserved.
  std::vector<Frame> frames_;   // Of the retained stack being interned.
  // Paid for by the reservations of the handles themselves.
  absl::flat_hash_map<uint64_t, ConstantId> stack_handles_, string_handles_;
  std::vector<ConstantId> stack_;  // The locations of the stack being interned.
  // The last whole stack, and its locations. Empty once a frame is forgotten.
  std::string last_frames_;
  std::vector<ConstantId> last_locations_;
  bool has_named_frames_ = false;
  std::vector<Frame> expected_;
};

}  // namespace jfrw::internal

#endif  // JFRW_RECORDER_WRITER_CONSTANTS_H_
