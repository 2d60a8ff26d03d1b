import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Two virtual threads wait 400 ms for "main", and each prints NAME=NANOSECONDS. Then a crowd of
 * them contends both locks, with and without timeouts.
 */
public final class Virtual {
  private static final ReentrantLock LOCK = new ReentrantLock();
  private static final Object MONITOR = new Object();
  private static volatile Path carrier;

  private Virtual() {}

  private static Thread start(String name, Threads.Task task) {
    return Thread.ofVirtual().name(name).start(Threads.orExit(task));
  }

  private static void takeLock() {
    LOCK.lock();
    LOCK.unlock();
  }

  private static void takeMonitor() {
    synchronized (MONITOR) {}
  }

  private static Thread startTimed(String name, Runnable take) {
    return start(name, () -> {
      carrier = Threads.ownFolder();
      long start = System.nanoTime();
      take.run();
      long waited = System.nanoTime() - start;
      System.out.println(name + "=" + waited);
    });
  }

  private static void jostle() throws InterruptedException {
    for (int i = 0; i < 20; i++) {
      if (LOCK.tryLock(1, TimeUnit.MILLISECONDS)) {
        Thread.yield();
        LOCK.unlock();
      }
      synchronized (MONITOR) {
        Thread.yield();
      }
    }
  }

  public static void main(String[] args) throws Exception {
    List<Thread> threads = new ArrayList<>();
    LOCK.lock();
    synchronized (MONITOR) {
      threads.add(startTimed("on-lock", Virtual::takeLock));
      Threads.awaitState(threads.get(0), Thread.State.WAITING);
      threads.add(startTimed("on-monitor", Virtual::takeMonitor));
      Threads.awaitState(threads.get(1), Thread.State.BLOCKED);
      Threads.awaitAsleep(carrier);
      Thread.sleep(400);
    }
    LOCK.unlock();
    Threads.join(threads);

    for (int i = 0; i < 200; i++) {
      threads.add(start("crowd-" + i, Virtual::jostle));
    }
    Threads.join(threads);
  }
}
