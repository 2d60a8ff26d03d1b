// `jfrw push` as a program of its own. Its arguments are those of `jfrw`.

#include <sys/prctl.h>

#include "base/status.h"
#include "tools/cli/arguments.h"
#include "tools/cli/exit_status.h"
#include "tools/cli/push/command.h"

int main(int argc, char** argv) {
  namespace cli = jfrw::cli;
  if (argc < 2) return cli::kUsage;
  prctl(PR_SET_NAME, "jfrw");  // Its file has no name.
  cli::Arguments arguments({argv + 2, argv + argc});
  return cli::ReportOutcome(
      jfrw::internal::NoThrow([&] { return cli::kPush.run(arguments); }));
}
