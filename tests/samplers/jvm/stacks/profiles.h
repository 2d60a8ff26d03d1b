// Records the programs of this folder, and picks out their samples.
#ifndef JFRW_TESTS_SAMPLERS_JVM_STACKS_PROFILES_H_
#define JFRW_TESTS_SAMPLERS_JVM_STACKS_PROFILES_H_

#include <functional>
#include <string>
#include <vector>

#include "tests/support/recording.h"

namespace jfrw::test {

using Samples = std::vector<ReadEvent>;
using Strings = std::vector<std::string>;

// The path of a file in this folder.
std::string Here(const std::string& name);

// The JVM's class path and flags for these programs, followed by `rest`.
Strings ProgramArguments(const Strings& rest);

struct Job {
  int jdk;
  Strings arguments;
  std::string options = "interval=1ms";
};

struct Profile {
  int jdk;
  std::string first_argument;
  std::string output;
  Recording recording;
};

std::vector<Profile> ProfileAll(const std::vector<Job>& jobs);

bool LacksRoot(const ReadEvent& sample);

// A line for each frame: "CLASS.METHOD:LINE@BCI (TYPE)".
std::string Show(const ReadEvent& sample);

Samples Where(Samples samples,
              const std::function<bool(const ReadEvent&)>& wanted);

// Those whose frames hold these pieces of Show()'s text, in order from the
// leaf.
Samples Through(const Samples& samples, const Strings& pieces);

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_JVM_STACKS_PROFILES_H_
