"""What users take away: the links file, their own table with links added, and the report."""
