import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import jfrw.Context;
import jfrw.Profiler;

/**
 * Uses jfrw.jar as the lines of stdin say, and answers each with one. Each context has a method of
 * its own, so a sample's stack tells which context it must have.
 */
public final class ApiUser {
  private static volatile long sink;

  public static void main(String[] args) throws Exception {
    Class<?> earlyCopy = copyOf("jfrw.Context");
    Context.set(9, 9, 9, "before the agent");
    Context.clear();
    set(earlyCopy, 9, "before the agent");
    System.out.println("ready");
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
    for (String line; (line = in.readLine()) != null;) {
      if (line.equals("contexts")) {
        useContexts(earlyCopy);
        System.out.println("done");
      } else if (line.equals("virtual")) {
        useVirtualThreads();
        System.out.println("done");
      } else if (line.equals("extension")) {
        jfrw.internal.Agent.turnContextOn();
        System.out.println("done");
      } else if (line.equals("agents")) {
        System.out.println(Files.readAllLines(Paths.get("/proc/self/maps"))
                               .stream()
                               .filter(map -> map.contains("libjfrw_agent"))
                               .map(map -> map.substring(map.indexOf('/')))
                               .distinct()
                               .count());
      } else if (line.startsWith("copy ")) {
        Method execute = copyOf("jfrw.Profiler").getMethod("execute", String.class);
        System.out.println(execute.invoke(null, line.substring(5)));
      } else {
        System.out.println(executeInterrupted(line));
      }
    }
  }

  private static String executeInterrupted(String options) {
    Thread.currentThread().interrupt();
    try {
      return Profiler.execute(options);
    } catch (RuntimeException e) {
      return e.toString();
    } finally {
      if (!Thread.interrupted())
        throw new AssertionError("the interrupt was lost");
    }
  }

  private static Class<?> copyOf(String name) throws ClassNotFoundException {
    URL jar = Context.class.getProtectionDomain().getCodeSource().getLocation();
    return new URLClassLoader(new URL[] {jar}, null).loadClass(name);
  }

  private static void set(Class<?> copy, long span, String name) throws Exception {
    copy.getMethod("set", long.class, long.class, long.class, String.class)
        .invoke(null, -1L, Long.MIN_VALUE, span, name);
  }

  private static void useContexts(Class<?> earlyCopy) throws Exception {
    set(Context.class, 1, "GET /caf\u00e9/\ud83d\ude00");
    withNewName();
    set(Context.class, 2, "GET /caf\u00e9/\ud83d\ude00");
    withKnownName();
    set(earlyCopy, 3, "early copy");
    fromEarlyCopy();
    set(copyOf("jfrw.Context"), 4, "late copy");
    fromLateCopy();
    set(Context.class, 5, null);
    withoutName();
    set(Context.class, 6, new String(new char[100_000]).replace('\0', '\u00e9'));
    withLongName();
    // The other copy's names push this one's out of the agent, but not out of its own table.
    for (int i = 0; i < 10_000; i++) set(earlyCopy, 9, "name " + i);
    set(Context.class, 7, "GET /caf\u00e9/\ud83d\ude00");
    withForgottenName();
    Context.clear();
    afterClear();
  }

  private static void useVirtualThreads() throws Exception {
    ExecutorService threads =
        (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
    for (int i = 0; i < 6; i++) {
      boolean hasContext = i % 2 == 0;
      threads.submit(() -> {
        if (hasContext)
          set(Context.class, 8, "virtual");
        for (int round = 0; round < 10; round++) {
          Thread.sleep(1);
          if (hasContext) {
            onVirtualThread();
          } else {
            onOtherVirtualThread();
          }
        }
        return null;
      });
    }
    threads.shutdown();
    threads.awaitTermination(1, TimeUnit.HOURS);
  }

  // clang-format off
  private static void withNewName() { burn(); }
  private static void withKnownName() { burn(); }
  private static void fromEarlyCopy() { burn(); }
  private static void fromLateCopy() { burn(); }
  private static void withoutName() { burn(); }
  private static void withLongName() { burn(); }
  private static void withForgottenName() { burn(); }
  private static void afterClear() { burn(); }
  private static void onVirtualThread() { spin(4_000_000); }
  private static void onOtherVirtualThread() { spin(4_000_000); }
  // clang-format on

  private static void burn() {
    Cpu.burn(80_000_000);
  }

  private static void spin(int steps) {
    long value = sink;
    for (int i = 0; i < steps; i++) value = value * 6364136223846793005L + (value >>> 7) + i;
    sink = value;
  }
}
