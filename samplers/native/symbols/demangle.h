#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_DEMANGLE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_DEMANGLE_H_

#include <string>
#include <string_view>

namespace jfrw::native {

// A C, C++ or Rust symbol as a programmer would name the function: without
// parameters, return type, hash or clone suffix. What cannot be decoded is
// returned as it is.
std::string Demangle(std::string_view symbol);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_DEMANGLE_H_
