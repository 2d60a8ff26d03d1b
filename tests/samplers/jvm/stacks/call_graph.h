#ifndef JFRW_TESTS_SAMPLERS_JVM_STACKS_CALL_GRAPH_H_
#define JFRW_TESTS_SAMPLERS_JVM_STACKS_CALL_GRAPH_H_

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "tests/support/recording.h"

namespace jfrw::test {

bool IsJava(const ReadFrame& frame);
bool InCrossings(const ReadFrame& frame);
// Whether a sample has a whole stack that the graph can judge.
bool IsInGraph(const ReadEvent& sample);

// The calls that Crossings.java can make, as its class comment defines them.
class CallGraph {
 public:
  explicit CallGraph(std::string_view source);

  // What is wrong with a stack that passes through Crossings, or nothing.
  std::string Fault(const ReadStack& stack) const;

 private:
  struct Line {
    std::string method;
    std::set<std::string> callees;
  };
  const Line* LineOf(const ReadFrame& frame) const;

  std::map<int, Line> lines_;
  std::map<std::string, int> native_methods_;  // The line that declares each.
};

}  // namespace jfrw::test

#endif  // JFRW_TESTS_SAMPLERS_JVM_STACKS_CALL_GRAPH_H_
