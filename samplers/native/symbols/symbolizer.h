#ifndef JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
#define JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/descriptor_thread.h"
#include "base/owning_process.h"
#include "recorder/memory_budget.h"
#include "samplers/native/module_file.h"
#include "samplers/native/symbols/module_symbols.h"

namespace jfrw::native {

// Names functions from ELF symbol tables. It reads files on a thread of its
// own, and has none open between calls. One caller at a time.
class Symbolizer {
 public:
  // Each has an index. The least recently used is dropped.
  static constexpr size_t kMaxModules = 16;

  // Its indexes are reserved from `memory`, which may be null.
  explicit Symbolizer(MemoryBudget* memory,
                      std::string debug_directory = kDebugDirectory);

  struct Name {
    std::string_view module;    // The file's base name.
    std::string_view function;  // Demangled; empty if no symbol is there.
  };
  // `address` is as in the file; `starts_function` if an unwind rule says so.
  // The text is valid until the next call.
  Name Find(const ModuleFile& file, uint64_t address,
            bool starts_function = false);

  // The last two arguments of Find().
  using Place = std::pair<uint64_t, bool>;
  struct Request {
    ModuleFile file;
    std::vector<Place> places;
  };
  // Reads the names at these places in one visit to the thread, and keeps them
  // for one Find() each, until the next call.
  void ReadAhead(std::span<const Request> requests);

  // The thread, for other files. Null if it cannot be started.
  internal::DescriptorThread* thread();

  // True in a forked child, which may neither use nor destroy it.
  bool IsInherited() const { return !process_.IsCurrent(); }

 private:
  struct NamesAhead {
    ModuleFile file;
    std::map<Place, std::string> mangled;
  };

  // These two on `thread_`.
  void ReleaseLatest();
  ModuleSymbols& SymbolsOf(const ModuleFile& module);

  const internal::OwningProcess process_;
  MemoryBudget* const memory_;
  const std::string debug_directory_;
  std::unique_ptr<internal::DescriptorThread> thread_;
  std::list<ModuleSymbols> modules_;  // The most recently used first.
  std::vector<NamesAhead> ahead_;
  std::string module_;
  std::string function_;
};

}  // namespace jfrw::native

#endif  // JFRW_SAMPLERS_NATIVE_SYMBOLS_SYMBOLIZER_H_
