// The recordings are seeded, so each verdict is the same on every run.

#include <unistd.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_floating_point.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/tools/cli/diff/simulated.h"
#include "tests/tools/cli/read/command.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;
using Runs = std::vector<Simulation>;
using Words = std::vector<std::string>;

constexpr char kChromium[] = "/usr/bin/chromium";
constexpr int kRegression = 4;

std::string InServer(std::string_view rest) {
  std::string stack = "java.lang.Thread.run;";
  for (int i = 0; i < 25; ++i)
    absl::StrAppend(&stack, "org.apache.Valve", i, ".invoke;");
  return absl::StrCat(stack, "app.Shop.serve;", rest);
}

// It uses one core.
Simulation Shop(uint64_t seed, const std::vector<Work>& more = {}) {
  Simulation run{
      {{InServer("app.Shop.rank;java.util.TimSort.sort"), 300},
       {InServer("app.Shop.render;java.lang.String.format"), 200},
       {InServer("app.Shop.load;java.util.HashMap.put"), 150},
       {InServer("app.Shop.check;java.util.regex.Matcher.matches"), 50},
       {"java.lang.Thread.run;org.apache.Poller.run", 100}},
      seed};
  for (int i = 0; i < 20; ++i)
    run.work.push_back({InServer(absl::StrCat("app.Rule", i, ".apply")), 10});
  run.work.insert(run.work.end(), more.begin(), more.end());
  return run;
}

// It takes 15% more.
Simulation ShopThatCompiles(uint64_t seed) {
  Simulation run = Shop(seed);
  const std::string call = InServer(
      "app.Shop.check;java.lang.String.matches;java.util.regex.Pattern."
      "matches;");
  run.work[3].stack = call + "java.util.regex.Matcher.matches";
  for (int i = 0; i < 10; ++i) {
    run.work.push_back({absl::StrCat(call, "java.util.regex.Pattern.compile;",
                                     "java.util.regex.Pattern.step", i),
                        15});
  }
  return run;
}

struct Row {
  double change = 0;
  std::string text;
};

struct Outcome : ProcessResult {
  std::vector<Row> changes;  // Those that are larger than noise.
};

Outcome Diff(const Runs& before, const Runs& after, Words words = {}) {
  const TempDir dir;
  words.insert(words.begin(), "diff");
  for (const Runs* side : {&before, &after}) {
    if (side == &after && before.size() + after.size() > 2)
      words.emplace_back("--vs");
    for (const Simulation& run : *side) {
      words.push_back(dir.Path(absl::StrCat(words.size(), ".jfr")));
      WriteFile(words.back(), run.Record());
    }
  }
  Outcome outcome{Jfrw(words)};
  UNSCOPED_INFO(outcome.out << outcome.err);
  const size_t table = outcome.out.find("% net.\n");
  if (table == std::string::npos) return outcome;
  const Words lines = absl::StrSplit(outcome.out.substr(table), '\n');
  for (size_t i = 2; !lines[i].empty(); ++i)
    outcome.changes.push_back({std::stod(lines[i]), lines[i]});
  return outcome;
}

void CheckNoChange(const Outcome& outcome) {
  INFO(outcome.out << outcome.err);
  CHECK_THAT(outcome.out, ContainsSubstring("No change is larger than noise."));
}

// The estimate may be off by a quarter.
void CheckOneChange(const Outcome& outcome, const std::string& blame,
                    double change) {
  INFO(outcome.out << outcome.err);
  REQUIRE(outcome.changes.size() == 1);
  CHECK_THAT(outcome.changes[0].text, Catch::Matchers::EndsWith("  " + blame));
  CHECK_THAT(outcome.changes[0].change,
             WithinAbs(change, std::abs(change) / 4));
}

constexpr char kCompile[] =
    "java.util.regex.Pattern.compile via java.lang.String.matches from "
    "app.Shop.check";

TEST_CASE("runs of one program seldom differ, though samples are correlated") {
  int alarms = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Simulation before = Shop(2 * seed);
    Simulation after = Shop(2 * seed + 1);
    before.drift = after.drift = 0.04;
    before.wander = after.wander = 0.1 * static_cast<double>(seed % 6);
    after.seconds = 20 + static_cast<int>(seed % 4) * 20;
    after.interval_ms = seed % 3 == 0 ? 20 : 10;
    after.load = 0.8 + 0.1 * static_cast<double>(seed % 5);
    const Outcome outcome = Diff({before}, {after}, {"--fail-above", "0"});
    REQUIRE_THAT(outcome.out, ContainsSubstring("larger than noise"));
    alarms += outcome.changes.empty() ? 0 : 1;
  }
  CHECK(alarms <= 1);
}

