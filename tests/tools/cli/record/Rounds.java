import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.locks.ReentrantLock;
import jfrw.Context;

/**
 * Does one round of every kind of work for each line of its input. It answers with the round's
 * nanoseconds of CPU, bytes allocated, nanoseconds of lock waits, and nanoseconds asleep.
 */
public final class Rounds {
  private static final int WAITS = 5;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final Object MONITOR = new Object();
  private static final ReentrantLock LOCK = new ReentrantLock();
  private static volatile Object sink;
  private static volatile long waited;
  private static volatile long slept;

  private Rounds() {}

  /** It seldom reads the CPU clock, which on a busy machine makes a thread miss its ticks. */
  private static long burn() {
    long goal = 300_000_000;
    long start = THREADS.getCurrentThreadCpuTime();
    long used = 0;
    while (used < goal) {
      for (long end = System.nanoTime() + goal - used; System.nanoTime() < end;) {
        Thread.onSpinWait();
      }
      used = THREADS.getCurrentThreadCpuTime() - start;
    }
    return used;
  }

  private static long allocate() {
    int count = 200_000;
    for (int i = 0; i < count; i++) {
      sink = new byte[1024 - 16];
    }
    return count * 1024L;
  }

  private static void enterMonitor() {
    synchronized (MONITOR) {
      sink = null;
    }
  }

  private static void takeLock() {
    LOCK.lock();
    LOCK.unlock();
  }

  private static Thread startWaiter(Thread.Builder kind, Runnable wait, Thread.State state) {
    Thread waiter = kind.start(() -> {
      long start = System.nanoTime();
      wait.run();
      waited += System.nanoTime() - start;
    });
    Threads.awaitState(waiter, state);
    return waiter;
  }

  private static void contend(Thread.Builder kind) throws InterruptedException {
    Thread waiter;
    synchronized (MONITOR) {
      waiter = startWaiter(kind, Rounds::enterMonitor, Thread.State.BLOCKED);
    }
    waiter.join();
    LOCK.lock();
    waiter = startWaiter(kind, Rounds::takeLock, Thread.State.WAITING);
    LOCK.unlock();
    waiter.join();
  }

  private static void nap() throws InterruptedException {
    long start = System.nanoTime();
    Thread.sleep(300);
    slept = System.nanoTime() - start;
  }

  private static void crunch() {
    long value = 1;
    for (int i = 0; i < 60_000_000; i++) {
      value = (value ^ value >>> 7) * 31;
    }
    sink = value;
  }

  public static void main(String[] args) throws Exception {
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("ready");
    while (in.readLine() != null) {
      waited = 0;
      for (int i = 0; i < WAITS; i++) {
        contend(Thread.ofPlatform());
        contend(Thread.ofVirtual());
      }
      Threads.Task traced = () -> {
        Context.set(1, 2, 3, "round");
        nap();
        crunch();
      };
      Thread.ofVirtual().name("traced").start(Threads.orExit(traced)).join();
      System.out.println(burn() + " " + allocate() + " " + waited + " " + slept);
    }
  }
}
