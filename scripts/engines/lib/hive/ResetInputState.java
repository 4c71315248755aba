import org.apache.hadoop.hive.ql.hooks.ExecuteWithHookContext;
import org.apache.hadoop.hive.ql.hooks.HookContext;
import org.apache.hadoop.hive.ql.io.IOContextMap;

/**
 * A failure hook that clears Hive's static input state.
 *
 * <p>After a read error, Hive marks the input's alias as failed for the life of the JVM, and later
 * tasks on that alias discard their output without an error. A cluster discards that JVM. In local
 * mode it is the server's.
 */
public class ResetInputState implements ExecuteWithHookContext {
  @Override
  public void run(HookContext context) {
    IOContextMap.clear();
  }
}
