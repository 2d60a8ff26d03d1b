#include "samplers/native/symbols/symbolizer.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "samplers/native/symbols/demangle.h"
#include "samplers/native/symbols/find_file.h"

namespace jfrw::native {
namespace {

std::string BaseName(std::string path) {
  if (path.starts_with("/proc/self/") && path.ends_with("/exe"))
    path = RealPath(path);
  return path.substr(path.rfind('/') + 1);
}

}  // namespace

Symbolizer::Symbolizer(MemoryBudget* memory, std::string debug_directory)
    : memory_(memory), debug_directory_(std::move(debug_directory)) {}

ModuleSymbols& Symbolizer::SymbolsOf(const ModuleFile& module) {
  const auto known = std::ranges::find_if(modules_, [&](const auto& each) {
    return each.module().fingerprint == module.fingerprint &&
           each.module().path == module.path &&
           each.module().loaded == module.loaded;
  });
  if (known != modules_.end()) {
    modules_.splice(modules_.begin(), modules_, known);
    if (known->IsCurrent()) return *known;
    modules_.pop_front();
  }
  if (modules_.size() == kMaxModules) modules_.pop_back();
  return modules_.emplace_front(module, debug_directory_, memory_);
}

internal::DescriptorThread* Symbolizer::thread() {
  if (thread_ == nullptr) {
    auto started = internal::DescriptorThread::Start("jfrw-symbols");
    if (started.ok()) thread_ = *std::move(started);
  }
  return thread_.get();
}

Symbolizer::Name Symbolizer::Find(const ModuleFile& file, uint64_t address,
                                  bool starts_function) {
  module_ = BaseName(file.path);
  if (thread() == nullptr) return {module_, ""};
  function_ = Demangle(thread_->Run([&] {
    const absl::Cleanup release = [&] {
      if (!modules_.empty()) modules_.front().Release();
    };
    return SymbolsOf(file).NameAt(address, starts_function);
  }));
  return {module_, function_};
}

}  // namespace jfrw::native
