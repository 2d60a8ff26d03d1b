// What is fuzzed. A target takes any bytes, and throws if a promise is broken.

#ifndef JFRW_TESTS_FUZZ_TARGETS_H_
#define JFRW_TESTS_FUZZ_TARGETS_H_

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace jfrw::fuzz {

struct Target {
  std::string_view name;
  std::vector<std::string> (*seeds)();
  // Returns whether the product accepted the input, as it must each seed.
  bool (*run)(std::string_view input);
};

extern const Target kReader;
extern const Target kRewriter;
extern const Target kPerfText;
extern const Target kOptions;
extern const Target kElf;
extern const Target kDemangle;
extern const Target kEhFrame;
extern const Target kGoTables;
extern const Target kMachineCode;
extern const Target kPerfMap;
extern const Target kCAbi;
extern const Target kTypes;
extern const Target kJfc;

inline constexpr const Target* kTargets[] = {
    &kReader,   &kRewriter, &kPerfText, &kOptions,     &kElf,
    &kDemangle, &kEhFrame,  &kGoTables, &kMachineCode, &kPerfMap,
    &kCAbi,     &kTypes,    &kJfc};

inline void Require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

// Makes the calls of the C ABI that `input` describes. Returns how many events
// they committed to `path`, or -1 if the recorder refused to start.
int64_t CallCAbi(std::string_view input, const std::string& path);

// The same for declarations and values of every kind.
uint64_t WriteTypes(std::string_view input, const std::string& path);

}  // namespace jfrw::fuzz

#endif  // JFRW_TESTS_FUZZ_TARGETS_H_
