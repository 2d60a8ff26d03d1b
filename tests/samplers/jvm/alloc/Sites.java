import java.lang.management.ManagementFactory;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Allocates at sites with known sizes, and prints the bytes that the JVM counted for each. {@code
 * args[0]} is the sampling interval, and {@code args[1]} the number of intervals for each site.
 */
public final class Sites {
  private static final com.sun.management.ThreadMXBean THREADS =
      (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
  private static final Random RANDOM = new Random(1);
  private static final long[] BYTES = new long[6];
  private static volatile Object sink;
  private static int interval;

  private static final class Point {
    final int x;

    Point(int x) {
      this.x = x;
    }
  }

  private Sites() {}

  @SuppressWarnings("deprecation")
  private static long allocated() {
    return THREADS.getThreadAllocatedBytes(Thread.currentThread().getId());
  }

  /** Arrays of `size` bytes with their headers, that come to about `total`. */
  private static long fill(int size, long total) {
    long count = (total + RANDOM.nextInt(size)) / size;
    for (long i = 0; i < count; i++) {
      sink = new byte[size - 16];
    }
    return count * size;
  }

  private static void tiny(long total) {
    BYTES[0] += fill(32, total);
  }

  private static void small(long total) {
    BYTES[1] += fill(interval / 32, total);
  }

  private static void half(long total) {
    BYTES[2] += fill(interval / 2, total);
  }

  private static void near(long total) {
    BYTES[3] += fill(interval, total);
  }

  private static void huge(long total) {
    BYTES[4] += fill(interval * 8, total);
  }

  private static void brief(long total) {
    BYTES[5] += fill(64, total);
  }

  private static void inVirtual(long total) {
    fill(64, total);
    Thread.yield();
  }

  private static int sumPoints() {
    int sum = 0;
    for (int i = 0; i < 100_000; i++) {
      sum += new Point(i).x;
    }
    return sum;
  }

  private static void run(String name, Runnable task) throws InterruptedException {
    Thread thread = new Thread(task, name);
    thread.start();
    thread.join();
  }

  public static void main(String[] args) throws Exception {
    interval = Integer.parseInt(args[0]);
    int count = Integer.parseInt(args[1]);
    run("mixed", () -> {
      for (int i = 0; i < count * 2; i++) {
        tiny(interval / 2);
        small(interval / 2);
        half(interval / 2);
        near(interval / 2);
        huge(interval / 2);
      }
      System.out.println("mixed=" + allocated());
    });
    for (int i = 0; i < count; i++) {
      run("brief", () -> brief(interval));
    }
    String[] names = {"tiny", "small", "half", "near", "huge", "brief"};
    for (int i = 0; i < names.length; i++) {
      System.out.println(names[i] + "=" + BYTES[i]);
    }
    if (Runtime.version().feature() >= 21) {
      ExecutorService executor =
          (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor")
              .invoke(null);
      for (int i = 0; i < count; i++) {
        executor.submit(() -> inVirtual(interval)).get();
      }
    }
    // Until C2 has compiled it, each call allocates 1.6 MB.
    long deadline = System.nanoTime() + 100_000_000_000L;
    long least = Long.MAX_VALUE;
    while (least >= 100_000 && System.nanoTime() < deadline) {
      long before = allocated();
      sumPoints();
      least = Math.min(least, allocated() - before);
      Thread.sleep(1);
    }
    System.out.println("escaped=" + least);
  }
}
