#ifndef JFRW_PROFILE_ALLOCATION_SITES_H_
#define JFRW_PROFILE_ALLOCATION_SITES_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profile/code_kinds.h"
#include "profile/profile.h"

namespace jfrw::profile {

// Where a stack allocates. These are indexes of Profile::methods.
struct AllocationSite {
  auto operator<=>(const AllocationSite&) const = default;

  // The innermost that is not the JDK's or, natively, an allocator's.
  uint32_t method = 0;
  // If that is a native function, the Java method or script that called it.
  std::optional<uint32_t> managed;
  // If those are the JDK's or a library's, the application's innermost method.
  std::optional<uint32_t> caller;
};

// Finds the frames that tell a user which code allocated.
class AllocationSites {
 public:
  explicit AllocationSites(const Profile& profile)
      : profile_(profile), kinds_(profile) {}

  // `stack` must have frames in all three.
  AllocationSite OfObject(const Profile::Stack& stack);
  AllocationSite OfBlock(const Profile::Stack& stack);
  // The method that allocates an object itself, as Arrays.copyOf.
  uint32_t AllocatorOf(const Profile::Stack& stack) const;

 private:
  using Frames = std::span<const uint32_t>;

  // From the innermost managed frame on. Empty if there is none.
  Frames ManagedPart(Frames frames) const;
  // The innermost that is at least of that kind, and managed if the first is.
  std::optional<uint32_t> FirstFrom(CodeKind least, Frames frames);
  bool IsPlumbing(uint32_t frame);

  const Profile& profile_;
  CodeKinds kinds_;
  std::vector<std::optional<bool>> is_plumbing_;  // By frame.
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_ALLOCATION_SITES_H_
