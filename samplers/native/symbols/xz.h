#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_XZ_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_XZ_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace jfrw::native {

// Empty if `stream` is damaged or holds more than `limit` bytes, and in a build
// without liblzma.
std::string DecompressXz(std::string_view stream, size_t limit);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_XZ_H_
