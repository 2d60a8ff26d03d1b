#include "examples/interpreter/machine.h"

#include <stdexcept>

namespace example {
namespace {

// Initial-exec TLS never allocates, so a signal handler may read it.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local std::atomic<const Activation*>
    innermost{nullptr};

class ScopedCall : public Activation {
 public:
  explicit ScopedCall(size_t index) : Activation{CurrentActivation(), index} {
    innermost.store(this, std::memory_order_release);
  }
  ~ScopedCall() { innermost.store(caller, std::memory_order_release); }
};

// Arithmetic wraps around, and comparisons are unsigned.
uint64_t Apply(Op op, uint64_t a, uint64_t b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kMultiply:
      return a * b;
    case Op::kLess:
      return a < b ? 1 : 0;
    case Op::kEqual:
      return a == b ? 1 : 0;
    default:
      if (b == 0) throw std::runtime_error("division by zero");
      return a % b;
  }
}

// NOLINTNEXTLINE(misc-no-recursion)
uint64_t Call(const Program& program, size_t index, uint64_t argument,
              int depth) {
  if (depth > 1000) throw std::runtime_error("more than 1000 nested calls");
  ScopedCall call(index);
  std::vector<uint64_t> stack;
  const auto pop = [&] {
    if (stack.empty())
      throw std::runtime_error("the stack is empty in " + program[index].name);
    const uint64_t value = stack.back();
    stack.pop_back();
    return value;
  };
  uint64_t counter = 0;
  for (size_t next = 0;;) {
    call.position.store(next, std::memory_order_relaxed);
    const auto [op, line, operand] = program[index].code[next++];
    switch (op) {
      case Op::kPush:
        stack.push_back(operand);
        break;
      case Op::kArgument:
        stack.push_back(argument);
        break;
      case Op::kCounter:
        stack.push_back(counter);
        break;
      case Op::kSetCounter:
        counter = pop();
        break;
      case Op::kJump:
        next = operand;
        break;
      case Op::kJumpIfZero:
        if (pop() == 0) next = operand;
        break;
      case Op::kCall:
        stack.push_back(Call(program, operand, pop(), depth + 1));
        break;
      case Op::kReturn:
        return pop();
      default: {
        const uint64_t right = pop();
        stack.push_back(Apply(op, pop(), right));
      }
    }
  }
}

}  // namespace

const Activation* CurrentActivation() {
  return innermost.load(std::memory_order_acquire);
}

int64_t Run(const Program& program) {
  return static_cast<int64_t>(Call(program, program.size() - 1, 0, 0));
}

}  // namespace example
