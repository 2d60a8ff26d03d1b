import java.io.File;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import javax.management.ObjectName;

/** Makes garbage, and leaks on the heap and off it. Each argument is a dump of the JDK's. */
public final class Leaky {
  static final List<Object> kept = new ArrayList<>();
  static volatile Object sink;

  static void churn() {
    for (int i = 0; i < 20_000; i++) sink = new String[200][];
    for (int i = 0; i < 200; i++) new Deflater().end();
  }

  static void remember() {
    for (int i = 0; i < 100; i++) kept.add(new StringBuilder(200_000));
  }

  static void reserve() {
    for (int i = 0; i < 40; i++) kept.add(ByteBuffer.allocateDirect(1 << 20));
  }

  public static void main(String[] dumps) throws Exception {
    churn();
    remember();
    reserve();
    System.gc();
    for (String dump : dumps) {
      ManagementFactory.getPlatformMBeanServer().invoke(
          new ObjectName("com.sun.management:type=DiagnosticCommand"), "jfrDump",
          new Object[] {new String[] {"filename=" + new File(dump)}},
          new String[] {String[].class.getName()});
    }
    churn();
    System.gc();
  }
}
