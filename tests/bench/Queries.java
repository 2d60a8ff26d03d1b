import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;

/**
 * Runs the same H2 queries for each line of stdin, and answers with the bytes allocated.
 */
public final class Queries {
  private Queries() {}

  public static void main(String[] args) throws Exception {
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:;QUERY_CACHE_SIZE=0");
         Statement sql = connection.createStatement()) {
      sql.execute("create table item(id int primary key, kind int, name varchar, price decimal)"
                  + " as select x, mod(x, 97), 'item ' || x, x / 7.0 from system_range(1, 5000)");
      System.out.println("ready");
      while (System.in.read() >= 0) {
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100; i++) {
          sql.execute("select upper(name) || kind, sum(price * " + i
                      + ") from item group by upper(name) || kind order by 2");
        }
        System.out.println(threads.getCurrentThreadAllocatedBytes() - before);
      }
    }
  }
}
