import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;

/**
 * Works in a lambda while one thread is blocked in accept() and another waits for a synchronizer of
 * its own. Then it waits for a latch.
 */
public final class Mixed {
  private static final class Turnstile extends AbstractQueuedSynchronizer {
    private static final long serialVersionUID = 1;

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
  }

  static volatile long sink;

  private Mixed() {}

  static void work() {
    for (int i = 0; i < 60_000_000; i++) {
      sink += i;
    }
  }

  static void listen(ServerSocket server) {
    try {
      server.accept().close();
    } catch (IOException closed) {
      sink++;
    }
  }

  public static void main(String[] args) throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      new Thread(() -> listen(server), "listener").start();
      Turnstile turnstile = new Turnstile();
      turnstile.acquire(1);
      Thread waiter = new Thread(() -> turnstile.acquire(1), "waiter");
      waiter.start();
      while (waiter.getState() != Thread.State.WAITING) {
        Thread.sleep(1);
      }
      Runnable task = Mixed::work;
      task.run();
      new CountDownLatch(1).await(200, TimeUnit.MILLISECONDS);
      turnstile.release(1);
      waiter.join();
    }
  }
}
