import java.util.List;
import java.util.concurrent.CountDownLatch;

/**
 * `args[0]` threads called "waiter" wait `args[1]` frames deep, on a monitor if `args[2]` is
 * "monitor" and otherwise on a latch. Meanwhile a new thread, "late", uses half a second of CPU.
 */
public final class Crowd {
  private static final Object MONITOR = new Object();
  private static final CountDownLatch RELEASED = new CountDownLatch(1);

  private Crowd() {}

  private static void await(int depth, boolean onMonitor) throws InterruptedException {
    if (depth > 0) {
      await(depth - 1, onMonitor);
    } else if (onMonitor) {
      synchronized (MONITOR) {}
    } else {
      RELEASED.await();
    }
  }

  private static void burn() {
    Cpu.burn(500_000_000 - Cpu.nanos());
  }

  public static void main(String[] args) throws InterruptedException {
    int depth = Integer.parseInt(args[1]);
    boolean onMonitor = args[2].equals("monitor");
    List<Thread> crowd;
    synchronized (MONITOR) {
      crowd = Threads.start("waiter", Integer.parseInt(args[0]), () -> await(depth, onMonitor));
      for (Thread thread : crowd) {
        Threads.awaitState(thread, onMonitor ? Thread.State.BLOCKED : Thread.State.WAITING);
      }
      Threads.start("late", Crowd::burn).join();
      if (!onMonitor) {
        System.exit(0);
      }
    }
    Threads.join(crowd);
  }
}
