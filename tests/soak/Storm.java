import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import jfrw.Context;

/**
 * Starts and ends threads, unloads classes, deoptimizes, runs virtual threads and contends locks
 * under ever-new span names, and allocates, all at once, until stdin ends. It answers each line
 * with what it has measured so far. The line "exhaust" first fills the heap.
 */
public final class Storm {
  private static final MutableCallSite SITE = new MutableCallSite(constant(0));
  private static final MethodHandle CALL = SITE.dynamicInvoker();
  private static final ReentrantLock LOCK = new ReentrantLock(true);
  private static final Object MONITOR = new Object();
  private static final AtomicLong LOCK_NANOS = new AtomicLong();
  private static final AtomicLong MONITOR_NANOS = new AtomicLong();
  private static final AtomicLong SPANS = new AtomicLong();
  private static final AtomicLong ALLOCATED = new AtomicLong();
  private static final Object[] RECENT = new Object[256];
  private static int shapes;
  private static int arrays;
  private static volatile boolean exhausted;
  private static volatile Object ballast;

  private Storm() {}

  private static MethodHandle constant(int value) {
    return MethodHandles.constant(int.class, value);
  }

  private static void repeat(String name, int threads, long pauseMicros, Threads.Task task) {
    Threads.start(name, threads, () -> {
      while (true) {
        try {
          task.run();
          Threads.pause(pauseMicros);
        } catch (Exception | Error e) {
          if (!exhausted) {
            throw e;
          }
        }
      }
    });
  }

  /** The span is named for its thread's id and its own. */
  @SuppressWarnings("deprecation")
  private static void beginSpan() {
    long span = SPANS.incrementAndGet();
    long thread = Thread.currentThread().getId();
    Context.set(thread, ~span, span, thread + "/" + span);
  }

  private static void churn() throws InterruptedException {
    Threads.join(Threads.start("brief", 3, () -> Cpu.spin(1_000_000)));
  }

  /** The last 4 MiB stay reachable. */
  private static void allocate() {
    for (int i = 0; i < 8; i++) {
      RECENT[arrays++ % RECENT.length] = new byte[(16 << 10) - 16];
      ALLOCATED.addAndGet(16 << 10);
    }
  }

  /** Any thread may then meet an OutOfMemoryError. */
  private static void exhaustHeap() {
    exhausted = true;
    try {
      while (true) {
        ballast = new Object[] {ballast, new byte[64 << 10]};
      }
    } catch (OutOfMemoryError e) {
      ballast = null;
    }
  }

  private static void loadAndDrop() throws ReflectiveOperationException {
    shapes = shapes % 900_000 + 20;
    new Shapes().chain(shapes, 20).applyAsLong(System.nanoTime() + 5_000_000);
    if (shapes % 400 == 0) {
      System.gc();
    }
  }

  /** The compilers take the call's target for a constant, so a new target deoptimizes this. */
  private static void trustCallSite() {
    int sum = 0;
    try {
      for (int i = 0; i < 200_000; i++) {
        sum = sum * 31 + (int) CALL.invokeExact();
      }
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
    Cpu.sink = sum;
  }

  private static void takeLock() {
    beginSpan();
    long start = System.nanoTime();
    LOCK.lock();
    LOCK_NANOS.addAndGet(System.nanoTime() - start);
    Threads.pause(200);
    LOCK.unlock();
    Context.clear();
  }

  private static void takeMonitor() {
    long start = System.nanoTime();
    synchronized (MONITOR) {
      MONITOR_NANOS.addAndGet(System.nanoTime() - start);
      Threads.pause(200);
    }
  }

  private static void hop(ReentrantLock lock, int depth) {
    if (depth > 0) {
      hop(lock, depth - 1);
    }
    lock.lock();
    Thread.yield();
    lock.unlock();
    Cpu.spin(2000);
  }

  private static void runVirtual(ExecutorService executor) throws Exception {
    ReentrantLock lock = new ReentrantLock();
    List<Future<?>> tasks = new ArrayList<>();
    for (int i = 0; i < 50; i++) {
      tasks.add(executor.submit(() -> {
        beginSpan();
        hop(lock, 10);
      }));
    }
    for (Future<?> task : tasks) {
      task.get();
    }
  }

  public static void main(String[] args) throws Exception {
    repeat("churn", 1, 10_000, Storm::churn);
    repeat("loader", 1, 20_000, Storm::loadAndDrop);
    repeat("trusting", 1, 3000, Storm::trustCallSite);
    repeat("betraying", 1, 200_000, () -> SITE.setTarget(constant((int) System.nanoTime())));
    repeat("lock", 6, 100, Storm::takeLock);
    repeat("allocator", 1, 5000, Storm::allocate);
    repeat("monitor", 6, 1000, Storm::takeMonitor);
    if (Integer.parseInt(args[0]) >= 21) {
      Object executor = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
      repeat("virtual", 1, 15_000, () -> runVirtual((ExecutorService) executor));
    }
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      if (line.equals("exhaust")) {
        exhaustHeap();
      }
      System.out.println(LOCK_NANOS + " " + MONITOR_NANOS + " " + ALLOCATED + " "
                         + ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
    }
  }
}
