{{ update_comments(change=change, relation=table.latest, name_attribute="shown", all=false) }}
