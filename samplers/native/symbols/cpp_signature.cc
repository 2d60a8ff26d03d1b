#include "samplers/native/symbols/cpp_signature.h"

#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>
#include <new>

// Only the static libstdc++ has this, in the object that has __cxa_demangle,
// and in no header. It allocates only on the stack, so the callback may longjmp
// out.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::weak]] int __gcclibcxx_demangle_callback(
    const char* mangled, void (*append)(const char*, size_t, void*),
    void* context);

namespace jfrw::native {
namespace {

// The demangler takes stack in proportion to its input.
constexpr size_t kMaxSymbolBytes = 1024;

// Every ten bytes of a symbol can double its signature.
constexpr size_t kMaxSignatureBytes = size_t{64} << 10;

// NOLINTBEGIN(*-avoid-setjmp-longjmp,cert-err52-cpp): C has no other way out.
bool DecodeBounded(const char* mangled, std::string& signature) {
  struct Output {
    std::string* text;
    std::jmp_buf too_long;
  } output{.text = &signature};
  if (setjmp(output.too_long) != 0) return false;
  const auto append = [](const char* piece, size_t size, void* context) {
    auto& [text, too_long] = *static_cast<Output*>(context);
    if (text->size() + size > kMaxSignatureBytes) std::longjmp(too_long, 1);
    text->append(piece, size);
  };
  return __gcclibcxx_demangle_callback(mangled, append, &output) == 0;
}
// NOLINTEND(*-avoid-setjmp-longjmp,cert-err52-cpp)

// Our build of libc++abi throws once the text is long. Other runtimes have no
// limit.
bool DecodeWhole(const char* mangled, std::string& signature) {
  try {
    const std::unique_ptr<char, decltype(&std::free)> text(
        abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
    if (text != nullptr) signature = text.get();
    return text != nullptr && signature.size() <= kMaxSignatureBytes;
  } catch (const std::bad_alloc&) {
    return false;
  }
}

}  // namespace

std::optional<std::string> CppSignature(const std::string& mangled) {
  const auto decode =
      __gcclibcxx_demangle_callback != nullptr ? DecodeBounded : DecodeWhole;
  std::string signature;
  if (!mangled.starts_with("_Z") || mangled.size() > kMaxSymbolBytes ||
      !decode(mangled.c_str(), signature)) {
    return std::nullopt;
  }
  return signature;
}

}  // namespace jfrw::native
