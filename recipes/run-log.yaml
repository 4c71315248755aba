# The run log, where it is kept in files.
location: set by --location
columns:
  process_id: { required: true }
  process_name: { required: true }
  status: { required: true }
  logged_at: { type: timestamptz, required: true }
