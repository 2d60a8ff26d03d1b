// The table of spans, the filters, and the wall-clock view.

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/tools/cli/read/command.h"
#include "tests/tools/cli/read/traced.h"

namespace jfrw::test {
namespace {

using Has = Catch::Matchers::StringContainsMatcher;
using Words = std::vector<std::string>;

constexpr uint64_t kHigh = 0x8af7651916cd43dd;
constexpr char kSlowTrace[] = "8af7651916cd43dd00000000000000ab";
constexpr size_t kLargeChunks = 1 << 20;

Has Text(const std::string& text) {
  return Catch::Matchers::ContainsSubstring(text);
}

// With each run of spaces as one.
std::string Report(const std::string& path, Words flags = {}) {
  flags.insert(flags.begin(), {"report", path});
  const ProcessResult result = Jfrw(flags);
  INFO(result.err);
  REQUIRE(result.exit_code == 0);
  return absl::StrJoin(absl::StrSplit(result.out, ' ', absl::SkipEmpty()), " ");
}

// A slow and a quick request of one endpoint, and one of another. As with
// OpenTelemetry, a server span has its final name only when it ends.
std::string Shop(TracedRecorder& shop) {
  const TraceContext query(kHigh, 0xab, 0xD1, "SELECT cart");
  shop.On("http-1", {kHigh, 0xab, 0xC1, "GET"});
  shop.Cpu(1010, "a.Cart.total");
  shop.Running(1000, 2, "a.Cart.total");
  shop.Lock(1100, 1130, "a.Cache.get");
  shop.Rotate();
  shop.End(query, 0xC1, 1150, 1980);
  shop.End({kHigh, 0xab, 0xC1, "GET /cart"}, 0, 1000, 2000);
  shop.Rotate();
  shop.On("db-1", query);
  shop.Waiting(1200, 16, "a.Db.slow");

  shop.On("http-1", {kHigh, 0xac, 0xD2, "SELECT cart"});
  shop.Waiting(3010, 1, "a.Db.quick");
  shop.End({kHigh, 0xac, 0xD2, "SELECT cart"}, 0xC2, 3005, 3060);
  shop.End({kHigh, 0xac, 0xC2, "GET /cart"}, 0, 3000, 3070);

  shop.On("http-2", {kHigh, 0xad, 0xC3, "GET"});
  shop.Waiting(4000, 12, "a.Stock.ask");
  shop.On("http-2", {kHigh, 0xad, 0xD3, "SELECT cart"});
  shop.Waiting(4600, 2, "a.Db.stock");
  shop.End({kHigh, 0xad, 0xD3, "SELECT cart"}, 0xC3, 4590, 4690);
  shop.End({kHigh, 0xad, 0xC3, "GET /stock"}, 0, 4000, 4700);
  shop.End({kHigh, 0xae, 0xC4, "GET /ping"}, 0, 5000, 5001);

  shop.On("main");
  shop.Cpu(10, "a.Main.start");
  shop.Running(0, 3, "a.Main.start");
  shop.On("http-3");
  shop.Waiting(0, 1000, "java.util.concurrent.ThreadPoolExecutor.getTask");
  return shop.Finish();
}

TEST_CASE("an endpoint has its final name and its children's time") {
  TracedRecorder shop;
  const std::string path = Shop(shop);
  const std::string report = Report(path);
  CHECK_THAT(report, Text("Wall Waiting CPU Lock Spans, with their children\n"
                          " 950.00 ms 850.00 ms 10.00 ms 30.00 ms GET /cart\n"
                          " 850.00 ms 850.00 ms - - SELECT cart\n"
                          " 700.00 ms 700.00 ms - - GET /stock\n"
                          " 100.00 ms 100.00 ms - - SELECT cart\n"
                          " 150.00 ms - 10.00 ms - [outside any span]\n"));
  CHECK_THAT(report,
             Text("Slowest requests\n 1.00 s ") &&
                 Text(absl::StrCat(
                     kSlowTrace, " 00000000000000c1 GET /cart\n 700.00 ms ")));
  CHECK_THAT(Report(path, {"-n", "1"}), Text("700.00 ms - - ... and 1 more\n"));
  CHECK_THAT(Report(path, {"--view", "Wall", "--trace", kSlowTrace}),
             Text("1 CPU sample, 1 lock wait") && Text("a.Db.slow") &&
                 !Text("outside any") && !Text("Hot methods") &&
                 !Text("a.Db.quick"));

  TracedRecorder plain(false);
  plain.Cpu(0, "a.Main.start");
  const std::string without = plain.Finish();
  CHECK_THAT(Report(without), !Text("Spans") && !Text("Slowest"));
  CHECK_THAT(Jfrw({"report", without, "--span", "x"}).err,
             Text("the option context"));
}

TEST_CASE("filters keep a span and its descendants") {
  TracedRecorder shop;
  const std::string path = Shop(shop);
  const Stacks slow = {{"a.Cart.total", 100}, {"a.Db.slow", 800}};
  const std::string header =
      absl::StrCat("00-", kSlowTrace, "-b7ad6b7169203331-01");
  for (const Words& flags :
       std::vector<Words>{{"--trace", kSlowTrace},
                          {"--trace", " 0X8AF7651916CD43DD00000000000000AB\r"},
                          {"--trace=00000000000000ab"},
                          {"--trace", header},
                          {"--trace", "Traceparent: " + header},
                          {"--span", "00000000000000C1"},
                          {"--slower-than", "1s"},
                          {"--slower-than", "701 MS", "--slower-than", "1min"},
                          {"--span", "get /CART ", "--slower-than", "0.5s"}}) {
    CAPTURE(flags);
    CHECK(Collapsed(path, "wall", flags) == slow);
  }
  CHECK(Collapsed(path, "cpu", {"--span", "GET /cart"}) ==
        Stacks{{"a.Cart.total", 1}});
  CHECK(Collapsed(path, "lock", {"--span", "GET /cart"}) ==
        Stacks{{"a.Cache.get", 30}});
  CHECK(Collapsed(path, "wall", {"--span", "SELECT cart"}) ==
        Stacks{{"a.Db.quick", 50}, {"a.Db.slow", 800}, {"a.Db.stock", 100}});
  // The quick query of a slow request is not a slow query.
  CHECK(Collapsed(path, "wall",
                  {"--span", "SELECT cart", "--slower-than", "500ms"}) ==
        Stacks{{"a.Db.slow", 800}});
  CHECK(Collapsed(path, "wall",
                  {"--trace", "ac", "--trace", "ad", "--span", "GET /cart",
                   "--span", "d3"}) ==
        Stacks{{"a.Db.quick", 50}, {"a.Db.stock", 100}});

  const TempDir dir;
  REQUIRE(Jfrw({"cut", path, "-o", dir.Path("a.jfr.zst")}).exit_code == 0);
  CHECK(
      Run({"/bin/sh", "-c",
           R"(cat "$1" | "$0" flame /dev/stdin --collapsed --view wall --slower-than 1s -o -)",
           Runfile("tools/cli/jfrw"), dir.Path("a.jfr.zst")})
          .out == "a.Cart.total 100000000\na.Db.slow 800000000\n");

  const std::string part = dir.Path("part.jfr");
  REQUIRE(Jfrw({"cut", path, "--slower-than", "1s", "--events",
                "WallClockSample", "-o", part})
              .exit_code == 0);
  CHECK(Collapsed(part, "wall") == slow);
  CHECK_THAT(Report(part),
             Text("900.00 ms 800.00 ms GET /cart\n") && !Text("/stock"));
}

TEST_CASE("a filter that matches nothing says what there is") {
  TracedRecorder shop;
  const std::string path = Shop(shop);
  const auto failure = [&](int status, const std::string& flag,
                           const std::string& value) {
    const ProcessResult result = Jfrw({"report", path, flag, value});
    CHECK(result.exit_code == status);
    CHECK(result.out.empty());
    return result.err;
  };
  CHECK_THAT(
      failure(1, "--span", "stock"),
      Text(R"(--span "stock" matches nothing)") &&
          Text(R"(the spans "GET /stock", "GET /cart", "SELECT cart";)"));
  CHECK_THAT(failure(1, "--slower-than", "2s"),
             Text(absl::StrCat(kSlowTrace, R"( ("GET /cart", 1.00 s))")));
  CHECK_THAT(failure(1, "--trace", "100000000000000ab"),
             Text("matches nothing"));
  CHECK_THAT(failure(1, "--span", "GET /ping"), Text("in which no sample"));
  CHECK_THAT(failure(2, "--slower-than", "200"), Text("with its unit"));
  for (const char* const id :
       {"0", "0x", "-ab", "GET", "8af7651916cd43dd00000000000000ab0"})
    CHECK_THAT(failure(2, "--trace", id), Text("32 hex digits"));
  CHECK(Jfrw({"report", path, "--trace", "ab", "--trace", "ff"}).err ==
        "jfrw: --trace ff matches nothing\n");
  CHECK_THAT(
      Jfrw({"flame", path, "--view", "lock", "--trace", "ac", "-o", "-"}).err,
      Text("nothing for the lock view with --trace ac; give --view one of "
           "wall"));
}

TEST_CASE("a span without a jfrw.Span lasts as long as its events") {
  TracedRecorder app;
  app.On("t", {1, 1, 1, "long\033[2J"});
  app.Cpu(1000, "a.A.first");
  app.Waiting(1100, 5, "a.A.last");
  app.On("t", {1, 2, 2, "short"});
  app.Waiting(2000, 2, "a.A.brief");
  for (const char* const label : {"parse", "index"}) {
    app.On("t", {0, 0, 0, label});
    app.Cpu(3000, absl::StrCat("a.A.", label));
  }
  // A child whose jfrw.Span is missing, and spans that are each other's parent.
  app.On("t", {1, 3, 4, "orphan"});
  app.Waiting(4010, 1, "a.A.orphan");
  app.End({1, 3, 3, "root"}, 0, 4000, 4100);
  app.On("t", {1, 4, 5, "hen"});
  app.Cpu(5000, "a.A.lay");
  app.End({1, 4, 5, "hen"}, 6, 5000, 5010);
  app.End({1, 4, 6, "egg"}, 5, 5000, 5010);
  const std::string path = app.Finish();

  CHECK(Collapsed(path, "wall", {"--slower-than", "300ms"}) ==
        Stacks{{"a.A.last", 250}});
  CHECK(Jfrw({"report", path, "--slower-than", "301ms"}).exit_code == 1);
  CHECK(Collapsed(path, "cpu", {"--span", "index"}) ==
        Stacks{{"a.A.index", 1}});
  CHECK(Collapsed(path, "wall", {"--span", "root"}) ==
        Stacks{{"a.A.orphan", 50}});
  CHECK(Collapsed(path, "cpu", {"--span", "hen"}) == Stacks{{"a.A.lay", 1}});
  CHECK_THAT(Report(path), Text(">300.00 ms") && Text("long\\x1b[2J\n"));
}

TEST_CASE(
    "ever-new traces and names hide neither a heavy name nor a long request") {
  constexpr uint64_t kRequests = 200'000;
  TracedRecorder server(true, kLargeChunks);
  // This request is under way while all the others come and go.
  server.On("t", {7, 7, 7, "GET"});
  server.Cpu(0, "a.A.export");
  for (uint64_t i = 1; i <= kRequests; ++i) {
    const TraceContext span(
        1, i, i, i % 10 == 0 ? "GET /home" : absl::StrCat("GET /user/", i));
    server.On("t", span);
    server.Cpu(1000, "a.A.serve");
    server.End(span, 0, 1000, i == 1234 ? 1500 : 1010);
  }
  server.End({7, 7, 7, "GET /export"}, 0, 0, 90'000);
  const std::string path = server.Finish();

  const std::string report = Report(path);
  CHECK(report.size() < 3000);
  CHECK_THAT(report, Text(" 200.00 s GET /home\n") && Text("[other names]") &&
                         Text("GET /export\n 500.00 ms ") &&
                         !Text("outside any"));
  CHECK(Collapsed(path, "cpu", {"--slower-than", "500ms"}) ==
        Stacks{{"a.A.export", 1}, {"a.A.serve", 1}});
}

TEST_CASE("one trace may have any number of spans") {
  constexpr uint64_t kSteps = 100'000;
  TracedRecorder job(true, kLargeChunks);
  for (uint64_t i = 2; i < 2 + kSteps; ++i) {
    const TraceContext step(1, 1, i, "step");
    job.On("t", step);
    job.Cpu(1000, i % 1000 == 0 ? "a.A.slow" : "a.A.quick");
    job.End(step, 1, 1000, i % 1000 == 0 ? 1500 : 1010);
  }
  job.End({1, 1, 1, "job"}, 0, 0, 90'000);
  const std::string path = job.Finish();
  CHECK(Collapsed(path, "cpu", {"--span", "job"}) ==
        Stacks{{"a.A.quick", kSteps - 100}, {"a.A.slow", 100}});
  CHECK(Collapsed(path, "cpu", {"--span", "step", "--slower-than", "500ms"}) ==
        Stacks{{"a.A.slow", 100}});
  CHECK_THAT(Report(path), Text(" 1000.00 s job\n 1000.00 s step\n"));
}

TEST_CASE("threads that wait for work are idle, and work that waits is not") {
  const std::string park =
      ";java.util.concurrent.locks.LockSupport.park;jdk.internal.misc.Unsafe."
      "park;"
      "Unsafe_Park;pthread_cond_wait;0x85f16";
  const std::string take =
      ";java.util.concurrent.LinkedBlockingQueue.take" + park;
  const std::string worker =
      "java.util.concurrent.ThreadPoolExecutor.runWorker;";
  const std::string get_task =
      worker + "java.util.concurrent.ThreadPoolExecutor.getTask" + take;
  const std::string select =
      "sun.nio.ch.SelectorImpl.select;sun.nio.ch.EPoll.wait;epoll_wait";
  const std::pair<std::string, std::string> idle[] = {
      {"pool-1", get_task},
      {"pool-2",
       "org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask;"
       "org.apache.tomcat.util.threads.TaskQueue.take" +
           take},
      {"pool-3", "java.util.concurrent.ForkJoinPool.runWorker" + park},
      {"timer", "java.util.TimerThread.mainLoop;java.lang.Object.wait"},
      {"acceptor",
       "a.Server.run;java.net.ServerSocket.accept;sun.nio.ch.Net.accept"},
      {"poller", "a.Loop.run;" + select},
      {"GC Thread#0", ""},
      {"new collector",
       "start_thread;thread_native_entry;Worker::run;sem_wait"},
      {"main",
       "start_thread;JavaMain;jni_DestroyJavaVM;Monitor::wait;pthread_cond_"
       "wait"},
      {"c", "start_thread;worker;pthread_cond_wait;0x85f16"},
      {"c++",
       "start_thread;Pool::Run;Queue::Pop;std::condition_variable::wait;"
       "pthread_cond_wait"}};
  const std::pair<std::string, std::string> waits[] = {
      {worker + "a.Orders.place;a.Pool.borrow" + take,
       "a.Pool.borrow, in LinkedBlockingQueue.take"},
      {worker + "a.Pay.ask;java.util.concurrent.Semaphore.acquire" + park,
       "a.Pay.ask, in Semaphore.acquire"},
      {worker + "a.Dao.find;org.postgresql.Stream.read;java.net.Socket$In.read;"
                "sun.nio.ch.Net.poll;poll",
       "org.postgresql.Stream.read, in Socket$In.read\n 14.3% 2 100.00 ms from "
       "a.Dao.find"},
      {"java.util.TimerThread.mainLoop;a.Task.run;java.lang.Thread.sleep",
       "a.Task.run, in Thread.sleep"},
      {worker + "a.A.a;a.A.b;a.A.c;a.A.d;a.A.e;a.A.f;a.Rpc.call;" + select,
       "a.Rpc.call, in SelectorImpl.select"},
      {"start_thread;serve;acquire_connection;pthread_cond_wait;0x85f16",
       "acquire_connection, in pthread_cond_wait"}};

  TracedRecorder app;
  for (const auto& [thread, stack] : idle) {
    app.On(thread);
    app.Waiting(0, 20, stack);
  }
  app.On("request");
  for (const auto& [stack, row] : waits) app.Waiting(0, 2, stack);
  app.Running(0, 1, get_task);
  app.On("request", {1, 1, 1, "poll"});
  app.Waiting(0, 1, "a.Loop.run;" + select);
  app.On("jfrw-writer");
  app.Running(0, 6, "start_thread;Write");
  const std::string path = app.Finish();

  const std::string report = Report(path);
  CHECK_THAT(report, Text(" 1 50.00 ms running\n") &&
                         Text(" 13 650.00 ms waiting\n") &&
                         Text(" 220 11.00 s idle: 11 threads") &&
                         Text(" 60 3.00 s pool-* (3 threads)\n") &&
                         Text(" 6 300.00 ms jfrw's own: 1 thread") &&
                         Text("by thread\n 100.0% 14 700.00 ms request"));
  for (const auto& [stack, row] : waits)
    CHECK_THAT(report, Text(" 14.3% 2 100.00 ms " + row + "\n"));

  int64_t collapsed = 0;
  for (const auto& [stack, millis] : Collapsed(path, "wall"))
    collapsed += millis;
  CHECK(collapsed == 12'000);
  CHECK_THAT(Jfrw({"flame", path, "-o", "-"}).out,
             Text(R"("Wall clock","total":700000000,)") &&
                 Text(R"("Waiting","total":650000000,)") &&
                 Text(R"("Idle threads","total":11300000000,)"));
}

}  // namespace
}  // namespace jfrw::test
