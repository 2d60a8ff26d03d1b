import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import jfrw.Context;
import jfrw.Profiler;

/** Takes each argument as a step; see {@link #take}. Each array has 64 KiB with its header. */
public final class Steps {
  private static final int ARRAYS = 100;
  private static final int LENGTH = (64 << 10) - 16;
  private static final List<Object> KEPT = new ArrayList<>(1000);
  private static final CountDownLatch GO = new CountDownLatch(1);
  private static final List<Thread> WAITING = new ArrayList<>();
  private static volatile Object sink;

  /** Allocates in a class that is dropped with its loader. */
  public static final class Plugin implements Runnable {
    static Object own;

    @Override
    public void run() {
      own = new Plugin[LENGTH];
    }
  }

  private static final class Loader extends ClassLoader {
    Class<?> define() throws Exception {
      try (InputStream in = Steps.class.getResourceAsStream("Steps$Plugin.class")) {
        byte[] code = in.readAllBytes();
        return defineClass("Steps$Plugin", code, 0, code.length);
      }
    }
  }

  private Steps() {}

  private static void keep() {
    for (int i = 0; i < ARRAYS; i++) {
      KEPT.add(new byte[LENGTH]);
    }
  }

  private static void churn() {
    for (int i = 0; i < ARRAYS; i++) {
      sink = new int[LENGTH / 4];
    }
    sink = null;
  }

  private static WeakReference<ClassLoader> runPlugin() throws Exception {
    Loader loader = new Loader();
    ((Runnable) loader.define().getConstructor().newInstance()).run();
    return new WeakReference<>(loader);
  }

  private static void exhaustHeap() {
    try {
      for (Object[] chain = null;;) {
        sink = chain = new Object[] {chain, new byte[LENGTH]};
      }
    } catch (OutOfMemoryError e) {
      sink = null;
    }
  }

  /** Parks threads that will each allocate 128 KiB. */
  private static void startWaiters(int count) throws InterruptedException {
    CountDownLatch ready = new CountDownLatch(count);
    for (int i = 0; i < count; i++) {
      Thread thread = new Thread(null, () -> {
        ready.countDown();
        try {
          GO.await();
        } catch (InterruptedException e) {
          throw new IllegalStateException(e);
        }
        for (int j = 0; j < 2048; j++) {
          sink = new byte[48];
        }
      }, "waiter", 256 << 10);
      thread.start();
      WAITING.add(thread);
    }
    ready.await();
  }

  private static void take(String step) throws Exception {
    switch (step) {
      case "keep":
        keep();
        break;
      case "churn":
        churn();
        break;
      case "span":
        Context.set(1, 2, 3, "request");
        break;
      case "plugin":
        WeakReference<ClassLoader> loader = runPlugin();
        System.gc();
        System.out.println("unloaded=" + (loader.get() == null ? 1 : 0));
        break;
      case "exhaust":
        exhaustHeap();
        break;
      case "waiters":
        startWaiters(100);
        break;
      case "go":
        System.gc(); // Empties the TLABs.
        GO.countDown();
        for (Thread thread : WAITING) {
          thread.join();
        }
        break;
      case "pause":
        System.out.println("paused");
        System.in.read();
        break;
      case "exit":
        System.exit(0);
        break;
      case "halt":
        Runtime.getRuntime().halt(0);
        break;
      default:
        try {
          Profiler.execute(step);
        } catch (RuntimeException e) {
          System.out.println("refused: " + e.getMessage());
        }
    }
  }

  public static void main(String[] args) throws Exception {
    for (String step : args) {
      take(step);
    }
  }
}
