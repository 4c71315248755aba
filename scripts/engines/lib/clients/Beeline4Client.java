import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.hive.beeline.BeeLine;
import org.jline.terminal.Terminal;
import org.jline.terminal.impl.DumbTerminal;

/** Beeline 4's main method, without System.exit and without a pseudoterminal for each script. */
public class Beeline4Client implements ClientServer.Client {
  @Override
  public int run(String[] arguments) throws Exception {
    try (BeeLine beeline = new BeeLine() {
      @Override
      protected Terminal buildTerminal(InputStream input) throws IOException {
        return new DumbTerminal(
            "script", Terminal.TYPE_DUMB, input, OutputStream.nullOutputStream(), StandardCharsets.UTF_8);
      }
    }) {
      return beeline.begin(arguments, InputStream.nullInputStream());
    } finally {
      // JLine leaves this thread polling every few milliseconds after a script's last line.
      Thread.getAllStackTraces().keySet().stream()
          .filter(thread -> thread.getName().equals("JLine Mask Thread"))
          .forEach(Thread::interrupt);
    }
  }
}
