// Outputs whose writes are cut short, fail, are slow or never return.

#include <algorithm>
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <mutex>

#include "base/thread.h"
#include "recorder/recorder_access.h"
#include "tests/recorder/faults/contents.h"
#include "tests/recorder/faults/hooked_files.h"
#include "tests/recorder/faults/sequence.h"
#include "tests/recorder/faults/stepper.h"
#include "tests/recorder/test_recorder.h"

namespace jfrw::test {
namespace {

using namespace std::chrono_literals;
using internal::File;
using internal::kPageSize;

// The part of a write that lies in its first page.
std::string_view FirstPage(uint64_t offset, std::string_view bytes) {
  return bytes.substr(0, kPageSize - offset % kPageSize);
}

absl::Status WriteError(int error) {
  return internal::SystemError("cannot write", error);
}

TEST_CASE("the file opens wherever its writes stop") {
  const TempDir dir;
  const std::string path = dir.Path("live.jfr");
  // The bounds on the number of steps that each state must show.
  std::atomic<int64_t> flushed{0};
  std::atomic<int64_t> committed{0};
  std::atomic<bool> started{false};
  std::vector<std::pair<int64_t, int64_t>> bounds;
  std::vector<std::string> states;
  const auto snapshot = [&] {
    if (!started) return;
    states.push_back(dir.Path(std::to_string(states.size()) + ".jfr"));
    WriteFile(states.back(), ReadFile(path));
    bounds.emplace_back(flushed, committed);
  };
  const auto write = [&](File& real, uint64_t at, std::string_view bytes) {
    while (!bytes.empty()) {
      const std::string_view page = FirstPage(at, bytes);
      Must(real.WriteAt(at, page));
      snapshot();
      at += page.size();
      bytes.remove_prefix(page.size());
    }
    return absl::OkStatus();
  };

  Stepper stepper(OptionsFor(FileOutput{path}), {write, snapshot});
  started = true;
  snapshot();
  for (const size_t size : {0, 10, 5000, 9000, 0, 3000, 20'000, 9000, 1, 700}) {
    if (size == 3000 || size == 1) {  // New metadata, in and between chunks.
      Must(stepper->Declare<>({"test.Late" + std::to_string(size)}));
    }
    ++committed;
    REQUIRE(stepper.Commit(size));
    Must(stepper->Flush());
    ++flushed;
  }
  Must(stepper->Stop());
  REQUIRE(ChunkSizes(path).size() >= 4);

  const std::vector<Sequence> sequences = ReadSequences(states);
  int64_t shown = 0;
  for (size_t i = 0; i < states.size(); ++i) {
    CAPTURE(i, states.size());
    CHECK(sequences[i].gapless());
    CHECK(sequences[i].size() >= std::max(shown, bounds[i].first));
    CHECK(sequences[i].size() <= bounds[i].second);
    shown = sequences[i].size();
  }
  CHECK(shown == committed);
  // The tools too: amid the flushes, and with the closing filler in place.
  for (const size_t i : {states.size() / 2, states.size() - 3}) {
    CHECK(SequenceOf(ReadEverywhere(states[i])) == sequences[i]);
  }
}

struct Fault {
  int error;
  bool writes_a_part;
  int times;  // In a row.
};

// A first part that the kernel could leave: whole pages, or, under a limit on
// file size, any part of the bytes that are added.
std::string_view FirstPart(const std::string& path, uint64_t offset,
                           std::string_view bytes) {
  std::error_code missing;
  if (offset >= std::filesystem::file_size(path, missing)) {
    return bytes.substr(0, bytes.size() / 2 + 1);
  }
  const std::string_view page = FirstPage(offset, bytes);
  return page.size() < bytes.size() ? page : "";
}

TEST_CASE("a failure of any write is reported once and costs no event") {
  const TempDir dir;
  std::vector<std::string> paths;
  std::vector<std::pair<int64_t, int64_t>> bounds;
  const auto expect = [&](const std::string& path, int64_t from, int64_t to) {
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    WriteFile(paths.back(), ReadFile(path));
    bounds.emplace_back(from, to);
  };
  for (const Fault fault : {Fault{EIO, false, 1}, Fault{ENOSPC, true, 2}}) {
    for (int target = 0;; ++target) {
      CAPTURE(fault.error, target);
      const std::string path = dir.Path("live.jfr");
      std::atomic<int> next{INT32_MIN};  // Start() has its own test.
      const auto write = [&](File& real, uint64_t at, std::string_view bytes) {
        const int index = next++;
        if (index < target || index >= target + fault.times) {
          return real.WriteAt(at, bytes);
        }
        if (fault.writes_a_part) {
          Must(real.WriteAt(at, FirstPart(path, at, bytes)));
        }
        return WriteError(fault.error);
      };
      std::atomic<int64_t> flushed{0};
      // What a failed growth leaves, should no later write succeed.
      const auto after_truncate = [&] {
        if (next <= target + fault.times) expect(path, flushed, flushed + 1);
      };
      RecorderOptions options = OptionsFor(FileOutput{path});
      Stepper stepper(options, {write, after_truncate});
      next = 0;
      for (const size_t size : {5000, 9000, 10}) {
        REQUIRE(stepper.Commit(size));
        REQUIRE(Eventually([&] { return stepper->Flush().ok(); }));
        ++flushed;
      }
      const bool failed_before_stop = next > target;
      REQUIRE(stepper.Commit());
      const absl::Status stopped = stepper->Stop();
      if (next <= target) break;

      const std::string reason = std::strerror(fault.error);
      if (failed_before_stop) {
        REQUIRE(stepper.log().size() == 1);
        CHECK(stepper.log()[0].find(reason) != std::string::npos);
        CHECK(stopped.ok());
      } else if (!stopped.ok()) {
        CHECK(stopped.message().find(reason) != std::string::npos);
      }
      const Statistics counts = stepper->statistics();
      CHECK(counts.events_lost == (stopped.ok() ? 0 : 1));
      CHECK(counts.events_written + counts.events_lost == 4);
      const auto written = static_cast<int64_t>(counts.events_written);
      expect(path, written, written);
    }
  }
  REQUIRE(paths.size() > 50);
  const std::vector<Sequence> sequences = ReadSequences(paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    CAPTURE(i);
    CHECK(sequences[i].gapless());
    CHECK(sequences[i].size() >= bounds[i].first);
    CHECK(sequences[i].size() <= bounds[i].second);
  }
}

TEST_CASE("a failed start leaves the old file and nothing else") {
  const TempDir dir;
  const std::string path = dir.Path("old.jfr");
  WriteFile(path, "old");
  for (int target = 0;; ++target) {
    int next = 0;
    const auto write = [&](File& real, uint64_t at, std::string_view bytes) {
      return next++ == target ? WriteError(ENOSPC) : real.WriteAt(at, bytes);
    };
    const auto recorder = internal::RecorderAccess::Start(
        OptionsFor(FileOutput{path}),
        std::make_shared<HookedFiles>(HookedFiles::Hooks{write}));
    if (recorder.ok()) {
      CHECK(target > 0);
      next = INT32_MIN;
      break;
    }
    CHECK(recorder.status().message().find(std::strerror(ENOSPC)) !=
          std::string::npos);
    CHECK(ReadFile(path) == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(dir.Path()), {}) ==
          1);
  }
}

TEST_CASE("what a long outage drops is counted, and recording resumes") {
  const TempDir dir;
  std::vector<std::string> paths;
  std::vector<int64_t> attempts;
  for (const char* name : {"a.jfr", "b.jfr.zst", "chunks/"}) {
    const std::string path = dir.Path(name);
    CAPTURE(path);
    std::atomic<bool> full{false};
    const auto write = [&](File& real, uint64_t at, std::string_view bytes) {
      if (!full) return real.WriteAt(at, bytes);
      const std::string_view page = FirstPage(at, bytes);
      if (page.size() < bytes.size()) Must(real.WriteAt(at, page));
      return WriteError(ENOSPC);
    };
    RecorderOptions options = OptionsFor(FileOutput{path});
    if (path.ends_with('/')) options.output = RepositoryOutput{path};
    options.chunk_size = 256 << 10;
    Stepper stepper(options, {write});
    full = true;
    REQUIRE(stepper.Commit());
    CHECK_FALSE(stepper->Flush().ok());
    for (int lost = 0; lost < 100;) lost += stepper.Commit(2000) ? 0 : 1;
    CHECK_FALSE(stepper->Flush().ok());
    full = false;
    REQUIRE(Eventually([&] { return stepper->Flush().ok(); }));
    REQUIRE(stepper.Commit());
    paths.push_back(dir.Path(std::to_string(paths.size()) + ".jfr"));
    Must(stepper->Stop());
    WriteFile(paths.back(), Contents(path));
    attempts.push_back(stepper.attempted());
    REQUIRE(stepper.log().size() == 1);
    CHECK(stepper.log()[0].find(std::strerror(ENOSPC)) != std::string::npos);
  }
  const std::vector<Sequence> sequences = ReadSequences(paths);
  for (size_t i = 0; i < paths.size(); ++i) {
    CAPTURE(i);
    CHECK(sequences[i].reported_lost == 100);
    CHECK(sequences[i].size() + sequences[i].reported_lost == attempts[i]);
    CHECK(sequences[i].numbers.back() == attempts[i] - 1);
  }
}

TEST_CASE("rotation into a slow output leaves no gap") {
  std::string chunks;
  RecorderOptions options = OptionsFor(CallbackOutput{[&](auto chunk) {
    std::this_thread::sleep_for(300ms);
    chunks += chunk;
    return absl::OkStatus();
  }});
  options.flush_period = options.chunk_time = 1s;
  options.chunk_size = kMaxChunkSize;
  Stepper stepper(options);
  while (stepper->statistics().chunks_written < 3) {
    REQUIRE(stepper.Commit());
    std::this_thread::sleep_for(2ms);
  }
  Must(stepper->Stop());
  const TempDir dir;
  WriteFile(dir.Path("slow.jfr"), chunks);
  const Sequence sequence =
      SequenceOf(ReadWith(Reader::kJdk25, dir.Path("slow.jfr")));
  CHECK(sequence.size() == stepper.attempted());
}

TEST_CASE("an output that never returns blocks neither producers nor Stop") {
  const TempDir dir;
  const std::string path = dir.Path("stalled.jfr");
  // The abandoned output thread holds a share of this until it ends.
  const auto stalled = std::make_shared<std::atomic<bool>>(false);
  {
    RecorderOptions options = OptionsFor(FileOutput{path});
    options.output_timeout = 2s;
    Stepper stepper(
        options, {[stalled](File& real, uint64_t at, std::string_view bytes) {
          stalled->wait(true);
          return real.WriteAt(at, bytes);
        }});
    REQUIRE(stepper.Commit());
    REQUIRE(Eventually([&] { return stepper->Flush().ok(); }));
    *stalled = true;
    for (int lost = 0; lost < 1000;) lost += stepper.Commit(2000) ? 0 : 1;
    CHECK(absl::IsDeadlineExceeded(stepper->Flush()));
    CHECK(absl::IsDeadlineExceeded(stepper->Stop()));
    CHECK(stepper->statistics().events_written == 1);
    CHECK(static_cast<int64_t>(stepper->statistics().events_lost) ==
          stepper.attempted() - 1);
  }
  CHECK(SequenceOf(ReadWith(Reader::kJdk25, path)).size() == 1);
  // The write returns after the recorder is gone.
  *stalled = false;
  stalled->notify_all();
  CHECK(Eventually([&] { return stalled.use_count() == 1; }));
}

TEST_CASE("a dump that stalls gives up, and the recording goes on") {
  const auto stalls = std::make_shared<std::atomic<bool>>(false);
  const auto left = std::make_shared<std::atomic<bool>>(false);
  const auto files = std::make_shared<HookedFiles>(HookedFiles::Hooks{
      .write = [stalls, left](auto& real, uint64_t offset, auto bytes) {
        internal::KernelThreadName name;
        name.ReadCurrent();
        if (name.view() == "jfrw-dump") {
          stalls->wait(true);
          left->store(true);
        }
        return real.WriteAt(offset, bytes);
      }});
  const TempDir dir;
  const auto recorder = Must(internal::RecorderAccess::Start(
      {.output = FileOutput{dir.Path("a.jfr")},
       .output_timeout = std::chrono::seconds(2)},
      files));
  stalls->store(true);
  const absl::Status dumped = recorder->Dump(dir.Path("dump.jfr"));
  CHECK(absl::IsDeadlineExceeded(dumped));
  CHECK(dumped.message().find("dump.jfr") != std::string::npos);
  CHECK(recorder->Stop().ok());
  CHECK_FALSE(left->load());
  stalls->store(false);
  stalls->notify_all();
  // The thread that was left behind removes its temporary file.
  CHECK(Eventually([&] {
    return std::distance(std::filesystem::directory_iterator(dir.Path()), {}) ==
           1;
  }));
}

}  // namespace
}  // namespace jfrw::test
