#ifndef JFRW_EXAMPLES_INTERPRETER_MACHINE_H_
#define JFRW_EXAMPLES_INTERPRETER_MACHINE_H_

#include <atomic>
#include <cstdint>
#include <vector>

#include "examples/interpreter/program.h"

namespace example {

// A call in progress. A signal handler on the same thread may read it at any
// instant, so it is linked in only once it is initialized.
struct Activation {
  const Activation* caller;
  size_t function;
  std::atomic<size_t> position{0};
};

// The calling thread's innermost call, or null. Async-signal-safe.
const Activation* CurrentActivation();

// Returns the value of the program's last function. Throws std::runtime_error.
int64_t Run(const Program& program);

}  // namespace example

#endif  // JFRW_EXAMPLES_INTERPRETER_MACHINE_H_