TEST_CASE("a pattern that is compiled for each call is the only row") {
  for (uint64_t seed = 0; seed < 10; ++seed)
    CheckOneChange(Diff({Shop(seed)}, {ShopThatCompiles(seed + 50)}), kCompile,
                   15);
  CheckOneChange(Diff({ShopThatCompiles(1)}, {Shop(2)}), kCompile, -13);
}

TEST_CASE("the length, the interval, the load and frame kinds do not matter") {
  Simulation after = ShopThatCompiles(2);
  after.seconds = 25;
  after.interval_ms = 2;
  after.load = 1.3;
  after.is_inlined = true;
  const Outcome outcome = Diff({Shop(1)}, {after});
  CheckOneChange(outcome, kCompile, 15);
  CHECK_THAT(outcome.out, ContainsSubstring("most code took 1."));
}

TEST_CASE("a change that crowds out all other code is one row") {
  Simulation after = Shop(2, {{InServer("app.Shop.audit"), 1500}});
  after.load = 0.4;
  CheckOneChange(Diff({Shop(1)}, {after}), "app.Shop.audit from app.Shop.serve",
                 150);
}

TEST_CASE("a method with most of the time is not taken for the load") {
  const std::string stack = InServer("app.Shop.price");
  CheckOneChange(Diff({Shop(1, {{stack, 3000}})}, {Shop(2, {{stack, 6000}})}),
                 "app.Shop.price from app.Shop.serve", 75);
  CheckOneChange(Diff({{{{"a.B.spin", 300}}, 1}}, {{{{"a.B.spin", 600}}, 2}}),
                 "a.B.spin", 100);
}

TEST_CASE("a phase of a job that takes longer is found") {
  const auto job = [](uint64_t seed, int sorting) {
    return Simulation{
        {{"a.Job.main;a.Job.read", 1000, "main", 0, 20},
         {"a.Job.main;a.Job.sort", 1000, "main", 20, 20. + sorting},
         {"a.Job.main;a.Job.write", 1000, "main", 20. + sorting}},
        seed,
        40 + sorting};
  };
  CheckOneChange(Diff({job(1, 20)}, {job(2, 50)}), "a.Job.sort from a.Job.main",
                 50);
}

TEST_CASE("one change is one row, and two are two") {
  Simulation before = Shop(1);
  Simulation after = Shop(2);
  const auto add = [&](const std::string& stack, double rate, double factor) {
    before.work.push_back({InServer(stack), rate});
    after.work.push_back({InServer(stack), rate * factor});
  };
  SECTION("a caller of forty methods runs more often") {
    for (int i = 0; i < 40; ++i)
      add(absl::StrCat("app.Tax.total;app.Tax.rule", i), 5, 3);
    CheckOneChange(Diff({before}, {after}), "app.Tax.total from app.Shop.serve",
                   33);
  }
  SECTION("a method with twenty callers is slower") {
    for (int i = 0; i < 20; ++i)
      add(absl::StrCat("app.Rule", i, ".apply;app.Log.write"), 5, 3);
    const Outcome outcome = Diff({before}, {after});
    REQUIRE(outcome.changes.size() == 1);
    CHECK_THAT(outcome.changes[0].text,
               ContainsSubstring("app.Log.write from app.Rule") &&
                   ContainsSubstring("and others"));
  }
  SECTION("two grow and one shrinks") {
    add("app.Tax.total", 100, 4);
    add("app.Log.write", 100, 3);
    add("app.Cache.miss", 120, 0.1);
    const Outcome outcome = Diff({before}, {after});
    REQUIRE(outcome.changes.size() == 3);
    CHECK_THAT(outcome.changes[0].text, ContainsSubstring("app.Tax.total"));
    CHECK_THAT(outcome.changes[1].text, ContainsSubstring("app.Log.write"));
    CHECK_THAT(outcome.changes[2].text, ContainsSubstring("app.Cache.miss"));
    CHECK(outcome.changes[2].change < 0);
  }
}

