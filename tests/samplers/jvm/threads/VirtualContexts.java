import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import jfrw.Context;
import jfrw.Profiler;

/**
 * Virtual threads that compute in a method named after their trace context: asOne(), asTwo() or
 * asNone(). `args` are the options of two recordings, one after the other.
 */
public final class VirtualContexts {
  private static final Object MONITOR = new Object();
  private static volatile long sink;
  private static volatile int phase;
  private static volatile int reached;

  private VirtualContexts() {}

  private static void compute() {
    for (int i = 0; i < 30_000; i++) {
      sink += i;
    }
  }

  private static void asOne() {
    compute();
  }

  private static void asTwo() {
    compute();
  }

  private static void asNone() {
    compute();
  }

  /** Unmounts in every way, and ends without clearing its context. */
  private static void switchOften(Runnable work) throws InterruptedException {
    for (int i = 0; i < 4; i++) {
      work.run();
      Thread.yield();
      work.run();
      Thread.sleep(1);
      work.run();
      synchronized (MONITOR) {
        work.run();
        MONITOR.wait(1);
        work.run();
      }
    }
  }

  private static Thread start(Threads.Task task) {
    return Thread.startVirtualThread(Threads.orExit(task));
  }

  private static void runMixedThreads() throws InterruptedException {
    for (int round = 0; round < 6; round++) {
      List<Thread> threads = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        threads.add(start(() -> {
          Context.set(-1, 10, 1, "one");
          switchOften(VirtualContexts::asOne);
        }));
        threads.add(start(() -> switchOften(VirtualContexts::asNone)));
        threads.add(start(() -> {
          Context.set(-2, 20, 2, "two");
          switchOften(VirtualContexts::asTwo);
          Context.clear();
          switchOften(VirtualContexts::asNone);
        }));
      }
      Threads.join(threads);
    }
  }

  /** Waits for a phase without unmounting. */
  private static void reach(int next) {
    reached = next;
    while (phase < next) {
      Thread.onSpinWait();
    }
  }

  private static void awaitReached(int next) {
    while (reached < next) {
      Threads.pause(1000);
    }
  }

  private static void repeat(Runnable work) {
    for (int i = 0; i < 200; i++) {
      work.run();
    }
  }

  public static void main(String[] args) throws Exception {
    Profiler.execute(args[0]);
    runMixedThreads();

    // These end their spans while nothing is recorded.
    CountDownLatch stopped = new CountDownLatch(1);
    CountDownLatch cleared = new CountDownLatch(1);
    CountDownLatch restarted = new CountDownLatch(1);
    Thread parked = start(() -> {
      Context.set(-1, 10, 1, "one");
      stopped.await();
      Context.clear();
      cleared.countDown();
      restarted.await();
      repeat(VirtualContexts::asNone);
    });
    Threads.awaitState(parked, Thread.State.WAITING);
    Thread mounted = start(() -> {
      Context.set(-2, 20, 2, "two");
      reach(1);
      Context.clear();
      reach(2);
      repeat(VirtualContexts::asNone);
    });
    awaitReached(1);
    Profiler.execute("stop");
    phase = 1;
    stopped.countDown();
    awaitReached(2);
    cleared.await();
    Profiler.execute(args[1]);
    phase = 2;
    restarted.countDown();
    Threads.join(List.of(parked, mounted));

    runMixedThreads();
    Profiler.execute("stop");
  }
}
