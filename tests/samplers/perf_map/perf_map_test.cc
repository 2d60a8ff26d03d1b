#include "samplers/perf_map/perf_map.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "jfrw/jfrw.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using namespace std::chrono_literals;

const void* At(uintptr_t address) {
  return reinterpret_cast<const void*>(address);
}

// Removes a process's map at the end of a test.
struct MapFile {
  explicit MapFile(pid_t pid = getpid())
      : path(absl::StrCat("/tmp/perf-", pid, ".map")) {}
  ~MapFile() { std::remove(path.c_str()); }

  // Waits, since the JVM reports new code from a thread of its own.
  bool Gets(std::string_view name) const {
    for (int i = 0; i < 3000; ++i) {
      if (absl::StrContains(ReadFile(path), absl::StrCat(" ", name, "\n")))
        return true;
      std::this_thread::sleep_for(10ms);
    }
    return false;
  }

  const std::string path;
};

struct Line {
  uint64_t begin = 0;
  uint64_t size = 0;
  std::string name;
};

std::vector<Line> Parse(const std::string& text) {
  REQUIRE(text.ends_with('\n'));
  std::vector<Line> lines;
  for (const std::string_view row :
       absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    const std::vector<std::string> words =
        absl::StrSplit(row, absl::MaxSplits(' ', 2));
    Line line{.name = words.back()};
    if (words.size() != 3 || !absl::SimpleHexAtoi(words[0], &line.begin) ||
        !absl::SimpleHexAtoi(words[1], &line.size)) {
      FAIL("malformed line: " << row);
    }
    lines.push_back(line);
  }
  return lines;
}

// Returns the pid of a child that has run `body`, which must return true.
template <typename Body>
pid_t InChild(Body body) {
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  return child;
}

std::vector<std::string> Hot(int jdk, std::vector<std::string> flags) {
  flags.insert(flags.end(),
               {"-Xbatch", "-XX:CompileCommand=quiet",
                "-XX:CompileCommand=exclude,Hot::drive", "-cp",
                Runfile("tests/samplers/perf_map/hot.jar"), "Hot", "first"});
  return JavaCommand(jdk, flags);
}

TEST_CASE("lines stay whole whatever the name and the number of threads") {
  const MapFile file;
  fs::remove(file.path);
  const auto map = PerfMap::Open().value();
  CHECK(map->Add(At(0xabc), 16, "two\nlines\r\x1b caf\u00e9").value());
  CHECK(map->Add(At(0xdef), 1, "f").value());
  CHECK_FALSE(map->Add(At(0x123), 0, "no code").value());
  InChild([&] { return !map->Add(At(1), 1, "the child's").value(); });
  CHECK(ReadFile(file.path) == "abc 10 two?lines?? caf\u00e9\ndef 1 f  \n");

  const auto second = PerfMap::Open().value();
  const std::string name(5000, 'x');
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (uintptr_t t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (uintptr_t i = 0; i < 200; ++i)
        (t < 2 ? map : second)->Add(At(t << 16 | i), 1, name).IgnoreError();
    });
  }
  for (std::thread& thread : threads) thread.join();
  const std::vector<Line> lines = Parse(ReadFile(file.path));
  CHECK(lines.size() == 802);
  CHECK(std::ranges::count(lines, name, &Line::name) == 800);
}

TEST_CASE("a dead process's lines are replaced, and our own are kept") {
  const bool old = GENERATE(true, false);
  const MapFile file(InChild([&] {
    const std::string path = absl::StrCat("/tmp/perf-", getpid(), ".map");
    WriteFile(path, "1 1 earlier\n");
    if (old) fs::last_write_time(path, fs::last_write_time(path) - 1min);
    return PerfMap::Open().value()->Add(At(2), 2, "later").value();
  }));
  CHECK(ReadFile(file.path) ==
        (old ? "2 2 later\n" : "1 1 earlier\n2 2 later\n"));
}

TEST_CASE("a path that is not plainly our own file is refused") {
  const MapFile file;
  fs::remove(file.path);
  const std::string other = file.path + ".other";
  WriteFile(other, "precious");
  std::string cause;
  SECTION("symbolic link") {
    fs::create_symlink(other, file.path);
    cause = "is a symbolic link";
  }
  SECTION("hard link") {
    fs::create_hard_link(other, file.path);
    cause = "hard link";
  }
  SECTION("FIFO") {
    REQUIRE(mkfifo(file.path.c_str(), 0600) == 0);
    cause = "not a regular file";
  }
  jfrw_perf_map* map = nullptr;
  jfrw_error error{};
  CHECK(jfrw_perf_map_open(&map, &error) == JFRW_FAILED);
  CHECK_THAT(error.message, ContainsSubstring(cause));
  CHECK(ReadFile(other) == "precious");
  fs::remove(other);
}

TEST_CASE("another user's file is refused") {
  const MapFile file;
  WriteFile(file.path, "theirs");
  if (chown(file.path.c_str(), geteuid() + 1, -1) != 0)
    SKIP("giving a file away needs privileges");
  CHECK_THAT(PerfMap::Open().status().ToString(),
             ContainsSubstring("another user"));
  CHECK(ReadFile(file.path) == "theirs");
}

TEST_CASE("a failed write is reported once and leaves no half line") {
  const MapFile file(InChild([] {
    fs::remove(absl::StrCat("/tmp/perf-", getpid(), ".map"));
    const rlimit limit{20, 20};
    jfrw_perf_map* map = nullptr;
    jfrw_error error{};
    const auto add = [&](const char* name) {
      return jfrw_perf_map_add(map, At(1), 1, name, &error);
    };
    const bool as_expected =
        setrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        jfrw_perf_map_open(&map, &error) == JFRW_OK && add("fits") == JFRW_OK &&
        add("does not fit in") > JFRW_NOT_RECORDED &&
        absl::StrContains(error.message, "File too large") &&
        add("nor does this one") == JFRW_NOT_RECORDED && add("end") == JFRW_OK;
    jfrw_perf_map_free(map);
    return as_expected;
  }));
  CHECK(ReadFile(file.path) == "1 1 fits\n1 1 end\n");
}

