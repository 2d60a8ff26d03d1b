#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_CPP_SIGNATURE_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_CPP_SIGNATURE_H_

#include <optional>
#include <string>

namespace jfrw::native {

// What the C++ library's demangler makes of a symbol. Nothing if it is not one,
// or if it or the result is too long.
std::optional<std::string> CppSignature(const std::string& mangled);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_CPP_SIGNATURE_H_
