// The events of all runs on one table of stacks, from which whatever differs
// between two runs of one program has been removed: frame kinds, generated
// names, limits of depth, and what only one side's writer can see.
#ifndef JFRW_TOOLS_CLI_DIFF_SAMPLES_H_
#define JFRW_TOOLS_CLI_DIFF_SAMPLES_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "profile/profile.h"

namespace jfrw::cli::diff {

enum Side : uint8_t { kBefore, kAfter };
inline constexpr Side kSides[] = {kBefore, kAfter};

template <typename Value>
using BySide = std::array<Value, 2>;

// Each run is divided into this many equal periods.
inline constexpr size_t kBatches = 32;

// One run of the program, as it was read with Detail::kStacks.
struct Recording {
  Side side = kBefore;
  profile::Profile profile;
  profile::Profile::View view;  // The one to compare.
};

// The events of some stacks in one run.
struct Series {
  Series& operator+=(const Series& other);

  double amount = 0;
  double squares = 0;  // The sum of the square of each event's amount.
  std::array<float, kBatches> batches{};
};

// Whether most of each run's amount is in a quarter of it, as start-up is.
bool IsBrief(const std::vector<Series>& by_run);

struct Samples {
  enum class Unit : uint8_t { kSamples, kNanoseconds, kBytes };

  // In rising order of how well a frame tells the user where to look.
  enum class Owner : uint8_t { kNone, kRuntime, kLibrary, kApplication };

  struct Frame {
    std::string name;
    Owner owner = Owner::kNone;
  };

  struct Stack {
    std::vector<uint32_t> frames;  // Leaf first. Never empty.
    bool truncated = false;
    bool has_class = false;  // The leaf is what was allocated or locked.
    // The position in `frames` of the innermost one with the highest owner.
    uint32_t site = 0;
    std::vector<std::pair<uint32_t, Series>> by_run;  // Those that have it.
  };

  struct Run {
    Side side = kBefore;
    double seconds = 0;
  };

  // `recordings` has at least one of each side. Unless `keeps_jvm_threads`, the
  // collector's threads become one frame, and the JIT's and the profiler's are
  // left out.
  static Samples Of(const std::vector<Recording>& recordings,
                    bool keeps_jvm_threads);

  // For each run, the sum of these stacks.
  std::vector<Series> Sum(const std::vector<uint32_t>& indexes) const;

  Unit unit = Unit::kSamples;
  std::vector<Frame> frames;
  std::vector<Stack> stacks;
  std::vector<Run> runs;
  BySide<double> run_count{};
  bool writers_differ = false;
  // Mean amounts for a run, by what they are.
  std::map<std::string, BySide<double>> left_out;
  std::vector<std::string> notes;
};

}  // namespace jfrw::cli::diff

#endif  // JFRW_TOOLS_CLI_DIFF_SAMPLES_H_
