// What a profiler adds to an idle JVM, to start-up and to the disk.

#include <zstd.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

#include "absl/time/clock.h"
#include "tests/bench/bench.h"
#include "tests/bench/comparison.h"
#include "tests/bench/workloads.h"
#include "tests/support/process.h"
#include "tests/support/usage.h"

namespace jfrw::bench {
namespace {

constexpr std::chrono::milliseconds kDefaultInterval(10);

Arguments FlagsInto(const test::TempDir& dir, Contender contender) {
  return ProfilerFlags(contender, kDefaultInterval, dir.Path("hello.jfr"));
}

double BytesUnder(const test::TempDir& dir) {
  uintmax_t bytes = 0;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(dir.Path())) {
    if (entry.is_regular_file()) bytes += entry.file_size();
  }
  return static_cast<double>(bytes);
}

struct IdleJvm {
  test::TempDir dir;
  std::unique_ptr<test::Process> process;
  double cpu_before = 0;
  double bytes_before = 0;

  void Start(const Arguments& flags) {
    process = std::make_unique<test::Process>(Command(25, flags, {"Hello"}));
    while (process->ReadLine() != "hello") {
    }
  }
  void Mark() {
    cpu_before = test::CpuMicros(process->pid());
    bytes_before = BytesUnder(dir);
  }
  double Cpu() const { return test::CpuMicros(process->pid()) - cpu_before; }
  double Resident() const { return test::ResidentMegabytes(process->pid()); }
};

// The JVMs idle side by side.
void MeasureIdle(Comparison& table) {
  constexpr int kSeconds = 20;
  IdleJvm bare;
  std::map<Contender, IdleJvm> jvms;
  bare.Start({});
  for (const Contender contender : kContenders)
    jvms[contender].Start(FlagsInto(jvms[contender].dir, contender));
  absl::SleepFor(absl::Seconds(2));
  bare.Mark();
  for (auto& entry : jvms) entry.second.Mark();
  absl::SleepFor(absl::Seconds(kSeconds));
  for (const auto& [contender, jvm] : jvms) {
    table.Add("Idle: resident MiB added", contender,
              jvm.Resident() - bare.Resident());
    table.Add("Idle: microseconds of CPU added a second", contender,
              (jvm.Cpu() - bare.Cpu()) / kSeconds, 0);
    table.Add("Idle: bytes written a second", contender,
              (BytesUnder(jvm.dir) - jvm.bytes_before) / kSeconds, 0);
  }
  bare.process->Wait();
  for (auto& entry : jvms) entry.second.process->Wait();
}

struct StartUp {
  Series wall;  // Until main() prints.
  Series cpu;   // Until the JVM has exited.

  void Measure(const Arguments& flags) {
    const Arguments command = Command(25, flags, {"Hello"});
    const auto start = std::chrono::steady_clock::now();
    test::Process jvm(command);
    while (jvm.ReadLine() != "hello") {
    }
    wall.Add(std::chrono::duration<double, std::milli>(
                 std::chrono::steady_clock::now() - start)
                 .count());
    cpu.Add(jvm.Wait().cpu_seconds * 1000);
  }
};

void MeasureStartUp(Comparison& table) {
  StartUp bare;
  std::map<Contender, StartUp> profiled;
  for (int launch = 0; launch < 3; ++launch) {
    bare.Measure({});
    for (const Contender contender : kContenders) {
      const test::TempDir dir;
      profiled[contender].Measure(FlagsInto(dir, contender));
    }
  }
  for (const auto& [contender, each] : profiled) {
    table.Add("Start-up: ms added before `main`", contender,
              each.wall.Median() - bare.wall.Median());
    table.Add("Start-up: ms of CPU added, with exit", contender,
              each.cpu.Median() - bare.cpu.Median());
  }
}

std::string Decompress(const std::string& bytes) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(
      ZSTD_createDCtx(), ZSTD_freeDCtx);
  std::string plain;
  std::string block(ZSTD_DStreamOutSize(), '\0');
  for (ZSTD_inBuffer in{bytes.data(), bytes.size()}; in.pos < in.size;) {
    ZSTD_outBuffer out{block.data(), block.size()};
    const size_t result = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(result) != 0)
      throw std::runtime_error(ZSTD_getErrorName(result));
    plain.append(block, 0, out.pos);
  }
  return plain;
}

double BytesPerSample(Contender contender, bool javac, bool zstd) {
  const test::TempDir dir;
  const std::string plain = dir.Path("run.jfr");
  const std::string path = zstd ? plain + ".zst" : plain;
  RunToEnd(25, ProfilerFlags(contender, kDenseInterval, path),
           javac ? Javac(dir) : Loop({}));
  if (zstd) test::WriteFile(plain, Decompress(test::ReadFile(path)));
  return static_cast<double>(std::filesystem::file_size(path)) /
         static_cast<double>(ReadSamples(plain).size());
}

void MeasureFiles(Comparison& table, bool javac) {
  const std::string row =
      javac ? "Bytes a sample, javac" : "Bytes a sample, loop";
  const std::string zstd_row = row + ", jfrw with zstd";
  for (const Contender contender : kAgents) {
    const double plain = BytesPerSample(contender, javac, false);
    table.Add(row, contender, plain);
    table.Add(zstd_row, contender,
              contender == Contender::kJfrw
                  ? BytesPerSample(contender, javac, true)
                  : plain);
  }
  table.Add(row, Contender::kJdk,
            BytesPerSample(Contender::kJdk, javac, false));
}

}  // namespace

void Footprint(int rounds) {
  Comparison table;
  for (int round = 0; round < rounds; ++round) {
    MeasureIdle(table);
    MeasureStartUp(table);
    MeasureFiles(table, true);
    MeasureFiles(table, false);
  }
  table.Print("Footprint on JDK 25");
}

}  // namespace jfrw::bench
