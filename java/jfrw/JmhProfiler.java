package jfrw;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.ExternalProfiler;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.TextResult;
import org.openjdk.jmh.runner.IterationType;

/**
 * For JMH's {@code -prof jfrw.JmhProfiler}: one recording and flame graph for each benchmark,
 * without its warm-up. Only this class needs JMH.
 *
 * <p>JMH makes one instance in each fork, which records the measured iterations, and one in its own
 * JVM, which collects the forks' recordings.
 */
public final class JmhProfiler implements InternalProfiler, ExternalProfiler {
  private static final String USAGE = "write -prof 'jfrw.JmhProfiler:OPTION;OPTION', with the "
      + "agent's options, such as lock or interval=1ms, dir=FOLDER for the results (jfrw-results), "
      + "and jfrw=PATH for the command that draws flame graphs";

  private String agentOptions = "";
  private Path folder = Paths.get("jfrw-results");
  private String command;

  private boolean hasCheckedOptions;
  private int measuredIterations;
  /** By benchmark, the forks that have begun, warm-up forks included. */
  private final Map<String, Integer> forks = new HashMap<>();

  /** For JMH's list of profilers. */
  public JmhProfiler() {}

  /**
   * JMH calls this.
   *
   * @param options what follows the colon
   * @throws ProfilerException if they have a mistake
   */
  public JmhProfiler(String options) throws ProfilerException {
    for (String option : options.split("[;,\r\n]")) {
      String[] parts = option.split("=", 2);
      String name = parts[0].trim().toLowerCase(Locale.ROOT);
      String value = parts.length == 2 ? parts[1].trim() : "";
      if (name.equals("help"))
        throw new ProfilerException(USAGE);
      if (name.matches("start|stop|dump|status|file|repository|timeout")) {
        throw new ProfilerException("option " + name + " is not for benchmarks; " + USAGE);
      }
      if (name.matches("dir|jfrw") && value.isEmpty()) {
        throw new ProfilerException("option " + name + " needs a path; " + USAGE);
      }
      if (name.equals("dir")) {
        folder = Paths.get(value);
      } else if (name.equals("jfrw")) {
        command = value;
      } else {
        agentOptions += "," + option;
      }
    }
  }

  @Override
  public String getDescription() {
    return "jfrw: a recording and a flame graph for each benchmark";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    if (!hasCheckedOptions) {
      // A mistake shows before the warm-up.
      Profiler.execute("status" + agentOptions);
      hasCheckedOptions = true;
    }
    if (iteration.getType() != IterationType.MEASUREMENT || measuredIterations > 0)
      return;
    Path file = files(benchmark).forkRecording();
    try {
      Files.createDirectories(folder);
      Files.deleteIfExists(file);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot write to " + folder, e);
    }
    Profiler.execute("start,file=" + file.toString().replace("%", "%%") + agentOptions);
  }

  @Override
  public Collection<TextResult> afterIteration(BenchmarkParams benchmark, IterationParams iteration,
                                               IterationResult result) {
    if (iteration.getType() != IterationType.MEASUREMENT
        || ++measuredIterations < iteration.getCount()) {
      return Collections.emptyList();
    }
    measuredIterations = 0;
    Profiler.execute("stop");
    // Without forks, JMH calls no external profiler.
    return benchmark.getForks() > 0 ? Collections.emptyList() : collect(benchmark, 1);
  }

  @Override
  public Collection<String> addJVMInvokeOptions(BenchmarkParams benchmark) {
    return Collections.emptyList();
  }

  @Override
  public Collection<String> addJVMOptions(BenchmarkParams benchmark) {
    List<String> flags = new ArrayList<>();
    // The warm-up compiles the code before the recording starts, and exact frames need this.
    Collections.addAll(flags, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints");
    if (Integer.parseInt("0" + benchmark.getJdkVersion().replaceFirst("\\D.*", "")) >= 24) {
      flags.add("--enable-native-access=ALL-UNNAMED");
    }
    return flags;
  }

  @Override
  public void beforeTrial(BenchmarkParams benchmark) {
    forks.merge(benchmark.id(), 1, Integer::sum);
  }

  @Override
  public Collection<TextResult> afterTrial(BenchmarkResult result, long pid, File out, File err) {
    BenchmarkParams benchmark = result.getParams();
    int fork = forks.get(benchmark.id()) - benchmark.getWarmupForks();
    // The next fork replaces the recording of a warm-up fork.
    return fork < 1 ? Collections.emptyList() : collect(benchmark, fork);
  }

  @Override
  public boolean allowPrintOut() {
    return true;
  }

  @Override
  public boolean allowPrintErr() {
    return true;
  }

  /** {@code fork} counts from 1. */
  private Collection<TextResult> collect(BenchmarkParams benchmark, int fork) {
    String report = files(benchmark).collect(fork, fork >= benchmark.getForks());
    return report.isEmpty() ? Collections.emptyList()
                            : Collections.singleton(new TextResult(report, "jfrw"));
  }

  private BenchmarkFiles files(BenchmarkParams benchmark) {
    return new BenchmarkFiles(folder, benchmark.id(), command);
  }
}
