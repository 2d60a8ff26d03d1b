import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.Selector;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;

/**
 * Sleeping LIBRARY MODE: prints what sleep_walker.cc finds. In the modes {@code mixed} and {@code
 * java}, threads block in many ways. In {@code unload}, they sleep briefly in classes that are then
 * unloaded.
 */
public final class Sleeping {
  private Sleeping() {}

  private static native void start(boolean nativeFrames);

  private static native boolean survivesFault();

  private static native String compare();

  private static native String compareAtSafepoint();

  private static native void block(int bytes);

  private static native void becomeTarget();

  private static native String endChase();

  private interface Body {
    void run() throws Exception;
  }

  private static final Object HELD = new Object();
  private static volatile long spins;

  public static void main(String[] args) throws Exception {
    System.load(args[0]);
    start(!args[1].equals("java"));
    System.out.println("survived=" + (survivesFault() ? 1 : 0));
    if (args[1].equals("unload")) {
      unload();
    } else {
      synchronized (HELD) {
        blockInManyWays();
      }
    }
    System.out.flush();
    Runtime.getRuntime().halt(0);
  }

  private static void blockInManyWays() throws Exception {
    begin("sleeps", () -> Thread.sleep(1_000_000));
    begin("parks", LockSupport::park);
    begin("waits", () -> {
      Object monitor = new Object();
      synchronized (monitor) {
        monitor.wait();
      }
    });
    begin("enters", () -> {
      synchronized (HELD) {
        spins++;
  }
});
ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
begin("accepts", server::accept);
Selector selector = Selector.open();
begin("selects", selector::select);
begin("blocks", () -> block(3000));
begin("first name", LockSupport::park).setName("renamed \u00e9 while it was asleep");
beginPinned();
// Until each has loaded its classes and blocked.
String lines = "";
for (int tries = 0; tries < 100 && !hasAll(lines); tries++) {
  Thread.sleep(100);
  lines = compare();
}
System.out.write(lines.getBytes("UTF-8"));
begin("spins", () -> spins++);
while (spins < 1_000_000) {
  Thread.sleep(10);
}
System.out.write(compareAtSafepoint().getBytes("UTF-8"));
}

private static boolean hasAll(String lines) {
  for (String frame :
       new String[] {"sleep", "accept;", "select;", "park;", "block;lambda", "wait;lambda"}) {
    if (!lines.contains(frame)) {
      return false;
    }
  }
  return !hasVirtualThreads || lines.contains("block;pinned;");
}

private static Thread begin(String name, Body body) throws InterruptedException {
  CountDownLatch running = new CountDownLatch(1);
  Thread thread = new Thread(() -> {
    running.countDown();
    while (true) {
      deep(3, body);
    }
  }, name);
  thread.start();
  running.await();
  return thread;
}

private static void deep(int levels, Body body) {
  try {
    if (levels > 0) {
      deep(levels - 1, body);
    } else {
      body.run();
    }
  } catch (Exception e) {
    throw new IllegalStateException(e);
  }
}

private static boolean hasVirtualThreads;

private static void beginPinned() throws ReflectiveOperationException {
  Runnable task = () -> deep(20, Sleeping::pinned);
  try {
    Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, task);
    hasVirtualThreads = true;
  } catch (NoSuchMethodException e) {
    hasVirtualThreads = false;
  }
}

/** The sleep leaves its callers' frames in the heap. */
private static void pinned() throws InterruptedException {
  Thread.sleep(1);
  block(16);
}

/** Each round has classes of its own, whose numbers rise from the leaf. */
private static void unload() throws Exception {
  final int length = 10;
  for (int round = 0; round < 150; round++) {
    Shapes loader = new Shapes();
    LongUnaryOperator chain = nanos -> {
      LockSupport.parkNanos(nanos);
      return 0;
    };
    for (int i = 0; i < length; i++) {
      chain = (LongUnaryOperator) loader.define(round * length + i + 1)
                  .getConstructor(LongUnaryOperator.class)
                  .newInstance(chain);
    }
    LongUnaryOperator whole = chain;
    Thread thread = new Thread(null, () -> {
      becomeTarget();
      for (int i = 0; i < 5; i++) {
        whole.applyAsLong(300_000);
      }
    }, "target", round % 2 == 0 ? 64 << 20 : 0); // glibc unmaps so large a stack.
    thread.start();
    thread.join();
    if (round % 3 == 0) {
      System.gc();
    }
  }
  System.out.print(endChase());
  System.out.println(
      "unloaded="
      + java.lang.management.ManagementFactory.getClassLoadingMXBean().getUnloadedClassCount());
}
}
