import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.LockSupport;

/**
 * Spins at the end of a chain of calls. The arguments are the number of threads, of which all but
 * one are parked, the chain's depth, the number of different chains and the milliseconds of CPU.
 */
public final class Loop {
  private static volatile long sink;

  private Loop() {}

  // Each bit of `path` picks one of two call sites, so each path is a different stack.
  private static long descend(int depth, int path) {
    if (depth == 0) {
      long x = sink | 1;
      for (int i = 0; i < 500_000; i++) {
        x = x * 6364136223846793005L + (x >>> 29);
      }
      return x;
    }
    if ((path & 1) == 0) {
      return descend(depth - 1, path >> 1) + 1;
    }
    return descend(depth - 1, path >> 1) * 3;
  }

  private static void park() {
    while (true) {
      LockSupport.park();
    }
  }

  public static void main(String[] args) {
    for (int i = Integer.parseInt(args[0]); i > 1; i--) {
      Thread thread = new Thread(Loop::park);
      thread.setDaemon(true);
      thread.start();
    }
    int depth = Integer.parseInt(args[1]);
    int paths = Integer.parseInt(args[2]);
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    long end = threads.getCurrentThreadCpuTime() + Long.parseLong(args[3]) * 1_000_000;
    // Reading the clock lets a busy scheduler switch threads between ticks, so do it seldom.
    for (int i = 0; i % 64 != 0 || threads.getCurrentThreadCpuTime() < end; i++) {
      sink = descend(depth, i % paths);
    }
  }
}
