#include "tests/support/sanitizers.h"

#include "tests/support/files.h"

namespace jfrw::test {
namespace {

std::string Runtime() {
  return Runfile("tests/support/libasan_host.so") + ":" +
         ReadFile(Runfile("../cc_tools/prefix")) + "/lib/libasan.so";
}

}  // namespace

std::string PreloadVariable(const std::string& library) {
  return "LD_PRELOAD=" + library + (kHasAsan ? ":" + Runtime() : "");
}

std::vector<std::string> WithSanitizerRuntime(
    std::vector<std::string> command) {
  if (kHasAsan) {
    // After whatever the test itself preloads.
    command.insert(
        command.begin(),
        {"sh", "-c", R"(export LD_PRELOAD="$LD_PRELOAD:$0"; exec "$@")",
         Runtime()});
  }
  return command;
}

}  // namespace jfrw::test
