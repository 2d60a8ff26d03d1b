// How a joined recording starts and ends, and where it goes.

#include <sys/resource.h>

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "tests/support/jdks.h"
#include "tests/support/readers.h"
#include "tests/tools/agent/jfrsync/harness.h"

namespace jfrw::test {

namespace {

using absl::StrContains;

std::string Pid(const Phases& jvm) { return absl::StrCat(jvm.process.pid()); }

TEST_CASE("the file is joined however the JVM exits") {
  const auto [jdk, how] = GENERATE(table<int, std::string>(
      {{11, "exit"}, {25, "exit"}, {17, "term"}, {11, "halt"}, {25, "halt"}}));
  CAPTURE(jdk, how);
  Phases jvm(jdk, "jfrsync,file=a.jfr");
  jvm.Do("work a");
  if (how == "term") {
    jvm.process.Kill(SIGTERM);
  } else {
    jvm.process.WriteLine(how);
  }
  CHECK_THROWS(jvm.process.ReadLine());  // It ends while stdin is still open.
  CHECK(jvm.Finish(how == "term" ? 128 + SIGTERM : 0).empty());
  CHECK(IsJoined(Read(jvm.dir.Path("a.jfr"))));
  CHECK(List(jvm.dir.Path()) == Names{"a.jfr"});
  CHECK(jvm.TemporaryFiles().empty());
}

TEST_CASE("an attached agent dumps, stops, starts again and times out") {
  const int jdk = GENERATE(11, 25);
  Phases jvm(jdk, "");
  const auto attach = [&](const std::string& options) {
    REQUIRE(Attach(jdk, jvm.process, options));
  };
  attach("start,jfrsync,file=one.jfr.zst");
  jvm.Do("work a");
  attach("dump,file=dump.jfr");
  jvm.Do("work b");
  attach("stop,file=stop.jfr.zst");
  CHECK(jvm.TemporaryFiles().empty());
  jvm.Do("work c");
  attach("start,jfrsync,timeout=1ms,file=two.jfr");
  Await([&] { return jvm.TemporaryFiles().empty(); });
  attach("start,jfrsync,file=three.jfr");
  jvm.Do("work d");
  CHECK(jvm.Finish().empty());

  CHECK(Read(jvm.dir.Path("two.jfr")).Count("jdk.OSInformation") > 0);
  for (const auto& [name, marks] :
       std::map<std::string, Words>{{"dump.jfr", {"a"}},
                                    {"stop.jfr.zst", {"a", "b"}},
                                    {"one.jfr.zst", {"a", "b"}},
                                    {"three.jfr", {"d"}}}) {
    CAPTURE(name);
    const Recording recording = Read(jvm.dir.Path(name));
    CHECK(IsJoined(recording));
    CHECK(Marks(recording) == marks);
  }
}

TEST_CASE("the command's open file is joined where it is") {
  const std::string name = GENERATE("a.jfr", "a.jfr.zst");
  Phases jvm(21, "");
  const TempDir out;
  WriteFile(out.Path("gc.jfc"),
            R"(<configuration version="2.0"><event name="jdk.GarbageCollection">
               <setting name="enabled">true</setting></event></configuration>)");
  Expect(0, {"start", "--jfrsync", "gc.jfc", "-f", name, Pid(jvm)},
         {.cwd = out.Path()});
  std::filesystem::create_hard_link(out.Path(name), out.Path("link"));
  jvm.Do("work a");
  Expect(0, {"dump", "-f", out.Path("dump.jfr"), Pid(jvm)});
  CHECK(StrContains(Expect(0, {"status", Pid(jvm)}), jvm.temporary.Path()));
  jvm.Do("work b");
  CHECK(jvm.Finish().empty());
  CHECK(std::filesystem::equivalent(out.Path(name), out.Path("link")));
  CHECK(IsJoined(Read(out.Path("dump.jfr"))));
  CHECK(Marks(Read(out.Path(name))) == Words{"a", "b"});
  CHECK(List(out.Path()) == Names{"gc.jfc", name, "link", "dump.jfr"});
}

TEST_CASE("jfrw record takes --jfrsync for a pid and for a command") {
  Phases jvm(17, "");
  const std::string attached = jvm.dir.Path("attached.jfr");
  CHECK(Expect(0, {"record", "-d", "100ms", "-f", attached, "--jfrsync",
                   Pid(jvm)}) == "jfrw: wrote " + attached + "\n");
  const std::string launched = jvm.dir.Path("launched.jfr");
  CHECK(StrContains(
      Expect(0, Join({"record", "--jfrsync", "profile", "-f", launched, "--"},
                     JavaCommand(17, {"Console"}))),
      "jfrw: wrote " + launched + "\n"));
  for (const Recording& recording :
       ReadAllWith(Reader::kJdk25, {attached, launched})) {
    CHECK(recording.Count("jdk.OSInformation") > 0);
    CHECK(recording.Count("jfrw.Clock") > 0);
  }
  CHECK(StrContains(Expect(2, {"record", "--jfrsync", "--", "true"}),
                    "--jfrsync needs a JVM"));
}

TEST_CASE("a repository's limits expire the JDK's events too") {
  const std::string limit = GENERATE("maxage=2s", "maxsize=40k");
  const bool has_file = limit.starts_with("maxage");
  Phases jvm(
      25, absl::StrCat("jfrsync,repository=r,flush=100ms,", "chunktime=100ms,",
                       limit, has_file ? ",file=a.jfr" : ""));
  jvm.Do("work old");
  // The margin of a second has passed once 25 files have expired.
  Names seen;
  Await([&] {
    jvm.Do("work new");
    const Names retained = List(jvm.dir.Path("r"));
    for (const std::string& name : retained) {
      if (name.ends_with(".jfr")) seen.insert(name);
    }
    return seen.size() > retained.size() + 25;
  });
  CHECK(jvm.Finish().empty());
  const std::string folder = jvm.dir.Path("r/jfrsync/");
  const Recording recording =
      Read(has_file ? jvm.dir.Path("a.jfr") : folder + *List(folder).begin());
  CHECK(std::ranges::count(Marks(recording), "old") == 0);
  CHECK(recording.Count("jfrw.Clock") > 0);
  CHECK(recording.Count("jdk.OSInformation") > 0);
}

TEST_CASE("a failure to join leaves our part whole, and says so") {
  const bool is_open_file = GENERATE(false, true);
  Phases jvm(25, is_open_file ? "" : "jfrsync,file=a.jfr");
  const std::string path = jvm.dir.Path("a.jfr");
  if (is_open_file) Expect(0, {"start", "--jfrsync", "-f", path, Pid(jvm)});
  jvm.Do("work a");
  // HotSpot aborts if its own write fails, so it finishes first.
  RunOrThrow({JdkTool(25, "jcmd"), Pid(jvm), "JFR.stop", "name=jfrsync"});
  const rlim_t size = std::filesystem::file_size(path) + (48 << 10);
  const rlimit limit{size, size};
  REQUIRE(prlimit(jvm.process.pid(), RLIMIT_FSIZE, &limit, nullptr) == 0);
  CHECK(
      StrContains(Expect(1, {"stop", "-f", jvm.dir.Path("dump.jfr"), Pid(jvm)}),
                  "the recording goes on"));
  const std::string said = Expect(1, {"stop", Pid(jvm)});
  CHECK(StrContains(said, "cannot add the JDK's events to"));
  CHECK(StrContains(said, "File too large; it is whole"));
  CHECK(jvm.TemporaryFiles().empty());
  jvm.Finish();
  CHECK(Burning(path) > 0);
  CHECK(List(jvm.dir.Path()) == Names{"a.jfr"});
}

TEST_CASE("a file that another program took the name of is not replaced") {
  Phases jvm(25, "jfrsync,file=a.jfr,flush=1h");
  WriteFile(jvm.dir.Path("note"), "note");
  std::filesystem::rename(jvm.dir.Path("note"), jvm.dir.Path("a.jfr"));
  Expect(0, {"dump", Pid(jvm)});
  jvm.Do("work a");
  CHECK(StrContains(jvm.Finish(), "a.jfrsync.jfr"));
  CHECK(ReadFile(jvm.dir.Path("a.jfr")) == "note");
  CHECK(IsJoined(Read(jvm.dir.Path("a.jfrsync.jfr"))));
}

TEST_CASE("after a kill our part opens, and the documented recipe joins both") {
  const bool in_shutdown = GENERATE(false, true);
  Phases jvm(25, "jfrsync,file=app.jfr", {}, {"API_TOKEN=hunter2"});
  jvm.Do("work a");
  Expect(0, {"dump", Pid(jvm)});
  if (in_shutdown) {
    jvm.Do("linger");
    jvm.process.Kill(SIGTERM);
    Await([&] {
      const Names folders = List(jvm.temporary.Path());
      return folders.size() == 1 && StrContains(*folders.begin(), ".jfrw-");
    });
  } else {
    jvm.Do("rotate");
    // The open chunk has events once the JDK has flushed it.
    jvm.Do("work in-the-open-chunk");
    Await([&] {
      return Run({"grep", "-rq", "in-the-open-chunk", jvm.temporary.Path()})
                 .exit_code == 0;
    });
  }
  jvm.process.Kill(SIGKILL);
  jvm.process.Wait();
  CHECK(Burning(jvm.dir.Path("app.jfr")) > 0);

  const std::string page = ReadFile(Runfile("docs/jfrsync.md"));
  const size_t begin = page.find("```sh\n", page.find("## After a kill")) + 6;
  const std::string recipe =
      page.substr(begin, page.find("```", begin) - begin);
  const std::filesystem::path command = Jfrw({}).at(0);
  RunOrThrow({"sh", "-ec",
              absl::StrCat("PATH=", command.parent_path().string(), ":$PATH\n",
                           recipe)},
             {.env = {"TMP=" + jvm.temporary.Path(), "PID=" + Pid(jvm)},
              .cwd = jvm.dir.Path()});
  CHECK(IsJoined(Read(jvm.dir.Path("joined.jfr"))));
  CHECK_FALSE(StrContains(ReadFile(jvm.dir.Path("joined.jfr")), "hunter"));
  CHECK(List(jvm.dir.Path()) == Names{"app.jfr", "joined.jfr"});
  CHECK(List(jvm.temporary.Path()).empty());
}

TEST_CASE("a bad configuration is named, and the output is not touched") {
  Phases jvm(25, "");
  const auto write = [&](const char* name, const std::string& text) {
    WriteFile(jvm.dir.Path(name), text);
  };
  write("a.jfr", std::string("FLR\0earlier", 11));
  write("torn.jfc", "<configuration version=\"2.0\">\n<event name=");
  write("pom.xml", "<project/>");
  write("value.jfc", R"(<configuration version="2.0"><event name="jdk.FileRead">
      <setting name="threshold">soon</setting></event></configuration>)");
  const Names before = List(jvm.dir.Path());
  for (const auto& [config, cause] : std::map<std::string, std::string>{
           {"profil", "is not default, profile or a .jfc file"},
           {".", "Is a directory"},
           {"torn.jfc", "is not a valid .jfc file"},
           {"a.jfr", "is not a valid .jfc file"},
           {"pom.xml", "has no settings"},
           {"value.jfc", "\"jdk.FileRead#threshold\" to \"soon\""},
           {"+jdk.Nothing", "this JDK does not have"},
           {"+", "names no event"}}) {
    const std::string said = Expect(1, {"start", "--jfrsync", config, "-f",
                                        jvm.dir.Path("a.jfr"), Pid(jvm)});
    CAPTURE(said);
    CHECK(StrContains(said, cause));
  }
  for (const auto& [options, cause] : std::map<std::string, std::string>{
           {"jfrsync=torn.jfc,file=a.jfr", "is not a valid .jfc file"},
           {"jfrsync,file=/dev/null", "is a stream"}}) {
    const ProcessResult launch =
        Run(JavaCommand(11, {AgentFlag(options), "Console"}),
            {.cwd = jvm.dir.Path()});
    CHECK(launch.exit_code == 1);
    CHECK(launch.out.empty());
    CHECK(StrContains(launch.err, cause));
  }
  CHECK(List(jvm.dir.Path()) == before);
  CHECK(ReadFile(jvm.dir.Path("a.jfr")).ends_with("earlier"));
  CHECK(jvm.Finish().empty());
}

TEST_CASE("a JVM without a usable recorder says so, and runs") {
  const auto [jdk, flag, cause] =
      GENERATE(table<int, std::string, std::string>({
          {8, "-Xmx64m", "needs JDK 11 or later"},
          {17, "--limit-modules=java.management", "needs the module jdk.jfr"},
          {21, "-Djava.io.tmpdir=/proc/none", "cannot use the JDK's recorder"},
      }));
  const TempDir dir;
  const ProcessResult run =
      RunOrThrow(JavaCommand(jdk, {flag, AgentFlag("jfrsync"), "Console"}),
                 {.cwd = dir.Path()});
  CAPTURE(run.err);
  CHECK(run.out == "ready\n");
  CHECK(StrContains(run.err, cause));
  CHECK(StrContains(run.err, "running without a recording"));
  CHECK(List(dir.Path()).empty());
}

}  // namespace

}  // namespace jfrw::test
