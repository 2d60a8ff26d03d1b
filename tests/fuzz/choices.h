#ifndef JFRW_TESTS_FUZZ_CHOICES_H_
#define JFRW_TESTS_FUZZ_CHOICES_H_

#include <deque>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "jfrw/jfrw.h"

namespace jfrw::fuzz {

// Draws values from the input, and zeros once that is used up.
class Choices {
 public:
  explicit Choices(std::string_view input) : input_(input) {}
  bool empty() const { return input_.empty(); }

  uint8_t Byte() { return empty() ? 0 : Take(1)[0]; }
  size_t Below(size_t limit) { return Byte() % limit; }

  template <typename T>
  T Among(const std::vector<T>& values) {
    return values[Below(values.size())];
  }

  int64_t Number() {
    uint64_t bits = 0;
    for (const char byte : Take(Below(9))) bits = bits << 8 | (byte & 0xFF);
    return Among<int64_t>({static_cast<int64_t>(bits),
                           static_cast<int64_t>(bits & 0xFFFF), -1, INT64_MIN,
                           INT64_MAX});
  }

  // Lasts as long as this does.
  const char* Text() {
    const size_t kind = Below(16);
    if (kind == 0) return nullptr;
    if (kind == 1) return Keep(std::string(size_t{Byte()} * 300, 'x'));
    return Keep(std::string(Take(kind)));
  }
  const char* Name() {
    return Below(16) == 0 ? Text() : Keep("n" + std::to_string(Byte()));
  }

  std::vector<jfrw_frame> Frames() {
    std::vector<jfrw_frame> frames(Among<size_t>({0, 1, 3, 70, 5000}));
    const uint64_t first = Number();
    const uint64_t step = Below(3);
    for (size_t i = 0; i < frames.size(); ++i)
      frames[i] = {first + i * step, i % 7};
    return frames;
  }

 private:
  std::string_view Take(size_t size) {
    const std::string_view taken = input_.substr(0, size);
    input_.remove_prefix(taken.size());
    return taken;
  }
  const char* Keep(std::string text) {
    return texts_.emplace_back(std::move(text)).c_str();
  }

  std::string_view input_;
  std::deque<std::string> texts_;
};

// Inputs for a target that reads Choices.
inline std::vector<std::string> RandomSeeds() {
  std::mt19937 random(1);  // NOLINT(cert-msc*,bugprone-random-generator-seed)
  std::vector<std::string> seeds(40, std::string(1500, '\0'));
  for (std::string& seed : seeds)
    std::ranges::generate(seed, [&] { return static_cast<char>(random()); });
  return seeds;
}


}  // namespace jfrw::fuzz

#endif  // JFRW_TESTS_FUZZ_CHOICES_H_
