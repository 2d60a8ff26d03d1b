package bench;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** A JMH benchmark whose stacks tell its warm-up from its measurement. */
@State(Scope.Thread)
public class Benchmarks {
  @Param({"a/b", "a%b"}) public String text;

  @Benchmark
  public long work(IterationParams iteration) {
    return iteration.getType() == IterationType.WARMUP ? warmingUp() : measuring();
  }

  private long warmingUp() {
    return spin();
  }

  private long measuring() {
    return spin();
  }

  private long spin() {
    long value = text.length();
    for (int i = 0; i < 100_000; i++) value = value * 6364136223846793005L + (value >>> 7);
    return value;
  }
}
