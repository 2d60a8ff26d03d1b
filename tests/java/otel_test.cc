// A Tomcat with OpenTelemetry's agent and our extension, as the JDK's parser
// reads its recording.

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "catch2/catch_test_macros.hpp"
#include "tests/support/readers.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

constexpr char kWall[] = "profiler.WallClockSample";
constexpr int64_t kIntervalNanos = 10'000'000;

// The high halves of Server.java's trace ids.
constexpr int64_t kMeasured = 2;
constexpr int64_t kUnsampled = 4;
constexpr int64_t kQuick = 5;

struct ServerRun {
  std::string output;
  std::vector<ReadEvent> samples;      // CPU, wall and lock.
  std::map<int64_t, ReadEvent> spans;  // By id.
};

ServerRun RunServer() {
  std::string class_path = Runfile("tests/java/server.jar");
  for (const char* jar :
       {"apis/opentelemetry-api", "apis/opentelemetry-common",
        "apis/opentelemetry-context", "hosts/tomcat-annotations-api",
        "hosts/tomcat-embed-core"}) {
    class_path += ":" + Runfile(absl::StrCat("../java_", jar, ".jar"));
  }
  const TempDir dir;
  // The options lack `context`, which the extension implies.
  const std::vector<std::string> command = JavaCommand(
      25,
      {"-javaagent:" + Runfile("../java_hosts/opentelemetry-javaagent.jar"),
       AgentFlag("event=cpu,wall=10ms,lock,vthreads,file=" + dir.Path("a.jfr")),
       "-Dotel.javaagent.extensions=" + Runfile("java/jfrw-otel.jar"),
       "-Dotel.traces.exporter=none", "-Dotel.metrics.exporter=none",
       "-Dotel.logs.exporter=none", "-XX:TieredStopAtLevel=1",
       "-XX:+UseSerialGC", "-cp", class_path, "Server", dir.Path()});
  ServerRun run{RunOrThrow(command, {.timeout = absl::Minutes(10)}).out};
  for (const ReadEvent& event :
       ReadWith(Reader::kJdk25, dir.Path("a.jfr")).events) {
    if (event.type == "jfrw.Span") {
      run.spans[event.Int("spanId")] = event;
    } else if (event.fields.contains("spanId")) {
      run.samples.push_back(event);
    }
  }
  return run;
}

const ServerRun& TheRun() {
  static const ServerRun run = RunServer();
  return run;
}

// Its final name. A sample of the test's spans implies a jfrw.Span.
std::string SpanOf(const ReadEvent& sample) {
  const int64_t id = sample.Int("spanId");
  return id == 0 ? "" : TheRun().spans.at(id).Text("name");
}

const std::map<std::string, std::string>& MethodsOfEndpoints() {
  static const std::map<std::string, std::string> methods = {
      {"compute", "compute"},
      {"sleep", "pause"},
      {"socket", "askBackend"},
      {"pool", "borrowConnection"}};
  return methods;
}

TEST_CASE("each endpoint's wall time is what the server measured") {
  std::map<std::string, double> sampled;
  std::map<std::string, double> spanned;
  for (const ReadEvent& sample : TheRun().samples) {
    if (sample.type == kWall && sample.Int("traceIdHi") == kMeasured)
      sampled[SpanOf(sample)] += sample.Double("samples") * kIntervalNanos;
  }
  for (const auto& [id, span] : TheRun().spans) {
    if (span.Int("traceIdHi") != kMeasured) continue;
    spanned[span.Text("name")] += static_cast<double>(span.duration_nanos);
    CHECK(span.Int("parentSpanId") == 0);  // Its parent is remote.
    CHECK(span.thread.value_or(ReadThread{}).java_name.starts_with("http-"));
  }
  for (const auto& [endpoint, method] : MethodsOfEndpoints()) {
    CAPTURE(endpoint);
    // A span holds the servlet's call, and lies within the client's.
    const auto least = static_cast<double>(Reported(TheRun().output, endpoint));
    const auto most =
        static_cast<double>(Reported(TheRun().output, endpoint + "_at_client"));
    for (const double nanos :
         {sampled["GET /" + endpoint], spanned["GET /" + endpoint]}) {
      CHECK(nanos > 0.9 * least);
      CHECK(nanos < 1.1 * most);
    }
  }
}

TEST_CASE("a trace id gives the stacks of that request only") {
  std::map<int64_t, std::set<std::string>> endpoints;
  for (const ReadEvent& sample : TheRun().samples) {
    for (const auto& [endpoint, method] : MethodsOfEndpoints()) {
      const bool is_inside =
          std::ranges::any_of(sample.stack, [&](const ReadFrame& frame) {
            return frame.class_name == "Server" && frame.method == method;
          });
      if (!is_inside) continue;
      REQUIRE(sample.Int("traceIdLo") != 0);
      if (sample.Int("traceIdHi") == kMeasured)
        endpoints[sample.Int("traceIdLo")].insert("GET /" + endpoint);
    }
  }
  CHECK(endpoints.size() == 12);
  for (const auto& [id, span] : TheRun().spans) {
    if (span.Int("traceIdHi") == kMeasured)
      CHECK(endpoints[span.Int("traceIdLo")] == std::set{span.Text("name")});
  }
}

TEST_CASE("no sample carries a span that had ended") {
  std::set<std::string> sampled;
  for (const ReadEvent& sample : TheRun().samples) {
    if (HasMethod(sample, "afterOwnEnd")) {
      CHECK(SpanOf(sample) == "GET /early");
      sampled.insert("after its own end");
    }
    if (HasMethod(sample, "afterOthersEnd")) {
      CHECK(sample.Int("spanId") == 0);
      sampled.insert("after another's end");
    }
    if (sample.Int("spanId") == 0) continue;
    CAPTURE(sample.type, sample.Text("spanNameText"));
    REQUIRE(TheRun().spans.contains(sample.Int("spanId")));
    const ReadEvent& span = TheRun().spans.at(sample.Int("spanId"));
    sampled.insert(span.Text("name"));
    // Ticks are nanoseconds.
    const int64_t last = sample.start_nanos + sample.duration_nanos +
                         (sample.type == kWall ? sample.Int("timeSpan") : 0);
    CHECK(last - span.start_nanos <= span.duration_nanos);
  }
  for (const char* name :
       {"ended here", "platform runner", "platform sleeper", "virtual runner",
        "virtual sleeper", "after its own end", "after another's end"}) {
    CAPTURE(name);
    CHECK(sampled.contains(name));
  }
}

TEST_CASE("a span is written with its parent if it is long or sampled") {
  std::set<int64_t> sampled_traces;
  for (const ReadEvent& sample : TheRun().samples)
    sampled_traces.insert(sample.Int("traceIdLo"));
  int quick = 0;
  for (const auto& [id, span] : TheRun().spans) {
    if (span.Text("name") == "ended here") {
      CHECK(TheRun().spans.at(span.Int("parentSpanId")).Text("name") ==
            "GET /early");
    }
    if (span.duration_nanos >= 100'000'000) continue;
    CHECK(sampled_traces.contains(span.Int("traceIdLo")));
    if (span.Int("traceIdHi") == kQuick) ++quick;
  }
  CHECK(quick < 200);
}

TEST_CASE("a request that the tracer does not record has only its trace id") {
  int count = 0;
  for (const ReadEvent& sample : TheRun().samples) {
    if (sample.Int("traceIdHi") != kUnsampled) continue;
    ++count;
    CHECK(sample.Int("spanId") == 0);
  }
  CHECK(count > 0);
}

}  // namespace
}  // namespace jfrw::test
