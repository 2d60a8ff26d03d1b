import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.zip.Inflater;

/**
 * Uses native memory in the methods whose names start with "site", and prints the bytes. With an
 * argument, threads instead allocate and free until stdin ends.
 */
public final class NativeUser {
  private NativeUser() {}

  public static void main(String[] args) throws Exception {
    if (args.length > 0) {
      churn();
      return;
    }
    Thread thread = new Thread(NativeUser::siteJni, "a thread with a long name");
    thread.start();
    thread.join();
    siteTailCall();
    siteUnsafe();
    siteInflater();
  }

  private static void siteJni() {
    long leaked = 0;
    for (int i = 0; i < 2000; i++, leaked += 1 << 16) {
      Natives.leak(1 << 16);
      Natives.borrow(1 << 16);
    }
    System.out.println("leaked=" + leaked);
  }

  private static void siteTailCall() {
    Natives.allocate(4 << 20);
  }

  private static void siteUnsafe() throws ReflectiveOperationException {
    Class<?> type = Class.forName("sun.misc.Unsafe");
    Field field = type.getDeclaredField("theUnsafe");
    field.setAccessible(true);
    Method allocate = type.getMethod("allocateMemory", long.class);
    Method free = type.getMethod("freeMemory", long.class);
    long kept = 0;
    for (int i = 0; i < 5; i++, kept += 32 << 20) {
      allocate.invoke(field.get(null), 32L << 20);
      free.invoke(field.get(null), allocate.invoke(field.get(null), 32L << 20));
    }
    System.out.println("kept=" + kept);
  }

  private static void siteInflater() {
    for (int i = 0; i < 1000; i++) new Inflater().end();
  }

  private static void churn() throws Exception {
    for (int i = 0; i < 3; i++) {
      Thread thread = new Thread(NativeUser::siteChurn);
      thread.setDaemon(true);
      thread.start();
    }
    System.out.println("ready");
    for (int c; (c = System.in.read()) >= 0;) {
      if (c == '\n') {
        siteTailCall();
        System.out.println("done");
      }
    }
  }

  private static void siteChurn() {
    while (true) {
      for (int i = 0; i < 100; i++) Natives.borrow(1 << 12);
      java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
    }
  }
}
