# shellcheck shell=bash disable=SC2034 # the scripts in lib/ read these
name={{ table.source | shell }}
other_names=({{ short_name | shell }} {{ view | shell }})
mode=feed
rejects={{ feed.rejects | shell }}
statistics_sql={{ refresh_statistics() | shell }}
