import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;

/** Fills and queries an H2 database in memory, for 3 s of CPU time. */
public final class Database {
  private Database() {}

  public static void main(String[] args) throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:h2:mem:");
         Statement sql = connection.createStatement()) {
      sql.execute("create table item(id int primary key, kind int, name varchar, price decimal)");
      sql.execute("create index on item(kind)");
      PreparedStatement insert = connection.prepareStatement("merge into item values(?, ?, ?, ?)");
      for (int i = 0; i % 500 != 0 || Cpu.nanos() < 3_000_000_000L; i++) {
        insert.setInt(1, i * 7919 & 8191);
        insert.setInt(2, i % 97);
        insert.setString(3, "item " + i);
        insert.setDouble(4, i / 7.0);
        insert.execute();
        if (i % 100 == 0) {
          sql.execute("select a.name, sum(b.price) from item a join item b on a.kind = b.id"
                      + " where a.kind = " + i % 97
                      + " and a.name like '%1%' group by a.name order by 2");
        }
      }
    }
  }
}
