import org.flywaydb.core.Flyway;

/** Runs one Flyway command. Arguments have the syntax of Flyway's command line: -KEY=VALUE... COMMAND. */
void main(String[] arguments) {
  var settings = new HashMap<String, String>();
  for (var argument : Arrays.copyOf(arguments, arguments.length - 1)) {
    var pair = argument.substring(1).split("=", 2);
    settings.put("flyway." + pair[0], pair[1]);
  }
  var flyway = Flyway.configure().configuration(settings).load();
  switch (arguments[arguments.length - 1]) {
    case "migrate" -> flyway.migrate();
    case "repair" -> flyway.repair();
    case "validate" -> flyway.validate();
    default -> throw new IllegalArgumentException("COMMAND must be migrate, repair or validate");
  }
}
