import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** What the workloads share. */
final class Threads {
  interface Task {
    void run() throws Exception;
  }

  private Threads() {}

  /** A task that throws ends the JVM. */
  static Runnable orExit(Task task) {
    return () -> {
      try {
        task.run();
      } catch (Exception e) {
        e.printStackTrace();
        System.exit(1);
      }
    };
  }

  static Thread start(String name, Task task) {
    Thread thread = new Thread(null, orExit(task), name, 4 << 20);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  /** Names them NAME-0, NAME-1 and so on. */
  static List<Thread> start(String name, int count, Task task) {
    List<Thread> threads = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      threads.add(start(name + "-" + i, task));
    }
    return threads;
  }

  static void join(List<Thread> threads) throws InterruptedException {
    for (Thread thread : threads) {
      thread.join();
    }
  }

  static void pause(long micros) {
    long end = System.nanoTime() + micros * 1000;
    for (long left = micros * 1000; left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  static void awaitState(Thread thread, Thread.State state) {
    while (thread.getState() != state) {
      pause(500);
    }
  }
}
