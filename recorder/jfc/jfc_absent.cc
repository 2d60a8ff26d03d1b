#include "base/status.h"
#include "recorder/jfc/jfc.h"

namespace jfrw {

absl::StatusOr<std::vector<Setting>> ReadJfc(
    const std::string& /*path*/) noexcept {
  return internal::NoThrow([] {
    return absl::UnimplementedError(
        "reading a .jfc file needs a build with --define=jfrw_expat=true");
  });
}

}  // namespace jfrw
