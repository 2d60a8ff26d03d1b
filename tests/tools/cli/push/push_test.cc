// Files, and what goes over the wire.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "catch2/matchers/catch_matchers_string.hpp"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/push/endpoint.h"
#include "tests/tools/cli/push/sampled.h"
#include "tests/tools/cli/read/crafted.h"
#include "tests/tools/cli/read/traced.h"

namespace jfrw::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Words = std::vector<std::string>;

constexpr int64_t kMilli = 1'000'000;
constexpr int64_t kCraftedEpoch = 1'700'000'000;
constexpr int64_t kSamples = 50;
constexpr int64_t kCpu = kSamples * 10 * kMilli;

struct Fixture {
  Fixture() { Record(kSamples); }

  void Record(int samples, const std::string& period = "10 ms", int stacks = 10,
              int depth = 3) const {
    Sampled recorder({.output = FileOutput{file}}, period);
    for (int left = samples; left > 0; left -= 1000) {
      recorder.Add(std::min(left, 1000), stacks, depth);
      Must(recorder->Flush());
    }
    Must(recorder->Stop());
  }

  ProcessResult Push(const Words& flags = {}, const Words& env = {}) const {
    return Run(PushCommand(file, url, flags), PushOptions(env));
  }

  std::vector<int> Statuses() {
    std::vector<int> statuses;
    for (const auto& request : endpoint.log().requests)
      statuses.push_back(request.status);
    return statuses;
  }

  // The recording may straddle two windows of time, and so take two uploads.
  std::vector<int> FirstStatuses(size_t count) {
    std::vector<int> statuses = Statuses();
    statuses.resize(count, -1);
    return statuses;
  }

  TempDir dir;
  Endpoint endpoint;
  std::string file = dir.Path("app.jfr");
  std::string url = endpoint.Url();
};

void CheckSucceeds(const ProcessResult& result) {
  INFO(result.err);
  CHECK(result.exit_code == 0);
}

void CheckFails(const ProcessResult& result, int status,
                const std::string& text) {
  CHECK(result.exit_code == status);
  CHECK_THAT(result.err, ContainsSubstring(text));
}