TEST_CASE("names and stacks that differ between builds or runs are no change") {
  const auto same = [](std::string_view before, std::string_view after) {
    CheckNoChange(Diff({Shop(1, {{InServer(before), 300}})},
                       {Shop(2, {{InServer(after), 300}})}));
  };
  same("a.B$$Lambda$7+0x00007f0ac440d628.run;a.B.lambda$go$0",
       "a.B$$Lambda$9+0x00007f11c440a000.run;a.B.lambda$go$3");
  same("jdk.proxy2.$Proxy12.find", "jdk.proxy3.$Proxy57.find");
  same("a.B$$EnhancerBySpringCGLIB$$1f2e3d4c.find",
       "a.B$$EnhancerBySpringCGLIB$$9a8b7c6d.find");
  same("a.B.go;jdk.internal.reflect.GeneratedMethodAccessor3.invoke",
       "a.B.go;jdk.internal.reflect.GeneratedMethodAccessor41.invoke");
  // A caller is renamed, and a callee is inlined without a trace.
  same("a.Old.call;a.B.work", "a.New.call;a.B.work");
  same("a.B.go;java.util.HashMap.get;java.util.HashMap.getNode",
       "a.B.go;java.util.HashMap.get");
}

TEST_CASE("a limit on the depth of stacks neither makes nor hides a change") {
  Simulation shallow = Shop(2);
  shallow.depth = 12;
  CheckNoChange(Diff({Shop(1)}, {shallow}));
  CheckOneChange(Diff({shallow}, {ShopThatCompiles(3)}), kCompile, 15);

  Simulation limited = Shop(3);
  Simulation deeper = Shop(4);
  limited.depth = deeper.depth = 28;
  for (Work& work : deeper.work) {
    absl::StrReplaceAll(
        {{"app.Shop.serve;", "app.Auth.filter;app.Shop.serve;"}}, &work.stack);
  }
  CheckNoChange(Diff({limited}, {deeper}));
}

TEST_CASE("what only one writer samples is left out") {
  Simulation native = Shop(2, {{"start_thread;poll_loop", 300}});
  native.work[2].stack += ";jbyte_arraycopy";
  const Outcome outcome = Diff({Shop(1)}, {native});
  CheckNoChange(outcome);
  CHECK_THAT(outcome.out, ContainsSubstring("different profilers") &&
                              ContainsSubstring("left out: outside Java code"));
}

TEST_CASE(
    "the JIT is left out unless asked for, and the collector is one row") {
  const auto jvm = [](uint64_t seed, double jit, double gc) {
    return Shop(seed, {{"start_thread;PhaseChaitin", jit, "C2 CompilerThre"},
                       {"start_thread;copy", gc, "GC Thread#0"},
                       {"start_thread;mark", gc, "G1 Conc#0"}});
  };
  const Outcome outcome = Diff({jvm(1, 100, 20)}, {jvm(2, 700, 20)});
  CheckNoChange(outcome);
  CHECK_THAT(outcome.out, ContainsSubstring("left out: JIT compiler"));
  CheckOneChange(
      Diff({jvm(1, 100, 20)}, {jvm(2, 700, 20)}, {"--thread", "C2*"}),
      "PhaseChaitin", 600);
  CheckOneChange(Diff({jvm(1, 100, 20)}, {jvm(2, 100, 120)}),
                 "[garbage collector]", 19);
}

TEST_CASE("several runs show what differs from run to run") {
  const auto run = [](uint64_t seed, double rate) {
    return Shop(seed, {{InServer("app.Cache.miss"), rate}});
  };
  CHECK(Diff({run(1, 100)}, {run(2, 500)}).changes.size() == 1);
  CheckNoChange(Diff({run(1, 100), run(3, 450), run(4, 150)},
                     {run(2, 500), run(5, 120), run(6, 480)}));
  CheckOneChange(Diff({run(1, 100), run(3, 105), run(4, 95)},
                      {run(2, 200), run(5, 205), run(6, 195)}),
                 "app.Cache.miss from app.Shop.serve", 9);
}

