// What real JVMs write arrives with the totals that `jfrw report` gives.

#include <csignal>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "profile/profile.h"
#include "tests/recorder/test_recorder.h"
#include "tests/tools/cli/push/endpoint.h"
#include "tests/workloads/java.h"
#include "tools/cli/read_profile.h"

namespace jfrw::test {
namespace {

constexpr char kEvents[] = "start,event=cpu,interval=7ms,wall=30ms,lock=0,live";

std::vector<std::string> Busy(const std::string& flag) {
  return JavaCommand(
      17, {"-cp", Runfile("tests/tools/cli/push/busy.jar"), flag, "Busy"});
}

void CheckTotals(const std::string& input, const Endpoint::Log& log) {
  const profile::Profile profile = Must(cli::ReadProfile(input));
  std::map<std::string, profile::Weight> views;
  for (const auto& view : profile.views) views[view.name] = view.total;
  const auto total = [&](const char* type) -> uint64_t {
    return log.Total(type);
  };
  CHECK(views["cpu"].nanos + views["alloc"].bytes > 0);
  CHECK(total("cpu") == views["cpu"].nanos);
  CHECK(total("wall") == views["wall"].nanos);
  CHECK(total("delay") == views["lock"].nanos);
  CHECK(total("contentions") == views["lock"].count);
  CHECK(total("alloc_in_new_tlab_bytes") == views["alloc"].bytes);
  CHECK(total("live") == views["live"].count);
  CHECK(total("duplicates") == 0);
}

TEST_CASE("a file of the agent, of the JDK or of both") {
  const TempDir dir;
  const std::string file = dir.Path("app.jfr");
  const std::string agent = std::string(kEvents) + ",file=" + file;
  const std::string flags[] = {
      AgentFlag(agent + ",clock=tsc"), AgentFlag(agent + ",jfrsync"),
      "-XX:StartFlightRecording=settings=profile,filename=" + file};
  const std::string flag = flags[GENERATE(0, 1, 2)];
  CAPTURE(flag);
  RunOrThrow(Busy(flag));
  Endpoint endpoint;
  RunOrThrow(PushCommand(file, endpoint.Url()), PushOptions());
  CheckTotals(file, endpoint.log());
}

TEST_CASE("a sidecar follows a JVM through a kill and a restart") {
  const TempDir dir;
  const std::string folder = dir.Path("repository");
  const std::string agent = std::string(kEvents) + ",repository=" + folder +
                            GENERATE("", ",compress");
  Endpoint endpoint;
  Process sidecar(PushCommand(folder, endpoint.Url(), {"--follow"}),
                  PushOptions());
  Process jvm(Busy(AgentFlag(agent)));
  jvm.ReadLine();
  endpoint.WaitFor(
      [](const Endpoint::Log& log) { return !log.requests.empty(); });
  jvm.Kill(SIGKILL);
  jvm.Wait();
  RunOrThrow(Busy(AgentFlag(agent)));
  sidecar.Kill(SIGTERM);
  const ProcessResult result = sidecar.Wait();
  INFO(result.err);
  CHECK(result.exit_code == 0);
  CheckTotals(folder, endpoint.log());
}

}  // namespace
}  // namespace jfrw::test
