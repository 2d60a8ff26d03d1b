// Repositories, streams, callbacks, compression and dumps.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>
#include <future>
#include <numeric>

#include "base/descriptor.h"
#include "tests/recorder/test_recorder.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using internal::Descriptor;
using namespace std::chrono_literals;

// Commits numbered events, and flushes only when told to.
class Stepper {
 public:
  explicit Stepper(Output output, RecorderOptions options = {})
      : recorder_(Start(std::move(output), std::move(options))),
        step_(Must(recorder_->Declare<int64_t, std::string_view>(
            {"test.Step"}, {"n"}, {"text"}))) {}

  Recorder* operator->() const { return recorder_.get(); }

  void Commit(int count) {
    for (int i = 0; i < count; ++i, ++next_) {
      REQUIRE(step_.Commit(
          next_, std::to_string(next_ * 2654435761) + std::string(300, 'x')));
    }
  }

  void Flush(int count, int times = 1) {
    for (int i = 0; i < times; ++i) {
      Commit(count);
      Must(recorder_->Flush());
    }
  }

 private:
  static std::unique_ptr<Recorder> Start(Output output,
                                         RecorderOptions options) {
    options.output = std::move(output);
    options.flush_period = options.chunk_time = 1h;
    options.output_timeout = 1min;
    options.log = [](LogLevel, std::string_view) {};
    return Must(Recorder::Start(options));
  }

  std::unique_ptr<Recorder> recorder_;
  Event<int64_t, std::string_view> step_;
  int64_t next_ = 0;
};

// Whether the steps are those from `begin` up to `end`, once each.
bool HasSteps(const Recording& recording, int64_t begin, int64_t end) {
  std::vector<int64_t> steps;
  for (const auto& step : recording.OfType("test.Step")) {
    steps.push_back(step.Int("n"));
  }
  std::ranges::sort(steps);
  std::vector<int64_t> expected(end - begin);
  std::iota(expected.begin(), expected.end(), begin);
  UNSCOPED_INFO("the recording has " << steps.size() << " steps");
  return steps == expected;
}

std::string Unzstd(std::string_view frames) {
  std::string bytes(size_t{8} << 20, '\0');
  const size_t size =
      ZSTD_decompress(bytes.data(), bytes.size(), frames.data(), frames.size());
  if (ZSTD_isError(size) != 0)
    throw std::runtime_error(ZSTD_getErrorName(size));
  bytes.resize(size);
  return bytes;
}

std::string Save(const std::string& path, std::string_view bytes) {
  WriteFile(path, bytes);
  return path;
}