TEST_CASE_METHOD(Fixture, "each view's total arrives, with stacks and spans") {
  // Its ticks are microseconds, and a wall-clock batch precedes CPU samples.
  TracedRecorder recorder;
  recorder.Waiting(0, 50, "app.Main.run;app.Queue.take");
  for (int i = 0; i < 10; ++i) recorder.Cpu(i, "app.Main.run;memcpy");
  recorder.Lock(100, 350, "app.Main.run;app.Cache.get");
  recorder.Rotate();
  const TraceContext span(7, 0xc0ffee, 0x1c0ffee, "GET");
  recorder.On("worker", span);
  recorder.Running(40'000, 4, "app.Main.run;app.Cart.add");
  for (int i = 0; i < 7; ++i) recorder.Cpu(40'000 + i, "app.Cart.add");
  recorder.Cpu(40'010, "");
  recorder.End(TraceContext(7, 0xc0ffee, 0x1c0ffee, "GET /cart, é"), 0, 40'000,
               41'000);
  file = recorder.Finish();

  SECTION("as JFR") {
    CheckSucceeds(Push());
    const Endpoint::Log& log = endpoint.log();
    CHECK(log.Total("cpu") == 180 * kMilli);
    CHECK(log.Total("cpu in lib.memcpy") == 100 * kMilli);
    CHECK(log.Total("cpu in app.Cart.add") == 70 * kMilli);
    CHECK(log.Total("cpu span_name=GET /cart, é") == 80 * kMilli);
    CHECK(log.Total("cpu profile_id=0000000001c0ffee") == 80 * kMilli);
    CHECK(log.Total("wall trace_id=00000000000000070000000000c0ffee") ==
          200 * kMilli);
    CHECK(log.labels.at("service_name") == "shop");
  }
  SECTION("as OTLP") {
    url += "/v1development/profiles/";
    CheckSucceeds(Push({"--format", "OTLP"}));
    const Endpoint::Log& log = endpoint.log();
    CHECK(log.Total("samples") == 18);
    CHECK(log.Total("samples span.name=GET /cart, é") == 8);
    CHECK(log.Total("wall span_id=0000000001c0ffee") == 200 * kMilli);
    CHECK(log.labels.at("service.name") == "shop");
  }
  const Endpoint::Log& log = endpoint.log();
  CHECK(log.Total("wall") == 2700 * kMilli);
  CHECK(log.Total("wall in app.Queue.take") == 2500 * kMilli);
  CHECK(log.Total("delay") == 250 * kMilli);
  CHECK(log.Total("contentions") == 1);
  CHECK(log.Total("duplicates") == 0);
}

TEST_CASE_METHOD(Fixture, "an interval need not be whole hertz") {
  const int64_t nanos = GENERATE(7 * kMilli, 2500 * kMilli, 3'333'331);
  Record(1000, absl::StrCat(nanos, " ns"));
  CheckSucceeds(Push());
  const int64_t error = std::abs(endpoint.log().Total("cpu") - 1000 * nanos);
  CHECK(error <= (nanos % kMilli == 0 ? 0 : nanos / 3));
}

TEST_CASE_METHOD(Fixture, "other views reach Pyroscope, or are reported") {
  CraftedChunk chunk;
  const uint64_t stack = chunk.StackOfOneFrame(chunk.Class("app/Io"), "read");
  const auto declare = [&](const char* name, const char* a, const char* b) {
    return chunk.Declare(
        {.name = name,
         .fields = {EventThreadField(), StackTraceField(), {a}, {b}}});
  };
  const uint64_t malloc = declare("profiler.Malloc", "address", "size");
  chunk.Add(malloc, {1, stack, 16, 1000});
  chunk.Add(malloc, {1, stack, 32, 501});
  chunk.Add(declare("jfrw.OffCpu", "duration", "weight"), {1, stack, 5, 9000});
  const uint64_t cpu = declare("jdk.CPUTimeSample", "failed", "samplingPeriod");
  chunk.Add(cpu, {1, stack, 0, 20 * kMilli});
  chunk.Add(cpu, {1, stack, 0, 4 * kMilli});
  WriteFile(file, chunk.Finish(2, time(nullptr) - kCraftedEpoch));
  const ProcessResult result = Push();
  CheckSucceeds(result);
  CHECK_THAT(result.err, ContainsSubstring("leaving out the view nativeleak"));
  const Endpoint::Log& log = endpoint.log();
  CHECK(log.Total("malloc_bytes in app.Io.read") == 1501);
  CHECK(log.Total("malloc_objects") == 2);
  CHECK(log.Total("block delay") == 9000);
  CHECK(log.Total("cpu") == 24 * kMilli);
}

TEST_CASE_METHOD(Fixture, "uploads keep within the server's limits") {
  const bool is_otlp = GENERATE(false, true);
  const bool is_strict = GENERATE(false, true);
  const int samples = is_strict ? 2000 : 20'000;
  Record(samples, "10 ms", samples, 20);
  if (is_strict) endpoint.LimitBodies(20'000);
  CheckSucceeds(Push({"--format", is_otlp ? "otlp" : "jfr"}));
  CHECK(endpoint.log().Total(is_otlp ? "samples" : "cpu") ==
        samples * (is_otlp ? 1 : 10 * kMilli));
  CHECK(std::ranges::count(Statuses(), 200) > 2);
  CHECK((std::ranges::count(Statuses(), 413) > 0) == is_strict);
}

TEST_CASE_METHOD(Fixture, "each protocol retries what it says to retry") {
  SECTION("Pyroscope") {
    endpoint.Script("500:0 429:1 408:0");
    CheckSucceeds(Push());
    CHECK(FirstStatuses(4) == std::vector{500, 429, 408, 200});
    const Endpoint::Log& log = endpoint.log();
    CHECK(log.requests[2].millis - log.requests[1].millis >= 1000);
    CHECK(log.Total("cpu") == kCpu);
  }
  SECTION("OTLP") {
    endpoint.Script("429:0 502:0 503:0 504:0 500:0");
    CheckFails(Push({"--format", "otlp"}), 1, "were refused");
    CHECK(FirstStatuses(5) == std::vector{429, 502, 503, 504, 500});
    CHECK(endpoint.log().Total("samples") < kSamples);
  }
  SECTION("a stall, and a connection that is closed") {
    const std::string step = GENERATE("stall", "drop");
    endpoint.Script(step);
    const ProcessResult result = Push({"--timeout", "1s"});
    CheckSucceeds(result);
    CHECK_THAT(result.err, ContainsSubstring("trying again"));
    CHECK(endpoint.log().Total("cpu") == kCpu);
  }
  SECTION("not for ever") {
    endpoint.Script("503:0 503:0 503:0 503:0 503:0 503:0 503:0");
    CheckFails(Push(), 1, "HTTP 503");
    CHECK(Statuses().size() == 6);
  }
}

TEST_CASE_METHOD(Fixture, "what is not taken is reported") {
  SECTION("too old") {
    CraftedChunk chunk;
    chunk.AddSample(chunk.Class("app/Main"), "run");
    WriteFile(file, chunk.Finish());
    CheckFails(Push({"--format", GENERATE("jfr", "otlp")}), 1,
               "HTTP 400: outside of the ingestion window");
    CHECK(Statuses() == std::vector{400});
  }
  SECTION("too large at any size") {
    endpoint.LimitBodies(10);
    CheckFails(Push(), 1, "50 were refused");
  }
  SECTION("a partial success") {
    endpoint.Script("partial");
    CheckFails(Push({"--format", "otlp"}), 1, "rejected: no room");
  }
  SECTION("a page in place of the server") {
    endpoint.Script("page");
    CheckFails(Push(), 1, "a web page");
  }
  SECTION("a wrong path") {
    url += "/ui";
    CheckFails(Push(), 1, "check --url");
  }
  SECTION("a damaged file") {
    WriteFile(file, ReadFile(file).substr(0, 500));
    CheckFails(Push(), 3, "damaged");
    CHECK(Statuses().empty());
  }
}

TEST_CASE_METHOD(Fixture, "labels stay text") {
  const std::string text = "a&b=c {%41+é\n\"#";
  CheckSucceeds(Push({"--label", " k8s.pod = " + text}));
  CHECK(endpoint.log().labels.at("k8s.pod") == "a&b=c {%41+é\\n\"#");
  CheckSucceeds(Push({"--format", "otlp", "--label", "a b=1,c=2}"}));
  CHECK(endpoint.log().labels.at("a b") == "1,c=2}");
  const size_t requests = Statuses().size();
  for (const char* label : {"a=1,c=2", "a=}", "a-b=1", "__name__=x",
                            "service_name=x", "a", "a=", "a=\xFF"})
    CheckFails(Push({"--label", label}), 2, "--label");
  Words words = PushCommand(file, url);
  words.back() = "shop{env=x}";
  CheckFails(Run(words, PushOptions()), 2, "--service");
  CHECK(Statuses().size() == requests);
}

TEST_CASE_METHOD(Fixture, "credentials reach the server, and no log") {
  const std::string secret = "s3cr/et+w0rd";
  const std::string basic = absl::Base64Escape("ann:" + secret);
  Words env = {"JFRW_PUSH_TENANT=team-a"};
  std::string expected = "Basic " + basic;
  SECTION("in the URL") {
    url = absl::StrReplaceAll(url, {{"//", "//ann:s3cr%2Fet+w0rd@"}});
  }
  SECTION("in variables") {
    env.insert(env.end(),
               {"JFRW_PUSH_USER=ann", "JFRW_PUSH_PASSWORD=" + secret});
  }
  SECTION("in a file") {
    WriteFile(dir.Path("token"), "\xEF\xBB\xBF" + secret + " \r\n");
    env.push_back("JFRW_PUSH_TOKEN_FILE=" + dir.Path("token"));
    expected = "Bearer " + secret;
  }
  endpoint.Script("echo");
  const ProcessResult result = Push({}, env);
  CheckFails(result, 1, "HTTP 401: \\x1b[2Jdenied ");
  for (const std::string& hidden : Words{"s3cr", "w0rd", basic, "\x1b"})
    CHECK_THAT(result.err, !ContainsSubstring(hidden));
  REQUIRE(Statuses().size() == 1);
  CHECK(endpoint.log().requests[0].authorization == expected);
  CHECK(endpoint.log().requests[0].tenant == "team-a");
}

TEST_CASE_METHOD(Fixture, "mistakes are refused without quoting a secret") {
  const auto check = [&](const ProcessResult& result, const char* text) {
    CheckFails(result, 2, text);
    CHECK_THAT(result.err, !ContainsSubstring("s3cret"));
  };
  check(Push({}, {"JFRW_PUSH_TOKEN=s3cret\r\nX-Other: 1"}), "one line");
  check(Push({}, {"JFRW_PUSH_TENANT=s3cret\nX-Other: 1"}), "one line");
  check(Push({}, {"JFRW_PUSH_TOKEN_FILE=s3cret"}), "No such file");
  check(Push({}, {"JFRW_PUSH_TOKEN=s3cret", "JFRW_PUSH_USER=a"}), "cannot go");
  check(Push({"--token=s3cret"}), "unknown flag");
  const std::string host = url.substr(url.find("//") + 2);
  check(Push({"http://a:s3cret@" + host}), "give one URL");
  for (const std::string& wrong :
       {"ftp://a:s3cret@" + host, "a:s3cret@" + host,
        absl::StrCat("http://", host, "/s3cret@", host),
        "http://" + host + "?t=s3cret"}) {
    url = wrong;
    check(Push(), "the URL");
  }
  CHECK(Statuses().empty());
}

TEST_CASE_METHOD(Fixture, "a redirect takes credentials to no other server") {
  const Words env = {"JFRW_PUSH_TOKEN=s3cret", "JFRW_PUSH_TENANT=team-a"};
  SECTION("followed") {
    endpoint.Script("redirect:main redirect:other");
    CheckSucceeds(Push({}, env));
    const Endpoint::Log& log = endpoint.log();
    REQUIRE(log.requests.size() >= 3);
    CHECK(log.requests[1].authorization == "Bearer s3cret");
    CHECK(log.requests[2].server == "other");
    CHECK(log.requests[2].authorization.empty());
    CHECK(log.requests[2].tenant.empty());
    CHECK(log.Total("cpu") == kCpu);
    return;
  }
  Words flags;
  SECTION("with the token in the address") {
    endpoint.Script("location:" + endpoint.Url("other") + "/ingest?t=s3cret");
  }
  SECTION("to a file") { endpoint.Script("location:file://" + file); }
  SECTION("out of TLS") {
    url = endpoint.Url("tls");
    flags = {"--ca-file", endpoint.certificate()};
    endpoint.Script("redirect:other");
  }
  CheckFails(Push(flags, env), 1, "it redirects");
  CHECK(Statuses() == std::vector{307});
}

TEST_CASE_METHOD(Fixture, "TLS is verified") {
  url = endpoint.Url("tls");
  CheckFails(Push(), 1, "certificate");
  const Words trust = {"--ca-file", endpoint.certificate()};
  CHECK(Statuses().empty());
  url = "https://other.invalid";  // The proxy leads any name to the endpoint.
  CheckFails(Push(trust, {"https_proxy=" + endpoint.Url("proxy")}), 1,
             "subject name");
  CHECK(endpoint.log().totals.empty());
  url = endpoint.Url("tls");
  CheckSucceeds(Push(trust));
  CHECK(endpoint.log().Total("cpu") == kCpu);
}

TEST_CASE_METHOD(Fixture, "the proxy variables apply") {
  const std::string proxy =
      absl::StrReplaceAll(endpoint.Url("proxy"), {{"//", "//bob:pr0xypass@"}});
  const std::string basic = absl::Base64Escape("bob:pr0xypass");
  SECTION("to HTTP") {
    endpoint.Script("echo");
    const ProcessResult result = Push({}, {"http_proxy=" + proxy});
    CheckFails(result, 1, "Basic ***");
    CHECK(endpoint.log().requests.at(0).server == "proxy");
    CHECK(endpoint.log().requests.at(0).proxy_authorization ==
          "Basic " + basic);
  }
  SECTION("through a tunnel") {
    url = endpoint.Url("tls");
    CheckSucceeds(Push({"--ca-file", endpoint.certificate()},
                       {"HTTPS_PROXY=" + proxy, "JFRW_PUSH_TOKEN=s3cret"}));
    const Endpoint::Log& log = endpoint.log();
    CHECK(log.requests.at(0).server == "proxy");
    CHECK(log.requests.at(0).authorization.empty());
    CHECK(log.requests.at(1).proxy_authorization.empty());
    CHECK(log.Total("cpu") == kCpu);
  }
  SECTION("but for NO_PROXY") {
    CheckSucceeds(Push({}, {"http_proxy=" + proxy, "NO_PROXY=127.0.0.1"}));
    CHECK(endpoint.log().requests.at(0).server == "main");
  }
}

TEST_CASE_METHOD(Fixture, "without libcurl, the error says what to install") {
  for (const char* name : {"libcurl.so.4", "libcurl-gnutls.so.4"})
    WriteFile(dir.Path(name), "");
  CheckFails(Push({}, {"LD_LIBRARY_PATH=" + dir.Path()}), 1,
             "install the package");
}

}  // namespace
}  // namespace jfrw::test
