{# The shell program that `feed.lines` runs. It does what define_feed_records() does on other engines. COPY alone
   reads one file, and stops at the first invalid byte or inconsistent line ending. #}
{% set location = feed.location %}
{% set quoting = feed.layout.quoting if feed.layout.kind == "delimited" else none %}
{% set header = feed.header %}
export LC_ALL=C directory={{ location.folder | posix_word }}
{% if feed.stages.classifies_lines %}
export delimiter={{ (feed.layout.delimiter ~ "") | posix_word }}{% if quoting %} quote={{ (quoting.quote ~ "") | posix_word }}{% endif %}

{% endif %}
{% if header %}
export ignored={{ header.ignored_pattern | posix_word }}
export names={{ header.names | posix_word }}
export reordered={{ header.reordered_pattern | posix_word }}
export header_reason={{ header.reason | posix_word }}
{% endif %}
exec 3>&1
# PostgreSQL discards the standard error of a program, but quotes a line_number that is not a number.
fail() { printf ',"%s",,\n' "$(printf 'cannot read %s: %s' "$1" "$2" | tr -cs ' !#-~' ' ')"; exit 1; }
error=$(ls "$directory" 2>&1 >/dev/null) && cd "$directory" || fail "$directory" "$error"
for name in {{ (location.files or "*") | posix_glob }}; do
    case $name in
        {%+ for prefix in location.skipped_prefixes %}{{ prefix | posix_word }}*{% if not loop.last %} | {% endif %}{% endfor %}) continue ;;
        {%+ for suffix in location.skipped_suffixes %}*{{ suffix | posix_word }}{% if not loop.last %}|{% endif %}{% endfor %}) continue ;;
    esac
    export file="$directory$name"
{% if not location.files %}
    if [ -d "$file" ]; then
        [ -z "$(ls "$file" 2>&1)" ] || awk 'BEGIN {
            path = ENVIRON["file"] "/"
            gsub(/"/, "\"\"", path)
            print "\"" path "\",0,\"" path "\",\"{{ get_reject_reason(name="subdirectory") }}\""
        }'
        continue
    fi
{% endif %}
{% if not location.files or "*" in location.files or "?" in location.files %}
    [ -f "$file" ] || [ -L "$file" ] || continue
{% endif %}
    error=$({ { gzip -cdf <"$file" || echo "(exit status $?)" >&2; } | tr '\000\377' '\377\376' | awk '
        function quote_csv(text) { if (index(text, "\"")) gsub(/"/, "\"\"", text); return text }
        function replace_invalid_bytes(line,  rest) {
            if (index(line, "\377")) fault = "{{ get_reject_reason(name="nul") }}"
            rest = line
            gsub(/[\302-\337][\200-\277]|(\340[\240-\277]|[\341-\354\356\357][\200-\277]|\355[\200-\237])[\200-\277]/, " ", rest)
            gsub(/(\360[\220-\277]|[\361-\363][\200-\277]|\364[\200-\217])[\200-\277][\200-\277]/, " ", rest)
            if (rest ~ /[\200-\377]/) gsub(/[\200-\377]/, "\357\277\275", line)
            else gsub(/\357\273\277/, "", line)
            return line
        }
{% if quoting %}
        # Returns whether a quoted field is open after line. Sets is_malformed if text follows a closing quote.
        function scan_quotes(line, is_open,  parts, count, i) {
            count = split(line, parts, quote)
            is_malformed = 0
            for (i = 1; i < count; i++) {
                if (!is_open) {
                    is_open = (i == 1 && parts[i] == "") ||
                        substr(parts[i], length(parts[i]) - length(delimiter) + 1) == delimiter
                } else if (parts[i + 1] == "" && i + 1 < count) {
                    i++
                } else {
                    is_open = 0
                    if (parts[i + 1] != "" && index(parts[i + 1], delimiter) != 1) is_malformed = 1
                }
            }
            return is_open
        }
        function is_open_after(line,  opens, stays_open) {
            opens = scan_quotes(line, 0)
            if (!is_continued) return opens
            stays_open = scan_quotes(line, 1)
            return stays_open || (opens && is_malformed)
        }
{% endif %}
{% if header %}
        function normalize(text) { gsub(ignored, "", text); return tolower(text) }
        function read_header(line,  first) {
{% if feed.text_fields | length == 1 %}
            if (number > {{ feed.header_rows }}) return 0
{% else %}
            first = normalize(substr(line, 1, index(line, delimiter) - 1))
            if (!index(delimiter names delimiter, delimiter first delimiter)) return 0
{% endif %}
            line = normalize(line)
            if (line == names) { header = "expected"; return 1 }
            if (line ~ ENVIRON["reordered"]) header = "reordered"
            return 0
        }
{% endif %}
        function end_record() {
{% if header %}
            if (fault == "" && header != "expected") fault = quote_csv(ENVIRON["header_reason"])
{% endif %}
            return fault == "" ? "\"," : "\",\"" fault "\""
        }
        function read_line(line,  is_skipped, start) {
            number++
            if (!is_continued) fault = ""
            if (line ~ /[\200-\377]/) line = replace_invalid_bytes(line)
{% if header %}
            is_skipped = (!is_continued && read_header(line)) || (number < {{ feed.header_rows }} && header == "" && fault == "")
{% elif feed.header_rows and feed.stages.checks_header_pattern %}
            if (number <= {{ feed.header_rows }}) fault = "{{ get_reject_reason(name="header_is_data") }}"
{% elif feed.header_rows %}
            is_skipped = number <= {{ feed.header_rows }} && fault == ""
{% endif %}
{% if quoting %}
            if (index(line, quote)) is_continued = is_open_after(line)
{% endif %}
            if (is_skipped && !is_started) return
            start = is_started ? "\r" : "\"" name "\"," number ",\""
            is_started = is_continued
            if (is_continued) printf "%s", start quote_csv(line)
            else print start quote_csv(line) end_record()
        }
        BEGIN {
            name = quote_csv(ENVIRON["file"])
{% if feed.stages.classifies_lines %}
            delimiter = ENVIRON["delimiter"] ""; quote = ENVIRON["quote"] ""
{% endif %}
{% if header %}
            ignored = ENVIRON["ignored"]; names = tolower(ENVIRON["names"])
{% endif %}
        }
        !index($0, "\r") { read_line($0); next }
        { count = split($0, lines, "\r"); for (i = 1; i < count || lines[i] != ""; i++) read_line(lines[i]) }
        END { if (is_started) print end_record() }
    ' >&3 || echo "(awk: exit status $?)" >&2; } 2>&1)
    [ -z "$error" ] || fail "$file" "$error"
done
