#include "jfr_format/jdk_types.h"

namespace jfrw::format {

// Replaces the weak definition, so that the linker drops its table.
std::string_view OtherJdkTypes() { return ""; }

}  // namespace jfrw::format
