// A small stack language, compiled to bytecode. examples/primes.script shows
// it.
#ifndef JFRW_EXAMPLES_INTERPRETER_PROGRAM_H_
#define JFRW_EXAMPLES_INTERPRETER_PROGRAM_H_

#include <cstdint>
#include <istream>
#include <string>
#include <vector>

namespace example {

enum class Op : uint8_t {
  kPush,
  kArgument,
  kCounter,
  kSetCounter,
  kAdd,
  kMultiply,
  kRemainder,
  kLess,
  kEqual,
  kJump,
  kJumpIfZero,
  kCall,
  kReturn,
};

struct Instruction {
  Op op;
  int32_t line;
  int64_t operand;
};

struct Function {
  std::string name;
  std::vector<Instruction> code;
};

// The last function is the one to run.
using Program = std::vector<Function>;

// Throws std::runtime_error, which names the line.
Program Compile(std::istream& source);

}  // namespace example

#endif  // JFRW_EXAMPLES_INTERPRETER_PROGRAM_H_
