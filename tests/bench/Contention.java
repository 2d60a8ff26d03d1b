import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Waits for locks in the way that `args[0]` names, 20 calls deep. "park" and "monitor" print the
 * CPU microseconds for each wait, of the waiter and of the process, and the number of waits.
 * "crowd" prints acquisitions a second, of a monitor and of a ReentrantLock.
 */
public final class Contention {
  private static final int DEPTH = 20;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
  private static final OperatingSystemMXBean PROCESS =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final Object MONITOR = new Object();
  private static final ReentrantLock LOCK = new ReentrantLock();

  private static volatile boolean held;
  private static volatile Object heldMonitor;
  private static volatile boolean running;
  private static long state = 1;

  private Contention() {}

  private static void descend(int depth, Runnable body) {
    if (depth == 0) {
      body.run();
    } else {
      descend(depth - 1, body);
    }
  }

  private static Thread start(Runnable body) {
    Thread thread = new Thread(() -> descend(DEPTH, body));
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void repeat(int count, Runnable wait) {
    for (int i = 0; i < count; i++) {
      descend(DEPTH, wait);
    }
  }

  private static void measure(int count, Runnable wait) throws InterruptedException {
    repeat(count / 2, wait);
    Thread.sleep(300); // For the JIT and the profiler's threads to catch up.
    long process = PROCESS.getProcessCpuTime();
    long thread = THREADS.getCurrentThreadCpuTime();
    repeat(count, wait);
    thread = THREADS.getCurrentThreadCpuTime() - thread;
    Thread.sleep(300);
    process = PROCESS.getProcessCpuTime() - process;
    System.out.println(thread / 1e3 / count + " " + process / 1e3 / count + " " + count * 3 / 2);
  }

  private static void park() throws InterruptedException {
    Thread holder = start(LOCK::lock);
    holder.join();
    Thread blocked = start(LOCK::lock);
    while (LockSupport.getBlocker(blocked) == null) {
      Thread.sleep(1);
    }
    Object sync = LockSupport.getBlocker(blocked);
    Thread self = Thread.currentThread();
    measure(200_000, () -> {
      LockSupport.unpark(self);
      LockSupport.park(sync);
    });
  }

  private static void holdUntilBlocked(Thread waiter, Object monitor) {
    synchronized (monitor) {
      heldMonitor = monitor;
      held = true;
      LockSupport.unpark(waiter);
      while (waiter.getState() != Thread.State.BLOCKED) {
        LockSupport.parkNanos(20_000);
      }
      LockSupport.parkNanos(50_000); // The waiter goes to sleep, whatever the profiler.
    }
    while (held) {
      LockSupport.parkNanos(20_000);
    }
  }

  private static void monitor(int idleThreads) throws InterruptedException {
    Thread self = Thread.currentThread();
    start(() -> {
      while (true) {
        // A new monitor is taken uncontended, so HotSpot has not noted its owner.
        holdUntilBlocked(self, idleThreads > 0 ? new Object() : MONITOR);
      }
    });
    for (int i = 0; i < idleThreads; i++) {
      start(() -> {
        while (true) {
          LockSupport.park();
        }
      });
    }
    measure(6000, () -> {
      while (!held) {
        LockSupport.park();
      }
      synchronized (heldMonitor) {
        held = false;
      }
    });
  }

  private static void work() {
    for (int i = 0; i < 100; i++) {
      state = state * 31 + (state >>> 7);
    }
  }

  private static void inMonitor() {
    synchronized (MONITOR) {
      work();
    }
  }

  private static void inLock() {
    LOCK.lock();
    try {
      work();
    } finally {
      LOCK.unlock();
    }
  }

  private static double crowd(Runnable acquisition) throws InterruptedException {
    AtomicLong total = new AtomicLong();
    Thread[] threads = new Thread[8];
    running = true;
    long start = System.nanoTime();
    for (int i = 0; i < threads.length; i++) {
      threads[i] = start(() -> {
        long count = 0;
        for (; running; count++) {
          acquisition.run();
        }
        total.addAndGet(count);
      });
    }
    Thread.sleep(1000);
    running = false;
    for (Thread thread : threads) {
      thread.join();
    }
    return total.get() * 1e9 / (System.nanoTime() - start);
  }

  public static void main(String[] args) throws InterruptedException {
    switch (args[0]) {
      case "park" -> park();
      case "monitor" -> monitor(0);
      case "idle" -> monitor(5000);
      default -> System.out.println(crowd(Contention::inMonitor) + " " + crowd(Contention::inLock));
    }
  }
}
