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

bool IsSame(const ModuleFile& a, const ModuleFile& b) {
  return a.fingerprint == b.fingerprint && a.path == b.path &&
         a.loaded == b.loaded;
}

}  // namespace

Symbolizer::Symbolizer(MemoryBudget* memory, std::string debug_directory)
    : memory_(memory), debug_directory_(std::move(debug_directory)) {}

ModuleSymbols& Symbolizer::SymbolsOf(const ModuleFile& module) {
  const auto known = std::ranges::find_if(modules_, [&](const auto& each) {
    return IsSame(each.module(), module);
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

void Symbolizer::ReleaseLatest() {
  if (!modules_.empty()) modules_.front().Release();
}

void Symbolizer::ReadAhead(std::span<const Request> requests) {
  constexpr size_t kMostBytes = 128 << 10;
  constexpr size_t kEntryBytes = 96;
  ahead_.clear();
  if (thread() == nullptr) return;
  thread_->Run([&] {
    size_t bytes = 0;
    for (const auto& [file, places] : requests) {
      const absl::Cleanup release = [&] { ReleaseLatest(); };
      ModuleSymbols& symbols = SymbolsOf(file);
      NamesAhead& names = ahead_.emplace_back(NamesAhead{file});
      for (const Place& place : places) {
        std::string name = symbols.NameAt(place.first, place.second);
        bytes += kEntryBytes + name.size();
        names.mangled.emplace(place, std::move(name));
        if (bytes > kMostBytes) return;
      }
    }
  });
}

Symbolizer::Name Symbolizer::Find(const ModuleFile& file, uint64_t address,
                                  bool starts_function) {
  module_ = BaseName(file.path);
  if (thread() == nullptr) return {module_, ""};
  for (NamesAhead& names : ahead_) {
    if (!IsSame(names.file, file)) continue;
    if (const auto name = names.mangled.extract({address, starts_function})) {
      function_ = Demangle(name.mapped());
      return {module_, function_};
    }
  }
  function_ = Demangle(thread_->Run([&] {
    const absl::Cleanup release = [&] { ReleaseLatest(); };
    return SymbolsOf(file).NameAt(address, starts_function);
  }));
  return {module_, function_};
}

}  // namespace jfrw::native
