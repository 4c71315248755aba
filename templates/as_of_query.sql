{{ select_live_rows(until=format_point_in_time(time=at)) }};
