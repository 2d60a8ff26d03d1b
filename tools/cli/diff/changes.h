#ifndef JFRW_TOOLS_CLI_DIFF_CHANGES_H_
#define JFRW_TOOLS_CLI_DIFF_CHANGES_H_

#include <cstdint>
#include <vector>

#include "tools/cli/diff/blame.h"
#include "tools/cli/diff/noise.h"
#include "tools/cli/diff/samples.h"
#include "tools/cli/diff/scale.h"

namespace jfrw::cli::diff {

struct Change {
  std::vector<uint32_t> stacks;
  Difference difference;
  Blame blame;
};

// No stack is in two changes, so they add up. Each list has the largest first.
struct Changes {
  // `drift` is as for NoiseModel.
  static Changes Find(const Samples& samples, const Scale& scale, double drift);

  std::vector<Change> beyond_noise;
  std::vector<Change> within_noise;  // The rest, by site.
};

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_CHANGES_H_
