import com.facebook.presto.cli.Console;
import io.airlift.airline.SingleCommand;

/** The Presto CLI's main method, without System.exit. */
public class PrestoClient implements ClientServer.Client {
  @Override
  public int run(String[] arguments) {
    return SingleCommand.singleCommand(Console.class).parse(arguments).run() ? 0 : 1;
  }
}
