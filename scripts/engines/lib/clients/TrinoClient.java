import io.trino.cli.Console;
import io.trino.cli.Trino;

/** The Trino CLI's main method, without System.exit. */
public class TrinoClient implements ClientServer.Client {
  @Override
  public int run(String[] arguments) {
    return Trino.createCommandLine(new Console()).execute(arguments);
  }
}
