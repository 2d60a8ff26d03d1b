// What the parts of the benchmark share.
#ifndef JFRW_TESTS_BENCH_BENCH_H_
#define JFRW_TESTS_BENCH_BENCH_H_

#include <string>
#include <string_view>
#include <vector>

namespace jfrw::bench {

// One figure, a value for each round.
class Series {
 public:
  void Add(double value) { values_.push_back(value); }
  double Median() const;
  double Least() const;

  // The ratio in each round.
  Series operator/(const Series& other) const;

  // "median (least-most)".
  std::string Show(int decimals) const;

 private:
  std::vector<double> values_;
};

// Prints a Markdown table, a row at a time.
void Heading(std::string_view title, const std::vector<std::string>& columns);
void Row(const std::vector<std::string>& cells);

// The parts. Each measures its figures `rounds` times, with the contenders
// taking turns.
void Accuracy(int rounds);
void CommitCost(int rounds);
void AllocationCounting(int rounds);
void Stacks(int rounds);
void Handler(int rounds);
void Throughput(int rounds);
void Footprint(int rounds);
void Repository(int rounds);
void Growth(int rounds);
void Locks(int rounds);
void Allocation(int rounds);
void Wall(int rounds);
void ContextCost(int rounds);
void VirtualThreads(int rounds);
void Report(int rounds);
void Cut(int rounds);
void Export(int rounds);
void Push(int rounds);
void Processes(int rounds);
void NativeMemory(int rounds);

}  // namespace jfrw::bench

#endif  // JFRW_TESTS_BENCH_BENCH_H_
