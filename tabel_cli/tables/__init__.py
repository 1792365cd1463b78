"""Tables and papers, and their readers."""
