#ifndef JFRW_SAMPLERS_NATIVE_FUNCTIONS_H_
#define JFRW_SAMPLERS_NATIVE_FUNCTIONS_H_

#include <cstdint>
#include <mutex>
#include <set>
#include <string_view>

#include "absl/status/statusor.h"
#include "base/owning_process.h"
#include "recorder/types.h"
#include "samplers/native/modules.h"

namespace jfrw::native {

// The code of a function. It never changes.
struct Function {
  struct Part {
    auto operator<=>(const Part&) const = default;

    uint64_t build;  // The hash of its module's fingerprint.
    uint64_t start;  // As in the file.
    uint64_t size;
  };

  auto operator<=>(const Function&) const = default;
  // Async-signal-safe.
  bool Contains(Frame frame) const noexcept;

  const Modules* modules;
  std::set<Part> parts;
};

// Finds functions in the loaded modules, and keeps each one once. Thread-safe.
class Functions {
 public:
  explicit Functions(Modules& modules) : modules_(modules) {}

  absl::StatusOr<const Function*> Named(std::string_view name);
  absl::StatusOr<const Function*> At(uintptr_t address);

 private:
  // Runs `search`, which fills in a function, where it may open files.
  template <typename Search>
  absl::StatusOr<const Function*> Keep(Search search);

  Modules& modules_;
  const internal::OwningProcess process_;
  std::mutex mutex_;
  std::set<Function> found_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_FUNCTIONS_H_
