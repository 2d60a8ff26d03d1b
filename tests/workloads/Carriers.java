import java.util.concurrent.Semaphore;

/**
 * Starts a thread called "before", attaches a native one as "first", prints "ready" and waits for a
 * line of input. It then runs a virtual thread, ends "before", attaches the native thread under
 * another name, and runs a thread called "after". `args[0]` is the path of libnative_thread.so.
 */
public final class Carriers {
  private Carriers() {}

  /** The first call starts a thread that never exits. Each attaches it anew. */
  private static native void attachNativeThread();

  public static void main(String[] args) throws Exception {
    System.load(args[0]);
    attachNativeThread();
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
    attachNativeThread();
    Thread after = new Thread(() -> Cpu.burn(100_000_000), "after");
    after.start();
    after.join();
    // The kernel's threads end after Java's.
    Thread.sleep(2500);
  }
}
