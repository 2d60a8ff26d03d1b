#include "samplers/cpu/kernel_symbols.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/descriptor.h"
#include "base/descriptor_thread.h"
#include "base/status.h"

namespace jfrw::internal {
namespace {

constexpr int kNameBits = 24;
constexpr uint64_t kNameMask = (uint64_t{1} << kNameBits) - 1;

// Code that was loaded after the table was read follows some older symbol.
constexpr uint64_t kLongestFunction = 64 << 10;

class KernelResolver final : public FrameResolver {
 public:
  KernelResolver(std::shared_ptr<FrameResolver> host,
                 std::shared_ptr<const KernelSymbols> symbols)
      : host_(std::move(host)), symbols_(std::move(symbols)) {}

  void Begin(MemoryBudget& memory) noexcept override {
    memory.Charge(symbols_->bytes());
    host_->Begin(memory);
  }

  FrameInfo Resolve(Frame frame) override {
    if (frame.detail != KernelFrame(0).detail) return host_->Resolve(frame);
    const std::string_view name = symbols_->NameAt(frame.id);
    return {.class_name = "kernel",
            .method = name.empty() ? "[unknown code]" : name,
            .line = 0,
            .type = FrameType::kKernel};
  }

  void Expect(std::span<const Frame> frames) override { host_->Expect(frames); }
  bool CanWait() const noexcept override { return host_->CanWait(); }
  void Finish() noexcept override { host_->Finish(); }

 private:
  const std::shared_ptr<FrameResolver> host_;
  const std::shared_ptr<const KernelSymbols> symbols_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<const KernelSymbols>> KernelSymbols::Read(
    size_t max_bytes, const char* path) {
  auto symbols = std::make_shared<KernelSymbols>();
  JFRW_RETURN_IF_ERROR(WithOwnDescriptors([&] {
    return symbols->ReadLines(std::min<size_t>(max_bytes, kNameMask), path);
  }));
  if (symbols->functions_.empty()) {
    return absl::PermissionDeniedError(absl::StrCat(
        path,
        " hides its addresses; set kernel.kptr_restrict=0, or give the "
        "process CAP_SYSLOG"));
  }
  std::ranges::sort(symbols->functions_);
  return symbols;
}

absl::Status KernelSymbols::ReadLines(size_t max_bytes, const char* path) {
  JFRW_ASSIGN_OR_RETURN(const Descriptor file,
                        Descriptor::Open(path, O_RDONLY));
  // Only the pages that are used take memory, and nothing is copied to grow.
  functions_.reserve(max_bytes / sizeof(uint64_t));
  names_.reserve(max_bytes);
  std::string text;
  char piece[4096];
  for (ssize_t size = 0; (size = read(file.get(), piece, sizeof piece)) > 0;) {
    text.append(piece, size);
    size_t start = 0;
    for (size_t end = 0; (end = text.find('\n', start)) != std::string::npos;
         start = end + 1) {
      AddLine(std::string_view(text).substr(start, end - start));
      if (bytes() < max_bytes) continue;
      return absl::ResourceExhaustedError(
          "the memory limit leaves no room for their names; raise memlimit");
    }
    text.erase(0, start);
  }
  return absl::OkStatus();
}

// "ADDRESS TYPE NAME", and then a tab and the module if there is one.
void KernelSymbols::AddLine(std::string_view line) {
  uint64_t address = 0;
  line.remove_prefix(
      std::from_chars(line.data(), line.data() + line.size(), address, 16).ptr -
      line.data());
  if (address == 0 || line.size() < 4 || line.find_first_of("tTwW") != 1)
    return;
  const std::string_view name = line.substr(3, line.find('\t') - 3);
  // Padding in front of a function, and Arm's marks for code.
  if (name.starts_with("__pfx_") || name.starts_with("__cfi_") ||
      name.starts_with('$')) {
    return;
  }
  functions_.push_back(address << kNameBits | names_.size());
  names_.append(name).push_back('\0');
}

std::string_view KernelSymbols::NameAt(uint64_t address) const {
  const uint64_t key = address << kNameBits | kNameMask;
  const auto after = std::ranges::upper_bound(functions_, key);
  if (after == functions_.begin()) return {};
  const uint64_t function = *(after - 1);
  if ((key - function) >> kNameBits >= kLongestFunction) return {};
  return &names_[function & kNameMask];
}

std::shared_ptr<FrameResolver> WithKernelNames(
    std::shared_ptr<FrameResolver> host,
    std::shared_ptr<const KernelSymbols> symbols) {
  return std::make_shared<KernelResolver>(std::move(host), std::move(symbols));
}

}  // namespace jfrw::internal
