#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_LEGACY_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_LEGACY_H_

#include <optional>
#include <string>
#include <string_view>

namespace jfrw::native {

// Decodes "_ZN...17h<hash>E", and drops the hash. Nothing for other symbols.
std::optional<std::string> DemangleRustLegacy(std::string_view symbol);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_LEGACY_H_