TEST_CASE("it takes several runs, or --per, to tell slower code from a load") {
  const auto runs = [](uint64_t seed, double load, int seconds = 60) {
    Runs result = {Shop(seed), Shop(seed + 1), Shop(seed + 2)};
    for (Simulation& run : result) {
      run.load = load;
      run.seconds = seconds;
    }
    return result;
  };
  const Simulation doubled = runs(10, 2)[0];
  const Outcome single = Diff({Shop(1)}, {doubled});
  CheckNoChange(single);
  CHECK_THAT(single.out, ContainsSubstring("use --per second"));
  CHECK(Diff({Shop(1)}, {doubled}, {"--per=second", "--fail-above=80"})
            .exit_code == kRegression);
  CheckOneChange(Diff(runs(1, 1), runs(10, 2)), "[all code alike]", 100);
  CheckNoChange(Diff(runs(1, 1), runs(10, 2), {"--per", "Work"}));
  CheckNoChange(Diff(runs(1, 1), runs(10, 2, 30)));
  CheckNoChange(Diff(runs(1, 1), runs(10, 2, 30), {"--per", "run"}));
}

TEST_CASE("an equal start-up is no change, whatever the load or the length") {
  const auto server = [](uint64_t seed, double load, int seconds, double boot) {
    Simulation run = Shop(seed);
    run.load = load;
    run.seconds = seconds;
    for (int i = 0; i < 8; ++i) {
      run.work.push_back({absl::StrCat("a.Boot.main;a.Boot.step", i),
                          400 / load, "main", 0, boot});
    }
    return run;
  };
  CheckNoChange(Diff({server(1, 1, 60, 12)}, {server(2, 2.5, 60, 12)}));
  CheckNoChange(Diff({server(1, 1, 60, 12)}, {server(2, 1, 300, 12)}));
  CheckOneChange(Diff({server(1, 1, 60, 1)}, {server(2, 1, 60, 14)}),
                 "a.Boot.main", 66);
}

TEST_CASE("other views and the filters") {
  Simulation before = Shop(1);
  Simulation after = ShopThatCompiles(2);
  SECTION("filters") {
    CheckNoChange(Diff({before}, {after}, {"-X", "Shop.check"}));
    const Outcome added = Diff({before}, {after}, {"-I", "Pattern.compile"});
    CheckOneChange(added, kCompile, 100);
    CHECK_THAT(added.out, ContainsSubstring("BEFORE has no CPU samples"));
    CHECK(Diff({before}, {after}, {"-I", "nowhere"}).exit_code == 1);
    after = Shop(2, {{InServer("app.Shop.warm"), 900, "worker", 0, 20}});
    CHECK(Diff({before}, {after}).changes.size() == 1);
    CheckNoChange(Diff({before}, {after}, {"--from", "20s"}));
  }
  SECTION("allocations") {
    before.events = after.events = Simulation::Events::kAllocation;
    const Outcome outcome = Diff({before}, {after});
    CheckOneChange(outcome,
                   absl::StrReplaceAll(kCompile, {{" via", " (app.Item) via"}}),
                   15);
    CHECK_THAT(outcome.out, ContainsSubstring("MiB/s"));
    const Outcome lacking = Diff({before}, {Shop(3)}, {"--view", "alloc"});
    CHECK(lacking.exit_code == 1);
    CHECK_THAT(lacking.err, ContainsSubstring("nothing for the alloc view"));
  }
  SECTION("waits for a lock that had none") {
    after = {.work = {{InServer("app.Stock.take"), 200}},
             .events = Simulation::Events::kLock};
    const Outcome outcome =
        Diff({before}, {after}, {"--view", "lock", "--fail-above", "500"});
    REQUIRE(outcome.changes.size() == 1);
    CHECK_THAT(outcome.changes[0].text, ContainsSubstring("app.Stock.take"));
    CHECK(outcome.exit_code == kRegression);
  }
}

