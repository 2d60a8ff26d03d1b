import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Threads come back from a wait to a lock that "main" holds for 50 ms more. For each, NAME=TIME is
 * the earliest moment at which it could want the lock back.
 */
public final class Reacquiring {
  private static final ReentrantLock LOCK = new ReentrantLock();
  private static final Condition CONDITION = LOCK.newCondition();
  private static final Object MONITOR = new Object();
  private static volatile boolean done;
  private static volatile long waitingSince;
  private static volatile Path folder;

  private Reacquiring() {}

  private static Thread startWaiter(String name, long millis) {
    done = false;
    Thread waiter = Threads.start(name, () -> {
      LOCK.lock();
      while (!done) {
        waitingSince = System.nanoTime();
        CONDITION.await(millis, TimeUnit.MILLISECONDS);
      }
      LOCK.unlock();
    });
    Threads.awaitState(waiter, Thread.State.TIMED_WAITING);
    return waiter;
  }

  private static void holdAgainst(Thread waiter) throws InterruptedException {
    while (LockSupport.getBlocker(waiter) == CONDITION
           || waiter.getState() != Thread.State.WAITING) {
      Thread.sleep(1);
    }
    Thread.sleep(50);
    done = true;
    LOCK.unlock();
    waiter.join();
  }

  public static void main(String[] args) throws Exception {
    Thread waiter = startWaiter("signalled", 600_000);
    LOCK.lock();
    CONDITION.signal();
    System.out.println("signalled=" + System.nanoTime());
    LockSupport.unpark(waiter); // As if another thread had got in ahead of it.
    holdAgainst(waiter);

    waiter = startWaiter("timed-await", 20);
    LOCK.lock();
    System.out.println("timed-await=" + (waitingSince + 20_000_000));
    holdAgainst(waiter);

    done = false;
    waiter = Threads.start("timed-wait", () -> {
      folder = Threads.ownFolder();
      synchronized (MONITOR) {
        while (!done) {
          waitingSince = System.nanoTime();
          MONITOR.wait(20);
        }
      }
    });
    Threads.awaitState(waiter, Thread.State.TIMED_WAITING);
    synchronized (MONITOR) {
      System.out.println("timed-wait=" + (waitingSince + 20_000_000));
      Threads.awaitState(waiter, Thread.State.BLOCKED);
      Threads.awaitAsleep(folder);
      Thread.sleep(50);
      done = true;
    }
    waiter.join();
  }
}
