import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.session.SessionState;

/** Runs one statement as `hive -e` does. That command needs Log4j 2, which the test engine lacks. */
public class HiveOnce {
  public static void main(String[] args) throws Exception {
    HiveConf conf = new HiveConf();
    SessionState.start(conf);
    Driver driver = new Driver(conf);
    int status = driver.run(args[0]).getResponseCode();
    List<String> rows = new ArrayList<>();
    driver.getResults(rows);
    rows.forEach(System.out::println);
    System.exit(status);
  }
}
