// A library that frees one of its two blocks in a static destructor.

#include <cstdlib>

namespace {

void* volatile cached;
void* volatile leaked;

[[gnu::destructor]] void FreeCache() { free(cached); }

}  // namespace

extern "C" void SiteCache() {
  cached = malloc(1000);
  leaked = malloc(24);
}
