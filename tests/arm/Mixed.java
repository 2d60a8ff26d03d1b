import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Prints "ready", and when stdin ends gives each sampler a little to do, on threads named after it.
 * Prints what those measure as "NAME=NUMBER".
 */
public final class Mixed {
  private static final int WAITS = 5;
  private static final long SECOND = 1_000_000_000;
  private static final Object MONITOR = new Object();
  private static final Lock LOCK = new ReentrantLock();
  private static volatile Object kept;

  private Mixed() {}

  private static Thread start(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.start();
    return thread;
  }

  private static void report(String name, long value) {
    System.out.println(name + "=" + value);
  }

  private static void burn() {
    Cpu.burn(4 * SECOND);
    report("cpu", Cpu.nanos());
  }

  private static void nap() {
    long begin = System.nanoTime();
    while (System.nanoTime() - begin < 3 * SECOND) {
      LockSupport.parkNanos(SECOND);
    }
    report("napped", System.nanoTime() - begin);
  }

  private static void allocate() {
    int count = 200_000;
    for (int i = 0; i < count; i++) {
      kept = new byte[1024 - 16];
    }
    report("allocated", 1024L * count);
  }

  private static void takeMonitor() {
    synchronized (MONITOR) {}
  }

  private static void takeLock() {
    LOCK.lock();
    LOCK.unlock();
  }

  private static Thread keepWaiting(String name, Runnable task, Thread.State state)
      throws InterruptedException {
    Thread thread = start(name, task);
    while (thread.getState() != state) {
      Thread.sleep(10);
    }
    Thread.sleep(100);
    return thread;
  }

  private static void contend() throws InterruptedException {
    for (int i = 0; i < WAITS; i++) {
      Thread waiter;
      synchronized (MONITOR) {
        waiter = keepWaiting("monitor", Mixed::takeMonitor, Thread.State.BLOCKED);
      }
      waiter.join();
      LOCK.lock();
      waiter = keepWaiting("lock", Mixed::takeLock, Thread.State.WAITING);
      LOCK.unlock();
      waiter.join();
    }
    report("waits", WAITS);
  }

  // After the yield, most of these frames stay in the heap.
  private static int descend(int levels) {
    if (levels > 0) {
      return descend(levels - 1) + 1;
    }
    Thread.yield();
    for (int i = 0; i < 200; i++) {
      Cpu.spin(200);
    }
    return 0;
  }

  private static void inVirtual() {
    for (int i = 0; i < 3000; i++) {
      descend(100);
    }
  }

  private static void runVirtual() throws InterruptedException, ReflectiveOperationException {
    try {
      Runnable task = Mixed::inVirtual;
      ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task))
          .join();
    } catch (NoSuchMethodException beforeJdk21) {
    }
  }

  public static void main(String[] args)
      throws IOException, InterruptedException, ReflectiveOperationException {
    Cpu.nanos(); // Loads its classes.
    System.out.println("ready");
    while (System.in.read() >= 0) {
    }
    Thread sleeper = start("sleeper", Mixed::nap);
    start("burner", Mixed::burn).join();
    sleeper.join();
    start("allocator", Mixed::allocate).join();
    contend();
    runVirtual();
  }
}
