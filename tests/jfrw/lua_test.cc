#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "catch2/catch_approx.hpp"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/support/files.h"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string Line(const ReadEvent& sample) {
  std::string line;
  for (auto frame = sample.stack.rbegin(); frame != sample.stack.rend();
       ++frame)
    line.append(frame->method).append(";");
  return line;
}

TEST_CASE(
    "Lua's scripts get their shares of mixed stacks, with collections and "
    "errors") {
  const TempDir dir;
  const std::string path = dir.Path("lua.jfr");
  WriteFile(dir.Path("fine.jfc"),
            "<configuration><event name='jdk.ExecutionSample'><setting "
            "name='period'>4 ms</setting></event></configuration>");
  const std::string out =
      RunOrThrow({Runfile("examples/lua/lua"), path, "examples/lua/work.lua",
                  dir.Path("fine.jfc")},
                 {.cwd = Runfile(".")})
          .out;
  const Recording recording = ReadEverywhere(path);

  std::map<std::string, double> millis;
  std::vector<int> plugins;
  size_t through_sort = 0;
  size_t in_loop = 0;
  for (const ReadEvent& sample : recording.OfType("jdk.ExecutionSample")) {
    const std::string line = Line(sample);
    for (const char* name : {"arithmetic", "sorting", "plugins"}) {
      if (line.find(std::string(";") + name + " (examples/lua/work.lua);") !=
          std::string::npos)
        millis[name] += 4;
    }
    const ReadFrame& leaf = sample.stack.front();
    if (leaf.method.find("(app/plugins/p") != std::string::npos)
      plugins.push_back(std::stoi(leaf.class_name.substr(1)));
    if (leaf.method.starts_with("arithmetic") && leaf.line == 6) ++in_loop;
    // A script calls C, which calls a script.
    if (line.find("lua_pcallk;") < line.find("sorting (") &&
        line.find("sorting (") < line.find("auxsort;") &&
        line.find("auxsort;") < line.find("anonymous (") &&
        line.find("anonymous (") != std::string::npos)
      ++through_sort;
  }
  for (const char* name : {"arithmetic", "sorting", "plugins"}) {
    CAPTURE(name);
    CHECK(millis[name] == Catch::Approx(Reported(out, name)).epsilon(0.1));
  }
  CHECK(4.0 * static_cast<double>(in_loop) > 0.8 * millis["arithmetic"]);
  CHECK(through_sort > 5);
  // They ran in order, though each has the address of one before.
  CHECK(std::ranges::is_sorted(plugins));
  CHECK(std::set(plugins.begin(), plugins.end()).size() > 20);
  CHECK(recording.Count("jdk.JavaExceptionThrow") == 25);

  // 40,000 strings of 1,025 bytes are 625 samples, within 4%.
  double remembered = 0;
  double others = 0;
  for (const ReadEvent& object : recording.OfType("profiler.LiveObject")) {
    const bool is_leak = Line(object).find("remember (") != std::string::npos;
    (is_leak && object.Text("objectClass") == "string" ? remembered : others) +=
        object.Double("allocationSize");
  }
  CHECK(remembered == Catch::Approx(41e6).epsilon(0.25));
  CHECK(others < 4e6);

  const auto view = [&](const char* name) {
    return RunJfr(25, {"view", "--width", "200", name, path}).out;
  };
  CHECK_THAT(view("hot-methods"),
             ContainsSubstring("arithmetic (examples/lua/work.lua)"));
  CHECK_THAT(view("gc"), ContainsSubstring("kB"));
  for (const char* name : {"allocation-by-site", "memory-leaks-by-site"})
    CHECK_THAT(view(name),
               ContainsSubstring("remember (examples/lua/work.lua)"));
  CHECK_THAT(view("exception-by-site"),
             ContainsSubstring("reject (examples/lua/work.lua)"));
  CHECK_THAT(RunOrThrow({Runfile("tools/cli/jfrw"), "report", path}).out,
             ContainsSubstring("examples/lua/work.lua.arithmetic"));
  const auto rules = JmcRules(path);
  for (const char* rule :
       {"MethodProfiling", "GarbageCollectionInfoRule", "SystemGc"})
    CHECK(rules.at(rule).severity != "NA");
}

}  // namespace
}  // namespace jfrw::test
