import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Makes "waiter" wait for a monitor and a lock that "main" holds while it spins, and once for a
 * condition. Then it prints a line, and waits for stdin to end if it has an argument.
 */
public final class Contended {
  private static final class Gate {}

  static volatile long sink;

  private Contended() {}

  static void spin() {
    for (long end = System.nanoTime() + 200_000_000; System.nanoTime() < end;) {
      for (int i = 0; i < 100_000; i++) {
        sink += i;
      }
    }
  }

  static void enter(Gate gate) {
    synchronized (gate) {
      sink++;
    }
  }

  static void take(ReentrantLock lock) {
    lock.lock();
    lock.unlock();
  }

  public static void main(String[] args) throws Exception {
    Gate gate = new Gate();
    Thread waiter = new Thread(() -> enter(gate), "waiter");
    synchronized (gate) {
      waiter.start();
      do {
        spin();
      } while (waiter.getState() != Thread.State.BLOCKED);
    }
    waiter.join();

    ReentrantLock lock = new ReentrantLock();
    waiter = new Thread(() -> take(lock), "waiter");
    lock.lock();
    waiter.start();
    do {
      spin();
    } while (waiter.getState() != Thread.State.WAITING);
    lock.unlock();
    waiter.join();

    lock.lock();
    lock.newCondition().await(50, TimeUnit.MILLISECONDS);
    System.out.println("done");
    if (args.length > 0) {
      System.in.read();
    }
  }
}
