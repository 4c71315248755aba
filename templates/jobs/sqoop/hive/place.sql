concat(l.lastrow_file, ' ', lpad(CAST(l.lastrow_position AS string), 15, '0')) AS lastrow_place
