// Preload it to walk a program's blocked threads both ways. Each walk is a line
// on stderr: "equal", "declined" or "different", and the frames. It ends the
// program after COMPARED_WALKS of them, or after 20 s. The count begins at the
// first stack that has the text COMPARED_FRAMES, so a slow start is waited for.

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "samplers/native/native_stacks.h"
#include "tests/samplers/native/sleepers.h"

namespace jfrw::test {
namespace {

void Compare(long count, const std::string& frames) {
  bool has_begun = false;
  const auto stacks = *NativeStacks::Create();
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(20);
  while (count > 0 && std::chrono::steady_clock::now() < end) {
    usleep(4'000);
    for (const pid_t id : OtherThreads()) {
      const auto walks = WalkBothWays(*stacks, *stacks, id);
      if (!walks) continue;
      has_begun |= walks->signalled.find(frames) != std::string::npos;
      if (has_begun) --count;
      dprintf(STDERR_FILENO, "%s %s %s\n",
              walks->are_equal  ? "equal"
              : walks->sleeping ? "different"
                                : "declined",
              walks->signalled.c_str(),
              walks->are_equal ? "" : walks->sleeping.value_or("").c_str());
    }
  }
  _exit(0);
}

// NOLINTBEGIN(concurrency-mt-unsafe): the program has one thread so far.
[[gnu::constructor]] void Start() {
  const char* const count = std::getenv("COMPARED_WALKS");
  const char* const frames = std::getenv("COMPARED_FRAMES");
  unsetenv("LD_PRELOAD");
  if (count != nullptr && frames != nullptr)
    std::thread(Compare, std::strtol(count, nullptr, 10), std::string(frames))
        .detach();
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace
}  // namespace jfrw::test
