#ifndef JFRW_PROFILE_CODE_KINDS_H_
#define JFRW_PROFILE_CODE_KINDS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace jfrw::profile {

// Whose code a method is, judged by its name.
enum class CodeKind : uint8_t {
  kUnnamed,      // An address, a library's path or a placeholder.
  kThreadStart,  // The C library's or a runtime's first frames.
  kBlocking,     // A way to wait: a park, a sleep, a queue, a system call.
  kRuntime,      // The rest of the JDK or of the system's libraries.
  kLibrary,      // A well-known Java library or server.
  kApplication,
};

// Where a waiting stack waits. These are indexes of Profile::methods.
struct WaitSite {
  auto operator<=>(const WaitSite&) const = default;

  uint32_t method = 0;           // The innermost above the runtime.
  std::optional<uint32_t> call;  // What that called.
  // If `method` is a library's, the application's innermost method.
  std::optional<uint32_t> caller;
};

// Profile::FullName(), of a bounded size, to match against patterns.
std::string ShortFullName(const Profile& profile,
                          const Profile::Method& method);

// Classifies the frames of a profile, which may still grow, once each.
class CodeKinds {
 public:
  explicit CodeKinds(const Profile& profile) : profile_(profile) {}

  // `frame` is an index of Profile::frames in both.
  CodeKind Of(uint32_t frame);
  // Whether it is a method of Java or a script, and not a native function.
  bool IsManaged(uint32_t frame) const {
    return profile_.MethodOf(frame).class_name != 0;
  }

  // Nothing if the stack is empty.
  std::optional<WaitSite> SiteOf(const Profile::Stack& stack);

 private:
  const Profile& profile_;
  std::vector<std::optional<CodeKind>> by_frame_;
};

}  // namespace jfrw::profile

#endif  // JFRW_PROFILE_CODE_KINDS_H_
