import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** Uses and measures the calling thread's CPU time. */
final class Cpu {
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  static volatile long sink;

  private Cpu() {}

  static long nanos() {
    return THREADS.getCurrentThreadCpuTime();
  }

  static void burn(long nanos) {
    long end = nanos() + nanos;
    while (nanos() < end) {
      spin(20_000);
    }
  }

  static void spin(int rounds) {
    long x = sink | 1;
    for (int i = 0; i < rounds; i++) {
      x = x * 6364136223846793005L + (x >>> 29);
    }
    sink = x;
  }
}
