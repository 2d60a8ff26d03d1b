#include "tests/soak/tally.h"

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "tests/support/agreement.h"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"
#include "tools/cli/chunk_file.h"

namespace jfrw::soak {
namespace {

using test::ReadEvent;
using test::ReadFrame;

// Readers take this much at a time, which bounds their memory.
constexpr size_t kBatchBytes = 4 << 20;

bool IsOn(const ReadEvent& event, std::string_view prefix) {
  return event.thread && event.thread->os_name.starts_with(prefix);
}

void AddSample(const ReadEvent& event, Tally& tally) {
  ++tally.samples;
  if (event.stack.empty() ||
      std::ranges::count(event.stack, "jfrw", &ReadFrame::class_name) != 0)
    ++tally.broken_samples;
  const auto is_numbered_shape = [](const ReadFrame& frame) {
    return frame.class_name.starts_with("Shape") &&
           frame.method == "applyAsLong";
  };
  if (std::ranges::any_of(event.stack, is_numbered_shape))
    ++tally.samples_in_dropped_classes;
  if (IsOn(event, "brief")) ++tally.samples_in_brief_threads;
  if (test::HasMethod(event, "hop")) ++tally.samples_in_virtual_threads;
}

void AddContext(const ReadEvent& event, Tally& tally) {
  if (!event.fields.contains("spanId") || event.Int("spanId") == 0) return;
  ++tally.events_in_spans;
  const int64_t span = event.Int("spanId");
  const int64_t thread = event.Int("traceIdHi");
  // A recording's first samples lack the Java id, and one in the middle of a
  // mount has the carrier's.
  const bool is_on_its_thread =
      event.thread &&
      (event.thread->java_id == thread || event.thread->java_id <= 0 ||
       IsOn(event, "ForkJoinPool"));
  if (!is_on_its_thread || event.Int("traceIdLo") != ~span ||
      event.Text("spanNameText") != absl::StrCat(thread, "/", span))
    ++tally.events_in_wrong_spans;
}

void AddEvents(const test::Recording& recording, Tally& tally) {
  for (const ReadEvent& event : recording.events) {
    const double seconds = static_cast<double>(event.duration_nanos) / 1e9;
    AddContext(event, tally);
    if (event.type == "jdk.ExecutionSample") {
      AddSample(event, tally);
    } else if (event.type == "profiler.WallClockSample") {
      constexpr int kLockThreads = 6;
      if (IsOn(event, "lock"))
        tally.times.elapsed +=
            event.Double("samples") / kLockThreads *
            std::chrono::duration<double>(kWallInterval).count();
    } else if (event.type == "jdk.ObjectAllocationSample") {
      const double megabytes = event.Double("weight") / (1 << 20);
      if (IsOn(event, "allocator")) tally.times.allocated += megabytes;
      if (test::HasMethod(event, "exhaustHeap"))
        tally.allocated_ballast += megabytes;
    } else if (event.type == "profiler.LiveObject") {
      const double megabytes = event.Double("allocationSize") / (1 << 20);
      if (IsOn(event, "allocator")) tally.live_arrays += megabytes;
      if (test::HasMethod(event, "exhaustHeap"))
        tally.live_ballast += megabytes;
    } else if (event.type == "jdk.CPUTimeSamplesLost") {
      tally.lost_samples += event.Double("lostSamples");
    } else if (event.type == "jdk.DataLoss") {
      ++tally.data_losses;
    } else if (event.type == "jdk.JavaMonitorEnter") {
      if (IsOn(event, "lock")) tally.times.lock_waits += seconds;
      if (IsOn(event, "monitor")) tally.times.monitor_waits += seconds;
    }
  }
}

// The JDKs and JMC read each piece. The `jfr` tool and the converter, which
// take longer, read the largest.
void AddBatch(const std::vector<std::string>& pieces, Tally& tally) {
  const test::TempDir dir;
  std::vector<std::string> paths;
  for (const std::string& piece : pieces) {
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    test::WriteFile(paths.back(), piece);
  }
  test::ReadEverywhere(
      paths[std::ranges::max_element(pieces, {}, &std::string::size) -
            pieces.begin()]);
  const auto expected = test::ReadAllWith(test::Reader::kJdk25, paths);
  for (const auto reader : {test::Reader::kJdk17, test::Reader::kJmc}) {
    const auto actual = test::ReadAllWith(reader, paths);
    const bool whole = reader != test::Reader::kJmc;
    for (size_t i = 0; i < paths.size(); ++i) {
      const auto difference =
          test::FindDisagreement(expected[i], actual[i], {whole, whole});
      if (!difference) continue;
      const std::string kept =
          std::filesystem::temp_directory_path() / "soak-disagreement.jfr";
      test::WriteFile(kept, pieces[i]);
      throw std::runtime_error(std::string(whole ? "JDK 17" : "JMC") +
                               " disagrees with JDK 25 on " + kept + ": " +
                               *difference);
    }
  }
  for (const test::Recording& recording : expected) AddEvents(recording, tally);
}

}  // namespace

Tally Tally::OfOneReading(const std::string& path) {
  Tally tally;
  AddEvents(test::ReadWith(test::Reader::kJdk25, path), tally);
  return tally;
}

Tally Tally::Of(const std::vector<Files>& recordings) {
  Tally tally;
  std::vector<std::string> pieces;  // Each has chunks of one recording.
  size_t bytes = 0;
  bool continues = false;
  const auto add = [&](std::string_view chunk, uint64_t /*offset*/) {
    if (bytes > kBatchBytes) {
      AddBatch(std::exchange(pieces, {}), tally);
      bytes = 0;
    }
    if (!std::exchange(continues, true) || pieces.empty())
      pieces.emplace_back();
    pieces.back() += chunk;
    bytes += chunk.size();
    ++tally.chunks;
    return absl::OkStatus();
  };
  for (const Files& files : recordings) {
    continues = false;
    for (const std::string& path : files) {
      const absl::Status status = cli::ForEachChunk(path, add);
      if (!status.ok()) throw std::runtime_error(status.ToString());
    }
  }
  AddBatch(pieces, tally);
  tally.times.cpu = (tally.samples + tally.lost_samples) *
                    std::chrono::duration<double>(kInterval).count();
  return tally;
}

}  // namespace jfrw::soak
