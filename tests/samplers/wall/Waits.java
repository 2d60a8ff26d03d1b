import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Waits in several ways, each on a thread of that name and with some work in between. It fails if
 * a wait ends early, and prints each thread's microseconds.
 */
public final class Waits {
  private static final int MILLIS = 100;
  private static volatile long sink;

  private interface Wait {
    void run() throws IOException, InterruptedException;
  }

  private Waits() {}

  private static void waitOnce(String name, Wait wait) throws IOException, InterruptedException {
    long start = System.nanoTime();
    try {
      wait.run();
    } catch (SocketTimeoutException expected) {
      sink++;
    }
    // Older JDKs count a socket's timeout in whole milliseconds, at each interruption.
    if (System.nanoTime() - start < MILLIS * 900_000L) {
      throw new IOException(name + " ended early");
    }
  }

  private static void compute() {
    for (long end = System.nanoTime() + 5_000_000; System.nanoTime() < end;) {
      sink++;
    }
  }

  private static Thread start(String name, Wait wait) {
    Thread thread = new Thread(() -> {
      long start = System.nanoTime();
      long waited = 0;
      try {
        for (int i = 0; i < 15; i++) {
          waited -= System.nanoTime();
          waitOnce(name, wait);
          waited += System.nanoTime();
          compute();
        }
      } catch (IOException | InterruptedException e) {
        e.printStackTrace();
        System.exit(1);
      }
      long life = System.nanoTime() - start;
      System.out.println(name + "_life=" + life / 1000 + "\n" + name + "_wait=" + waited / 1000);
    }, name);
    thread.start();
    return thread;
  }

  public static void main(String[] args) throws IOException, InterruptedException {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket server = new ServerSocket(0, 1, loopback);
         Socket client = new Socket(loopback, server.getLocalPort());
         Socket accepted = server.accept(); Selector selector = Selector.open()) {
      server.setSoTimeout(MILLIS);
      accepted.setSoTimeout(MILLIS);
      Object monitor = new Object();
      List<Thread> threads = new ArrayList<>();
      threads.add(start("sleep", () -> Thread.sleep(MILLIS)));
      threads.add(start("read", () -> sink = accepted.getInputStream().read()));
      threads.add(start("accept", () -> server.accept().close()));
      threads.add(start("select", () -> sink = selector.select(MILLIS)));
      threads.add(start("pool", () -> {
        sink = new Semaphore(0).tryAcquire(MILLIS, TimeUnit.MILLISECONDS) ? 1 : 0;
      }));
      threads.add(start("monitor", () -> {
        synchronized (monitor) {
          monitor.wait(MILLIS);
    }
  }));
  for (Thread thread : threads) {
    thread.join();
  }
  client.shutdownOutput();
}
}
}
