import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.concurrent.locks.StampedLock;

/**
 * Prints "ready", and when stdin ends contends each kind of lock in turn, on threads named after
 * it. Threads called "idle" wait in other ways. Prints "KIND THREAD ASKED GOT RELEASED" for each
 * hold, in order.
 */
public final class Kinds {
  private interface Guard {
    void enter(Runnable section) throws InterruptedException;
  }

  private static final class Monitor implements Guard {
    @Override
    public synchronized void enter(Runnable section) {
      section.run();
    }
  }

  @SuppressWarnings("serial")
  private static final class Own extends AbstractQueuedSynchronizer implements Guard {
    @Override
    protected boolean tryAcquire(int unused) {
      if (!compareAndSetState(0, 1)) {
        return false;
      }
      setExclusiveOwnerThread(Thread.currentThread());
      return true;
    }

    @Override
    protected boolean tryRelease(int unused) {
      setExclusiveOwnerThread(null);
      setState(0);
      return true;
    }

    @Override
    public void enter(Runnable section) {
      acquire(1);
      section.run();
      release(1);
    }
  }

  private static final class Locks implements Guard {
    private final AtomicInteger turn = new AtomicInteger();
    private final Lock[] locks;

    Locks(Lock... locks) {
      this.locks = locks;
    }

    @Override
    public void enter(Runnable section) {
      Lock lock = locks[turn.getAndIncrement() % locks.length];
      lock.lock();
      section.run();
      lock.unlock();
    }
  }

  private static final class Permit implements Guard {
    private final Semaphore semaphore = new Semaphore(1);

    @Override
    public void enter(Runnable section) throws InterruptedException {
      semaphore.acquire();
      section.run();
      semaphore.release();
    }
  }

  private static final class Hold implements Runnable {
    final String thread = Thread.currentThread().getName();
    final Queue<Hold> log;
    long asked;
    long got;
    long released;

    Hold(Queue<Hold> log) {
      this.log = log;
    }

    @Override
    public void run() {
      got = System.nanoTime();
      log.add(this);
      Threads.pause(1000);
      released = System.nanoTime();
    }
  }

  private Kinds() {}

  private static Queue<Hold> contend(String name, Guard guard, int threads, int times)
      throws InterruptedException {
    Queue<Hold> log = new ConcurrentLinkedQueue<>();
    Threads.join(Threads.start(name, threads, () -> {
      for (int i = 0; i < times; i++) {
        Hold hold = new Hold(log);
        hold.asked = System.nanoTime();
        guard.enter(hold);
        Threads.pause(200 + ThreadLocalRandom.current().nextInt(600));
      }
    }));
    return log;
  }

  private static void measure(String kind, Guard guard, StringBuilder out)
      throws InterruptedException {
    contend("warm", guard, 2, 2); // Loading classes is not waiting.
    List<Hold> holds = new ArrayList<>(contend(kind + "-before", guard, 10, 6));
    System.gc(); // Moves the lock, which is young.
    holds.addAll(contend(kind + "-after", guard, 10, 6));
    for (Hold h : holds) {
      out.append(kind + " " + h.thread + " " + h.asked + " " + h.got + " " + h.released + "\n");
    }
  }

  /** Each wait ends again and again, since only one that ends could be recorded. */
  private static void idle(Threads.Task wait) {
    Threads.start("idle", () -> {
      while (true) {
        wait.run();
      }
    });
  }

  private static void startIdlers() {
    CountDownLatch latch = new CountDownLatch(1);
    idle(() -> latch.await(50, TimeUnit.MILLISECONDS));
    Lock lock = new ReentrantLock();
    Condition condition = lock.newCondition();
    idle(() -> {
      lock.lock();
      condition.await(50, TimeUnit.MILLISECONDS);
      lock.unlock();
    });
    Object monitor = new Object();
    idle(() -> {
      synchronized (monitor) {
        monitor.wait(50);
  }
});
ExecutorService pool = Executors.newFixedThreadPool(2, task -> new Thread(task, "idle"));
idle(() -> {
  Thread.sleep(50);
  pool.submit(() -> {}).get();
});
}

public static void main(String[] args) throws Exception {
  System.out.println("ready");
  while (System.in.read() >= 0) {
  }
  startIdlers();
  StringBuilder out = new StringBuilder();
  measure("monitor", new Monitor(), out);
  measure("unfair", new Locks(new ReentrantLock()), out);
  measure("fair", new Locks(new ReentrantLock(true)), out);
  ReentrantReadWriteLock both = new ReentrantReadWriteLock();
  measure("readwrite", new Locks(both.writeLock(), both.writeLock(), both.readLock()), out);
  StampedLock stamped = new StampedLock();
  measure("stamped", new Locks(stamped.asWriteLock(), stamped.asWriteLock(), stamped.asReadLock()),
          out);
  measure("semaphore", new Permit(), out);
  measure("own", new Own(), out);
  System.out.print(out);
  System.exit(0);
}
}
