session_sql() {
  cat {{ configure_job_session() | heredoc }}
}
