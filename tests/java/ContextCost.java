import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.function.IntConsumer;
import jfrw.Context;

/**
 * Prints the CPU time of one call to jfrw.Context, in the fastest and the median of many rounds.
 * Run it with and without the agent; docs/trace-context.md has the command.
 */
public final class ContextCost {
  private static final int CALLS = 1_000_000;
  private static final int ROUNDS = 15;

  public static void main(String[] args) {
    String[] routes = new String[64];
    Arrays.setAll(routes, i -> "GET /api/orders/{id}/" + i);
    String longest = String.format("%255s", "SELECT");

    measure("set, one name", calls -> {
      for (int i = 0; i < calls; i++) Context.set(1, i, i, "GET /api/orders/{id}");
    });
    measure("set, 64 names", calls -> {
      for (int i = 0; i < calls; i++) Context.set(1, i, i, routes[i & 63]);
    });
    measure("set, a name of 255 bytes", calls -> {
      for (int i = 0; i < calls; i++) Context.set(1, i, i, longest);
    });
    measure("set, making a new name", calls -> {
      for (int i = 0; i < calls; i++) Context.set(1, i, i, "GET /api/orders/" + i);
    });
    measure("clear", calls -> {
      for (int i = 0; i < calls; i++) Context.clear();
    });
  }

  private static void measure(String what, IntConsumer loop) {
    for (int i = 0; i < 2000; i++) loop.accept(100);
    double[] nanos = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      loop.accept(CALLS);
      long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      nanos[round] = (end - start) / (double) CALLS;
    }
    Arrays.sort(nanos);
    System.out.printf("%-26s %6.1f ns, median %6.1f%n", what, nanos[0], nanos[ROUNDS / 2]);
  }
}
