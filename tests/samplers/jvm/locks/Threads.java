import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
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

  /** The folder in /proc of the kernel thread that calls. */
  static Path ownFolder() throws IOException {
    return Paths.get("/proc").resolve(Files.readSymbolicLink(Paths.get("/proc/thread-self")));
  }

  /** A thread is BLOCKED before the JVM tells agents so. Once it sleeps, they have been told. */
  static void awaitAsleep(Path folder) throws IOException {
    Path stat = folder.resolve("stat");
    while (!new String(Files.readAllBytes(stat), StandardCharsets.UTF_8).contains(") S ")) {
      pause(500);
    }
  }

  /** Returns once the new thread sleeps in `state`. */
  static Thread startUntil(Thread.State state, String name, Task task) throws IOException {
    AtomicReference<Path> folder = new AtomicReference<>();
    Thread thread = start(name, () -> {
      folder.set(ownFolder());
      task.run();
    });
    awaitState(thread, state);
    awaitAsleep(folder.get());
    return thread;
  }
}
