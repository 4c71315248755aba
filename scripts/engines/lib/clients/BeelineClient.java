import org.apache.hive.beeline.BeeLine;

/** Beeline's main method, without System.exit. */
public class BeelineClient implements ClientServer.Client {
  @Override
  public int run(String[] arguments) throws Exception {
    try (BeeLine beeline = new BeeLine()) {
      return beeline.begin(arguments, null);
    }
  }
}
