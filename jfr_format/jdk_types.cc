#include "jfr_format/jdk_types.h"

namespace jfrw::format {
namespace {
#include "jfr_format/jdk_types.inc"
}  // namespace

std::string_view OwnJdkTypes() { return kOwnJdkTypes; }

[[gnu::weak]] std::string_view OtherJdkTypes() { return kOtherJdkTypes; }

}  // namespace jfrw::format
