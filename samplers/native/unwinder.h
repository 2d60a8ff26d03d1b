#ifndef JFRW_SAMPLERS_NATIVE_UNWINDER_H_
#define JFRW_SAMPLERS_NATIVE_UNWINDER_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>

#include "absl/status/statusor.h"
#include "recorder/types.h"
#include "samplers/native/cursor.h"
#include "samplers/native/modules.h"
#include "samplers/shared_cache.h"

namespace jfrw::native {

// A native frame's id is its function's address in the file, and its detail is
// this with the module's id. Without a module, the id is a Placeholder.
inline constexpr uint64_t kNativeFrame = uint64_t{0xFF} << 56;
// In the detail: no unwind rule says where the function starts, so the id is
// the address of the instruction.
inline constexpr uint64_t kWithinFunction = uint64_t{1} << 32;
// In the detail: Go's tables name the function.
inline constexpr uint64_t kGoFunction = uint64_t{1} << 33;
// In the detail: the frame is a PerfMapReader's, as are its other bits.
inline constexpr uint64_t kInPerfMap = uint64_t{1} << 55;
enum Placeholder : uint8_t { kUnknownCode, kBrokenStack };

// Steps from a frame to its caller by .eh_frame. Any number of threads may use
// it at once, in signal handlers.
class Unwinder {
 public:
  // See Modules for `pinned`.
  static absl::StatusOr<std::unique_ptr<Unwinder>> Create(
      std::span<const uintptr_t> pinned);

  enum class Result : uint8_t {
    kMoved,    // The cursor is in the caller.
    kRoot,     // There is no caller.
    kStuck,    // The caller cannot be found.
    kForeign,  // The code is in no module; `frame` is not set.
  };
  // Sets `frame` to the function at the cursor, and moves on.
  Result Step(Cursor& cursor, Frame& frame) noexcept;

  // Step() is bound by cache misses. Calling this first for several return
  // addresses lets them overlap.
  void Prefetch(uintptr_t return_address) const noexcept {
    rules_.Prefetch(return_address - 1);
  }

  // Moves on by a rule from elsewhere.
  static Result Apply(const UnwindRule& rule, Cursor& cursor) noexcept;

  struct Function {
    Module module;
    Extent code;
    UnwindRule rule;
  };
  // The function that .eh_frame has for `pc`, with the rule there. Not cached.
  std::optional<Function> FunctionAt(uintptr_t pc,
                                     ForeignMemory* foreign) noexcept;

  // Caches one more fact about the cursor's instruction, while its module stays
  // loaded.
  template <typename Note>
  bool FindNote(Cursor& cursor, Note& note) const noexcept {
    Site site;
    if (!rules_.Find(SecondKeyOf(cursor.Instruction()), site)) return false;
    Noted<Note> noted;
    std::memcpy(static_cast<void*>(&noted), &site, sizeof noted);
    note = noted.note;
    return IsLoaded(noted.module, cursor);
  }
  template <typename Note>
  void StoreNote(const Cursor& cursor, const Module& module,
                 const Note& note) noexcept {
    const Noted<Note> noted{module.id, note};
    Site site{};
    static_assert(sizeof noted <= sizeof site);
    std::memcpy(static_cast<void*>(&site), &noted, sizeof noted);
    if (module.IsLoaded(cursor.foreign))
      rules_.Store(SecondKeyOf(cursor.Instruction()), site);
  }

  Modules& modules() { return modules_; }
  size_t cache_bytes() const { return rules_.bytes(); }

 private:
  struct Site {
    uintptr_t function : 63;
    uintptr_t is_start : 1;
    uint32_t module;
    UnwindRule rule;
  };

  template <typename Note>
  struct Noted {
    uint32_t module;
    Note note;
  };

  Unwinder(internal::Mapping modules, internal::Mapping rules,
           std::span<const uintptr_t> pinned)
      : modules_(std::move(modules), pinned), rules_(std::move(rules)) {}

  bool IsLoaded(uint32_t module, Cursor& cursor) const noexcept;
  static void DescribeStub(const Cursor& cursor, const Module& module,
                           Site& site) noexcept;
  bool LookUp(const Cursor& cursor, Site& site) noexcept;
  bool LookUpForeign(const Cursor& cursor, Site& site) noexcept;

  Modules modules_;
  internal::SharedCache<Site> rules_;  // By return address.
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_UNWINDER_H_
