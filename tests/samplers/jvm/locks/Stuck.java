import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;

/**
 * "on-monitor" and "on-lock" wait for "main", after as many idle threads as `args[0]` says have
 * started. With none, each lock has had a short wait before. It prints "ready", and exits when
 * stdin ends. A line on stdin releases the two, which then print NAME=NANOSECONDS, and "done"
 * follows.
 */
public final class Stuck {
  private static final ReentrantLock LOCK = new ReentrantLock();
  private static final Object MONITOR = new Object();

  private Stuck() {}

  private static void takeLock() {
    LOCK.lock();
    LOCK.unlock();
  }

  private static void takeMonitor() {
    synchronized (MONITOR) {}
  }

  private static Thread block(String name, Runnable take, Thread.State state) throws IOException {
    return Threads.startUntil(state, name, () -> {
      long start = System.nanoTime();
      take.run();
      long waited = System.nanoTime() - start;
      if (name.startsWith("on-")) {
        System.out.println(name + "=" + waited);
      }
    });
  }

  private static void holdWhile(String prefix, Threads.Task task) throws Exception {
    List<Thread> threads = new ArrayList<>();
    LOCK.lock();
    synchronized (MONITOR) {
      threads.add(block(prefix + "lock", Stuck::takeLock, Thread.State.WAITING));
      threads.add(block(prefix + "monitor", Stuck::takeMonitor, Thread.State.BLOCKED));
      task.run();
    }
    LOCK.unlock();
    Threads.join(threads);
  }

  public static void main(String[] args) throws Exception {
    int idle = Integer.parseInt(args[0]);
    Threads.start("idle", idle, () -> Thread.sleep(Long.MAX_VALUE));
    if (idle == 0) {
      holdWhile("brief-", () -> {});
    }
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    holdWhile("on-", () -> {
      Threads.pause(100_000);
      System.out.println("ready");
      if (in.readLine() == null) {
        System.exit(0);
      }
    });
    System.out.println("done");
    in.readLine();
  }
}
