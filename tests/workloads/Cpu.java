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

  /**
   * It seldom reads the CPU clock. On a busy machine each reading lets the scheduler switch threads
   * just ahead of the tick, and samples then come tens of milliseconds late.
   */
  static void burn(long nanos) {
    long goal = nanos() + nanos;
    for (long left = nanos; left > 0; left = goal - nanos()) {
      for (long end = System.nanoTime() + left; System.nanoTime() < end;) {
        spin(5000);
      }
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
