# Apache's common and combined formats. A request that is not HTTP has no method, url or protocol.
# Further fields at the end of a line are ignored.
location: set by --location
# Only an escaped quote repeats a group: Java recurses for each repeat, and scanners send thousands of \x90.
pattern: "([^ ]+) ([^ ]+) (-|[^ \\[-][^\\[]*) \\[([^\\]]+)\\] \
  \"(([A-Z]+) ([^\" ]*(?:\\\\\"[^\" ]*)*)(?: (HTTP/[0-9.]+))?|[^\"]*(?:\\\\\"[^\"]*)*)\" \
  ([0-9]{3}) ([0-9]+|-)\
  (?: \"([^\"]*(?:\\\\\"[^\"]*)*)\" \"([^\"]*(?:\\\\\"[^\"]*)*)\")?\
  (?: +(?:[^\"\\\\ \\[]*\"[^\"]*(?:\\\\\"[^\"]*)*\"|[^\"\\\\ \\[]+))* *"
null_marker: "-"
backslash_escapes: true
columns:
  ip_address: text
  remote_logname: text
  user_name: text
  requested_at: { type: timestamptz(0), format: "%d/%b/%Y:%H:%M:%S %z", required: true }
  request: text
  method: text
  url: text
  protocol: text
  response_code: integer
  response_bytes: bigint
  referrer: text
  user_agent: text
