// Commits numbered steps (see sequence.h) to a file, or to a repository if the
// path ends in a slash.
//
//   sequence_writer PATH flush   Prints the count of steps after each flush.
//                                Ends after kFlushes, once stdin is closed.
//   sequence_writer PATH limit   Overruns RLIMIT_FSIZE, copies the file to
//                                PATH.full.jfr, lifts the limit and prints the
//                                count of steps.

#include <sys/resource.h>

#include <cstdio>
#include <string>

#include "tests/recorder/test_recorder.h"

namespace jfrw::test {
namespace {

constexpr int kFlushes = 2000;

void Run(const std::string& path, std::string_view mode) {
  RecorderOptions options =
      WithNumberResolver({.output = FileOutput{path},
                          .chunk_size = 64 << 10,
                          .output_timeout = std::chrono::minutes(1),
                          .memory_limit = kMinMemoryLimit});
  if (path.ends_with('/')) options.output = RepositoryOutput{path};
  const auto recorder = Must(Recorder::Start(options));
  const auto step = Must(recorder->Declare<int64_t, std::string_view>(
      {.name = "test.Step", .stack = true}, {"n"}, {"text"}));
  int64_t count = 0;
  const auto commit = [&] {
    const Frame stack[] = {{static_cast<uint64_t>(count)}};
    const std::string text(count * 7919 % 6000, 'x');
    return step.CommitWith({.stack = stack}, count++, text);
  };
  const auto acknowledge = [&] {
    std::puts(std::to_string(count).c_str());
    std::fflush(stdout);
  };

  if (mode == "flush") {
    for (int i = 0; i < kFlushes; ++i) {
      for (int j = 0; j <= i % 4; ++j) commit();
      Must(recorder->Flush());
      acknowledge();
    }
    std::getchar();
    return;
  }
  rlimit old{};
  getrlimit(RLIMIT_FSIZE, &old);
  const rlimit low{100'001, old.rlim_max};  // Inside a page.
  setrlimit(RLIMIT_FSIZE, &low);
  do {
    commit();
  } while (recorder->Flush().ok());
  for (int lost = 0; lost < 100;) lost += commit() ? 0 : 1;
  // Just after a failed attempt, the next is a second away.
  std::string full;
  Eventually([&] {
    recorder->Flush().IgnoreError();
    full = ReadFile(path);
    return full.size() < low.rlim_cur && full == ReadFile(path);
  });
  setrlimit(RLIMIT_FSIZE, &old);
  WriteFile(path + ".full.jfr", full);
  Eventually([&] { return recorder->Flush().ok(); });
  commit();
  Must(recorder->Stop());
  acknowledge();
}

}  // namespace
}  // namespace jfrw::test

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  jfrw::test::Run(argv[1], argv[2]);
}
