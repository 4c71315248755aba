{{ select_changes(since=format_point_in_time(time=since), until=format_point_in_time(time=until), all=all) }};
