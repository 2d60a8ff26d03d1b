// The kernel's names and call chains, from made-up files and rings.

#include <linux/perf_event.h>

#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "catch2/catch_test_macros.hpp"
#include "catch2/generators/catch_generators.hpp"
#include "samplers/cpu/kernel_chains.h"
#include "samplers/cpu/kernel_symbols.h"
#include "tests/support/files.h"

namespace jfrw::internal {
namespace {

auto ReadSymbols(const std::string& text, size_t max_bytes = 1 << 20) {
  const test::TempDir dir;
  test::WriteFile(dir.Path("kallsyms"), text);
  return KernelSymbols::Read(max_bytes, dir.Path("kallsyms").c_str());
}

constexpr char kSymbols[] =
    "0000000000000000 A fixed_percpu_data\n"
    "ffffffffc0000000 t in_module\t[ext4]\n"
    "ffffffff81000000 T first\n"
    "ffffffff810000f0 t __pfx_second\n"
    "ffffffff81000100 W second\n"
    "ffffffff81000180 d a_table\n";

TEST_CASE("a kernel address has the name of the function that it is in") {
  const auto symbols = ReadSymbols(kSymbols).value();
  CHECK(symbols->NameAt(0xffffffff80ffffff).empty());
  CHECK(symbols->NameAt(0xffffffff81000000) == "first");
  CHECK(symbols->NameAt(0xffffffff810000ff) == "first");
  CHECK(symbols->NameAt(0xffffffff81000190) == "second");
  CHECK(symbols->NameAt(0xffffffff90000000).empty());
  CHECK(symbols->NameAt(0xffffffffc0000010) == "in_module");
}

TEST_CASE("hidden addresses and too large a table are refused") {
  CHECK(absl::IsPermissionDenied(
      ReadSymbols("0000000000000000 T first\n").status()));
  CHECK(absl::IsResourceExhausted(ReadSymbols(kSymbols, 32).status()));
}

class Ring {
 public:
  static constexpr size_t kPage = 4096;

  explicit Ring(uint64_t start) {
    control().data_head = control().data_tail = start;
  }

  void Add(uint32_t type, const std::vector<uint64_t>& words) {
    const auto size = static_cast<uint16_t>(8 * (2 + words.size()));
    Put(std::bit_cast<uint64_t>(perf_event_header{type, 0, size}));
    Put(words.size());
    for (const uint64_t word : words) Put(word);
  }

  perf_event_mmap_page& control() {
    return *reinterpret_cast<perf_event_mmap_page*>(words_.data());
  }

 private:
  void Put(uint64_t word) {
    words_[(kPage + control().data_head % kPage) / 8] = word;
    control().data_head += 8;
  }

  std::vector<uint64_t> words_ = std::vector<uint64_t>(2 * kPage / 8);
};

TEST_CASE("chains come in order, also across the ring's end") {
  Ring ring(GENERATE(0, Ring::kPage - 8, 3 * Ring::kPage - 32));
  ring.Add(PERF_RECORD_SAMPLE, {PERF_CONTEXT_KERNEL, 10, 21, 31, 41});
  ring.Add(PERF_RECORD_LOST, {7});
  ring.Add(PERF_RECORD_SAMPLE, {});
  ring.Add(PERF_RECORD_SAMPLE, {PERF_CONTEXT_KERNEL, 50, 61});
  {
    KernelChains chains(&ring.control(), Ring::kPage);
    CHECK(chains.left() == 3);
    CHECK(chains.deepest() == 5);
    std::array<Frame, 3> frames{};
    const auto ids = [&] {
      return std::array{frames[0].id, frames[1].id, frames[2].id};
    };
    CHECK(chains.Take(frames) == 3);
    CHECK(ids() == std::array<uint64_t, 3>{10, 20, 30});
    CHECK(chains.Take(frames) == 0);
    CHECK(chains.Take(frames) == 2);
    CHECK(ids()[1] == 50);
    CHECK(ids()[2] == 60);
    CHECK(chains.left() == 0);
    CHECK(chains.Take(frames) == 0);
  }
  CHECK(ring.control().data_tail == ring.control().data_head);
}

}  // namespace
}  // namespace jfrw::internal
