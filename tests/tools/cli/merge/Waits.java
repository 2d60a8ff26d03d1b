import java.util.concurrent.locks.LockSupport;

/**
 * Prints "ready", and after a line of input waits in three ways for as many seconds as its argument
 * says. Then prints the microseconds that each took, and exits at the end of its input.
 */
public final class Waits {
  private static long longSleeps;
  private static long shortSleeps;
  private static long shortParks;

  private static void longSleep() throws InterruptedException {
    long start = System.nanoTime();
    Thread.sleep(60);
    longSleeps += System.nanoTime() - start;
  }

  private static void shortSleep() throws InterruptedException {
    long start = System.nanoTime();
    Thread.sleep(4);
    shortSleeps += System.nanoTime() - start;
  }

  private static void shortPark() {
    long start = System.nanoTime();
    LockSupport.parkNanos(2_000_000);
    shortParks += System.nanoTime() - start;
  }

  public static void main(String[] args) throws Exception {
    System.out.println("ready");
    System.in.read();
    long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000;
    while (System.nanoTime() < end) {
      longSleep();
      for (int i = 0; i < 15; i++) {
        shortSleep();
        shortPark();
      }
    }
    System.out.println("longSleep=" + longSleeps / 1000);
    System.out.println("shortSleep=" + shortSleeps / 1000);
    System.out.println("shortPark=" + shortParks / 1000);
    System.out.println("done");
    while (System.in.read() >= 0) {
    }
  }
}