std::vector<std::string> FilesIn(const std::string& folder) {
  std::vector<std::string> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

std::string Said(const absl::Status& status) {
  return std::string(status.message());
}

std::string Refusal(Output output) {
  return Said(Recorder::Start({.output = std::move(output)}).status());
}

std::pair<Descriptor, Descriptor> MakePipe() {
  int ends[2];
  REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::string ReadToEnd(int fd) {
  std::string bytes;
  char piece[1000];
  for (ssize_t count = 0; (count = read(fd, piece, sizeof piece)) > 0;) {
    bytes.append(piece, count);
  }
  return bytes;
}

TEST_CASE("the JDK follows a repository live, to its end") {
  const int jdk = GENERATE(17, 25);
  const TempDir dir;
  Stepper stepper(RepositoryOutput{dir.Path("new/folder")});
  Process tail({JdkTool(jdk, "java"), "-XX:TieredStopAtLevel=1", "-cp",
                Runfile("tests/recorder/outputs/tail.jar"), "Tail",
                dir.Path("new/folder")});
  for (int i = 0; i < 3; ++i) {
    stepper.Flush(1);
    REQUIRE(tail.ReadLine() == std::to_string(i));
  }
  stepper.Commit(1);
  Must(stepper->Stop());
  CHECK(tail.Wait().out == "0\n1\n2\n3\nend\n");
}

TEST_CASE("retention keeps the newest chunks, and every foreign file") {
  const TempDir dir;
  const std::string folder = dir.Path("repository");
  constexpr uint64_t kLimit = 200'000;
  Stepper(RepositoryOutput{folder}).Flush(1);
  WriteFile(folder + "/0.jfr", "foreign");
  const std::vector<std::string> foreign = FilesIn(folder);
  const auto own = [&] {
    std::vector<std::string> files;
    std::ranges::set_difference(FilesIn(folder), foreign,
                                std::back_inserter(files));
    return files;
  };
  Stepper stepper(RepositoryOutput{folder, kLimit, 1h});
  stepper.Flush(100, 12);
  const std::vector<std::string> kept = own();
  uint64_t total = 0;
  for (const std::string& file : kept) total += fs::file_size(file);
  REQUIRE(kept.size() >= 3);
  CHECK(total <= kLimit);
  CHECK(total + fs::file_size(kept[0]) > kLimit);
  Must(stepper->Dump(dir.Path("size.jfr")));

  // A file that an uploader has taken no longer counts.
  fs::remove(kept[0]);
  stepper.Flush(100);
  CHECK(own().size() == kept.size());

  for (const std::string& file : FilesIn(folder)) {
    fs::last_write_time(file, fs::last_write_time(file) - 2h);
  }
  Must(stepper->Dump(dir.Path("age.jfr")));
  REQUIRE(own().size() == 1);
  CHECK_THAT(Said(stepper->Dump(own()[0])), ContainsSubstring("own output"));
  CHECK(std::ranges::includes(FilesIn(folder), foreign));
  CHECK(HasSteps(ReadEverywhere(dir.Path("size.jfr")),
                 1200 - 100 * std::ssize(kept), 1200));
  CHECK(HasSteps(ReadWith(Reader::kJdk17, dir.Path("age.jfr")), 1200, 1300));
}

TEST_CASE("a dump has all events so far, in the form that its name asks for") {
  const TempDir dir;
  std::vector<std::string> dumps;
  std::vector<std::string> empty_dumps;
  for (const size_t memory : {kMinMemoryLimit, size_t{32} << 20}) {
    for (const bool compress : {false, true}) {
      for (const Output& output : {Output(FileOutput{dir.Path("live")}),
                                   Output(RepositoryOutput{dir.Path("r")})}) {
        const std::string name = dir.Path(std::to_string(dumps.size()));
        Stepper stepper(output, {.compress = compress, .memory_limit = memory});
        Must(stepper->Dump(empty_dumps.emplace_back(name + "-empty.jfr")));
        // Where it fits, a chunk longer than zstd's window.
        const int batch = memory == kMinMemoryLimit ? 500 : 3500;
        stepper.Flush(batch, 3500 / batch);
        stepper.Commit(7);
        Must(stepper->Dump(dumps.emplace_back(name + ".jfr")));
        Must(stepper->Dump(name + ".jfr.zst"));
        const bool same =
            Unzstd(ReadFile(name + ".jfr.zst")) == ReadFile(name + ".jfr");
        CHECK(same);
      }
    }
  }
  for (const Recording& each : ReadAllWith(Reader::kJdk25, dumps)) {
    CHECK(HasSteps(each, 0, 3507));
  }
  for (const Recording& each : ReadAllWith(Reader::kJdk17, empty_dumps)) {
    CHECK(each.Count("jdk.ActiveRecording") == 1);
  }
}

TEST_CASE("a refused dump says why, and the recording goes on") {
  const TempDir dir;
  Stepper stepper(FileOutput{dir.Path("a.jfr")});
  fs::create_symlink("a.jfr", dir.Path("link"));
  CHECK_THAT(Said(stepper->Dump(dir.Path("link"))),
             ContainsSubstring("own output"));
  CHECK_THAT(Said(stepper->Dump(dir.Path("no/b.jfr"))),
             ContainsSubstring("No such file or directory"));
  CHECK_THAT(Said(stepper->Dump("")), ContainsSubstring("no path"));
  const TempDir others;
  fs::create_symlink("nothing", others.Path("dangling"));
  const int log = open(others.Path("log").c_str(), O_WRONLY | O_CREAT, 0600);
  for (const std::string& path :
       {others.Path("dangling"), "/dev/fd/" + std::to_string(log)}) {
    CHECK_THAT(Said(stepper->Dump(path)),
               ContainsSubstring("not a regular file"));
  }
  close(log);
  CHECK_THAT(Said(Stepper(FileOutput{"/dev/null"})->Dump(dir.Path("b.jfr"))),
             ContainsSubstring("stream or callback"));
  stepper.Flush(1);
  Must(stepper->Stop());
  CHECK(stepper->statistics().events_written == 1);
  CHECK_THAT(Said(stepper->Dump(dir.Path("b.jfr"))),
             ContainsSubstring("stopped"));
  CHECK(FilesIn(dir.Path()).size() == 2);
}

TEST_CASE("a .zst file is a recording from its start to its end") {
  const TempDir dir;
  const std::string path = dir.Path("a.jfr.zst");
  const auto snapshot = [&](const char* name) {
    return Save(dir.Path(name), Unzstd(ReadFile(path)));
  };
  Stepper stepper(FileOutput{path});
  const std::string start = snapshot("start.jfr");
  stepper.Flush(100, 2);
  const std::string middle = snapshot("middle.jfr");
  stepper.Commit(100);
  Must(stepper->Stop());
  const std::string end = snapshot("end.jfr");

  CHECK(ChunkSizes(end).size() == 3);
  CHECK(fs::file_size(path) < fs::file_size(end) / 2);
  const auto earlier = ReadAllWith(Reader::kJdk17, {start, middle});
  CHECK(HasSteps(earlier[0], 0, 0));
  CHECK(HasSteps(earlier[1], 0, 200));
  CHECK(HasSteps(ReadEverywhere(end), 0, 300));
}

TEST_CASE("pipes and callbacks get each chunk whole, and once") {
  const TempDir dir;
  std::vector<std::string> paths;
  for (const bool compress : {false, true}) {
    const auto save = [&](const std::string& bytes) {
      return Save(dir.Path(std::to_string(paths.size()) + ".jfr"),
                  compress ? Unzstd(bytes) : bytes);
    };
    const auto record = [](Stepper& stepper) {
      stepper.Flush(500, 2);
      stepper.Commit(1);
      Must(stepper->Stop());
    };
    for (const int flags : {0, O_NONBLOCK}) {
      auto [in, out] = MakePipe();
      REQUIRE(fcntl(out.get(), F_SETFL, flags) == 0);
      std::future<std::string> bytes;  // Outlives the writer that it awaits.
      Stepper stepper(StreamOutput{out.get()}, {.compress = compress});
      out = Descriptor();
      bytes = std::async(std::launch::async, ReadToEnd, in.get());
      record(stepper);
      paths.push_back(save(bytes.get()));
    }

    std::vector<std::string> chunks;
    int calls = 0;
    Stepper stepper(CallbackOutput{[&](std::string_view chunk) {
                      if (++calls == 1) return absl::UnavailableError("busy");
                      chunks.emplace_back(chunk);
                      return absl::OkStatus();
                    }},
                    {.compress = compress});
    stepper.Commit(1);
    CHECK(Eventually([&] { return stepper->Flush().ok(); }));
    stepper.Flush(1000);
    Must(stepper->Stop());
    CHECK(stepper->statistics().output_errors == 1);
    std::string all;
    for (const std::string& chunk : chunks) {
      CHECK(ChunkSizes(save(chunk)).size() == 1);
      constexpr int kHasChecksum = 4;
      if (compress) CHECK((chunk[4] & kHasChecksum) != 0);
      all += chunk;
    }
    paths.push_back(save(all));
  }
  for (const Reader reader : {Reader::kJdk25, Reader::kJmc}) {
    for (const Recording& each : ReadAllWith(reader, paths)) {
      CHECK(HasSteps(each, 0, 1001));
    }
  }
}

TEST_CASE("a closed pipe is an error, not a signal") {
  auto [in, out] = MakePipe();
  Stepper stepper(StreamOutput{out.get()});
  in = Descriptor();
  stepper.Commit(5);
  CHECK_THAT(Said(stepper->Stop()), ContainsSubstring("Broken pipe"));
  CHECK(stepper->statistics().events_written == 0);
  CHECK(stepper->statistics().events_lost == 5);
}

TEST_CASE("the path of a FIFO or a descriptor gets a stream") {
  const TempDir dir;
  const std::string fifo = dir.Path("fifo");
  REQUIRE(mkfifo(fifo.c_str(), 0600) == 0);
  CHECK_THAT(Refusal(FileOutput{fifo}), ContainsSubstring("has no reader"));
  const Descriptor in = Must(Descriptor::Open(fifo, O_RDONLY | O_NONBLOCK));
  Stepper(FileOutput{fifo}).Commit(3);
  CHECK(ReadToEnd(in.get()).starts_with("FLR"));

  const std::string log = Save(dir.Path("log"), "precious");
  const Descriptor out = Must(Descriptor::Open(log, O_WRONLY | O_APPEND));
  Stepper(FileOutput{"/dev/fd/" + std::to_string(out.get())}).Commit(3);
  CHECK(ReadFile(log).starts_with("preciousFLR"));
}

TEST_CASE("an output that cannot work is refused at the start") {
  const TempDir dir;
  const auto [in, out] = MakePipe();
  CHECK_THAT(Refusal(StreamOutput{}), ContainsSubstring("no descriptor"));
  CHECK_THAT(Refusal(StreamOutput{in.get()}), ContainsSubstring("reading"));
  CHECK_THAT(Refusal(CallbackOutput{}), ContainsSubstring("no callback"));
  CHECK_THAT(Refusal(RepositoryOutput{}), ContainsSubstring("no path"));
  CHECK_THAT(Refusal(RepositoryOutput{dir.Path(), 0, -1s}),
             ContainsSubstring("negative"));
  CHECK_THAT(Refusal(RepositoryOutput{Save(dir.Path("file"), "")}),
             ContainsSubstring("Not a directory"));
}

}  // namespace
}  // namespace jfrw::test
