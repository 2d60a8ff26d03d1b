#include "session/options.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "tests/fuzz/targets.h"

namespace jfrw::fuzz {
namespace {

std::vector<std::string> Seeds() {
  return {
      "start,event=cpu,interval=1.5ms,lock=10us,parkevents,file=a-%p-%t.jfr",
      "repository=r,maxsize=1g,maxage=2h,chunksize=64k,chunktime=1min",
      "'signal=SIGRTMAX-4,cputime=yes,cstack=no,jstackdepth=64,vthreads'",
      "stop\r\nlog=\"a.log\"\nloglevel=info",
      "clock=boottime,memlimit=4m,flush=1s,timeout=1d,perfmap,jfr"};
}

bool RunOptions(std::string_view text) {
  const absl::StatusOr<session::Options> options = session::ParseOptions(text);
  if (!options.ok()) {
    const std::string_view message = options.status().message();
    Require(!message.empty() &&
                message.find_first_of("\n\r") == std::string_view::npos,
            "an error is one line");
    return false;
  }
  Require(session::ParseOptions(absl::AsciiStrToUpper(text)).ok(),
          "letter case does not matter");
  Require(!options->locks || LockSampler::Check(*options->locks).ok(),
          "the lock sampler takes what the parser took");
  return true;
}

}  // namespace

const Target kOptions = {"options", Seeds, RunOptions};

}  // namespace jfrw::fuzz
