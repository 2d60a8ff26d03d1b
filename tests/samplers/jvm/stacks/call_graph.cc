#include "tests/samplers/jvm/stacks/call_graph.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "tests/samplers/jvm/stacks/profiles.h"
#include "tests/workloads/java.h"

namespace jfrw::test {
namespace {

std::vector<std::string> NamesBeforeParentheses(std::string_view text) {
  std::vector<std::string> names;
  std::string word;
  for (const char c : text) {
    if (c == '(' && !word.empty()) names.push_back(word);
    word += c;
    if (!absl::ascii_isalnum(c)) word.clear();
  }
  return names;
}

// The JVM and the JDK make these calls to link a line, and run much under them.
bool IsLinking(const ReadFrame& frame) {
  return frame.method == "loadClass" || frame.method == "checkPackageAccess" ||
         frame.class_name == "java.lang.invoke.MethodHandleNatives" ||
         frame.method == "checkCustomized" ||
         frame.method == "ensureInitialized";
}

}  // namespace

bool InCrossings(const ReadFrame& frame) {
  return frame.class_name.starts_with("Crossings");
}

bool IsInGraph(const ReadEvent& sample) {
  // Loading and making an instance are not part of the graph.
  return !LacksRoot(sample) && std::ranges::any_of(sample.stack, InCrossings) &&
         !HasMethod(sample, "bind") && !HasMethod(sample, "newInstance");
}

bool IsJava(const ReadFrame& frame) {
  return frame.type == "Interpreted" || frame.type == "JIT compiled" ||
         frame.type == "Inlined" ||
         (frame.type == "Native" && frame.class_name != "stub" &&
          frame.class_name != "jfrw" &&
          !absl::StrContains(frame.class_name, ".so"));
}

CallGraph::CallGraph(std::string_view source) {
  int number = 0;
  std::string method;
  for (std::string_view text : absl::StrSplit(source, '\n')) {
    ++number;
    text = absl::StripLeadingAsciiWhitespace(text);
    std::vector<std::string> names = NamesBeforeParentheses(text);
    if (!names.empty() &&
        (text.starts_with("static") || text.starts_with("p"))) {
      method = names.front();
      names.erase(names.begin());
      if (absl::StrContains(text, " native ")) native_methods_[method] = number;
    }
    lines_[number] = {method, {names.begin(), names.end()}};
  }
}

const CallGraph::Line* CallGraph::LineOf(const ReadFrame& frame) const {
  const auto native = native_methods_.find(frame.method);
  const auto line = lines_.find(
      native == native_methods_.end() ? frame.line : native->second);
  return line != lines_.end() && line->second.method == frame.method
             ? &line->second
             : nullptr;
}

std::string CallGraph::Fault(const ReadStack& stack) const {
  std::vector<const ReadFrame*> java;  // Root first.
  for (auto frame = stack.rbegin(); frame != stack.rend(); ++frame) {
    if (IsJava(*frame)) java.push_back(&*frame);
  }
  if (java.size() < 2 || java[0]->class_name != "Rounds" ||
      java[0]->method != "main" || java[1]->method != "applyAsLong") {
    return "wrong root";
  }
  for (size_t i = 1; i < java.size(); ++i) {
    const ReadFrame& caller = *java[i];
    if (!InCrossings(caller)) {
      if (InCrossings(*java.back())) return "called from " + caller.method;
      break;
    }
    const Line* const line = LineOf(caller);
    if (line == nullptr) return "wrong line in " + caller.method;
    if (i + 1 == java.size() || IsLinking(*java[i + 1])) break;
    // A method handle's own frames differ from one JDK to the next.
    if (line->callees.contains("invokeExact")) {
      while (java[i + 1]->class_name.starts_with("java.lang.invoke.")) {
        ++i;
        if (i + 1 == java.size() || IsLinking(*java[i])) return "";
      }
    }
    if (!line->callees.contains(java[i + 1]->method))
      return caller.method + " calls " + java[i + 1]->method;
  }
  return "";
}

}  // namespace jfrw::test
