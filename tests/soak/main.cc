// Usage: soak JDK DURATION [G1|Parallel|Z|Shenandoah], as in "soak 25 10m".

#include <iostream>

#include "absl/strings/numbers.h"
#include "tests/soak/soak.h"

int main(int argc, char** argv) try {
  int jdk = 0;
  absl::Duration duration;
  if (argc < 3 || argc > 4 || !absl::SimpleAtoi(argv[1], &jdk) ||
      !absl::ParseDuration(argv[2], &duration)) {
    std::cerr
        << "usage: soak JDK DURATION [COLLECTOR], such as: soak 25 10m Z\n";
    return 2;
  }
  return jfrw::soak::Soak(jdk, argc == 4 ? argv[3] : "G1", duration, std::cout)
             ? 0
             : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
