// For a workspace that embeds jfrw and brings no @xz.
#include "samplers/native/symbols/xz.h"

namespace jfrw::native {

std::string DecompressXz(std::string_view /*stream*/, size_t /*limit*/) {
  return {};
}

}  // namespace jfrw::native
