#include "tools/cli/export/arena.h"

#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "upb/mem/alloc.h"

namespace jfrw::cli {
namespace {

void* Reallocate(upb_alloc* /*allocator*/, void* block, size_t old_size,
                 size_t size, size_t* actual_size) {
  void* const result = upb_alloc_global.func(&upb_alloc_global, block, old_size,
                                             size, actual_size);
  if (result == nullptr && size != 0) {
    std::fputs("jfrw: out of memory\n", stderr);
    std::_Exit(1);
  }
  return result;
}

upb_alloc allocator = {Reallocate};

}  // namespace

Arena::Arena()
    : arena_(upb_Arena_Init(nullptr, 0, &allocator), upb_Arena_Free) {}

upb_StringView Arena::Copy(std::string_view text) const {
  auto* const copy = static_cast<char*>(upb_Arena_Malloc(get(), text.size()));
  return {copy, text.copy(copy, text.size())};
}

}  // namespace jfrw::cli
