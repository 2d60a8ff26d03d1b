// How many of javac's samples lack a whole stack.

#include <algorithm>
#include <map>
#include <ranges>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/workloads.h"

namespace jfrw::bench {
namespace {

using Markers = std::map<std::string, int>;

bool ReachesRoot(const test::ReadStack& stack) {
  for (const test::ReadFrame& frame : std::views::reverse(stack.frames())) {
    if (frame.type != "Native" && frame.type != "C++")
      return frame.class_name == "java.lang.Thread" && frame.method == "run";
  }
  return false;
}

bool IsMarker(Contender contender, const test::ReadFrame& frame) {
  if (contender == Contender::kJfrw) return frame.method.starts_with('[');
  if (contender == Contender::kJdk || frame.type != "Native") return false;
  constexpr std::string_view kPrefixes[] = {
      "break_",    "unknown",       "not_walkable", "no_Java_frame",
      "GC_active", "no_class_load", "thread_exit",  "deoptimization",
      "safepoint", "skipped"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) {
    return frame.method.starts_with(prefix);
  });
}

// Empty if the tool reports no failure.
std::string MarkerOf(Contender contender, const test::ReadStack& stack) {
  for (const test::ReadFrame& frame : stack) {
    if (IsMarker(contender, frame)) return frame.method;
  }
  return stack.empty() ? "no stack" : "";
}

void Measure(int jdk, Contender contender, Comparison& table,
             Markers& markers) {
  const test::TempDir dir;
  const std::string path = dir.Path("javac.jfr");
  RunToEnd(jdk, ProfilerFlags(contender, kDenseInterval, path), Javac(dir));
  const std::vector<test::ReadEvent> samples = ReadSamples(path);
  double on_javac = 0;
  double rootless = 0;
  double marked = 0;
  for (const test::ReadEvent& sample : samples) {
    if (sample.thread && sample.thread->java_name == "javac") {
      ++on_javac;
      if (!ReachesRoot(sample.stack)) ++rootless;
    }
    const std::string marker = MarkerOf(contender, sample.stack);
    if (marker.empty()) continue;
    ++marked;
    ++markers[marker];
  }
  if (on_javac == 0)
    throw std::runtime_error(Name(contender) + " has no sample of javac");
  const std::string row = absl::StrCat("JDK ", jdk, ": ");
  table.Add(row + "javac's thread, % not reaching the root", contender,
            100 * rootless / on_javac, 2);
  table.Add(row + "all threads, % marked as failed", contender,
            100 * marked / static_cast<double>(samples.size()), 2);
  table.Add(row + "samples of javac's thread", contender, on_javac, 0);
}

}  // namespace

void Stacks(int rounds) {
  Comparison table;
  std::map<Contender, Markers> markers;
  for (int round = 0; round < rounds; ++round) {
    for (const int jdk : {8, 11, 17, 21, 25}) {
      for (const Contender contender : kContenders) {
        if (contender != Contender::kJdk || jdk == 25)
          Measure(jdk, contender, table, markers[contender]);
      }
    }
  }
  table.Print("Samples without a whole stack, on a cold javac");
  Heading("Failure markers, over all runs", {"", "Samples"});
  for (const auto& [contender, counts] : markers) {
    Row({Name(contender),
         absl::StrJoin(counts, ", ", absl::PairFormatter(": "))});
  }
}

}  // namespace jfrw::bench
