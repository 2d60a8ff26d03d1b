import java.net.URL;
import java.net.URLClassLoader;
import java.util.concurrent.locks.LockSupport;

/** Computes, allocates, leaks, waits and loads a class twice, to cause many kinds of event. */
public final class Varied {
  static volatile long sink;
  static Object[] leaked;

  private Varied() {}

  public static void work() {
    long end = System.nanoTime() + 100_000_000;
    while (System.nanoTime() < end) {
      for (int i = 0; i < 20_000; i++) {
        sink += i;
      }
      leaked = new Object[] {leaked, new byte[20_000]};
    }
  }

  public static void main(String[] args) throws Exception {
    work();
    System.gc();
    sink += new LinkageError("an Error is several events").hashCode();
    URL[] path = {Varied.class.getProtectionDomain().getCodeSource().getLocation()};
    for (int i = 0; i < 2; i++) {
      try (URLClassLoader loader = new URLClassLoader(path, null)) {
        loader.loadClass("Varied").getMethod("work").invoke(null);
      }
    }
    Thread worker = new Thread(() -> LockSupport.parkNanos(30_000_000), "worker");
    worker.start();
    worker.join();
  }
}
