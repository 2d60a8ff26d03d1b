// What a repository takes for each sample, beside a plain file.

#include <filesystem>
#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/bench/bench.h"
#include "tests/bench/contenders.h"
#include "tests/bench/workloads.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace jfrw::bench {
namespace {

constexpr int kSeconds = 80;

// Each writes into the folder `out`.
constexpr std::string_view kOutputs[] = {"file=out/app.jfr", "repository=out",
                                         "repository=out,compress",
                                         "repository=out,chunktime=1s"};

class Run {
 public:
  explicit Run(std::string_view output) {
    std::filesystem::create_directory(dir_.Path("out"));
    jvm_ = std::make_unique<test::Process>(
        Command(25,
                {absl::StrCat("-agentpath:", LibraryOf(Contender::kJfrw), "=",
                              output),
                 "-cp", ServiceClassPath()},
                {"Service", dir_.Path("tomcat"), absl::StrCat(kSeconds)}),
        test::ProcessOptions{.cwd = dir_.Path()});
  }

  double BytesPerSample() {
    const test::ProcessResult result = jvm_->Wait();
    if (result.exit_code != 0)
      throw std::runtime_error(test::Describe("Service", result));
    double bytes = 0;
    for (const auto& entry :
         std::filesystem::directory_iterator(dir_.Path("out")))
      bytes += static_cast<double>(entry.file_size());
    const std::string joined = dir_.Path("joined.jfr");
    test::RunOrThrow({test::Runfile("tools/cli/jfrw"), "cut", dir_.Path("out"),
                      "-o", joined});
    return bytes / static_cast<double>(ReadSamples(joined).size());
  }

 private:
  test::TempDir dir_;
  std::unique_ptr<test::Process> jvm_;
};

}  // namespace

void Repository(int rounds) {
  std::vector<Series> sizes(std::size(kOutputs));
  for (int round = 0; round < rounds; ++round) {
    // The JVMs run side by side.
    std::vector<std::unique_ptr<Run>> runs;
    for (const std::string_view output : kOutputs)
      runs.push_back(std::make_unique<Run>(output));
    for (size_t i = 0; i < runs.size(); ++i)
      sizes[i].Add(runs[i]->BytesPerSample());
  }
  Heading("A repository on Tomcat",
          {"Output", "Bytes a sample", "Times a plain file"});
  for (size_t i = 0; i < sizes.size(); ++i) {
    Row({absl::StrCat("`", kOutputs[i], "`"), sizes[i].Show(1),
         (sizes[i] / sizes[0]).Show(2)});
  }
}

}  // namespace jfrw::bench
