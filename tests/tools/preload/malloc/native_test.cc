// nativemem in native programs.

#include <cstdint>
#include <filesystem>
#include <sstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "tests/support/readers.h"
#include "tests/tools/cli/record/harness.h"
#include "tests/tools/preload/malloc/sites.h"

namespace jfrw::test {
namespace {

using absl::StrContains;
using Catch::Matchers::WithinRel;

std::string Here(const std::string& name) {
  return Runfile("tests/tools/preload/malloc/" + name);
}
std::string Preloaded() { return Runfile("tools/preload/libjfrw_preload.so"); }
std::string Interposers() {
  return Runfile("tools/preload/malloc/libjfrw_malloc.so");
}
std::string Libraries() {
  return ReadFile(Runfile("../native_programs/prefix")) + "/lib";
}
std::string Jemalloc() { return Libraries() + "/libjemalloc.so.2"; }
std::string Tcmalloc() { return Libraries() + "/libtcmalloc_minimal.so"; }

std::string Compiler() {
  return ReadFile(Runfile("../cc_tools/prefix")) +
         "/bin/x86_64-conda-linux-gnu-g++";
}

// allocating.cc, linked with `flags`.
std::string Link(const std::string& name, const Words& flags = {}) {
  static const TempDir dir;
  static const std::string compiler = Compiler();
  static const ProcessResult compiled =
      RunOrThrow({compiler, "-std=c++17", "-fPIC", "-fno-builtin", "-w", "-c",
                  Here("allocating.cc"), "-o", dir.Path("a.o")});
  RunOrThrow(Join({compiler, dir.Path("a.o"), "-o", dir.Path(name), "-ldl",
                   "-pthread", "-Wl,--allow-shlib-undefined,--no-as-needed",
                   "-Wl,-rpath," + Libraries()},
                  flags));
  return dir.Path(name);
}

const std::string& Plain() {
  static const std::string program = Link("plain");
  return program;
}

Sites Told(const std::string& output) {
  Sites sites;
  std::istringstream lines(output);
  std::string name;
  for (Bytes bytes; lines >> name >> bytes.allocated >> bytes.unfreed;)
    sites[name] = bytes;
  sites.erase("start");
  return sites;
}

Sites Record(const std::string& file, const std::string& interval,
             const Words& command, const std::string& preload = "") {
  return Told(RunOrThrow(Jfrw(Join({"record", "--nativemem=" + interval, "-f",
                                    file, "--"},
                                   command)),
                         {.env = {"LD_PRELOAD=" + preload}})
                  .out);
}

int64_t SumAt(const std::map<std::string, int64_t>& stacks,
              const std::string& site) {
  int64_t sum = 0;
  for (const auto& [stack, bytes] : stacks)
    sum += StrContains(stack, site) ? bytes : 0;
  return sum;
}

TEST_CASE("every function counts once, over every allocator") {
  const struct {
    std::string name;
    Words command;
    std::string preload;
  } cases[] = {
      {"glibc", {Plain(), "forms"}},
      {"static-runtime", {Link("static", {"-static-libstdc++"}), "forms"}},
      {"in-c", {Here("loader"), Link("plugin.so", {"-shared"})}},
      {"jemalloc-preloaded", {Plain(), "forms"}, Jemalloc()},
      {"tcmalloc-preloaded", {Plain(), "forms"}, Tcmalloc()},
      {"jemalloc", {Link("je", {Jemalloc()}), "forms"}},
      {"tcmalloc", {Link("tc", {Tcmalloc()}), "forms"}},
      {"runtime-first", {Link("late", {"-lstdc++", Tcmalloc()}), "forms"}},
  };
  const TempDir dir;
  Words files;
  std::vector<Sites> truths;
  for (const auto& [name, command, preload] : cases) {
    files.push_back(dir.Path(name + ".jfr"));
    truths.push_back(Record(files.back(), "0", command, preload));
  }
  const std::vector<Recording> recordings = ReadAllWith(Reader::kJdk25, files);
  for (size_t i = 0; i < files.size(); ++i) {
    CAPTURE(cases[i].name);
    REQUIRE(truths[i].size() == 30);
    Sites found = SitesIn(recordings[i], "Site");
    for (const auto& [site, truth] : truths[i]) {
      CAPTURE(site);
      CHECK(found[site] == truth);
    }
    for (const ReadEvent& event : recordings[i].OfType("profiler.Malloc")) {
      REQUIRE_FALSE(event.stack.empty());
      CAPTURE(event.stack[0].method);
      CHECK_FALSE(StrContains(event.stack[0].class_name, "libjfrw_preload"));
      CHECK_FALSE(event.thread.value().os_name.starts_with("jfrw-"));
      if (SiteOf(event, "Site") == "SiteMalloc")
        CHECK(event.stack[0].method == "SiteMalloc");
    }
  }
}

TEST_CASE("sampled bytes add up in every reader") {
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  const Sites truth = Record(file, "16k", {Plain(), "streams"});
  const Recording recording = ReadEverywhere(file);
  Sites found = SitesIn(recording, "Site");
  const auto allocated = ConvertToCollapsed(file, {"--nativemem", "--total"});
  // By default it ignores the last tenth of the recording.
  const auto leaked = ConvertToCollapsed(
      file, {"--nativemem", "--leak", "--tail", "0", "--total"});
  REQUIRE(truth.size() == 3);
  for (const auto& [site, bytes] : truth) {
    CAPTURE(site);
    // The standard errors are at most 2.2% and 3.2%.
    CHECK_THAT(found[site].allocated, WithinRel(bytes.allocated * 1.0, 0.13));
    CHECK_THAT(found[site].unfreed, WithinRel(bytes.unfreed * 1.0, 0.19));
    CHECK(SumAt(allocated, site) == found[site].allocated);
    CHECK(SumAt(leaked, site) == found[site].unfreed);
  }
  int64_t total = 0;
  for (const auto& [site, bytes] : found) total += bytes.allocated;
  CHECK(Reported(
            RunOrThrow({Runfile("../grafana/grafana"), "--memory", file}).out,
            "native") == total);
  // Of over 500,000 allocations and 250,000 releases, some 3,400 are samples.
  CHECK(recording.Count("profiler.Malloc") < 4000);
  CHECK(recording.Count("profiler.Free") < 2200);
  CHECK(std::filesystem::file_size(file) < 250'000);
}

TEST_CASE("each process of a tree records its own blocks") {
  const TempDir dir;
  const std::string file = dir.Path("a.jfr");
  const Sites truth =
      Record(file, "16k", {"sh", "-c", "\"$0\" family; true", Plain()});
  Sites found = SitesIn(ReadWith(Reader::kJdk25, file), "Site");
  REQUIRE(truth.size() == 4);
  for (const auto& [site, bytes] : truth) {
    CAPTURE(site);
    CHECK(found[site].allocated == bytes.allocated);
  }
}

TEST_CASE("what a library's destructor frees is no leak") {
  const TempDir dir;
  const std::string library = dir.Path("libcache.so");
  RunOrThrow({Compiler(), "-shared", "-fPIC", Here("cache.cc"), "-o", library});
  WriteFile(dir.Path("main.cc"),
            "extern \"C\" void SiteCache(); int main() { SiteCache(); }");
  RunOrThrow(
      {Compiler(), dir.Path("main.cc"), library, "-o", dir.Path("main")});
  Record(dir.Path("a.jfr"), "0", {dir.Path("main")});
  CHECK(SitesIn(ReadWith(Reader::kJdk25, dir.Path("a.jfr")),
                "Site")["SiteCache"] == Bytes{1024, 24});
}

ProcessResult RunByHand(const TempDir& dir, const Words& command,
                        const std::string& preload,
                        const std::string& options) {
  return Run(command, {.env = {"LD_PRELOAD=" + preload,
                               "JFRW_OPTIONS=file=a.jfr," + options},
                       .cwd = dir.Path()});
}

TEST_CASE("the libraries work by hand in either order, and idle alone") {
  const TempDir dir;
  for (const std::string& preload :
       {absl::StrCat(Interposers(), " ", Preloaded(), " ", Jemalloc()),
        absl::StrCat(Preloaded(), " ", Interposers(), " ", Tcmalloc())}) {
    const ProcessResult result = RunByHand(dir, {Plain(), "forms"}, preload,
                                           "nativemem=0,lock,event=cpu");
    CAPTURE(preload, result.err);
    REQUIRE(result.exit_code == 0);
    Sites found = SitesIn(ReadWith(Reader::kJdk25, dir.Path("a.jfr")), "Site");
    found.erase("");
    CHECK(found == Told(result.out));
  }
  const ProcessResult alone =
      RunByHand(dir, {Plain(), "forms"}, Interposers(), "");
  CHECK(alone.exit_code == 0);
}

TEST_CASE("what cannot be recorded is explained") {
  const TempDir dir;
  const std::string both = Interposers() + " " + Preloaded();
  const auto expect = [&](const Words& command, const std::string& preload,
                          const std::string& options, int status,
                          const std::string& message) {
    const ProcessResult result = RunByHand(dir, command, preload, options);
    CAPTURE(preload, options, result.err);
    CHECK(result.exit_code == status);
    CHECK(StrContains(result.err, message));
  };
  expect({"true"}, Preloaded(), "nativemem", 1, "needs libjfrw_malloc.so");
  expect({"true"}, both, "alloc", 1, "for the Java heap");
  expect({"true"}, both, "live", 1, "for the Java heap");
  CHECK(StrContains(
      Expect(2, {"record", "--alloc", "--", "true"}, {.cwd = dir.Path()}),
      "add --java"));
  CHECK(List(dir.Path()).empty());
  expect({Here("own_malloc")}, both, "nativemem", 0, "cannot see");
  expect({"true"}, Jemalloc() + " " + both, "nativemem", 0, "libjemalloc");
  expect({"true"}, both, "nativemem=1g,loglevel=info", 0, "has no samples");
}

}  // namespace
}  // namespace jfrw::test
