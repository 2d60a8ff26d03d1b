import java.util.concurrent.Semaphore;

/**
 * Starts a thread called "before", prints "ready" and waits for a line of input. It then runs a
 * virtual thread, ends "before", and runs a thread called "after".
 */
public final class Carriers {
  private Carriers() {}

  public static void main(String[] args) throws Exception {
    Semaphore released = new Semaphore(0);
    Thread before = new Thread(released::acquireUninterruptibly, "before");
    before.start();
    System.out.println("ready");
    System.in.read();
    Runnable nothing = () -> {};
    // By reflection, since these workloads are built for JDK 8.
    ((Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, nothing))
        .join();
    released.release();
    before.join();
    Thread after = new Thread(() -> Cpu.burn(100_000_000), "after");
    after.start();
    after.join();
    // The kernel's threads end after Java's.
    Thread.sleep(2500);
  }
}
