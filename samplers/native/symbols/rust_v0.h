#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_V0_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_V0_H_

#include <optional>
#include <string>
#include <string_view>

namespace jfrw::native {

// Decodes "_R...". Nothing for other symbols, and for one that nests too
// deeply. A name of more than 2 KiB is cut and ends in "...".
std::optional<std::string> DemangleRustV0(std::string_view symbol);

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_RUST_V0_H_
