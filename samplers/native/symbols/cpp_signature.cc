#include "samplers/native/symbols/cpp_signature.h"

#include <cxxabi.h>

#include <csetjmp>
#include <cstdlib>
#include <memory>

#ifdef __GLIBCXX__
// libstdc++ has this in no header. It holds nothing but stack, so the callback
// may jump out.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" int __gcclibcxx_demangle_callback(const char* mangled,
                                             void (*append)(const char*, size_t,
                                                            void*),
                                             void* context);
#endif

namespace jfrw::native {
namespace {

// The demangler takes stack in proportion to its input.
constexpr size_t kLongestSymbol = 1024;

#ifdef __GLIBCXX__
// Every ten bytes of a symbol can double its signature.
constexpr size_t kLongestSignature = size_t{64} << 10;

// NOLINTBEGIN(*-avoid-setjmp-longjmp,cert-err52-cpp): C has no other way out.
bool Decode(const char* mangled, std::string& signature) {
  struct Output {
    std::string* text;
    std::jmp_buf too_long;
  } output{.text = &signature};
  if (setjmp(output.too_long) != 0) return false;
  const auto append = [](const char* piece, size_t size, void* context) {
    auto& [text, too_long] = *static_cast<Output*>(context);
    if (text->size() + size > kLongestSignature) std::longjmp(too_long, 1);
    text->append(piece, size);
  };
  return __gcclibcxx_demangle_callback(mangled, append, &output) == 0;
}
// NOLINTEND(*-avoid-setjmp-longjmp,cert-err52-cpp)
#else
bool Decode(const char* mangled, std::string& signature) {
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr), &std::free);
  if (text != nullptr) signature = text.get();
  return text != nullptr;
}
#endif

}  // namespace

std::optional<std::string> CppSignature(const std::string& mangled) {
  std::string signature;
  if (!mangled.starts_with("_Z") || mangled.size() > kLongestSymbol ||
      !Decode(mangled.c_str(), signature)) {
    return std::nullopt;
  }
  return signature;
}

}  // namespace jfrw::native