TEST_CASE("code compiled before an attach and after it is named") {
  const int jdk = GENERATE(11, 17, 25);
  CAPTURE(jdk);
  const TempDir folder;
  Process jvm(Hot(jdk, {}), {.cwd = folder.Path()});
  const MapFile file(jvm.pid());
  REQUIRE(jvm.ReadLine() == "done");
  REQUIRE(Attach(jdk, jvm, "perfmap"));
  CHECK(file.Gets("Hot.first"));
  jvm.WriteLine("second");
  REQUIRE(jvm.ReadLine() == "done");
  CHECK(file.Gets("Hot.second"));
  if (jdk == 17) {
    CHECK_FALSE(Attach(jdk, jvm, "dump"));
    CHECK(Attach(jdk, jvm, "status"));
  }
  REQUIRE(Attach(jdk, jvm, "stop"));
  jvm.WriteLine("third");
  CHECK(jvm.Wait().exit_code == 0);
  CHECK(fs::is_empty(folder.Path()));

  const std::vector<Line> lines = Parse(ReadFile(file.path));
  CHECK(std::ranges::count(lines, "Hot.third", &Line::name) == 0);
  for (const char* name :
       {"Interpreter", "call_stub", "java.lang.String.equals"}) {
    CAPTURE(name);
    const auto found = std::ranges::find(lines, name, &Line::name);
    REQUIRE(found != lines.end());
    for (const Line& line : lines) {
      if (line.begin < found->begin + found->size &&
          found->begin < line.begin + line.size) {
        CHECK(line.name == name);
      }
    }
  }
}

TEST_CASE(
    "a refused map fails the start and leaves the recording's file alone") {
  const TempDir folder;
  const std::string output = folder.Path("app.jfr");
  WriteFile(output, "precious");
  Process jvm(Hot(21, {}));
  const MapFile file(jvm.pid());
  REQUIRE(jvm.ReadLine() == "done");
  fs::remove(file.path);
  fs::create_symlink(output, file.path);
  CHECK_FALSE(Attach(21, jvm, "perfmap,file=" + output));
  CHECK(ReadFile(output) == "precious");

  fs::remove(file.path);
  fs::remove(output);
  REQUIRE(Attach(21, jvm, "perfmap,interval=1ms,file=" + output));
  CHECK(file.Gets("Hot.first"));
  jvm.WriteLine("second");
  CHECK_THAT(jvm.Wait().err, ContainsSubstring("is a symbolic link"));
  CHECK_FALSE(SamplesOf(ReadWith(Reader::kJdk17, output), "main").empty());
}

TEST_CASE("no map is made without the option") {
  const TempDir folder;
  Process jvm(Hot(11, {}));
  const MapFile file(jvm.pid());
  REQUIRE(jvm.ReadLine() == "done");
  fs::remove(file.path);
  REQUIRE(Attach(11, jvm, "file=" + folder.Path("app.jfr")));
  CHECK(jvm.Wait().exit_code == 0);
  CHECK_FALSE(fs::exists(file.path));
}

TEST_CASE("perf report names a compiled method and the interpreter") {
  const TempDir folder;
  const std::string data = folder.Path("perf.data");
  std::vector<std::string> record = {"env", "perf", "record",    "-N",
                                     "-B",  "-e",   "cpu-clock", "-o",
                                     data,  "--",   "true"};
  if (const ProcessResult trial = Run(record); trial.exit_code != 0)
    SKIP("perf cannot record here: " << trial.err);

  record.pop_back();
  record.insert(record.end(), {"sh", "-c", "echo $$; exec \"$@\"", "sh"});
  for (const std::string& word : Hot(21, {AgentFlag("perfmap")}))
    record.push_back(word);
  Process perf(record, {.cwd = folder.Path()});
  const MapFile file(std::stoi(perf.ReadLine()));
  REQUIRE(perf.ReadLine() == "done");
  CHECK(file.Gets("Hot.first"));
  REQUIRE(perf.Wait().exit_code == 0);
  const ProcessResult report =
      Run({"perf", "report", "-i", data, "--stdio", "--sort", "symbol"});
  CHECK_THAT(report.out, ContainsSubstring("[.] Hot.first"));
  CHECK_THAT(report.out, ContainsSubstring("[.] Interpreter"));
}

TEST_CASE("the map outlives recordings, and blocks none") {
  const TempDir folder;
  Process jvm(Hot(17, {AgentFlag("perfmap")}));
  const MapFile file(jvm.pid());
  REQUIRE(jvm.ReadLine() == "done");
  CHECK_FALSE(Attach(17, jvm, "perfmap"));
  REQUIRE(Attach(17, jvm, "start,perfmap,file=" + folder.Path("app.jfr")));
  REQUIRE(Attach(17, jvm, "stop"));
  jvm.WriteLine("second");
  REQUIRE(jvm.ReadLine() == "done");
  CHECK(file.Gets("Hot.second"));

  REQUIRE(Attach(17, jvm, "start,file=" + folder.Path("next.jfr")));
  REQUIRE(Attach(17, jvm, "stop,perfmap"));
  CHECK(Attach(17, jvm, "dump"));
  jvm.WriteLine("third");
  CHECK(jvm.Wait().exit_code == 0);
  CHECK(std::ranges::count(Parse(ReadFile(file.path)), "Hot.third",
                           &Line::name) == 0);
}

}  // namespace
}  // namespace jfrw::test
