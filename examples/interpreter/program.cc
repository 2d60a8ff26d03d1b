#include "examples/interpreter/program.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <sstream>
#include <stdexcept>

namespace example {
namespace {

class Compiler {
 public:
  void AddLine(const std::string& text) {
    ++line_;
    std::istringstream words(text.substr(0, text.find('#')));
    for (std::string word; words >> word;) {
      if (word != "def") {
        AddWord(word);
        continue;
      }
      if (!program_.empty()) EndFunction();
      if (!(words >> program_.emplace_back().name)) Fail("def needs a name");
    }
  }

  Program Finish() {
    if (program_.empty()) Fail("there is no def");
    EndFunction();
    return program_;
  }

 private:
  // An `if` or a `while` that awaits its `end`.
  struct Block {
    int64_t loop_start = -1;
    int64_t exit_jump = -1;
  };

  [[noreturn]] void Fail(const std::string& what) const {
    throw std::runtime_error("line " + std::to_string(line_) + ": " + what);
  }

  int64_t Here() const { return std::ssize(program_.back().code); }

  int64_t Emit(Op op, int64_t operand = 0) {
    program_.back().code.push_back({op, line_, operand});
    return Here() - 1;
  }

  void EndFunction() {
    if (!blocks_.empty()) Fail("an end is missing");
    Emit(Op::kPush, 0);
    Emit(Op::kReturn);
  }

  void AddWord(const std::string& word) {
    static const std::map<std::string, Op> plain = {
        {"n", Op::kArgument}, {"i", Op::kCounter},  {"set_i", Op::kSetCounter},
        {"+", Op::kAdd},      {"*", Op::kMultiply}, {"%", Op::kRemainder},
        {"<", Op::kLess},     {"=", Op::kEqual},    {"return", Op::kReturn}};
    if (program_.empty()) Fail("start with def");
    const auto callee = std::ranges::find(program_, word, &Function::name);
    const char* const end = word.data() + word.size();
    int64_t number = 0;
    if (plain.contains(word)) {
      Emit(plain.at(word));
    } else if (word == "while") {
      blocks_.push_back({.loop_start = Here()});
    } else if (word == "if") {
      blocks_.push_back({.exit_jump = Emit(Op::kJumpIfZero)});
    } else if (word == "do" && !blocks_.empty() &&
               blocks_.back().exit_jump < 0) {
      blocks_.back().exit_jump = Emit(Op::kJumpIfZero);
    } else if (word == "end" && !blocks_.empty() &&
               blocks_.back().exit_jump >= 0) {
      if (blocks_.back().loop_start >= 0)
        Emit(Op::kJump, blocks_.back().loop_start);
      program_.back().code[blocks_.back().exit_jump].operand = Here();
      blocks_.pop_back();
    } else if (callee != program_.end()) {
      Emit(Op::kCall, callee - program_.begin());
    } else if (std::from_chars(word.data(), end, number) ==
               std::from_chars_result{end, {}}) {
      Emit(Op::kPush, number);
    } else {
      Fail("unexpected word " + word);
    }
  }

  Program program_;
  std::vector<Block> blocks_;
  int32_t line_ = 0;
};

}  // namespace

Program Compile(std::istream& source) {
  Compiler compiler;
  for (std::string line; std::getline(source, line);) compiler.AddLine(line);
  return compiler.Finish();
}

}  // namespace example