TEST_CASE("the exit status tells a regression from all else") {
  const auto status = [](const Simulation& before, const Simulation& after,
                         const std::string& percent) {
    return Diff({before}, {after}, {"--fail-above", percent}).exit_code;
  };
  CHECK(Diff({Shop(1)}, {ShopThatCompiles(2)}).exit_code == 0);
  CHECK(status(Shop(1), ShopThatCompiles(2), " 10% ") == kRegression);
  CHECK(status(Shop(1), ShopThatCompiles(2), "20") == 0);
  CHECK(status(ShopThatCompiles(1), Shop(2), "0") == 0);
  CHECK(status(Shop(1, {{InServer("a.B.slow"), 300}}),
               Shop(2, {{InServer("a.B.fast"), 100}}), "0") == 0);
  for (const char* const bad : {"nan", "inf", "-1", "ten"})
    CHECK(status(Shop(1), Shop(2), bad) == 2);

  const TempDir dir;
  const std::string good = dir.Path("good.jfr");
  const std::string bad = dir.Path("bad.jfr");
  std::string bytes = Shop(1).Record();
  WriteFile(good, bytes);
  WriteFile(bad, bytes.replace(68, bytes.size(), bytes.size() - 68, '\xff'));
  CHECK(Jfrw({"diff", good, dir.Path("no.jfr"), "--fail-above=0"}).exit_code ==
        1);
  CHECK(Jfrw({"diff", good, bad, "--fail-above=0"}).exit_code == 3);
  for (const Words& words : {Words{"diff", good},
                             {"diff", good, good, good},
                             {"diff", good, good, "--vs"},
                             {"diff", "--vs", good, good},
                             {"diff", good, good, "--vs", good},
                             {"diff", "-", "-"},
                             {"diff", good, good, "-o", bad},
                             {"diff", good, good, "--per", "day"}}) {
    CHECK(Jfrw(words).exit_code == 2);
  }
}

TEST_CASE("a side may be a folder or stdin") {
  const TempDir folder;
  const TempDir dir;
  WriteFile(folder.Path("a.jfr"), Shop(1).Record());
  WriteFile(dir.Path("b.jfr"), ShopThatCompiles(2).Record());
  CHECK_THAT(Run({"sh", "-c", R"(cat "$2" | "$0" diff "$1" -)",
                  Runfile("tools/cli/jfrw"), folder.Path(), dir.Path("b.jfr")})
                 .out,
             ContainsSubstring("After:  stdin") && ContainsSubstring(kCompile));
}

TEST_CASE("the page draws what is new and what vanished, and names stay text") {
  const TempDir dir;
  const std::string page = dir.Path("diff.html");
  const Outcome outcome =
      Diff({Shop(1, {{InServer("a.B.old"), 200}})},
           {Shop(2, {{InServer("a.B.</script><img src=x>\x1b[2J"), 400}})},
           {"-o", page});
  CHECK_THAT(outcome.out, ContainsSubstring(R"(<img src=x>\x1b[2J)"));
  if (access(kChromium, X_OK) != 0) SKIP("Chromium is not installed");
  WriteFile(page, ReadFile(page) + R"(<script>
    const get = id => document.getElementById(id);
    const canvas = document.querySelector('canvas');
    function colours() {
      const {data} = canvas.getContext('2d').getImageData(
          0, 28 * 18 + 1, canvas.width, 1);
      const found = new Set();
      for (let i = 0; i < data.length; i += 4) {
        if (data[i] - data[i + 2] > 100) found.add('red');
        if (data[i + 2] - data[i] > 100) found.add('blue');
      }
      return [...found].sort().join('+');
    }
    const seen = [colours()];
    get('widths').lastChild.click();
    seen.push(colours());
    get('widths').children[1].click();
    get('rows').children[1].click();
    get('theme').click();
    seen.push(colours(), location.hash, 'images=' + document.images.length,
              get('rows').firstChild.lastChild.firstChild.data.slice(0, 24));
    document.body.textContent = seen.join('|');
  </script>)");
  const ProcessResult browser =
      Run({kChromium, "--headless", "--no-sandbox", "--disable-gpu",
           "--disable-dev-shm-usage", "--disable-background-networking",
           "--disable-component-update", "--no-first-run",
           "--window-size=1200,1200", "--user-data-dir=" + dir.Path("profile"),
           "--dump-dom", "file://" + page},
          {.env = {"HOME=" + dir.Path(), "TMPDIR=/tmp"}});
  INFO(Describe(kChromium, browser));
  CHECK_THAT(
      browser.out.substr(browser.out.rfind("<body>") + 1),
      ContainsSubstring("blue+red|red|blue|#row=2&amp;theme=dark|"
                        "images=0|a.B.&lt;/script&gt;&lt;img src=x&gt;"));
}

}  // namespace
}  // namespace jfrw::test
