import java.util.concurrent.locks.LockSupport;

/**
 * Parked COLLECT: virtual threads called "sleeper" go 20 times through first(), second() and
 * third() or slow(), parking on the way. They compute in bottom(), and in halfway() on the way
 * back. One runs before the recursion is compiled, and two after.
 */
public final class Parked {
  private static volatile long sink;
  private static boolean measured;
  private static boolean collecting;

  private Parked() {}

  public static void main(String[] args) throws InterruptedException {
    collecting = Boolean.parseBoolean(args[0]);
    run(0, false);
    measured = false;
    for (int i = 0; i < 300; i++) {
      boolean mixed = i % 2 == 0;
      Thread.startVirtualThread(() -> first(20, mixed)).join();
    }
    run(1, false);
    run(2, true);
  }

  private static void run(int number, boolean mixed) throws InterruptedException {
    measured = true;
    Thread thread = Thread.ofVirtual().name("sleeper" + number).start(() -> first(20, mixed));
    thread.join();
    System.out.println(thread.getName() + "=" + thread.threadId());
  }

  private static long first(int turns, boolean mixed) {
    if (turns % 7 == 0) {
      pause(turns == 7);
    }
    long sum = second(turns, mixed, 1, 2, 3, 4, 5, 6, 7);
    return turns == 11 ? sum + halfway() : sum;
  }

  // Compiled code passes some of these arguments on the stack.
  private static long second(int turns, boolean mixed, long a, long b, long c, long d, long e,
                             long f, long g) {
    return (mixed ? slow(turns, a, b) : third(turns)) + a + b + c + d + e + f + g;
  }

  private static long third(int turns) {
    return turns == 1 ? bottom() : first(turns - 1, false);
  }

  // The test keeps this one interpreted.
  private static long slow(int turns, long a, long b) {
    return a + b + (turns == 1 ? bottom() : first(turns - 1, true));
  }

  private static long bottom() {
    for (int i = 0; i < 3; i++) {
      pause(i == 1);
      burn();
    }
    return sink;
  }

  private static long halfway() {
    pause(false);
    burn();
    return sink;
  }

  // A collection moves the chunks, and makes the next pause start a new one.
  private static void pause(boolean collect) {
    LockSupport.parkNanos(measured ? 1_000_000 : 1000);
    if (collect && collecting && measured) {
      System.gc();
    }
  }

  private static void burn() {
    for (int i = measured ? 8_000_000 : 10; i > 0; i--) {
      sink = sink * 31 + i;
    }
  }
}
